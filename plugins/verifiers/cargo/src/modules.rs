//! Whether the compiler, or at least rustfmt's parser, reads a file.

use prmend_sdk::gates::{Tree, path};

use crate::workspaces::{Workspaces, parse, paths_in};

/// Where Cargo finds targets without being told, unless this key of `[package]` says not to.
const TARGETS: [(&str, &[&str]); 6] = [
    ("build", &["build.rs"]),
    ("autolib", &["src/lib.rs"]),
    ("autobins", &["src/main.rs", "src/bin/*.rs", "src/bin/*/main.rs"]),
    ("autotests", &["tests/*.rs", "tests/*/main.rs"]),
    ("autoexamples", &["examples/*.rs", "examples/*/main.rs"]),
    ("autobenches", &["benches/*.rs", "benches/*/main.rs"]),
];

/// How a build gets to a file.
pub struct Reach<'a> {
    pub package: &'a str,
    /// Some of the file may be compiled only with a feature that is off by default.
    pub needs_features: bool,
}

/// Where one file brings in another.
struct Declaration<'a> {
    file: &'a str,
    /// Its line, with the attributes above it.
    code: String,
    /// It is in a macro's call, which may put it behind any `cfg`, and into which rustfmt does not look.
    is_in_macro: bool,
}

/// Follows `mod` declarations from a file up to the root of a target.
pub fn reach<'a>(tree: &'a Tree, workspaces: &Workspaces<'a>, file: &'a str) -> Option<Reach<'a>> {
    let mut needs_features = has_feature_cfg(&tree.read("", file));
    // Behind a `cfg`, rustfmt may be all that reads it.
    let (mut is_conditional, mut is_formatted) = (false, !may_turn_rustfmt_off(tree, file));
    let mut chain = vec![file];
    loop {
        let file = *chain.last()?;
        if let Some(package) = package_of_target(workspaces, file) {
            let is_optional = tree.read(package, "Cargo.toml").contains("required-features");
            needs_features |= is_optional && path::name(file) != "lib.rs";
            return (is_formatted || !is_conditional).then_some(Reach { package, needs_features });
        }
        let Declaration { file, code, is_in_macro } = declaration(tree, workspaces, file, &chain)?;
        if is_in_macro || is_for_another_system(&code) {
            return None;
        }
        needs_features |= has_feature_cfg(&code);
        is_conditional |= code.replace("cfg(test)", "").contains("cfg");
        is_formatted &= !code.contains("rustfmt::skip") && !code.contains("include!");
        chain.push(file);
    }
}

fn package_of_target<'a>(workspaces: &Workspaces<'a>, file: &str) -> Option<&'a str> {
    let mut packages = workspaces.manifests.iter().filter(|(_, manifest)| manifest.get("package").is_some());
    let found = packages.rfind(|(dir, manifest)| {
        let package = &manifest["package"];
        let automatic = TARGETS.iter().filter(|(key, _)| package[key].is_null() || package[key] == true);
        let mut globs = automatic.flat_map(|(_, globs)| *globs);
        let mut named = paths_in(manifest).into_iter().chain(package["build"].as_str());
        // A target that is listed with only a name is looked for in the usual places.
        let is_listed = |rest: &str| {
            [("bin", "src/bin"), ("test", "tests"), ("example", "examples"), ("bench", "benches")].iter().any(
                |(key, folder)| {
                    let listed = manifest[key].as_array().into_iter().flatten().filter(|it| it["path"].is_null());
                    let stem = rest.strip_suffix("/main.rs").or(rest.strip_suffix(".rs"));
                    listed.filter_map(|it| it["name"].as_str()).any(|name| stem == Some(&path::join(folder, name)))
                },
            )
        };
        path::within(dir, file).is_some_and(|rest| globs.any(|glob| path::matches(glob, rest)) || is_listed(rest))
            || named.any(|to| path::join(dir, to) == file)
    });
    found.map(|(dir, _)| *dir)
}

