//! Holds a tier's traffic against its peak, and against what its wires and clock allow.

use std::borrow::Cow;

use super::index::tier_ceiling;
use super::interval::Interval;
use super::{Channel, Figure, Known, Memory, Peak, PeakSource, Traffic};
use crate::machine::Tier;
use crate::peak::MeasuredPeak;
use crate::sample::{Caveat, MemoryInfo, Metric, ModuleLimits, Problem, Quantity, Source};
use crate::units::{BytesPerSec, MegaTransfers, PerSec, Share};

/// Allows for the time between reading a counter and reading its clock.
const TOLERANCE: f64 = 1.1;
/// Below this share of its peak a channel may be in self-refresh, where its clock stops.
const MAY_SLEEP: f64 = 0.02;
/// No memory that memtop knows runs slower, so a clock that gives less has been asleep.
const MIN_SPEED: MegaTransfers = MegaTransfers(750.0);

/// Fills in the speed, the peaks and the utilizations, and returns what cannot be right.
pub fn apply(memory: &mut Memory, interval: &Interval, info: &MemoryInfo) -> Vec<Caveat> {
    let clocks: Vec<Option<MegaTransfers>> = interval
        .channels(info.socket, info.tier)
        .map(|counters| {
            let ticks: Figure<PerSec> = counters.clock(Quantity::Clock, Quantity::Clock)?;
            Some(MegaTransfers(ticks.get() * info.rating.transfers_per_clock? / 1e6))
        })
        .collect();
    let clocked =
        clocks.iter().flatten().copied().filter(|speed| *speed >= MIN_SPEED).max_by(|a, b| a.0.total_cmp(&b.0));
    // Some firmware states megahertz, which is half the transfers.
    let halved = info.rating.speed.zip(clocked).filter(|(stated, clocked)| (*clocked / *stated - 2.0).abs() < 0.04);
    memory.speed = if halved.is_some() { clocked } else { info.rating.speed.or(clocked) };
    // CXL ports lead to devices of any kind, so they have no equal parts of the peak.
    memory.fitted = fitted(memory, info).filter(|_| info.tier != Tier::Cxl);
    let channel_peak = match info.tier {
        Tier::Pmm => info.rating.module_limits.map(|limits| limits.read),
        _ => info.rating.channel_peak.or(memory.speed.map(MegaTransfers::channel_peak)),
    };
    memory.theoretical_peak = channel_peak.zip(memory.fitted).map(|(peak, fitted)| peak * fitted as f64);
    let odd_clock = check_clocks(memory, info.rating.speed.and(memory.speed), &clocks);

    if let Some(ceiling) = Ceiling::choose(memory, interval, info) {
        // An idle controller's clock stops now and then, so a speed that is read from it may be low.
        let unsure = memory.speed != info.rating.speed || odd_clock.is_some();
        ceiling.apply(memory, unsure && ceiling.source() == PeakSource::Theoretical);
    }
    let wires = match info.tier {
        Tier::Hbm => info.rating.channel_peak,
        _ => fastest(memory.speed, clocked).map(MegaTransfers::channel_peak),
    };
    let caveat = |figure, problem| Caveat::of(figure, info.socket, &problem);
    let mut caveats = Vec::new();
    if info.source == Source::Import {
        caveats.extend(check_against_peak(memory, interval, info).map(|it| caveat(Metric::of_tier(info.tier), it)));
    } else if info.source == Source::Controller {
        let too_fast = check_wires(memory, wires).or_else(|| check_limit(memory, interval, info));
        caveats.extend(too_fast.into_iter().chain(odd_clock).map(|it| caveat(Metric::of_tier(info.tier), it)));
        let correction = halved.map(|(stated, clocked)| Problem::speed_in_megahertz(clocked, stated));
        caveats.extend(correction.map(|problem| caveat(Metric::Utilization, problem)));
    }
    let low_peak = memory.peak.filter(|_| exceeds_given_peak(memory, TOLERANCE) && !memory.suspect);
    caveats.extend(low_peak.map(|peak| caveat(Metric::Utilization, Problem::peak_too_low(peak.rate))));
    caveats
}

