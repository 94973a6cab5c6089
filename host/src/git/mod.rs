//! Git. libgit2 reads and writes objects; the `git` program does transport, signing and checkouts.
//!
//! All of it happens in a [`Store`] in prmend's cache, which borrows the objects of the user's clone.

mod checkout;
mod clone;
mod entries;
mod extras;
mod head;
mod merge;
mod omit;
mod program;
mod store;
mod transport;

pub use checkout::Checkout;
pub use clone::UserClone;
pub use extras::{Extras, ForgeSource, Missing, Sources};
pub use git2::Oid;
pub use head::{Head, PastCommit};
pub use merge::Conflict;
pub use program::{kill_running, version};
pub use store::{ChangedEntry, Identity, NewCommit, Store};
pub use transport::{Endpoint, Pushed};
