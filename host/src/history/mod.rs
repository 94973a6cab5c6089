//! What rounds came to: the local run log, its statistics, and a page for one run.

mod log;
mod page;
mod stats;

pub use log::{append, read};
pub use page::page;
pub use stats::{Row, Stats};
