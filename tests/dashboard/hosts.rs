//! `--hosts`, with a script in place of ssh that runs the remote command here. tests/check_hosts.py uses the real one.

use crate::pty::Home;
use crate::stderr;

const SSH: &str = r#"while [ "$1" != -- ]; do shift; done
[ "$2" != down ] || { echo "ssh: connect to host down port 22: Connection refused" >&2; exit 255; }
exec sh -c "$3""#;

fn home() -> Home {
    let home = Home::new();
    std::fs::write(home.path().join("ssh"), SSH).unwrap();
    home
}

#[test]
fn a_host_opens_read_only_and_its_recording_replays() {
    let home = home();
    let mut session = home.open("exec memtop --ssh 'sh ssh' --hosts one,down -i 50ms --record rack");
    session.wait_for("Connection refused; try `ssh down`");
    session.wait_until("a frame", |screen| {
        screen.lines().any(|row| row.contains("  one ") && row.contains(" - ")).then_some(())
    });
    session.send("/one\r\r");
    session.wait_for("FOLLOWING");
    session.send("r");
    session.wait_for("hosts are read-only");
    session.send("\x1b");
    session.wait_for("2 hosts");
    session.quit();

    let mut session = home.open("exec memtop replay rack --at -0s");
    session.wait_for("1 host ");
    session.quit();
    let report = home.run("memtop report rack --since +0s --format json");
    let report: serde_json::Value = serde_json::from_slice(&report.stdout).unwrap();
    assert!(report["hosts"][0]["host"] == "one" && report["hosts"][0]["recorded_s"].as_f64() > Some(0.0), "{report}");
}

#[test]
fn every_row_of_stat_has_its_host() {
    let home = home();
    for (flags, column) in [("", 1), ("--per machine", 1), ("--format csv", 3)] {
        let output = home.run(&format!("memtop stat --ssh 'sh ssh' --hosts a,b,down -i 20ms -n 2 {flags}"));
        let text = String::from_utf8_lossy(&output.stdout).replace(',', " ");
        let hosts = text.lines().filter_map(|line| line.split_whitespace().nth(column));
        let mut hosts: Vec<_> = hosts.filter(|host| ["a", "b"].contains(host)).collect();
        hosts.sort();
        assert_eq!((hosts, output.status.code()), (vec!["a", "a", "b", "b"], Some(1)), "{flags}: {text}");
        assert!(stderr(&output).contains("1 host failed: down"));
    }
    let chosen = home.run("memtop stat --ssh 'sh ssh' --hosts a,b -i 20ms -n 1 --format json --filter host=b");
    let line: serde_json::Value = serde_json::from_slice(&chosen.stdout).unwrap();
    assert_eq!((line["host"].as_str(), chosen.status.code()), (Some("b"), Some(0)));
}

#[test]
fn flags_that_cannot_work_with_hosts_are_refused() {
    for arguments in
        ["--hosts a -p 1", "stat --hosts a --from x", "stat --hosts a --since +1s", "stat --sudo", "stat --hosts @none"]
    {
        let output = home().run(&format!("memtop {arguments} --ssh false"));
        assert_eq!(output.status.code(), Some(2), "{arguments}: {}", stderr(&output));
    }
}

/// No sample comes for an hour, so only noticing the closed pipe can end it.
#[test]
fn record_ends_when_its_reader_has_gone() {
    let home = Home::new();
    let mut session = home.open("memtop record - -i 1h | head -c 8 > start");
    assert_eq!(session.exit_code(), 0);
}

#[test]
fn a_racks_report_names_a_clock_that_was_off_and_a_host_that_does_not_open() {
    let home = home();
    // The demo begins at 14:03 UTC.
    for (host, saved) in [("right", "20260105T140300"), ("late", "20260105T220300"), ("empty", "20260105T140300")] {
        let folder = home.path().join("rack").join(host);
        let bytes = if host == "empty" { &[] } else { &include_bytes!("../../assets/demo.mcap")[..] };
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join(format!("memtop-{saved}.000Z.mcap")), bytes).unwrap();
    }
    let report = String::from_utf8(home.run("memtop report rack").stdout).unwrap();
    for part in ["2 hosts", "the clock of late was 8h", "a host is left out: cannot open rack/empty"] {
        assert!(report.contains(part) && !report.contains('?') && !report.contains("clock of right"), "{report}");
    }
    let mixed = home.run("memtop stat --ssh 'sh ssh' --hosts a -n 1 --record rack/right");
    assert!(mixed.status.code() == Some(2) && stderr(&mixed).contains("a folder of its own"), "{}", stderr(&mixed));
}

#[test]
fn a_login_banner_is_not_taken_for_the_reason_of_a_later_failure() {
    let home = Home::new();
    // The banner's pipe is read along with the first output, and the samples come in many reads after it.
    let script = concat!(
        "echo Authorised use only >&2; head -c 80000 ",
        env!("CARGO_MANIFEST_DIR"),
        "/assets/demo.mcap; exit 255"
    );
    std::fs::write(home.path().join("ssh"), script).unwrap();
    let said = stderr(&home.run("memtop stat --ssh 'sh ssh' --hosts a -n 1000"));
    assert!(said.contains("down: the connection was closed"), "{said}");
}
