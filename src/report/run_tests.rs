use serde_json::{Value, json};

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;

use super::*;
use crate::aggregate::Summary;
use crate::model::{Figure, Frame};
use crate::sample::{Layout, Place};
use crate::testing::{Load, Simulation, no_counters, server};
use crate::units::{Bytes, ChannelId};

fn ran(frames: impl IntoIterator<Item = Frame>, background: Summary, raw_status: i32) -> Digest {
    let command = vec!["solver".to_owned(), "\x1b[2J".into()];
    let mut digest = Digest::new(command.join(" "), Default::default());
    frames.into_iter().zip(0..).for_each(|(frame, number)| digest.push(number, &frame));
    let elapsed = digest.summary.elapsed;
    let usage = ResourceUsage {
        user: elapsed * 3,
        system: elapsed / 4,
        max_resident: Figure::exact(Bytes(8.1e9)),
        faults: 2_000_000,
        major_faults: 3,
        voluntary_switches: 40,
        involuntary_switches: 700,
        disk_read: Bytes(12e6),
        disk_written: Bytes(0.5e6),
    };
    let status = ExitStatus::from_raw(raw_status);
    digest.run = Some(Run {
        command,
        status,
        elapsed,
        usage,
        hot: None,
        other_cpus: None,
        read_bytes: Some(Bytes(25e9)),
        background,
    });
    digest
}

/// Two seconds of streaming after a second of idling.
fn report(layout: Layout, raw_status: i32) -> Digest {
    let (mut machine, mut background) = (Simulation::new(layout), Summary::default());
    background.push(&machine.frame(Load::IDLE));
    ran((0..2).map(|_| machine.frame(Load::STREAM)), background, raw_status)
}

fn parsed(digest: &Digest) -> Value {
    serde_json::to_value(digest.json()).unwrap()
}

fn text(digest: Digest) -> String {
    Report::new(digest, None).text(false)
}

#[test]
fn the_text_of_a_run() {
    insta::assert_snapshot!(text(report(server(2, 2, 2), 0)));
}

#[test]
fn the_json_has_exact_bytes_and_the_background() {
    let report = parsed(&report(server(1, 2, 2), 3 << 8));
    let socket = &report["sockets"][0];
    assert_eq!((&report["elapsed_s"], &report["exit_code"], &socket["hbm"]), (&json!(2.0), &json!(3), &Value::Null));
    assert_eq!(socket["dram"]["read_bytes"], 2666.0 * 8e6 * 2.0 * 0.6 * 2.0);
    assert_eq!(socket["dram"]["total_bytes"], 2666.0 * 8e6 * 2.0 * 0.8 * 2.0);
    assert_eq!(socket["dram"]["estimated"], false);
    assert_eq!(socket["dram_joules"].as_f64().unwrap().round(), 64.0);
    assert_eq!((socket["dram"]["background_bytes_per_s"].as_f64().unwrap() / 1e6).round(), 17.0);
}

#[test]
fn without_counters_nothing_is_zero_and_the_reason_is_given() {
    let report = report(no_counters(), libc::SIGTERM);
    let (json, text) = (parsed(&report), text(report).replace("\n   ", ""));
    assert!(text.contains("Ended by SIGTERM") && !text.contains("0 B"), "{text}");
    assert!(text.contains("(DRAM bandwidth): this virtual machine has no memory counters; run memtop"), "{text}");
    assert_eq!(json["sockets"][0]["dram"].get("total_bytes"), Some(&Value::Null));
    assert_eq!(
        (&json["exit_code"], &json["gaps"].as_array().unwrap().last().unwrap()["figure"]),
        (&json!(143), &json!("dram"))
    );
}

#[test]
fn a_verdict_that_could_not_be_tested_is_null() {
    let mut machine = Simulation::new(server(1, 2, 2));
    let frames = (0..9).map(|_| Frame { cpus: Vec::new(), ..machine.frame(Load::STREAM) });
    let report = parsed(&ran(frames, Summary::default(), 0));
    let times = &report["sockets"][0]["verdicts_s"];
    assert_eq!((&times["bandwidth-bound"], &times["imbalanced"]), (&json!(9.0), &json!(0.0)));
    assert_eq!(times.get("latency-bound"), Some(&Value::Null));
}

#[test]
fn time_near_the_peak_is_marked_where_it_rests_on_an_estimate() {
    let mut report = report(server(1, 2, 2), 0);
    let mut frame = Simulation::new(server(1, 2, 2)).frame(Load::STREAM);
    frame.sockets[0].memories[0].utilization.as_mut().unwrap().estimated = true;
    report.push(3, &frame);
    assert_eq!(parsed(&report)["sockets"][0]["dram"]["estimates"], json!(["near_peak_s"]));
    assert!(Report::new(report, None).text(true).contains("~100%"));
}

