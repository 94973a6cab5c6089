//! The task files of the working tree: which is meant, and whether an agent may work on it.

use std::path::Path;

use super::file::{TaskFile, bare, is_nothing, is_reference, mentions};
use crate::git::{Head, Oid};
use crate::glob::Globs;
use crate::{Error, Result, files};

const MAX_BYTES: u64 = 4 << 20;
const DEPENDENCIES: &[&str] = &["dependencies", "dependson"];

/// What the work is known by.
pub struct Work<'a> {
    pub branch: Option<&'a str>,
    /// The pull request's number and URL.
    pub pull: Option<(u64, &'a str)>,
}

/// A condition that is not met.
#[derive(Debug, PartialEq, Eq)]
pub struct Obstacle {
    pub why: String,
    /// The status to set; `None` where the one that stands must not be written over.
    pub status: Option<&'static str>,
}

pub struct Board(Vec<TaskFile>);

pub fn read(root: &Path, path: &str) -> Result<TaskFile> {
    let unreadable =
        |cause: String| Error::usage(format!("could not read the task {path}: {cause}")).hint("Check that file.");
    // A link that came with a pull request could lead our writes anywhere.
    let place = root.canonicalize().map(|root| root.join(path)).map_err(|error| unreadable(error.to_string()))?;
    if place.canonicalize().is_ok_and(|real| real != place) {
        return Err(unreadable("it is behind a symbolic link".into()));
    }
    let text = files::read_text_to_edit(&place, MAX_BYTES).map_err(|error| unreadable(error.to_string()))?;
    Ok(TaskFile { path: path.into(), text })
}

/// The task as a commit or a tree holds it, if that has such a file.
pub fn read_committed(head: &Head, tree: Oid, path: &str) -> Result<Option<TaskFile>> {
    let Ok(bytes) = head.bytes_at(tree, path) else { return Ok(None) };
    let text = files::decode_to_edit(&bytes).map_err(|error| {
        Error::usage(format!("could not read the task {path} as it is committed: {error}")).hint("Commit it as UTF-8.")
    })?;
    Ok(Some(TaskFile { path: path.into(), text }))
}

impl Board {
    pub fn read(root: &Path, pattern: &str) -> Result<Self> {
        let pattern = pattern.trim_start_matches("./");
        let globs = Globs::ignoring_case([pattern]).map_err(|error| Error::usage(format!("tasks.pattern: {error}")))?;
        let fixed = pattern.split(['*', '?', '[', '{']).next().unwrap_or_default();
        let walk = walkdir::WalkDir::new(root.join(fixed.rsplit_once('/').map_or("", |(folder, _)| folder)))
            .sort_by_file_name();
        let entries = walk.into_iter().filter_entry(|entry| entry.file_name() != ".git").flatten();
        let paths = entries
            .filter(|entry| entry.file_type().is_file())
            .filter_map(|entry| Some(entry.path().strip_prefix(root).ok()?.to_str()?.replace('\\', "/")));
        paths.filter(|path| globs.matches(path)).map(|path| read(root, &path)).collect::<Result<_>>().map(Self)
    }

    /// Every task that answers to the name, unless some have exactly that name.
    pub fn named(&self, name: &str) -> Vec<&TaskFile> {
        let all = self.0.iter().filter(|task| task.answers_to(name));
        let is_exact = |task: &&TaskFile| [task.id(), task.stem()].iter().any(|own| bare(own) == bare(name));
        if all.clone().any(|task| is_exact(&task)) { all.filter(is_exact).collect() } else { all.collect() }
    }

    /// The tasks that name this work: in a field or, if none does, anywhere. Finished ones come only if no other does.
    pub fn tasks_for(&self, work: &Work) -> Vec<&TaskFile> {
        let names_pull = |text: &str, forms: &[&str]| {
            work.pull.is_some_and(|(number, url)| {
                mentions(text, url) || forms.iter().any(|form| mentions(text, &format!("{form}{number}")))
            })
        };
        let in_field = |task: &&TaskFile| {
            let pull = task.field(&["pr", "pullrequest", "mr", "mergerequest"]);
            pull.is_some_and(|value| names_pull(value, if value.contains("://") { &[] } else { &[""] }))
                || work.branch.is_some_and(|branch| task.field(&["branch"]) == Some(branch))
        };
        let anywhere = |task: &&TaskFile| {
            names_pull(&task.text, &["PR #", "PR ", "pull request #"])
                || work.branch.is_some_and(|branch| mentions(&task.text, branch))
        };
        let mut found: Vec<_> = self.0.iter().filter(in_field).collect();
        if found.is_empty() {
            found = self.0.iter().filter(anywhere).collect();
        }
        if found.iter().any(|task| !task.is_done()) {
            found.retain(|task| !task.is_done());
        }
        found
    }

    /// A dependency that cannot be found counts as unfinished, as does a field in which none can.
    fn unfinished_dependency<'t>(&self, task: &'t TaskFile) -> Option<&'t str> {
        let words = task.words(DEPENDENCIES);
        let others =
            |word: &str| self.named(word).into_iter().filter(|other| other.path != task.path).collect::<Vec<_>>();
        let mut named = words
            .iter()
            .map(|word| (*word, others(word)))
            .filter(|(word, tasks)| is_reference(word) || !tasks.is_empty())
            .peekable();
        if named.peek().is_none() {
            return words.first().copied().filter(|word| !is_nothing(word));
        }
        named.find(|(_, tasks)| tasks.is_empty() || !tasks.iter().all(|task| task.is_done())).map(|(word, _)| word)
    }

    /// `elsewhere` are the same file in other commits, each with what to call that commit.
    pub fn obstacle(&self, task: &TaskFile, elsewhere: &[(&str, TaskFile)], agent: &str) -> Option<Obstacle> {
        let own = bare(agent);
        let mut copies =
            [("the working tree", task)].into_iter().chain(elsewhere.iter().map(|(place, copy)| (*place, copy)));
        let (why, status) =
            if let Some((place, copy)) = copies.find(|(_, copy)| copy.claimant().is_some_and(|by| by != own)) {
                (format!("another agent has claimed it in {place}, where its status is {}", copy.status()), None)
            } else if !is_nothing(task.assignee()) && bare(task.assignee()) != own {
                (format!("it is assigned to {}", task.assignee()), None)
            } else if task.claimant().is_none() {
                let why = format!("it is not claimed: its status is not InProgress_By_{agent}");
                (why, task.is_unclaimed().then_some("Blocked_By_Task_Not_Claimed"))
            } else if is_nothing(task.assignee()) {
                (format!("its assignee is not {agent}"), Some("Blocked_By_Task_Not_Assigned"))
            } else {
                (
                    format!("its dependency {} is not Done", self.unfinished_dependency(task)?),
                    Some("Blocked_By_Dependencies"),
                )
            };
        Some(Obstacle { why, status })
    }

    /// The first task that nobody has, and that waits for nothing.
    pub fn next_free(&self) -> Option<&TaskFile> {
        self.0.iter().find(|task| {
            task.is_unclaimed() && is_nothing(task.assignee()) && self.unfinished_dependency(task).is_none()
        })
    }
}
