//! One round, from comments to a commit and its answers.

mod answering;
mod applying;
mod blaming;
mod delivering;
mod fresh_clone;
mod full_report;
mod guarding;
mod hostile_text;
mod meanwhile;
mod moved_lines;
mod offline;
mod placing;
mod refusing;
mod variables;
mod verifying;
mod waiving;
