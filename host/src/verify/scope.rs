//! Whose code is run, and so how it must be confined.

use std::sync::Arc;

use crate::git::{ForgeSource, Sources, UserClone};
use crate::model::Pull;
use crate::process::Confinement;
use crate::pull::PullRequest;
use crate::session::Session;
use crate::{Error, Result, digest, files};

#[derive(Clone)]
pub struct Scope {
    pub repository: String,
    /// Each pull request has a checkout of its own, since commands can write its caches.
    pub pull: Option<u64>,
    pub unconfined: Unconfined,
    /// Where tags, submodules and large files may come from.
    pub sources: Sources,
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
        let sources = Sources { clone: Some(clone.clone()), forge: None, is_fork: false };
        Self { repository: clone.root.display().to_string(), pull: None, unconfined, sources }
    }

    pub fn of_pull(pull: &PullRequest, facts: &Pull) -> Self {
        let unconfined = if facts.from_fork { Unconfined::Never } else { Unconfined::IfUserAgrees };
        let sources = Sources {
            clone: pull.session.setup.clone.clone(),
            forge: forge_source(pull, facts),
            is_fork: facts.from_fork,
        };
        Self { repository: pull.forge.id(), pull: Some(facts.number), unconfined, sources }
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
                    .hint("Run prmend where it can confine commands: see docs/confinement.md.")),
                Unconfined::IfUserAgrees if !(consent.exists() || agrees()) => Err(Error::usage(cause)
                    .hint("Run prmend where it can confine commands: see docs/confinement.md. If you trust this code with your files and tokens, set verify.confine = false in your own config.")),
                Unconfined::Allowed | Unconfined::IfUserAgrees => {
                    setup.events.warn(format!("the gates run unconfined: {cause}"));
                    Ok(Confinement::Off)
                }
            }
        })
    }
}

/// `None` if the base repository was deleted.
fn forge_source(pull: &PullRequest, facts: &Pull) -> Option<ForgeSource> {
    let base = facts.base.repository.as_ref()?;
    let fork = facts.head.repository.as_ref().filter(|_| facts.from_fork);
    let forge = Arc::clone(&pull.forge);
    Some(ForgeSource {
        remote: pull.endpoint(&facts.base).ok()?.url,
        url: base.clone_url.clone(),
        path: base.path.clone(),
        fork_url: fork.map(|fork| fork.clone_url.clone()),
        authorize: Arc::new(move |url| forge.git_authorization(url)),
    })
}
