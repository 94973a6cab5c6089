//! A repository on any forge with one pull request, and a maintainer's clone of it.

use std::ops::RangeInclusive;
use std::path::Path;

use super::driver::{Driver, Pull, Thread};
use crate::support::git::Repo;
use crate::support::{BRANCH, FILE, Finding, Invocation, Machine, Run, gate, values};

pub struct Scene {
    pub forge: Box<dyn Driver>,
    pub machine: Machine,
    /// On the pull request's branch, as it was when opened.
    pub clone: Repo,
    /// The author's own copy, through which the tests push and read.
    pub author: Repo,
    pub number: u64,
}

impl Scene {
    /// The pull request adds [`FILE`], with nine [`values`]. The gate refuses a source file that holds `BROKEN`.
    pub fn new<D: Driver + 'static>(start: impl FnOnce(&Path) -> D) -> Self {
        let mut machine = Machine::new();
        let forge = Box::new(start(&machine.path("forge")));
        for (name, value) in forge.settings().into_iter().chain([forge.token()]) {
            machine.set(name, &value);
        }
        machine.write_user_config(&format!("[bots]\naccounts = {{ coderabbit = [{:?}] }}\n", forge.bot()));

        let (author, clone) = (Repo::at(machine.path("author")), Repo::at(machine.path("shop")));
        let waits = "[wait]\ninitial = \"0s\"\nquiet = \"0s\"\ntimeout = \"1m\"\n";
        author.write("prmend.toml", format!("[bots]\nrequired = []\n{waits}{}", gate("! grep -rqs BROKEN src")));
        author.git(&["init", "--quiet", "--template=", "--initial-branch", "main"]);
        author.git(&["remote", "add", "origin", &forge.git_url()]);
        commit(&author, "Open the shop");
        author.git(&["push", "--quiet", "origin", "main"]);
        author.git(&["switch", "--quiet", "--create", BRANCH]);
        author.write(FILE, values(1..=9));
        commit(&author, "Add the basket");
        author.git(&["push", "--quiet", "origin", BRANCH]);
        author.git(&["clone", "--quiet", "--template=", ".", &clone.path.to_string_lossy()]);
        clone.git(&["remote", "set-url", "origin", &forge.clone_url()]);

        let number = forge.open_pull(BRANCH, "main");
        Self { forge, machine, clone, author, number }
    }

    /// The author adds a commit to the pull request.
    pub fn push(&self, path: &str, content: &str) {
        self.author.git(&["pull", "--quiet", "--ff-only", "origin", BRANCH]);
        self.author.write(path, content);
        commit(&self.author, "Carry on");
        self.author.git(&["push", "--quiet", "origin", BRANCH]);
    }

    /// The forge's branches now. Each is then `origin/NAME` in [`Self::author`].
    pub fn branches(&self) -> Vec<String> {
        self.author.git(&["fetch", "--quiet", "--prune", "origin"]);
        let names = self.author.git(&["for-each-ref", "--format=%(refname:lstrip=3)", "refs/remotes"]);
        names.lines().filter(|name| *name != "HEAD").map(Into::into).collect()
    }

    pub fn tip(&self, branch: &str) -> String {
        self.branches();
        self.author.git(&["rev-parse", &format!("origin/{branch}")])
    }

    /// [`FILE`] on a branch of the forge.
    pub fn file_on(&self, branch: &str) -> String {
        self.author.git(&["show", &format!("{}:{FILE}", self.tip(branch))]) + "\n"
    }

    /// The bot comments on a line of [`FILE`], in CodeRabbit's markup.
    pub fn raise(&self, line: u32, finding: &Finding) -> u64 {
        self.forge.comment(self.number, FILE, line..=line, &finding.body())
    }

    /// The bot suggests new text for lines of [`FILE`].
    pub fn suggest(&self, lines: RangeInclusive<u32>, text: &str) -> u64 {
        let finding = Finding::titled(&format!("Correct line {}.", lines.start()));
        let finding = finding.saying(&self.forge.suggestion(lines.clone(), text));
        self.forge.comment(self.number, FILE, lines, &finding.body())
    }

    pub fn pull(&self) -> Pull {
        self.forge.pulls().into_iter().find(|pull| pull.number == self.number).unwrap()
    }

    /// The thread that begins with this comment.
    pub fn thread(&self, id: u64) -> Thread {
        self.pull().threads.into_iter().find(|thread| thread.id == id).unwrap()
    }

    /// Runs in the clone.
    pub fn prmend(&self, arguments: &[&str]) -> Invocation {
        self.machine.prmend(arguments).in_folder(&self.clone.path)
    }

    /// Runs a command on the pull request, with `--json`.
    #[track_caller]
    pub fn on_pull(&self, command: &str, flags: &[&str]) -> Run {
        let run = self.prmend(&[command, &self.number.to_string(), "--json"]).args(flags).run();
        assert!(!run.output().contains(&self.forge.token().1), "it showed the token: {run}");
        run
    }

    /// Asserts that `fix` leaves this comment's finding, and pushes nothing.
    #[track_caller]
    pub fn assert_not_applied(&self, comment: u64) {
        let head = self.tip(BRANCH);
        self.on_pull("fix", &[]).exits(1).assert_left(comment);
        assert_eq!(self.tip(BRANCH), head);
    }
}

fn commit(repo: &Repo, message: &str) {
    repo.git(&["add", "--all"]);
    repo.git(&["commit", "--quiet", "--message", message]);
}
