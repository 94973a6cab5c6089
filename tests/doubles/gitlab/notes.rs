//! Discussions, their notes, and how a push moves them.

use std::ops::RangeInclusive;

use jiff::Timestamp;
use regex::Regex;
use serde_json::{Value, json};

use super::rest::list;
use super::state::render_user;
use super::{AUTHOR, State, error};
use crate::doubles::http::{Request, Response};
use crate::doubles::origin::Origin;

#[derive(Debug, Clone)]
pub struct Discussion {
    pub notes: Vec<Note>,
    pub position: Option<Position>,
    pub resolved: Option<(&'static str, Timestamp)>,
}

#[derive(Debug, Clone)]
pub struct Note {
    pub id: u64,
    pub author: &'static str,
    pub body: String,
    pub is_system: bool,
    created_at: Timestamp,
    updated_at: Timestamp,
}

#[derive(Debug, Clone)]
pub struct Position {
    pub path: String,
    /// As it was written: a push moves only `line`.
    pub range: RangeInclusive<u32>,
    line: u32,
    head: String,
    /// What each suggestion replaced when it was written, or last edited.
    replaced: Vec<String>,
}

impl Position {
    fn read_replaced(&mut self, origin: &Origin, body: &str) {
        let (file, line) =
            (String::from_utf8(origin.file(&self.head, &self.path).unwrap()).unwrap(), self.line as usize);
        let fences = Regex::new(r"(?m)^```+suggestion(?::-(\d+)\+(\d+))?$").unwrap();
        let replaced = fences.captures_iter(body).map(|fence| {
            let reach = |side| fence.get(side).map_or(0, |digits| digits.as_str().parse::<usize>().unwrap());
            file.split_inclusive('\n').take(line + reach(2)).skip((line - 1).saturating_sub(reach(1))).collect()
        });
        self.replaced = replaced.collect();
    }
}

impl Discussion {
    fn id(&self) -> String {
        format!("{:040x}", self.notes[0].id)
    }

    /// A lone note becomes a thread when someone replies.
    pub fn is_thread(&self) -> bool {
        self.position.is_some() || self.notes.len() > 1
    }

    pub(super) fn is_open(&self) -> bool {
        self.is_thread() && self.resolved.is_none()
    }
}

impl State {
    fn note(&mut self, author: &'static str, body: &str) -> Note {
        let (id, time) = self.next_event();
        Note { id, author, body: body.into(), is_system: false, created_at: time, updated_at: time }
    }

    fn start(&mut self, iid: u64, author: &'static str, body: &str, position: Option<Position>) -> u64 {
        let body = self.run_quick_actions(iid, body);
        self.follow_branches();
        let note = self.note(author, &body);
        let id = note.id;
        self.merge_request(iid).discussions.push(Discussion { notes: vec![note], position, resolved: None });
        id
    }

    /// Adds a plain note, and gives its id.
    pub fn say(&mut self, iid: u64, author: &'static str, body: &str) -> u64 {
        self.start(iid, author, body, None)
    }

    /// Opens a thread that hangs on the last of these lines of the head, and gives its note's id.
    pub fn comment(
        &mut self,
        iid: u64,
        author: &'static str,
        path: &str,
        range: RangeInclusive<u32>,
        body: &str,
    ) -> u64 {
        let (head, line) = (self.merge_request(iid).head().to_owned(), *range.end());
        let mut position = Position { path: path.into(), range, line, head, replaced: Vec::new() };
        position.read_replaced(&self.origin, body);
        self.start(iid, author, body, Some(position))
    }

    /// Opens a thread on a line of an earlier head. GitLab moves it to the present one before it stores it.
    pub fn comment_late(&mut self, iid: u64, author: &'static str, on: &str, path: &str, line: u32, body: &str) -> u64 {
        let head = self.merge_request(iid).head().to_owned();
        let (line, _) = self.origin.follow(on, &head, path, &(line..=line)).expect("a line that has survived");
        self.comment(iid, author, path, line..=line, body)
    }

    /// The discussion that holds this note.
    pub fn discussion(&mut self, note: u64) -> &mut Discussion {
        self.follow_branches();
        let mut all = self.merge_requests.iter_mut().flat_map(|it| &mut it.discussions);
        all.find(|discussion| discussion.notes.iter().any(|it| it.id == note)).unwrap()
    }

    pub fn reply(&mut self, iid: u64, note: u64, author: &'static str, body: &str) {
        let body = self.run_quick_actions(iid, body);
        let reply = self.note(author, &body);
        self.discussion(note).notes.push(reply);
    }

    pub fn edit(&mut self, iid: u64, note: u64, body: &str) {
        let (body, mut position) = (self.run_quick_actions(iid, body), self.discussion(note).position.take());
        position.iter_mut().for_each(|position| position.read_replaced(&self.origin, &body));
        let ((_, time), discussion) = (self.next_event(), self.discussion(note));
        discussion.position = position;
        let note = discussion.notes.iter_mut().find(|it| it.id == note).unwrap();
        (note.body, note.updated_at) = (body, time);
    }

    pub fn resolve(&mut self, note: u64, by: &'static str) {
        let (_, time) = self.next_event();
        let discussion = self.discussion(note);
        discussion.resolved.get_or_insert((by, time));
        discussion.notes.iter_mut().for_each(|note| note.updated_at = time);
    }

