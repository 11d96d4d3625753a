//! The verdicts that need no counters: from the kernel's memory pressure, and from the latency probe.

use std::collections::VecDeque;
use std::time::Duration;

use crate::model::{Diagnosis, Figure, Frame, Headline, Known, Probe};
use crate::units::{Nanoseconds, Share};

/// The medians are over this long, so that one slow interval is no verdict.
const WINDOW: Duration = Duration::from_secs(5);
/// At short intervals the window ends here, well within what a frame may look back.
const MAX_INTERVALS: usize = 50;
/// The share of time that tasks lose from which memory is short.
const PRESSURE: f64 = 0.1;
/// Memory is slow from this many times the probe's idle latency.
pub const SLOW_MEMORY: f64 = 1.5;
const MIN_READINGS: usize = 3;
/// Steal time from which the host is taken to be crowded.
const CROWDED: f64 = 0.05;
/// A cgroup this full is what causes the pressure.
const AT_LIMIT: f64 = 0.9;

/// The last few intervals, newest first.
#[derive(Default)]
pub struct SystemTrend(VecDeque<Reading>);

struct Reading {
    interval: Duration,
    pressure_some: Known<Share>,
    pressure_full: Known<Share>,
    /// That of the node that is furthest above its idle latency.
    probe: Option<Probe>,
}

fn slowdown(probe: &Probe) -> f64 {
    probe.idle.map_or(0.0, |idle| probe.latency / idle.value)
}

impl SystemTrend {
    pub fn push(&mut self, frame: &Frame) {
        let probe = frame.probes.iter().copied().max_by(|a, b| slowdown(a).total_cmp(&slowdown(b)));
        let (pressure_some, pressure_full) = (frame.system.pressure_some, frame.system.pressure_full);
        self.0.push_front(Reading { interval: frame.interval, pressure_some, pressure_full, probe });
        self.0.truncate(MAX_INTERVALS);
    }

    /// The known values of the window, lowest first.
    fn sorted<T>(&self, value: impl Fn(&Reading) -> Option<T>, key: impl Fn(&T) -> f64) -> Vec<T> {
        let window = self.0.iter().scan(Duration::ZERO, |age, reading| {
            (std::mem::replace(age, age.saturating_add(reading.interval)) < WINDOW).then_some(reading)
        });
        let mut values: Vec<_> = window.filter_map(value).collect();
        values.sort_by(|a, b| key(a).total_cmp(&key(b)));
        values
    }

    fn pressure(&self, of: impl Fn(&Reading) -> Known<Share>) -> Known<Share> {
        let shares = self.sorted(of, |share| share.get());
        shares.get(shares.len().checked_sub(1)? / 2).copied()
    }

    /// The median reading, once there are enough.
    fn probe(&self) -> Option<(Nanoseconds, Figure<Nanoseconds>)> {
        let probes = self.sorted(|reading| reading.probe, slowdown);
        let median = probes.get(probes.len() / 2).filter(|_| probes.len() >= MIN_READINGS)?;
        // An estimated idle latency falls as lower readings come, so only the newest matches the rest of the screen.
        let newest = self.0.iter().filter_map(|reading| reading.probe).find(|probe| probe.node == median.node)?;
        Some((median.latency, newest.idle?))
    }

    /// All tasks stand still for lack of memory, which outweighs any wait for the bus.
    pub(super) fn is_thrashing(&self) -> bool {
        self.pressure(|reading| reading.pressure_full).is_some_and(|share| share.get() >= PRESSURE)
    }

    pub(super) fn shortage(&self, frame: &Frame) -> Option<Headline> {
        let lost = self.pressure(|reading| reading.pressure_some).filter(|share| share.get() >= PRESSURE)?;
        let system = &frame.system;
        let swapped = system.swap_ins.filter(|pages| pages.get() >= 1.0);
        let swapping = swapped.map(|pages| format!(", and pages come back from swap at {pages}")).unwrap_or_default();
        let advice = match system.cgroup_used.zip(system.cgroup_limit) {
            Some((used, limit)) if used / limit >= AT_LIMIT => {
                format!("raise this cgroup's limit of {limit} (memory.max), or use less memory")
            }
            _ => "find the largest processes with `memtop --pane processes --sort resident`, or add memory".to_owned(),
        };
        let evidence = format!("tasks lose {lost} of their time to reclaim and paging{swapping}");
        Some(Headline::of_machine(Some(Diagnosis::MemoryShort), evidence, Some(advice)))
    }

    pub(super) fn slowdown(&self, frame: &Frame, stall: Known<Share>) -> Option<Headline> {
        let (latency, idle) = self.probe().filter(|(latency, idle)| *latency / idle.value >= SLOW_MEMORY)?;
        let stolen = frame.system.steal.filter(|share| share.get() >= CROWDED);
        let steal = stolen.map(|share| format!(", and the host steals {share} of the CPU time")).unwrap_or_default();
        let stall = stall.map(|stall| format!("; CPUs wait for it {stall} of the time")).unwrap_or_default();
        let evidence =
            format!("a load from memory takes {latency}, against {idle} when it is quiet here{steal}{stall}");
        let advice = match frame.layout.machine.processor.hypervisor {
            true => "pause your own heavy jobs; if it stays slow, a neighbour is the cause, so move to another host",
            false => "pause the heaviest processes one by one, and watch the latency",
        };
        Some(Headline::of_machine(Some(Diagnosis::SlowMemory), evidence, Some(advice.to_owned())))
    }

    /// What the probe and the kernel show while nothing is amiss.
    pub(super) fn all_clear(&self) -> Vec<String> {
        let latency = self.probe().map(|(latency, idle)| match idle.estimated {
            true => format!("a load from memory takes {latency}, near the lowest seen, {idle}"),
            false => format!("a load from memory takes {latency}, near its idle {idle}"),
        });
        let pressure = self.pressure(|reading| reading.pressure_some).map(|_| "memory is not short".to_owned());
        latency.into_iter().chain(pressure).collect()
    }
}
