//! Installs a project's dependencies in `.venv`, and runs tools so that they see them.

use std::hash::{DefaultHasher, Hash, Hasher};

use prmend_sdk::gates::path;
use prmend_sdk::{Plan, Step, StepKind};

use crate::project::Project;

const INSTALLING: [(&str, &str); 4] = [
    ("NO_COLOR", "1"),
    ("UV_PYTHON_DOWNLOADS", "never"),
    ("PIP_DISABLE_PIP_VERSION_CHECK", "1"),
    ("POETRY_VIRTUALENVS_IN_PROJECT", "true"),
];

const CHECKING: [(&str, &str); 4] = [
    ("NO_COLOR", "1"),
    ("UV_OFFLINE", "1"),
    ("PIP_NO_INDEX", "1"),
    // Bytecode is matched to its source by size and whole seconds, so a quick edit can be missed.
    ("PYTHONDONTWRITEBYTECODE", "1"),
];

pub struct Environment<'a> {
    project: &'a Project<'a>,
    /// Empty if the project depends on nothing.
    pub fetch: Vec<Step>,
}

impl<'a> Environment<'a> {
    pub fn of(project: &'a Project<'a>) -> Self {
        let step = |name, program, args: Vec<String>| {
            Step::new(path::label(name, project.dir), StepKind::Fetch, project.dir, program, args).with_env(&INSTALLING)
        };
        let words = |text: &str| Vec::from_iter(text.split(' ').map(String::from));
        let tools = &project.manifest["tool"];
        let script = |name, program, code: &str, argument: String| {
            step(name, program, vec!["-I".into(), "-c".into(), code.into(), argument])
        };
        // Only uv removes a package that is no longer asked for.
        let renew = |creator: &str| {
            let mut step = script("venv", "python3", include_str!("renew_venv.py"), digest_of_requirements(project));
            step.args.push(creator.into());
            step
        };
        let mut fetch = if project.has("uv.lock") || tools.get("uv").is_some() {
            let mut args = words("sync --all-packages");
            args.extend(project.has("uv.lock").then(|| "--frozen".into()));
            args.extend(project.extras().iter().map(|name| format!("--extra={name}")));
            args.extend(project.groups().iter().map(|name| format!("--group={name}")));
            // Building a package can write files beside its source, such as `_version.py`, and those are not kept.
            args.extend(project.local_packages().iter().map(|name| format!("--reinstall-package={name}")));
            vec![step("uv sync", "uv", args)]
        } else if project.has("poetry.lock") || tools.get("poetry").is_some() {
            let mut args = words("install --no-interaction");
            args.extend(project.extras().iter().map(|name| format!("--extras={name}")));
            vec![renew("poetry"), step("poetry install", "poetry", args)]
        } else if let Some(wanted) = pip_arguments(project) {
            let args = [words("install --only-binary=:all:"), wanted].concat();
            vec![renew("venv"), step("pip install", ".venv/bin/pip", args)]
        } else {
            Vec::new()
        };
        if !fetch.is_empty() && project.may_install_copies() {
            let root = way_to_root(project.dir);
            fetch.push(script("link path dependencies", ".venv/bin/python", include_str!("link_copies.py"), root));
        }
        Self { project, fetch }
    }

    pub fn add_to(self, plan: &mut Plan) {
        plan.caches.extend((!self.fetch.is_empty()).then(|| path::join(self.project.dir, ".venv")));
        plan.steps.extend(self.fetch);
    }

    /// Runs the project's own copy of a tool if it declares one, else the one on PATH.
    pub fn tool(&self, name: &str, kind: StepKind, tool: &str, args: &[&str]) -> Step {
        let is_own = self.project.declares(tool);
        let program = if is_own { format!(".venv/bin/{tool}") } else { tool.into() };
        let dir = self.project.dir;
        let step = Step::new(path::label(name, dir), kind, dir, &program, args.iter().copied()).with_env(&CHECKING);
        if tool != "pytest" {
            return step;
        }
        let mut imports = vec![".".to_string()];
        imports.extend(self.has_src().then(|| "src".into()));
        if !is_own && !self.fetch.is_empty() {
            // Python finds editable installs only in its own environment.
            let root = way_to_root(dir);
            let dependencies = self.project.path_dependencies();
            imports.extend(dependencies.iter().flat_map(|to| [format!("{root}/{to}/src"), format!("{root}/{to}")]));
            // Only one of these exists, and a plan cannot know which.
            imports.extend((9..=16).map(|minor| format!(".venv/lib/python3.{minor}/site-packages")));
        }
        step.with_env(&[("PYTHONPATH", &imports.join(":"))])
    }

    /// Whether the code is in a `src` folder that is not itself a package.
    pub fn has_src(&self) -> bool {
        let src = path::join(self.project.dir, "src");
        self.project.tree.under(&src).any(|file| file.ends_with(".py")) && !self.project.has("src/__init__.py")
    }
}

fn way_to_root(dir: &str) -> String {
    format!(".{}", "/..".repeat(path::upwards(dir).count() - 1))
}

/// Changes with any file that may say what the project depends on, also through a path dependency.
fn digest_of_requirements(project: &Project) -> String {
    let lists_requirements = |file: &&str| {
        let is_list = file.ends_with(".txt") && (file.contains("requirements") || file.contains("constraints"));
        is_list || ["pyproject.toml", "poetry.lock", "setup.py", "setup.cfg"].contains(&path::name(file))
    };
    let mut hasher = DefaultHasher::new();
    for dir in project.path_dependencies().iter().map(String::as_str).chain([project.dir]) {
        for file in project.tree.under(dir).filter(lists_requirements) {
            project.tree.read("", file).hash(&mut hasher);
        }
    }
    // Poetry would keep the copy of a path dependency that has gained or lost a file.
    if project.has("poetry.lock") || project.manifest["tool"].get("poetry").is_some() {
        for dir in project.path_dependencies().iter().filter(|dir| *dir != project.dir) {
            project.tree.under(dir).for_each(|file| file.hash(&mut hasher));
        }
    }
    format!("{:016x}", hasher.finish())
}

fn pip_arguments(project: &Project) -> Option<Vec<String>> {
    let mut args = Vec::from_iter(project.requirements_files().iter().map(|file| format!("--requirement={file}")));
    // A project's requirement of its own extras must not be met from the index.
    let own_extra = format!("{}[", project.manifest["project"]["name"].as_str().unwrap_or_default());
    let requirements = project.requirements();
    let lists_in_setup = ["setup.py", "setup.cfg"].iter().any(|file| project.text(file).contains("install_requires"));
    if args.is_empty() && requirements.is_empty() && !lists_in_setup {
        return None;
    }
    let is_package = lists_in_setup || project.manifest.get("build-system").is_some();
    args.extend(is_package.then(|| "--editable=.".into()));
    args.push("--".into());
    args.extend(requirements.into_iter().filter(|it| is_package || !it.starts_with(&own_extra)).map(Into::into));
    Some(args)
}
