//! The config file gives the defaults, and flags win.

use crate::pty::Home;
use crate::stderr;

fn header_words(screen: &str) -> Vec<&str> {
    screen.lines().next().unwrap().split_whitespace().collect()
}

#[test]
fn a_file_with_every_key_gives_the_defaults_and_flags_win() {
    let home = Home::new();
    home.configure(include_str!("../fixtures/config-v1.toml"));
    let mut session = home.open("exec memtop");
    session.wait_for("q quit");
    assert!(header_words(&session.text()).contains(&"2s") && !session.has_mouse() && session.bytes.is_ascii());
    session.quit();

    let mut session = home.open("exec memtop -i 5s --mouse --no-ascii --pane machine");
    session.wait_for("q quit");
    assert!(header_words(&session.text()).contains(&"5s") && session.has_mouse() && !session.bytes.is_ascii());
    session.quit();
}

#[test]
fn a_bad_key_or_value_names_the_file_and_the_line() {
    let home = Home::new();
    for key in ["interval", "mode", "peak", "theme", "color", "ascii", "mouse", "sort", "filter", "pane", "speed"] {
        home.configure(&format!("# mine\n\n{key} = \"x>>\"\n"));
        let output = home.run("memtop");
        let message = stderr(&output);
        assert_eq!(output.status.code(), Some(1), "{message}");
        assert!(message.contains("memtop/config.toml, line 3: ") && message.contains(key), "{message}");
        assert!(message.matches("bad ").count() <= 1, "{message}");
        let live_only = ["interval", "mode", "peak"].contains(&key);
        assert_eq!(stderr(&home.run("memtop demo")).contains("line 3: "), !live_only, "{key}");
    }
}

#[test]
fn it_starts_without_a_home() {
    let home = Home::new();
    for script in ["HOME=$PWD/missing exec memtop", "HOME=/dev/null exec memtop"] {
        let mut session = home.open(script);
        session.wait_for("LIVE");
        session.quit();
    }
}
