//! Finds a comment's lines in the head, and edits exactly those.
//!
//! Line numbers alone edit the wrong line, and a text search alone edits the wrong twin. So lines
//! count as found only when their number, their text and their surroundings all agree.

mod document;
mod follow;
mod hunk;
mod locator;
#[cfg(test)]
mod properties;
mod splice;
mod trace;

pub use document::{Document, MAX_FILE_BYTES};
pub use follow::Place;
pub use locator::{Locator, Placed};
pub use splice::Splice;
pub use trace::{Presence, Trace, Windows};
