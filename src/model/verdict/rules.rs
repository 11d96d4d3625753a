//! The verdict of one socket in one interval.

use super::advice::advice;
use super::cores::{Cores, in_flight};
use super::{Doubt, Judged, Verdict, VerdictKind, at_least, below, links};
use crate::machine::{Tier, distinct};
use crate::model::ceiling::exceeds_given_peak;
use crate::model::{Channel, Figure, Frame, Known, Memory, PeakSource, Socket};
use crate::sample::{Caveat, Metric, Source};
use crate::text::counted;
use crate::units::{BytesPerSec, Nanoseconds, Share};

/// What an idle Emerald Rapids shows. It stands in until the machine's own idle wait is known.
const USUAL_IDLE_WAIT: Nanoseconds = Nanoseconds(15.0);
/// A wait is long from this many times the idle wait. A saturated Emerald Rapids shows 2.4 times.
const LONG_WAIT_FACTOR: f64 = 2.0;
/// About twice, and one and a half times, an unloaded server's latency.
const LOADED_LATENCY: Nanoseconds = Nanoseconds(200.0);
const UNLOADED_LATENCY: Nanoseconds = Nanoseconds(150.0);
/// From this many times a given peak, it says nothing. STREAM's own figure leaves out up to a third of the traffic.
const NO_PEAK_AT_ALL: f64 = 1.5;
const IDLE: f64 = 0.005;
/// Less than one thread moves when it chases pointers.
const TRICKLE: BytesPerSec = BytesPerSec(0.3e9);

/// Shares of the peak: saturated from `full` on, and from `pressed` on if reads also wait long.
#[derive(Clone, Copy)]
struct Limits {
    full: f64,
    pressed: f64,
    long_wait: Nanoseconds,
}

/// The utilization that alone shows saturation. Real traffic levels off well below a theoretical peak.
pub fn near_peak_share(source: PeakSource, tier: Tier) -> Share {
    Share(match (source, tier) {
        (PeakSource::Theoretical, Tier::Pmm) => 0.8,
        (PeakSource::Theoretical, _) => 0.75,
        _ => 0.88,
    })
}

/// Whether a tier is saturated in this interval, by the limits that the verdict uses.
pub fn is_saturated(memory: &Memory) -> bool {
    !memory.suspect && Limits::of(memory).saturated(memory.utilization, memory.rpq_latency)
}

/// Like [`is_saturated`], for one of the tier's channels.
pub fn is_channel_saturated(memory: &Memory, channel: &Channel) -> bool {
    !channel.suspect && Limits::of(memory).saturated(channel.utilization, channel.rpq_latency)
}

impl Limits {
    fn of(memory: &Memory) -> Self {
        let usual = Self::against(memory.peak.map_or(PeakSource::Theoretical, |peak| peak.source), memory);
        let Some(peak) = memory.peak.filter(|peak| peak.core_limited) else { return usual };
        // Reaching what the cores can draw proves nothing. The theoretical peak decides, or else long waits alone.
        match (memory.theoretical_peak, memory.tier) {
            (_, Tier::Pmm | Tier::Cxl) => Self { full: f64::INFINITY, pressed: f64::INFINITY, ..usual },
            (None, _) => Self { full: f64::INFINITY, ..usual },
            (Some(theoretical), _) => {
                let scale = theoretical / peak.at_mix.unwrap_or(peak.rate);
                let Self { full, pressed, .. } = Self::against(PeakSource::Theoretical, memory);
                Self { full: usual.full.max(full * scale), pressed: usual.pressed.max(pressed * scale), ..usual }
            }
        }
    }

    fn against(source: PeakSource, memory: &Memory) -> Self {
        let full = near_peak_share(source, memory.tier).0;
        let pressed = match (source, memory.tier) {
            // Their reads take long even when they are idle.
            (_, Tier::Pmm | Tier::Cxl) => full,
            (PeakSource::Theoretical, _) => 0.5,
            _ => 0.6,
        };
        Self { full, pressed, long_wait: memory.idle_wait.unwrap_or(USUAL_IDLE_WAIT) * LONG_WAIT_FACTOR }
    }

    fn saturated(self, utilization: Known<Share>, wait: Known<Nanoseconds>) -> bool {
        at_least(utilization, self.full) || (at_least(utilization, self.pressed) && at_least(wait, self.long_wait.0))
    }
}

/// [`judge`] adds the advice.
fn verdict(kind: VerdictKind, tier: Option<Tier>, evidence: String) -> Verdict {
    Verdict { kind, tier, evidence, advice: String::new(), waiting_cpus: 0.0, held: false }
}

