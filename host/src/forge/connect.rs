//! From what the user typed, the configuration and the clone to an open repository.

use super::github::GitHub;
use super::remote::Address;
use super::site::{Habitat, Site};
use super::{CloneInfo, Forge, branch};
use crate::config::{ForgeConfig, ForgeKind};
use crate::environment::Environment;
use crate::secrets::Secrets;
use crate::{Error, Result};

/// A forge other than GitHub, which is what remains when none of these is meant.
pub(super) struct Adapter {
    pub kind: ForgeKind,
    pub habitat: Habitat,
    /// Finds the token, and sends no request.
    pub open: fn(&Site, Surroundings) -> Result<Box<dyn Forge>>,
}

const ADAPTERS: &[Adapter] = &[super::gitlab::ADAPTER, super::bitbucket::ADAPTER, super::gitea::ADAPTER];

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
    let Some(adapter) = adapter_for(&selector, around) else {
        let (forge, number) = GitHub::connect(selector, around)?;
        return Ok((Box::new(forge), number));
    };
    let site = adapter.habitat.locate(&selector, around)?;
    let forge = (adapter.open)(&site, around)?;
    let number = site.number.map_or_else(|| branch::find_pull(&*forge, &site, clone), Ok)?;
    Ok((forge, number))
}

/// Opens the repository of the CI job, or else of the clone.
pub fn open(config: &ForgeConfig, clone: &CloneInfo, env: &Environment, secrets: &Secrets) -> Result<Box<dyn Forge>> {
    let around = Surroundings { config, clone, env, secrets };
    match adapter_for(&Selector::Current, around) {
        Some(adapter) => (adapter.open)(&adapter.habitat.locate(&Selector::Current, around)?, around),
        None => Ok(Box::new(GitHub::open(None, around)?)),
    }
}

fn adapter_for(selector: &Selector, around: Surroundings) -> Option<&'static Adapter> {
    let address = match selector {
        Selector::Link(link) => Some(link.clone()),
        _ => around.clone.remotes_by_rank().into_iter().find_map(|remote| Address::parse(&remote.url)),
    };
    ADAPTERS.iter().find(|adapter| match around.config.kind {
        Some(kind) => kind == adapter.kind,
        None => adapter.habitat.is_home_of(address.as_ref(), around),
    })
}

impl<'a> Selector<'a> {
    fn parse(text: &'a str) -> Result<Self> {
        let text = text.trim();
        let digits = text.strip_prefix(['#', '!']).unwrap_or(text);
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
