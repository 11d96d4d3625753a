//! The one function from two samples to a frame.

use std::time::Duration;

use super::interval::{Counters, Interval};
use super::memory::{correct_for_fills, memory};
use super::{
    Agents, Cpu, Figure, Frame, Known, Memory, Opened, Processes, Socket, Stack, Traffic, ceiling, cpu, gaps, link,
    system,
};
use crate::machine::Tier;
use crate::sample::{Caveat, MemoryInfo, Place, Quantity, Sample, Source, StackInfo};
use crate::units::{Joules, PerSec, Share, SocketId, Unit, Watts};

/// An energy counter moves at least this often. RAPL does so about every millisecond.
const ENERGY_UPDATES: Duration = Duration::from_millis(50);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Detail {
    Whole,
    /// Bandwidth and the probe, for a chart. CPUs, processes and gaps are left out.
    Traffic,
}

/// Every figure that needs no history, of the interval that `now` ends.
pub fn derive(interval: &Interval, now: &Sample, detail: Detail) -> Frame {
    let whole = detail == Detail::Whole;
    let from_cores = now.layout.memories.iter().any(|info| info.source == Source::Cores);
    let cpus = if whole || from_cores { cpu::cpus(interval) } else { Vec::new() };
    let mut warnings = Vec::new();
    let sockets: Vec<_> = now.layout.sockets.iter().map(|id| socket(*id, interval, &cpus, &mut warnings)).collect();

    let mut frame = Frame {
        layout: now.layout.clone(),
        time: now.time,
        interval: interval.duration,
        interrupted: interval.interruption.is_some(),
        headline: Default::default(),
        unsmoothed: None,
        stage: now.notes.stage.clone(),
        run_end: now.notes.run_end.clone(),
        total: Traffic::default(),
        partial: false,
        probes: system::probes(interval),
        system: system::system(interval),
        processes: now.processes.as_deref().filter(|_| whole).map(|top| {
            let remote = |id| cpus.iter().find(|cpu| cpu.id == id)?.remote_share;
            let opened = top.opened.clone().map(|inspection| Opened::of(inspection, &now.layout.machine, remote));
            Processes { opened, ..Processes::of(top) }
        }),
        markers: now.notes.markers.clone(),
        new_gaps: Vec::new(),
        warnings,
        sockets,
        cpus,
    };
    let dram = frame.tier_traffic(Tier::Dram);
    let lacks_channels = now.layout.memories.iter().any(|info| info.partial || info.lacks_channels());
    let (total, is_partial) = (dram.known_rate(), dram.is_partial());
    frame.total = total;
    frame.partial = total.seen().is_some() && (is_partial || lacks_channels || now.layout.skips_memory);
    if whole {
        frame.new_gaps = gaps::find(&frame, interval, &now.notes.faults);
    }
    frame
}

fn socket(id: Option<SocketId>, interval: &Interval, cpus: &[Cpu], warnings: &mut Vec<Caveat>) -> Socket {
    let infos = || interval.layout.memories.iter().filter(|info| info.socket == id);
    let own = interval.at(Place::Socket(id));
    let mut memories: Vec<Memory> = Vec::with_capacity(infos().count());
    for info in Tier::ALL.iter().filter_map(|tier| infos().find(|info| info.tier == *tier)) {
        let Some(mut memory) = memory(interval, info, cpus) else { continue };
        if let Some(dram) = memories.first().filter(|_| info.counts_fills && is_cache(interval, info)) {
            correct_for_fills(&mut memory, dram, interval, info);
        }
        warnings.extend(ceiling::apply(&mut memory, interval, info));
        memories.push(memory);
    }
    if memories.first().is_none_or(|first| first.tier != Tier::Dram) {
        memories.insert(0, Memory::default());
    }
    let cpus = || cpus.iter().filter(|cpu| id.is_none_or(|id| id == cpu.socket));
    let lookups = infos().flat_map(|info| interval.channels(info.socket, info.tier)).chain([own]);
    let near_hit = near_hit(lookups);
    // The fastest tier is the cache: HBM in front of DRAM, or else DRAM in front of PMM.
    let fastest = memories.iter().position(|memory| memory.tier == Tier::Hbm).unwrap_or(0);
    memories[fastest].is_cache = near_hit.is_some() && memories.len() > 1;
    let stacks = interval.layout.stacks.iter().filter(|info| Some(info.socket) == id);
    let loads = |cpu: &Cpu| cpu.dram_loads.map_or(0.0, Figure::get);
    Socket {
        id,
        memories,
        links: link::links(id, interval),
        stacks: stacks.map(|info| stack(info, interval)).collect(),
        near_hit,
        agents: agents(own),
        directory_updates: own.rate(Quantity::DirectoryUpdates),
        dram_watts: own.rate(Quantity::DramJoules).filter(is_powered),
        package_watts: own.rate(Quantity::PackageJoules).filter(is_powered),
        dram_joules: energy(own, Quantity::DramJoules, interval),
        package_joules: energy(own, Quantity::PackageJoules, interval),
        offcore: mean(cpus(), |cpu| cpu.offcore),
        offcore_latency: Figure::weighted_mean(cpus().map(|cpu| (cpu.offcore_latency, requests(cpu)))),
        stall: mean(cpus(), |cpu| cpu.stall),
        busy: Figure::sum(cpus().map(|cpu| cpu.busy)),
        dram_loads: Figure::sum(cpus().map(|cpu| cpu.dram_loads)),
        remote_share: Figure::weighted_mean(cpus().map(|cpu| (cpu.remote_share, loads(cpu)))),
        verdict: None,
    }
}

