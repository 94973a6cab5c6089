//! Answers a batch of requests: from the cache, or else from the provider, within the budget.

use std::path::Path;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Mutex, Once, OnceLock, PoisonError};

use super::budget::{Budget, Share, Tokens, Usage};
use super::cache::Cache;
use super::{Backend, Fault, Flaw, Reply};
use crate::config::LlmConfig;
use crate::environment::Environment;
use crate::event::Events;
use crate::plugin::Model;
use crate::plugin::wit::llm::{Failure, Message, Request};
use crate::secrets::Secrets;
use crate::{Error, Result};

const MAX_CONCURRENCY: usize = 64;

pub struct Client {
    backend: Box<dyn Backend>,
    cache: Cache,
    budget: Budget,
    concurrency: usize,
    answered: AtomicUsize,
    /// What `answered` was when the provider was last unavailable.
    answered_at_fault: AtomicUsize,
    /// Why nothing more is sent.
    outage: OnceLock<String>,
    fault_reported: Once,
    secrets: Secrets,
    events: Events,
}

impl Client {
    /// `None` if no model is configured. A missing key is a fault only once a request needs it.
    pub fn from_config(
        config: &LlmConfig,
        env: &Environment,
        secrets: &Secrets,
        cache: &Path,
        events: &Events,
    ) -> Result<Option<Self>> {
        if config.provider.is_none() && config.model.is_none() && config.base_url.is_none() {
            return Ok(None);
        }
        if !(1..=MAX_CONCURRENCY).contains(&config.concurrency) || config.max_reply_tokens == 0 {
            return Err(Error::usage("llm.concurrency or llm.max_reply_tokens is out of range")
                .hint(format!("The first runs from 1 to {MAX_CONCURRENCY}, and the second from 1 up.")));
        }
        Ok(Some(Self {
            backend: super::backend(config, env, secrets, cache)?,
            cache: Cache::new(cache.join("replies"), config),
            budget: Budget::new(config.max_tokens, config.max_reply_tokens),
            concurrency: config.concurrency,
            answered: AtomicUsize::new(0),
            answered_at_fault: usize::MAX.into(),
            outage: OnceLock::new(),
            fault_reported: Once::new(),
            secrets: secrets.clone(),
            events: events.clone(),
        }))
    }

    pub fn usage(&self) -> Usage {
        self.budget.usage()
    }

    /// Whether a request was refused for want of tokens.
    pub fn is_over_budget(&self) -> bool {
        self.budget.has_run_out()
    }

    fn scrubbed(&self, request: &Request) -> Request {
        let scrub = |text: &String| self.secrets.scrub(text);
        Request {
            system: scrub(&request.system),
            messages: request
                .messages
                .iter()
                .map(|message| Message { role: message.role, text: scrub(&message.text) })
                .collect(),
            schema: request.schema.as_ref().map(scrub),
            volatile: Vec::new(),
        }
    }

    fn ask(&self, request: &Request, share: Share) -> Result<String, Failure> {
        if let Some(outage) = self.outage.get() {
            return Err(Failure::Unusable(outage.clone()));
        }
        let answered = self.answered.load(SeqCst);
        let Reply { text, tokens } =
            self.backend.ask(request, share.reply_tokens).map_err(|fault| self.suffer(fault, answered))?;
        self.answered.fetch_add(1, SeqCst);
        share.spend(tokens.unwrap_or_else(|| Tokens::estimate(request, text.as_deref().unwrap_or_default())));
        let why = match text {
            Ok(text) if !text.trim().is_empty() => return Ok(self.secrets.redact(&text).into()),
            Ok(_) => "the model's reply was empty".into(),
            Err(Flaw::Truncated) if share.is_short() => return Err(self.budget.run_out()),
            Err(Flaw::Truncated) => "the model's reply was truncated; raise llm.max_reply_tokens".into(),
            Err(Flaw::Stopped(word)) => format!("the model gave no answer: {}", self.secrets.scrub(&word)),
        };
        Err(Failure::Unusable(why))
    }

    /// `answered` is how many replies had come when the request was sent.
    fn suffer(&self, fault: Fault, answered: usize) -> Failure {
        let (error, lasts) = match fault {
            Fault::OfRequest(error) => (error, false),
            // One request may fail for its own size. A second, with no reply between, is an outage.
            Fault::Unavailable(error) => (
                error,
                self.answered.load(SeqCst) == answered && self.answered_at_fault.swap(answered, SeqCst) == answered,
            ),
            Fault::Lasting(error) => (error, true),
        };
        let cause = self.secrets.scrub(&error.cause);
        if lasts {
            self.outage.get_or_init(|| cause.clone());
        }
        self.fault_reported.call_once(|| self.events.fault(Error { cause: cause.clone(), ..error }));
        Failure::Unusable(cause)
    }
}

impl Model for Client {
    fn complete(&self, requests: Vec<Request>) -> Vec<Result<String, Failure>> {
        let mut answers = vec![Err(Failure::OverBudget); requests.len()];
        let mut unknown = Vec::new();
        for (request, answer) in requests.iter().zip(&mut answers) {
            match self.cache.get(request) {
                Some(reply) => *answer = Ok(self.secrets.redact(&reply).into()),
                None => unknown.push((request, self.scrubbed(request), answer)),
            }
        }
        self.budget.count_cached(requests.len() - unknown.len());

        let workers = self.concurrency.min(unknown.len());
        let queue = Mutex::new(unknown.into_iter());
        // Shares are taken under the queue's lock, so the last of the budget goes to the first in rank.
        let next = || {
            let mut queue = queue.lock().unwrap_or_else(PoisonError::into_inner);
            queue.next().map(|job| (self.budget.share_for(&job.1), job))
        };
        let work = || {
            while let Some((share, (request, scrubbed, answer))) = next() {
                *answer = share.and_then(|share| self.ask(&scrubbed, share));
                if let Ok(Err(error)) = answer.as_ref().map(|reply| self.cache.put(request, reply)) {
                    self.events.warn(format!("could not cache a model's reply: {error}"));
                }
            }
        };
        std::thread::scope(|scope| (0..workers).for_each(|_| drop(scope.spawn(work))));
        answers
    }
}
