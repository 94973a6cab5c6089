//! Tells a variable that is plainly a setting, such as `NODE_ENV=production`, from one that might be a secret.

/// A word that ends so speaks of a secret, as `APIKEY` and `PGPASSWORD` do.
const ENDINGS: &[&str] = &[
    "auth",
    "bearer",
    "cert",
    "cookie",
    "dsn",
    "hook",
    "key",
    "keys",
    "licence",
    "license",
    "login",
    "mnemonic",
    "pass",
    "phrase",
    "private",
    "pwd",
    "salt",
    "seed",
    "session",
    "signature",
    "token",
    "tokens",
];
const PARTS: &[&str] = &["authoriz", "cred", "passc", "passw", "pswd", "pswrd", "secret"];
const WORDS: &[&str] = &["jwt", "otp", "pat", "pin", "psk", "psw", "pw", "sas", "sig", "sk"];

/// What stands between the words of a setting, a path or an address. An `@` is not one, as it follows a login.
const SEPARATORS: &[char] = &['-', '_', '.', '/', '\\', ':', ',', '=', ' '];

const LONGEST_WORD: usize = 16;

pub fn might_be_secret(name: &str, value: &str) -> bool {
    speaks_of_secret(name) || !is_plain(value)
}

/// Whether a value is made of ordinary words and small numbers, and none of them speaks of a secret.
pub fn is_plain(value: &str) -> bool {
    let value = value.trim();
    let words: Vec<_> = value.split(SEPARATORS).filter(|word| !word.is_empty()).collect();
    let codes = words.iter().filter(|word| !is_word(word) && !is_number(word));
    let has_few_codes = codes.clone().count() <= 2 && codes.clone().all(|code| is_short_code(code));
    // As in `Sunshine-2024`, which is made to meet the rules for a password.
    let is_word_and_number = matches!(words[..], [word, number] if has_capital(word) && is_number(number));
    has_few_codes
        && !is_word_and_number
        && !is_passphrase(value, &words)
        && !speaks_of_secret(value)
        && !super::SECRET_SHAPES.is_match(value)
}

fn speaks_of_secret(text: &str) -> bool {
    text.to_lowercase().split(|letter: char| !letter.is_ascii_alphabetic()).any(|word| {
        WORDS.contains(&word)
            || ENDINGS.iter().any(|ending| word.ends_with(ending))
            || PARTS.iter().any(|part| word.contains(part))
    })
}

/// In lower case, in upper case, or with a capital. Random letters are none of these, or lack vowels.
fn is_word(word: &str) -> bool {
    let has_one_case = word.chars().skip(1).all(|letter| letter.is_ascii_lowercase())
        || word.chars().all(|letter| letter.is_ascii_uppercase());
    let can_be_spoken = word.to_lowercase().split(['a', 'e', 'i', 'o', 'u', 'y']).all(|run| run.len() <= 5);
    word.len() <= LONGEST_WORD
        && word.chars().all(|letter| letter.is_ascii_alphabetic())
        && has_one_case
        && can_be_spoken
}

fn has_capital(word: &str) -> bool {
    word.starts_with(char::is_uppercase) && word.contains(char::is_lowercase)
}

/// A port, a size, a version or a date.
fn is_number(word: &str) -> bool {
    let is_date = word.len() == 8 && word.starts_with("20");
    word.chars().all(|digit| digit.is_ascii_digit()) && (word.len() <= 5 || is_date)
}

/// Such as `x86`, `4o` or `sqlite3`.
fn is_short_code(word: &str) -> bool {
    let stem = word.trim_end_matches(|digit: char| digit.is_ascii_digit());
    let is_short = word.len() <= 4 || word.len() <= 7 && !stem.is_empty() && is_word(stem);
    is_short && word.chars().all(|letter| letter.is_ascii_alphanumeric())
}

/// Four words in a row, or four groups of digits, which are no path, address or list of options.
fn is_passphrase(value: &str, words: &[&str]) -> bool {
    let is_uniform = words.iter().all(|word| is_word(word)) || words.iter().all(|word| is_number(word));
    words.len() >= 4 && is_uniform && !value.starts_with('-') && !value.contains(['/', '\\', '.', ','])
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_are_plain() {
        for (name, value) in [
            ("NODE_ENV", "production"),
            ("AWS_REGION", "ap-southeast-2"),
            ("AWS_DEFAULT_REGION", "us-east-1"),
            ("DJANGO_SETTINGS_MODULE", "shop.config.settings.test"),
            ("DATABASE_URL", "postgresql://localhost:5432/shop_test"),
            ("ANTHROPIC_BASE_URL", "https://gateway.example.com/v1"),
            ("ANTHROPIC_MODEL", "claude-haiku-4-5-20251001"),
            ("NODE_OPTIONS", "--max-old-space-size=4096"),
            ("CARGO_BUILD_TARGET", "x86_64-unknown-linux-gnu"),
            ("GIT_AUTHOR_NAME", "Shop Keeper"),
            ("SDK_ROOT", "/opt/android/sdk"),
            ("LANGUAGE", "en_US.UTF-8"),
        ] {
            assert!(!might_be_secret(name, value), "{name}");
        }
    }

    #[test]
    fn a_name_or_a_shape_makes_a_secret() {
        for name in [
            "DB_PASSCODE",
            "SMTP_PSWD",
            "PGPASSWORD",
            "NPM_TOKEN",
            "apiKey",
            "DB_PASS",
            "DB_PW",
            "CLIENT_SECRET_2",
            "npm_config__auth",
        ] {
            assert!(might_be_secret(name, "production"), "{name}");
        }
        for value in [
            "postgres://app:app@localhost/shop",
            "https://example.com/a?k=b",
            "https://example.com/services/T01AB2CD3/B04EF5GH6",
            "Server=db;Pwd=shop",
            "3f9a0c1d77be",
            "123e4567-e89b-12d3-a456-426614174000",
            "hunter22",
            "Sunshine-2024",
            "48151623",
            "qWeRtYuIoP",
            "xkqzvbtrwm",
            "correct-horse-battery-staple",
            "1234-5678-9012-3456",
            "a1b2-c3d4-e5f6",
            "made-up-secret",
        ] {
            assert!(might_be_secret("THING", value), "{value}");
        }
    }
}
