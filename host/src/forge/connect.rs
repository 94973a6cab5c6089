//! From what the user typed, the configuration and the clone to an open repository.

use super::github::GitHub;
use super::remote::Address;
use super::{CloneInfo, Forge};
use crate::config::{ForgeConfig, ForgeKind};
use crate::environment::Environment;
use crate::secrets::Secrets;
use crate::{Error, Result};

/// Everything that may tell which repository is meant, and who we are there.
#[derive(Clone, Copy)]
pub(super) struct Surroundings<'a> {
    pub config: &'a ForgeConfig,
    pub clone: &'a CloneInfo,
    pub env: &'a Environment,
    pub secrets: &'a Secrets,
}

/// How the user named a pull request.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Selector<'a> {
    Number(u64),
    Link(Address),
    Branch(&'a str),
    /// They did not: it is the CI job's, or else the current branch's.
    Current,
}

/// Opens a pull request's repository, and gives its number.
///
/// `pr` is a number, a URL or a branch. Left out, it comes from the CI environment, else the current branch.
pub fn connect(
    pr: Option<&str>,
    config: &ForgeConfig,
    clone: &CloneInfo,
    env: &Environment,
    secrets: &Secrets,
) -> Result<(Box<dyn Forge>, u64)> {
    let around = Surroundings { config, clone, env, secrets };
    let selector = pr.map_or(Ok(Selector::Current), Selector::parse)?;
    match config.kind {
        None | Some(ForgeKind::GitHub) => {
            let (forge, number) = GitHub::connect(selector, around)?;
            Ok((Box::new(forge), number))
        }
    }
}

/// Opens the repository of the CI job, or else of the clone.
pub fn open(config: &ForgeConfig, clone: &CloneInfo, env: &Environment, secrets: &Secrets) -> Result<Box<dyn Forge>> {
    let around = Surroundings { config, clone, env, secrets };
    match config.kind {
        None | Some(ForgeKind::GitHub) => Ok(Box::new(GitHub::open(None, around)?)),
    }
}

impl<'a> Selector<'a> {
    fn parse(text: &'a str) -> Result<Self> {
        let text = text.trim();
        let digits = text.strip_prefix('#').unwrap_or(text);
        if text.contains("://") {
            Address::parse(text).map(Self::Link).ok_or_else(Self::bad_link)
        } else if digits.bytes().all(|byte| byte.is_ascii_digit()) {
            let unusable = || Error::usage(format!("{text:?} is not the number of a pull request")).hint(Self::HOW);
            pull_number(digits).map(Self::Number).ok_or_else(unusable)
        } else {
            Ok(Self::Branch(text))
        }
    }

    pub const HOW: &'static str = "Give the pull request's number, URL or branch";

    /// Leaves the URL out, as it may hold a password.
    pub fn bad_link() -> Error {
        Error::usage("the URL is not that of a pull request").hint(Self::HOW)
    }
}

/// Numbers start at 1, and APIs take them as 32-bit integers.
pub(super) fn pull_number(digits: &str) -> Option<u64> {
    u64::try_from(digits.parse::<i32>().ok()?).ok().filter(|&number| number > 0)
}