/// Whether the traffic is more than so many times the peak that the user gave.
pub fn exceeds_given_peak(memory: &Memory, times: f64) -> bool {
    memory.peak.is_some_and(|peak| peak.source == PeakSource::Given)
        && memory.utilization.is_some_and(|share| share.get() > times)
}

fn fastest(a: Option<MegaTransfers>, b: Option<MegaTransfers>) -> Option<MegaTransfers> {
    a.into_iter().chain(b).max_by(|a, b| a.0.total_cmp(&b.0))
}

/// Traffic is better evidence than the firmware's labels, once there has been enough of it.
fn fitted(memory: &Memory, info: &MemoryInfo) -> Option<usize> {
    let carrying = memory.channels.iter().filter(|channel| !channel.silent).count();
    let has_moved = |channel: &Channel| channel.so_far.total.is_some_and(|bytes| bytes.get() > 0.0);
    let told = memory.channels.iter().all(|channel| channel.silent || has_moved(channel));
    match (memory.channels.len(), told) {
        (0, _) => info.rating.fitted,
        // A persistent module that is not interleaved may be fitted and unused.
        (all, true) if info.tier == Tier::Pmm => info.rating.fitted.map(|fitted| fitted.min(all)).max(Some(carrying)),
        (_, true) => Some(carrying),
        (_, false) => info.rating.fitted.or(Some(carrying)),
    }
    .filter(|fitted| *fitted > 0)
}

enum Ceiling<'a> {
    Fixed(BytesPerSec, PeakSource),
    Calibrated(Cow<'a, MeasuredPeak>),
    /// All modules' limits together, or the firmware's claim.
    Published(ModuleLimits),
}

impl<'a> Ceiling<'a> {
    fn choose(memory: &Memory, interval: &'a Interval, info: &MemoryInfo) -> Option<Self> {
        let given = interval.layout.given_peak(info.socket, info.tier).map(|rate| Self::Fixed(rate, PeakSource::Given));
        let measured = || interval.layout.measured_peak(info.socket, info.tier).map(Self::Calibrated);
        let published = || {
            let (limits, modules) = (info.rating.module_limits?, memory.fitted? as f64);
            Some(Self::Published(ModuleLimits { read: limits.read * modules, write: limits.write * modules }))
        };
        let theoretical = || memory.theoretical_peak.map(|rate| Self::Fixed(rate, PeakSource::Theoretical));
        given.or_else(measured).or_else(published).or(info.rating.claimed.map(Self::Published)).or_else(theoretical)
    }

    fn source(&self) -> PeakSource {
        match self {
            Self::Fixed(_, source) => *source,
            Self::Calibrated(_) => PeakSource::Calibrated,
            Self::Published(_) => PeakSource::Theoretical,
        }
    }

    /// Where the calibration does not tell, a machine without controller counters is taken to be a small guest.
    fn is_core_limited(&self, memory: &Memory) -> bool {
        let is_guest = memory.source == Some(crate::sample::Source::Cores);
        matches!(self, Self::Calibrated(measured) if !measured.fills_memory().unwrap_or(!is_guest))
    }

    fn highest(&self) -> Option<BytesPerSec> {
        match self {
            Self::Fixed(rate, _) => Some(*rate),
            Self::Calibrated(measured) => measured.highest(),
            Self::Published(limits) => Some(limits.read),
        }
    }

    fn at_mix(&self, rate: &Traffic<BytesPerSec>) -> Option<BytesPerSec> {
        let reads: Figure<Share> = rate.read?.with(rate.total?, |read, total| read / total)?;
        match self {
            Self::Fixed(..) => None,
            Self::Calibrated(measured) => measured.at_mix(reads.value),
            // A module's time is shared between its reads and its slower writes.
            Self::Published(limits) => {
                Some(BytesPerSec(1.0 / (reads.get() / limits.read.0 + (1.0 - reads.get()) / limits.write.0)))
            }
        }
    }

