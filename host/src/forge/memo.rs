//! Answers that are asked for once.

use std::collections::HashMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

type Slot<V> = Arc<Mutex<Option<V>>>;

pub struct Memo<K, V>(Mutex<HashMap<K, Slot<V>>>);

impl<K, V> Default for Memo<K, V> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<K: Hash + Eq, V: Clone> Memo<K, V> {
    /// Other threads with the same key wait while it asks, so that they do not ask too. An error is not kept.
    pub fn get_or_ask<E>(&self, key: K, ask: impl FnOnce() -> Result<V, E>) -> Result<V, E> {
        let slot = self.slot(key);
        let mut known = lock(&slot);
        match &*known {
            Some(value) => Ok(value.clone()),
            None => Ok(known.insert(ask()?).clone()),
        }
    }

    pub fn set(&self, key: K, value: V) {
        *lock(&self.slot(key)) = Some(value);
    }

    fn slot(&self, key: K) -> Slot<V> {
        Arc::clone(lock(&self.0).entry(key).or_default())
    }
}

pub fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
