//! How much two lines have in common, by their words.

use std::collections::BTreeSet;

/// From this likeness up, one line may well be an edited form of the other.
pub const RELATED: f32 = 0.4;
/// Scripts from here on are written without spaces, so each of their characters counts as a word.
const FIRST_IDEOGRAPH: char = '\u{2e80}';
/// A longer line is compared by its start, which bounds the time that a large fix takes.
const MAX_WORDS: usize = 60;

pub struct Words<'a> {
    in_order: Vec<&'a str>,
    set: BTreeSet<&'a str>,
}

impl<'a> Words<'a> {
    pub fn of(line: &'a str) -> Self {
        let runs = line.split(|c: char| !c.is_alphanumeric());
        let in_order: Vec<_> =
            runs.flat_map(|run| run.split_inclusive(|c| c >= FIRST_IDEOGRAPH)).take(MAX_WORDS).collect();
        Self { set: in_order.iter().copied().collect(), in_order }
    }

    /// How many words both lines start with.
    pub fn shared_start(&self, other: &Self) -> usize {
        self.in_order.iter().zip(&other.in_order).take_while(|(a, b)| a == b).count()
    }

    /// From 0 to 1: the share of each line's text that the other has too, averaged.
    pub fn likeness(&self, other: &Self) -> f32 {
        let shared: usize = self.set.intersection(&other.set).map(|word| word.len()).sum();
        if shared == 0 {
            return 0.0;
        }
        (shared as f32 / self.length() as f32 + shared as f32 / other.length() as f32) / 2.0
    }

    /// How many of these words `source` has and `rival` lacks.
    pub fn taken_from(&self, source: &Self, rival: &Self) -> usize {
        self.set.intersection(&source.set).filter(|word| !rival.set.contains(*word)).count()
    }

    /// Whether this line starts as the other does, and has all of its words in their order.
    pub fn extends(&self, other: &Self) -> bool {
        let mut own = self.in_order.iter();
        self.shared_start(other) > 0 && other.in_order.iter().all(|word| own.any(|own| own == word))
    }

    pub fn count(&self) -> usize {
        self.in_order.len()
    }

    fn length(&self) -> usize {
        self.set.iter().map(|word| word.len()).sum()
    }
}

/// Whether any of `others` may be this line, as it is or edited.
pub fn has_counterpart(line: &str, others: &[&str]) -> bool {
    let words = Words::of(line);
    others.iter().any(|other| words.likeness(&Words::of(other)) >= RELATED)
}
