//! One round, from comments to a commit and its answers.

mod answering;
mod applying;
mod delivering;
mod hostile_text;
mod moved_lines;
mod offline;
mod placing;
mod refusing;
mod verifying;
