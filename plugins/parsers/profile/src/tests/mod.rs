mod bots;
mod keys;
mod summaries;

use std::path::Path;

use super::*;

fn parse(toml: &str) -> Result<Profile, String> {
    Profile::from_json(toml::from_str(toml).unwrap())
}

fn bundled(name: &str) -> Profile {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("profiles/{name}.toml"));
    parse(&std::fs::read_to_string(path).unwrap()).unwrap_or_else(|cause| panic!("{name}: {cause}"))
}
