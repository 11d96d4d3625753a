use std::time::Duration;

use proptest::prelude::*;

use super::*;
use crate::model::Frame;
use crate::sample::{Group, Interruption, MemoryInfo, Metric, Problem, Series, Source, Stage};
use crate::testing::{Load, Simulation, laptop, no_counters, seeded, server};
use crate::units::{BytesPerSec, CpuId};

fn reason(frame: &Frame, figure: Metric, socket: Option<SocketId>) -> &str {
    &frame.gap(figure, socket).expect("a gap").problem.reason
}

/// The frames before, at and after a change that one counter keeps from then on.
fn around(layout: Layout, place: Place, quantity: Quantity, change: impl Fn(u64) -> u64) -> [Frame; 3] {
    let mut simulation = Simulation::new(layout);
    let before = simulation.frame(Load::BUSY);
    let mut changed = || {
        let sample = with_count(simulation.step(Load::BUSY), place, quantity, &change);
        simulation.derive(sample)
    };
    [before, changed(), changed()]
}

#[test]
fn a_step_back_a_wrap_or_a_huge_jump_is_one_gap() {
    let changes: [fn(u64) -> u64; 4] = [
        |count| count - 150_000_000,
        |count| count.wrapping_sub(1 << 40),
        |count| count + (1 << 48),
        |count| count + (1 << 32),
    ];
    for change in changes {
        let [before, at, after] = around(server(2, 2, 1), channel(1), Quantity::ReadBytes, change);
        let memory = dram(&at, 0);
        assert_eq!((memory.rate.total, memory.moved.total, memory.channels[1].rate.read), (None, None, None));
        assert!(memory.rate.write.is_some() && memory.channels[0].rate.total.is_some());
        assert!(reason(&at, Metric::Dram, SOCKET_0).contains("stepped back, or jumped"));
        assert_eq!((at.partial, at.total.total, &at.sockets[0].verdict), (true, dram(&at, 1).rate.total, &None));
        assert_near(dram(&after, 0).rate.total, dram(&before, 0).rate.total.unwrap().get());
    }
}

#[test]
fn reads_do_not_pass_for_the_whole_when_the_writes_are_lost() {
    let [_, at, _] = around(server(1, 2, 1), channel(1), Quantity::WriteBytes, |count| count + (1 << 48));
    let memory = dram(&at, 0);
    assert!(memory.rate.read.is_some());
    assert_eq!(
        (memory.rate.seen(), memory.moved.seen(), memory.utilization, at.total.seen()),
        (None, None, None, None)
    );
}

#[test]
fn firmware_that_states_megahertz_is_corrected_by_the_clock() {
    let mut layout = server(1, 2, 1);
    let truth = layout.clone();
    layout.memories[0].rating.speed = Some(crate::units::MegaTransfers(1333.0));
    let frame = Simulation::new(layout).frame_with(|_, series| Load::STREAM.rate(&truth, series));
    assert_near(dram(&frame, 0).utilization, 0.8);
    assert!(dram(&frame, 0).utilization.unwrap().estimated && frame.sockets[0].verdict.is_some());
    assert!(frame.warnings[0].text.contains("taken to be MHz"));
}

#[test]
fn fitted_channels_without_counters_make_the_total_partial() {
    let mut layout = server(1, 3, 1);
    layout.memories[0].rating.fitted = Some(6);
    assert!(Simulation::new(layout).frame(Load::BUSY).partial);
}

#[test]
fn one_energy_domain_that_wraps_alone_blanks_only_itself() {
    let [_, at, after] =
        around(server(2, 2, 1), Place::Socket(SOCKET_0), Quantity::DramJoules, |count| count - 30_000_000);
    let socket = &at.sockets[0];
    assert_eq!((socket.dram_watts, socket.dram_joules), (None, None));
    assert!(socket.package_watts.is_some() && at.sockets[1].dram_watts.is_some() && !at.partial);
    assert!(reason(&at, Metric::DramWatts, SOCKET_0).contains("stepped back"));
    assert_near(after.sockets[0].dram_watts, 20.0);
}

