//! Pushes the current branch, and opens its pull request if it has none.

use super::{Ending, RunOptions};
use crate::forge::{Forge, NewPull, remote_repository};
use crate::git::{Endpoint, Head, Pushed};
use crate::session::{Session, Setup};
use crate::tasks::Task;
use crate::{Error, Result, pull, text};

/// Gives the pull request's number or, as the inner error, how the run ends without one.
pub fn create(setup: &Setup, forge: &dyn Forge, options: &RunOptions) -> Result<Result<u64, Ending>> {
    let session = Session::local(setup.clone())?;
    if let Some(ending) = super::ruled_out(&session, forge, options)? {
        return Ok(Err(ending));
    }
    let ((clone, head), base) = (session.local_head()?, forge.default_branch()?);
    head.store.limit_time(session.config.fix.max_time, session.age());
    let branch = clone.info.branch.as_ref().filter(|branch| branch.name != base.name).ok_or_else(|| {
        Error::usage(format!("--create needs a branch other than {} to be checked out", base.name))
            .hint("Run `git switch -c NAME`.")
    })?;
    let tracked =
        branch.upstream.as_ref().filter(|(_, reference)| reference.strip_prefix("refs/heads/") == Some(&branch.name));
    let remote = clone.info.remotes.iter().find(|remote| remote.name == tracked.map_or("origin", |(name, _)| name));
    let (remote, (_, head_repository)) = remote
        .and_then(|remote| Some((remote, remote_repository(&remote.url)?)))
        .ok_or_else(|| Error::usage("there is no remote to push to").hint("Add one named origin."))?;
    let endpoint = Endpoint { url: remote.url.clone(), authorization: forge.git_authorization(&remote.url) };
    let task = Task::claim(&session, &head, true)?;
    let was_open = !forge.open_pulls(Some((&head_repository, &branch.name)))?.is_empty();
    // A fork may lack the base's latest commit, and then the branch's own last commit words the pull request.
    head.store.fetch(&endpoint, "HEAD", "default").unwrap_or_else(|error| setup.events.debug(error.cause));
    let base_tip = head.store.commit(&base.commit).map(|tip| head.at(tip)).transpose()?;
    let is_own = |id: &str| base_tip.as_ref().map_or(id == head.commit.to_string(), |base| !base.descends_from(id));
    // The branch's first commit says best what it is for. Its words are the user's own.
    let first = head.history().into_iter().take_while(|commit| is_own(&commit.id)).last().ok_or_else(|| {
        Error::usage(format!("{} has no commit that {} lacks", branch.name, base.name)).hint("Commit your work first.")
    })?;
    push(setup, &head, &endpoint, &branch.name)?;

    let message = setup.secrets.redact(&first.message);
    let (title, description) = message.split_once('\n').unwrap_or((&message, ""));
    let new = NewPull {
        title: text::one_line(title, 240),
        description: text::fit(&text::without_commands(description.trim()), forge.body_limit()),
        head_repository,
        head_branch: branch.name.clone(),
        base_branch: base.name,
        reviewers: Vec::new(),
        delete_branch_on_merge: false,
    };
    let opened = pull::create(forge, &setup.events, &new)?;
    setup.events.note(format!("The pull request is {}", opened.url));
    task.iter().filter(|_| !was_open).try_for_each(|task| task.log(&format!("opened {}", opened.url)))?;
    Ok(Ok(opened.number))
}

fn push(setup: &Setup, head: &Head, endpoint: &Endpoint, branch: &str) -> Result<()> {
    let diverged = || {
        Error::usage(format!("{branch} has commits on the remote that you lack"))
            .hint("Run `git pull`, then run again.")
    };
    let tip = head.store.remote_tip(endpoint, branch)?;
    if let Some(tip) = tip.filter(|tip| *tip == head.commit || !head.descends_from(&tip.to_string())) {
        head.store.fetch(endpoint, &format!("refs/heads/{branch}"), "created")?;
        // An earlier run's fixes put the remote ahead, which is no reason to stop.
        return if head.at(tip)?.descends_from(&head.commit.to_string()) { Ok(()) } else { Err(diverged()) };
    }
    setup.events.stage(format!("Pushing {branch}"));
    if head.store.push(endpoint, branch, tip, head.commit)? == Pushed::Landed { Ok(()) } else { Err(diverged()) }
}
