//! What the words of a comment say about its fix. They only settle cases that the code leaves in doubt.

use crate::line::has_words;

const ADDING: [&str; 8] = ["add", "adding", "include", "including", "insert", "missing", "lacks", "omits"];
const DIRECTIONS: [&str; 6] = ["out of", "outside", "after the", "into the", "inside the", " level"];
const PLACES: [&str; 5] =
    ["out of the loop", "outside the loop", "outside of the loop", "after the loop", "outside the block"];

pub struct Wording<'a> {
    text: &'a str,
    lowercase: String,
}

impl<'a> Wording<'a> {
    pub fn of(text: &'a str) -> Self {
        Self { text, lowercase: text.to_lowercase() }
    }

    /// The code between its backticks.
    pub fn quotes(&self) -> impl Iterator<Item = &'a str> {
        self.text.split('`').skip(1).step_by(2).filter(|quote| has_words(quote))
    }

    pub fn asks_to_add(&self) -> bool {
        self.has_word(&ADDING)
    }

    /// Whether it asks for code to go to another depth.
    pub fn asks_to_move(&self) -> bool {
        self.has_phrase(&["indent", "dedent"])
            || self.has_phrase(&PLACES)
            || self.has_word(&["move", "moved", "moving", "hoist"]) && self.has_phrase(&DIRECTIONS)
    }

    fn has_word(&self, words: &[&str]) -> bool {
        self.lowercase.split(|c: char| !c.is_alphanumeric()).any(|word| words.contains(&word))
    }

    fn has_phrase(&self, phrases: &[&str]) -> bool {
        phrases.iter().any(|phrase| self.lowercase.contains(phrase))
    }
}
