//! The host: everything in prmend that is not a plugin or the command line.
//!
//! Data flows one way through the stages, and the modules are named for them:
//! `forge` → `feedback` → `parse` → `triage` → `propose` → `anchor` → `verify` → `deliver` → `report`.
//! The library never prints: it returns values and emits [`event::Event`]s.

pub mod config;
pub mod environment;
pub mod error;
pub mod feedback;
pub mod forge;
pub mod http;
pub mod model;
pub mod plugin;
pub mod process;
pub mod secrets;

pub use error::{Error, Result};
