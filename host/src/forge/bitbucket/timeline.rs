//! Works out from times alone which heads a comment can be about, since it names none.
//!
//! The head at the time of posting is not enough: a review of one head can land after the next push.

use std::collections::{BTreeSet, HashMap};
use std::ops::Range;

use jiff::{SignedDuration, Timestamp};

/// No review is taken to last longer.
const LONGEST_REVIEW: SignedDuration = SignedDuration::from_mins(30);

/// An author's comments with less time between them are one review.
const PAUSE: SignedDuration = SignedDuration::from_mins(1);

#[derive(Debug, Clone)]
pub struct Push {
    pub at: Timestamp,
    pub commit: String,
}

pub struct Said {
    pub at: Timestamp,
    pub author: String,
    pub is_inline: bool,
    /// It may ask a bot for a review.
    pub is_request: bool,
}

/// The positions of the pushes that were the head within one review's time before `at`.
///
/// A review may start unseen or go on after a pause, so an edit must suit all of these.
pub fn recent(pushes: &[Push], at: Timestamp) -> Range<usize> {
    let long_ago = pushes.partition_point(|push| at.duration_since(push.at) >= LONGEST_REVIEW);
    long_ago.saturating_sub(1)..pushes.partition_point(|push| push.at <= at)
}

/// For each comment, the positions of the pushes whose review by its author was due. Both come oldest first.
pub fn candidates(pushes: &[Push], comments: &[Said]) -> Vec<BTreeSet<usize>> {
    let mut started: Vec<_> = pushes.iter().map(|push| push.at).collect();
    // When an author last commented on lines of a push for certain, and what each author said last.
    let mut reviewed = HashMap::<(&str, usize), Timestamp>::new();
    let mut latest = HashMap::<&str, (Timestamp, BTreeSet<usize>)>::new();
    let mut all = Vec::new();
    for &Said { at, ref author, is_inline, is_request } in comments {
        let author = author.as_str();
        let head = pushes.partition_point(|push| push.at <= at).checked_sub(1);
        let is_unfinished = |&push: &usize| {
            at.duration_since(started[push]) < LONGEST_REVIEW
                && reviewed.get(&(author, push)).is_none_or(|&reviewed| reviewed < started[push])
        };
        let mut found: BTreeSet<_> = (0..head.unwrap_or(0)).filter(is_unfinished).chain(head).collect();
        if let Some((_, same_review)) = latest.get(author).filter(|(last, _)| at.duration_since(*last) < PAUSE) {
            found.extend(same_review);
        }
        match head {
            Some(head) if is_request => started[head] = at,
            Some(head) if is_inline && found.len() == 1 => drop(reviewed.insert((author, head), at)),
            _ => {}
        }
        latest.insert(author, (at, found.clone()));
        all.push(found);
    }
    all
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Times are in seconds. A comment is the bot's on a line, unless a person asks for a review in it.
    fn last_is_about(pushes: &[i64], comments: &[(i64, &str)]) -> Vec<usize> {
        let time = |second| Timestamp::from_second(second).unwrap();
        let pushes: Vec<_> = pushes.iter().map(|&at| Push { at: time(at), commit: String::new() }).collect();
        let said = |&(at, author): &(i64, &str)| Said {
            at: time(at),
            author: author.into(),
            is_inline: author != "person",
            is_request: author == "person",
        };
        candidates(&pushes, &comments.iter().map(said).collect::<Vec<_>>()).pop().unwrap().into_iter().collect()
    }

    #[test]
    fn a_comment_is_about_the_head_once_the_earlier_ones_are_done_with() {
        assert_eq!(last_is_about(&[0, 900], &[(100, "bot")]), [0]);
        assert_eq!(last_is_about(&[0, 130], &[(100, "bot"), (250, "bot")]), [1]);
        assert_eq!(last_is_about(&[0, 5000], &[(5010, "bot")]), [1]);
    }

    #[test]
    fn a_review_that_a_push_overtook_may_be_about_either_head() {
        assert_eq!(last_is_about(&[0, 60], &[(100, "bot")]), [0, 1]);
        assert_eq!(last_is_about(&[0, 130], &[(100, "another bot"), (250, "bot")]), [0, 1]);
        assert_eq!(last_is_about(&[0, 101], &[(100, "bot"), (140, "bot"), (180, "bot")]), [0, 1]);
        assert_eq!(last_is_about(&[0, 5000], &[(100, "bot"), (4900, "person"), (5100, "bot")]), [0, 1]);
    }

    #[test]
    fn a_comment_from_before_the_log_is_about_no_known_head() {
        assert_eq!(last_is_about(&[100], &[(50, "bot")]), [0; 0]);
    }
}
