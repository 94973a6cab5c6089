use prmend_sdk::testing::*;

use super::*;

const INLINE: &str = "⚠️ **[vet]** <R1> <sub>reported by [reviewdog](https://example.com) :dog:</sub><br>x is unused\n\
    ```suggestion\n```\n<!-- __reviewdog__:id -->";

#[test]
fn reads_a_message() {
    let finding = inline(&Reviewdog, INLINE);
    assert_eq!((finding.severity_label.as_deref(), &*finding.title), (Some("warning"), "x is unused"));
    assert_eq!((finding.labels, finding.suggestions), (vec!["vet".into()], vec![String::new()]));
    assert_eq!(progress(&Reviewdog, &[Comment { kind: CommentKind::Inline, ..review(OLD, INLINE) }]), done(OLD));
}

#[test]
fn reads_a_suggestion_with_no_message() {
    let finding = inline(&Reviewdog, "**[fmt]** <sub>reported by [reviewdog](x)</sub><br>\n```suggestion\n\ta\n```");
    assert_eq!((finding.severity_label, &*finding.title), (None, ""));
    assert_eq!(finding.suggestions, ["\ta\n"]);
}

#[test]
fn comments_that_were_not_posted_are_not_lost() {
    let overflow =
        review(HEAD, "<sub>reported by [reviewdog](x)</sub><br>\n\nRemaining comments which cannot be posted");
    assert!(Reviewdog.parse(&overflow).unread.is_some());
}

#[test]
fn no_body_traps_or_stalls_it() {
    survives_jumbles(&Reviewdog, &[INLINE]);
    survives_repeats(&Reviewdog, SIGNATURE, "</sub><br>");
}