/// The range of a package's `energy_uj`.
const ENERGY_RANGE: u64 = 262_143_328_850;

/// Frames of a package that uses 350 W, whose count is changed after it has wrapped.
fn powercap(seconds: u64, change: impl Fn(u64, usize) -> u64) -> Vec<Frame> {
    let mut layout = server(1, 2, 1);
    let series = layout.groups.iter_mut().flat_map(|group| &mut group.series);
    series.filter(|own| own.quantity == Quantity::PackageJoules).for_each(|own| own.wraps_at = Some(ENERGY_RANGE));
    let mut simulation = Simulation::new(layout);
    simulation.interval = Duration::from_secs(seconds);
    let frame = |at| {
        let sample = simulation.step_with(|_, series| if series.wraps_at.is_some() { 350.0 } else { 0.0 });
        let wrapped = |count| change(count % ENERGY_RANGE, at);
        simulation.derive(with_count(sample, Place::Socket(SOCKET_0), Quantity::PackageJoules, wrapped))
    };
    (0..30).map(frame).collect()
}

#[test]
fn energy_is_followed_through_its_wrap_unless_the_interval_can_hide_one() {
    for frame in [60, 120].into_iter().flat_map(|seconds| powercap(seconds, |count, _| count)) {
        assert_near(frame.sockets[0].package_watts, 350.0);
    }
    for frame in powercap(900, |count, _| count) {
        assert_eq!((frame.sockets[0].package_watts, frame.sockets[0].package_joules), (None, None));
        let remedy = &frame.gap(Metric::PackageWatts, SOCKET_0).unwrap().problem.remedy;
        assert_eq!(remedy.as_deref(), Some("use a shorter interval"));
    }
    let reset = powercap(1, |count, at| if at < 29 { count } else { 0 }).remove(29);
    assert!(reason(&reset, Metric::PackageWatts, SOCKET_0).contains("stepped back"));
}

#[test]
fn a_jump_is_one_gap_where_channels_are_counted_together() {
    let evidence: [fn(&mut Layout); 3] = [
        |layout| layout.memories[0].rating.fitted = Some(2),
        |layout| layout.memories[0].rating.socket_limit = Some(BytesPerSec(100e9)),
        |layout| layout.peaks.given = Some(BytesPerSec(25e9)),
    ];
    for add in evidence {
        let mut layout = laptop();
        layout.memories[0].rating.fitted = None;
        add(&mut layout);
        let whole = Place::Memory(SOCKET_0, Tier::Dram);
        let [before, at, after] = around(layout, whole, Quantity::ReadBytes, |count| count + (1 << 32));
        assert_eq!((dram(&at, 0).rate.total, dram(&at, 0).moved.total), (None, None));
        assert!(reason(&at, Metric::Dram, SOCKET_0).contains("jumped"));
        assert_near(dram(&after, 0).rate.total, dram(&before, 0).rate.total.unwrap().get());
    }
}

#[test]
fn without_slot_labels_a_rate_far_above_the_peak_is_flagged() {
    let suspect = |rate| {
        let mut layout = laptop();
        (layout.memories[0].rating.fitted, layout.peaks.given) = (None, Some(BytesPerSec(25e9)));
        dram(&Simulation::new(layout).frame_with(|_, _| rate / 2.0), 0).suspect
    };
    assert_eq!([30e9, 150e9].map(suspect), [false, true]);
}

#[test]
fn loads_that_a_hypervisor_blocks_give_no_verdict() {
    let mut layout = server(1, 2, 1);
    layout.machine.processor.hypervisor = true;
    let frame = Simulation::new(layout).frame_with(|layout, series| match series.quantity {
        Quantity::Cycles | Quantity::RefCycles | Quantity::StallCycles => Load::CHASE.rate(layout, series),
        _ if matches!(series.place, Place::Cpu(_)) => 0.0,
        _ => Load::CHASE.rate(layout, series),
    });
    assert_eq!((frame.cpus[0].dram_loads, &frame.sockets[0].verdict), (None, &None));
    assert!(reason(&frame, Metric::Verdict, SOCKET_0).contains("in flight are not counted"));
}

