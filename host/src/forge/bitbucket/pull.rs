//! Pull requests as Bitbucket gives them.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::Value;

use super::access::{User, account};
use super::mergeability::Assessment;
use super::{Bitbucket, PAGE, repository, with_query};
use crate::forge::{Forge, PullSummary};
use crate::model::{Branch, Comment, CommentKind, Pull, PullState, Verdict};
use crate::{Error, Result};

#[derive(Debug, Deserialize)]
pub struct RawPull {
    pub id: u64,
    title: String,
    state: String,
    #[serde(default)]
    draft: bool,
    author: Option<User>,
    pub source: Side,
    destination: Side,
    #[serde(default)]
    participants: Vec<Participant>,
}

#[derive(Debug, Deserialize)]
pub struct Side {
    pub branch: Name,
    commit: Option<Commit>,
    repository: Option<FullName>,
}

#[derive(Debug, Clone, Deserialize)]
pub struct Name {
    pub name: String,
}

#[derive(Debug, Deserialize)]
pub struct Commit {
    pub hash: String,
}

#[derive(Debug, Deserialize)]
struct FullName {
    full_name: String,
}

#[derive(Debug, Deserialize)]
struct Participant {
    user: Option<User>,
    state: Option<String>,
    participated_on: Option<Timestamp>,
}

impl Side {
    /// Twelve digits of it.
    pub fn short_commit(&self) -> &str {
        self.commit.as_ref().map_or("", |commit| &commit.hash)
    }

    /// `None` once the repository is deleted.
    pub fn repository(&self) -> Option<&str> {
        self.repository.as_ref().map(|repository| repository.full_name.as_str())
    }
}

impl RawPull {
    pub fn read(bitbucket: &Bitbucket, number: u64) -> Result<Self> {
        let missing = || format!("pull request #{number} was not found in {}", bitbucket.id());
        Ok(bitbucket.client.get(&bitbucket.pull_url(number, &[])).map_err(|fault| fault.if_not_found(missing))?)
    }

    pub fn state(&self) -> PullState {
        match self.state.as_str() {
            "OPEN" | "DRAFT" | "QUEUED" => PullState::Open,
            "MERGED" => PullState::Merged,
            _ => PullState::Closed,
        }
    }

    pub fn is_draft(&self) -> bool {
        self.draft || self.state == "DRAFT"
    }

    pub fn has_changes_requested(&self) -> bool {
        self.verdicts().any(|review| review.verdict == Some(Verdict::ChangesRequested))
    }

    fn summary(&self, bitbucket: &Bitbucket) -> PullSummary {
        PullSummary {
            number: self.id,
            url: format!("{}/pull-requests/{}", repository::page(bitbucket, &bitbucket.site.path), self.id),
            draft: self.is_draft(),
            head_branch: self.source.branch.name.clone(),
        }
    }

    pub fn translate(&self, bitbucket: &Bitbucket) -> Result<Pull> {
        let PullSummary { number, url, draft, .. } = self.summary(bitbucket);
        let (head, base) = (self.branch(bitbucket, &self.source)?, self.branch(bitbucket, &self.destination)?);
        let assessment = match self.state() {
            PullState::Open => Assessment::read(bitbucket, self, &head.commit)?,
            PullState::Closed | PullState::Merged => Assessment::empty(),
        };
        Ok(Pull {
            number,
            url,
            title: self.title.clone(),
            author: account(self.author.as_ref()),
            state: self.state(),
            draft,
            labels: Vec::new(),
            requested_reviewers: Vec::new(),
            from_fork: head.repository.is_none() || head.repository != base.repository,
            head,
            base,
            mergeability: assessment.mergeability(),
            unmet_rules: assessment.unmet_rules,
            approval: assessment.approval,
        })
    }

    fn branch(&self, bitbucket: &Bitbucket, side: &Side) -> Result<Branch> {
        let (name, short) = (side.branch.name.clone(), side.short_commit());
        let commit = match repository::full_commit(bitbucket, side.repository(), short)? {
            Some(commit) => commit,
            // Nothing is done to a closed pull request, whose commits may be long gone.
            None if self.state() != PullState::Open => short.into(),
            None => {
                return Err(Error::outside(format!("the commit {short} of the branch {name} was not found"))
                    .hint("Check that the token may read the repository that the branch is in"));
            }
        };
        Ok(Branch { name, commit, repository: side.repository().map(|path| repository::located(bitbucket, path)) })
    }

    /// Bitbucket has no reviews, only each participant's present verdict, which names no commit.
    pub fn verdicts(&self) -> impl Iterator<Item = Comment> {
        self.participants.iter().filter_map(|participant| {
            let verdict = match participant.state.as_deref()? {
                "approved" => Verdict::Approved,
                "changes_requested" => Verdict::ChangesRequested,
                _ => return None,
            };
            let author = account(participant.user.as_ref());
            Some(Comment {
                created_at: participant.participated_on,
                updated_at: participant.participated_on,
                verdict: Some(verdict),
                ..Comment::blank(format!("verdict-{}", author.login), CommentKind::Review, author)
            })
        })
    }
}

pub fn list_open(bitbucket: &Bitbucket, from: Option<(&str, &str)>) -> Result<Vec<PullSummary>> {
    // A query takes the place of the filter that leaves out closed pull requests.
    let branch = from.map(|(_, branch)| format!(" AND source.branch.name={}", Value::from(branch)));
    let url =
        with_query(bitbucket.url(&["pullrequests"]), "q", &format!(r#"state="OPEN"{}"#, branch.unwrap_or_default()));
    let missing = || format!("there is no repository {}", bitbucket.id());
    let listed = bitbucket.list::<RawPull>(url, PAGE / 2).map_err(|fault| fault.if_not_found(missing))?;
    let is_wanted = |RawPull { source, .. }: &&RawPull| {
        from.is_none_or(|(repository, branch)| {
            source.branch.name == branch && source.repository().is_some_and(|own| own.eq_ignore_ascii_case(repository))
        })
    };
    Ok(listed.iter().filter(is_wanted).map(|pull| pull.summary(bitbucket)).collect())
}
