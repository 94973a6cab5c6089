//! Layered configuration.

mod schema;

pub use schema::*;
