//! prmend's own review.

use serde_json::json;

use super::scene::Scene;
use crate::doubles::model::{Answer, Model};
use crate::models::with_model;
use crate::support::FILE;

pub fn posts_a_review_once_and_reads_back_its_lines(scene: Scene) {
    let model = Model::start(|_| {
        Answer::json(json!({"findings": [{
            "file": FILE, "line_start": 2, "line_end": 3, "code": "value_2 = 2\nvalue_3 = 3",
            "title": "These are too low", "explanation": "Raise both.", "severity": "critical", "category": "logic",
        }]}))
    });
    for new in [1, 0] {
        let review = scene.prmend(&["review", &scene.number.to_string(), "--json", "--post"]);
        assert_eq!(with_model(review, &model).run().exits(0).json()["posted"], new);
    }
    let threads = scene.pull().threads;
    let [thread] = threads.as_slice() else { panic!("{threads:#?}") };
    assert_eq!((&*thread.path, thread.line), (FILE, 3));

    let finding = scene.on_pull("findings", &[]).exits(0).finding(thread.id);
    assert_eq!(json!([finding["bot"], finding["line_start"], finding["line_end"]]), json!(["prmend", 2, 3]));
}
