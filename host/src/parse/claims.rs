//! Which parser reads which comment. Trust begins here: a comment that none claims is never read.

use crate::config::BotsConfig;
use crate::model::{Account, AccountKind, Check, CheckOrigin, Comment, CommentKind};
use crate::plugin::{Kind, Origin, Plugin, Plugins};

/// Opens every comment that prmend writes, or its last line where a bot must see its command first.
pub const OWN_MARKER: &str = "<!-- prmend:";

pub fn is_own(comment: &Comment) -> bool {
    let last_line = || comment.body.trim_end().rsplit('\n').next().unwrap_or_default();
    comment.body.starts_with(OWN_MARKER)
        || comment.kind == CommentKind::Conversation && last_line().starts_with(OWN_MARKER)
}

pub struct Claims<'a> {
    parsers: Vec<&'a Plugin>,
    bots: &'a BotsConfig,
    is_writer: &'a (dyn Fn(&Account) -> bool + Sync),
}

impl<'a> Claims<'a> {
    pub fn new(plugins: &'a Plugins, bots: &'a BotsConfig, is_writer: &'a (dyn Fn(&Account) -> bool + Sync)) -> Self {
        let mut parsers: Vec<_> = plugins.of_kind(Kind::Parser).collect();
        parsers.sort_by_key(|parser| (parser.origin == Origin::Bundled, parser.manifest.markers.is_empty()));
        Self { parsers, bots, is_writer }
    }

    pub fn parsers(&self) -> &[&'a Plugin] {
        &self.parsers
    }

    pub fn bots(&self) -> &BotsConfig {
        self.bots
    }

    pub fn owns(&self, parser: &Plugin, account: &Account) -> bool {
        let added = self.bots.accounts.get(parser.name()).into_iter().flatten();
        parser.manifest.accounts.iter().chain(added).any(|name| account.is(name))
    }

    /// The position in [`Self::parsers`] of the one that reads this comment.
    pub fn reader(&self, comment: &Comment) -> Option<usize> {
        if is_own(comment) {
            return None;
        }
        let is_marked = |parser: &Plugin| {
            let markers = &parser.manifest.markers;
            markers.is_empty() || markers.iter().any(|marker| comment.body.contains(marker))
        };
        let by_account = self.parsers.iter().position(|parser| self.owns(parser, &comment.author) && is_marked(parser));
        by_account.or_else(|| {
            let is_person = self.bots.people && comment.author.kind != AccountKind::App;
            let reader =
                self.parsers.iter().position(|parser| is_person && parser.manifest.people && is_marked(parser))?;
            (self.is_writer)(&comment.author).then_some(reader)
        })
    }

    /// A pull request's own workflow can name a check anything, so a known author must be the bot.
    pub fn is_signal_of(&self, parser: &Plugin, check: &Check) -> bool {
        if let CheckOrigin::Service { workflow: Some(path) } = &check.origin {
            return parser.manifest.workflows.iter().any(|known| path.starts_with(known));
        }
        parser.manifest.checks.iter().any(|name| name.eq_ignore_ascii_case(&check.name))
            && check.author.as_ref().is_none_or(|author| self.owns(parser, author))
    }

    /// The line that would have a parser read this account.
    pub fn line_to_add(&self, account: &Account) -> Option<String> {
        let catch_all = self.parsers.iter().find(|parser| parser.manifest.people)?;
        Some(format!("bots.accounts.{} = [{:?}]", catch_all.name(), account.login))
    }
}
