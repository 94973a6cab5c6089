//! Path patterns, with one meaning everywhere: `*` stays within a folder and `**` crosses folders.

use globset::{GlobBuilder, GlobSet, GlobSetBuilder};

pub struct Globs(GlobSet);

impl Globs {
    pub fn new(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, globset::Error> {
        Self::build(patterns, false)
    }

    /// For lists that protect files, since some file systems ignore letter case.
    pub fn ignoring_case(patterns: impl IntoIterator<Item = impl AsRef<str>>) -> Result<Self, globset::Error> {
        Self::build(patterns, true)
    }

    fn build(patterns: impl IntoIterator<Item = impl AsRef<str>>, ignore_case: bool) -> Result<Self, globset::Error> {
        let mut set = GlobSetBuilder::new();
        for pattern in patterns {
            set.add(GlobBuilder::new(pattern.as_ref()).literal_separator(true).case_insensitive(ignore_case).build()?);
        }
        set.build().map(Self)
    }

    pub fn matches(&self, path: &str) -> bool {
        self.0.is_match(path)
    }
}
