//! Whether to send a request again, and after how long.

use std::time::Duration;

use ureq::http::HeaderMap;

const MAX_RETRIES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_mins(1);

/// A 429 with one of these is about money, which waiting does not bring.
const BILLING: [&str; 2] = ["insufficient_quota", "billing_not_active"];

pub fn may_pass(status: u16, headers: &HeaderMap, body: &str) -> bool {
    match header(headers, "x-should-retry") {
        Some("false") => false,
        _ if BILLING.iter().any(|code| body.contains(code)) => false,
        Some("true") => true,
        _ => matches!(status, 408 | 409 | 429 | 500..),
    }
}

/// `None` once the retries are spent, or if the provider asks for a longer wait than a round should make.
pub fn pause(retries: u32, headers: &HeaderMap) -> Option<Duration> {
    let asked = |name, per_second: f64| {
        Duration::try_from_secs_f64(header(headers, name)?.parse::<f64>().ok()? / per_second).ok()
    };
    let pause =
        asked("retry-after-ms", 1000.0).or_else(|| asked("retry-after", 1.0)).unwrap_or(FIRST_PAUSE * (1 << retries));
    (retries < MAX_RETRIES && pause <= LONGEST_PAUSE).then_some(pause)
}

fn header<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(headers.get(name)?.to_str().ok()?.trim())
}

#[cfg(test)]
mod tests {
    use super::*;

    fn headers(pairs: &[(&str, &str)]) -> HeaderMap {
        pairs.iter().map(|(name, value)| (name.parse().unwrap(), value.parse().unwrap())).collect()
    }

    #[test]
    fn only_what_waiting_can_cure_is_retried() {
        let none = headers(&[]);
        assert!([408, 429, 500, 529].into_iter().all(|status| may_pass(status, &none, "")));
        assert!(![302, 400, 401, 404].into_iter().any(|status| may_pass(status, &none, "")));
        assert!(!may_pass(429, &none, r#"{"error": {"code": "insufficient_quota"}}"#));
        assert!(!may_pass(500, &headers(&[("x-should-retry", "false")]), ""));
    }

    #[test]
    fn the_provider_sets_the_pause_within_limits() {
        let millis = |retries, pairs: &[_]| pause(retries, &headers(pairs)).map(|pause| pause.as_millis());
        assert_eq!([0, 1, 2, 3].map(|retries| millis(retries, &[])), [Some(500), Some(1000), Some(2000), None]);
        assert_eq!(millis(0, &[("retry-after", "7")]), Some(7000));
        assert_eq!(millis(0, &[("retry-after", "7"), ("retry-after-ms", "250")]), Some(250));
        assert_eq!(
            ["3600", "-1", "NaN"].map(|value| millis(0, &[("retry-after", value)])),
            [None, Some(500), Some(500)]
        );
    }
}
