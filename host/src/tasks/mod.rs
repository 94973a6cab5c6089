//! Task files, for teams whose agents share a repository: work only on a claimed task, and log it there.

mod board;
mod file;

use std::time::Duration;

use board::Board;
pub use board::Work;
use file::TaskFile;

use crate::error::{Context, ErrorKind};
use crate::git::{Head, Oid, UserClone};
use crate::model::{Finding, Outcome, Pull};
use crate::session::Session;
use crate::{Error, Result, files, text};

/// The task that a run works on.
pub struct Task<'a> {
    session: &'a Session,
    clone: &'a UserClone,
    agent: &'a str,
    pattern: &'a str,
    file: TaskFile,
    /// A dry run checks, and writes nothing.
    may_write: bool,
}

impl<'a> From<&'a Pull> for Work<'a> {
    fn from(pull: &'a Pull) -> Self {
        Self { branch: Some(&pull.head.name), pull: Some((pull.number, &pull.url)) }
    }
}

fn blocked(cause: String, hint: &str) -> Error {
    Error { kind: ErrorKind::Blocked, cause, hint: Some(hint.into()) }
}

impl<'a> Task<'a> {
    /// `None` if task files are off.
    pub fn find(session: &'a Session, work: &Work, may_write: bool) -> Result<Option<Self>> {
        let Some(config) = &session.config.tasks else { return Ok(None) };
        let (setup, clone) = (&session.setup, session.setup.clone_of_user()?);
        let agent = config.agent.as_deref().filter(|agent| !file::bare(agent).is_empty());
        let agent = agent.ok_or_else(|| {
            Error::usage("task files are on, and no agent is named").hint("Pass --agent NAME, or set tasks.agent.")
        })?;
        let file = match &config.file {
            Some(path) => {
                let outside = || {
                    Error::usage(format!("the task {} is not in this checkout", path.display())).hint("Check --task.")
                };
                board::read(&clone.root, &setup.in_checkout(path).ok_or_else(outside)?)?
            }
            None => match Board::read(&clone.root, &config.pattern)?.tasks_for(work)[..] {
                [only] => only.clone(),
                [] => {
                    let cause = format!("no task in {} names this pull request or its branch", config.pattern);
                    return Err(blocked(cause, "Add a `Branch:` or `PR:` line to its task, or pass --task FILE."));
                }
                [first, second, ..] => {
                    return Err(blocked(
                        format!("both {} and {} name this work", first.path, second.path),
                        "Pass --task FILE.",
                    ));
                }
            },
        };
        Ok(Some(Self { session, clone, agent, pattern: &config.pattern, file, may_write }))
    }

    /// As [`Self::find`] for the branch that is checked out, and fails unless the agent may work on it.
    pub fn claim(session: &'a Session, head: &Head, may_write: bool) -> Result<Option<Self>> {
        let clone = session.setup.clone_of_user()?;
        let work = Work { branch: clone.info.branch.as_ref().map(|branch| branch.name.as_str()), pull: None };
        let Some(task) = Self::find(session, &work, may_write)? else { return Ok(None) };
        let base = head.at(clone.default_branch_tip()?.unwrap_or(head.commit))?;
        task.check(&[("the head", head), ("the base", &base)]).map(|()| Some(task))
    }

    /// `heads` are other commits that may hold a claim.
    pub fn check(&self, heads: &[(&str, &Head)]) -> Result<()> {
        let path = &self.file.path;
        let mut elsewhere = Vec::new();
        for (place, head) in heads {
            elsewhere.extend(board::read_committed(head, head.tree, path)?.map(|copy| (*place, copy)));
        }
        let board = self.board()?;
        let mut found = None;
        self.edit(path, |file| {
            found = board.obstacle(file, &elsewhere, self.agent);
            if let Some(obstacle) = &found {
                obstacle.status.inspect(|status| file.set_status(status));
                self.note(file, &format!("did not start, as {}", text::plain(&obstacle.why, 500)));
            }
        })?;
        let hint = format!(
            "It needs `Status: InProgress_By_{0}`, `Assignee: {0}`, and all its dependencies Done.",
            self.agent
        );
        found.map_or(Ok(()), |obstacle| {
            Err(blocked(format!("{} may not work on {path}: {}", self.agent, obstacle.why), &hint))
        })
    }

    pub fn is_done(&self) -> bool {
        self.file.is_done()
    }

    pub fn trailer(&self) -> String {
        format!("TaskID: {}\n", text::plain(self.file.id(), 100))
    }

    pub fn log(&self, entry: &str) -> Result<()> {
        self.edit(&self.file.path, |file| self.note(file, entry))
    }

