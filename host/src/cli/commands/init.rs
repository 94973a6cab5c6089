use prmend::session::Setup;
use prmend::{Result, init};

use crate::cli::{Console, Exit};

pub fn run(settings: &[String], setup: &Setup, console: &Console) -> Result<Exit> {
    let written = init::init(setup, settings)?;
    let mut out: String = written.iter().map(|path| format!("Wrote {}\n", path.display())).collect();
    if written.is_empty() {
        out += "Both files exist, and were left as they are. To change a key: prmend init --set KEY=VALUE\n";
    }
    console.print_either(&serde_json::json!({"written": written}), &(out + "Next: prmend doctor\n"))?;
    Ok(Exit::Done)
}
