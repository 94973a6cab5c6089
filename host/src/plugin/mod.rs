//! Runs plugins, each call in a fresh sandbox.

mod bindings;

/// The types of the WIT, by interface.
pub use bindings::shared::prmend::plugin as wit;
