//! End-to-end tests: the built binary, real git, and doubles of outside services on loopback.

#![cfg(unix)]

#[cfg(target_os = "linux")]
mod confinement;
#[allow(dead_code, unused_imports)]
mod doubles;
#[allow(dead_code, unused_imports, unused_macros)]
mod forges;
#[allow(dead_code, unused_imports, unused_macros)]
mod support;
