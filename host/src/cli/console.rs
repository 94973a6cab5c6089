//! The terminal, or the pipe in its place. Data goes to stdout; progress and logs go to stderr.

use std::io::{IsTerminal, Write};
use std::sync::{LazyLock, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use anstream::{AutoStream, ColorChoice};
use indicatif::{ProgressBar, ProgressStyle};
use prmend::environment::Environment;
use prmend::event::Event;
use prmend::secrets::Secrets;
use prmend::{Error, Result, text};
use serde::Serialize;

use super::Exit;
use super::args::Global;
use super::render::{BAD, DIM, GOOD, WARN, paint};

pub struct Console {
    pub wants_json: bool,
    is_verbose: bool,
    is_quiet: bool,
    /// A person is watching stderr.
    is_live: bool,
    secrets: Secrets,
    spinner: LazyLock<ProgressBar>,
    seen: Mutex<Seen>,
}

#[derive(Default)]
struct Seen {
    warnings: Vec<String>,
    faults: Vec<Error>,
    is_spinning: bool,
}

impl Console {
    pub fn new(global: &Global, env: &Environment, secrets: &Secrets) -> Self {
        if env.is_ci() {
            ColorChoice::Never.write_global();
        }
        let spinner = || {
            let style = ProgressStyle::with_template("{spinner} {wide_msg}");
            ProgressBar::new_spinner().with_style(style.unwrap_or_else(|_| ProgressStyle::default_spinner()))
        };
        Self {
            wants_json: global.json,
            is_verbose: global.verbose > 0,
            is_quiet: global.quiet,
            is_live: std::io::stderr().is_terminal() && !env.is_ci() && env.get("TERM") != Some("dumb"),
            secrets: secrets.clone(),
            spinner: LazyLock::new(spinner),
            seen: Mutex::default(),
        }
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.seen.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn on(&self, event: Event) {
        match event {
            Event::Fault(fault) if !self.seen().faults.contains(&fault) => {
                self.seen().warnings.push(fault.to_string());
                self.error(&fault);
                self.seen().faults.push(fault);
            }
            Event::Warning(warning) if !self.seen().warnings.contains(&warning) => {
                self.note(&format!("{} {}", paint(WARN, "warning:"), text::one_line(&warning, 2000)));
                self.seen().warnings.push(warning);
            }
            Event::Stage(stage) if self.is_live && !self.is_quiet => {
                self.seen().is_spinning = true;
                self.spinner.enable_steady_tick(Duration::from_millis(80));
                self.spinner.set_message(text::one_line(&self.secrets.redact(&stage), 200));
            }
            Event::Stage(line) | Event::Note(line) => self.note(&text::one_line(&line, 2000)),
            Event::Step { name, passed, took } => {
                let verdict = if passed { paint(GOOD, "passed") } else { paint(BAD, "failed") };
                let took = paint(DIM, &format!("in {:.1} s", took.as_secs_f32()));
                self.note(&format!("  {verdict} {} {took}", text::one_line(&name, 200)));
            }
            Event::Debug(line) if self.is_verbose => self.note(&paint(DIM, &text::one_line(&line, 2000))),
            Event::Fault(_) | Event::Warning(_) | Event::Debug(_) => {}
        }
    }

    /// A line on stderr, unless `--quiet`. Others' text in it must be printable already.
    pub fn note(&self, line: &str) {
        if !self.is_quiet {
            self.to_stderr(line);
        }
    }

    fn to_stderr(&self, line: &str) {
        // If nobody reads stderr any more, the work should still be finished.
        let write = || drop(writeln!(anstream::stderr(), "{}", text::without_ci_commands(&self.secrets.redact(line))));
        if self.seen().is_spinning { self.spinner.suspend(write) } else { write() }
    }

    fn error(&self, error: &Error) {
        self.to_stderr(&format!("{} {}", paint(BAD, "error:"), text::printable(&error.cause)));
        error
            .hint
            .iter()
            .for_each(|hint| self.to_stderr(&format!("{} {}", paint(DIM, " hint:"), text::printable(hint))));
    }

    fn stop_spinning(&self) {
        if std::mem::take(&mut self.seen().is_spinning) {
            self.spinner.finish_and_clear();
        }
    }

    pub fn can_ask(&self) -> bool {
        self.is_live && std::io::stdin().is_terminal()
    }

    pub fn ask(&self, question: &str, answers: &[&'static str]) -> &'static str {
        let default = answers.last().copied().unwrap_or_default();
        self.spinner.suspend(|| {
            drop(write!(anstream::stderr(), "{} ({}) [{default}] ", text::one_line(question, 500), answers.join("/")));
            let typed = std::io::stdin().lines().next().and_then(Result::ok).unwrap_or_default().trim().to_lowercase();
            answers.iter().copied().find(|answer| !typed.is_empty() && answer.starts_with(&typed)).unwrap_or(default)
        })
    }

    pub fn warnings(&self) -> Vec<String> {
        self.seen().warnings.clone()
    }

    /// Whether a person, and not `git apply`, reads stdout.
    pub fn is_watched(&self) -> bool {
        std::io::stdout().is_terminal() || AutoStream::choice(&std::io::stdout()) != ColorChoice::Never
    }

    pub fn print_patch(&self, patch: &[u8]) -> Result<()> {
        if self.is_watched() { self.print(&super::render::patch(patch)) } else { self.print_bytes(patch) }
    }

    /// Text for a person, on stdout. Others' text in it must be printable already.
    pub fn print(&self, text: &str) -> Result<()> {
        self.stop_spinning();
        written(anstream::stdout().write_all(text::without_ci_commands(&self.secrets.redact(text)).as_bytes()))
    }

    /// Whichever was asked for.
    pub fn print_either(&self, json: &impl Serialize, text: &str) -> Result<()> {
        if self.wants_json { self.print_json(json) } else { self.print(text) }
    }

    pub fn print_bytes(&self, bytes: &[u8]) -> Result<()> {
        self.stop_spinning();
        written(std::io::stdout().write_all(bytes))
    }

    pub fn print_json(&self, value: &impl Serialize) -> Result<()> {
        let json = self.json_text(value)?;
        let is_watched = std::io::stdout().is_terminal();
        self.print_bytes(if is_watched { text::printable(&json) } else { json[..].into() }.as_bytes())
    }

    /// For JSON that is saved and read back. No console's code page can garble ASCII.
    pub fn print_ascii_json(&self, value: &impl Serialize) -> Result<()> {
        self.print_bytes(text::ascii_json(&self.json_text(value)?).as_bytes())
    }

    fn json_text(&self, value: &impl Serialize) -> Result<String> {
        let is_watched = std::io::stdout().is_terminal();
        let json = if is_watched { serde_json::to_string_pretty(value) } else { serde_json::to_string(value) };
        let json = json.map_err(|error| Error::outside(format!("could not write JSON: {error}")))? + "\n";
        Ok(self.secrets.redact(&json).into_owned())
    }

    /// Prints the error, if there is one, and gives the exit that all that happened calls for.
    pub fn finish(&self, result: Result<Exit>) -> Exit {
        self.stop_spinning();
        let exit = result.unwrap_or_else(|error| {
            self.on(Event::Fault(error));
            Exit::Done
        });
        self.seen().faults.iter().map(Exit::of).fold(exit, Exit::max)
    }
}

/// A reader that has seen enough, as `head` has, is no fault.
fn written(result: std::io::Result<()>) -> Result<()> {
    match result {
        Err(error) if error.kind() != std::io::ErrorKind::BrokenPipe => {
            Err(Error::outside(format!("could not print: {error}")))
        }
        _ => Ok(()),
    }
}
