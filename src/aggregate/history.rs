//! Downsamples any number of frames into a bounded number of slices, for charts and the replay's timeline.
//! A slice keeps the highest value of each figure, so a spike stays visible however long the history grows.

use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};
use std::time::Duration;

use jiff::Timestamp;

use crate::machine::Tier;
use crate::model::{Figure, Frame, Known, VerdictKind, is_saturated};
use crate::units::{BytesPerSec, SocketId, Unit};

/// About one slice for each pixel of a report's chart.
const DEFAULT_CAPACITY: usize = 1000;
/// Where gaps last longer than the measured time, a chart shrinks them all to this share of that time.
const SHORTENED_GAPS: f64 = 0.25;

/// A figure that is followed over time.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Lane {
    /// Every tier of every socket.
    Machine,
    Memory(Option<SocketId>, Tier),
    /// The highest share of its peak that any memory reaches.
    Utilization,
    /// The latency of the slowest node.
    Probe,
}

/// One lane in one slice.
#[derive(Clone, Copy, Debug, PartialEq)]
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

/// One interval, or several consecutive ones merged.
#[derive(Clone, Debug, PartialEq)]
pub struct Slice {
    /// The samples that end its intervals.
    pub numbers: RangeInclusive<u64>,
    pub start: Timestamp,
    pub length: Duration,
    /// A lane that is absent is unknown.
    pub levels: BTreeMap<Lane, Level>,
    /// The most serious verdict of each socket.
    pub verdicts: BTreeMap<Option<SocketId>, VerdictKind>,
    /// Some memory was saturated, even if too briefly to change the verdict.
    pub saturated: bool,
    /// Some interval was [interrupted](Frame::interrupted).
    pub interrupted: bool,
}

impl Slice {
    pub fn of(number: u64, frame: &Frame) -> Self {
        let length = frame.interval;
        let mut levels = BTreeMap::new();
        levels.extend(frame.machine_traffic().rate().map(|rate| (Lane::Machine, Level::new(rate, None, length))));
        let probe = frame.slowest_probe().filter(|_| !frame.interrupted).map(|probe| Figure::exact(probe.latency));
        levels.extend(probe.map(|latency| (Lane::Probe, Level::new(latency, None, length))));
        for socket in &frame.sockets {
            for tier in
                frame.unconfirmed_tiers(socket).filter(|tier| socket.memory(*tier).is_none() && socket.has_rates())
            {
                let nothing = Figure::exact(BytesPerSec(0.0));
                levels.insert(Lane::Memory(socket.id, tier), Level::new(nothing, Some(nothing), length));
            }
            for memory in socket.memories.iter().filter(|memory| !memory.suspect) {
                let level = memory.rate.seen().map(|rate| Level::new(rate, memory.rate.read, length));
                levels.extend(level.map(|level| (Lane::Memory(socket.id, memory.tier), level)));
            }
        }
        let memories = || frame.sockets.iter().flat_map(|socket| &socket.memories).filter(|memory| !memory.suspect);
        let fullest = memories().filter_map(|memory| memory.utilization).max_by(|a, b| a.get().total_cmp(&b.get()));
        levels.extend(fullest.map(|share| (Lane::Utilization, Level::new(share, None, length))));
        let verdicts = frame.sockets.iter().filter_map(|socket| Some((socket.id, socket.verdict.as_ref()?.kind)));
        Self {
            numbers: number..=number,
            start: frame.time.checked_sub(length).unwrap_or(frame.time),
            length,
            levels,
            saturated: memories().any(is_saturated)
                || verdicts.clone().any(|(_, kind)| kind == VerdictKind::BandwidthBound),
            verdicts: verdicts.collect(),
            interrupted: frame.interrupted,
        }
    }

    pub fn highest(&self, lane: Lane) -> Option<f64> {
        Some(self.levels.get(&lane)?.highest)
    }

    pub fn is_gap(&self) -> bool {
        self.levels.is_empty()
    }

    fn absorb(&mut self, next: &Self) {
        self.numbers = *self.numbers.start()..=*next.numbers.end();
        self.length = self.length.saturating_add(next.length);
        for (&lane, &level) in &next.levels {
            self.levels.entry(lane).and_modify(|held| *held = held.merged(level)).or_insert(level);
        }
        for (&socket, &kind) in &next.verdicts {
            self.verdicts.entry(socket).and_modify(|held| *held = kind.min(*held)).or_insert(kind);
        }
        self.saturated |= next.saturated;
        self.interrupted |= next.interrupted;
    }
}

/// Slices in order of time. Once there are too many, neighbours are merged into longer ones.
pub struct Trace {
    pub slices: Vec<Slice>,
    /// Intervals are merged up to this length. Zero while each slice is one interval.
    pub grain: Duration,
    capacity: usize,
}

impl Default for Trace {
    fn default() -> Self {
        Self::with_capacity(DEFAULT_CAPACITY)
    }
}

impl Trace {
    /// Holds at most `capacity` slices, which must be 3 or more.
    pub fn with_capacity(capacity: usize) -> Self {
        Self { slices: Vec::new(), grain: Duration::ZERO, capacity }
    }

    pub fn push(&mut self, number: u64, frame: &Frame) {
        self.push_slice(Slice::of(number, frame));
    }

    pub fn push_slice(&mut self, slice: Slice) {
        self.append(slice);
        if self.slices.len() > self.capacity {
            // Any two neighbours that stay apart are together longer than the grain. So with this grain,
            // the measured time takes at most two thirds of the capacity.
            self.merge(self.grain.max(self.measured() / (self.capacity as u32 / 3)));
            // Many long gaps keep their neighbours apart, and need a coarser grain still.
            while self.slices.len() > self.capacity * 3 / 4 {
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
        let same_gap = |last: &Slice| last.is_gap() && slice.is_gap() && last.interrupted == slice.interrupted;
        match self.slices.last_mut().filter(|last| fits(last) || same_gap(last)) {
            Some(last) => last.absorb(&slice),
            None => self.slices.push(slice),
        }
    }

    /// The slices that hold any of these frames.
    pub fn within(&self, numbers: Range<u64>) -> &[Slice] {
        let rest = &self.slices[self.slices.partition_point(|slice| *slice.numbers.end() < numbers.start)..];
        &rest[..rest.partition_point(|slice| *slice.numbers.start() < numbers.end)]
    }

    /// The slices that hold any of these frames, merged into one: a column of a chart.
    pub fn merged(&self, numbers: Range<u64>) -> Option<Slice> {
        let (first, rest) = self.within(numbers).split_first()?;
        let mut merged = first.clone();
        rest.iter().for_each(|slice| merged.absorb(slice));
        Some(merged)
    }

    /// Drops the slices that end before frame `number`.
    pub fn forget_before(&mut self, number: u64) {
        self.slices.drain(..self.slices.partition_point(|slice| *slice.numbers.end() < number));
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
