//! `memtop doctor` and `memtop generate`, on the real binary and whatever machine runs the tests.

use std::path::Path;
use std::process::Output;

use assert_cmd::Command;
use serde_json::Value;

fn memtop(home: &Path, args: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_memtop"));
    command.env_clear().env("HOME", home).current_dir(home).args(args).output().unwrap()
}

fn printed(args: &[&str]) -> String {
    let output = memtop(tempfile::tempdir().unwrap().path(), args);
    assert!(output.status.success(), "{output:?}");
    String::from_utf8(output.stdout).unwrap()
}

#[test]
fn the_page_fits_80_columns() {
    let page = printed(&["doctor"]);
    assert!(page.contains("Processor") && page.contains("Memory in use"), "{page}");
    assert!(page.lines().all(|line| line.chars().count() <= 80), "{page}");
}

#[test]
fn the_check_agrees_with_the_json_and_every_gap_has_a_reason() {
    let output = memtop(tempfile::tempdir().unwrap().path(), &["doctor", "--check", "--format", "json"]);
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let failures = report["check"]["failures"].as_array().unwrap();
    assert_eq!((&report["schema"], output.status.code()), (&1.into(), Some(i32::from(!failures.is_empty()))));
    let said = String::from_utf8(output.stderr).unwrap();
    assert!(failures.iter().all(|failure| said.contains(failure.as_str().unwrap())), "{said}");
    for figure in report["figures"].as_array().unwrap() {
        assert!(figure["status"] != "unavailable" || figure["gaps"][0]["reason"].is_string(), "{figure}");
    }
}

#[test]
fn completions_and_the_man_page_know_the_commands() {
    for what in ["man", "bash", "zsh", "fish"] {
        assert!(printed(&["generate", what]).contains("calibrate"), "{what}");
    }
}

#[test]
fn every_command_gets_a_man_page_with_its_flags() {
    let home = tempfile::tempdir().unwrap();
    assert!(memtop(home.path(), &["generate", "man", "--into", "man/man1"]).status.success());
    let page = |name: &str| std::fs::read_to_string(home.path().join("man/man1").join(name)).unwrap();
    assert!(page("memtop.1").contains(r"memtop\-doctor(1)") && page("memtop-doctor.1").contains(r"\-\-check"));
    assert_eq!(memtop(home.path(), &["generate", "bash", "--into", "x"]).status.code(), Some(2));
    assert_eq!(memtop(home.path(), &["generate", "man", "--into", "man/man1/memtop.1"]).status.code(), Some(1));
}

#[test]
fn a_platform_file_that_does_not_apply_is_listed_with_the_reason() {
    assert!(printed(&["doctor"]).contains("Own tables none in "));
    let home = tempfile::tempdir().unwrap();
    let folder = home.path().join(".config/memtop/platforms");
    let table = r#"
        source = "a test"
        part = [{ id = "any", title = "Any" }]
        [[recipe]]
        role = "dram"
        [[recipe.unit]]
        pmu = ["mistyped{}"]
        sees = "socket"
        group = [{ events = [{ name = "READS", on = "reads", counts = "read_bytes" }] }]
    "#;
    std::fs::create_dir_all(&folder).unwrap();
    std::fs::write(folder.join("mine.toml"), table).unwrap();
    let page = String::from_utf8(memtop(home.path(), &["doctor"]).stdout).unwrap();
    assert!(page.contains("  mine.toml: not in use\n      Why: dram: no PMU is called mistyped{}\n"), "{page}");
    let report: Value = serde_json::from_slice(&memtop(home.path(), &["doctor", "--format", "json"]).stdout).unwrap();
    let file = &report["platform_files"][0];
    assert_eq!((file["path"].as_str(), &file["in_use"]), (folder.join("mine.toml").to_str(), &false.into()));
}
