//! Holds a run to its task's claim, and tells the task how the run ended.

use super::{Ending, Ran, RunOptions};
use crate::Result;
use crate::model::{PullState, Snapshot};
use crate::pull::PullRequest;
use crate::round::Mode;

pub fn around(
    pull: &PullRequest,
    snapshot: Snapshot,
    options: &RunOptions,
    work: impl FnOnce(Snapshot) -> Ran,
) -> Result<Ran> {
    let facts = &snapshot.pull;
    let Some(task) = pull.task(facts, options.round.mode == Mode::Deliver)? else { return Ok(work(snapshot)) };
    // A task that is done may still be merged; a round on it is refused when it comes to that.
    if facts.state == PullState::Open && !task.is_done() {
        pull.check_claim(&task, facts, &*pull.head(facts, &[])?)?;
    }
    let ran = work(snapshot);
    if matches!(ran.ending, Ending::Ready | Ending::Queued | Ending::Merged) {
        let exam = ran.status.as_ref().map(|status| &status.exam);
        task.done(
            exam.map_or(0, |exam| exam.ledger.rounds),
            exam.map_or(&[], |exam| &exam.findings),
            pull.session.age(),
        )
        .unwrap_or_else(|error| pull.events().fault(error));
    }
    Ok(ran)
}
