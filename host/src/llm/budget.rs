//! The run's tokens. A request first sets aside the most that it could cost, so requests in flight cannot overshoot.

use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};

use serde::Serialize;

use crate::plugin::wit::llm::{Failure, Request};

/// A reply with less room than this would only be truncated.
const LEAST_REPLY_TOKENS: u64 = 256;
/// What a provider adds around each message.
const FRAME_TOKENS: u64 = 64;
const TYPICAL_TOKEN_BYTES: u64 = 4;

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize)]
pub struct Usage {
    pub input_tokens: u64,
    pub output_tokens: u64,
    pub total_tokens: u64,
    /// Those that the provider answered.
    pub requests: u64,
    pub cached_replies: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Tokens {
    pub input: u64,
    pub output: u64,
}

impl Tokens {
    pub fn estimate(request: &Request, reply: &str) -> Self {
        Self {
            input: bytes(request).div_ceil(TYPICAL_TOKEN_BYTES),
            output: (reply.len() as u64).div_ceil(TYPICAL_TOKEN_BYTES),
        }
    }
}

fn bytes(request: &Request) -> u64 {
    let texts = request.messages.iter().map(|message| &message.text).chain([&request.system]).chain(&request.schema);
    texts.map(|text| text.len() as u64).sum()
}

pub struct Budget {
    limit: u64,
    reply_tokens: u64,
    account: Mutex<Account>,
    share_ended: Condvar,
}

#[derive(Default)]
struct Account {
    usage: Usage,
    set_aside: u64,
    has_run_out: bool,
}

/// Tokens set aside for one request, until this is dropped.
pub struct Share<'a> {
    budget: &'a Budget,
    prompt_tokens: u64,
    pub reply_tokens: u64,
}

impl Budget {
    pub fn new(limit: u64, reply_tokens: u64) -> Self {
        Self { limit, reply_tokens, account: Mutex::default(), share_ended: Condvar::new() }
    }

    fn account(&self) -> MutexGuard<'_, Account> {
        self.account.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Waits while requests in flight hold tokens that this one needs.
    pub fn share_for(&self, request: &Request) -> Result<Share<'_>, Failure> {
        // No token is shorter than a byte.
        let prompt_tokens = bytes(request) + FRAME_TOKENS * (request.messages.len() as u64 + 1);
        let room = |account: &Account| {
            [account.usage.total_tokens, account.set_aside, prompt_tokens]
                .into_iter()
                .fold(self.limit, u64::saturating_sub)
        };
        let must_wait = |account: &mut Account| account.set_aside > 0 && room(account) < self.reply_tokens;
        let mut account =
            self.share_ended.wait_while(self.account(), must_wait).unwrap_or_else(PoisonError::into_inner);
        let reply_tokens = room(&account).min(self.reply_tokens);
        if reply_tokens < LEAST_REPLY_TOKENS.min(self.reply_tokens) {
            drop(account);
            return Err(self.run_out());
        }
        account.set_aside += prompt_tokens + reply_tokens;
        Ok(Share { budget: self, prompt_tokens, reply_tokens })
    }

    pub fn run_out(&self) -> Failure {
        self.account().has_run_out = true;
        Failure::OverBudget
    }

    pub fn has_run_out(&self) -> bool {
        self.account().has_run_out
    }

    pub fn count_cached(&self, replies: usize) {
        self.account().usage.cached_replies += replies as u64;
    }

    pub fn usage(&self) -> Usage {
        self.account().usage
    }
}

impl Share<'_> {
    /// The budget left less room for the reply than `llm.max_reply_tokens`.
    pub fn is_short(&self) -> bool {
        self.reply_tokens < self.budget.reply_tokens
    }

    pub fn spend(&self, tokens: Tokens) {
        let usage = &mut self.budget.account().usage;
        usage.input_tokens = usage.input_tokens.saturating_add(tokens.input);
        usage.output_tokens = usage.output_tokens.saturating_add(tokens.output);
        usage.total_tokens = usage.input_tokens.saturating_add(usage.output_tokens);
        usage.requests += 1;
    }
}

impl Drop for Share<'_> {
    fn drop(&mut self) {
        self.budget.account().set_aside -= self.prompt_tokens + self.reply_tokens;
        self.budget.share_ended.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn requests_that_each_cost_their_most_stay_within_the_budget() {
        let request = Request { system: "x".repeat(936), messages: vec![], schema: None, volatile: vec![] };
        let budget = Budget::new(7500, 1000);
        let ask = || {
            if let Ok(share) = budget.share_for(&request) {
                share.spend(Tokens { input: 1000, output: share.reply_tokens });
            }
        };
        std::thread::scope(|scope| (0..16).for_each(|_| drop(scope.spawn(ask))));
        let usage = budget.usage();
        assert_eq!((usage.total_tokens, usage.requests, budget.has_run_out()), (7500, 4, true));
    }
}
