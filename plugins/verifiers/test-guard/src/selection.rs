//! The settings in a build file that choose which tests run.

use std::collections::BTreeSet;

use prmend_sdk::Change;
use prmend_sdk::gates::path;

/// Inside the tests' settings, a line with one of these chooses tests, and so do the lines under it.
const CHOOSING: [&str; 6] = ["exclude", "include", "enabled=false", "onlyif", "<skip>true", "<groups>"];

pub fn objection(change: &Change) -> Option<String> {
    let name = path::name(&change.path);
    let opens_settings: fn(&str) -> bool = if name == "pom.xml" {
        |line| line.contains("maven-surefire-plugin") || line.contains("maven-failsafe-plugin")
    } else if name.ends_with(".gradle") || name.ends_with(".gradle.kts") {
        |line| line.starts_with("test{") || line.starts_with("tasks.") && line.contains("test") && line.contains('{')
    } else if name.starts_with("vite.config.") {
        |line| line.contains("test:{")
    } else {
        return None;
    };
    let before = choices(&change.before, opens_settings);
    let after = choices(&change.after, opens_settings);
    (!after.is_subset(&before)).then(|| "changes which tests run".into())
}

/// The lines that choose tests, in lower case and without spaces. Nesting is read from the indentation.
fn choices(text: &str, opens_settings: fn(&str) -> bool) -> BTreeSet<String> {
    let mut choices = BTreeSet::new();
    // The least indentation that is still inside the settings, and inside a choice.
    let mut settings = None;
    let mut choice = None;
    for line in text.trim_start_matches('\u{feff}').lines().filter(|line| !line.trim().is_empty()) {
        let depth = line.len() - line.trim_start().len();
        let squeezed = line.split_whitespace().collect::<String>().to_lowercase();
        settings.take_if(|least| depth < *least);
        choice.take_if(|least| depth < *least);
        if opens_settings(&squeezed) {
            // In XML, a plugin's settings stand beside its name.
            settings.get_or_insert(depth + usize::from(!squeezed.starts_with('<')));
        }
        if settings.is_some() && CHOOSING.iter().any(|word| squeezed.contains(word)) {
            choice.get_or_insert(depth + 1);
        }
        if choice.is_some() {
            choices.insert(squeezed.trim_end_matches(',').to_owned());
        }
    }
    choices
}
