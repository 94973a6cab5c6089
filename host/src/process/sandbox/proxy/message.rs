//! The heads of the HTTP messages that pass through. Each is parsed and written anew, so what is sent is what was checked.

use std::io::{self, BufRead, Read};

use url::{Host, Position, Url};

use super::upstream::Upstream;

const MAX_HEAD_BYTES: u64 = 64 << 10;
const MAX_HEADERS: usize = 128;

/// All that a download takes. `TRACE` would have the user's proxy repeat its password.
const METHODS: [&str; 4] = ["CONNECT", "GET", "HEAD", "POST"];

/// These are about one connection, so they are not passed on.
const PER_CONNECTION: [&str; 5] = ["connection", "keep-alive", "proxy-authorization", "proxy-connection", "upgrade"];

struct Headers(Vec<(String, Vec<u8>)>);

impl Headers {
    fn of(parsed: &[httparse::Header]) -> Self {
        Self(parsed.iter().map(|header| (header.name.to_owned(), header.value.to_vec())).collect())
    }

    fn get(&self, wanted: &str) -> Option<&str> {
        let (_, value) = self.0.iter().find(|(name, _)| name.eq_ignore_ascii_case(wanted))?;
        Some(std::str::from_utf8(value).unwrap_or_default().trim())
    }

    /// Ends a head with these headers, less the `replaced` ones.
    fn append_to(&self, head: &mut Vec<u8>, replaced: &[&str]) {
        for (name, value) in &self.0 {
            if !PER_CONNECTION.iter().chain(replaced).any(|dropped| name.eq_ignore_ascii_case(dropped)) {
                head.extend([name.as_bytes(), b": ", value, b"\r\n"].concat());
            }
        }
        head.extend(b"Connection: close\r\n\r\n");
    }
}

pub struct Request {
    method: String,
    url: Url,
    pub host: Host,
    pub port: u16,
    pub body_length: u64,
    headers: Headers,
}

impl Request {
    pub fn read(client: &mut impl BufRead) -> Result<Self, Refusal> {
        let request = Self::parse(&read_head(client)?);
        request.ok_or_else(|| Refusal::new(400, "This proxy takes only CONNECT, and plain GET, HEAD and POST"))
    }

    fn parse(head: &[u8]) -> Option<Self> {
        let mut room = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut parsed = httparse::Request::new(&mut room);
        parsed.parse(head).ok().filter(httparse::Status::is_complete)?;
        let method = parsed.method.filter(|method| METHODS.contains(method))?;
        let is_tunnel = method == "CONNECT";
        let url = if is_tunnel { format!("http://{}", parsed.path?) } else { parsed.path?.to_owned() };
        // This also puts every way of writing an address, such as `0x7f.1`, into the usual one.
        let url = Url::parse(&url).ok().filter(|url| url.scheme() == "http")?;
        let headers = Headers::of(parsed.headers);
        if headers.get("transfer-encoding").is_some() {
            return None;
        }
        let body_length = headers.get("content-length").filter(|_| !is_tunnel).unwrap_or("0").parse().ok()?;
        let host = url.host()?.to_owned();
        let port = url.port_or_known_default()?;
        Some(Self { method: method.into(), url, host, port, body_length, headers })
    }

    pub fn is_tunnel(&self) -> bool {
        self.method == "CONNECT"
    }

    pub fn logs_in_with(&self, credentials: &str) -> bool {
        let given = self.headers.get("proxy-authorization").and_then(|value| value.split_once(' '));
        // Digests are compared, so that the time taken tells nothing about the password.
        let digest = |text: &str| crate::digest::sha256(text.as_bytes());
        given.is_some_and(|(_scheme, given)| digest(given.trim()) == digest(credentials))
    }

    /// The head to send to the user's proxy or, with none, to the server itself.
    pub fn head_for(&self, upstream: Option<&Upstream>) -> Vec<u8> {
        let login = upstream.and_then(|upstream| upstream.credentials.as_ref());
        let login = login.map(|credentials| format!("Proxy-Authorization: Basic {credentials}\r\n"));
        let login = login.unwrap_or_default();
        if self.is_tunnel() {
            let target = format!("{}:{}", self.host, self.port);
            return format!("CONNECT {target} HTTP/1.1\r\nHost: {target}\r\n{login}\r\n").into();
        }
        let host = &self.url[Position::BeforeHost..Position::AfterPort];
        let path = &self.url[Position::BeforePath..Position::AfterQuery];
        let target = if upstream.is_some() { format!("http://{host}{path}") } else { path.into() };
        let mut head = format!("{} {target} HTTP/1.1\r\nHost: {host}\r\n{login}", self.method);
        if self.method == "POST" || self.body_length > 0 {
            head += &format!("Content-Length: {}\r\n", self.body_length);
        }
        let mut head = head.into_bytes();
        self.headers.append_to(&mut head, &["host", "content-length", "expect"]);
        head
    }
}

pub struct Response {
    pub status: u16,
    reason: String,
    headers: Headers,
}

impl Response {
    pub fn read(server: &mut impl BufRead) -> io::Result<Self> {
        loop {
            let response =
                Self::parse(&read_head(server)?).ok_or_else(|| io::Error::other("the answer is not HTTP"))?;
            // Anything lower only announces the real answer.
            if response.status >= 200 {
                return Ok(response);
            }
        }
    }

    fn parse(head: &[u8]) -> Option<Self> {
        let mut room = [httparse::EMPTY_HEADER; MAX_HEADERS];
        let mut parsed = httparse::Response::new(&mut room);
        parsed.parse(head).ok().filter(httparse::Status::is_complete)?;
        Some(Self { status: parsed.code?, reason: parsed.reason?.into(), headers: Headers::of(parsed.headers) })
    }

    pub fn head(&self) -> Vec<u8> {
        let mut head = format!("HTTP/1.1 {} {}\r\n", self.status, self.reason).into_bytes();
        self.headers.append_to(&mut head, &[]);
        head
    }
}

/// Reads up to the first empty line, or as far as a head may be long.
fn read_head(stream: &mut impl BufRead) -> io::Result<Vec<u8>> {
    let mut limited = stream.take(MAX_HEAD_BYTES);
    let mut head = Vec::new();
    loop {
        let line_start = head.len();
        limited.read_until(b'\n', &mut head)?;
        if head[line_start..].trim_ascii().is_empty() {
            return Ok(head);
        }
    }
}

/// An answer of the proxy's own.
pub struct Refusal {
    status: u16,
    reason: String,
}

impl Refusal {
    pub fn new(status: u16, reason: &str) -> Self {
        Self { status, reason: reason.into() }
    }

    pub fn message(&self) -> String {
        let Self { status, reason } = self;
        let challenge = if *status == 407 { "Proxy-Authenticate: Basic realm=\"prmend\"\r\n" } else { "" };
        format!("HTTP/1.1 {status} {reason}\r\n{challenge}Content-Length: 0\r\nConnection: close\r\n\r\n")
    }
}

impl From<io::Error> for Refusal {
    fn from(error: io::Error) -> Self {
        Self::new(502, &crate::text::one_line(&error.to_string(), 200))
    }
}
