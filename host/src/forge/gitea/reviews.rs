//! Reviews, and the comments on lines that each holds.

use jiff::Timestamp;
use serde::Deserialize;
use serde_json::{Value, json};
use ureq::http::Method;

use super::Gitea;
use super::access::{User, account};
use super::marks::LINES_ABOVE;
use crate::feedback::with_lf;
use crate::forge::client::Fault;
use crate::model::{Account, Anchor, Comment, CommentKind, LineRange, Verdict};
use crate::parallel;
use crate::{Error, Result};

#[derive(Debug, Deserialize)]
pub struct Review {
    pub id: u64,
    user: Option<User>,
    state: String,
    body: String,
    /// The commit that its comments count lines in. Their own `commit_id` is the one that last changed the line.
    pub commit_id: String,
    pub stale: bool,
    /// It counts towards the approvals that the base requires.
    pub official: bool,
    dismissed: bool,
    comments_count: u64,
    html_url: String,
    submitted_at: Option<Timestamp>,
    updated_at: Option<Timestamp>,
}

/// A comment in the conversation, or the part that one on lines has in common with it.
#[derive(Debug, Deserialize)]
pub struct Note {
    pub id: u64,
    pub user: Option<User>,
    pub body: String,
    html_url: String,
    created_at: Option<Timestamp>,
    updated_at: Option<Timestamp>,
}

#[derive(Debug, Deserialize)]
pub struct LineComment {
    #[serde(flatten)]
    pub note: Note,
    pub path: String,
    /// A line of the new file, or 0.
    pub position: u32,
    /// A line of the old file, or 0.
    pub original_position: u32,
    /// Only Forgejo has ranges.
    #[serde(default)]
    pub extra_lines_count: u32,
    commit_id: String,
    /// It ends at the last commented line, and is empty for lines outside the diff.
    diff_hunk: String,
    pub resolver: Option<User>,
}

/// Oldest first.
pub fn list(gitea: &Gitea, number: u64) -> Result<Vec<Review>, Fault> {
    let mut reviews: Vec<Review> = gitea.list(&gitea.url_of("pulls", number, &["reviews"]))?;
    reviews.sort_by_key(|review| review.id);
    reviews.dedup_by_key(|review| review.id);
    Ok(reviews)
}

/// The comments of the reviews that were sent, oldest first, each with its review.
pub fn line_comments<'a>(
    gitea: &Gitea,
    number: u64,
    reviews: &'a [Review],
) -> Result<Vec<(&'a Review, LineComment)>, Fault> {
    let holders = Vec::from_iter(reviews.iter().filter(|it| it.verdict().is_some() && it.comments_count > 0));
    let lists = parallel::try_map(&holders, |&review| {
        let url = gitea.url_of("pulls", number, &["reviews", &review.id.to_string(), "comments"]);
        let comments: Vec<LineComment> = gitea.client.get(&url)?;
        Ok::<_, Fault>(Vec::from_iter(comments.into_iter().map(|comment| (review, comment))))
    })?;
    let mut comments: Vec<_> = lists.into_iter().flatten().collect();
    comments.sort_by_key(|(_, comment)| comment.note.id);
    Ok(comments)
}

/// Gitea would send an unsent review of the same account along with ours. Only administrators see others' too.
pub fn refuse_over_draft(gitea: &Gitea, reviews: &[Review]) -> Result<()> {
    let drafts: Vec<_> = reviews.iter().filter(|review| review.state == "PENDING").collect();
    if drafts.is_empty() {
        return Ok(());
    }
    let viewer = super::snapshot::viewer(gitea)?;
    if drafts.iter().any(|draft| draft.author() == viewer) {
        return Err(Error::outside(format!("{} has an unsent review, which ours would publish", viewer.login))
            .hint("Submit it or delete its comments, then run again"));
    }
    Ok(())
}

pub fn post(gitea: &Gitea, number: u64, commit: &str, body: &str, comments: &[Value]) -> Result<()> {
    let review = json!({"event": "COMMENT", "commit_id": commit, "body": body, "comments": comments});
    Ok(gitea.client.write(Method::POST, &gitea.url_of("pulls", number, &["reviews"]), &review)?)
}

impl Review {
    pub fn author(&self) -> Account {
        account(self.user.as_ref())
    }

    /// `None` for an unsent review, and for a request for one.
    pub fn verdict(&self) -> Option<Verdict> {
        match &*self.state {
            "APPROVED" | "REQUEST_CHANGES" if self.dismissed => Some(Verdict::Dismissed),
            "APPROVED" => Some(Verdict::Approved),
            "REQUEST_CHANGES" => Some(Verdict::ChangesRequested),
            "PENDING" | "REQUEST_REVIEW" => None,
            _ => Some(Verdict::Commented),
        }
    }

    pub fn commit(&self) -> Option<String> {
        (!self.commit_id.is_empty()).then(|| self.commit_id.clone())
    }

    pub fn to_comment(&self) -> Option<Comment> {
        let note = Note {
            id: self.id,
            user: self.user.clone(),
            body: self.body.clone(),
            html_url: self.html_url.clone(),
            created_at: self.submitted_at,
            updated_at: self.updated_at,
        };
        Some(Comment { commit: self.commit(), verdict: Some(self.verdict()?), ..note.to_comment(CommentKind::Review) })
    }
}

impl Note {
    pub fn to_comment(&self, kind: CommentKind) -> Comment {
        Comment {
            body: with_lf(self.body.clone()),
            url: (!self.html_url.is_empty()).then(|| self.html_url.clone()),
            created_at: self.created_at,
            updated_at: self.updated_at,
            ..Comment::blank(self.id.to_string(), kind, account(self.user.as_ref()))
        }
    }
}

impl LineComment {
    /// Positions never follow a push, so there are no current lines. The hunk is left out: Gitea cuts it from the
    /// head of the moment, which a review of an earlier commit was not about.
    pub fn anchor(&self, review: &Review, is_forgejo: bool) -> Anchor {
        Anchor {
            path: self.path.clone(),
            original: self.lines(review, is_forgejo),
            current: None,
            current_commit: None,
            hunk: None,
            on_old_side: self.position == 0 && self.original_position > 0,
        }
    }

    fn lines(&self, review: &Review, is_forgejo: bool) -> Option<LineRange> {
        // Forgejo counts a new line in the commit that last changed it. Its hunk tells where the reviewer saw it.
        let last = match is_forgejo && self.position > 0 && self.commit_id != review.commit_id {
            true => last_new_line(&self.diff_hunk)?,
            false => self.position.max(self.original_position).checked_add(self.extra_lines_count)?,
        };
        let above = LINES_ABOVE.read::<u32>(&self.note.body).unwrap_or(0).max(self.extra_lines_count);
        LineRange::new(last.checked_sub(above)?, last)
    }
}

fn last_new_line(hunk: &str) -> Option<u32> {
    let (header, body) = hunk.split_once('\n')?;
    let first: u32 = header.split_once('+')?.1.split([',', ' ']).next()?.parse().ok()?;
    let shown = body.lines().filter(|line| !line.starts_with(['-', '\\'])).count();
    first.checked_add(u32::try_from(shown).ok()?.checked_sub(1)?)
}
