//! A repository on the GitHub double with one pull request, and a maintainer's clone of it.

use std::ops::RangeInclusive;

use serde_json::Value;

use super::git::Repo;
use super::{CODERABBIT, Finding, Invocation, Machine, Run};
use crate::doubles::github::{Account, Entry, GitHub, Layout};

pub const PR: u64 = 7;
pub const BRANCH: &str = "topic";
/// Made up. It signs in as the maintainer.
pub const TOKEN: &str = "made-up-token-0f-the-maintainer";
/// The one file of most pull requests here.
pub const FILE: &str = "src/basket.py";

/// Settings for one gate, a shell script.
pub fn gate(script: &str) -> String {
    format!("[verify]\ncommands = [[\"sh\", \"-c\", {}]]\n", Value::from(script))
}

/// The lines `value_1 = 1`, `value_2 = 2` and so on.
pub fn values(lines: RangeInclusive<u32>) -> String {
    lines.map(|n| format!("value_{n} = {n}\n")).collect()
}

pub struct Setup {
    pub layout: Layout,
    /// `prmend.toml` on the default branch.
    pub config: String,
    /// Who opens the pull request.
    pub author: Account,
}

impl Default for Setup {
    /// Its gate refuses any source file that holds `BROKEN`, and prints nothing.
    fn default() -> Self {
        Self { layout: Layout::Cloud, config: gate("! grep -rqs BROKEN src"), author: Account::AUTHOR }
    }
}

pub struct Project {
    pub github: GitHub,
    pub machine: Machine,
    /// On the pull request's branch, as it was when opened.
    pub clone: Repo,
    /// The repository behind the double.
    pub remote: Repo,
}

impl Project {
    /// The pull request adds these files.
    pub fn new<'a>(files: &[(&str, impl Into<Entry<'a>> + Copy)]) -> Self {
        Self::set_up(Setup::default(), files)
    }

    /// The pull request adds [`FILE`], with nine [`values`].
    pub fn basket() -> Self {
        Self::basket_with(Setup::default())
    }

    pub fn basket_with(setup: Setup) -> Self {
        Self::set_up(setup, &[(FILE, values(1..=9).as_str())])
    }

    /// [`Self::basket`], with this `prmend.toml`.
    pub fn configured(config: &str) -> Self {
        Self::basket_with(Setup { config: config.into(), ..Setup::default() })
    }

    pub fn set_up<'a>(setup: Setup, files: &[(&str, impl Into<Entry<'a>> + Copy)]) -> Self {
        let mut machine = Machine::new();
        let github = GitHub::start(&machine.path("github"), setup.layout);
        let mut state = github.state();
        state.tokens.insert(TOKEN.into(), Account::MAINTAINER);
        state.origin.push("main", "Open the shop", &[("README.md", "# Shop\n"), ("prmend.toml", &setup.config)]);
        state.origin.set_branch(BRANCH, "main");
        state.origin.push(BRANCH, "Add the basket", files);
        state.open_pull(PR, setup.author, BRANCH, "main");
        machine.set("PRMEND_FORGE_API_URL", &state.api_url());
        machine.set("GH_TOKEN", TOKEN);
        let remote = Repo::at(state.origin.path());
        drop(state);

        let project = Self { clone: Repo::at(machine.path("shop")), github, machine, remote };
        project.clone_again(&[]);
        project
    }

    /// Replaces the clone with a new one, made with these options.
    pub fn clone_again(&self, options: &[&str]) {
        if self.clone.path.exists() {
            std::fs::remove_dir_all(&self.clone.path).unwrap();
        }
        let (from, to) = (format!("file://{}", self.remote.path.display()), self.clone.path.to_string_lossy());
        self.remote.git(&[&["clone", "--quiet", "--template=", "--branch", BRANCH], options, &[&from, &to]].concat());
        self.clone.git(&["remote", "set-url", "origin", &self.github.state().clone_url()]);
    }

    pub fn head(&self) -> String {
        self.github.state().origin.resolve(BRANCH).unwrap()
    }

    /// The author adds a commit to the pull request.
    pub fn push<'a>(&self, changes: &[(&str, impl Into<Entry<'a>> + Copy)]) -> String {
        self.github.state().origin.push(BRANCH, "Carry on", changes)
    }

    /// Opens a thread on the head, and gives its first comment's id.
    pub fn comment(&self, author: Account, path: &str, lines: RangeInclusive<u32>, body: &str) -> u64 {
        self.github.state().comment(PR, author, path, lines, body)
    }

    /// CodeRabbit comments on lines of [`FILE`].
    pub fn raise(&self, lines: RangeInclusive<u32>, finding: Finding) -> u64 {
        self.comment(CODERABBIT, FILE, lines, &finding.body())
    }

    /// CodeRabbit suggests new text for lines of [`FILE`].
    pub fn suggest(&self, lines: RangeInclusive<u32>, text: &str) -> u64 {
        self.suggest_in(FILE, lines, text)
    }

    pub fn suggest_in(&self, path: &str, lines: RangeInclusive<u32>, text: &str) -> u64 {
        let finding = Finding::titled(&format!("Correct lines {} to {}.", lines.start(), lines.end()));
        self.comment(CODERABBIT, path, lines, &finding.suggesting(text).body())
    }

    /// Saves the inline comments outside the clone, as `gh api --paginate` prints them, and gives the path.
    pub fn save_comments(&self) -> String {
        let pages = self.github.pages(&format!("pulls/{PR}/comments"));
        self.machine.write("saved/comments.json", pages.iter().map(Value::to_string).collect::<String>())
    }

    /// Runs in the clone.
    pub fn prmend(&self, arguments: &[&str]) -> Invocation {
        self.machine.prmend(arguments).in_folder(&self.clone.path)
    }

    /// A command on the pull request, with `--json`.
    pub fn on_pull(&self, command: &str) -> Invocation {
        self.prmend(&[command, &PR.to_string(), "--json"])
    }

    #[track_caller]
    pub fn fix(&self) -> Run {
        self.on_pull("fix").run()
    }

    /// All findings, closed ones too.
    #[track_caller]
    pub fn findings(&self) -> Run {
        self.on_pull("findings").args(&["--all"]).run().exits(0)
    }

    /// Asserts that the run's commit is the head, and changes just these files to these bytes.
    #[track_caller]
    pub fn assert_pushed(&self, run: &Run, files: &[(&str, impl AsRef<[u8]>)]) {
        assert_eq!(run.text("commit"), self.head(), "{run}");
        self.remote.assert_commit(BRANCH, files);
    }

    #[track_caller]
    pub fn assert_nothing_pushed(&self, run: &Run) {
        assert_eq!(self.github.calls("git push"), [], "{run}");
        assert_eq!(run.json()["commit"], Value::Null, "{run}");
    }

    /// The bodies of the replies in a thread.
    pub fn replies(&self, thread: u64) -> Vec<String> {
        self.github.state().thread(thread).replies().iter().map(|reply| reply.body.clone()).collect()
    }

    pub fn is_resolved(&self, thread: u64) -> bool {
        self.github.state().thread(thread).resolved_by.is_some()
    }

    /// The maintainer's comment in the conversation, of which there must be just one.
    #[track_caller]
    pub fn report(&self) -> String {
        let mut ours = self.github.state().pull(PR).conversation.clone();
        ours.retain(|comment| comment.author == Account::MAINTAINER);
        assert_eq!(ours.len(), 1, "{ours:#?}");
        ours.remove(0).body
    }
}
