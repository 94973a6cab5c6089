use std::collections::BTreeMap;

use prmend::history::{self, Row, Stats};
use prmend::model::{Named, Outcome};
use prmend::session::Setup;
use prmend::{Result, text};

use crate::cli::render::{BOLD, paint};
use crate::cli::{Console, Exit};

pub fn run(days: Option<u32>, setup: &Setup, console: &Console) -> Result<Exit> {
    let (mut stats, now) = (Stats::default(), jiff::Timestamp::now());
    let is_recent = |time| days.is_none_or(|days| now.duration_since(time).as_hours() < i64::from(days) * 24);
    let unread = history::read(&setup.folders, |entry| {
        if is_recent(entry.time) {
            stats.add(entry);
        }
    })?;
    if unread > 0 {
        setup.events.warn(format!("{} of the run log could not be read", text::count(unread, "line")));
    }
    let tables = stats.tables();
    let mut json = serde_json::json!({"rounds": stats.rounds});
    tables.iter().for_each(|(heading, rows)| json[format!("by_{heading}")] = serde_json::json!(rows));
    let shown: String =
        tables.iter().filter(|(_, rows)| !rows.is_empty()).map(|(heading, rows)| table(heading, rows)).collect();
    let ending = if stats.rounds == 0 {
        "No round has been logged yet: `prmend fix` and `prmend run` log theirs".into()
    } else {
        format!("From {}", text::count(stats.rounds, "round"))
    };
    console.print_either(&json, &format!("{shown}{ending}\n"))?;
    Ok(Exit::Done)
}

fn table(heading: &str, rows: &BTreeMap<String, Row>) -> String {
    let columns: Vec<_> =
        Outcome::ALL.iter().filter(|outcome| rows.values().any(|row| row.contains_key(outcome))).collect();
    let cells = |cell: &dyn Fn(&Outcome) -> String| {
        columns.iter().map(|outcome| format!("{:>10}", cell(outcome))).collect::<String>()
    };
    let mut out =
        paint(BOLD, &format!("{heading:<14}{:>9}{}{:>10}", "findings", cells(&Outcome::to_string), "acted on")) + "\n";
    for (name, row) in rows {
        let count = |outcome: &Outcome| row.get(outcome).copied().unwrap_or(0);
        let (all, acted) = (
            row.values().sum::<usize>(),
            [Outcome::Fixed, Outcome::Proposed, Outcome::Addressed].iter().map(count).sum::<usize>(),
        );
        out += &format!(
            "{:<14}{all:>9}{}{:>9}%\n",
            text::one_line(name, 64),
            cells(&|outcome| count(outcome).to_string()),
            acted * 100 / all
        );
    }
    out + "\n"
}
