//! GitLab runs a line such as `/merge` in a note or a description, with its author's rights.

use std::sync::LazyLock;

use regex::Regex;

/// Any name counts, as each release adds some, and any place, as releases differ on where code and quotes end.
static COMMAND: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(?m)^([^\S\n]*/)(\w+(?:[^\S\n]|$))").expect("the pattern is fixed, and tested"));

/// The quick actions of merge requests, which no request to a bot may pass for.
const GITLABS_OWN: &str = "add_contacts add_email approve assign assign_reviewer assign_reviewers award blocked_by \
    blocks cc close confidential copy_metadata done draft duplicate estimate estimate_time h help label labels link lock \
    merge milestone move open react ready reassign reassign_reviewer rebase relabel remove_estimate remove_label \
    remove_milestone remove_reviewer remove_time_estimate remove_time_spent reopen request_review reviewer run_pipeline \
    ship shrug spend spend_time spent submit_review subscribe tableflip target_branch title todo unapprove unassign \
    unassign_reviewer unlabel unlock unsubscribe wip";

/// The same text to a reader, with a zero-width space in each line that could be a command.
pub fn disarm(text: &str) -> String {
    // GitLab drops every carriage return before it looks.
    COMMAND.replace_all(&text.replace('\r', ""), "${1}\u{200b}${2}").into_owned()
}

/// As [`disarm`], but a first line that asks a bot for a review, such as `/acme review`, stays as it is.
pub fn disarm_but_request(text: &str) -> String {
    let (first, rest) = text.split_at(text.find('\n').unwrap_or(text.len()));
    let name = first.strip_prefix('/').and_then(|line| line.split(' ').next());
    let is_request = first.ends_with("review")
        && first.bytes().skip(1).all(|byte| byte.is_ascii_alphanumeric() || b" _-".contains(&byte))
        && name.is_some_and(|name| !GITLABS_OWN.split(' ').any(|own| own.eq_ignore_ascii_case(name)));
    if is_request { format!("{first}{}", disarm(rest)) } else { disarm(text) }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: String) -> String {
        text.replace('\u{200b}', "·")
    }

    #[test]
    fn every_line_that_could_run_is_broken_once() {
        let text = "/merge\n/CLOSE\r\n\r/\rlabel ~a\n  /draft\n```\n/approve\t\n```\n/lock";
        let expected = "/·merge\n/·CLOSE\n/·label ~a\n  /·draft\n```\n/·approve\t\n```\n/·lock";
        assert_eq!(shown(disarm(text)), expected);
        assert_eq!(shown(disarm(&disarm(text))), expected);
    }

    #[test]
    fn paths_and_code_are_kept() {
        let text = "/usr/bin/env\n// note\n/* a */\nand /merge\n/\n";
        assert_eq!(disarm(text), text);
    }

    #[test]
    fn only_a_request_that_is_no_quick_action_passes() {
        assert_eq!(shown(disarm_but_request("/acme review\n/merge")), "/acme review\n/·merge");
        assert_eq!(disarm_but_request("/acme_review"), "/acme_review");
        for text in ["/Merge review", "/submit_review", "/title review", "/acme", "/clo\rse review", "a\n/acme review"]
        {
            assert!(disarm_but_request(text).contains("/\u{200b}"), "{text}");
        }
    }
}
