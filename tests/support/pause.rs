//! Holds prmend at one point of its work, so that a test can act in the middle of it.

use std::fs;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::{Invocation, Machine, Run};

/// Only ends a test that hangs.
const PATIENCE: Duration = Duration::from_mins(4);

/// Holds the first time only.
pub struct Pause {
    /// It exists from the start, and prmend goes on once it is removed.
    barrier: PathBuf,
    reached: PathBuf,
    config: Option<String>,
}

impl Pause {
    fn new(machine: &Machine) -> Self {
        Self {
            barrier: machine.write("pause/barrier", "").into(),
            reached: machine.path("pause/reached"),
            config: None,
        }
    }

    fn script(&self) -> String {
        format!("touch '{}'; while [ -e '{}' ]; do sleep 0.05; done", self.reached.display(), self.barrier.display())
    }

    /// In a gate, which then passes.
    pub fn in_gate(machine: &Machine) -> Self {
        let pause = Self::new(machine);
        let config = machine.write("pause/gate.toml", super::gate(&pause.script()));
        Self { config: Some(config), ..pause }
    }

    /// After the last reading of the pull request, as `git push` starts.
    pub fn before_push(machine: &Machine) -> Self {
        let pause = Self::new(machine);
        let script = pause.script();
        machine.write_script(
            "bin/git",
            &format!("case \" $* \" in *' push '*) {script};; esac\nPATH=${{PATH#*:}} exec git \"$@\""),
        );
        pause
    }

    /// Runs the command, and does `meanwhile` while it is held.
    #[track_caller]
    pub fn run(self, command: Invocation, meanwhile: impl FnOnce()) -> Run {
        let started = match &self.config {
            Some(config) => command.args(&["--config", config]).unconfined().start(),
            None => command.start(),
        };
        let start = Instant::now();
        while !self.reached.exists() {
            assert!(start.elapsed() < PATIENCE, "it never came to the pause: {}", started.finish());
            std::thread::sleep(Duration::from_millis(10));
        }
        meanwhile();
        fs::remove_file(&self.barrier).unwrap();
        started.finish()
    }
}
