//! The unconfined path. A confined command needs the binary as its helper, so those tests are in `tests/confinement`.

use std::time::Duration;

use tempfile::TempDir;

use super::*;
use crate::process::End;

fn shell(script: &str) -> (TempDir, Command) {
    let temp = tempfile::tempdir().unwrap();
    std::fs::create_dir_all(temp.path().join("checkout/sub")).unwrap();
    let (checkout, home) = (temp.path().join("checkout"), temp.path().join("home"));
    (temp, Command::new("sh", ["-c", script], checkout, home, Duration::from_mins(1)))
}

fn run(command: &Command) -> Result<Output> {
    let env = [("PATH", "/usr/bin:/bin"), ("KEY", "made-up-key"), ("TOKEN", "made-up-token")].into_iter().collect();
    Runner::new(Confinement::Off, &env, &Secrets::default()).run(command)
}

#[test]
fn passes_input_and_grants_and_reports_the_end() {
    let (_temp, mut command) = shell(r#"cat; basename "$PWD"; printf "$KEY/$TOKEN" >&2; exit 3"#);
    command.stdin = Some(b"input\n".to_vec());
    command.dir = "sub".into();
    command.grants.env = vec!["KEY".into()];
    let output = run(&command).unwrap();
    assert_eq!((output.end, output.text().as_str()), (End::Exited(3), "input\nsub\n[redacted]/"));
    assert_eq!(run(&shell("kill -9 $$").1).unwrap().end, End::Killed);
    assert_eq!(run(&shell("kill -SEGV $$").1).unwrap().end, End::Crashed);
}

#[test]
fn a_timeout_ends_the_command() {
    let (_temp, mut command) = shell("sleep 600 & sleep 600");
    command.timeout = Duration::from_millis(50);
    assert_eq!(run(&command).unwrap().end, End::TimedOut);
}

#[test]
fn a_background_process_dies_with_the_command() {
    let (_temp, command) = shell("mkfifo held; exec 3<>held; sleep 600 & echo started");
    assert_eq!(run(&command).unwrap().stdout, "started\n");
    // Opening a FIFO for writing without blocking fails once it has no reader.
    let flags = rustix::fs::OFlags::WRONLY | rustix::fs::OFlags::NONBLOCK;
    let is_free = || rustix::fs::open(command.checkout.join("held"), flags, rustix::fs::Mode::empty()).is_err();
    assert!(watch::wait_until(Duration::from_secs(30), is_free));
}

#[test]
fn names_a_missing_program_and_refuses_a_folder_outside() {
    let (_temp, mut command) = shell("true");
    command.program = "no-such-tool".into();
    assert_eq!(run(&command).unwrap_err().cause, "`no-such-tool` was not found");
    command.dir = "..".into();
    assert!(run(&command).unwrap_err().cause.contains("no folder of the checkout"));
}
