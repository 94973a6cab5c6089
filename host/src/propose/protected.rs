//! What a path alone says about editing a file.

use std::sync::LazyLock;

use crate::glob::Globs;

fn globs(patterns: &[&str]) -> Globs {
    Globs::ignoring_case(patterns).expect("the patterns are fixed, and tested")
}

static CI_WORKFLOWS: LazyLock<Globs> = LazyLock::new(|| {
    globs(&[
        "{.github,.gitea,.forgejo}/{workflows,actions}/**",
        "{.circleci,.buildkite,.woodpecker,.teamcity,.azure-pipelines,.gitlab/ci}/**",
        "**/{.gitlab-ci,*.gitlab-ci,bitbucket-pipelines,azure-pipelines*,.travis,.drone,.woodpecker,appveyor,.appveyor}.{yml,yaml}",
        "**/Jenkinsfile*",
    ])
});

static PROSE: LazyLock<Globs> = LazyLock::new(|| {
    globs(&["**/*.{md,markdown,rst,adoc}", "**/{README,NOTES,CHANGELOG,CHANGES,NEWS,AUTHORS,CONTRIBUTING}", "**/*.txt"])
});

/// Text files that tools read.
static NOT_PROSE: LazyLock<Globs> = LazyLock::new(|| {
    globs(&[
        "**/{*requirements*,*constraints*,CMakeLists,conanfile,meson_options,robots,runtime,version}.txt",
        "**/{requirements,test,tests,testdata,fixtures,data}/**/*.txt",
    ])
});

/// Stays inside the repository, and outside `.git` however a file system spells that.
pub fn is_plain_path(path: &str) -> bool {
    let is_plain = |part: &str| {
        let bare: String = part.trim_end_matches(['.', ' ']).chars().filter(char::is_ascii).collect();
        !part.trim_matches(['.', ' ']).is_empty() && ![".git", "git~1"].iter().any(|git| bare.eq_ignore_ascii_case(git))
    };
    let has_drive = path.as_bytes().get(1) == Some(&b':');
    !has_drive && !path.contains(|c: char| c.is_control() || c == '\\') && path.split('/').all(is_plain)
}

pub fn is_ci_workflow(path: &str) -> bool {
    CI_WORKFLOWS.matches(path)
}

pub fn is_prose(path: &str) -> bool {
    PROSE.matches(path) && !NOT_PROSE.matches(path)
}

/// Whether the file has a meaning just by being there.
pub fn may_be_empty(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    ["__init__.py", "__init__.pyi", "py.typed", ".gitkeep", ".keep", ".nojekyll"].contains(&name)
}

/// What the file is, if it is one that no fix may edit. `own_files` configure this very run.
pub fn protected_as(path: &str, own_files: &[String]) -> Option<&'static str> {
    let name = path.rsplit('/').next().unwrap_or(path);
    if !is_plain_path(path) {
        Some("outside the repository's files")
    } else if is_ci_workflow(path) {
        Some("a CI workflow")
    } else if name.eq_ignore_ascii_case(crate::config::FILE_NAME)
        || own_files.iter().any(|own| own.eq_ignore_ascii_case(path))
    {
        Some("part of prmend's own configuration")
    } else {
        name.eq_ignore_ascii_case(".gitmodules").then_some("git's own configuration")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn protects_what_steers_ci_git_and_prmend() {
        let own = ["ci/settings.toml".to_owned()];
        let paths = [
            "../a",
            "/etc/a",
            "a/../b",
            "a//b",
            "",
            "C:/a",
            "a\\b",
            "a\nb",
            ".git/config",
            "a/.GIT./x",
            ".g\u{200c}it/x",
            ".github/workflows/ci.yml",
            ".gitlab-ci.yml",
            "sub/prmend.toml",
            "ci/settings.toml",
            ".gitmodules",
        ];
        for path in paths {
            assert!(protected_as(path, &own).is_some(), "{path:?}");
        }
        for path in [".gitignore", ".github/CONTRIBUTING.md", "src/workflows/a.yml", "naïve/日本語"] {
            assert_eq!(protected_as(path, &own), None, "{path}");
        }
    }

    #[test]
    fn text_that_tools_read_is_not_prose() {
        assert!(["README", "docs/a.md", "notes.txt"].into_iter().all(is_prose));
        assert!(
            !["requirements-dev.txt", "a/CMakeLists.txt", "tests/golden/out.txt", "a.mdx"].into_iter().any(is_prose)
        );
    }
}
