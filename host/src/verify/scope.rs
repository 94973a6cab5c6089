//! Whose code is run, and so how it must be confined.

use crate::git::UserClone;
use crate::model::Pull;
use crate::process::Confinement;
use crate::pull::PullRequest;
use crate::session::Session;
use crate::{Error, Result, digest, files};

#[derive(Debug, Clone)]
pub struct Scope {
    pub repository: String,
    /// Each pull request has a checkout of its own, since commands can write its caches.
    pub pull: Option<u64>,
    pub unconfined: Unconfined,
}

/// What may happen on a machine that cannot confine commands.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Unconfined {
    /// The code is the user's own, or ours.
    Allowed,
    IfUserAgrees,
    /// A fork's code, which gets none of the user's grants either.
    Never,
}

impl Scope {
    pub fn local(clone: &UserClone, unconfined: Unconfined) -> Self {
        Self { repository: clone.root.display().to_string(), pull: None, unconfined }
    }

    pub fn of_pull(pull: &PullRequest, facts: &Pull) -> Self {
        let unconfined = if facts.from_fork { Unconfined::Never } else { Unconfined::IfUserAgrees };
        Self { repository: pull.forge.id(), pull: Some(facts.number), unconfined }
    }

    pub fn is_fork(&self) -> bool {
        self.unconfined == Unconfined::Never
    }

    /// The strongest that works here, unless the user has turned it off and may.
    pub fn confinement(&self, session: &Session) -> Result<Confinement> {
        if !session.config.verify.confine && !self.is_fork() {
            return session.setup.policy.check_unconfined().map(|()| Confinement::Off);
        }
        let setup = &session.setup;
        Confinement::best_available().or_else(|unavailable| {
            setup.policy.check_unconfined()?;
            let cause = &unavailable.cause;
            let consent = setup.folders.cache.join("unconfined").join(digest::short_id([&self.repository]));
            let question = format!("Run the code of {} on this machine, unconfined? ({cause})", self.repository);
            let agrees = || {
                setup.ask.as_ref().is_some_and(|ask| ask(&question, &["yes", "no"]) == "yes")
                    && files::write_atomically(&consent, b"").is_ok()
            };
            match self.unconfined {
                Unconfined::Never => Err(Error::usage(format!("a fork's code never runs unconfined, and {cause}"))
                    .hint("Run prmend on Linux, or in CI.")),
                Unconfined::IfUserAgrees if !(consent.exists() || agrees()) => Err(Error::usage(cause)
                    .hint("To run the gates unconfined, set verify.confine = false in your own config.")),
                Unconfined::Allowed | Unconfined::IfUserAgrees => {
                    setup.events.warn(format!("the gates run unconfined: {cause}"));
                    Ok(Confinement::Off)
                }
            }
        })
    }
}
