//! Nothing outlives its command, however that ends.

use std::fs;
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};

use super::Mode::{self, Landlock, Off, PrivateRoot};
use super::Trial;
use crate::support::{assert_mentions, cases};

/// A process in a session of its own that keeps the gate's output open, known by a name that no other has.
struct Daemon(String);

impl Daemon {
    fn of(trial: &Trial) -> Self {
        Self(trial.machine.path("daemon").display().to_string())
    }

    fn start(&self) -> String {
        format!("mkfifo up; (setsid bash -c 'echo >up; exec -a {} sleep 600' &); read <up\n", self.0)
    }

    fn is_alive(&self) -> bool {
        let mut commands = fs::read_dir("/proc").unwrap().flatten().flat_map(|it| fs::read(it.path().join("cmdline")));
        commands.any(|command| String::from_utf8_lossy(&command).contains(&self.0))
    }

    #[track_caller]
    fn wait_until_alive_is(&self, wanted: bool) {
        let start = Instant::now();
        while self.is_alive() != wanted {
            assert!(start.elapsed() < Duration::from_mins(4), "alive is still not {wanted}");
            std::thread::sleep(Duration::from_millis(20));
        }
    }
}

cases! { ends_with_the_gate;
    a_daemon_ends_with_its_gate_in_a_private_root: PrivateRoot;
    a_daemon_ends_with_its_gate_under_landlock: Landlock;
    a_daemon_ends_with_its_gate_unconfined: Off;
}

fn ends_with_the_gate(mode: Mode) {
    let trial = Trial::new(mode);
    let daemon = Daemon::of(&trial);
    trial.verify(&daemon.start()).exits(0);
    assert!(!daemon.is_alive());

    trial.grant(r#"timeout = "1s""#);
    assert_mentions(&trial.verify(&(daemon.start() + "sleep 600")).exits(1).stdout, &["timed out"]);
    assert!(!daemon.is_alive());
}

cases! { ends_with_prmend;
    ctrl_c_leaves_nothing_in_a_private_root: PrivateRoot, Signal::INT;
    ctrl_c_leaves_nothing_unconfined: Off, Signal::INT;
    a_kill_leaves_nothing_in_a_private_root: PrivateRoot, Signal::KILL;
    a_kill_leaves_nothing_under_landlock: Landlock, Signal::KILL;
    a_kill_leaves_nothing_unconfined: Off, Signal::KILL;
}

fn ends_with_prmend(mode: Mode, signal: Signal) {
    let trial = Trial::new(mode);
    let daemon = Daemon::of(&trial);
    trial.set_gate(&(daemon.start() + "sleep 600"));
    let mut command = Command::new(env!("CARGO_BIN_EXE_prmend"));
    command.arg("verify").current_dir(&trial.repo.path).env_clear().envs(&trial.machine.variables);
    let mut prmend = command.stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    daemon.wait_until_alive_is(true);
    kill_process(Pid::from_child(&prmend), signal).unwrap();
    assert!(!prmend.wait().unwrap().success());
    daemon.wait_until_alive_is(false);
}
