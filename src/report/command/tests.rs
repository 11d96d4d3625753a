use serde_json::{Value, json};

use super::*;
use crate::model::Frame;
use crate::sample::Layout;
use crate::testing::{Load, Simulation, no_counters, server};

/// Two seconds of streaming after a second of idling.
fn report(layout: Layout, raw_status: i32) -> CommandReport {
    let mut machine = Simulation::new(layout);
    let (mut background, mut during) = (Summary::default(), Summary::default());
    background.push(&machine.frame(Load::IDLE));
    (0..2).for_each(|_| during.push(&machine.frame(Load::STREAM)));
    let command = vec!["solver".into(), "\x1b[2J".into()];
    CommandReport { command, status: ExitStatus::from_raw(raw_status), elapsed: during.elapsed, during, background }
}

fn parsed(report: &CommandReport) -> Value {
    serde_json::from_slice(&report.json()).unwrap()
}

#[test]
fn the_text_has_every_socket_tier_and_channel() {
    insta::assert_snapshot!(report(server(2, 2, 2), 0).text());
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
    let (text, json) = (report.text(), parsed(&report));
    assert!(text.contains("ended by SIGTERM") && !text.contains("0 B"), "{text}");
    assert!(text.contains("(DRAM bandwidth): this virtual machine has no memory counters; run memtop"), "{text}");
    assert_eq!(json["sockets"][0]["dram"].get("total_bytes"), Some(&Value::Null));
    assert_eq!((&json["exit_code"], &json["gaps"][0]["figure"]), (&json!(143), &json!("dram")));
}

#[test]
fn a_verdict_that_could_not_be_tested_is_null() {
    let (mut machine, mut during) = (Simulation::new(server(1, 2, 2)), Summary::default());
    (0..9).for_each(|_| during.push(&Frame { cpus: Vec::new(), ..machine.frame(Load::STREAM) }));
    let report = parsed(&CommandReport { during, ..report(server(1, 2, 2), 0) });
    let times = &report["sockets"][0]["verdicts_s"];
    assert_eq!((&times["bandwidth-bound"], &times["idle"]), (&json!(9.0), &json!(0.0)));
    assert_eq!(times.get("latency-bound"), Some(&Value::Null));
}

#[test]
fn time_near_the_peak_is_marked_where_it_rests_on_an_estimate() {
    let mut report = report(server(1, 2, 2), 0);
    let mut frame = Simulation::new(server(1, 2, 2)).frame(Load::STREAM);
    frame.sockets[0].memories[0].utilization.as_mut().unwrap().estimated = true;
    report.during.push(&frame);
    assert!(report.text().contains("for ~3.000 s (100%)"), "{}", report.text());
    assert_eq!(parsed(&report)["sockets"][0]["dram"]["estimates"], json!(["near_peak_s"]));
}