fn stack(info: &StackInfo, interval: &Interval) -> Stack {
    let counters = interval.at(Place::Stack(info.socket, info.id));
    Stack {
        id: info.id,
        bus: info.bus.clone(),
        devices: info.devices.clone(),
        read: counters.rate(Quantity::DmaReadBytes),
        write: counters.rate(Quantity::DmaWriteBytes),
        read_bytes: counters.amount(Quantity::DmaReadBytes),
        write_bytes: counters.amount(Quantity::DmaWriteBytes),
    }
}

/// A domain that is listed but dead stays at 0, and no powered part uses nothing.
fn is_powered(power: &Figure<Watts>) -> bool {
    power.get() > 0.0
}

/// Exactly no energy is believed only of an interval that may lie between two updates of a counter that works.
fn energy(counters: Counters, quantity: Quantity, interval: &Interval) -> Known<Joules> {
    let may_be_none = || interval.duration < ENERGY_UPDATES && counters.has_counted(quantity);
    counters.amount(quantity).filter(|used| used.get() > 0.0 || may_be_none())
}

/// In proportion to the CPU's offcore reads a second, by Little's law.
fn requests(cpu: &Cpu) -> f64 {
    let rate = cpu.offcore.zip(cpu.offcore_latency).map(|(depth, latency)| depth.get() * cpu.weight() / latency.get());
    rate.filter(|rate| rate.is_finite()).unwrap_or(0.0)
}

fn mean<'a, T: Unit>(cpus: impl Iterator<Item = &'a Cpu>, of: impl Fn(&Cpu) -> Known<T>) -> Known<T> {
    Figure::weighted_mean(cpus.map(|cpu| (of(cpu), cpu.weight())))
}

/// Flat mode and cache mode look alike in sysfs. Only lookups tell them apart.
fn is_cache(interval: &Interval, info: &MemoryInfo) -> bool {
    let looked_up =
        |counters: Counters| counters.has_counted(Quantity::NearHits) || counters.has_counted(Quantity::NearMisses);
    interval.channels(info.socket, info.tier).any(looked_up)
}

fn near_hit<'a>(places: impl Iterator<Item = Counters<'a>> + Clone) -> Known<Share> {
    let all = |quantity| {
        Figure::<PerSec>::sum(places.clone().filter(|place| place.counts(quantity)).map(|place| place.rate(quantity)))
    };
    all(Quantity::NearHits)?.with(all(Quantity::NearMisses)?, |hits, misses| hits / (hits + misses))
}

/// The three count requests, which need not add up to the lines moved, so they are shares of their own sum.
fn agents(counters: Counters) -> Option<Agents> {
    let [cores, graphics, io] =
        [Quantity::CoreRequests, Quantity::GraphicsRequests, Quantity::IoRequests].map(|q| counters.rate::<PerSec>(q));
    let all = Figure::sum([cores, graphics, io])?;
    let share = |part: Known<PerSec>| Some(part?.with(all, |part, all| part / all)?.value);
    Some(Agents { cores: share(cores)?, graphics: share(graphics)?, io: share(io)? })
}
