//! What a token may turn out not to be allowed. Each refusal spends some of the rate limit, so it is remembered.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::forge::client::{Fault, FaultKind, Tolerate};

#[derive(Default)]
pub struct Access {
    is_denied: AtomicBool,
}

impl Access {
    /// `None` if the token may not, now or earlier.
    pub fn read<T>(&self, request: impl FnOnce() -> Result<T, Fault>) -> Result<Option<T>, Fault> {
        if self.is_denied() {
            return Ok(None);
        }
        let answer = request().tolerate(&[FaultKind::Forbidden])?;
        self.is_denied.fetch_or(answer.is_none(), Ordering::Relaxed);
        Ok(answer)
    }

    pub fn is_denied(&self) -> bool {
        self.is_denied.load(Ordering::Relaxed)
    }
}
