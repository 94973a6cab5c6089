//! Runs whole processes, and prints what they cost.

use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};

use crate::support::Machine;

pub const PRMEND: &str = env!("CARGO_BIN_EXE_prmend");

pub struct Cost {
    pub time: Duration,
    /// Its own and its children's, to a hundredth of a second.
    pub processor_time: Duration,
    pub mebibytes: f64,
    pub output: String,
}

impl Display for Cost {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:.1} ms, {:.0} MiB", self.time.as_secs_f64() * 1e3, self.mebibytes)
    }
}

/// A peer's program, as `./x bench` installs it.
pub fn peer(path: &str) -> String {
    std::env::home_dir().unwrap().join(".cache/prmend-build").join(path).to_string_lossy().into()
}

pub fn driver() -> String {
    format!("{}/../benches/peers.py", env!("CARGO_MANIFEST_DIR"))
}

/// The run with the median time. `prepare` is not timed. GNU time gives the processor time and the peak memory.
pub fn median(runs: usize, machine: &Machine, folder: &Path, words: &[&str], mut prepare: impl FnMut()) -> Cost {
    let (usage, output): (PathBuf, PathBuf) = (machine.path("usage"), machine.path("output"));
    let run = |_| {
        prepare();
        let mut command = Command::new("/usr/bin/time");
        command.args(["--quiet", "--format=%U %S %M", "--output"]).arg(&usage).args(words);
        command.current_dir(folder).env_clear().envs(&machine.variables);
        command.stdout(std::fs::File::create(&output).unwrap()).stderr(Stdio::piped());
        let started = Instant::now();
        let ended = command.output().unwrap();
        let time = started.elapsed();
        assert!(matches!(ended.status.code(), Some(0 | 1)), "{words:?}: {}", String::from_utf8_lossy(&ended.stderr));
        let usage = std::fs::read_to_string(&usage).unwrap();
        let [user, system, kibibytes] =
            Vec::from_iter(usage.split_whitespace().map(|figure| figure.parse::<f64>().unwrap()))[..]
        else {
            panic!("{usage}")
        };
        let (processor_time, output) =
            (Duration::from_secs_f64(user + system), std::fs::read_to_string(&output).unwrap());
        Cost { time, processor_time, mebibytes: kibibytes / 1024.0, output }
    };
    let mut costs: Vec<_> = (0..runs).map(run).collect();
    costs.sort_by_key(|cost| cost.time);
    costs.swap_remove(runs / 2)
}

/// The ratio is of the other's time to ours.
pub fn row(work: &str, ours: &Cost, other_name: &str, other: &Cost) {
    println!("| {work} | {ours} | {other_name}: {other} | {:.1}× |", other.time.div_duration_f64(ours.time));
}

pub fn lone_row(work: &str, ours: impl Display) {
    println!("| {work} | {ours} | | |");
}

/// How the cost grew for ten times the input.
pub fn growth(small: &Cost, large: &Cost) {
    let (time, memory) = (large.time.div_duration_f64(small.time), large.mebibytes / small.mebibytes);
    lone_row("… for ten times the input", format!("{time:.1}× the time, {memory:.1}× the memory"));
}
