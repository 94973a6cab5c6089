//! GitLab.com limits new notes by the minute: <https://docs.gitlab.com/user/gitlab_com/rate_limits>.

use serde_json::json;

use super::scene;
use crate::doubles::http::Response;
use crate::doubles::model::{Answer, Model};
use crate::models::with_model;
use crate::support::FILE;

#[test]
fn a_comment_that_a_limit_refuses_still_goes_on_the_diff() {
    let (scene, gitlab) = scene();
    let model = Model::start(|_| {
        Answer::json(json!({"findings": [{
            "file": FILE, "line_start": 2, "line_end": 2, "code": "value_2 = 2",
            "title": "This is too low", "explanation": "Raise it.", "severity": "critical", "category": "logic",
        }]}))
    });
    let route = "POST */discussions";
    gitlab.fail(route, 1, Response::new(429, "Retry later").header("retry-after", "1"));
    with_model(scene.prmend(&["review", "1", "--post"]), &model).run().exits(0);
    assert_eq!(Vec::from_iter(gitlab.calls(route).into_iter().map(|(_, status)| status)), [429, 201]);
    assert_eq!(scene.pull().threads.len(), 1);
}
