//! One pull request on its forge, with the settings that hold for it.

mod code;
mod examine;
mod rounds;

use std::collections::HashSet;
use std::fs::File;
use std::sync::Arc;

pub use examine::Examination;

use crate::config::FILE_NAME;
use crate::error::Context;
use crate::event::Events;
use crate::forge::{self, Forge, NewPull, Patience, PullSummary};
use crate::git::UserClone;
use crate::model::{Account, AccountKind, Pull, Snapshot};
use crate::session::{Session, Setup};
use crate::{Error, Result, digest, files};

pub struct PullRequest {
    pub session: Session,
    pub forge: Arc<dyn Forge>,
    pub number: u64,
    /// Why the clone that prmend runs in cannot be read, if it cannot.
    unreadable_clone: Option<Error>,
}

/// The forge and the number that a number, a URL or a branch stands for.
pub fn connect(setup: &Setup, reference: Option<&str>) -> Result<(Arc<dyn Forge>, u64)> {
    let (forge, number) =
        forge::connect(reference, &setup.config(None)?.forge, &setup.remotes(), &setup.env, &setup.secrets)?;
    setup.events.stage(format!("Reading pull request {number}"));
    Ok((forge.into(), number))
}

/// The repository of the CI job, or else of the clone.
pub fn connect_repository(setup: &Setup) -> Result<Arc<dyn Forge>> {
    Ok(forge::open(&setup.config(None)?.forge, &setup.remotes(), &setup.env, &setup.secrets)?.into())
}

/// As [`PullRequest::wait_out_rate_limits`], for the requests that come before the repository's settings are known.
pub fn wait_out_rate_limits(setup: &Setup, forge: &dyn Forge) -> Result<()> {
    forge.wait_out_rate_limits(Patience::new(setup.config(None)?.fix.max_time, &setup.events));
    Ok(())
}

/// Opens a pull request, unless its branch has one. An error may come after it has opened, so look again.
pub fn create(forge: &dyn Forge, events: &Events, new: &NewPull) -> Result<PullSummary> {
    let find = || forge.open_pulls(Some((&new.head_repository, &new.head_branch))).map(|mut found| found.pop());
    if let Some(found) = find()? {
        return Ok(found);
    }
    events.stage(format!("Opening a pull request from {}", new.head_branch));
    match (forge.create_pull(new), find()?) {
        (created, Some(found)) => {
            let finished =
                created.or_else(|error| forge.request_reviewers(found.number, &new.reviewers).unwrap_or(Err(error)));
            finished.unwrap_or_else(|error| events.warn(format!("{} is open, but: {}", found.url, error.cause)));
            Ok(found)
        }
        (Err(error), None) => Err(error),
        (Ok(()), None) => Err(Error::outside("the forge does not list the new pull request yet").hint("Run again.")),
    }
}

impl PullRequest {
    /// Also gives the first reading.
    pub fn open(setup: Setup, reference: Option<&str>) -> Result<(Self, Snapshot)> {
        let (forge, number) = connect(&setup, reference)?;
        Self::on(setup, forge, number)
    }

    /// As [`Self::open`], on a forge that is connected already.
    pub fn on(mut setup: Setup, forge: Arc<dyn Forge>, number: u64) -> Result<(Self, Snapshot)> {
        let (snapshot, settings) =
            crate::parallel::both(|| forge.snapshot(number), || forge.default_branch_file(FILE_NAME));
        let snapshot = snapshot?;

        let unreadable_clone = setup.remotes().unreadable;
        if let Some(clone) = setup.clone.as_mut().filter(|clone| !code::is_clone_of(clone, &snapshot.pull)) {
            code::follow_renames(clone, &*forge)?;
        }
        // A clone of something else has nothing to say about this pull request.
        setup.clone.take_if(|clone| !code::is_clone_of(clone, &snapshot.pull));
        let is_users_own =
            !setup.env.is_ci() && setup.clone.is_some() && snapshot.viewer.is(&snapshot.pull.author.login);
        let default_branch =
            |path: &str| if path == FILE_NAME { settings.clone() } else { forge.default_branch_file(path) };
        let session = Session::new(setup, if is_users_own { None } else { Some(&default_branch) })?;
        Ok((Self { session, forge, number, unreadable_clone }, snapshot))
    }

