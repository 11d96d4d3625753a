//! `memtop report` on the real binary, with logs as its input.

use std::fs;

use assert_cmd::assert::Assert;
use assert_cmd::cargo::cargo_bin_cmd;
use tempfile::TempDir;

/// Two seconds at `lines` cache lines read a second, and none written.
fn log(lines: u64) -> String {
    let row =
        |second| format!("{second}.000000000 {lines} unc_m_cas_count.rd\n{second}.000000000 0 unc_m_cas_count.wr\n");
    row(1) + &row(2)
}

fn folder() -> TempDir {
    let folder = TempDir::new().unwrap();
    fs::write(folder.path().join("a.txt"), log(1_000_000_000)).unwrap();
    fs::write(folder.path().join("b.txt"), log(250_000_000)).unwrap();
    folder
}

fn report(folder: &TempDir, arguments: &str) -> Assert {
    let mut command = cargo_bin_cmd!("memtop");
    command.current_dir(folder).env_clear().env("HOME", folder.path()).write_stdin(log(500_000_000));
    command.arg("report").args(arguments.split(' ')).assert()
}

fn words(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes).split_whitespace().collect::<Vec<_>>().join(" ")
}

#[track_caller]
fn assert_prints(outcome: Assert, wanted: &str) {
    let printed = words(&outcome.success().get_output().stdout);
    assert!(printed.contains(wanted), "{printed}");
}

#[test]
fn a_log_is_summed_up_against_a_given_peak() {
    let row = "system DRAM 64.0 GB/s 64.0 GB/s 64.0 GB/s 70.0 GB/s 100%";
    assert_prints(report(&folder(), "a.txt --peak 70GB/s"), row);
}

#[test]
fn two_are_compared_and_one_may_be_standard_input() {
    assert_prints(report(&folder(), "a.txt b.txt"), "mean 64.0 GB/s 16.0 GB/s -75%");
    assert_prints(report(&folder(), "a.txt -"), "total 128.0 GB 64.0 GB -50%");
    report(&folder(), "- -").code(2);
}

#[test]
fn reads_alone_are_not_taken_for_a_total() {
    let folder = folder();
    fs::write(folder.path().join("reads.txt"), log(250_000_000).replace("unc_m_cas_count.wr", "cycles")).unwrap();
    assert_prints(report(&folder, "reads.txt a.txt"), "mean - 64.0 GB/s -");
    assert_prints(report(&folder, "reads.txt a.txt"), "mean of reads 16.0 GB/s 64.0 GB/s +300%");
    assert_prints(report(&folder, "reads.txt reads.txt"), "mean 16.0 GB/s 16.0 GB/s 0%");
    assert_prints(report(&folder, "reads.txt --html -"), "<dt>DRAM reads, mean</dt><dd>16.0 GB/s");
}

#[test]
fn time_near_the_peak_is_an_estimate_if_the_rate_is() {
    let folder = folder();
    fs::write(folder.path().join("shared.txt"), log(1_000_000_000).replace('\n', " (50.00%)\n")).unwrap();
    assert_prints(report(&folder, "shared.txt --peak 70GB/s"), "70.0 GB/s ~100%");
    assert_prints(report(&folder, "b.txt shared.txt --peak 70GB/s"), "time near peak 0% ~100% ~+100 pts");
}

#[test]
fn a_page_replaces_only_an_earlier_page() {
    let folder = folder();
    let read = |name| fs::read_to_string(folder.path().join(name)).unwrap();
    report(&folder, "a.txt --html out.html").success();
    report(&folder, "b.txt --html out.html").success();
    assert!(read("out.html").contains("<h1>b.txt</h1>"));
    assert_prints(report(&folder, "b.txt --html -"), &words(read("out.html").as_bytes()));

    std::os::unix::fs::symlink("a.txt", folder.path().join("soft")).unwrap();
    fs::hard_link(folder.path().join("a.txt"), folder.path().join("hard")).unwrap();
    for arguments in ["a.txt --html ./a.txt", "b.txt a.txt --html soft", "a.txt --html hard", "b.txt --html a.txt"] {
        report(&folder, arguments).code(2);
        assert_eq!(read("a.txt"), log(1_000_000_000));
    }
}

#[test]
fn bad_input_fails_and_writes_no_page() {
    let folder = folder();
    fs::write(folder.path().join("notes"), "milk\neggs\n").unwrap();
    let outcome = report(&folder, "a.txt notes --html out.html").code(1);
    assert!(words(&outcome.get_output().stderr).contains("notes: this is not a recording or a log"));
    assert!(!folder.path().join("out.html").exists());
}
