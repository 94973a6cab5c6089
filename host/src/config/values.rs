//! Values that are not written the way serde would write them.

use std::time::Duration;

use serde::{Deserialize, Deserializer, Serializer};

pub fn number_or_text<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<String>, D::Error> {
    match toml::Value::deserialize(deserializer)? {
        toml::Value::Integer(number) => Ok(Some(number.to_string())),
        toml::Value::String(text) => Ok(Some(text.trim().into())),
        _ => Err(serde::de::Error::custom("expected a number or a string")),
    }
}

pub fn duration<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Duration, D::Error> {
    let value = toml::Value::deserialize(deserializer)?;
    let parsed =
        value.as_str().and_then(|text| text.to_lowercase().parse::<jiff::SignedDuration>().ok()?.try_into().ok());
    parsed
        .filter(|duration| *duration <= Duration::from_hours(24 * 365))
        .ok_or_else(|| serde::de::Error::custom(format!("{value} is no duration such as \"90s\", \"15m\" or \"2h\"")))
}

pub fn spelt<S: Serializer>(duration: &Duration, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(&format_args!("{:#}", jiff::SignedDuration::try_from(*duration).unwrap_or_default()))
}
