//! From what was said to a list of findings.

mod bots;
mod listing;
mod routes;
mod sarif;
mod saved;
