//! The phrases that point to each category. Each function looks at the start of a list of words.

use prmend_sdk::Category::{self, *};

/// The bots' own names for categories.
pub fn label(words: &[&str]) -> Option<Category> {
    Some(match *words.first()? {
        "security" | "privacy" | "vulnerability" => Security,
        "auth" | "authentication" | "authorization" => Auth,
        "migration" => Migration,
        "tenancy" => Tenancy,
        "architecture" => Architecture,
        "performance" => Performance,
        "test" | "tests" | "testing" | "testability" => Test,
        "docs" | "documentation" | "typo" => Docs,
        "style" | "lint" | "formatting" => Style,
        "syntax" => Syntax,
        "import" => Import,
        "unused" => Unused,
        "logic" | "bug" | "correctness" | "reliability" | "stability" | "integrity" => Logic,
        _ => return None,
    })
}

/// Phrases that mean a guarded category even in the middle of an explanation.
#[rustfmt::skip]
pub fn harm(words: &[&str]) -> Option<Category> {
    Some(match words {
        ["xss" | "csrf" | "xsrf" | "ssrf" | "xxe" | "rce" | "redos" | "sqli" | "cve" | "cwe" | "owasp" | "clickjacking"
            | "attacker" | "attackers" | "exploitable" | "vulnerability" | "vulnerabilities", ..]
        | ["sql" | "nosql" | "command" | "shell" | "code" | "script" | "html" | "template" | "header" | "log" | "ldap"
            | "xpath" | "prompt" | "argument", "injection" | "injections", ..]
        | ["injection" | "timing" | "replay", "attack" | "attacks" | "risk" | "vector", ..]
        | ["path" | "directory", "traversal", ..]
        | ["cross", "site", ..]
        | ["open", "redirect", ..]
        | ["zip", "slip", ..]
        | ["shell", "true", ..]
        | ["prototype", "pollution", ..]
        | ["denial", "of", "service", ..]
        | ["remote" | "arbitrary", "code" | "command", "execution", ..]
        | ["insecure" | "unsafe", "deserialization" | "deserialisation", ..]
        | ["security", "risk" | "risks" | "issue" | "issues" | "hole" | "flaw" | "concern" | "concerns", ..]
        | ["hardcoded" | "coded" | "plaintext" | "leaked" | "leaks" | "leak" | "leaking" | "exposed" | "exposes",
            "secret" | "secrets" | "password" | "passwords" | "credential" | "credentials", ..]
        | ["hardcoded" | "coded" | "leaked" | "leaks" | "exposed" | "exposes", "api" | "private" | "access",
            "key" | "keys" | "token" | "tokens", ..]
        | ["secret" | "secrets" | "credential" | "credentials", "leak" | "leakage" | "exposure", ..] => Security,

        ["idor", ..]
        | ["auth" | "authentication" | "authorization" | "authorisation", "bypass" | "check" | "checks", ..]
        | ["bypass" | "bypasses" | "bypassing" | "missing" | "without" | "lacks" | "skips",
            "auth" | "authentication" | "authorization" | "authorisation", ..]
        | ["privilege", "escalation", ..]
        | ["unauthenticated" | "unauthorized" | "unauthorised", "user" | "users" | "access" | "caller" | "callers", ..]
        | ["any", "authenticated", "user", ..]
        | ["session", "fixation" | "hijacking", ..]
        | ["account", "takeover", ..] => Auth,

        ["cross" | "across" | "another" | "other" | "between", "tenant" | "tenants", ..]
        | ["tenant", "isolation" | "scoping" | "filter" | "boundary", ..]
        | ["row", "level", "security", ..] => Tenancy,

        ["database" | "schema" | "db" | "data" | "alembic", "migration" | "migrations", ..]
        | ["alter", "table", ..] => Migration,

        ["god", "class" | "object", ..] | ["layering", "violation", ..] => Architecture,
        _ => return None,
    })
}

/// Small mechanical changes, whatever the code is about.
#[rustfmt::skip]
pub fn chore(words: &[&str]) -> Option<Category> {
    Some(match words {
        ["unused", ..] | ["dead" | "unreachable", "code", ..] | ["never", "used", ..] => Unused,
        ["missing" | "duplicate" | "redundant" | "inline" | "wildcard" | "unresolved" | "sort", "import" | "imports", ..]
        | ["import", "order" | "ordering" | "statement" | "statements", ..]
        | ["not", "imported", ..] => Import,
        ["syntax", "error" | "errors", ..] | ["invalid", "syntax", ..] | ["syntaxerror" | "semicolon", ..] => Syntax,
        ["typo" | "typos" | "spelling" | "misspelled" | "docstring" | "docstrings" | "jsdoc" | "javadoc" | "rustdoc"
            | "readme" | "changelog", ..]
        | ["doc" | "outdated" | "stale" | "misleading", "comment" | "comments", ..] => Docs,
        ["indentation" | "markdownlint" | "rustfmt" | "gofmt" | "prettier", ..]
        | ["trailing", "whitespace" | "newline" | "comma", ..]
        | ["line", "too", "long", ..]
        | ["naming", "convention" | "conventions", ..] => Style,
        _ => return None,
    })
}

