//! The host: everything in prmend that is not a plugin or the command line.
//!
//! Data flows one way through the stages, and the modules are named for them:
//! `forge` → `feedback` → `parse` → `triage` → `propose` → `anchor` → `verify` → `deliver` → `report`.
//! The library never prints: it returns values and emits [`event::Event`]s.

pub mod agent;
pub mod anchor;
pub mod audit;
pub mod authoring;
pub mod config;
pub mod deliver;
pub mod demo;
pub mod digest;
pub mod dismiss;
pub mod doctor;
pub mod environment;
pub mod error;
pub mod event;
pub mod feedback;
pub mod files;
pub mod fix;
pub mod forge;
pub mod git;
pub mod glob;
pub mod history;
pub mod http;
pub mod init;
pub mod llm;
pub mod model;
pub mod notify;
mod parallel;
pub mod parse;
pub mod plugin;
pub mod policy;
pub mod process;
pub mod propose;
pub mod pull;
pub mod report;
pub mod review;
pub mod round;
pub mod run;
pub mod secrets;
pub mod session;
pub mod status;
pub mod tasks;
pub mod text;
pub mod triage;
pub mod verify;

pub use error::{Error, Result};
