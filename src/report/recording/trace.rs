//! The course of a recording in a bounded number of slices. Each keeps its highest interval, so spikes survive.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::Duration;

use jiff::Timestamp;

use crate::machine::Tier;
use crate::model::{Figure, Frame, Known, VerdictKind};
use crate::report::summary::{has_rates, quiet_while_absent};
use crate::units::{BytesPerSec, SocketId, Unit};

/// About one for each pixel of a chart.
const MOST_SLICES: usize = 1000;
/// Gaps that outlast the measured time are together drawn as this share of it.
const SHORTENED_GAPS: f64 = 0.25;

/// A figure that is followed over time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    /// Every tier of every socket.
    Machine,
    Memory(Option<SocketId>, Tier),
    Probe,
}

/// One lane in one slice.
#[derive(Clone, Copy, Debug)]
pub struct Level {
    pub highest: f64,
    /// The reads within the highest rate, where the source tells them.
    pub read: Option<f64>,
    /// The figure times the seconds that it held.
    area: f64,
    /// The time for which it is known.
    pub known: Duration,
    pub estimated: bool,
}

impl Level {
    fn new<T: Unit>(figure: Figure<T>, read: Known<T>, known: Duration) -> Self {
        let (highest, estimated) = (figure.get(), figure.estimated);
        Self { highest, read: read.map(Figure::get), area: highest * known.as_secs_f64(), known, estimated }
    }

    fn merged(self, other: Self) -> Self {
        Self {
            area: self.area + other.area,
            known: self.known.saturating_add(other.known),
            estimated: self.estimated || other.estimated,
            ..if other.highest > self.highest { other } else { self }
        }
    }

    pub fn mean(self) -> f64 {
        self.area / self.known.as_secs_f64()
    }
}

pub struct Slice {
    /// The samples that end its intervals.
    pub numbers: RangeInclusive<u64>,
    pub start: Timestamp,
    pub length: Duration,
    /// A lane that is absent is unknown.
    pub levels: BTreeMap<Lane, Level>,
    /// The gravest of each socket.
    pub verdicts: BTreeMap<Option<SocketId>, VerdictKind>,
}

/// The traffic of all tiers and sockets. Unknown if any of them is.
pub fn machine_rate(frame: &Frame) -> Known<BytesPerSec> {
    let counted = frame.sockets.iter().flat_map(|socket| &socket.memories).filter(|memory| memory.source.is_some());
    Figure::sum(counted.map(|memory| memory.rate.seen().filter(|_| !memory.suspect)))
}

impl Slice {
    fn of(number: u64, frame: &Frame) -> Self {
        let length = frame.interval;
        let mut levels = BTreeMap::new();
        levels.extend(machine_rate(frame).map(|rate| (Lane::Machine, Level::new(rate, None, length))));
        let probe = frame.slowest_probe().filter(|_| !frame.interrupted).map(|probe| Figure::exact(probe.latency));
        levels.extend(probe.map(|latency| (Lane::Probe, Level::new(latency, None, length))));
        for socket in &frame.sockets {
            for tier in
                quiet_while_absent(frame, socket).filter(|tier| socket.memory(*tier).is_none() && has_rates(socket))
            {
                let nothing = Figure::exact(BytesPerSec(0.0));
                levels.insert(Lane::Memory(socket.id, tier), Level::new(nothing, Some(nothing), length));
            }
            for memory in socket.memories.iter().filter(|memory| !memory.suspect) {
                let level = memory.rate.seen().map(|rate| Level::new(rate, memory.rate.read, length));
                levels.extend(level.map(|level| (Lane::Memory(socket.id, memory.tier), level)));
            }
        }
        let verdicts = frame.sockets.iter().filter_map(|socket| Some((socket.id, socket.verdict.as_ref()?.kind)));
        let start = frame.time.checked_sub(length).unwrap_or(frame.time);
        Self { numbers: number..=number, start, length, levels, verdicts: verdicts.collect() }
    }

    pub fn is_gap(&self) -> bool {
        self.levels.is_empty()
    }

    fn absorb(&mut self, next: Self) {
        self.numbers = *self.numbers.start()..=*next.numbers.end();
        self.length = self.length.saturating_add(next.length);
        for (lane, level) in next.levels {
            self.levels.entry(lane).and_modify(|held| *held = held.merged(level)).or_insert(level);
        }
        for (socket, kind) in next.verdicts {
            self.verdicts.entry(socket).and_modify(|held| *held = kind.min(*held)).or_insert(kind);
        }
    }
}

#[derive(Default)]
pub struct Trace {
    pub slices: Vec<Slice>,
    /// Intervals are merged up to this length. Zero while each slice is one interval.
    pub grain: Duration,
}

impl Trace {
    pub fn push(&mut self, number: u64, frame: &Frame) {
        self.append(Slice::of(number, frame));
        if self.slices.len() > MOST_SLICES {
            // Two neighbours that stay apart are together longer than the grain, which leaves room for a third more.
            self.merge(self.grain.max(self.measured() / (MOST_SLICES as u32 / 3)));
            // Many long gaps keep their neighbours apart.
            while self.slices.len() > MOST_SLICES * 3 / 4 {
                self.merge(self.grain.saturating_mul(2).max(Duration::from_millis(1)));
            }
        }
    }

    fn merge(&mut self, grain: Duration) {
        self.grain = grain;
        std::mem::take(&mut self.slices).into_iter().for_each(|slice| self.append(slice));
    }

    fn append(&mut self, slice: Slice) {
        let fits = |last: &Slice| last.length.saturating_add(slice.length) <= self.grain;
        match self.slices.last_mut().filter(|last| fits(last) || (last.is_gap() && slice.is_gap())) {
            Some(last) => last.absorb(slice),
            None => self.slices.push(slice),
        }
    }

    pub fn length(&self) -> Duration {
        self.slices.iter().map(|slice| slice.length).fold(Duration::ZERO, Duration::saturating_add)
    }

    fn measured(&self) -> Duration {
        let measured = self.slices.iter().filter(|slice| !slice.is_gap());
        measured.map(|slice| slice.length).fold(Duration::ZERO, Duration::saturating_add)
    }

    /// What the length of a gap is multiplied by in a chart, if the gaps would take most of it.
    pub fn gap_scale(&self) -> Option<f64> {
        let (measured, gaps) = (self.measured(), self.length().saturating_sub(self.measured()));
        (gaps > measured && !measured.is_zero()).then(|| SHORTENED_GAPS * measured.div_duration_f64(gaps))
    }

    /// Each slice, and the seconds that it takes on a chart's axis.
    pub fn widths(&self) -> impl Iterator<Item = (&Slice, f64)> {
        let scale = self.gap_scale().unwrap_or(1.0);
        self.slices
            .iter()
            .map(move |slice| (slice, slice.length.as_secs_f64() * if slice.is_gap() { scale } else { 1.0 }))
    }

    pub fn width(&self) -> f64 {
        self.widths().map(|(_, width)| width).sum()
    }

    /// A lane over the whole recording.
    pub fn overall(&self, lane: Lane) -> Option<Level> {
        self.slices.iter().filter_map(|slice| slice.levels.get(&lane).copied()).reduce(Level::merged)
    }
}
