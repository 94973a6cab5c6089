//! Outcomes by bot, category and fixer.

use std::collections::{BTreeMap, HashMap};

use super::log::{Entry, Logged};
use crate::model::Outcome;

/// How many findings ended each way.
pub type Row = BTreeMap<Outcome, usize>;

/// A finding counts once, however many rounds saw it.
#[derive(Default)]
pub struct Stats {
    pub rounds: usize,
    latest: HashMap<(String, String), Logged>,
}

impl Stats {
    pub fn add(&mut self, entry: Entry) {
        self.rounds += 1;
        for mut finding in entry.findings {
            let key = (entry.subject.clone(), finding.id.clone());
            // A later round finds the fix in place, and asks no fixer.
            finding.fixer = finding.fixer.or_else(|| self.latest.remove(&key)?.fixer);
            self.latest.insert(key, finding);
        }
    }

    fn by(&self, names: impl Fn(&Logged) -> Vec<String>) -> BTreeMap<String, Row> {
        let mut rows: BTreeMap<_, Row> = BTreeMap::new();
        for finding in self.latest.values() {
            for name in names(finding) {
                *rows.entry(name).or_default().entry(finding.outcome).or_default() += 1;
            }
        }
        rows
    }

    pub fn tables(&self) -> [(&'static str, BTreeMap<String, Row>); 3] {
        [
            ("bot", self.by(|finding| finding.bots.clone())),
            ("category", self.by(|finding| vec![finding.category.to_string()])),
            ("fixer", self.by(|finding| finding.fixer.iter().cloned().collect())),
        ]
    }
}
