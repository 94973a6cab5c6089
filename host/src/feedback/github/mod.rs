//! GitHub's JSON for comments, in its REST, GraphQL and `gh` spellings. Saved files and the adapter share it.

mod collect;
mod comment;
mod id;
mod node;

pub(crate) use collect::{Collector, Page, Unreadable, lacks_last_page};
pub(crate) use comment::{NOBODY, account};
pub(crate) use node::{Actor, Node, Nodes};