#[test]
fn fills_that_no_cpu_has_counted_are_unknown_on_any_machine() {
    let mut layout = no_counters();
    layout.machine.processor.hypervisor = false;
    layout.memories.push(MemoryInfo { socket: SOCKET_0, source: Source::Cores, ..MemoryInfo::default() });
    let fills = |cpu: &crate::machine::Cpu| vec![Series::new(Place::Cpu(cpu.id), Quantity::FillBytes, 64.0, "misses")];
    layout.groups.extend(layout.machine.cpus.iter().map(|cpu| Group { series: fills(cpu), ..Group::default() }));
    let frame = |rate| {
        let only_first = |series: &Series| if series.place == Place::Cpu(CpuId(0)) { rate } else { 0.0 };
        Simulation::new(layout.clone()).frame_with(|_, series| only_first(series))
    };
    assert_near(dram(&frame(3.2e9), 0).rate.read, 3.2e9);
    let blocked = frame(0.0);
    assert_eq!((dram(&blocked, 0).rate.read, &blocked.sockets[0].verdict), (None, &None));
    assert!(reason(&blocked, Metric::Dram, SOCKET_0).contains("never counted"));
}

#[test]
fn a_rate_above_the_wires_is_flagged_and_gets_no_verdict() {
    let frame = Simulation::new(server(2, 2, 1)).frame_with(|layout, series| {
        Load { busy: if series.place == channel(1) { 1.5 } else { 0.4 }, ..Load::BUSY }.rate(layout, series)
    });
    assert!(dram(&frame, 0).suspect && dram(&frame, 0).channels[1].suspect && !dram(&frame, 1).suspect);
    assert!(frame.warnings[0].text.contains("channel 1 moves 32.0 GB/s, above the 21.3 GB/s"), "{:?}", frame.warnings);
    assert_eq!((&frame.sockets[0].verdict, frame.partial), (&None, true));
}

#[test]
fn a_clock_that_does_not_match_the_speed_is_warned_of_unless_the_channel_sleeps() {
    let warnings = |load: Load, factor: f64| {
        let scale = |quantity| if quantity == Quantity::Clock { factor } else { 1.0 };
        Simulation::new(server(1, 2, 1))
            .frame_with(|layout, series| load.rate(layout, series) * scale(series.quantity))
            .warnings
    };
    assert!(warnings(Load::BUSY, 0.5)[0].text.contains("1333 MT/s where the firmware states 2666 MT/s"));
    assert_eq!((warnings(Load::BUSY, 0.0).len(), warnings(Load::IDLE, 2.0).len()), (1, 1));
    assert_eq!((warnings(Load::IDLE, 0.5), warnings(Load::BUSY, 1.0)), (vec![], vec![]));
}

#[test]
fn a_stall_has_no_rates_but_keeps_its_bytes_and_a_suspend_has_neither() {
    for (interruption, keeps_bytes) in [(Interruption::Stalled, true), (Interruption::Suspended, false)] {
        let mut simulation = Simulation::new(server(1, 2, 1));
        let mut sample = simulation.step(Load::BUSY);
        sample.notes.interruption = Some(interruption);
        let frame = simulation.derive(sample);
        assert!(frame.interrupted && frame.gap(Metric::Dram, SOCKET_0).is_some());
        assert_eq!((dram(&frame, 0).rate.total, frame.cpus[0].stall), (None, None));
        assert_eq!(dram(&frame, 0).moved.total.is_some(), keeps_bytes);
        assert!(dram(&simulation.frame(Load::BUSY), 0).rate.total.is_some());
    }
}

#[test]
fn a_group_that_had_no_turn_is_unknown_and_not_zero() {
    let mut simulation = Simulation::new(server(1, 2, 1));
    let mut sample = with_count(simulation.step(Load::BUSY), channel(0), Quantity::RpqOccupancy, |_| 0);
    sample.readings.words[words_of(&simulation.layout, channel(0), Quantity::RpqOccupancy).0 + 2] = 0;
    let frame = simulation.derive(sample);
    assert_eq!(dram(&frame, 0).channels[0].rpq, None);
    assert!(reason(&frame, Metric::Rpq, SOCKET_0).contains("multiplexed out"));
}