    pub fn events(&self) -> &Events {
        &self.session.setup.events
    }

    /// From now on a rate limit is waited out, if it ends within `fix.max_time`.
    pub fn wait_out_rate_limits(&self) {
        let time_left = self.session.config.fix.max_time.saturating_sub(self.session.age());
        self.forge.wait_out_rate_limits(Patience::new(time_left, self.events()));
    }

    pub fn snapshot(&self) -> Result<Snapshot> {
        self.forge.snapshot(self.number)
    }

    /// The user's clone of this pull request's repository, for work that must be done in it.
    pub fn clone_of_user(&self) -> Result<&UserClone> {
        match &self.unreadable_clone {
            Some(error) => Err(error.clone()),
            None => self.session.setup.clone_of_user(),
        }
    }

    /// Keeps this machine's other processes from running a round on the pull request, until the lock is dropped.
    pub fn take_turn(&self) -> Result<File> {
        self.lock("turns", || self.events().stage("Waiting for another prmend that works on this pull request"))
    }

    /// Keeps this machine's other processes from writing the state. It is held for one reading and its writes.
    pub fn lock_state(&self) -> Result<File> {
        self.lock("state-locks", || ())
    }

    fn lock(&self, folder: &str, on_wait: impl FnOnce()) -> Result<File> {
        let name = digest::short_id([self.forge.id(), self.number.to_string()]);
        let path = self.session.setup.folders.cache.join(folder).join(name);
        files::lock(&path, on_wait).could_not(format!("lock {}", path.display()))
    }

    /// Whether an account may push; `None` if the forge will not say.
    fn can_write(&self, account: &Account) -> Option<bool> {
        self.forge.can_write(account).inspect_err(|error| self.events().fault(error.clone())).ok().flatten()
    }

    fn is_writer(&self, account: &Account) -> bool {
        account.kind != AccountKind::App && self.can_write(account) == Some(true)
    }

    /// Whether this account's markers count as prmend's own.
    pub fn believes(&self, snapshot: &Snapshot, account: &Account) -> bool {
        let trusted = &self.session.config.forge.trusted_accounts;
        trusted.iter().chain([&snapshot.viewer.login]).any(|name| account.is(name)) || self.is_writer(account)
    }

    /// As [`Self::believes`], and warns that `what` this account wrote is ignored if it is.
    pub fn believes_or_warns(&self, snapshot: &Snapshot, account: &Account, what: &str) -> bool {
        if self.believes(snapshot, account) {
            return true;
        }
        let login = &account.login;
        // Anyone can post a marker, so the warning must not invite trust in a person who has no write access.
        if account.kind != AccountKind::App && self.can_write(account) == Some(false) {
            self.events().warn(format!("ignoring {what} by {login}, who has no write access"));
        } else {
            let line = format!("forge.trusted_accounts = [{login:?}]");
            self.events().warn(format!("ignoring {what} by {login}. If it runs prmend for you, set {line}"));
        }
        false
    }

    /// The ids of the threads that were resolved by someone who may.
    pub fn resolved_threads<'a>(&self, snapshot: &'a Snapshot) -> HashSet<&'a str> {
        let threads = snapshot.comments.iter().filter_map(|comment| comment.thread.as_ref());
        threads
            .filter(|thread| thread.resolved && self.may_resolve(&snapshot.pull, thread.resolved_by.as_ref()))
            .map(|thread| thread.id.as_str())
            .collect()
    }

    /// Beside writers, forges let a pull request's author resolve threads. An app needs write access for it.
    fn may_resolve(&self, pull: &Pull, account: Option<&Account>) -> bool {
        account.filter(|account| account.kind != AccountKind::App).is_none_or(|account| {
            self.can_write(account).unwrap_or_else(|| !(pull.from_fork && account.is(&pull.author.login)))
        })
    }
}
