//! Setting up, diagnosing, and looking back.

mod history;
mod manual;
mod setting_up;