    fn apply(&self, memory: &mut Memory, inferred: bool) {
        let Some(highest) = self.highest() else { return };
        let utilization = |rate: &Traffic<BytesPerSec>, parts: usize| -> Known<Share> {
            let peak = Figure::new(self.at_mix(rate).unwrap_or(highest), inferred);
            rate.seen()?.with(peak, |seen, peak| seen * parts as f64 / peak)
        };
        memory.peak = Some(Peak {
            rate: highest,
            source: self.source(),
            at_mix: self.at_mix(&memory.rate),
            core_limited: self.is_core_limited(memory),
        });
        memory.utilization = utilization(&memory.rate, 1);
        let some_unused = memory.fitted > Some(memory.channels.iter().filter(|channel| !channel.silent).count());
        for channel in memory.channels.iter_mut().filter(|channel| !channel.silent || some_unused) {
            channel.utilization = memory.fitted.and_then(|fitted| utilization(&channel.rate, fitted));
        }
    }
}

fn check_wires(memory: &mut Memory, wires: Option<BytesPerSec>) -> Option<Problem> {
    // A peak that was given or measured shows that the firmware understates the speed.
    let known = memory.peak.zip(memory.fitted).map_or(0.0, |(peak, fitted)| peak.rate.0 / fitted as f64);
    let limit = BytesPerSec(wires?.0.max(known));
    let above = |rate: &Traffic<BytesPerSec>, channels: usize| {
        rate.seen().is_some_and(|seen| seen.get() > limit.0 * channels as f64 * TOLERANCE)
    };
    memory.channels.iter_mut().for_each(|channel| channel.suspect = above(&channel.rate, 1));
    let culprit = memory.channels.iter().find(|channel| channel.suspect);
    let tier = memory.tier.label();
    let (what, rate, limit) = match (culprit, memory.fitted) {
        (Some(channel), _) => (format!("{tier} channel {}", channel.id), channel.rate.seen()?, limit),
        (None, Some(fitted)) if above(&memory.rate, fitted) => {
            (tier.into(), memory.rate.seen()?, limit * fitted as f64)
        }
        _ => return None,
    };
    memory.suspect = true;
    Some(Problem::above_limit(what, rate, format_args!("{limit} that its wires carry")))
}

/// Checks the rate of a tier whose channels are counted together, where their speed or number may be unknown.
fn check_limit(memory: &mut Memory, interval: &Interval, info: &MemoryInfo) -> Option<Problem> {
    let seen = memory.rate.seen().filter(|_| memory.channels.is_empty())?;
    let limit = tier_ceiling(interval.layout, info).filter(|limit| seen.value > *limit)?;
    memory.suspect = true;
    Some(Problem::above_limit(info.tier.label(), seen, format_args!("{limit} that it can be taken to carry")))
}

/// A log says nothing of its wires, so only a peak that the user gave can show that a count is impossible.
fn check_against_peak(memory: &mut Memory, interval: &Interval, info: &MemoryInfo) -> Option<Problem> {
    let (seen, peak) = (memory.rate.seen()?, memory.peak?.rate);
    memory.suspect = seen.value > tier_ceiling(interval.layout, info)?;
    memory.suspect.then(|| Problem::above_peak(info.tier.label(), seen, peak))
}

fn check_clocks(memory: &Memory, stated: Option<MegaTransfers>, clocks: &[Option<MegaTransfers>]) -> Option<Problem> {
    let stated = stated?;
    let (channel, clocked) = memory.channels.iter().zip(clocks).find_map(|(channel, clocked)| {
        let clocked = clocked.filter(|_| !channel.silent)?;
        let awake = channel.rate.seen().is_some_and(|seen| seen.get() > MAY_SLEEP * stated.channel_peak().0);
        (clocked / stated > TOLERANCE || (awake && stated / clocked > TOLERANCE)).then_some((channel.id, clocked))
    })?;
    Some(Problem::wrong_clock(channel, clocked, stated))
}
