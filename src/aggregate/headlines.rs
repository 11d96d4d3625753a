//! Which headline a stretch of time deserves.

use std::collections::BTreeMap;
use std::time::Duration;

use jiff::Timestamp;

use crate::model::{Diagnosis, Frame, Headline};

/// A limit leads once it held for this share of the time, or for this long, however quiet the rest was.
const NOTABLE_SHARE: f64 = 0.1;
const NOTABLE_TIME: Duration = Duration::from_secs(60);

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Headlines {
    by_verdict: BTreeMap<Option<Diagnosis>, Spell>,
    /// The time that was measured in the ordinary way.
    pub measured: Duration,
}

/// All the time in one verdict.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Spell {
    /// That of one interval, from the later half of the time, when the load has settled.
    pub headline: Headline,
    /// The end of that interval.
    pub at: Timestamp,
    pub time: Duration,
    /// The time so far when `headline` was taken.
    taken_at: Duration,
}

impl Headlines {
    pub fn push(&mut self, frame: &Frame) {
        if !frame.interrupted {
            self.add(&frame.headline, frame);
        }
    }

    pub fn add(&mut self, headline: &Headline, frame: &Frame) {
        self.measured = self.measured.saturating_add(frame.interval);
        let spell = self.by_verdict.entry(headline.verdict).or_default();
        spell.time = spell.time.saturating_add(frame.interval);
        if spell.taken_at.is_zero() || (!headline.held && spell.time / 2 >= spell.taken_at) {
            (spell.headline, spell.at, spell.taken_at) = (headline.clone(), frame.time, spell.time);
        }
    }

    /// The verdict that held longest. Time without one does not count, as a phase has none until every event has had a turn.
    pub fn commonest(&self) -> Option<&Spell> {
        self.by_verdict.values().max_by_key(|spell| (spell.headline.verdict.is_some(), spell.time))
    }

    /// The limit that held longest, if that was long enough to matter, or else whatever held longest.
    pub fn main(&self) -> Option<&Spell> {
        let notable = self.measured.mul_f64(NOTABLE_SHARE).min(NOTABLE_TIME);
        let longest_limit = self.limits().max_by_key(|spell| spell.time).filter(|spell| spell.time >= notable);
        longest_limit.or_else(|| self.by_verdict.values().max_by_key(|spell| spell.time))
    }

    /// The time without a verdict, if there is enough of it to matter.
    pub fn undecided(&self) -> Option<&Spell> {
        self.by_verdict.get(&None).filter(|spell| spell.time >= self.measured.mul_f64(NOTABLE_SHARE))
    }

    pub fn limits(&self) -> impl Iterator<Item = &Spell> {
        self.by_verdict.values().filter(|spell| spell.headline.verdict.is_some_and(Diagnosis::is_limit))
    }
}
