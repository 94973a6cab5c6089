//! One round, from comments to a commit and its answers.

mod answering;
mod applying;
mod delivering;
mod guarding;
mod hostile_text;
mod moved_lines;
mod offline;
mod refusing;
mod verifying;
