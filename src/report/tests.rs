use std::sync::Arc;
use std::time::Duration;

use unicode_width::UnicodeWidthStr;

use super::{Digest, Report};
use crate::aggregate::history::{Lane, Trace};
use crate::sample::{Interruption, Layout, Marker, Place, ProcessSample, ProcessUse, Sample, Usage};
use crate::testing::{Load, Simulation, amd_server, laptop, no_counters, server, with_hbm};
use crate::timeline::Ring;
use crate::units::{ChannelId, Pid};

const HOSTILE: &str = "<script>\"&\x1b[2J";

fn digest_of(name: &str, samples: impl IntoIterator<Item = Sample>) -> Digest {
    let mut ring = Ring::default();
    samples.into_iter().for_each(|sample| ring.push(sample));
    ring.close();
    Digest::read(name.into(), &mut ring).unwrap()
}

fn samples(simulation: &mut Simulation, loads: &[(Load, usize)]) -> Vec<Sample> {
    let steps = loads.iter().flat_map(|(load, seconds)| std::iter::repeat_n(*load, *seconds));
    [simulation.sample()].into_iter().chain(steps.map(|load| simulation.step(load))).collect()
}

fn digest(layout: Layout, loads: &[(Load, usize)]) -> Digest {
    digest_of("a.mcap", samples(&mut Simulation::new(layout), loads))
}

fn running(name: &str) -> Option<Arc<ProcessSample>> {
    let usage = Usage { fill_bytes: Some(9_000_000_000), ..Usage::default() };
    let processes = vec![ProcessUse { pid: Pid(812), name: name.into(), usage, ..ProcessUse::default() }];
    let window = Duration::from_secs(1);
    Some(Arc::new(ProcessSample { window, fill_bytes: Some(9_000_000_000), processes, ..ProcessSample::default() }))
}

/// The report's lines, each with single spaces.
fn lines(report: &Report) -> Vec<String> {
    report.text(false).lines().map(|line| line.split_whitespace().collect::<Vec<_>>().join(" ")).collect()
}

#[track_caller]
fn assert_has(report: &Report, start: &str) {
    assert!(lines(report).iter().any(|line| line.starts_with(start)), "no `{start}` in\n{}", report.text(false));
}

#[test]
fn the_busiest_stretch_has_its_time_in_the_hosts_zone_and_its_process() {
    let mut layout = server(1, 2, 1);
    (layout.machine.time_zone, layout.machine.utc_offset_seconds) = (None, 3600);
    let mut simulation = Simulation::new(layout);
    simulation.processes = running("solver");
    let loads = [(Load::IDLE, 1500), (Load::BUSY, 10), (Load::IDLE, 290), (Load::STREAM, 40), (Load::IDLE, 160)];
    let mut samples = samples(&mut simulation, &loads);
    // Equal windows would be one window that is repeated.
    for (nanoseconds, top) in (0..).zip(samples.iter_mut().filter_map(|sample| sample.processes.as_mut())) {
        Arc::make_mut(top).window += Duration::from_nanos(nanoseconds);
    }
    let digest = digest_of("a.mcap", samples);
    let lengths: Vec<_> = digest.busiest.stretches.iter().map(|stretch| stretch.moved.covered.as_secs()).collect();
    assert_eq!(lengths, [40, 10]);
    let report = Report::new(digest, None);
    assert_has(&report, "2026-01-05 15:03:00 to 15:36:20 (UTC+01)");
    assert_has(&report, "2026-01-05 15:33:00 40s 34.1 GB/s 34.1 GB/s");
    assert_has(&report, "Bandwidth-bound. Top: solver (812) ~9.0 GB/s. Unattributed: ~25.1 GB/s");
}

#[test]
fn a_short_spike_is_listed_among_longer_stretches() {
    let mut loads = [(Load::BUSY, 20), (Load::IDLE, 40)].repeat(7);
    loads.insert(6, (Load::STREAM, 1));
    loads.insert(7, (Load::IDLE, 1));
    let stretches = digest(server(1, 2, 1), &loads).busiest.stretches;
    assert_eq!(
        stretches.iter().map(|stretch| stretch.moved.covered.as_secs()).collect::<Vec<_>>(),
        [20, 20, 20, 20, 1]
    );
}

#[test]
fn a_steady_load_is_one_stretch() {
    assert_eq!(digest(server(1, 2, 1), &[(Load::BUSY, 30)]).busiest.stretches.len(), 1);
}

