//! Comments and their threads.

use std::cmp::Reverse;
use std::ops::RangeInclusive;

use serde_json::{Value, json};

use super::paging::page;
use super::rest::ok;
use super::{Answer, Comment, Inline, State, User, error, not_found, render};
use crate::doubles::http::{Request, Response};

impl State {
    /// Adds a general comment.
    pub fn say(&mut self, number: u64, author: User, body: &str) -> &mut Comment {
        self.follow_branches();
        let ((id, now), comments) = (self.next_event(), &mut self.pull(number).comments);
        comments.push(Comment {
            id,
            author,
            body: body.into(),
            created_on: now,
            updated_on: now,
            parent: None,
            inline: None,
            resolved_by: None,
            is_deleted: false,
            is_pending: false,
        });
        comments.last_mut().unwrap()
    }

    /// Opens a thread on the head of this moment, whichever head its author has read.
    pub fn comment(&mut self, number: u64, author: User, path: &str, lines: RangeInclusive<u32>, body: &str) -> u64 {
        let inline = Inline { path: path.into(), lines, on_old_side: false, commit: self.pull(number).head().into() };
        let comment = self.say(number, author, body);
        comment.inline = Some(inline);
        comment.id
    }

    /// A reply has its parent's place in the diff.
    pub fn reply(&mut self, number: u64, parent: u64, author: User, body: &str) -> u64 {
        let inline = self.find_comment(parent).inline.clone();
        let comment = self.say(number, author, body);
        (comment.parent, comment.inline) = (Some(parent), inline);
        comment.id
    }

    pub fn edit(&mut self, id: u64, body: &str) {
        self.follow_branches();
        let ((_, now), comment) = (self.next_event(), self.find_comment(id));
        (comment.body, comment.updated_on) = (body.into(), now);
    }

    pub fn find_comment(&mut self, id: u64) -> &mut Comment {
        self.pulls.values_mut().flat_map(|pull| &mut pull.comments).find(|comment| comment.id == id).unwrap()
    }
}

pub(super) fn answer(state: &mut State, caller: User, number: u64, path: &[&str], request: &Request) -> Answer {
    let mut visible = state.pulls[&number].comments.clone();
    visible.retain(|comment| !comment.is_pending || comment.author == caller);
    let find = |id: &str| visible.iter().find(|comment| comment.id.to_string() == id).ok_or_else(not_found);
    let shown = |state: &mut State, id| {
        let comment = state.find_comment(id).clone();
        render::comment(state, &state.pulls[&number], &comment, &request.query("fields").unwrap_or_default())
    };
    let input = request.json();
    match (request.method.as_str(), path) {
        ("GET", []) => {
            let mut listed = visible.clone();
            if request.query("sort").as_deref() == Some("-updated_on") {
                listed.sort_by_key(|comment| Reverse(comment.updated_on));
            }
            page(request, 100, listed.iter().map(|comment| shown(state, comment.id)).collect())
        }
        ("POST", []) => {
            let (body, inline) = (body(&input)?, &input["inline"]);
            let line = |name| inline[name].as_u64().map(|line| line as u32);
            let id = match (input.get("parent"), inline["path"].as_str().zip(line("to"))) {
                (Some(parent), _) => state.reply(number, find(&parent["id"].to_string())?.id, caller, body),
                (_, Some((path, to))) => state.comment(number, caller, path, line("start_to").unwrap_or(to)..=to, body),
                _ => state.say(number, caller, body).id,
            };
            state.find_comment(id).is_pending = input["pending"] == true;
            Ok(Response::json(201, &shown(state, id)))
        }
        ("PUT" | "DELETE", [id]) if find(id)?.author != caller => Err(error(403, "It is not your comment")),
        ("PUT", [id]) => {
            state.edit(find(id)?.id, body(&input)?);
            ok(shown(state, find(id)?.id))
        }
        ("DELETE", [id]) => {
            let comment = state.find_comment(find(id)?.id);
            (comment.body, comment.is_deleted) = (String::new(), true);
            Ok(Response::new(204, ""))
        }
        ("POST", [id, "resolve"]) => match state.find_comment(find(id)?.id) {
            Comment { parent: Some(_), .. } | Comment { inline: None, .. } => Err(error(403, "It starts no thread")),
            Comment { resolved_by: Some(_), .. } => Err(error(409, "It is already resolved")),
            comment => {
                comment.resolved_by = Some(caller);
                ok(json!({ "type": "comment_resolution", "user": render::user(caller) }))
            }
        },
        _ => Err(not_found()),
    }
}

fn body(input: &Value) -> Answer<&str> {
    let body = input["content"]["raw"].as_str().map(str::trim).filter(|body| !body.is_empty());
    body.ok_or_else(|| error(400, "content.raw is required"))
}
