//! Keeps tokens and keys out of everything that we print, post, commit or send to a model.

use std::borrow::Cow;
use std::sync::{Arc, LazyLock, PoisonError, RwLock};

use regex::Regex;
use secrecy::{ExposeSecret, SecretString};

pub const REDACTED: &str = "[redacted]";

/// Anything shorter is a flag or a port, and hiding it would only garble the output.
const SHORTEST_SECRET: usize = 8;

static SECRET_SHAPES: LazyLock<Regex> = LazyLock::new(|| {
    let shapes = [
        r"\bgh[pousr]_[A-Za-z0-9_.-]{20,}",
        r"\bgithub_pat_[A-Za-z0-9_]{20,}",
        r"\bgl(?:pat|cbt|dt|rt)-[A-Za-z0-9_.-]{16,}",
        r"\bAT(?:ATT|CTT|BB)[A-Za-z0-9_=-]{20,}",
        r"\bsk[-_][A-Za-z0-9_-]{20,}",
        r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
        r"\bAIza[A-Za-z0-9_-]{35}",
        r"\bxox[abeprs]-[A-Za-z0-9-]{10,}",
        r"\b(?:npm|hf)_[A-Za-z0-9]{30,}",
        r"\beyJ[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}\.[A-Za-z0-9_-]{8,}",
        r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|\z)",
        r#"(?P<before>://[^/:@\s]*:)[^/@\s]{4,}(?P<after>@)"#,
        r#"(?P<name>(?i:password|passwd|secret|token|api_?key)["']? *[:=] *["'])[^"'\s]{8,}"#,
    ];
    Regex::new(&shapes.join("|").replace(r"\b", r"(?-u:\b)")).expect("the patterns are fixed, and tested")
});

/// The secrets that this run holds. Clones share one list.
#[derive(Clone, Default)]
pub struct Secrets(Arc<RwLock<Vec<SecretString>>>);

impl Secrets {
    /// Wraps a secret, and hides it from now on.
    pub fn keep(&self, value: &str) -> SecretString {
        let secret = SecretString::from(value.trim());
        if value.trim().len() >= SHORTEST_SECRET {
            let mut known = self.0.write().unwrap_or_else(PoisonError::into_inner);
            known.push(secret.clone());
            // Longest first, so that a secret that contains another is hidden whole.
            known.sort_by_key(|secret| std::cmp::Reverse(secret.expose_secret().len()));
        }
        secret
    }

    /// Hides the secrets that we hold.
    pub fn redact<'a>(&self, text: &'a str) -> Cow<'a, str> {
        let known = self.0.read().unwrap_or_else(PoisonError::into_inner);
        known.iter().map(ExposeSecret::expose_secret).fold(Cow::Borrowed(text), |text, secret| {
            if text.contains(secret) { Cow::Owned(text.replace(secret, REDACTED)) } else { text }
        })
    }

    /// Also hides whatever looks like somebody's secret: for prompts, and for logs that we post.
    pub fn scrub(&self, text: &str) -> String {
        SECRET_SHAPES.replace_all(&self.redact(text), format!("${{before}}${{name}}{REDACTED}${{after}}")).into_owned()
    }

    pub fn found_in(&self, text: &str) -> bool {
        matches!(self.redact(text), Cow::Owned(_))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn hides_held_secrets_whole() {
        let secrets = Secrets::default();
        for value in ["abcdefgh", "abcdefgh-longer\n", "5432"] {
            secrets.keep(value);
        }
        assert_eq!(secrets.redact("abcdefgh-longer abcdefgh 5432"), "[redacted] [redacted] 5432");
        assert!(secrets.found_in("x abcdefgh y"));
        assert!(!secrets.found_in("x abcdefg y"));
    }

    #[test]
    fn scrubs_what_looks_like_a_secret_and_keeps_code() {
        let scrub = |text: &str| Secrets::default().scrub(text);
        assert_eq!(scrub(&format!("ghs_12_{}.x-y end", "a".repeat(30))), "[redacted] end");
        assert_eq!(scrub("postgres://app:hunter22@db/x"), "postgres://app:[redacted]@db/x");
        assert_eq!(scrub(r#"API_KEY = "0123456789""#), r#"API_KEY = "[redacted]""#);
        assert_eq!(scrub("a\n-----BEGIN RSA PRIVATE KEY-----\nMII\n"), "a\n[redacted]");
        let code = "let token = next_token(task_with_a_rather_long_name);";
        assert_eq!(scrub(code), code);
    }
}
