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
        // A key that was cut short ends with its base64, so that code which only names the header stays.
        r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?:(?s:.*?)-----END [A-Z ]*PRIVATE KEY-----|(?:[^\n]*\n[^\n]*?[A-Za-z0-9+/=]{40,})+)",
        r#"(?P<before>://[^/:@\s]*:)[^/@\s]{4,}(?P<after>@)"#,
        r#"(?P<name>NAME["']? *(?:: *&?[A-Za-z]+ *)?(?::=|[:=]) *["'])[^"'\s]{8,}"#,
        // Unquoted, as in YAML and `.env`. A digit tells it from a name in code.
        r"(?m)(?P<bare>NAME *[:=] *)(?:[A-Za-z+/_-]{7,}[0-9][A-Za-z0-9+/_=-]*|[A-Za-z+/_-]{0,6}[0-9][A-Za-z0-9+/_=-]{7,})(?R:$)",
        r"(?P<scheme>\bBearer )[A-Za-z0-9._~+/=-]{20,}",
    ];
    let name = r"(?i-u:password|passwd|secret|token|api_?key|(?:secret|private|access)[a-z_-]*key(?:_base)?)";
    Regex::new(&shapes.join("|").replace("NAME", name).replace(r"\b", r"(?-u:\b)"))
        .expect("the patterns are fixed, and tested")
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
        SECRET_SHAPES
            .replace_all(&self.redact(text), format!("${{before}}${{name}}${{bare}}${{scheme}}{REDACTED}${{after}}"))
            .into_owned()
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
        let cut_short = format!("a\n-----BEGIN RSA PRIVATE KEY-----\n{0}\n{0}\nb", "MIIE".repeat(16));
        assert_eq!(scrub(&cut_short), "a\n[redacted]\nb");
        for line in
            ["SECRET_KEY: str = '@'", "password := \"@\"", "AWS_SECRET_ACCESS_KEY=@", "token: @\r\n", "Bearer @"]
        {
            assert_eq!(scrub(&line.replace('@', "wJalrXUtnFEMI/K7MDENG")), line.replace('@', REDACTED));
        }
        for code in [
            "let token = next_token(task_with_a_rather_long_name);",
            "token = current_token",
            "if line == '-----BEGIN PRIVATE KEY-----':\n    read()",
        ] {
            assert_eq!(scrub(code), code);
        }
    }
}
