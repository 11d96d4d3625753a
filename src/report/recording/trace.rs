//! The course of a recording in a bounded number of slices. Each keeps its highest interval, so spikes survive.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;
use std::time::Duration;

use jiff::Timestamp;

use crate::machine::Tier;
use crate::model::{Figure, Frame, Known, VerdictKind};
use crate::units::{BytesPerSec, SocketId, Unit};

/// About one for each pixel of a chart.
const MOST_SLICES: usize = 1000;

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
            // Such a tier is left out of frames until it carries something, so it is known to be quiet.
            let infos = frame.layout.memories.iter().filter(|info| info.unconfirmed && info.socket == socket.id);
            for info in infos.filter(|info| socket.memory(info.tier).is_none() && !frame.interrupted) {
                let nothing = Figure::exact(BytesPerSec(0.0));
                levels.insert(Lane::Memory(socket.id, info.tier), Level::new(nothing, Some(nothing), length));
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
            self.grain = self.length() / (MOST_SLICES as u32 / 3);
            std::mem::take(&mut self.slices).into_iter().for_each(|slice| self.append(slice));
        }
    }

    fn append(&mut self, slice: Slice) {
        match self.slices.last_mut().filter(|last| last.length.saturating_add(slice.length) <= self.grain) {
            Some(last) => last.absorb(slice),
            None => self.slices.push(slice),
        }
    }

    pub fn length(&self) -> Duration {
        self.slices.iter().map(|slice| slice.length).fold(Duration::ZERO, Duration::saturating_add)
    }

    /// A lane over the whole recording.
    pub fn overall(&self, lane: Lane) -> Option<Level> {
        self.slices.iter().filter_map(|slice| slice.levels.get(&lane).copied()).reduce(Level::merged)
    }
}
