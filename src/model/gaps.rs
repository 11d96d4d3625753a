//! Why a figure is unknown in one interval. The layout already says why for the figures that it never counts.

use std::collections::BTreeSet;

use super::interval::{Interval, Unread};
use super::memory::cxl_reads_stand_still;
use super::{Frame, Socket};
use crate::machine::Tier;
use crate::sample::{
    CollectorProblem, Gap, Group, Interruption, MemoryInfo, Metric, Origin, Place, Problem, Quantity, Series, Source,
    explain, metrics_needing,
};
use crate::units::{Joules, SocketId};

pub fn find(frame: &Frame, interval: &Interval, faults: &[CollectorProblem]) -> Vec<Gap> {
    let mut found = Found::default();
    let mut seen = BTreeSet::new();
    let listed = frame.layout.groups.iter().flat_map(|group| group.series.iter().map(move |series| (group, series)));
    for ((group, series), state) in listed.zip(&interval.series) {
        let unread = state.change.err().filter(|_| state.held_rate.is_none());
        let blocked = state.is_zero()
            && matches!(series.place, Place::Cpu(_))
            && !interval.at(series.place).is_alive(series.quantity);
        if unread.is_none() && interval.interruption.is_none() && !blocked {
            continue;
        }
        let (socket, tier) = (frame.layout.socket_of(series.place), series.place.tier());
        let absent = tier.is_some_and(|tier| !has_tier(frame, socket, tier));
        if absent
            || (series.quantity.is_level() && unread != Some(Unread::Missing))
            || !seen.insert((socket, tier, series.quantity))
        {
            continue;
        }
        let Some(problem) = problem_of(group, series, unread, state.is_zero(), interval, faults) else { continue };
        let from_cores = series.quantity == Quantity::FillBytes;
        let figures = metrics_needing(series.quantity, tier).chain(from_cores.then_some(Metric::Dram));
        figures.for_each(|figure| found.add(figure, socket, || problem.clone()));
    }
    for fault in faults.iter().filter(|fault| fault.collector == CollectorProblem::PROCESSES) {
        found.add(Metric::Processes, None, || fault.problem());
    }
    if let Some(top) = frame.processes.as_ref().filter(|top| !top.attributed && !frame.layout.sampled.is_empty()) {
        found.add(Metric::Processes, None, || top.unsampled.clone().unwrap_or_else(Problem::not_sampled));
    }
    frame.sockets.iter().for_each(|socket| of_socket(socket, interval, &mut found));
    found.0
}

impl Frame {
    /// The problem of the figure's gap, or else the likeliest one, so that no unknown figure goes without a reason.
    pub fn why_unknown(&self, metric: Metric, socket: Option<SocketId>) -> Problem {
        if let Some(gap) = self.gap(metric, socket) {
            return gap.problem.clone();
        }
        let (mode, counted) = (explain(metric).mode, !explain(metric).series(&self.layout).is_empty());
        let no_bandwidth =
            self.sockets.iter().all(|socket| socket.memory(Tier::Dram).is_none_or(|dram| dram.rate.seen().is_none()));
        match (metric, &self.layout.origin) {
            (_, Origin::Log { tool, .. }) if !counted => Problem::not_in_log(tool),
            _ if !counted && mode > self.layout.mode => mode.not_in_use(),
            (Metric::Verdict | Metric::ChannelWatts | Metric::ChannelNode, _) if no_bandwidth => {
                self.why_unknown(Metric::Dram, socket)
            }
            (Metric::ChannelNode, _) => Problem::no_channel_node(),
            (Metric::ChannelWatts, _) if counted => {
                self.gap(Metric::Channels, socket).map_or_else(Problem::steady_bandwidth, |gap| gap.problem.clone())
            }
            (Metric::Processes, _) if self.processes.is_some() => Problem::no_sampler(),
            (Metric::Processes, _) => Problem::processes_off(),
            _ if counted => Problem::too_few_events(),
            // Since memtop has known these, a layout has either their series or a gap.
            (Metric::Links | Metric::Io, _) => Problem::older_recording(),
            _ => Problem::not_counted(),
        }
    }
}

/// The first reason for each figure and socket.
#[derive(Default)]
struct Found(Vec<Gap>);

impl Found {
    fn add(&mut self, figure: Metric, socket: Option<SocketId>, problem: impl FnOnce() -> Problem) {
        if !self.0.iter().any(|gap| (gap.figure, gap.socket) == (figure, socket)) {
            self.0.push(Gap { figure, socket, problem: problem() });
        }
    }
}

fn has_tier(frame: &Frame, socket: Option<SocketId>, tier: Tier) -> bool {
    frame.sockets.iter().any(|each| each.id == socket && each.memory(tier).is_some())
}

