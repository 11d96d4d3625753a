//! One tier of one socket: its channels and their sum.

use super::channel::{add_queues_and_rows, channel, traffic};
use super::interval::{Counters, Interval};
use super::{Channel, Cpu, Figure, Known, Memory, Traffic};
use crate::machine::Tier;
use crate::sample::{MemoryInfo, Place, Quantity, Source};
use crate::units::{Bytes, ChannelId, Share, Unit};

/// Once a tier has moved this much, a channel that has moved nothing is not merely quiet.
const ENOUGH_TO_TELL: Bytes = Bytes(64_000.0);

/// `None` for a tier that has shown no sign of being there. Peaks are added later.
pub fn memory(interval: &Interval, info: &MemoryInfo, cpus: &[Cpu]) -> Option<Memory> {
    let whole = interval.at(Place::Memory(info.socket, info.tier));
    let parts: Vec<_> = interval.channels(info.socket, info.tier).collect();
    let has_moved = |part: &Counters| Quantity::BANDWIDTH.iter().any(|quantity| part.has_counted(*quantity));
    if info.unconfirmed && !parts.iter().chain([&whole]).any(has_moved) {
        return None;
    }
    let mut buses = interval.channels(info.socket, Tier::Dram);
    let mut channels: Vec<_> = (info.channels.iter().zip(&parts).zip(0..))
        .map(|((listed, counters), id)| channel(ChannelId(id), listed, *counters))
        .collect();
    channels.iter_mut().zip(&parts).for_each(|(channel, own)| add_queues_and_rows(channel, *own, buses.next()));
    // Every channel of the memory on the package is there, whether or not its node is in use.
    if info.tier != Tier::Hbm {
        mark_silent(&mut channels);
    }

    let counted_whole = Quantity::BANDWIDTH.iter().any(|quantity| whole.counts(*quantity));
    let sources = if counted_whole { std::slice::from_ref(&whole) } else { &parts };
    let coverages =
        sources.iter().flat_map(|part| Quantity::BANDWIDTH.iter().filter_map(|quantity| part.coverage(*quantity)));
    let mut memory = Memory {
        tier: info.tier,
        name: info.name.clone(),
        source: Some(info.source),
        coverage: coverages.reduce(f64::min).map(Share),
        rpq_latency: Figure::weighted_mean(channels.iter().map(|channel| (channel.rpq_latency, reads(channel)))),
        idle_wait: interval.layout.peaks.idle_wait(info.tier),
        underfills: Figure::sum(channels.iter().map(|channel| channel.underfills)),
        channels,
        ..Memory::default()
    };
    if info.source == Source::Cores {
        // A sum without the isolated CPUs would leave out the very work that the machine is for.
        let all_counted = interval.layout.left_out_cpus().all(|cpu| Some(cpu.socket) != info.socket);
        let own = cpus.iter().filter(|cpu| all_counted && Some(cpu.socket) == info.socket);
        estimate_from_cores(&mut memory, interval, own);
    } else if counted_whole && info.tier == Tier::Cxl {
        memory.rate = by_direction(whole, &parts, |counters, quantity| counters.rate(quantity));
        memory.moved = by_direction(whole, &parts, |counters, quantity| counters.amount(quantity));
    } else if counted_whole {
        memory.rate = traffic(whole, |quantity| whole.rate(quantity));
        memory.moved = traffic(whole, |quantity| whole.amount(quantity));
    } else {
        add_up_channels(&mut memory);
    }
    if cxl_reads_stand_still(interval, info) {
        (memory.rate.read, memory.rate.total, memory.moved.read, memory.moved.total) = (None, None, None, None);
    }
    // resctrl books traffic to the cores that asked, not to the memory that served, and misses devices.
    if info.source == Source::Resctrl {
        memory.rate.total = memory.rate.total.map(|total| Figure::estimate(total.value));
        memory.moved.total = memory.moved.total.map(|total| Figure::estimate(total.value));
    }
    Some(memory)
}

/// Whether the home agents have never counted a read of CXL memory that is being written. On some Emerald Rapids
/// machines their events stay at 0.
pub fn cxl_reads_stand_still(interval: &Interval, info: &MemoryInfo) -> bool {
    let whole = interval.at(Place::Memory(info.socket, info.tier));
    info.tier == Tier::Cxl
        && whole.counts(Quantity::ReadBytes)
        && !whole.has_counted(Quantity::ReadBytes)
        && interval.channels(info.socket, info.tier).any(|port| port.has_counted(Quantity::WriteBytes))
}

