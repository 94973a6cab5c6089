use std::sync::atomic::{AtomicUsize, Ordering};

use super::*;
use crate::error::ErrorKind;
use crate::forge::stub_server::{canned, page_of};
use crate::forge::{Forge, Reply};
use crate::model::*;

const FIRST_ID: usize = 5_000_000_000;

fn rest_pull() -> Value {
    json!({"number": 7, "html_url": "url", "title": "Title", "user": null, "state": "open", "mergeable": null,
        "labels": [{"name": "bug"}], "head": rest_branch("fork", "topic"), "base": rest_branch("team", "main")})
}

fn comments(count: usize) -> Vec<Value> {
    let user = json!({"login": "Acme", "type": "Bot"});
    (0..count).map(|n| json!({"id": FIRST_ID + n, "user": user, "body": "a\r\nb", "path": "a.rs", "line": 1})).collect()
}

/// A page of `count` threads, of which all but the last are resolved.
fn threads(seen: &Seen, count: usize, reviews: usize) -> Canned {
    let variables = &seen.json["variables"];
    let cursor = |name: &str| variables[name].as_str().map(|cursor| cursor.parse::<usize>().unwrap());
    let (start, end) = if variables["first"] == 100 {
        cursor("after").map_or((0, count.min(100)), |after| (after, count.min(after + 100)))
    } else {
        let end = cursor("before").unwrap_or(count);
        (end.saturating_sub(100), end)
    };
    let node = |n: usize| {
        json!({"id": format!("T{n}"), "isResolved": n + 1 < count, "resolvedBy": null,
            "comments": {"nodes": [{"fullDatabaseId": (FIRST_ID + n).to_string(), "state": "SUBMITTED"}]}})
    };
    let page = json!({"totalCount": count, "nodes": (start..end).map(node).collect::<Value>(), "pageInfo": {
        "hasNextPage": end < count, "endCursor": end.to_string(), "hasPreviousPage": start > 0, "startCursor": start.to_string()}});
    let pull = json!({"reviewDecision": "REVIEW_REQUIRED", "reviews": {"totalCount": reviews}, "reviewThreads": page});
    canned(
        200,
        json!({"data": {"viewer": {"login": "fixer[bot]", "__typename": "User"}, "repository": {"pullRequest": pull}}}),
    )
}

fn with_threads(count: usize, path: &str, seen: &Seen) -> Canned {
    match path {
        "/graphql" => threads(seen, count, 0),
        "pulls/7" => canned(200, rest_pull()),
        "pulls/7/comments" => page_of(seen, &comments(count)),
        _ => canned(200, "[]"),
    }
}

#[test]
fn joins_every_thread_to_its_comment_in_few_requests() {
    for (count, requests) in [(0, 6), (100, 6), (101, 8), (250, 10), (1000, 24)] {
        let (stub, github) = serve(&[], move |path, seen| with_threads(count, path, seen));
        let snapshot = github.snapshot(7).unwrap();
        let threads = snapshot.comments.iter().map(|comment| comment.thread.clone().unwrap());
        let expected = (0..count).map(|n| Thread { id: format!("T{n}"), resolved: n + 1 < count, resolved_by: None });
        assert!(threads.eq(expected), "{count}");
        assert_eq!(stub.seen().len(), requests, "{count}");
    }
}

#[test]
fn translates_the_pull_request_and_leaves_drafts_out() {
    let (_stub, github) = serve(&[], |path, seen| match path {
        "/graphql" => threads(seen, 1, 2),
        "pulls/7/reviews" => canned(200, json!([{"id": 1, "state": "APPROVED"}, {"id": 2, "state": "PENDING"}])),
        "pulls/7/comments" => {
            let others = [json!({"id": 3, "pull_request_review_id": 2}), json!({"id": 4, "in_reply_to_id": FIRST_ID})];
            page_of(seen, &[&comments(2)[..], &others].concat())
        }
        "issues/7/comments" => canned(200, json!([{"id": 1, "body": "hello"}])),
        "issues/7/reactions" => {
            canned(200, json!([{"content": "eyes", "user": {"login": "acme[bot]", "type": "User"}}]))
        }
        _ => canned(200, rest_pull()),
    });
    let Snapshot { pull, comments, reactions, viewer } = github.snapshot(7).unwrap();
    let kinds: Vec<_> = comments.iter().map(|comment| (comment.kind.name(), comment.thread.is_some())).collect();
    assert_eq!(
        kinds,
        [("inline", true), ("inline", false), ("reply", false), ("review", false), ("conversation", false)]
    );
    assert_eq!((&*comments[0].author.login, &*comments[0].body), ("Acme[bot]", "a\nb"));
    assert_eq!((viewer.kind, reactions[0].author.kind), (AccountKind::App, AccountKind::App));
    assert_eq!((pull.from_fork, pull.approval, pull.labels), (true, Approval::Missing, vec!["bug".to_owned()]));
}

