//! The panic hook belongs to the whole process, so the test program runs itself again, in a pseudo-terminal.

use std::io::Read;

use portable_pty::{CommandBuilder, PtySize, native_pty_system};

use super::*;

const IN_A_TERMINAL: &str = "MEMTOP_TEST_IN_A_TERMINAL";

fn panic_behind_the_screen_and_then_on_it() {
    tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap().block_on(async {
        let mut terminal = Terminal::enter(true).unwrap();
        std::thread::Builder::new()
            .name("uncore".into())
            .spawn(|| panic!("in a collector"))
            .unwrap()
            .join()
            .unwrap_err();
        terminal.output.wait_until_sent();
        terminal.draw(|buffer| buffer.set_string(0, 0, "still-drawing", ratatui::style::Style::new()));
        terminal.draw(|_| panic!("in a pane"));
    });
}

#[test]
fn panics_are_told_only_once_the_terminal_is_restored() {
    if std::env::var_os(IN_A_TERMINAL).is_some() {
        return panic_behind_the_screen_and_then_on_it();
    }
    let pair = native_pty_system().openpty(PtySize::default()).unwrap();
    let before = pair.master.get_termios();
    let mut command = CommandBuilder::new(std::env::current_exe().unwrap());
    command.args(["panics_are_told_only_once_the_terminal_is_restored", "--nocapture"]);
    command.env(IN_A_TERMINAL, "1");
    let mut child = pair.slave.spawn_command(command).unwrap();
    drop(pair.slave);
    let mut shown = String::new();
    pair.master.try_clone_reader().unwrap().read_to_string(&mut shown).unwrap();

    assert_eq!(child.wait().unwrap().exit_code(), 101);
    let order =
        [ENTER, "still-drawing", LEAVE, "thread 'uncore'", "in a collector", "in a pane"].map(|it| shown.find(it));
    assert!(order[0].is_some() && order.is_sorted(), "{shown:?}");
    assert_eq!(pair.master.get_termios(), before);
}
