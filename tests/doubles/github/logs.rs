//! What a failed check has to say: annotations, and a log that is kept on another host.

use std::sync::{Arc, Mutex};

use serde_json::json;

use super::State;
use super::paging::list;
use super::rest::{Answer, not_found};
use crate::doubles::http::{Request, Response, Server};

/// At the level `failure`.
#[derive(Debug, Clone)]
pub struct Annotation {
    pub path: String,
    pub line: u32,
    pub message: String,
}

/// Serves each log at a URL of its own, and refuses a request that brings credentials.
pub struct Storage {
    pub server: Server,
    logs: Arc<Mutex<Vec<String>>>,
}

impl Storage {
    fn start() -> Self {
        let logs = Arc::<Mutex<Vec<String>>>::default();
        let kept = logs.clone();
        let server = Server::start(move |request| match request.header("authorization") {
            Some(_) => Response::new(400, "InvalidAuthenticationInfo"),
            None => {
                Response::new(200, kept.lock().unwrap()[request.url.path()[1..].parse::<usize>().unwrap()].as_str())
            }
        });
        Self { server, logs }
    }

    fn link(&self, log: String) -> String {
        let mut logs = self.logs.lock().unwrap();
        logs.push(log);
        format!("{}/{}?signature=made-up", self.server.url, logs.len() - 1)
    }
}

pub(super) fn route(state: &mut State, path: &[&str], request: &Request) -> Answer {
    let find = |id: &str| state.check_runs.iter().find(|run| run.id.to_string() == id).ok_or_else(not_found);
    match (request.method.as_str(), path) {
        ("GET", ["check-runs", id, "annotations"]) => {
            let render = |Annotation { path, line, message }: &Annotation| {
                json!({
                    "path": path, "start_line": line, "end_line": line, "start_column": null, "end_column": null,
                    "annotation_level": "failure", "title": null, "message": message, "raw_details": null,
                    "blob_href": format!("{}/blob/HEAD/{path}", state.web_url()),
                })
            };
            Ok(list(request, find(id)?.annotations.iter().map(render).collect()))
        }
        ("GET", ["actions", "jobs", id, "logs"]) => {
            let lines = find(id)?.log.as_ref().ok_or_else(not_found)?.lines();
            let stamped: String = lines.map(|line| format!("{:.7} {line}\n", state.clock)).collect();
            let link = state.storage.get_or_insert_with(Storage::start).link(format!("\u{feff}{stamped}"));
            Ok(Response::new(302, "").header("location", link))
        }
        _ => Err(not_found()),
    }
}