#[test]
fn only_a_known_word_makes_a_pull_request_mergeable() {
    use Mergeability::*;
    for (mergeable, word, expected) in [
        (None, "clean", Computing),
        (Some(true), "unknown", Computing),
        (Some(false), "draft", Conflict),
        (Some(true), "behind", Behind),
        (Some(true), "unstable", Clean),
        (Some(true), "novel", Blocked),
    ] {
        let mut pull = rest_pull();
        (pull["mergeable"], pull["mergeable_state"]) = (json!(mergeable), json!(word));
        let pull: crate::forge::github::pull::RestPull = serde_json::from_value(pull).unwrap();
        assert_eq!(pull.into_pull(Approval::Given).mergeability, expected, "{word}");
    }
}

#[test]
fn a_review_that_lands_between_the_requests_is_read_whole() {
    for graphql_saw_it in [false, true] {
        let (rest_reads, graphql_reads) = (AtomicUsize::new(0), AtomicUsize::new(graphql_saw_it.into()));
        let landed = |reads: &AtomicUsize| reads.fetch_add(1, Ordering::SeqCst).min(1);
        let (_stub, github) = serve(&[], move |path, seen| match path {
            "pulls/7/reviews" => canned(200, json!([{"id": 1, "state": "COMMENTED"}])),
            "pulls/7/comments" => page_of(seen, &comments(landed(&rest_reads))),
            "/graphql" => {
                let count = landed(&graphql_reads);
                threads(seen, count, count)
            }
            _ => with_threads(0, path, seen),
        });
        assert!(github.snapshot(7).unwrap().comments[0].thread.is_some());
    }
}

#[test]
fn an_unknown_pull_request_is_named() {
    let (_stub, github) = serve(&[], |_, _| canned(404, json!({"message": "Not Found"})));
    let error = github.snapshot(8).unwrap_err();
    assert!(error.kind == ErrorKind::Outside && error.cause.starts_with("pull request #8 was not found"), "{error}");
}

#[test]
fn answers_twenty_threads_in_a_request_with_text_only_in_variables() {
    let (stub, github) = serve(&[], |path, seen| match seen.json["query"].as_str() {
        Some(document) if document.starts_with("mutation") => {
            graphql_parser::parse_query::<&str>(document).unwrap();
            let state = if seen.json["variables"]["body0"] == "draft" { "PENDING" } else { "SUBMITTED" };
            let result = json!({"comment": {"state": state}, "thread": {"isResolved": seen.json["variables"]["threadId0"] != "stuck"}});
            let results = (0..document.matches("(input:").count()).map(|call| (format!("call{call}"), result.clone()));
            canned(200, json!({"data": results.collect::<Value>()}))
        }
        _ => with_threads(0, path, seen),
    });
    let pull = github.snapshot(7).unwrap().pull;
    let ids: Vec<_> = (0..21).map(|n| format!("T{n}")).collect();
    let replies: Vec<_> = ids.iter().map(|id| Reply { thread_id: id.clone(), body: format!("\"}}) {id}") }).collect();
    github.reply(&pull, &replies).unwrap();
    github.resolve(&pull, &ids[..20]).unwrap();
    github.resolve(&pull, &[]).unwrap();
    github.post_comment(&pull, "new").unwrap();
    github.edit_comment(&pull, "9", "edited").unwrap();

    let sent = stub.seen().split_off(6);
    assert_eq!(sent.len(), 5);
    assert_eq!(sent[1].json["variables"], json!({"pullRequestReviewThreadId0": "T20", "body0": "\"}) T20"}));
    assert_eq!(sent[2].json["variables"]["threadId19"], "T19");
    let rest: Vec<_> =
        sent[3..].iter().map(|seen| format!("{} {} {}", seen.method, seen.url.path(), seen.json["body"])).collect();
    assert_eq!(
        rest,
        [r#"POST /repos/team/app/issues/7/comments "new""#, r#"PATCH /repos/team/app/issues/comments/9 "edited""#]
    );

    let draft = Reply { thread_id: "T0".into(), body: "draft".into() };
    assert!(github.reply(&pull, &[draft]).unwrap_err().cause.contains("pending"));
    assert!(github.resolve(&pull, &["stuck".into()]).unwrap_err().cause.contains("did not confirm"));
}
