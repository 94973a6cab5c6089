//! Stand-ins for outside services, each on a loopback port of its own.

pub mod github;
pub mod hooks;
pub mod http;
