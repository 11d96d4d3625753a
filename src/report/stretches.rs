//! The stretches of time in which the machine was busiest, and who ran in them.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, RangeInclusive};

use anyhow::Result;
use jiff::Timestamp;

use super::table::NO_BREAK;
use crate::aggregate::history::{Lane, Trace};
use crate::aggregate::{Headlines, Histogram, MIN_RATED_INTERVAL, Total};
use crate::model::{Figure, Frame, FrameStream, LOOKBACK};
use crate::text::{end_of, listed, or_dash};
use crate::timeline::Timeline;
use crate::units::{BytesPerSec, Share};

const MAX_STRETCHES: usize = 5;
/// A load is steady if its mean is this close to its highest rate.
const STEADY: f64 = 0.85;
const MAX_NAMED: usize = 3;
const MAX_WORKLOAD_CHARS: usize = 36;
/// When a stretch has seen twice this many processes, it forgets all but the heaviest.
const PROCESSES_KEPT: usize = 256;
/// A process below this share of the heaviest is not worth naming.
const WORTH_NAMING: f64 = 0.02;

#[derive(Default)]
pub struct Busiest {
    /// The rate from which an interval is busy.
    pub threshold: BytesPerSec,
    /// The load hardly changed, so all of it is one stretch.
    pub steady: bool,
    /// By the bytes moved above the threshold, most first.
    pub stretches: Vec<Stretch>,
}

#[derive(Default)]
pub struct Stretch {
    pub start: Timestamp,
    pub moved: Total,
    pub rates: Histogram,
    excess: f64,
    pub headlines: Headlines,
    /// Whether the amounts below are bytes. If not, they are seconds on a CPU.
    pub attributed: bool,
    /// By a name such as `java (291) in shop/pg-0`.
    pub processes: BTreeMap<String, f64>,
    /// The traffic that no process's fills explain.
    pub unattributed: Total,
    /// The seconds for which processes were recorded.
    watched: f64,
}

impl Busiest {
    /// Reads the busy parts of the timeline again: only the whole of it tells what busy is.
    pub fn find(timeline: &mut dyn Timeline, trace: &Trace) -> Result<Self> {
        let Some(overall) = trace.overall(Lane::Machine).filter(|level| level.highest > 0.0) else {
            return Ok(Self::default());
        };
        let steady = overall.mean() >= STEADY * overall.highest;
        // The cap makes a plateau one stretch, and not a list of its ripples.
        let busy = (overall.mean() + (overall.highest - overall.mean()) / 4.0).min(overall.highest * 0.8);
        let threshold = if steady { 0.0 } else { busy };
        let mut busiest = Self { threshold: BytesPerSec(threshold), steady, stretches: Vec::new() };
        let mut parts = busy_parts(trace, threshold);
        if steady {
            parts = parts.into_iter().reduce(|first, last| *first.start()..=*last.end()).into_iter().collect();
        }
        for numbers in parts {
            busiest.scan(timeline, numbers)?;
        }
        Ok(busiest)
    }