/// In the closest file that declares or includes this one.
fn declaration<'a>(tree: &'a Tree, workspaces: &Workspaces, file: &str, visited: &[&str]) -> Option<Declaration<'a>> {
    let module = file.strip_suffix("/mod.rs").or(file.strip_suffix(".rs"))?;
    let nearby = path::upwards(path::parent(module)).flat_map(|dir| {
        let own = [format!("{dir}.rs"), path::join(dir, "mod.rs")];
        let own = own.into_iter().filter_map(|own| tree.named(path::name(&own)).find(|file| *file == own));
        own.chain(tree.under(dir).filter(move |file| path::parent(file) == dir && file.ends_with(".rs")))
    });
    nearby.filter(|other| !visited.contains(other)).find_map(|other| {
        let text = Some(tree.read("", other)).filter(|text| text.contains(path::name(module)))?;
        let is_root = path::name(other) == "mod.rs" || package_of_target(workspaces, other).is_some();
        let folder = if is_root { path::parent(other) } else { other.trim_end_matches(".rs") };
        let lines = Vec::from_iter(text.lines().filter(|line| !line.trim_start().starts_with("//")));
        let names_file = |line: &str| {
            let is_attribute = line.contains("#[") || line.trim_start().starts_with("path = ");
            let rest = line.split_once("path = \"").filter(|_| is_attribute).or(line.split_once("include!(\""));
            rest.and_then(|(_, rest)| rest.split_once('"'))
                .is_some_and(|(to, _)| path::join(path::parent(other), to) == file)
        };
        let names_module = |at: usize| {
            let Some(name) = module_name(lines[at], ';') else { return false };
            let inline = enclosing(&lines, at).filter_map(|header| module_name(header, '{'));
            let relative = inline.fold(name.to_owned(), |inner, outer| format!("{outer}/{inner}"));
            path::join(folder, &relative) == module && !with_attributes(&lines, at).contains("#[path")
        };
        let at = (0..lines.len()).find(|&at| names_file(lines[at]) || names_module(at))?;
        // After a `#[path]`, more attributes may follow.
        let end = (at..lines.len()).find(|&end| lines[end].contains(';'))?;
        let is_in_macro = enclosing(&lines, at).any(|header| header.contains("! {") && !header.contains("cfg_if!"));
        Some(Declaration { file: other, code: with_attributes(&lines, end), is_in_macro })
    })
}

/// The name in `mod NAME;` or `mod NAME {`.
fn module_name(line: &str, end: char) -> Option<&str> {
    let mut words = line.split_once(end)?.0.split_whitespace().rev();
    let name = words.next()?.trim_start_matches("r#");
    (words.next()? == "mod").then_some(name)
}

/// The lines that open the blocks around a line, as far as indentation tells, from the inside out.
fn enclosing<'a>(lines: &[&'a str], at: usize) -> impl Iterator<Item = &'a str> {
    let indent = |line: &str| line.len() - line.trim_start().len();
    let mut least = indent(lines[at]);
    lines[..at].iter().rev().copied().filter(move |line| {
        let opens = line.trim_end().ends_with('{') && indent(line) < least;
        least = if opens { indent(line) } else { least };
        opens
    })
}

fn with_attributes(lines: &[&str], at: usize) -> String {
    let ends_item = |line: &str| line.split("//").next().unwrap_or(line).trim_end().ends_with([';', '{', '}']);
    lines[..at].iter().rev().take_while(|line| !ends_item(line)).chain([&lines[at]]).copied().collect()
}

fn may_turn_rustfmt_off(tree: &Tree, file: &str) -> bool {
    const SETTINGS: [&str; 2] = ["rustfmt.toml", ".rustfmt.toml"];
    let texts = tree.nearest(file, &SETTINGS).into_iter().flat_map(|dir| SETTINGS.map(|name| tree.read(dir, name)));
    texts.map(|text| parse(&text)).any(|set| set["disable_all_formatting"] == true || !set["ignore"].is_null())
}

fn has_feature_cfg(code: &str) -> bool {
    code.contains("feature = \"") || code.contains("feature=\"")
}

fn is_for_another_system(attributes: &str) -> bool {
    let names = |words: &[&str]| words.iter().any(|word| attributes.contains(word));
    names(&["(windows", "target_os", "\"wasm"]) && !names(&["not(", "unix", "linux"])
}
