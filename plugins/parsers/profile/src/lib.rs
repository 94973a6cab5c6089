//! Reads any bot whose markup a profile describes. The host passes the profile as this plugin's settings.

mod item;
mod profile;
mod state;
mod summary;
mod table;
#[cfg(test)]
mod tests;

use prmend_sdk::markdown;
use prmend_sdk::{Activity, Comment, CommentKind, Parser, Reading, ReviewState, Settings, export};

use crate::profile::Profile;

impl Parser for Profile {
    fn configure(&mut self, settings: &Settings) -> Result<(), String> {
        *self = Self::from_json(settings.parse()?).map_err(|cause| format!("bad config: {cause}"))?;
        Ok(())
    }

    fn parse(&self, comment: &Comment) -> Reading {
        match comment.kind {
            CommentKind::Inline => item::inline(self, &markdown::blocks(&comment.body)).into(),
            _ => summary::read(self, comment),
        }
    }

    fn state(&self, activity: &Activity) -> ReviewState {
        state::read(self, activity)
    }
}

export!(parser Profile);
