//! Keeps what rounds came to: in the run log, and in the page of `--report`.

use prmend::error::Context;
use prmend::fix::Fixed;
use prmend::session::Setup;
use prmend::{Result, files, history};

use super::args::RoundArgs;

pub fn record(rounds: &[&Fixed], args: &RoundArgs, setup: &Setup) {
    for round in rounds.iter().filter(|round| !args.dry_run && !round.findings.is_empty()) {
        history::append(&setup.folders, round).unwrap_or_else(|error| setup.events.warn(error.cause));
    }
    let write = |path: &std::path::PathBuf| -> Result<()> {
        let page = history::page(rounds, &setup.secrets)?;
        files::write_atomically(&setup.folder.join(path), page.as_bytes())
            .could_not(format!("write {}", path.display()))
    };
    // The work is done by now, and must still be printed.
    args.report.iter().try_for_each(write).unwrap_or_else(|error| setup.events.fault(error));
}
