//! What a failed check has to say: annotations, and a log that is kept on another host.

use std::sync::{Arc, Mutex};

use serde_json::json;

use super::State;
use super::paging::list;
use super::rest::{Answer, not_for_this_token, not_found};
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
    logs: Arc<Mutex<Vec<Option<String>>>>,
}

impl Storage {
    fn start() -> Self {
        let logs = Arc::<Mutex<Vec<Option<String>>>>::default();
        let kept = logs.clone();
        let server = Server::start(move |request| match request.header("authorization") {
            Some(_) => Response::new(400, "InvalidAuthenticationInfo"),
            None => match &kept.lock().unwrap()[request.url.path()[1..].parse::<usize>().unwrap()] {
                Some(log) => Response::new(200, log.as_str()),
                // As for a cancelled job: Digital-Process-Tools/claude-supertool#723.
                None => Response::new(404, "BlobNotFound"),
            },
        });
        Self { server, logs }
    }

    fn link(&self, log: Option<String>) -> String {
        let mut logs = self.logs.lock().unwrap();
        logs.push(log);
        format!("{}/{}?signature=made-up", self.server.url, logs.len() - 1)
    }
}

pub(super) fn route(state: &mut State, path: &[&str], request: &Request) -> Answer {
    let find = |id: &str| state.check_runs.iter().find(|run| run.id.to_string() == id).ok_or_else(not_found);
    match (request.method.as_str(), path) {
        ("GET", ["check-runs", ..]) if state.hides_check_runs => Err(not_for_this_token()),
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
            let run = Some(find(id)?).filter(|run| run.log.is_some() || run.job.is_some()).ok_or_else(not_found)?;
            let stamp = |line| format!("{:.7} {line}\n", state.clock);
            let log = run.log.as_ref().map(|log| format!("\u{feff}{}", log.lines().map(stamp).collect::<String>()));
            let link = state.storage.get_or_insert_with(Storage::start).link(log);
            Ok(Response::new(302, "").header("location", link))
        }
        _ => Err(not_found()),
    }
}
