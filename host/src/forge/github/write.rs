//! Replies and resolves in batches: one GraphQL request holds a mutation for each thread.

use std::collections::BTreeMap;

use serde_json::{Map, Value, json};

use super::GitHub;
use crate::forge::{InlineComment, Reply};
use crate::{Error, Result};

const BATCH: usize = 20;

pub struct Mutation {
    operation: &'static str,
    field: &'static str,
    /// The name and the type of each member of its input.
    inputs: &'static [(&'static str, &'static str)],
    selection: &'static str,
}

pub const REPLY: Mutation = Mutation {
    operation: "Reply",
    field: "addPullRequestReviewThreadReply",
    inputs: &[("pullRequestReviewThreadId", "ID!"), ("body", "String!")],
    selection: "comment { state }",
};

pub const RESOLVE: Mutation = Mutation {
    operation: "Resolve",
    field: "resolveReviewThread",
    inputs: &[("threadId", "ID!")],
    selection: "thread { isResolved }",
};

pub fn reply(github: &GitHub, replies: &[Reply]) -> Result<()> {
    for batch in replies.chunks(BATCH) {
        for result in REPLY.send(github, batch.iter().map(|reply| vec![&*reply.thread_id, &reply.body]))? {
            match result["comment"]["state"].as_str() {
                Some("SUBMITTED") => {}
                Some(_) => {
                    return Err(Error::outside("GitHub put the replies into a review that this account has pending")
                        .hint("Submit or discard that review, then run again"));
                }
                None => return Err(unconfirmed("a reply was posted")),
            }
        }
    }
    Ok(())
}

pub fn resolve(github: &GitHub, thread_ids: &[String]) -> Result<()> {
    for batch in thread_ids.chunks(BATCH) {
        let results = RESOLVE.send(github, batch.iter().map(|id| vec![id.as_str()]))?;
        if results.iter().any(|result| result["thread"]["isResolved"] != true) {
            return Err(unconfirmed("a thread was resolved"));
        }
    }
    Ok(())
}

/// One comment of a new review. GitHub refuses a `start_line` that is not before `line`.
pub fn draft_comment(InlineComment { path, lines, body }: &InlineComment) -> Value {
    let mut comment = json!({"path": path, "line": lines.end, "side": "RIGHT", "body": body});
    if lines.start < lines.end {
        (comment["start_line"], comment["start_side"]) = (lines.start.into(), "RIGHT".into());
    }
    comment
}

fn unconfirmed(what: &str) -> Error {
    Error::outside(format!("GitHub did not confirm that {what}")).hint("Run again: only what is missing is sent")
}

impl Mutation {
    /// The document for `count` calls. Every value is a variable, so no text can become part of it.
    pub fn document(&self, count: usize) -> String {
        let Self { operation, field, inputs, selection } = self;
        let (mut variables, mut calls) = (Vec::new(), String::new());
        for call in 0..count {
            variables.extend(inputs.iter().map(|(name, kind)| format!("${name}{call}: {kind}")));
            let input: Vec<_> = inputs.iter().map(|(name, _)| format!("{name}: ${name}{call}")).collect();
            calls += &format!("  call{call}: {field}(input: {{{}}}) {{ {selection} }}\n", input.join(", "));
        }
        format!("mutation {operation}({}) {{\n{calls}}}\n", variables.join(", "))
    }

    /// Makes a call for each row of values, and gives each one's result: null where there is none.
    fn send<'a>(&self, github: &GitHub, rows: impl ExactSizeIterator<Item = Vec<&'a str>>) -> Result<Vec<Value>> {
        let count = rows.len();
        let mut variables = Map::new();
        for (call, values) in rows.enumerate() {
            let named = self.inputs.iter().zip(values);
            variables.extend(named.map(|((name, _), value)| (format!("{name}{call}"), json!(value))));
        }
        let mut results: BTreeMap<String, Value> =
            github.client.execute(&github.server.graphql, &self.document(count), &variables.into())?;
        Ok((0..count).map(|call| results.remove(&format!("call{call}")).unwrap_or_default()).collect())
    }
}
