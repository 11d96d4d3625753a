use super::*;
use crate::sample::{Interruption, Place, Quantity};
use crate::testing::{Load, Simulation, server};

const SECOND: Duration = Duration::from_secs(1);
/// Of two channels of DDR4-2666.
const PEAK: f64 = 2.0 * 2666.0 * 8e6;

fn dram(summary: &Summary) -> &MemorySummary {
    summary.sockets[0].memory(Tier::Dram).unwrap()
}

#[track_caller]
fn assert_near<T: Unit>(figure: Known<T>, expected: f64) {
    let value = figure.unwrap().get();
    assert!((value - expected).abs() <= expected * 1e-6, "{value} is not {expected}");
}

#[test]
fn totals_rates_and_times_follow_the_loads() {
    let (mut machine, mut summary) = (Simulation::new(server(2, 2, 2)), Summary::default());
    (0..4).for_each(|_| summary.push(&machine.frame(Load::STREAM)));
    machine.interval = 3 * SECOND;
    (0..32).for_each(|_| summary.push(&machine.frame(Load::BUSY)));

    let (bytes, flow) = (PEAK * (4.0 * 0.8 + 96.0 * 0.4), &dram(&summary).flow);
    assert_eq!((summary.elapsed, summary.intervals), (100 * SECOND, 36));
    assert_near(flow.total.sum, bytes);
    assert_near(flow.write.sum, bytes / 4.0);
    assert_near(dram(&summary).channels[1].flow.total.sum, bytes / 2.0);
    assert_near(summary.total.total.sum, bytes * 2.0);
    assert_near(flow.mean(), bytes / 100.0);
    assert_near(flow.rates.p95(), PEAK * 0.4);
    assert_near(flow.rates.highest(), PEAK * 0.8);
    assert_eq!(dram(&summary).near_peak, Some(4 * SECOND));
    assert_near(summary.sockets[0].dram_joules.sum, 4.0 * 32.0 + 96.0 * 20.0);
    let verdicts = &summary.sockets[0].verdicts;
    assert_eq!((verdicts[&VerdictKind::BandwidthBound], verdicts[&VerdictKind::Headroom]), (4 * SECOND, 96 * SECOND));
}

#[test]
fn suspect_and_brief_intervals_count_in_totals_but_not_in_maxima() {
    let (mut machine, mut summary) = (Simulation::new(server(1, 2, 2)), Summary::with_shortest_interval(SECOND / 2));
    summary.push(&machine.frame(Load::BUSY));
    summary.push(&machine.frame(Load { busy: 1.5, ..Load::BUSY }));
    machine.interval = SECOND / 10;
    summary.push(&machine.frame(Load::STREAM));

    let flow = &dram(&summary).flow;
    assert_near(flow.total.sum, PEAK * (0.4 + 1.5 + 0.08));
    assert_near(flow.rates.highest(), PEAK * 0.4);
    assert_near(summary.total.rates.highest(), PEAK * 0.4);
    assert_eq!(flow.suspect, SECOND);
}

#[test]
fn a_stall_loses_no_bytes_and_a_suspend_is_uncovered() {
    let (mut machine, mut summary) = (Simulation::new(server(1, 2, 2)), Summary::default());
    for interruption in [None, Some(Interruption::Stalled), Some(Interruption::Suspended)] {
        let mut sample = machine.step(Load::BUSY);
        sample.notes.interruption = interruption;
        summary.push(&machine.derive(sample));
    }
    let flow = &dram(&summary).flow;
    assert_near(flow.total.sum, PEAK * 0.8);
    assert_near(flow.mean(), PEAK * 0.4);
    assert_eq!((flow.total.uncovered, summary.interrupted), (SECOND, 2 * SECOND));
}

#[test]
fn a_late_reading_does_not_skew_the_mean() {
    let (mut machine, mut summary) = (Simulation::new(server(1, 2, 2)), Summary::default());
    let mut sample = machine.step(Load::BUSY);
    sample.uptime -= SECOND / 5;
    summary.push(&machine.derive(sample));
    assert_near(dram(&summary).flow.mean(), PEAK * 0.4);
    assert_near(summary.sockets[0].dram_joules.per_second::<crate::units::Watts>(), 20.0);
}

#[test]
fn a_tier_that_shows_itself_late_was_quiet_before() {
    let mut layout = server(1, 2, 2);
    layout.memories.iter_mut().for_each(|info| info.unconfirmed = info.tier == Tier::Pmm);
    let (mut machine, mut summary) = (Simulation::new(layout), Summary::default());
    summary.push(&machine.frame(Load { pmm: (0.0, 0.0), ..Load::BUSY }));
    summary.push(&machine.frame(Load { pmm: (1e9, 0.0), ..Load::BUSY }));

    let flow = &summary.sockets[0].memory(Tier::Pmm).unwrap().flow;
    assert!(!flow.total.is_incomplete());
    assert_near(flow.mean(), 1e9);
}

#[test]
fn a_channel_that_never_carries_anything_is_silent() {
    let (mut machine, mut summary) = (Simulation::new(server(1, 2, 2)), Summary::default());
    summary.push(&machine.frame_with(|layout, series| match (series.place, series.quantity) {
        (Place::Channel(_, _, ChannelId(1)), Quantity::ReadBytes | Quantity::WriteBytes) => 0.0,
        _ => Load::BUSY.rate(layout, series),
    }));
    assert_eq!(dram(&summary).channels.iter().map(|channel| channel.silent).collect::<Vec<_>>(), [false, true]);
}

#[test]
fn a_channel_that_carried_in_an_earlier_run_is_not_silent() {
    let mut summary = Summary::default();
    summary.push(&Simulation::new(server(1, 2, 2)).frame(Load::BUSY));
    let later = Simulation::new(server(1, 2, 2)).frame_with(|layout, series| match series.place {
        Place::Channel(_, _, ChannelId(1)) => 0.0,
        _ => Load::BUSY.rate(layout, series),
    });
    summary.push(&later);
    assert!(later.sockets[0].memories[0].channels[1].silent && !dram(&summary).channels[1].silent);
}

#[test]
fn the_probe_leaves_an_interruption_out() {
    let (usual, mut summary) = (Simulation::new(server(1, 2, 2)).frame(Load::BUSY), Summary::default());
    let probed = |ns| vec![crate::model::Probe { node: Default::default(), latency: Nanoseconds(ns), idle: None }];
    summary.push(&Frame { probes: probed(100.0), ..usual.clone() });
    summary.push(&Frame { probes: probed(900.0), interrupted: true, interval: 3600 * SECOND, ..usual });
    assert_near(summary.probe.p95(), 100.0);
}
