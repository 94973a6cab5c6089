//! Tries each thing that a run needs, and says how to mend what fails.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use crate::audit::{self, Effect};
use crate::git::{self, Endpoint, Head, Store};
use crate::plugin::wit::llm::{Failure, Message, Request, Role};
use crate::plugin::wit::verifier_types::{Step, StepKind};
use crate::process::{self, Confinement};
use crate::session::{Session, Setup};
use crate::verify::{self, Plan, Verifiers};
use crate::{Error, Result, agent, llm, plugin, pull, text};

pub struct Checkup {
    pub name: &'static str,
    /// What was found, or what is wrong and what to do.
    pub result: Result<String>,
}

pub fn examine(setup: &Setup) -> Vec<Checkup> {
    let session = Session::local(setup.clone());
    let mut results = vec![
        ("git", git::version()),
        ("configuration", session.as_ref().map(|_| "valid".into()).map_err(Clone::clone)),
    ];
    if let Ok(session) = &session {
        let (forge, gates) = (forge(setup), gates(session));
        results.extend([
            ("plugins", plugins(session)),
            ("forge", forge),
            ("gates", gates),
            ("confinement", confinement(session)),
            ("model", model(session)),
        ]);
        results.extend(coding_agent(session).map(|result| ("agent", result)));
    }
    results.into_iter().map(|(name, result)| Checkup { name, result }).collect()
}

fn plugins(session: &Session) -> Result<String> {
    session.plugins.refused.iter().try_for_each(|refused| Err(refused.fault.clone()))?;
    plugin::preload(session.plugins.iter());
    session.plugins.iter().try_for_each(|plugin| plugin.imports().map(drop))?;
    Ok(format!("{} load", text::count(session.plugins.iter().count(), "plugin")))
}

fn forge(setup: &Setup) -> Result<String> {
    setup.events.stage("Asking the forge");
    let forge = pull::connect_repository(setup)?;
    let branch = forge.default_branch()?;
    forge.open_pulls(None)?;
    forge.checks(&branch.commit)?;
    let url = branch.repository.map(|repository| repository.clone_url).unwrap_or_default();
    let store = Store::open(&setup.folders.cache, &forge.id(), None, &setup.folder)?;
    store.check_push(&Endpoint { authorization: forge.git_authorization(&url), url })?;
    let checks = if forge.sees_all_checks() { "checks" } else { "workflow runs, but not apps' checks," };
    Ok(format!("the token may read pull requests and {checks} of {}, and push there", forge.id()))
}

fn missing_programs<'a>(plan: &'a Plan, head: &Head) -> BTreeSet<&'a str> {
    // The fetch step may yet bring a program of the project's own.
    let may_be_fetched = |program: &str| program.contains('/') && plan.steps(StepKind::Fetch).next().is_some();
    let is_missing = |step: &&Step| !may_be_fetched(&step.program) && !is_found(head, &step.dir, &step.program);
    let needed = plan.all().filter(|planned| !planned.is_optional).map(|planned| &planned.step);
    needed.filter(is_missing).map(|step| step.program.as_str()).collect()
}

/// Programs run in a scratch checkout, so one that is named by a relative path must be committed.
fn is_found(head: &Head, dir: &str, program: &str) -> bool {
    if !program.contains('/') || Path::new(program).is_absolute() {
        return which::which(program).is_ok();
    }
    let parts = dir.split('/').chain(program.split('/')).filter(|part| !matches!(*part, "" | "."));
    head.has(&Vec::from_iter(parts).join("/"))
}

fn gates(session: &Session) -> Result<String> {
    let head = Arc::new(session.local_head()?.1);
    let plan = Verifiers::for_head(session, &head)?.plan(None)?;
    let (names, mut errors) = (plan.gate_names(), missing_programs(&plan, &head).into_iter().map(process::not_found));
    match errors.next() {
        Some(first) => {
            Err(errors.fold(first, |all, next| Error { cause: format!("{}; {}", all.cause, next.cause), ..all }))
        }
        None if names.is_empty() => {
            Err(Error { cause: "the last commit has no gate that prmend knows".into(), ..verify::no_gate() })
        }
        None => Ok(format!("{}; `prmend verify` runs them", names.join(", "))),
    }
}

/// `None` if none is configured.
fn coding_agent(session: &Session) -> Option<Result<String>> {
    let program = agent::program(&session.config.agent)?;
    let found = || match is_found(&session.local_head()?.1, "", &program) {
        true => Ok(format!("{program} is installed")),
        false => Err(process::not_found(&program)),
    };
    Some(session.setup.policy.check_program(&program).and_then(|()| found()))
}

fn confinement(session: &Session) -> Result<String> {
    if !session.config.verify.confine {
        return session.setup.policy.check_unconfined().map(|()| Confinement::Off.to_string());
    }
    let hint = "See docs/confinement.md. Only for code that you trust with your files and tokens, set verify.confine = false in your own config.";
    Confinement::best_available().map(|confinement| confinement.to_string()).map_err(|error| error.hint(hint))
}

fn model(session: &Session) -> Result<String> {
    let Some(model) = session.model() else {
        return Ok(match agent::program(&session.config.agent) {
            Some(_) => "none".into(),
            None => format!("none, so only suggestions are applied. {}", llm::HOW_TO_ADD_A_MODEL),
        });
    };
    session.setup.events.stage("Asking the model");
    // The time keeps the answer from coming out of the cache.
    let text = format!("It is {}. Answer with the one word: ready", jiff::Timestamp::now());
    let request = Request {
        system: "You answer briefly.".into(),
        messages: vec![Message { role: Role::User, text }],
        schema: None,
        volatile: Vec::new(),
    };
    audit::record(None, || Effect::asking(&request))?;
    match model.complete(vec![request]).pop() {
        Some(Ok(_)) => Ok(format!("{} answers", session.config.llm.model.as_deref().unwrap_or("it"))),
        Some(Err(Failure::Unusable(cause))) => {
            Err(Error::outside(cause).hint("Check the [llm] table of your own config, and its key."))
        }
        Some(Err(Failure::OverBudget)) | None => {
            Err(Error::usage("llm.max_tokens allows no request").hint("Raise it."))
        }
    }
}
