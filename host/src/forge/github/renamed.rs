//! A repository that was renamed or transferred still answers at its old path, and gives its new one.

use super::locate::owner_and_name;
use super::pull::RestRepository;
use super::{GitHub, UNAVAILABLE};
use crate::Result;
use crate::forge::client::Tolerate;
use crate::forge::remote::Address;

/// The `owner/name` that the repository has now, if it is another.
pub fn new_path(github: &GitHub, path: &str) -> Result<Option<String>> {
    let Some((owner, name)) = owner_and_name(path) else { return Ok(None) };
    let found = github.client.get::<RestRepository>(&github.client.url(["repos", owner, name]));
    let current = found.tolerate(UNAVAILABLE)?.map(|repository| repository.full_name);
    Ok(current.filter(|current| !current.eq_ignore_ascii_case(&format!("{owner}/{name}"))))
}

/// A remote's URL with the new path in it.
pub fn new_url(github: &GitHub, url: &str) -> Result<Option<String>> {
    // Another host's paths are not this server's business. Ours may go by an SSH alias.
    let opened = format!("{}/{}", github.owner, github.name);
    let is_ours = |address: &Address| github.server.serves(address) || address.path.eq_ignore_ascii_case(&opened);
    let Some(address) = Address::parse(url).filter(is_ours) else { return Ok(None) };
    let Some((before, after)) = url.rsplit_once(&address.path) else { return Ok(None) };
    Ok(new_path(github, &address.path)?.map(|path| format!("{before}{path}{after}")))
}
