//! Stands in for `sandbox` on systems that have none.

use std::path::Path;

use super::Confinement;
use super::command::Launch;
use super::runner::Reach;
use super::variables::Ours;
use super::watch::Tree;
use crate::environment::Environment;
use crate::{Error, Result};

/// The first line of `main`. Only Linux has a helper.
pub fn become_helper_if_asked() {}

pub fn probe(_env: &Environment) -> Result<Confinement> {
    Err(unavailable())
}

pub struct Sandbox;

impl Sandbox {
    pub fn new(_confinement: Confinement, _ours: &Ours) -> Self {
        Self
    }

    pub fn can_supervise(&self) -> bool {
        false
    }

    pub fn temp_as_seen<'a>(&self, temp: &'a Path) -> &'a Path {
        temp
    }

    pub fn shows(&self, _path: &Path) -> bool {
        true
    }

    pub fn start(&self, _launch: Launch, _reach: &Reach) -> Result<Box<dyn Tree>> {
        Err(unavailable())
    }
}

fn unavailable() -> Error {
    Error::outside(format!("commands cannot be confined on {}", std::env::consts::OS))
}