pub fn judge(socket: &Socket, frame: &Frame) -> Judged {
    let cores = Cores::of(socket, frame);
    let outcome = weigh(socket, &cores, frame).map(|verdict| Verdict {
        advice: advice(verdict.kind, verdict.tier, socket, &cores, frame),
        waiting_cpus: cores.stalled.iter().filter_map(|cpu| Some(cpu.stall?.get() * cpu.weight())).sum(),
        ..verdict
    });
    Judged { interval: frame.interval, outcome }
}

fn weigh(socket: &Socket, cores: &Cores, frame: &Frame) -> Result<Verdict, Doubt> {
    let traffic = socket.traffic().ok_or(Doubt::NoBandwidth)?;
    // Someone who gives the peak has overruled the firmware's speed, and with it the clock's warning.
    let distrusts = |warning: &Caveat| warning.socket == socket.id && warning.figure != Metric::Utilization;
    let warned = frame.layout.peaks.given.is_none() && frame.warnings.iter().any(distrusts);
    if warned || socket.memories.iter().any(|memory| memory.suspect) {
        return Err(Doubt::Untrusted);
    }
    if socket.memories.iter().any(|memory| exceeds_given_peak(memory, NO_PEAK_AT_ALL)) {
        return Err(Doubt::PeakTooLow);
    }
    // Of several saturated tiers, the one that moves the most comes first.
    let mut tiers: Vec<_> = socket.memories.iter().collect();
    tiers.sort_by(|a, b| b.rate.seen().map_or(0.0, Figure::get).total_cmp(&a.rate.seen().map_or(0.0, Figure::get)));
    let mut limits =
        tiers.iter().filter_map(|memory| uneven(memory, cores.nodes).or_else(|| saturated(memory, cores.latency)));
    if let Some(mut first) = limits.next() {
        first.evidence.extend(limits.map(|other| format!("; {}", other.evidence)));
        return Ok(first);
    }
    if frame.layout.skips_memory {
        return Err(Doubt::MemorySkipped);
    }
    let verdict = if cores.stalled.is_empty() { unhindered(socket, cores, traffic) } else { held_back(socket, cores) };
    verdict.map(|verdict| links::refine(verdict, socket, frame))
}

/// `DRAM is at 94% of its calibrated peak`.
pub fn load(memory: &Memory) -> Option<String> {
    let (tier, share, peak) = (memory.label(), memory.utilization?, memory.peak?);
    Some(match (peak.core_limited, peak.at_mix) {
        (true, _) => format!("{tier} is at {share} of what these CPUs can draw"),
        (false, Some(_)) => format!("{tier} is at {share} of its {} peak at this mix", peak.source.name()),
        (false, None) => format!("{tier} is at {share} of its {} peak", peak.source.name()),
    })
}

fn saturated(memory: &Memory, latency: Known<Nanoseconds>) -> Option<Verdict> {
    let (limits, wait) = (Limits::of(memory), memory.rpq_latency);
    let slow = wait.is_none() && at_least(memory.utilization, limits.pressed) && at_least(latency, LOADED_LATENCY.0);
    if !slow && !limits.saturated(memory.utilization, wait) {
        return None;
    }
    let delay = match (wait, latency) {
        _ if memory.rate.write.map(Figure::get) > memory.rate.read.map(Figure::get) => ", mostly by writes".to_owned(),
        (Some(wait), _) => format!(", and reads wait {wait} in its queues"),
        (None, Some(latency)) => format!(", and a read takes {latency}"),
        (None, None) => String::new(),
    };
    Some(verdict(VerdictKind::BandwidthBound, Some(memory.tier), load(memory)? + &delay))
}

/// Some channels saturated while others have room. That is no imbalance where they make up a whole node.
fn uneven(memory: &Memory, nodes: usize) -> Option<Verdict> {
    let limits = Limits::of(memory);
    let fitted = || memory.channels.iter().filter(|channel| channel.utilization.is_some());
    let mean = |channels: &[&Channel]| Figure::weighted_mean(channels.iter().map(|channel| (channel.utilization, 1.0)));
    let (hot, rest): (Vec<_>, Vec<_>) = fitted().partition(|c| limits.saturated(c.utilization, c.rpq_latency));
    let (busy, others) = (mean(&hot)?, mean(&rest)?);
    let bound = |evidence| Some(verdict(VerdictKind::BandwidthBound, Some(memory.tier), evidence));
    let tier = memory.label();

    for node in distinct(hot.iter().filter_map(|channel| channel.node)).into_iter().filter(|_| nodes > 1) {
        let own: Vec<_> = fitted().filter(|channel| channel.node == Some(node)).collect();
        let wait = Figure::weighted_mean(own.iter().map(|channel| (channel.rpq_latency, 1.0)));
        if limits.saturated(mean(&own), wait) {
            return bound(format!("node {node}'s {tier} channels are at {} of their peak", mean(&own)?));
        }
    }
    let (some, all) = (hot.len(), hot.len() + rest.len());
    if nodes > 1 && hot.iter().all(|channel| channel.node.is_none()) && some * nodes >= all {
        return bound(format!("{some} of {all} {tier} channels, a node's worth, are at {busy} of their peak"));
    }
    let evidence = || match hot.as_slice() {
        [only] => format!("{tier} channel {} is at {busy} of its peak while the others average {others}", only.id),
        _ => format!("{some} of {all} {tier} channels are at {busy} of their peak while the others average {others}"),
    };
    (others.get() < busy.get() / 2.0).then(|| verdict(VerdictKind::Imbalanced, Some(memory.tier), evidence()))
}

