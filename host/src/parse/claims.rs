//! Which parser reads which comment. Trust begins here: a comment that none claims causes no edit unasked.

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
        parser.manifest.names_check(&check.name) && check.author.as_ref().is_none_or(|author| self.owns(parser, author))
    }

    /// The position in [`Self::parsers`] of the one that can read any account.
    pub fn catch_all(&self) -> Option<usize> {
        self.parsers.iter().position(|parser| parser.manifest.people)
    }

    /// Whether `bots.ignore` names this account, with or without an app's `[bot]`.
    pub fn ignores(&self, account: &Account) -> bool {
        self.bots.ignore.iter().any(|name| account.is(name) || account.is(&format!("{name}[bot]")))
    }

    /// Whether `bots.ignore` names an account of this parser's.
    pub fn ignores_bot(&self, parser: &Plugin) -> bool {
        let account = |login: &String| Account { login: login.clone(), kind: AccountKind::Unknown };
        self.bots.ignore.iter().any(|login| self.owns(parser, &account(login)))
    }

    /// Whether `bots.ignore` names the author of this parser's check. Not every check tells its author.
    pub fn ignores_check(&self, parser: &Plugin, check: &Check) -> bool {
        check.author.as_ref().map_or_else(|| self.ignores_bot(parser), |author| self.ignores(author))
    }
}
