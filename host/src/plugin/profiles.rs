//! Makes a parser of each profile: a description of one bot, which one bundled component reads.

use std::sync::Arc;

use super::{Manifest, Origin, Plugin, Plugins};
use crate::config::{BotsConfig, Profile};
use crate::glob::Globs;
use crate::{Error, Result, digest, parse};

impl Plugin {
    /// The parser of one bot. It shares the code of `self`, which reads profiles.
    pub(super) fn with_profile(&self, name: &str, profile: &Profile, origin: Origin) -> Result<Self> {
        let mistake = |key: &str, cause: &str| mistake(name, &format!("{key}: {cause}"));
        if let Some(fault) = Manifest::fault_in_name(name) {
            return Err(Error::usage(format!("plugins.{name}: {fault}")).hint("Give the profile another name."));
        }
        if profile.accounts.is_empty() {
            return Err(mistake("accounts", "it names no account"));
        }
        if profile.rules.get("request").and_then(toml::Value::as_str).is_some_and(|text| !parse::is_request(text)) {
            return Err(mistake("request", "it must be up to four plain words, and no slash command but a review"));
        }
        Globs::new(&profile.files).map_err(|error| mistake("files", &error.to_string()))?;
        let settings: serde_json::Map<_, _> = serde_json::to_value(profile)
            .and_then(serde_json::from_value)
            .map_err(|error| Error::usage(format!("plugins.{name}.profile: {error}")))?;
        let manifest = Manifest {
            name: name.into(),
            description: profile.description.clone(),
            accounts: profile.accounts.clone(),
            markers: profile.markers.clone(),
            checks: profile.checks.clone(),
            annotations: profile.annotations,
            ignores_apps: profile.ignores_apps,
            files: profile.files.clone(),
            completion_signal: profile.completion_signal,
            ..self.manifest.clone()
        };
        Ok(Self {
            manifest,
            origin,
            sha256: digest::sha256(serde_json::json!([name, settings]).to_string().as_bytes()),
            granted: Vec::new(),
            settings,
            is_profile: true,
            former_name: None,
            code: Arc::clone(&self.code),
            runtime: Arc::clone(&self.runtime),
        })
    }

    /// The name that goes into its findings' ids.
    pub fn name_in_ids(&self) -> &str {
        self.former_name.as_deref().unwrap_or(self.name())
    }
}

/// `cause` starts with a key of the profile.
pub(super) fn mistake(name: &str, cause: &str) -> Error {
    Error::usage(format!("plugins.{name}.profile.{cause}")).hint("docs/profiles.md lists each key.")
}

impl Plugins {
    /// Gives each profile those of its accounts that `bots.accounts` lists for the catch-all parser. It takes that
    /// parser's place in `bots.required` and `bots.optional`, and its findings keep their ids.
    pub fn hand_accounts_to_profiles(&mut self, bots: &mut BotsConfig) {
        let Some(catch_all) = self.iter().find(|parser| parser.manifest.people) else { return };
        let catch_all = catch_all.name().to_owned();
        let Some(listed) = bots.accounts.get_mut(&catch_all) else { return };
        let mut heirs = Vec::new();
        // A profile with markers reads only some of an account's comments.
        for parser in self.iter_mut().filter(|parser| parser.is_profile && parser.manifest.markers.is_empty()) {
            let before = listed.len();
            listed.retain(|account| !parser.manifest.accounts.iter().any(|own| own.eq_ignore_ascii_case(account)));
            if listed.len() < before {
                parser.former_name = Some(catch_all.clone());
                heirs.push(parser.name().to_owned());
            }
        }
        let is_idle = !heirs.is_empty() && listed.is_empty() && !bots.people;
        for names in bots.required.iter_mut().chain([&mut bots.optional]).filter(|names| names.contains(&catch_all)) {
            names.retain(|name| !(heirs.contains(name) || is_idle && *name == catch_all));
            names.extend(heirs.iter().cloned());
        }
    }
}
