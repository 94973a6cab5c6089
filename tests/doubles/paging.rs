//! Pages and conditional requests.

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::http::{Request, Response};

pub fn list(request: &Request, items: Vec<Value>) -> Response {
    wrapped_list(request, items, |page, _| page)
}

/// For a list inside an object: `wrap` gets the page and the length of the whole list.
pub fn wrapped_list(request: &Request, items: Vec<Value>, wrap: impl Fn(Value, usize) -> Value) -> Response {
    let number = |name| request.query(name).and_then(|value| value.parse::<usize>().ok()).filter(|n| *n > 0);
    let (page, size) = (number("page").unwrap_or(1), number("per_page").unwrap_or(30).min(100));
    let (total, last) = (items.len(), items.len().div_ceil(size));
    let response = Response::json(200, &wrap(items.into_iter().skip((page - 1) * size).take(size).collect(), total));

    let link = |(relation, page): (&str, usize)| {
        let mut url = request.url.clone();
        let others = request.url.query_pairs().filter(|(name, _)| name != "page");
        url.query_pairs_mut().clear().extend_pairs(others).append_pair("page", &page.to_string());
        format!("<{url}>; rel=\"{relation}\"")
    };
    let links = [
        (page > 1).then_some(("prev", page - 1)),
        (page < last).then_some(("next", page + 1)),
        (page < last).then_some(("last", last)),
        (page > 1).then_some(("first", 1)),
    ];
    let links: Vec<_> = links.into_iter().flatten().map(link).collect();
    if links.is_empty() { response } else { response.header("link", links.join(", ")) }
}

/// The tag covers the body alone, so a full last page stays "not modified" when the list grows past it.
pub fn conditional(request: &Request, response: Response) -> Response {
    if request.method != "GET" || response.status != 200 {
        return response;
    }
    let tag = format!("W/\"{}\"", hex::encode(Sha256::digest(&response.body)));
    let unchanged = request.header("if-none-match") == Some(&tag);
    if unchanged { Response::new(304, "") } else { response }.header("etag", tag)
}
