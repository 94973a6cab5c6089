//! Weighs a finding's labels, title, path and text.

use prmend_sdk::{Category, Subject};

use crate::phrases::Found;
use crate::vocabulary::Hint;

pub struct Clues {
    labels: Vec<Found>,
    is_scanned: bool,
    title: Found,
    /// In lower case.
    path: String,
    text: Found,
}

impl Clues {
    pub fn of(subject: &Subject) -> Self {
        let labels = || subject.labels.iter().chain(&subject.severity_label);
        Self {
            labels: labels().map(|label| Found::in_text(label)).collect(),
            is_scanned: labels().any(|label| label.eq_ignore_ascii_case("code scanning")),
            title: Found::in_text(&subject.title),
            path: subject.path.as_deref().unwrap_or_default().to_ascii_lowercase(),
            text: Found::in_text(&subject.text),
        }
    }

    pub fn category(&self) -> Category {
        let labelled = || self.labels.iter().filter_map(|label| label.first(Hint::Label));
        if let Some(category) = labelled().filter(|&category| category != Category::Logic).max_by_key(is_guarded) {
            return category;
        }
        // A scanner's rules are about security, apart from a few on code quality.
        if self.is_scanned {
            return self.title.first(Hint::Chore).unwrap_or(Category::Security);
        }
        // Bots file nearly anything under "bug" or "correctness", so that must not hide a guarded category.
        let inferred = self.inferred();
        inferred.filter(|category| is_guarded(category) || labelled().next().is_none()).unwrap_or(Category::Logic)
    }

    /// A named harm counts wherever it stands. A mere topic, such as "login", counts only in the title,
    /// and not in a chore or in documentation or tests.
    fn inferred(&self) -> Option<Category> {
        let place = self.place();
        self.title
            .first(Hint::Harm)
            .or(place.filter(|place| matches!(place, Category::Migration | Category::Docs)))
            .or_else(|| self.text.first(Hint::Harm))
            .or_else(|| self.title.first(Hint::Chore))
            .or(place.filter(|&place| place == Category::Test))
            .or_else(|| self.title.first(Hint::GuardedTopic))
            .or_else(|| self.title.first(Hint::Topic).filter(|&topic| place.is_none() || topic == Category::Test))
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
        [&self.title, &self.text, &Found::in_text(&self.path)]
            .iter()
            .any(|part| part.first(Hint::BusinessRule).is_some())
    }
}

fn is_guarded(category: &Category) -> bool {
    use Category::*;
    matches!(category, Security | Auth | Migration | Tenancy | Architecture)
}