/// Why a series gives no figure. `unread` is `None` if it was read, and may be blocked.
fn problem_of(
    group: &Group,
    series: &Series,
    unread: Option<Unread>,
    never_counted: bool,
    interval: &Interval,
    faults: &[CollectorProblem],
) -> Option<Problem> {
    if let Some(refusal) = &group.refused {
        return Some(refusal.clone());
    }
    let fault = faults.iter().find(|fault| fault.collector == group.collector);
    let (event, unit, is_log) = (&series.event, &group.unit, interval.layout.origin != Origin::Memtop);
    Some(match (unread, fault, interval.interruption) {
        (Some(Unread::Missing), Some(fault), _) => fault.problem(),
        (Some(Unread::Missing), ..) if series.quantity == Quantity::ProbeNanoseconds => Problem::probe_off(),
        (_, _, Some(interruption)) => interrupted(interruption),
        (Some(Unread::Missing | Unread::NotScheduled), ..) if is_log => Problem::no_count_in_log(event),
        (Some(Unread::Missing), ..) => Problem::no_reading(unit),
        (Some(Unread::Restarted), ..) => Problem::restarted(unit),
        (Some(Unread::NotScheduled), ..) if group.switched && never_counted => Problem::no_turn_yet(),
        (Some(Unread::NotScheduled), ..) => Problem::no_turn(event, unit),
        (Some(Unread::Still), ..) => Problem::still(),
        (Some(Unread::Glitch), ..) => Problem::glitch(event, unit),
        (Some(Unread::Rebased), ..) => Problem::glitch("a counter", unit),
        (Some(Unread::Outrun), ..) => Problem::may_wrap(unit),
        // A CPU that never leaves its node has no remote loads, and nothing is wrong with that.
        (None, ..) if series.quantity == Quantity::RemoteLoads => return None,
        (None, ..) => Problem::blocked(event),
    })
}

fn interrupted(interruption: Interruption) -> Problem {
    match interruption {
        Interruption::Stalled => Problem::stalled(),
        Interruption::Suspended => Problem::suspended(),
        Interruption::ClockStepped => Problem::clock_stepped(),
        Interruption::Hotplug => Problem::hotplug(),
        Interruption::Reopened => Problem::reopened(),
        Interruption::Restarted => Problem::between_runs(),
        Interruption::Lost => Problem::samples_lost(),
        Interruption::Disabled => Problem::events_disabled(),
        Interruption::Unknown => Problem::newer_interruption(),
    }
}

/// Figures that are unknown although their counters ran.
fn of_socket(socket: &Socket, interval: &Interval, found: &mut Found) {
    let layout = interval.layout;
    if let Some(memory) = socket.memories.iter().find(|memory| memory.rate.seen().is_some() && memory.peak.is_none()) {
        let remedy = match (layout.origin == Origin::Memtop, memory.tier == Tier::Dram) {
            (true, true) => Some("run `memtop calibrate`, or pass --peak"),
            // Calibration needs a node to place its arrays on.
            (true, false)
                if memory.tier == Tier::Cxl && layout.machine.nodes.iter().all(|it| it.tier != Some(Tier::Cxl)) =>
            {
                None
            }
            (true, false) => Some("run `memtop calibrate`"),
            (false, true) if socket.id.is_some() => Some("pass one socket's, as in --peak 105GB/s"),
            (false, true) => Some("pass the machine's, as in --peak 210GB/s"),
            (false, false) => None,
        };
        let problem = || Problem { remedy: remedy.map(str::to_owned), ..Problem::no_peak(memory.tier.label()) };
        found.add(Metric::Utilization, socket.id, problem);
    }
    let infos = || layout.memories.iter().filter(|info| info.socket == socket.id);
    if infos().any(|info| info.source == Source::Cores)
        && layout.left_out_cpus().any(|cpu| Some(cpu.socket) == socket.id)
    {
        found.add(Metric::Dram, socket.id, Problem::isolated_cpus);
    }
    for info in infos().filter(|info| socket.memory(info.tier).is_none()) {
        found.add(Metric::of_tier(info.tier), socket.id, Problem::no_module);
    }
    if infos().any(|info| cxl_reads_stand_still(interval, info)) {
        found.add(Metric::Cxl, socket.id, Problem::cxl_reads_still);
    }
    if socket.links.iter().any(|link| link.up != Some(false) && link.sent.is_none()) {
        found.add(Metric::Links, socket.id, Problem::links_still);
    }
    let looks_up =
        |info: &MemoryInfo| interval.channels(info.socket, info.tier).any(|place| place.counts(Quantity::NearHits));
    let own = interval.at(Place::Socket(socket.id));
    if socket.near_hit.is_none() && (own.counts(Quantity::NearHits) || infos().any(looks_up)) {
        found.add(Metric::NearHit, socket.id, Problem::no_lookups);
    }
    for (figure, quantity) in
        [(Metric::DramWatts, Quantity::DramJoules), (Metric::PackageWatts, Quantity::PackageJoules)]
    {
        if own.amount::<Joules>(quantity).is_some_and(|used| used.value == Joules(0.0)) {
            found.add(figure, socket.id, Problem::no_energy_used);
        }
    }
}