/// Words that mean a guarded category in a title. "Token", "session" and "injection" alone do not.
#[rustfmt::skip]
pub fn guarded_topic(words: &[&str]) -> Option<Category> {
    Some(match words {
        ["security" | "insecure" | "vulnerable" | "secret" | "secrets" | "credential" | "credentials" | "password"
            | "passwords" | "encryption" | "unencrypted" | "cryptographic" | "cryptographically" | "unsanitized"
            | "unsanitised" | "untrusted" | "cors" | "csp" | "pii" | "hmac" | "httponly" | "samesite"
            | "unsafely", ..]
        | ["api" | "private" | "signing", "key" | "keys", ..]
        | ["sensitive", "data" | "information" | "values", ..]
        | ["tls" | "ssl" | "certificate" | "signature", "verification" | "validation", ..]
        | ["sanitize" | "sanitise" | "escape", "user" | "html", ..]
        | ["parameterized" | "parameterised", "query" | "queries", ..] => Security,

        ["auth" | "authn" | "authz" | "authentication" | "authenticate" | "authenticated" | "unauthenticated"
            | "authorization" | "authorisation" | "authorize" | "authorise" | "unauthorized" | "unauthorised" | "oauth"
            | "oauth2" | "oidc" | "saml" | "sso" | "jwt" | "rbac" | "mfa" | "2fa" | "login" | "logout", ..]
        | ["access" | "refresh" | "bearer" | "session", "token" | "tokens" | "cookie", ..]
        | ["access", "control", ..]
        | ["permission" | "permissions" | "role" | "admin" | "ownership", "check" | "checks", ..] => Auth,

        ["tenant" | "tenants" | "tenancy" | "multitenant" | "multitenancy" | "rls", ..] => Tenancy,
        ["migration" | "migrations" | "backfill", ..] | ["schema", "change" | "changes", ..] => Migration,

        ["architecture" | "architectural" | "redesign" | "rearchitect", ..]
        | ["circular" | "cyclic", "dependency" | "dependencies", ..]
        | ["tight", "coupling", ..]
        | ["tightly", "coupled", ..]
        | ["separation", "of", "concerns", ..]
        | ["single", "responsibility", ..]
        | ["large" | "major", "refactor" | "refactoring", ..] => Architecture,
        _ => return None,
    })
}

/// Words that suggest one of the other categories in a title.
#[rustfmt::skip]
pub fn topic(words: &[&str]) -> Option<Category> {
    Some(match words {
        ["performance" | "inefficient" | "quadratic" | "slow" | "memoize" | "preallocate", ..]
        | ["n", "1", "query" | "queries", ..]
        | ["unnecessary" | "needless" | "redundant", "allocation" | "allocations" | "clone" | "copy", ..] => Performance,
        ["test" | "tests" | "coverage" | "flaky", ..] => Test,
        ["import" | "imports", ..] => Import,
        ["documentation" | "docs" | "wording" | "grammar", ..] => Docs,
        ["naming" | "readability" | "formatting" | "lint" | "style", ..] => Style,
        _ => return None,
    })
}

/// Money and entitlements, where only the business knows what is right.
#[rustfmt::skip]
pub fn business_rule(words: &[&str]) -> Option<()> {
    matches!(
        words,
        ["price" | "prices" | "pricing" | "billing" | "billed" | "refund" | "refunds" | "refunded" | "tax" | "taxes"
            | "vat" | "quota" | "quotas" | "invoice" | "invoices" | "discount" | "discounts" | "coupon" | "coupons"
            | "payment" | "payments" | "payout" | "payouts" | "payroll" | "fee" | "fees" | "proration" | "commission"
            | "entitlement" | "entitlements" | "overcharge" | "overcharged" | "overcharges", ..]
        | ["business", "rule" | "rules", ..]
        | ["interest" | "exchange", "rate" | "rates", ..]
        | ["credit" | "plan" | "spending", "limit" | "limits", ..]
    )
    .then_some(())
}
