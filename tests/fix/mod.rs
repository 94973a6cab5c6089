//! One round, from comments to a commit and its answers.

mod answering;
mod applying;
mod delivering;
mod full_report;
mod hostile_text;
mod meanwhile;
mod moved_lines;
mod offline;
mod refusing;
mod verifying;
