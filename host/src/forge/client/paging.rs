//! Reads a list to its end, or fails: never a part of it.

use serde::de::DeserializeOwned;
use ureq::http::StatusCode;
use url::Url;

use super::{Answer, Client, Fault};
use crate::parallel;

const MAX_PAGES: usize = 500;

struct Page<T> {
    items: Vec<T>,
    next: Option<Url>,
    last: Option<Url>,
}

impl Client {
    /// Every item of a list whose pages name the next in their body. `split` gives a page's items and that link.
    pub fn list_linked<P: DeserializeOwned, T>(
        &self,
        mut url: Url,
        split: fn(P) -> (Vec<T>, Option<String>),
    ) -> Result<Vec<T>, Fault> {
        let mut all = Vec::new();
        for _ in 0..MAX_PAGES {
            let (items, next) = split(self.get(&url)?);
            all.extend(items);
            let Some(next) = next else { return Ok(all) };
            url = self.follow(&url, &next)?;
        }
        Err(self.unexpected(&url, &format!("has more than {MAX_PAGES} pages")))
    }

    /// Every item of a list whose pages are arrays. They have the largest size, unless `url` names one.
    pub fn list<T: DeserializeOwned + Send>(&self, url: Url) -> Result<Vec<T>, Fault> {
        self.list_within(url, |items: Vec<T>| items)
    }

    /// Every item of a list whose pages are objects, from which `items` takes them.
    pub fn list_within<P: DeserializeOwned, T: Send>(&self, url: Url, items: fn(P) -> Vec<T>) -> Result<Vec<T>, Fault> {
        let first = with_parameter(&url, self.dialect.page_size.0, self.page_size(&url));
        let (mut all, mut pages_read, mut wanted) = (Vec::new(), 0, vec![first]);
        while !wanted.is_empty() {
            pages_read += wanted.len();
            if pages_read > MAX_PAGES {
                return Err(self.unexpected(&url, &format!("has more than {MAX_PAGES} pages")));
            }
            let pages = parallel::try_map(&wanted, |url| self.page(url, items))?;
            wanted = pages.last().map(Page::following).unwrap_or_default();
            all.extend(pages.into_iter().flat_map(|page| page.items));
        }
        Ok(all)
    }

    /// Every item of a list whose pages are numbered and not linked. The server may set their size as it likes.
    pub fn list_until_empty<P: DeserializeOwned, T>(&self, url: &Url, items: fn(P) -> Vec<T>) -> Result<Vec<T>, Fault> {
        let (size_key, size) = self.dialect.page_size;
        let (sized, mut all) = (with_parameter(url, size_key, size), Vec::new());
        for number in 1..=MAX_PAGES {
            let page = items(self.get(&with_parameter(&sized, "page", number))?);
            if page.is_empty() {
                return Ok(all);
            }
            all.extend(page);
        }
        Err(self.unexpected(url, &format!("has more than {MAX_PAGES} pages")))
    }

    fn page<P: DeserializeOwned, T>(&self, url: &Url, items: fn(P) -> Vec<T>) -> Result<Page<T>, Fault> {
        let answer = self.read(url)?;
        let items = items(self.decode(url, &answer)?);
        let link = |relation| answer.link(relation).map(|link| self.linked_page(url, link)).transpose();
        // An `ETag` covers the items and not the links: a page that is full and unchanged may be the last no longer.
        let may_have_grown = answer.status == StatusCode::NOT_MODIFIED && items.len() >= self.page_size(url);
        let unlinked = || with_parameter(url, "page", page_number(url).unwrap_or(1).saturating_add(1));
        Ok(Page { items, next: link("next")?.or_else(|| may_have_grown.then(unlinked)), last: link("last")? })
    }

    /// A server behind a proxy links to itself under another name. Then only the page's number is taken.
    fn linked_page(&self, url: &Url, link: &str) -> Result<Url, Fault> {
        let elsewhere = url.join(link).ok().filter(|target| target.origin() != url.origin());
        match elsewhere.as_ref().and_then(page_number) {
            Some(number) => Ok(with_parameter(url, "page", number)),
            None => self.follow(url, link),
        }
    }

    fn page_size(&self, url: &Url) -> usize {
        let (key, largest) = self.dialect.page_size;
        number_in_query(url, key).unwrap_or(largest)
    }
}

impl<T> Page<T> {
    /// All the pages after this one that can be named now.
    fn following(&self) -> Vec<Url> {
        let Some(next) = &self.next else { return Vec::new() };
        match page_number(next).zip(self.last.as_ref().and_then(page_number)) {
            Some((from, to)) if from < to => {
                (from..=to).take(MAX_PAGES).map(|number| with_parameter(next, "page", number)).collect()
            }
            _ => vec![next.clone()],
        }
    }
}

impl Answer {
    fn link(&self, relation: &str) -> Option<&str> {
        let headers = self.headers.get_all("link").into_iter().filter_map(|value| value.to_str().ok());
        headers.flat_map(|links| links.split('<')).find_map(|link| {
            let (target, parameters) = link.split_once('>')?;
            parameters.split([';', ',', '=', '"', ' ']).any(|word| word == relation).then_some(target)
        })
    }
}

fn page_number(url: &Url) -> Option<usize> {
    number_in_query(url, "page")
}

fn number_in_query(url: &Url, key: &str) -> Option<usize> {
    url.query_pairs().find(|(name, _)| name == key)?.1.parse().ok()
}

fn with_parameter(url: &Url, key: &str, value: usize) -> Url {
    let mut changed = url.clone();
    let others = url.query_pairs().filter(|(other, _)| other != key);
    changed.query_pairs_mut().clear().extend_pairs(others).append_pair(key, &value.to_string());
    changed
}
