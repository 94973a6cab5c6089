//! Whether the compiler ever reads a file.

use prmend_sdk::gates::{Tree, path};

use crate::workspaces::{Workspaces, paths_in};

/// Where Cargo finds targets without being told.
const TARGETS: [&str; 11] = [
    "build.rs",
    "src/lib.rs",
    "src/main.rs",
    "src/bin/*.rs",
    "src/bin/*/main.rs",
    "tests/*.rs",
    "tests/*/main.rs",
    "examples/*.rs",
    "examples/*/main.rs",
    "benches/*.rs",
    "benches/*/main.rs",
];

/// How a build gets to a file.
pub struct Reach<'a> {
    pub package: &'a str,
    /// Some of the file may be compiled only with a feature that is off by default.
    pub needs_features: bool,
}

/// Follows `mod` declarations from a file up to the root of a target.
pub fn reach<'a>(tree: &'a Tree, workspaces: &Workspaces<'a>, file: &'a str) -> Option<Reach<'a>> {
    let mut needs_features = has_feature_cfg(&tree.read("", file));
    let mut chain = vec![file];
    loop {
        let file = *chain.last()?;
        if let Some(package) = package_of_target(tree, workspaces, file) {
            let is_optional = tree.read(package, "Cargo.toml").contains("required-features");
            let is_library = path::name(file) == "lib.rs";
            return Some(Reach { package, needs_features: needs_features || (is_optional && !is_library) });
        }
        let (declarer, attributes) = declaration(tree, file, &chain)?;
        if is_for_another_system(&attributes) {
            return None;
        }
        needs_features |= has_feature_cfg(&attributes);
        chain.push(declarer);
    }
}

fn package_of_target<'a>(tree: &Tree, workspaces: &Workspaces<'a>, file: &'a str) -> Option<&'a str> {
    let mut packages = workspaces.manifests.iter().filter(|(_, manifest)| manifest.get("package").is_some());
    let found = packages.rfind(|(dir, manifest)| {
        path::within(dir, file).is_some_and(|rest| TARGETS.iter().any(|glob| path::matches(glob, rest)))
            || paths_in(manifest)
                .into_iter()
                .chain(manifest["package"]["build"].as_str())
                .any(|to| path::join(dir, to) == file)
    });
    // A new file is declared by the fix that adds it, which the head does not show.
    found.map(|(dir, _)| *dir).or_else(|| tree.nearest(file, &["Cargo.toml"]).filter(|_| !tree.has("", file)))
}

/// The closest file that declares or includes this one, and the attributes on the declaration.
fn declaration<'a>(tree: &'a Tree, file: &str, visited: &[&str]) -> Option<(&'a str, String)> {
    let module = file.strip_suffix("/mod.rs").or(file.strip_suffix(".rs"))?;
    let name = path::name(module);
    let forms = [format!("mod {name};"), format!("mod r#{name};"), format!("\"{name}.rs\""), format!("/{name}.rs\"")];
    let declares = |line: &str| !line.starts_with("//") && forms.iter().any(|form| line.contains(form));
    let nearby = path::upwards(path::parent(module)).flat_map(|dir| {
        let own = [format!("{dir}.rs"), path::join(dir, "mod.rs")];
        let own = own.into_iter().filter_map(|own| tree.named(path::name(&own)).find(|file| *file == own));
        own.chain(tree.under(dir).filter(move |file| path::parent(file) == dir && file.ends_with(".rs")))
    });
    nearby.filter(|other| !visited.contains(other)).find_map(|other| {
        let text = tree.read("", other);
        let lines = Vec::from_iter(text.lines().map(str::trim));
        let at = lines.iter().position(|line| declares(line))?;
        let above = lines[..at].iter().rev().take_while(|line| !line.ends_with([';', '{', '}']));
        Some((other, above.chain([&lines[at]]).filter(|line| !line.starts_with("//")).copied().collect()))
    })
}

fn has_feature_cfg(code: &str) -> bool {
    code.contains("feature = \"") || code.contains("feature=\"")
}

fn is_for_another_system(attributes: &str) -> bool {
    let names = |words: &[&str]| words.iter().any(|word| attributes.contains(word));
    names(&["(windows", "target_os", "\"wasm"]) && !names(&["not(", "unix", "linux"])
}
