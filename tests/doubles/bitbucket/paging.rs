//! Pages, whose link to the next is in the body.

use serde_json::{Value, json};

use super::{Answer, error};
use crate::doubles::http::{Request, Response};

/// The link holds a cursor, so that only following it works.
pub(super) fn page(request: &Request, largest: usize, items: Vec<Value>) -> Answer {
    let number = |name| request.query(name).and_then(|value| value.parse::<usize>().ok());
    let (start, size) = (number("ctx").unwrap_or(0), number("pagelen").unwrap_or(10));
    if size > largest {
        return Err(error(400, "Invalid pagelen"));
    }
    let mut page = json!({ "pagelen": size, "values": Value::from_iter(items.iter().skip(start).take(size).cloned()) });
    if start + size < items.len() {
        let (mut next, others) = (request.url.clone(), request.url.query_pairs().filter(|(name, _)| name != "ctx"));
        next.query_pairs_mut().clear().extend_pairs(others).append_pair("ctx", &(start + size).to_string());
        page["next"] = next.as_str().into();
    }
    Ok(Response::json(200, &page))
}
