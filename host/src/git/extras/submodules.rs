//! Gets a head's submodules from the user's clone, or else from the same forge.

use std::collections::BTreeMap;
use std::sync::Arc;

use git2::Oid;
use url::Url;

use super::{Extras, ForgeSource, Missing, Search, Submodule};
use crate::forge::remote_repository;
use crate::git::entries::EntryKind;
use crate::git::{Endpoint, Head, Store, UserClone};
use crate::propose::is_plain_path;
use crate::{Result, text};

/// Submodules can name each other in a circle.
const MAX_DEPTH: usize = 32;

/// What `.gitmodules` and the tree say of one submodule.
#[derive(PartialEq, Eq)]
struct Link {
    url: String,
    commit: Oid,
}

pub fn add_submodules(search: &Search, head: &Head, extras: &mut Extras) -> Result<()> {
    let links = links_in(head, head.tree)?;
    if links.is_empty() {
        return Ok(());
    }
    // A base whose list cannot be read vouches for nothing.
    let on_base = head.fork_point.and_then(|base| links_in(head, base).ok()).unwrap_or_default();
    for (path, link) in links {
        let on_base = on_base.get(&path).filter(|base| base.url == link.url);
        let full_path = format!("{}{path}", search.prefix);
        match find(search, &head.store, &path, &link, on_base) {
            Ok((head, inner)) => {
                let mut inner = inner.run(&head)?;
                extras.missing.append(&mut inner.missing);
                extras.submodules.push(Submodule { path, head, extras: inner });
            }
            Err(why) => {
                let reason = format!("the submodule {full_path} {why}");
                extras.missing.push(Missing { path: full_path, reason });
            }
        }
    }
    Ok(())
}

/// The submodules that `git clone --recurse-submodules` checks out, by path.
fn links_in(head: &Head, tree: Oid) -> Result<BTreeMap<String, Link>> {
    let Some((_, blob)) = head.mode(tree, ".gitmodules") else { return Ok(BTreeMap::new()) };
    let blob = format!("--blob={blob}");
    let listing = head.store.git()?.run("read .gitmodules", ["config", "--no-includes", &blob, "--list", "-z"])?;
    let settings: BTreeMap<_, _> = listing.split('\0').filter_map(|entry| entry.split_once('\n')).collect();
    let link = |(key, path): (&&str, &&str)| {
        let section = key.strip_suffix(".path").filter(|section| section.starts_with("submodule."))?;
        let setting = |name: &str| settings.get(format!("{section}.{name}").as_str()).copied();
        let path = path.trim_end_matches('/');
        let (mode, commit) = head.mode(tree, path)?;
        let is_cloned = EntryKind::of_mode(mode) == EntryKind::Submodule && setting("update") != Some("none");
        is_cloned.then_some((path.to_owned(), Link { url: setting("url")?.into(), commit }))
    };
    Ok(settings.iter().filter_map(link).collect())
}

/// The submodule's commit, and the search for what it needs in turn. The error completes "the submodule …".
fn find<'a>(
    outer: &Search<'a>,
    outer_store: &Store,
    path: &str,
    link: &Link,
    on_base: Option<&Link>,
) -> Result<(Head, Search<'a>), String> {
    let prefix = format!("{}{path}/", outer.prefix);
    if !is_plain_path(path) || prefix.matches('/').count() > MAX_DEPTH {
        return Err("has a path that prmend does not check out".into());
    }
    let url = outer.forge.zip(outer.urls.first()).and_then(|(forge, own)| on_forge(forge, own, &link.url));
    let inner = Search {
        prefix,
        clone: outer.clone.as_ref().filter(|_| !outer.is_fork).and_then(|clone| clone_at(clone, path)),
        forge: outer.forge,
        urls: url.into_iter().collect(),
        // Otherwise a pull request could name any repository that the user may read, and print it from a test.
        is_trusted: outer.is_trusted && !outer.is_fork && on_base.is_some(),
        is_fork: outer.is_fork,
        cache: outer.cache.clone(),
        events: outer.events,
    };
    let store = match from_clone(&inner, link.commit) {
        Some(store) => store,
        None => from_forge(&inner, outer_store, link.commit)?,
    };
    let head = Head::new(Arc::new(store), link.commit, on_base.map(|base| base.commit));
    Ok((head.map_err(|error| format!("cannot be read: {}", error.cause))?, inner))
}

