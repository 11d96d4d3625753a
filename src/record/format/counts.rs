//! Running counts, stored as how far each one's step is from the step that was expected.
//!
//! Word 0 is the monotonic clock, and the sample's readings follow. A word's guide is an earlier word that tends to
//! move with it: a step is expected to change by the same factor as its guide's step did.

use std::collections::HashMap;

use super::bits::{BitReader, BitWriter, Width};
use crate::sample::{Layout, Place, Quantity};

/// For each word, how many words back its guide is, or 0 for none.
pub fn choose_guides(layout: &Layout) -> Vec<u32> {
    let mut guides = vec![0];
    let mut add = |guide: Option<u32>| {
        let word = guides.len() as u32;
        guides.push(guide.map_or(0, |guide| word - guide));
        word
    };
    let mut last_clock = 0;
    let mut last_channel = HashMap::new();
    let mut last_cycles = HashMap::new();
    for group in &layout.groups {
        let _generation = add(None);
        let enabled = add(Some(last_clock));
        let mut pace = add(Some(enabled));
        if group.refused.is_some() {
            group.series.iter().for_each(|_| _ = add(None));
            continue;
        }
        last_clock = enabled;
        for series in &group.series {
            match (series.place, series.quantity) {
                (place, Quantity::Cycles) => {
                    pace = add(last_cycles.get(&place).copied().or(Some(pace)));
                    last_cycles.insert(place, pace);
                }
                // Interleaving gives a socket's channels much the same traffic.
                (Place::Channel(socket, tier, _), quantity) if quantity != Quantity::Clock => {
                    let kind = (socket, tier, quantity, &series.event);
                    let word = add(last_channel.get(&kind).copied().or(Some(pace)));
                    last_channel.insert(kind, word);
                }
                _ => _ = add(Some(pace)),
            }
        }
    }
    guides
}

#[derive(Clone, Copy, Default)]
struct Track {
    total: u64,
    step: i64,
    step_before: i64,
    guide: u32,
    width: Width,
}

/// What both the writer and the reader know of each word since the key sample.
pub struct Counts {
    tracks: Vec<Track>,
}

impl Counts {
    /// No guide may lie before word 0.
    pub fn new(guides: &[u32]) -> Self {
        Self { tracks: guides.iter().map(|&guide| Track { guide, ..Track::default() }).collect() }
    }

    #[inline]
    fn expected(&self, word: usize) -> u64 {
        let own = &self.tracks[word];
        let guide = &self.tracks[word - own.guide as usize];
        let step = match guide.step_before {
            before if before == 0 || own.guide == 0 => own.step,
            // What the last arm gives for a word that keeps pace with its guide, as most clocks do.
            before if before == own.step && guide.step.unsigned_abs() < 1 << f64::MANTISSA_DIGITS => guide.step,
            before => (own.step as f64 / before as f64 * guide.step as f64) as i64,
        };
        own.total.wrapping_add_signed(step)
    }

    #[inline]
    fn advance(&mut self, word: usize, total: u64) {
        let track = &mut self.tracks[word];
        track.step_before = track.step;
        track.step = total.wrapping_sub(track.total) as i64;
        track.total = total;
    }

    pub fn write(&mut self, uptime_ns: u64, readings: &[u64], bits: &mut BitWriter) {
        for (word, &total) in [uptime_ns].iter().chain(readings).enumerate() {
            bits.signed(total.wrapping_sub(self.expected(word)) as i64, &mut self.tracks[word].width);
            self.advance(word, total);
        }
    }

    /// The monotonic clock, and the readings.
    pub fn read(&mut self, bits: &mut BitReader) -> Option<(u64, Vec<u64>)> {
        for word in 0..self.tracks.len() {
            let surprise = bits.signed(&mut self.tracks[word].width)?;
            self.advance(word, self.expected(word).wrapping_add_signed(surprise));
        }
        let (clock, readings) = self.tracks.split_first()?;
        Some((clock.total, readings.iter().map(|track| track.total).collect()))
    }
}
