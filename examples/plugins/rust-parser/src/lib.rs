//! Build it with `prmend plugin build`, or with `cargo build --release --target wasm32-wasip2`.

use prmend_sdk::{Activity, Comment, Finding, Parser, Reading, ReviewState};

#[derive(Default)]
struct Lintbot;

prmend_sdk::export!(parser Lintbot);

impl Parser for Lintbot {
    fn parse(&self, comment: &Comment) -> Reading {
        let (first, text) = comment.body.split_once('\n').unwrap_or((&comment.body, ""));
        let Some((label, title)) = first.strip_prefix('[').and_then(|rest| rest.split_once("] ")) else {
            return Reading::default();
        };
        Finding { severity_label: Some(label.into()), text: text.into(), ..Finding::new(title) }.into()
    }

    fn state(&self, activity: &Activity) -> ReviewState {
        activity.signals(|comment| comment.reviewed().filter(|_| comment.body == "Lint finished")).state(None)
    }
}
