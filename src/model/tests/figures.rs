use super::*;
use crate::model::PeakSource;
use crate::peak::{MeasuredPeak, MixPeak};
use crate::sample::{Group, MemoryInfo, Metric, Series, Source};
use crate::testing::{Load, Simulation, laptop, no_counters, server, with_hbm};
use crate::units::{BytesPerSec, Share};

#[test]
fn a_server_gives_every_figure() {
    let frame = Simulation::new(server(2, 6, 2)).frame(Load::STREAM);
    let (memory, each) = (dram(&frame, 1), CHANNEL_PEAK * 0.8);
    assert_near(memory.rate.read, 6.0 * each * 0.75);
    assert_near(memory.moved.total, 6.0 * each);
    assert_near(memory.utilization, 0.8);
    assert_near(frame.total.total, 12.0 * each);
    assert_eq!((memory.coverage, memory.fitted, frame.partial), (Some(Share(1.0)), Some(6), false));

    let channel = &memory.channels[5];
    assert_near(channel.rpq, each * 0.75 / 64.0 * 75e-9);
    assert_near(channel.rpq_latency, 75.0);
    assert_near(channel.wpq_latency, 225.0);
    assert_near(channel.row_hit, 0.8);
    assert_eq!(channel.ranks.len(), 2, "the third rank carries nothing");
    assert_near(channel.ranks[0].share, 0.6);
    assert_near(frame.sockets[1].dram_watts, 32.0);

    let cpu = &frame.cpus[3];
    assert_near(cpu.offcore, 16.0 * 0.96);
    assert_near(cpu.parallelism, 16.0);
    assert_near(cpu.offcore_latency, 210.0);
    assert_near(cpu.remote_share, 0.03);
}

#[test]
fn a_core_that_halts_keeps_its_latency() {
    let frame = Simulation::new(server(1, 2, 1)).frame_with(|layout, series| {
        Load::STREAM.rate(layout, series) * if matches!(series.place, Place::Cpu(_)) { 0.25 } else { 1.0 }
    });
    assert_near(frame.cpus[0].busy, 0.25);
    assert_near(frame.cpus[0].offcore_latency, 210.0);
    assert_near(frame.cpus[0].stall, 0.8);
}

#[test]
fn a_multiplexed_count_is_scaled_by_its_own_time_and_marked() {
    let mut simulation = Simulation::new(server(1, 2, 1));
    let mut sample = with_count(simulation.step(Load::BUSY), channel(0), Quantity::ReadBytes, |count| count / 4);
    sample.readings.words[words_of(&simulation.layout, channel(0), Quantity::ReadBytes).0 + 2] /= 4;
    let frame = simulation.derive(sample);
    let memory = dram(&frame, 0);
    assert_near(memory.channels[0].rate.read, CHANNEL_PEAK * 0.3);
    assert_near(memory.moved.read, 2.0 * CHANNEL_PEAK * 0.3);
    assert_eq!(memory.channels.iter().map(|own| own.rate.read.unwrap().estimated).collect::<Vec<_>>(), [true, false]);
    assert!(memory.rate.read.unwrap().estimated && memory.utilization.unwrap().estimated);
    assert_eq!(memory.coverage, Some(Share(0.25)));
}

#[test]
fn an_empty_channel_stays_listed_and_leaves_the_peak() {
    let frame = Simulation::new(server(1, 6, 1))
        .frame_with(|layout, series| if series.place == channel(2) { 0.0 } else { Load::BUSY.rate(layout, series) });
    let memory = dram(&frame, 0);
    assert_eq!(memory.channels.iter().position(|own| own.silent), Some(2));
    assert_eq!(memory.peak.map(|peak| peak.rate), Some(BytesPerSec(5.0 * CHANNEL_PEAK)));
    assert_near(memory.utilization, 0.4);
    assert_eq!((memory.channels[2].row_hit, memory.channels[2].utilization), (None, None));
    assert_eq!(frame.warnings, []);
}

#[test]
fn utilization_is_of_the_peak_for_the_interval_s_mix() {
    let mut layout = server(1, 6, 1);
    let mixes =
        [(0.5, 80e9), (1.0, 120e9)].map(|(reads, rate)| MixPeak { read_share: Share(reads), rate: BytesPerSec(rate) });
    layout.peaks.measured.push(MeasuredPeak { mixes: mixes.into(), ..MeasuredPeak::default() });
    let frame = Simulation::new(layout.clone()).frame(Load::STREAM);
    let peak = dram(&frame, 0).peak.unwrap();
    assert_eq!(
        (peak.source, peak.rate, peak.at_mix.unwrap().0.round()),
        (PeakSource::Calibrated, BytesPerSec(120e9), 100e9)
    );
    assert_near(dram(&frame, 0).utilization, 6.0 * CHANNEL_PEAK * 0.8 / 100e9);

    layout.peaks.given = Some(BytesPerSec(50e9));
    let frame = Simulation::new(layout).frame(Load::STREAM);
    assert_eq!(dram(&frame, 0).peak.unwrap().source, PeakSource::Given);
}

#[test]
fn persistent_memory_is_held_against_its_read_and_write_limits() {
    let frame = Simulation::new(server(1, 6, 1)).frame(Load { pmm: (3.3e9, 0.575e9), ..Load::IDLE });
    assert_near(frame.sockets[0].memory(Tier::Pmm).unwrap().utilization, 0.75);
}