#[test]
fn a_verdict_that_rests_on_estimated_reads_in_flight_is_testable() {
    let mut frame = Simulation::new(server(2, 2, 2)).frame(Load::BUSY);
    frame.cpus.iter_mut().for_each(|cpu| (cpu.parallelism, cpu.l1d_parallelism) = (None, None));
    assert_eq!(parsed(&ran([frame], Summary::default(), 0))["sockets"][0]["verdicts_s"]["latency-bound"], 0.0);
}

#[test]
fn the_json_has_the_headline_and_what_the_command_used() {
    let report = parsed(&report(server(1, 2, 2), 0));
    assert_eq!(
        (&report["headline"]["verdict"], &report["headline"]["held_s"]),
        (&json!("bandwidth-bound"), &json!(2.0))
    );
    let process = &report["process"];
    assert_eq!((&process["cpu_s"], &process["faults"]), (&json!(6.5), &json!(2_000_000)));
    let all_reads = 2666.0 * 8e6 * 2.0 * 0.6 * 2.0;
    assert!((process["read_share"].as_f64().unwrap() - 25e9 / all_reads).abs() < 1e-3);
    assert_eq!(process["estimates"], json!(["read_bytes", "read_share"]));
    assert!((report["sockets"][0]["stall"].as_f64().unwrap() - 0.8).abs() < 1e-6);
}

#[test]
fn channels_show_when_they_are_uneven_or_asked_for() {
    let with = |first: Load, details| {
        let load_at = |place| if matches!(place, Place::Channel(_, _, ChannelId(0))) { first } else { Load::BUSY };
        let frame =
            Simulation::new(server(1, 2, 2)).frame_with(|layout, series| load_at(series.place).rate(layout, series));
        let text = Report::new(ran([frame], Summary::default(), 0), None).text(details);
        (text.contains("socket 0 DRAM 1"), text.contains("PMM 1"))
    };
    assert_eq!(with(Load::BUSY, false), (false, false));
    assert_eq!([with(Load::STREAM, false), with(Load::BUSY, true)], [(true, false); 2]);
}

#[test]
fn a_limit_leads_from_a_tenth_of_the_time() {
    let verdict = |saturated: usize| {
        let mut machine = Simulation::new(server(1, 2, 2));
        let frames = (0..60).map(|second| machine.frame(if second < saturated { Load::STREAM } else { Load::BUSY }));
        parsed(&ran(frames, Summary::default(), 0))["headline"]["verdict"].clone()
    };
    assert_eq!([verdict(3), verdict(8)], [json!("headroom"), json!("bandwidth-bound")]);
}

#[test]
fn a_load_that_ran_before_the_command_is_not_blamed_on_it() {
    let conclusion = |before, own_bytes, other_cpus| {
        let (mut machine, mut background) = (Simulation::new(server(1, 2, 2)), Summary::default());
        background.push(&machine.frame(before));
        let mut digest = ran((0..4).map(|_| machine.frame(Load::STREAM)), background, 0);
        let run = digest.run.as_mut().unwrap();
        (run.read_bytes, run.other_cpus) = (Some(Bytes(own_bytes)), other_cpus);
        let conclusion = lead::conclusion(&digest);
        (conclusion.evidence.contains("other programs'"), conclusion.advice.unwrap().contains("quiet machine"))
    };
    assert_eq!([conclusion(Load::STREAM, 90e9, Some(3.0)), conclusion(Load::IDLE, 1e9, None)], [(false, false); 2]);
    assert_eq!([conclusion(Load::STREAM, 35e9, None), conclusion(Load::IDLE, 1e9, Some(3.0))], [(true, true); 2]);
}

#[test]
fn the_evidence_has_its_time_and_time_without_a_verdict_is_told() {
    let mut machine = Simulation::new(server(1, 2, 2));
    let mut frames = vec![machine.frame_with(|layout, series| match series.place {
        Place::Channel(..) => 0.0,
        _ => Load::BUSY.rate(layout, series),
    })];
    frames.extend((0..4).map(|_| machine.frame(Load::STREAM)));
    let evidence = lead::conclusion(&ran(frames, Summary::default(), 0)).evidence;
    assert!(evidence.starts_with("At 5.0s, DRAM is at 80%"), "{evidence}");
    assert!(evidence.contains("There is no verdict for 1.0s (20%)."), "{evidence}");
}
