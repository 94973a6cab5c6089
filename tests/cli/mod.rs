//! What all commands share.

mod config;
mod errors;
mod locating;
mod output;
mod tokens;