fn clone_at(outer: &UserClone, path: &str) -> Option<UserClone> {
    let root = outer.root.join(path);
    // The folder of a submodule that is not checked out belongs to the clone around it.
    root.join(".git").exists().then(|| UserClone::around(&root).ok().flatten())?
}

fn from_clone(search: &Search, commit: Oid) -> Option<Store> {
    let clone = search.clone.as_ref()?;
    let store = Store::open(&search.cache, "submodule", Some(clone), &clone.root).ok()?;
    store.has_files_of(commit).ok()?.then_some(store)
}

fn from_forge(search: &Search, outer_store: &Store, commit: Oid) -> Result<Store, String> {
    let advice = match search.is_fork {
        true => "A fork's code gets only public submodules of the same forge",
        false => "Run `git submodule update --init --recursive` in your clone, on this branch",
    };
    let (Some(forge), Some(url)) = (search.forge, search.urls.first()) else {
        let places = if search.forge.is_some() { "on this forge, or " } else { "" };
        return Err(format!("is not {places}in your clone at the commit that is needed. {advice}"));
    };
    let fetch = || -> Result<Store> {
        let (store, endpoint) = match search.is_trusted {
            true => {
                let folder = search.clone.as_ref().map_or(&search.cache, |clone| &clone.root);
                (Store::open(&search.cache, &format!("submodule {url}"), None, folder)?, forge.endpoint(url))
            }
            false => (Store::anonymous(&search.cache, url)?, Endpoint { url: url.clone(), authorization: None }),
        };
        let store = store.limited_like(outer_store);
        if store.whole_commit(&commit.to_string())?.is_none() {
            search.events.stage(format!("Fetching the submodule {}", search.prefix.trim_end_matches('/')));
            store.fetch(&endpoint, &commit.to_string(), &format!("commits/{commit}"))?;
        }
        Ok(store)
    };
    fetch().map_err(|error| format!("could not be fetched ({}). {advice}", text::one_line(&error.cause, 150)))
}

/// The HTTP address of a submodule that is on the forge. `own` is that of the repository that names it.
fn on_forge(forge: &ForgeSource, own: &str, named: &str) -> Option<String> {
    let url = if named.starts_with("./") || named.starts_with("../") {
        Url::parse(&format!("{}/", own.trim_end_matches('/'))).ok()?.join(named).ok()?.to_string()
    } else if named.starts_with("https://") || named.starts_with("http://") {
        named.into()
    } else {
        let (host, path) = remote_repository(named)?;
        let (site, _) = forge.url.rsplit_once(&forge.path)?;
        (remote_repository(&forge.url)?.0 == host).then(|| format!("{site}{path}"))?
    };
    // Some forges redirect an address without this ending, and git follows no redirect with our token.
    let url = format!("{}.git", url.trim_end_matches('/').trim_end_matches(".git"));
    (forge.authorize)(&url).map(|_| url)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_addresses_on_the_forge_are_fetched() {
        const OWN: &str = "https://forge.test/git/acme/shop.git";
        let forge = ForgeSource {
            remote: OWN.into(),
            url: OWN.into(),
            path: "acme/shop".into(),
            fork_url: None,
            authorize: Arc::new(|url| url.starts_with("https://forge.test/").then(|| "made-up".into())),
        };
        for named in [
            "../data",
            "../../acme/data.git/",
            "https://forge.test/git/acme/data",
            "git@forge.test:acme/data.git",
            "ssh://git@Forge.test:2222/acme/data",
        ] {
            assert_eq!(
                on_forge(&forge, OWN, named).as_deref(),
                Some("https://forge.test/git/acme/data.git"),
                "{named}"
            );
        }
        for named in
            ["https://other.test/acme/data", "git@other.test:acme/data", "/srv/data", "file:///srv/data", "ext::sh"]
        {
            assert_eq!(on_forge(&forge, OWN, named), None, "{named}");
        }
    }
}