    /// A position follows its one line to the new head, or else stays behind for good.
    pub(super) fn move_notes(&mut self, index: usize, head: &str) {
        let Some((before, _)) = self.merge_requests[index].versions.last().cloned() else { return };
        let mut discussions = std::mem::take(&mut self.merge_requests[index].discussions);
        for discussion in &mut discussions {
            let Some(position) = discussion.position.as_mut().filter(|position| position.head == before) else {
                continue;
            };
            if let Some((line, _)) = self.origin.follow(&before, head, &position.path, &(position.line..=position.line))
            {
                (position.line, position.head) = (line, head.into());
                continue;
            }
            let note = Note { is_system: true, ..self.note(AUTHOR, "changed this line in a new version of the diff") };
            if self.settings.pushes_resolve_outdated_threads {
                discussion.resolved.get_or_insert((AUTHOR, note.created_at));
            }
            discussion.notes.push(note);
        }
        let note = Note { is_system: true, ..self.note(AUTHOR, "added 1 commit") };
        discussions.push(Discussion { notes: vec![note], position: None, resolved: None });
        self.merge_requests[index].discussions = discussions;
    }

    fn render_note(&self, discussion: &Discussion, note: &Note) -> Value {
        let is_resolvable = discussion.is_thread() && !note.is_system;
        let mut json = json!({
            "id": note.id, "body": note.body, "author": render_user(note.author), "system": note.is_system,
            "created_at": note.created_at, "updated_at": note.updated_at, "resolvable": is_resolvable,
        });
        if is_resolvable {
            json["resolved"] = discussion.resolved.is_some().into();
            json["resolved_by"] = json!(discussion.resolved.map(|(by, _)| render_user(by)));
            json["resolved_at"] = json!(discussion.resolved.map(|(_, at)| at));
        }
        if let Some(Position { path, range, line, head, replaced }) = &discussion.position {
            let end = |line| json!({"type": "new", "old_line": null, "new_line": line});
            json["position"] = json!({
                "position_type": "text", "head_sha": head, "old_path": path, "new_path": path, "old_line": null,
                "new_line": line, "line_range": {"start": end(range.start()), "end": end(range.end())},
            });
            if !self.settings.is_old_release && note.id == discussion.notes[0].id {
                json["suggestions"] = replaced.iter().map(|text| json!({"from_content": text})).collect();
            }
        }
        json
    }

    /// A position must name the line as the diff has it: an added one by its new number alone, any other by both.
    fn is_on_diff(&mut self, iid: u64, position: &Value) -> bool {
        let it = self.merge_request(iid).clone();
        let refs = self.diff_refs(&it);
        let text = |value: &Value, key: &str| value[key].as_str().unwrap_or_default().to_owned();
        let is_file = |file: &Value| ["old_path", "new_path"].iter().all(|key| file[key] == position[key]);
        let line = position["new_line"].as_u64().unwrap_or_default() as u32;
        let old = self.origin.follow(it.head(), &text(&refs, "base_sha"), &text(position, "new_path"), &(line..=line));
        ["base_sha", "start_sha", "head_sha"].iter().all(|key| refs[key] == position[key])
            && self.diffs(&it).iter().any(is_file)
            && position["old_line"] == json!(old.map(|(old, _)| old))
    }
}

pub(super) fn answer(state: &mut State, caller: &'static str, iid: u64, path: &[&str], request: &Request) -> Response {
    let (discussions, json) = (state.merge_request(iid).discussions.clone(), request.json());
    let (body, position) = (json["body"].as_str().unwrap_or_default(), &json["position"]);
    let rendered = |it: &Discussion| Vec::from_iter(it.notes.iter().map(|note| state.render_note(it, note)));
    let first_note = |id: &str| discussions.iter().find(|it| it.id() == id).unwrap().notes[0].id;
    match (request.method.as_str(), path) {
        ("GET", ["discussions"]) => {
            let render =
                |it: &Discussion| json!({"id": it.id(), "individual_note": !it.is_thread(), "notes": rendered(it)});
            return list(request, discussions.iter().map(render).collect());
        }
        ("GET", ["notes"]) => {
            let mut notes: Vec<_> = discussions.iter().flat_map(rendered).collect();
            let order = request.query("order_by").unwrap_or("created_at".into());
            notes.sort_by_key(|note| std::cmp::Reverse(note[&order].to_string()));
            return list(request, notes);
        }
        ("POST", ["notes"]) => drop(state.say(iid, caller, body)),
        ("PUT", ["notes", id]) => state.edit(iid, id.parse().unwrap(), body),
        ("POST", ["discussions"]) if state.is_on_diff(iid, position) => {
            let line = position["new_line"].as_u64().unwrap() as u32;
            state.comment(iid, caller, position["new_path"].as_str().unwrap(), line..=line, body);
        }
        ("POST", ["discussions", id, "notes"]) => state.reply(iid, first_note(id), caller, body),
        ("PUT", ["discussions", id]) if json["resolved"] == true => state.resolve(first_note(id), caller),
        _ => return error(400, "Bad request"),
    }
    Response::json(if request.method == "POST" { 201 } else { 200 }, &json!({}))
}