#[test]
fn ten_days_keep_a_spike_in_bounded_room() {
    let mut simulation = Simulation::new(server(1, 1, 1));
    simulation.interval = Duration::from_secs(60);
    let (idle, spike) = (simulation.frame(Load::IDLE), simulation.frame(Load::STREAM));
    let mut trace = Trace::default();
    for number in 0..14_400 {
        trace.push(number, if number == 7777 { &spike } else { &idle });
        assert!(trace.slices.len() <= 1000);
    }
    assert_eq!(trace.length(), Duration::from_secs(864_000));
    assert_eq!(trace.overall(Lane::Machine).unwrap().highest, spike.machine_traffic().rate().unwrap().get());
}

#[test]
fn a_gap_is_marked_with_the_time_that_is_not_covered() {
    let mut samples = samples(&mut Simulation::new(server(1, 2, 1)), &[(Load::STREAM, 20)]);
    samples.drain(5..10);
    samples[5].notes.interruption = Some(Interruption::Suspended);
    let report = Report::new(digest_of("a.mcap", samples), None);
    assert_has(&report, "socket 0 DRAM >358.3 GB >119.4 GB >477.7 GB 6.0s");
    assert_has(&report, "socket 0 DRAM 34.1 GB/s");
    assert!(report.html().contains("<path class=\"gap\" d=\"M200.0 0h300.0v150"));
}

#[test]
fn a_long_gap_dilutes_no_share_and_leaves_the_chart_to_what_was_measured() {
    let mut simulation = Simulation::new(server(1, 2, 1));
    let mut samples = samples(&mut simulation, &[(Load::STREAM, 600)]);
    simulation.interval = Duration::from_secs(86_400);
    samples.push(simulation.step(Load::STREAM));
    samples[601].notes.interruption = Some(Interruption::Suspended);
    simulation.interval = Duration::from_secs(1);
    samples.extend((0..600).map(|_| simulation.step(Load::STREAM)));
    let gapped = || digest_of("a.mcap", samples.clone());
    assert!(gapped().trace.grain < Duration::from_secs(5));
    let report = Report::new(gapped(), None);
    assert_has(&report, "socket 0 bandwidth-bound 20m 100%");
    let page = report.html();
    assert!(page.contains("<path class=\"gap\" d=\"M400.0 0h200.0v150") && page.contains("drawn shorter"));
    assert!(page.contains(">Jan 5 ") && page.contains(">Jan 6 "));
    let compared = Report::new(gapped(), Some(digest(server(1, 2, 1), &[(Load::STREAM, 10)])));
    assert_has(&compared, "socket 0 bandwidth-bound 100% 100% 0 pts");
}

#[test]
fn many_long_gaps_fit_in_bounded_room() {
    let measured = Simulation::new(server(1, 1, 1)).frame(Load::BUSY);
    let gap = crate::model::Frame { interval: Duration::from_secs(3600), ..Default::default() };
    let mut trace = Trace::default();
    for number in 0..4000 {
        trace.push(number, if number % 2 == 0 { &measured } else { &gap });
        assert!(trace.slices.len() <= 1000);
    }
    assert_eq!(trace.overall(Lane::Machine).unwrap().known, Duration::from_secs(2000));
}

#[test]
fn silent_channels_are_named() {
    let mut simulation = Simulation::new(server(1, 4, 1));
    let first = simulation.sample();
    let second = simulation.step_with(|layout, series| match series.place {
        Place::Channel(_, _, ChannelId(2)) => 0.0,
        _ => Load::STREAM.rate(layout, series),
    });
    assert_has(&Report::new(digest_of("a.mcap", [first, second]), None), "socket 0 DRAM: 1 of 4 (2)");
}

#[test]
fn a_comparison_gives_the_change() {
    let [before, after] = [(Load::STREAM, 10), (Load::BUSY, 20)].map(|load| digest(server(1, 2, 1), &[load]));
    let report = Report::new(before, Some(after));
    for row in ["length 10.000 s 20.000 s +100%", "mean 34.1 GB/s 17.1 GB/s -50%", "DRAM total 341.2 GB 341.2 GB 0%"] {
        assert_has(&report, row);
    }
    assert_has(&report, "socket 0 bandwidth-bound 100% 0% -100 pts");
}

