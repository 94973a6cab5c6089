//! Asks the verifiers whether changes weaken the gates.

use std::collections::BTreeMap;

use super::Verifiers;
use crate::plugin::wit::verifier_types::{Change, Inspection};
use crate::{Result, plugin, text};

impl Verifiers<'_> {
    /// What all the verifiers together see in each change.
    pub fn inspect(&self, changes: &[Change]) -> Result<Vec<Inspection>> {
        let mut inspections = vec![Inspection { is_test: false, objection: None }; changes.len()];
        for plugin in &self.plugins {
            for (all, seen) in inspections.iter_mut().zip(plugin.inspect(changes, &self.services)?) {
                all.is_test |= seen.is_test;
                all.objection = all.objection.take().or(seen.objection.map(|said| text::one_line(&said, 300)));
            }
        }
        Ok(inspections)
    }

    /// The objection to each change that draws one, by path. Each completes "its fix …".
    /// A new file is empty before, and a deleted one is empty after.
    pub fn objections(&self, changes: &[Change]) -> Result<BTreeMap<String, String>> {
        let mut objections = BTreeMap::new();
        for batch in plugin::batches(changes, |change| change.before.len() + change.after.len()) {
            for (change, seen) in batch.iter().zip(self.inspect(batch)?) {
                objections.extend(seen.objection.map(|objection| (change.path.clone(), objection)));
            }
        }
        Ok(objections)
    }
}
