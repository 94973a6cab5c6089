//! What the Gitea of the end-to-end tests cannot show: later versions, Forgejo, the web pages' replies, logs and faults.

use serde_json::{Value, json};

use crate::config::ForgeConfig;
use crate::event::Events;
use crate::forge::stub_server::{Canned, Stub, canned};
use crate::forge::{CloneInfo, Forge, NewPull, Reply, connect};
use crate::model::{CommentKind, LineRange};
use crate::secrets::Secrets;

const GITEA: &str = "1.26.0";
const FORGEJO: &str = "16.0.0+gitea-1.22.0";

/// A server with one review by `bot`, of the commit `head`. `other` answers whatever a snapshot does not ask.
fn serve(version: &'static str, comments: Value, other: fn(&str) -> Canned) -> (Stub, Box<dyn Forge>) {
    let stub = Stub::new(move |seen| {
        let branch = json!({"label": "topic", "sha": "head"});
        let answer = match seen.url.path().trim_start_matches("/git/api/v1/").trim_start_matches("repos/acme/shop/") {
            _ if seen.parameter("page").is_some_and(|page| page != "1") => return other("end"),
            "version" => json!({"version": version}),
            "user" => user("maintainer"),
            "pulls/7" => json!({
                "number": 7, "html_url": "", "title": "", "state": "open", "merged": false, "mergeable": true,
                "merge_base": "", "head": branch, "base": branch,
            }),
            "pulls/7/reviews" => json!([{
                "id": 1, "user": user("bot"), "state": "COMMENT", "body": "", "commit_id": "head", "stale": false,
                "official": false, "dismissed": false, "comments_count": 1, "html_url": "",
            }]),
            "pulls/7/reviews/1/comments" => comments.clone(),
            "issues/7/comments" | "issues/7/reactions" => json!([]),
            "branches/topic" => json!({"required_approvals": 0, "enable_status_check": false}),
            path => return other(path),
        };
        canned(200, answer)
    });
    connected(stub)
}

fn connected(stub: Stub) -> (Stub, Box<dyn Forge>) {
    let config = ForgeConfig { api_url: Some(format!("{}/git/api/v1", stub.url)), ..ForgeConfig::default() };
    let (link, env) = (format!("{}/git/acme/shop/pulls/7/files", stub.url), [("FORGEJO_TOKEN", "made-up-token")]);
    let connected =
        connect(Some(&link), &config, &CloneInfo::default(), &env.into_iter().collect(), &Secrets::default());
    (stub, connected.unwrap().0)
}

fn agree(_: &str) -> Canned {
    canned(200, "null")
}

fn user(login: &str) -> Value {
    json!({"id": login.len(), "login": login})
}

fn comment(id: u64, author: &str, fields: Value) -> Value {
    let mut comment = json!({
        "id": id, "user": user(author), "body": "Words", "html_url": "", "path": "a.py", "position": 2,
        "original_position": 0, "commit_id": "head", "diff_hunk": "",
    });
    comment.as_object_mut().unwrap().extend(fields.as_object().unwrap().clone());
    comment
}

#[test]
fn replies_and_resolves_through_the_endpoints_of_later_versions() {
    let (stub, forge) = serve(GITEA, json!([]), agree);
    let pull = forge.snapshot(7).unwrap().pull;
    forge.reply(&pull, &[Reply { thread_id: "11".into(), body: "Fixed.".into() }]).unwrap();
    forge.resolve(&pull, &["11".into()]).unwrap();
    let writes: Vec<_> = stub.seen().into_iter().filter(|seen| seen.method == "POST").collect();
    assert_eq!(
        Vec::from_iter(writes.iter().map(|seen| seen.url.path().trim_start_matches("/git/api/v1/repos/acme/shop/"))),
        ["pulls/7/comments/11/replies", "pulls/comments/11/resolve"]
    );
    assert!(writes[0].json["body"].as_str().unwrap().starts_with("Fixed."));
}

