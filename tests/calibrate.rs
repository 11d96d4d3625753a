//! `memtop calibrate`, run for real on tiny arrays.

use std::path::Path;
use std::process::{Command, Output, Stdio};
use std::time::{Duration, Instant};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::Value;

const TINY: [&str; 4] = ["--threads", "1", "--array-size", "64KiB"];

fn calibrate(home: &Path, args: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_memtop"));
    command.arg("calibrate").args(args).env_clear().env("HOME", home).env("XDG_STATE_HOME", home);
    command
}

/// Runs it in an empty home, which must stay empty.
fn unsaved(args: &[&str]) -> (Output, String) {
    let home = tempfile::tempdir().unwrap();
    let output = calibrate(home.path(), args).output().unwrap();
    assert_eq!(std::fs::read_dir(home.path()).unwrap().count(), 0);
    let messages = String::from_utf8_lossy(&output.stderr).into_owned();
    (output, messages)
}

#[test]
fn json_gives_triad_and_the_peaks_and_says_why_they_are_not_saved() {
    let (output, messages) = unsaved(&[&TINY[..], &["--duration", "200ms", "--format", "json"]].concat());
    assert!(output.status.success(), "{messages}");
    assert!(messages.contains("under 4 times") && messages.contains("not saved"), "{messages}");
    let result: Value = serde_json::from_slice(&output.stdout).unwrap();
    let number = |name: &str| result[name].as_f64().unwrap();
    assert!(number("triad_bytes_per_s") >= number("triad_mean_bytes_per_s") && number("triad_mean_bytes_per_s") > 0.0);
    assert_eq!((number("threads"), number("array_bytes"), &result["saved"]), (1.0, 65536.0, &Value::Null));
    assert_eq!(result["memories"][0]["mixes"].as_array().unwrap().last().unwrap()["read_share"], 1.0);
}

#[test]
fn text_names_the_method_and_every_kernel() {
    let (output, messages) = unsaved(&[&TINY[..], &["--duration", "200ms"]].concat());
    let text = String::from_utf8(output.stdout).unwrap();
    for part in ["tuned variant of STREAM", "Copy", "Scale", "Add", "Triad", "Write", "Read", "Warning: arrays of"] {
        assert!(text.contains(part), "{part} is not in {text}{messages}");
    }
}

#[test]
fn more_than_the_machine_has_is_refused_with_the_reason() {
    for (args, reason) in [(["--array-size", "900TB"], "leaves room for"), (["--threads", "99999"], "may use only")] {
        let (output, messages) = unsaved(&args);
        assert_eq!(output.status.code(), Some(1));
        assert!(messages.contains(reason), "{messages}");
    }
}

#[test]
fn senseless_flags_are_misuse() {
    for args in ["--threads 0", "--array-size 5", "--duration 1h", "--quick --duration 5s", "--force --threads 1"] {
        assert_eq!(unsaved(&args.split(' ').collect::<Vec<_>>()).0.status.code(), Some(2), "{args}");
    }
}

#[test]
fn a_request_to_stop_ends_it_with_no_result() {
    let home = tempfile::tempdir().unwrap();
    let mut command = calibrate(home.path(), &[&TINY[..], &["--duration", "10m"]].concat());
    let child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    // Signals are handled before any thread starts.
    let patience = Instant::now() + Duration::from_secs(60);
    while std::fs::read_dir(format!("/proc/{}/task", child.id())).unwrap().count() < 2 && Instant::now() < patience {
        std::thread::sleep(Duration::from_millis(5));
    }
    kill_process(Pid::from_child(&child), Signal::INT).unwrap();
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stdout.len()), (Some(1), 0));
    assert!(String::from_utf8_lossy(&output.stderr).contains("any earlier result stands"));
}
