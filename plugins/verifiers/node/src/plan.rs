//! The steps for the packages that a change affects.

use std::collections::BTreeSet;

use prmend_sdk::gates::{Tree, path, with_dependents};
use prmend_sdk::{Plan, StepKind};

use crate::manager::Manager;
use crate::packages::{Package, Packages};
use crate::scripts::{self, GATES, is_recursive, script};

pub const SOURCES: [&str; 11] = ["js", "jsx", "mjs", "cjs", "ts", "tsx", "mts", "cts", "vue", "svelte", "astro"];

pub fn is_typescript(file: &str) -> bool {
    ["ts", "tsx", "mts", "cts"].contains(&path::extension(file))
}

/// A package that is installed on its own or with its members, and what a change touches in it.
pub struct Workspace<'a> {
    pub tree: &'a Tree,
    pub packages: &'a Packages<'a>,
    pub root: &'a Package<'a>,
    pub manager: Manager<'a>,
    /// Its packages that are changed or depend on one that is.
    pub affected: Vec<&'a Package<'a>>,
    /// Its changed source files.
    pub files: Vec<&'a str>,
}

/// `package.json` is not covered: dependencies are installed before any fix, from the lock file.
pub fn plan(tree: &Tree, changed: Option<&[String]>) -> Plan {
    let packages = Packages::read(tree);
    let sources = tree
        .scope(changed)
        .into_iter()
        .filter(|file| SOURCES.contains(&path::extension(file)) && !path::is_foreign(file));
    let owned = Vec::from_iter(sources.filter_map(|file| Some((file, packages.owner(file)?))));
    let affected = with_dependents(owned.iter().map(|(_, package)| package.dir), &packages.uses());
    let affected = Vec::from_iter(affected.into_iter().filter_map(|dir| packages.at(dir)));

    let mut plan = Plan::default();
    for root in
        BTreeSet::from_iter(affected.iter().map(|package| package.root)).into_iter().filter_map(|dir| packages.at(dir))
    {
        let workspace = Workspace {
            tree,
            packages: &packages,
            root,
            manager: Manager::of(tree, root),
            affected: affected.iter().copied().filter(|package| package.root == root.dir).collect(),
            files: owned.iter().filter(|(_, package)| package.root == root.dir).map(|(file, _)| *file).collect(),
        };
        let mut steps = workspace.tools();
        steps.extend(GATES.iter().flat_map(|(kind, _)| scripts::steps(&workspace, *kind)));
        if steps.iter().any(|step| step.kind != StepKind::Repair) {
            let installed = packages.installed_from(root.dir);
            let gated =
                workspace.files.iter().copied().filter(|file| changed.is_some() && workspace.has_gate_for(file));
            let (syntax, parsed) = workspace.syntax(gated);
            workspace.manager.add_to(&mut plan, &installed);
            plan.steps.extend(syntax.into_iter().chain(steps));
            plan.covers.extend(parsed);
        }
    }
    plan
}

/// Installs every workspace, whether or not it has a gate that we know.
pub fn install(tree: &Tree) -> Plan {
    let packages = Packages::read(tree);
    let mut plan = Plan::default();
    for root in packages.roots() {
        Manager::of(tree, root).add_to(&mut plan, &packages.installed_from(root.dir));
    }
    plan
}

impl Workspace<'_> {
    /// A member that depends on this file's package by name runs it in its own tests.
    fn has_tested_dependent(&self, file: &str) -> bool {
        let name = self.packages.owner(file).and_then(Package::name);
        let tests = |package: &&Package, name| package.declares(name) && script(package, StepKind::Test).is_some();
        name.is_some_and(|name| self.affected.iter().any(|package| tests(package, name)))
    }

    fn has_gate_for(&self, file: &str) -> bool {
        let is_plain = !["vue", "svelte", "astro"].contains(&path::extension(file));
        let has_script = |kind| {
            let checks = |package| script(package, kind).is_some_and(|(_, command)| !is_recursive(command));
            self.packages.owner(file).is_some_and(checks) || checks(self.root)
        };
        (is_plain && self.has_tool_for(file))
            || has_script(StepKind::Lint)
            || has_script(StepKind::Test)
            || self.has_tested_dependent(file)
            || ((is_typescript(file) || !is_plain) && has_script(StepKind::Build))
    }
}