#[test]
fn a_reviewers_comments_on_one_line_are_findings_until_somebody_answers() {
    let comments = json!([
        comment(14, "bot", json!({})),
        comment(11, "bot", json!({"resolver": user("author")})),
        comment(13, "author", json!({})),
        comment(12, "bot", json!({})),
        comment(15, "bot", json!({"position": 3})),
    ]);
    let (_stub, forge) = serve(GITEA, comments, agree);
    let mut comments = forge.snapshot(7).unwrap().comments;
    comments.retain(|comment| comment.kind != CommentKind::Review);
    let read = comments.iter().map(|it| (it.parent.as_deref().unwrap(), it.thread.as_ref().map(|it| it.resolved)));
    assert_eq!(
        Vec::from_iter(read),
        [("1", Some(true)), ("1", Some(true)), ("11", None), ("11", None), ("1", Some(false))]
    );
}

#[test]
fn forgejo_has_ranges_and_counts_lines_in_an_earlier_commit() {
    let comments = json!([
        comment(11, "bot", json!({"extra_lines_count": 2})),
        comment(12, "bot", json!({"commit_id": "earlier", "diff_hunk": "@@ -1,2 +7,3 @@\n a\n-b\n+c\n+d"})),
        comment(13, "bot", json!({"commit_id": "earlier"})),
    ]);
    let (_stub, forge) = serve(FORGEJO, comments, agree);
    let anchors = forge.snapshot(7).unwrap().comments.into_iter().filter_map(|comment| comment.anchor);
    assert_eq!(Vec::from_iter(anchors.map(|it| it.original)), [LineRange::new(2, 4), LineRange::new(9, 9), None]);
}

#[test]
fn a_jobs_log_is_found_by_its_page() {
    let (_stub, forge) = serve(GITEA, json!([]), |path| {
        let entry = |id: u64, place: &str| json!({"id": id, "html_url": format!("/acme/shop/actions/runs/{place}")});
        let status = json!({
            "context": "CI / test (push)", "status": "failure", "description": "", "creator": {"id": -2, "login": "ci"},
            "target_url": "/acme/shop/actions/runs/31/jobs/1",
        });
        match path {
            "commits/head/status" => canned(200, json!({"statuses": [status]})),
            "actions/runs" => canned(200, json!({"workflow_runs": [entry(103, "3"), entry(131, "31")]})),
            "actions/runs/131/jobs" => canned(200, json!({"jobs": [entry(8, "31/jobs/10"), entry(9, "31/jobs/1")]})),
            "actions/jobs/9/logs" => canned(200, "a.py:2: error"),
            "end" => canned(200, "{}"),
            _ => canned(404, ""),
        }
    });
    assert_eq!(forge.check_report(&forge.checks("head").unwrap()[0]).unwrap().log, "a.py:2: error");
}

#[test]
fn an_assignee_in_an_organisation_is_not_known_to_be_a_writer() {
    let (_stub, forge) = serve(GITEA, json!([]), |path| match path {
        "assignees" => canned(200, json!([user("bot")])),
        "teams" => canned(200, "[]"),
        _ => canned(403, ""),
    });
    let ask =
        |login: &str| forge.can_write(&super::access::account(Some(&serde_json::from_value(user(login)).unwrap())));
    assert_eq!((ask("bot").unwrap(), ask("stranger").unwrap()), (None, Some(false)));
}

#[test]
fn reviewers_are_asked_for_though_the_answer_to_opening_is_lost() {
    let (stub, forge) = connected(Stub::new(|seen| {
        let repo = json!({"full_name": "acme/shop", "clone_url": "", "default_branch": "main"});
        let branch = json!({"label": "fixes", "sha": "head", "repo": repo});
        let pull = json!({
            "number": 8, "html_url": "", "title": "", "state": "open", "merged": false, "mergeable": true,
            "merge_base": "", "head": branch, "base": branch,
        });
        match seen.place {
            0 => canned(200, "[]"),
            1 => canned(502, ""),
            _ => canned(200, json!([pull])),
        }
    }));
    let new = NewPull {
        title: "Fixes".into(),
        description: String::new(),
        head_repository: "acme/shop".into(),
        head_branch: "fixes".into(),
        base_branch: "topic".into(),
        reviewers: vec!["author".into(), "acme/web".into()],
        delete_branch_on_merge: true,
    };
    assert_eq!(crate::pull::create(&*forge, &Events::to(drop), &new).unwrap().number, 8);
    let last = stub.seen().pop().unwrap();
    assert_eq!(last.url.path(), "/git/api/v1/repos/acme/shop/pulls/8/requested_reviewers");
    assert_eq!(last.json, json!({"reviewers": ["author"], "team_reviewers": ["web"]}));
}
