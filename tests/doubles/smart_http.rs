//! Git's smart HTTP protocol, by way of `git http-backend`.

use std::io::{Seek, Write};

use super::http::{Request, Response};
use super::origin::Origin;
use crate::support::git;

/// What follows the repository's URL, which works with or without `.git`.
pub fn service_path<'a>(repository: &str, request: &'a Request) -> Option<&'a str> {
    let rest = request.url.path().strip_prefix('/')?.strip_prefix(repository)?;
    let rest = rest.strip_prefix(".git").unwrap_or(rest);
    ["/info/refs", "/git-upload-pack", "/git-receive-pack"].contains(&rest).then_some(rest)
}

pub fn is_push(request: &Request) -> bool {
    request.url.as_str().ends_with("git-receive-pack")
}

/// `git refs for fetch`, `git fetch`, `git refs for push` or `git push`.
pub fn route(request: &Request) -> String {
    let step = if request.method == "GET" { "refs for " } else { "" };
    format!("git {step}{}", if is_push(request) { "push" } else { "fetch" })
}

pub fn answer(origin: &Origin, repository: &str, user: &str, request: &Request) -> Response {
    let mut body = tempfile::tempfile().unwrap();
    body.write_all(&request.body).unwrap();
    body.rewind().unwrap();
    let output = git::command(origin.path())
        .arg("http-backend")
        .env("GIT_PROJECT_ROOT", origin.path())
        .env("GIT_HTTP_EXPORT_ALL", "1")
        .env("REMOTE_USER", user)
        .env("REQUEST_METHOD", &request.method)
        .env("PATH_INFO", service_path(repository, request).unwrap())
        .env("QUERY_STRING", request.url.query().unwrap_or_default())
        .env("CONTENT_TYPE", request.header("content-type").unwrap_or_default())
        .env("HTTP_CONTENT_ENCODING", request.header("content-encoding").unwrap_or_default())
        .env("GIT_PROTOCOL", request.header("git-protocol").unwrap_or_default())
        .stdin(body)
        .output()
        .unwrap();

    let end = memchr::memmem::find(&output.stdout, b"\r\n\r\n").expect("CGI headers");
    let mut response = Response::new(200, &output.stdout[end + 4..]);
    for line in String::from_utf8_lossy(&output.stdout[..end]).lines() {
        match line.split_once(": ").unwrap() {
            ("Status", status) => response.status = status[..3].parse().unwrap(),
            (name, value) => response = response.header(name, value),
        }
    }
    response
}