    /// Logs a round in the working tree, unless its commit has taken the log along.
    /// A failure is only told of, as the round is over and must still be reported.
    pub fn log_round(&self, findings: &[Finding], was_committed: bool) {
        if !(findings.is_empty() || was_committed && self.commits_log()) {
            self.log(&checklist(findings)).unwrap_or_else(|error| self.session.setup.events.fault(error));
        }
    }

    fn commits_log(&self) -> bool {
        self.session.config.tasks.as_ref().is_some_and(|config| config.commit)
    }

    /// The tree to commit: `tree` and, under `tasks.commit`, the task with this round in its log.
    pub fn with_log(&self, head: &Head, tree: Oid, findings: &[Finding]) -> Result<Oid> {
        if !self.commits_log() {
            return Ok(tree);
        }
        let mut file = board::read_committed(head, tree, &self.file.path)?.unwrap_or_else(|| self.file.clone());
        self.note(&mut file, &checklist(findings));
        head.store.tree_with(tree, [(file.path.as_str(), file.text.clone().into_bytes())])
    }

    /// `reason` is words with hyphens between.
    pub fn escalated(&self, reason: &str, why: &str) -> Result<()> {
        let words: Vec<_> = reason
            .split('-')
            .map(|word| text::head(word, 1).to_uppercase() + word.get(1..).unwrap_or_default())
            .collect();
        self.conclude(
            &format!("Blocked_By_Escalation_{}", words.join("_")),
            &format!("escalated, as {}", text::plain(why, 500)),
        )
        .map(drop)
    }

    /// Also ticks it in its parent, and names the next task that is free.
    pub fn done(&self, rounds: u32, findings: &[Finding], took: Duration) -> Result<()> {
        let count = |outcome| findings.iter().filter(|finding| finding.outcome == outcome).count();
        let closed = [Outcome::Fixed, Outcome::Addressed, Outcome::Dismissed, Outcome::Skipped];
        let counts: Vec<_> = closed.into_iter().map(|outcome| format!("{} {outcome}", count(outcome))).collect();
        let took = jiff::SignedDuration::from_secs(took.as_secs() as i64);
        if !self.conclude(
            "Done",
            &format!("done in {} and {took:#}; findings {}", text::count(rounds as usize, "round"), counts.join(", ")),
        )? {
            return Ok(());
        }
        let board = self.board()?;
        let mut parents = self.file.words(&["parent", "parenttask"]).into_iter().flat_map(|name| board.named(name));
        if let Some(parent) = parents.find(|parent| parent.path != self.file.path) {
            self.edit(&parent.path, |parent| parent.tick(&self.file))?;
        }
        board.next_free().map_or(Ok(()), |next| {
            let words = format!("the next free task is {}", text::plain(&next.path, 300));
            self.session.setup.events.note(format!("{} is done, and {words}", self.file.path));
            self.log(&words)
        })
    }

    /// False, and nothing is written, if the task is no longer ours.
    fn conclude(&self, status: &str, entry: &str) -> Result<bool> {
        let mut is_ours = false;
        self.edit(&self.file.path, |file| {
            is_ours = file.claimant() == Some(file::bare(self.agent));
            if is_ours {
                file.set_status(status);
                self.note(file, entry);
            }
        })?;
        Ok(is_ours)
    }

    fn board(&self) -> Result<Board> {
        Board::read(&self.clone.root, self.pattern)
    }

    fn note(&self, file: &mut TaskFile, entry: &str) {
        let entry = format!("{}: {}", text::one_line(self.agent, 100), self.session.setup.secrets.redact(entry));
        file.log(&format!("{:.0}", jiff::Timestamp::now()), &entry);
    }

    /// Reads, changes and writes under one lock, so that no other run's entry is lost.
    fn edit(&self, path: &str, change: impl FnOnce(&mut TaskFile)) -> Result<()> {
        let lock =
            || files::lock(&self.clone.common_dir.join("prmend-tasks.lock"), || ()).could_not("lock the task files");
        let _lock = self.may_write.then(lock).transpose()?;
        let before = board::read(&self.clone.root, path)?;
        let mut after = before.clone();
        change(&mut after);
        if self.may_write && after != before {
            files::write_atomically(&self.clone.root.join(path), after.text.as_bytes())
                .could_not(format!("write {path}"))?;
        }
        Ok(())
    }
}

fn checklist(findings: &[Finding]) -> String {
    let line = |finding: &Finding| {
        let mark = if finding.outcome.remains() && finding.outcome != Outcome::Proposed { ' ' } else { 'x' };
        let (place, title) = (text::markdown(&finding.place(), 200), text::markdown(&finding.title, 200));
        format!("  - [{mark}] `{}` {place}: {title} ({})\n", finding.id(), finding.outcome)
    };
    format!("a round on {}\n{}", text::count(findings.len(), "finding"), findings.iter().map(line).collect::<String>())
}
