//! Weighs a finding's labels, title, path and text.

use prmend_sdk::{Category, Subject};

use crate::vocabulary;

/// A finding's parts, in lower case.
pub struct Clues {
    labels: Vec<String>,
    title: String,
    path: String,
    text: String,
}

impl Clues {
    pub fn of(subject: &Subject) -> Self {
        Self {
            labels: subject.labels.iter().chain(&subject.severity_label).map(|label| label.to_lowercase()).collect(),
            title: subject.title.to_ascii_lowercase(),
            path: subject.path.as_deref().unwrap_or_default().to_ascii_lowercase(),
            text: subject.text.to_ascii_lowercase(),
        }
    }

    pub fn category(&self) -> Category {
        let labelled = || self.labels.iter().filter_map(|label| find(label, vocabulary::label));
        if let Some(category) = labelled().filter(|&category| category != Category::Logic).max_by_key(is_guarded) {
            return category;
        }
        // A scanner's rules are about security, apart from a few on code quality.
        if self.labels.iter().any(|label| label == "code scanning") {
            return find(&self.title, vocabulary::chore).unwrap_or(Category::Security);
        }
        // Bots file nearly anything under "bug" or "correctness", so that must not hide a guarded category.
        let inferred = self.inferred();
        inferred.filter(|category| is_guarded(category) || labelled().next().is_none()).unwrap_or(Category::Logic)
    }

    /// A named harm counts wherever it stands. A mere topic, such as "login", counts only in the title,
    /// and not in a chore or in documentation or tests.
    fn inferred(&self) -> Option<Category> {
        let place = self.place();
        find(&self.title, vocabulary::harm)
            .or(place.filter(|place| matches!(place, Category::Migration | Category::Docs)))
            .or_else(|| find(&self.text, vocabulary::harm))
            .or_else(|| find(&self.title, vocabulary::chore))
            .or(place.filter(|&place| place == Category::Test))
            .or_else(|| find(&self.title, vocabulary::guarded_topic))
            .or_else(|| {
                find(&self.title, vocabulary::topic).filter(|&topic| place.is_none() || topic == Category::Test)
            })
            .or(place)
    }

    fn place(&self) -> Option<Category> {
        let (folders, file) = self.path.rsplit_once('/').unwrap_or(("", &self.path));
        let (stem, extension) = file.rsplit_once('.').unwrap_or((file, ""));
        let within = |names: &[&str]| folders.split('/').any(|folder| names.contains(&folder));
        let about = |names: &[&str]| within(names) || names.contains(&stem);
        let mut name = stem.split(['_', '.', '-']);
        let ends = [name.next(), name.next_back()];
        Some(match extension {
            "md" | "mdx" | "rst" | "adoc" => Category::Docs,
            _ if within(&["test", "tests", "__tests__", "spec", "e2e", "testdata"])
                || matches!(ends, [Some("test" | "tests" | "conftest"), _] | [_, Some("test" | "tests" | "spec")]) =>
            {
                Category::Test
            }
            _ if within(&["migrations", "migration", "migrate", "alembic", "flyway", "liquibase"]) => {
                Category::Migration
            }
            _ if about(&["auth", "authn", "authz", "authentication", "authorization", "oauth", "rbac"]) => {
                Category::Auth
            }
            _ if about(&["security", "crypto"]) => Category::Security,
            _ if about(&["tenancy", "tenant", "tenants"]) => Category::Tenancy,
            _ => return None,
        })
    }

    pub fn touch_business_rules(&self) -> bool {
        [&self.title, &self.path, &self.text].into_iter().any(|text| find(text, vocabulary::business_rule).is_some())
    }
}

fn is_guarded(category: &Category) -> bool {
    use Category::*;
    matches!(category, Security | Auth | Migration | Tenancy | Architecture)
}

/// Offers `phrase` the whole words of the text, from each word on, and gives its first answer.
fn find<T>(text: &str, phrase: fn(&[&str]) -> Option<T>) -> Option<T> {
    let words: Vec<_> = text.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty()).collect();
    (0..words.len()).find_map(|start| phrase(&words[start..]))
}