    fn scan(&mut self, timeline: &mut dyn Timeline, numbers: RangeInclusive<u64>) -> Result<()> {
        let (mut stream, mut open) = (FrameStream::exact_from(*numbers.start()), None);
        let from = stream.next().max(timeline.range()?.start);
        timeline.read(from, &mut |number, sample| {
            let frame = stream.push(number, sample);
            if let Some(frame) = frame.filter(|frame| numbers.contains(&number) && frame.interval >= MIN_RATED_INTERVAL)
            {
                match frame.machine_traffic().rate().filter(|rate| rate.value >= self.threshold) {
                    Some(rate) => open.get_or_insert_with(|| Stretch::from(&frame)).add(&frame, rate, self.threshold),
                    None if self.steady => {}
                    None => self.keep(open.take()),
                }
            }
            if number < *numbers.end() { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        self.keep(open);
        Ok(())
    }

    fn keep(&mut self, stretch: Option<Stretch>) {
        let Some(stretch) = stretch else { return };
        let rank = self.stretches.partition_point(|kept| kept.excess >= stretch.excess);
        self.stretches.insert(rank, stretch);
        if self.stretches.len() > MAX_STRETCHES {
            // The stretch with the highest interval stays, however short it is.
            let highest = |stretch: &Stretch| stretch.rates.highest().map(Figure::get);
            let (others, last) = self.stretches.split_at(MAX_STRETCHES);
            let last_stays = others.iter().all(|other| highest(other) < highest(&last[0]));
            self.stretches.remove(MAX_STRETCHES - usize::from(last_stays));
        }
    }
}

/// The samples of the slices that reach the threshold. Parts that are close are joined, as each needs a lead-in.
fn busy_parts(trace: &Trace, threshold: f64) -> Vec<RangeInclusive<u64>> {
    let mut parts: Vec<RangeInclusive<u64>> = Vec::new();
    for slice in &trace.slices {
        if slice.levels.get(&Lane::Machine).is_some_and(|level| level.highest >= threshold) {
            let near = parts.pop_if(|last| slice.numbers.start().saturating_sub(*last.end()) <= LOOKBACK);
            parts.push(*near.as_ref().unwrap_or(&slice.numbers).start()..=*slice.numbers.end());
        }
    }
    parts
}

impl Stretch {
    fn from(first: &Frame) -> Self {
        let attributed = first.processes.as_ref().is_some_and(|processes| processes.attributed);
        Self { start: first.time.checked_sub(first.interval).unwrap_or(first.time), attributed, ..Self::default() }
    }

    fn add(&mut self, frame: &Frame, rate: Figure<BytesPerSec>, threshold: BytesPerSec) {
        let seconds = frame.interval.as_secs_f64();
        self.moved.add(Some(rate.map(|rate| rate * seconds)), frame.interval);
        self.rates.add(Some(rate.map(|rate| rate)), frame.interval);
        self.excess += (rate.value - threshold).0 * seconds;
        self.headlines.push(frame);
        self.add_processes(frame, seconds);
    }

    fn add_processes(&mut self, frame: &Frame, seconds: f64) {
        let Some(listed) = frame.processes.as_ref().filter(|listed| listed.attributed || !self.attributed) else {
            return;
        };
        if listed.attributed && !self.attributed {
            (self.attributed, self.processes, self.watched) = (true, BTreeMap::new(), 0.0);
        }
        self.watched += seconds;
        self.unattributed.add(listed.unattributed.map(|rate| rate.map(|rate| rate * seconds)), frame.interval);
        for process in &listed.processes {
            let rate = if self.attributed { process.traffic.map(Figure::get) } else { process.cpu.map(Figure::get) };
            let place = process.workload().map(|workload| format!(" in {}", end_of(workload, MAX_WORKLOAD_CHARS)));
            let name = format!("{} ({}){}", process.name, or_dash(process.pid), place.unwrap_or_default());
            *self.processes.entry(name).or_default() += rate.unwrap_or(0.0) * seconds;
        }
        if self.processes.len() > 2 * PROCESSES_KEPT {
            let kept = self.heaviest().into_iter().take(PROCESSES_KEPT);
            self.processes = kept.map(|(process, amount)| (process.clone(), amount)).collect();
        }
    }

    fn heaviest(&self) -> Vec<(&String, f64)> {
        let mut processes: Vec<_> = self.processes.iter().map(|(process, amount)| (process, *amount)).collect();
        processes.sort_by(|a, b| b.1.total_cmp(&a.1));
        processes
    }

    /// `solver (812) ~41.0 GB/s, backup (77) ~2.1 GB/s`, or by CPU time where traffic is not attributed.
    pub fn top_processes(&self) -> Option<String> {
        let heaviest = self.heaviest();
        let least = heaviest.first().filter(|(_, amount)| *amount > 0.0)?.1 * WORTH_NAMING;
        let named = heaviest.iter().take(MAX_NAMED).filter(|(_, amount)| *amount >= least).map(|(name, amount)| {
            match self.attributed {
                true => format!("{name} {}", Figure::estimate(BytesPerSec(amount / self.watched))),
                false => format!("{name} {} CPU", Share(amount / self.watched)),
            }
        });
        // A line breaks between processes, and not within one.
        Some(listed(named.map(|process| process.replace(' ', NO_BREAK))))
    }
}
