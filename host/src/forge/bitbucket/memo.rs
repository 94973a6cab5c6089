//! Answers that are asked for once.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Mutex, MutexGuard, PoisonError};

pub struct Memo<K, V>(Mutex<HashMap<K, V>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    /// Other threads wait while it asks, so that they do not ask too. An error is not kept.
    pub fn get_or_ask<E>(&self, key: K, ask: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        let mut known = self.known();
        if let Some(value) = known.get(&key) {
            return Ok(value.clone());
        }
        let value = ask()?;
        known.insert(key, value.clone());
        Ok(value)
    }

    pub fn set(&self, key: K, value: V) {
        self.known().insert(key, value);
    }

    fn known(&self) -> MutexGuard<'_, HashMap<K, V>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}