/// Each direction from the socket's own counters, or else from its ports'. Sapphire Rapids counts only writes by port.
fn by_direction<T: Unit>(
    whole: Counters,
    ports: &[Counters],
    of: impl Fn(Counters, Quantity) -> Known<T>,
) -> Traffic<T> {
    let either = |quantity| match whole.counts(quantity) {
        true => of(whole, quantity),
        false => Figure::sum(ports.iter().map(|port| of(*port, quantity))),
    };
    let both = traffic(whole, either);
    Traffic { reads_only: both.reads_only && ports.is_empty(), ..both }
}

fn reads(channel: &Channel) -> f64 {
    channel.rate.read.map_or(0.0, Figure::get)
}

fn mark_silent(channels: &mut [Channel]) {
    let so_far = |channel: &Channel| channel.so_far.total.map(|bytes| bytes.value);
    if channels.iter().filter_map(so_far).sum::<Bytes>() >= ENOUGH_TO_TELL {
        channels.iter_mut().for_each(|channel| channel.silent = so_far(channel) == Some(Bytes(0.0)));
    }
}

fn add_up_channels(memory: &mut Memory) {
    memory.rate = Traffic::sum(memory.channels.iter().map(|channel| channel.rate));
    memory.moved = Traffic::sum(memory.channels.iter().map(|channel| channel.moved));
}

fn estimate_from_cores<'a>(memory: &mut Memory, interval: &Interval, cpus: impl Iterator<Item = &'a Cpu>) {
    let cpus: Vec<_> = cpus.map(|cpu| (cpu, interval.at(Place::Cpu(cpu.id)))).collect();
    let moved =
        |counters: &Counters| counters.amount(Quantity::FillBytes).filter(|_| counters.is_alive(Quantity::FillBytes));
    (memory.rate.reads_only, memory.moved.reads_only) = (true, true);
    memory.rate.read = Figure::sum(cpus.iter().map(|(cpu, _)| cpu.fills));
    memory.moved.read =
        Figure::sum(cpus.iter().map(|(_, counters)| moved(counters))).map(|n| Figure::estimate(n.value));
    let coverages = cpus.iter().filter_map(|(_, counters)| counters.coverage(Quantity::FillBytes));
    memory.coverage = coverages.reduce(f64::min).map(Share);
}

/// Knights Landing's cache counts a lookup that misses as a read, and the fill from DRAM as a write.
/// The fills are known only for the whole socket, so each channel gives up an even part of them.
pub fn correct_for_fills(cache: &mut Memory, dram: &Memory, interval: &Interval, info: &MemoryInfo) {
    let count = cache.channels.len() as f64;
    for (channel, counters) in cache.channels.iter_mut().zip(interval.channels(info.socket, info.tier)) {
        channel.rate = less(channel.rate, counters.rate(Quantity::NearMisses), dram.rate.read, count);
        channel.moved = less(channel.moved, counters.amount(Quantity::NearMisses), dram.moved.read, count);
        let dram_so_far = Figure::sum(dram.channels.iter().map(|channel| channel.so_far.read));
        channel.so_far = less(channel.so_far, counters.so_far(Quantity::NearMisses), dram_so_far, count);
    }
    add_up_channels(cache);
    for channel in &mut cache.channels {
        channel.rate = floored(channel.rate);
        channel.moved = floored(channel.moved);
        channel.so_far = floored(channel.so_far);
    }
    (cache.rate, cache.moved) = (floored(cache.rate), floored(cache.moved));
}

/// A channel's part may come out below 0 here, which the socket's sum needs.
fn less<T: Unit>(raw: Traffic<T>, misses: Known<T>, fills: Known<T>, channels: f64) -> Traffic<T> {
    let read =
        raw.read.zip(misses).and_then(|(raw, misses)| raw.with(misses, |raw, n| raw - n * crate::units::LINE_BYTES));
    let write =
        raw.write.zip(fills).and_then(|(raw, fills)| raw.with::<T, T>(fills, |raw, fills| raw - fills / channels));
    Traffic { read, write: write.map(|write| Figure::estimate(write.value)), total: None, ..raw }
}

fn floored<T: Unit>(traffic: Traffic<T>) -> Traffic<T> {
    let floor = |figure: Known<T>| figure.map(|figure| figure.map(|value| value.max(0.0)));
    let (read, write) = (floor(traffic.read), floor(traffic.write));
    Traffic { read, write, total: Figure::sum([read, write]), ..traffic }
}