/// No CPU is known to be stalled.
fn unhindered(socket: &Socket, cores: &Cores, traffic: Figure<BytesPerSec>) -> Result<Verdict, Doubt> {
    let stalls_known = cores.stalls_known();
    let far = cores.remote_traffic().filter(|far| !stalls_known && far.value >= TRICKLE);
    if let Some(far) = far.filter(|far| far.value > traffic.value) {
        let evidence = format!("its CPUs load {far} from remote memory, while its own moves {traffic}");
        return Ok(verdict(VerdictKind::Remote, None, evidence));
    }
    // On a machine with isolated CPUs, the work runs on just those.
    if cores.some_left_out {
        return Err(Doubt::CpusLeftOut);
    }
    let whole = socket.memories.iter().all(|memory| memory.source != Some(Source::Cores));
    let in_use = || socket.memories.iter().filter(|memory| at_least(memory.rate.seen(), TRICKLE.0));
    let faint = in_use().all(|memory| below(memory.utilization, IDLE));
    // Quiet memory alone proves nothing, as this socket's CPUs may be waiting for another's.
    let cores_rest = stalls_known || (whole && below(cores.loaded(), TRICKLE.0));
    if (traffic.value < TRICKLE && cores_rest) || (faint && stalls_known && whole) {
        return Ok(verdict(VerdictKind::Idle, None, format!("the memory moves only {traffic}")));
    }
    if in_use().any(|memory| memory.utilization.is_none()) {
        return Err(Doubt::NoPeak);
    }
    if !whole || !stalls_known {
        return Err(if whole { Doubt::NoStalls } else { Doubt::NoRoomKnown });
    }
    let busiest = busiest(socket).and_then(load).ok_or(Doubt::NoPeak)?;
    Ok(verdict(VerdictKind::Headroom, None, format!("{busiest}, and no CPU spends much time waiting for it")))
}

pub fn busiest(socket: &Socket) -> Option<&Memory> {
    let utilization = |memory: &&Memory| memory.utilization.map_or(0.0, Figure::get);
    socket.memories.iter().rev().max_by(|a, b| utilization(a).total_cmp(&utilization(b)))
}

/// Whether something shows that the tier could carry more.
fn has_room(memory: &Memory, latency: Known<Nanoseconds>) -> bool {
    let whole = memory.source != Some(Source::Cores);
    (whole && (below(memory.utilization, Limits::of(memory).pressed) || below(memory.rate.seen(), TRICKLE.0)))
        || (memory.utilization.is_some() && below(memory.rpq_latency, Limits::of(memory).long_wait.0))
        || below(latency, UNLOADED_LATENCY.0)
}

/// CPUs are stalled although no tier is saturated.
fn held_back(socket: &Socket, cores: &Cores) -> Result<Verdict, Doubt> {
    let ((kind, cpus), latency) = (cores.largest_party().ok_or(Doubt::NoParallelism)?, cores.latency);
    let stall = Figure::weighted_mean(cpus.iter().map(|cpu| (cpu.stall, 1.0))).ok_or(Doubt::NoParallelism)?;
    let who = format!("{} of {} stalled {stall} of the time", cpus.len(), counted(cores.all.len(), "CPU"));

    let evidence = if kind == VerdictKind::Remote {
        let remote = Figure::weighted_mean(cpus.iter().map(|cpu| (cpu.remote_share, 1.0)));
        format!("{who}, and {} of their loads are served by another socket", remote.ok_or(Doubt::NoParallelism)?)
    } else if socket.memories.iter().all(|memory| has_room(memory, latency)) {
        let requests =
            Figure::weighted_mean(cpus.iter().map(|cpu| (in_flight(cpu), 1.0))).ok_or(Doubt::NoParallelism)?;
        let room = busiest(socket).and_then(load).or(latency.map(|latency| format!("a read takes only {latency}")));
        format!("{who} with {requests} reads in flight{}", room.map_or(String::new(), |room| format!(", and {room}")))
    } else {
        return Err(Doubt::NoRoomKnown);
    };
    // On a hybrid part, these are the cores that do not count their reads in flight.
    let others = Some(cores.stalled.len() - cpus.len()).filter(|others| *others > 0);
    Ok(verdict(kind, None, evidence + &others.map(|others| format!("; {others} more stalled too")).unwrap_or_default()))
}