#[test]
fn a_persistent_module_that_is_unused_still_counts_in_the_peak_and_none_has_dram_s_peak() {
    let mut layout = server(1, 6, 1);
    layout.memories[1].rating.fitted = Some(6);
    let first = Place::Channel(SOCKET_0, Tier::Pmm, ChannelId(0));
    let pmm = |layout| {
        let load = |place| Load { pmm: (if place == first { 6.6e9 } else { 0.0 }, 0.0), ..Load::IDLE };
        let frame = Simulation::new(layout).frame_with(|layout, series| load(series.place).rate(layout, series));
        frame.sockets[0].memory(Tier::Pmm).cloned().unwrap()
    };
    assert_near(pmm(layout.clone()).utilization, 1.0 / 6.0);
    assert_near(pmm(layout.clone()).channels[0].utilization, 1.0);
    layout.memories[1].rating.module_limits = None;
    assert_eq!(pmm(layout).peak, None);
}

#[test]
fn an_unconfirmed_tier_appears_with_its_first_traffic() {
    let mut layout = server(1, 2, 1);
    layout.memories[1].unconfirmed = true;
    let mut simulation = Simulation::new(layout);
    let none = Load { pmm: (0.0, 0.0), ..Load::BUSY };
    let frame = simulation.frame(none);
    assert!(frame.sockets[0].memory(Tier::Pmm).is_none() && frame.gap(Metric::Pmm, SOCKET_0).is_some());
    simulation.frame(Load::BUSY);
    assert_near(simulation.frame(none).sockets[0].memory(Tier::Pmm).unwrap().rate.total, 0.0);
}

#[test]
fn a_cache_that_counts_its_fills_is_corrected_only_once_it_looks_up() {
    let mut layout = with_hbm(server(1, 2, 1), 2);
    layout.memories[2].counts_fills = true;
    for id in 0..2 {
        let place = Place::Channel(SOCKET_0, Tier::Hbm, ChannelId(id));
        let series =
            [Quantity::NearHits, Quantity::NearMisses].map(|quantity| Series::new(place, quantity, 1.0, "tags"));
        layout.groups.push(Group { series: series.into(), ..Group::default() });
    }
    let frame_with_lookups = |scale: f64| {
        Simulation::new(layout.clone()).frame_with(|_, series| match (series.quantity, series.place.tier()) {
            (Quantity::ReadBytes | Quantity::WriteBytes, Some(Tier::Hbm)) => 6.4e9,
            (Quantity::ReadBytes, Some(Tier::Dram)) => 1e9,
            (Quantity::NearHits, _) => 75e6 * scale,
            (Quantity::NearMisses, _) => 25e6 * scale,
            _ => 0.0,
        })
    };
    let (cache, flat) = (frame_with_lookups(1.0), frame_with_lookups(0.0));
    let rate = |frame: &crate::model::Frame| frame.sockets[0].memory(Tier::Hbm).unwrap().rate;
    assert_near(rate(&cache).read, 12.8e9 - 50e6 * 64.0);
    assert_near(rate(&cache).write, 12.8e9 - 2e9);
    assert_near(cache.sockets[0].near_hit, 0.75);
    assert_near(rate(&flat).total, 25.6e9);
    assert_eq!(flat.sockets[0].near_hit, None);
}

#[test]
fn a_laptop_has_a_total_and_its_agents() {
    let frame = Simulation::new(laptop()).frame(Load::BUSY);
    assert_near(dram(&frame, 0).rate.total, 25.6e9 * 0.4);
    assert_eq!(frame.sockets[0].agents.map(|agents| agents.graphics), Some(Share(0.15)));
}

#[test]
fn without_counters_bandwidth_is_unknown_and_the_rest_is_there() {
    let frame = Simulation::new(no_counters()).frame(Load::IDLE);
    assert_eq!((dram(&frame, 0).source, frame.total.seen(), frame.partial), (None, None, false));
    assert_eq!(frame.probes[0].latency.0, 127.0);
    assert!(frame.probes[0].idle.unwrap().estimated, "the lowest reading is no calibration");
    assert_near(frame.system.faults, 1200.0);
}

#[test]
fn a_guest_s_estimate_is_reads_only_and_a_blocked_event_is_unknown() {
    let mut layout = no_counters();
    layout.memories.push(MemoryInfo { socket: SOCKET_0, source: Source::Cores, ..MemoryInfo::default() });
    let fills = |cpu: &crate::machine::Cpu| vec![Series::new(Place::Cpu(cpu.id), Quantity::FillBytes, 64.0, "misses")];
    layout.groups.extend(layout.machine.cpus.iter().map(|cpu| Group { series: fills(cpu), ..Group::default() }));
    let frame = Simulation::new(layout.clone()).frame_with(|_, _| 3.2e9);
    let rate = dram(&frame, 0).rate;
    assert_near(rate.read, 6.4e9);
    assert_eq!((rate.read.unwrap().estimated, rate.write, rate.total), (true, None, None));

    let blocked = Simulation::new(layout).frame_with(|_, _| 0.0);
    assert_eq!((dram(&blocked, 0).rate.read, dram(&blocked, 0).moved.read), (None, None));
    assert!(blocked.gap(Metric::Dram, SOCKET_0).unwrap().problem.reason.contains("hypervisor"));
}