#[test]
fn one_refused_channel_leaves_no_short_sum() {
    let mut layout = server(1, 2, 1);
    let refused = layout.groups.iter_mut().find(|group| group.series[0].place == channel(1)).unwrap();
    refused.refused = Some(Problem::new("refused"));
    let frame = Simulation::new(layout).frame(Load::BUSY);
    assert_eq!((dram(&frame, 0).rate.total, reason(&frame, Metric::Dram, SOCKET_0)), (None, "refused"));
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn no_count_makes_a_figure_negative_or_no_number(changes in prop::collection::vec((any::<usize>(), any::<u64>(), 0..64_u32), 1..12)) {
        let mut simulation = Simulation::new(server(1, 2, 2));
        for _ in 0..2 {
            let mut sample = simulation.step(Load::STREAM);
            let length = sample.readings.words.len();
            changes.iter().for_each(|(at, word, shift)| sample.readings.words[at % length] = word >> shift);
            let frame = simulation.derive(sample);
            let shown = format!("{:?} {:?} {:?}", frame.sockets, frame.cpus, frame.system);
            prop_assert!(!["(NaN", "(inf", "(-"].iter().any(|wrong| shown.contains(wrong)), "{shown}");
        }
    }
}

/// The bytes of each interval of so many microseconds in which nothing moves, after one of `load`.
fn bytes_in_lull(load: Load, stage: Option<Stage>, intervals: &[u64]) -> Vec<Option<f64>> {
    let mut simulation = Simulation::new(server(1, 2, 2));
    simulation.frame(load);
    let bytes = |micros: &u64| {
        simulation.interval = Duration::from_micros(*micros);
        let mut sample = simulation.step(Load { busy: 0.0, ..Load::BUSY });
        sample.notes.stage = stage.clone();
        simulation.derive(sample).sockets[0].memories[0].moved.total.map(|bytes| bytes.get())
    };
    intervals.iter().map(bytes).collect()
}

#[test]
fn a_sliver_of_a_run_may_move_nothing() {
    let in_run = |load, intervals: &[u64]| bytes_in_lull(load, Some(Stage::default()), intervals);
    assert_eq!(in_run(Load::BUSY, &[200, 30_000, 30_000, 200]), [Some(0.0), Some(0.0), None, None]);
    assert_eq!(in_run(Load::BUSY, &[100_000]), [None]);
    assert_eq!(in_run(Load::BUSY, &[10; 100])[98..], [Some(0.0), None]);
    // Counters that have never counted may be blocked.
    assert_eq!(in_run(Load { busy: 0.0, ..Load::BUSY }, &[200]), [None]);
    assert_eq!(bytes_in_lull(Load::BUSY, None, &[10_000]), [None]);
}

#[test]
fn cores_and_energy_that_stand_still_are_unknown() {
    let mut simulation = Simulation::new(server(1, 2, 2));
    assert!(simulation.frame(Load::BUSY).cpus[0].busy.is_some());
    let frame = simulation.frame_with(|layout, series| match series.place {
        Place::Machine => Load::BUSY.rate(layout, series),
        _ => 0.0,
    });
    let socket = &frame.sockets[0];
    assert_eq!((socket.dram_joules, socket.package_joules, socket.busy, socket.dram_loads), (None, None, None, None));
    assert!(reason(&frame, Metric::Stall, SOCKET_0).contains("stand still"));
}

#[test]
fn a_given_peak_that_is_far_too_low_gives_no_verdict() {
    let judged = |share: f64| {
        let mut layout = server(1, 2, 2);
        layout.peaks.given = Some(BytesPerSec(2666e6 * 8.0 * 2.0 * 0.8 / share));
        let frame = Simulation::new(layout).frame(Load::STREAM);
        (frame.sockets[0].verdict.is_some(), frame.warnings.iter().any(|it| it.text.contains("raise --peak")))
    };
    assert_eq!([1.0, 1.3, 1.9].map(judged), [(true, false), (true, true), (false, true)]);
}
