//! The one way to write the state: lock, read again, merge, change, write.

use super::{Ledger, Reports};
use crate::Result;
use crate::pull::PullRequest;

/// What a change to the state asks to have written.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Write {
    Nothing,
    State,
    /// The state, and this new section of the report.
    Section(String),
}

/// Lets `change` alter the union of `known` and what is stored now, and writes that. `known` becomes the result.
///
/// If the write fails and has not taken effect, `change` runs once more on a new reading.
pub fn update(
    pull: &PullRequest,
    known: &mut Ledger,
    mut change: impl FnMut(&mut Ledger, &Reports) -> Write,
) -> Result<Write> {
    let _lock = pull.lock_state()?;
    let mut sent: Option<(String, Ledger, Write)> = None;
    super::write_carefully(pull, &mut pull.snapshot()?, |snapshot| {
        let reports = Reports::read(pull, snapshot)?;
        // The first line holds the state. A forge may alter the words after it.
        let has_state_of = |body: &str| reports.own.is_some_and(|own| own.body.lines().next() == body.lines().next());
        if sent.as_ref().is_some_and(|(body, ..)| has_state_of(body)) {
            return Ok(());
        }

        let mut ledger = known.clone();
        ledger.merge(reports.ledger.clone());
        let write = change(&mut ledger, &reports);
        let body = match &write {
            Write::Nothing => {
                sent = Some((String::new(), ledger, write));
                return Ok(());
            }
            Write::State => reports.body(pull, &ledger, "")?,
            Write::Section(section) => reports.body(pull, &ledger, &pull.session.setup.secrets.redact(section))?,
        };
        sent = Some((body.clone(), ledger, write));
        match reports.own {
            Some(own) if own.body.trim_end() == body => Ok(()),
            Some(own) => pull.forge.edit_comment(&snapshot.pull, &own.id, &body),
            None => pull.forge.post_comment(&snapshot.pull, &body),
        }
    })?;
    let Some((_, ledger, write)) = sent else { return Ok(Write::Nothing) };
    *known = ledger;
    Ok(write)
}
