//! Tells a new cause of a gap or a warning from one that has been heard of, in bounded memory.

use std::collections::HashMap;

use crate::sample::Metric;
use crate::units::SocketId;

/// For each figure and socket.
const MOST_CAUSES: usize = 8;

/// Texts that differ only in their numbers are one cause: a rate changes, and each channel has the same fault.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Causes(HashMap<(Metric, Option<SocketId>), Vec<String>>);

impl Causes {
    /// Whether it is new.
    pub fn insert(&mut self, figure: Metric, socket: Option<SocketId>, text: &str) -> bool {
        let words = || text.chars().filter(|letter| !letter.is_ascii_digit());
        let known = self.0.entry((figure, socket)).or_default();
        let new = known.len() < MOST_CAUSES && !known.iter().any(|cause| cause.chars().eq(words()));
        known.extend(new.then(|| words().collect()));
        new
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_words_are_a_new_cause_up_to_a_limit_and_other_numbers_are_not() {
        let mut causes = Causes::default();
        let mut is_new = |text: &str| causes.insert(Metric::Dram, None, text);
        assert_eq!(["imc_1 stepped back", "imc_12 stepped back", "suspended"].map(&mut is_new), [true, false, true]);
        assert_eq!((1..100).filter(|length| is_new(&"x".repeat(*length))).count(), MOST_CAUSES - 2);
    }
}