#[test]
fn a_verdict_that_one_side_cannot_give_is_unknown_there() {
    let mut unrated = server(1, 2, 1);
    unrated.memories.iter_mut().for_each(|memory| memory.rating = Default::default());
    let report =
        Report::new(digest(server(1, 2, 1), &[(Load::STREAM, 10)]), Some(digest(unrated, &[(Load::IDLE, 10)])));
    assert_has(&report, "socket 0 bandwidth-bound 100% - -");
    assert_has(&report, "socket 0 idle 0% 100% +100 pts");
}

#[test]
fn a_files_name_keeps_its_case() {
    let mut digest = digest(server(1, 2, 1), &[(Load::IDLE, 2)]);
    digest.warnings.push("cut.mcap is cut short".into());
    assert_has(&Report::new(digest, None), "Warning: cut.mcap is cut short.");
}

#[test]
fn each_cause_of_a_gap_is_noted() {
    let mut samples = samples(&mut Simulation::new(server(1, 2, 1)), &[(Load::STREAM, 9)]);
    samples[3].notes.interruption = Some(Interruption::Suspended);
    samples[6].notes.interruption = Some(Interruption::Lost);
    let notes = Report::new(digest_of("a.mcap", samples), None).notes().concat();
    assert!(notes.contains("the machine was suspended") && notes.contains("samples were lost"), "{notes}");
}

#[test]
fn without_counters_the_report_says_so_and_shows_no_zero() {
    let report = Report::new(digest(no_counters(), &[(Load::BUSY, 5)]), None);
    assert_has(&report, "Not measured (");
    assert!(!report.text(false).contains("0 B"), "{}", report.text(false));
}

#[test]
fn every_report_fits_80_columns_and_keeps_names_as_text() {
    let name = format!("{HOSTILE}{}", "数".repeat(90));
    let hostile = |mut layout: Layout| {
        (layout.machine.host, layout.machine.processor.name) = (Some(name.clone()), name.clone());
        layout
            .memories
            .iter_mut()
            .flat_map(|memory| &mut memory.channels)
            .for_each(|each| each.pmu = Some(name.as_str().into()));
        let mut simulation = Simulation::new(layout);
        simulation.processes = running(&name);
        let mut samples = samples(&mut simulation, &[(Load::IDLE, 3), (Load::STREAM, 6)]);
        samples[2].notes.markers = vec![Marker { time: samples[2].time, text: name.clone() }];
        digest_of(&name, samples)
    };
    for layout in [with_hbm(server(2, 8, 1), 16), amd_server(), laptop(), no_counters()] {
        for other in [None, Some(hostile(laptop()))] {
            let report = Report::new(hostile(layout.clone()), other);
            let (text, page) = (report.text(false), report.html());
            assert!(text.lines().all(|line| line.width() <= 80) && !text.contains('\x1b'), "{text}");
            assert!(page.contains("&lt;script&gt;&quot;&amp;?[2J"));
            for unwanted in ["<script", "\x1b", "http:", "https:", "src=", "NaN", "-inf", "Vinf", "inf%"] {
                assert!(!page.contains(unwanted), "{unwanted}");
            }
        }
    }
}

#[test]
fn names_are_known_to_be_there_and_can_be_removed() {
    let mut simulation = Simulation::new(server(1, 2, 1));
    simulation.processes = running("solver");
    let samples = samples(&mut simulation, &[(Load::STREAM, 5)]);
    for removed in [false, true] {
        let mut digest = digest_of("a.mcap", samples.clone());
        if removed {
            digest.remove_names();
        }
        let report = Report::new(digest, None);
        assert_eq!(
            [report.has_names(), report.html().contains("solver"), report.text(false).contains("solver")],
            [!removed; 3]
        );
    }
}

#[test]
fn a_process_is_named_with_its_pod() {
    let mut machine = Simulation::new(server(1, 2, 2));
    machine.processes = Some(Arc::new(crate::testing::two_pods()));
    let samples: Vec<_> = (0..4).map(|_| machine.step(Load::STREAM)).collect();
    let report = Report::new(digest_of("pods", samples), None);
    for output in [report.text(false), report.html().replace('\u{a0}', " ")] {
        assert!(output.contains("java (291) in shop/checkout-7d9f8b6c5-x2k4p ~9.0 GB/s"), "{output}");
        assert!(output.contains("java (292) in shop/checkout-7d9f8b6c5-m8zq1") && !output.contains("hunter2"));
    }
}
