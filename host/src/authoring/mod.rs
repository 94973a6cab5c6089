//! For plugin authors: make a project, build it, and test it.

mod build;
mod fixtures;
mod scaffold;
mod sdk;
mod toolchain;

pub use build::{build, with_manifest};
pub use fixtures::{Tested, test};
pub use scaffold::scaffold;
pub use sdk::renew_sdk;
