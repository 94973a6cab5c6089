//! Write prmend plugins in Rust.
//!
//! A plugin is a `cdylib` with a `plugin.toml` beside its `Cargo.toml`. It implements one of
//! [`Parser`], [`Mapper`], [`Fixer`], [`Verifier`] and [`Reviewer`], and names that type in
//! [`export!`]. It runs in a sandbox, and reaches nothing but the host's [`log`], [`workspace`],
//! [`llm`] and [`agent`] calls, as far as it is granted them.
#![warn(missing_docs)]

pub mod audit;
#[doc(hidden)]
pub mod bindings;
mod export;
mod fixer;
pub mod gates;
mod mapper;
pub mod markdown;
pub mod model;
mod parser;
mod reviewer;
mod settings;
mod signals;
#[cfg(any(test, feature = "testing"))]
pub mod testing;
mod types;
mod verifier;

pub use bindings::shared::prmend::plugin::{agent, llm, log, workspace};
#[doc(hidden)]
pub use export::{Export, report_panics};
pub use fixer::*;
pub use mapper::*;
pub use parser::*;
pub use reviewer::*;
pub use settings::Settings;
pub use signals::Signals;
pub use types::*;
pub use verifier::*;
