//! A shell script in a pseudo-terminal, with a home of its own, and what its screen shows.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::BorrowedFd;
use std::path::Path;
use std::process::{Command, Output};
use std::time::{Duration, Instant};

use portable_pty::{Child, CommandBuilder, MasterPty, PtySize, native_pty_system};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::process::{Pid, Signal, kill_process, kill_process_group};
use rustix::termios::{LocalModes, tcgetattr};
use tempfile::TempDir;

const PATIENCE: Duration = Duration::from_secs(60);
const GLANCE: Timespec = Timespec { tv_sec: 0, tv_nsec: 10_000_000 };
const SIZE: (u16, u16) = (120, 40);

pub const LEFT: &str = "\x1b[D";
pub const HOME: &str = "\x1b[H";
pub const END: &str = "\x1b[F";

/// The home and the working folder of a test's commands.
pub struct Home(TempDir);

impl Home {
    pub fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }

    pub fn configure(&self, text: &str) {
        let folder = self.path().join(".config/memtop");
        std::fs::create_dir_all(&folder).unwrap();
        std::fs::write(folder.join("config.toml"), text).unwrap();
    }

    fn environment(&self) -> [(&str, String); 4] {
        let programs = Path::new(env!("CARGO_BIN_EXE_memtop")).parent().unwrap().display();
        [
            ("PATH", format!("{programs}:{}", std::env::var("PATH").unwrap_or_default())),
            ("HOME", self.path().display().to_string()),
            ("TERM", "xterm-256color".into()),
            ("LANG", "C.UTF-8".into()),
        ]
    }

    /// Runs a script with no terminal.
    pub fn run(&self, script: &str) -> Output {
        let mut command = Command::new("/bin/sh");
        command.args(["-c", script]).current_dir(self.path()).env_clear().envs(self.environment()).output().unwrap()
    }

    pub fn open(&self, script: &str) -> Session {
        let pair = native_pty_system().openpty(size(SIZE.0, SIZE.1)).unwrap();
        let mut command = CommandBuilder::new("/bin/sh");
        command.args(["-c", script]);
        command.cwd(self.path());
        command.env_clear();
        self.environment().into_iter().for_each(|(name, value)| command.env(name, value));
        let child = pair.slave.spawn_command(command).unwrap();
        // SAFETY: `pair.master` keeps the descriptor open while it is copied.
        let line = unsafe { BorrowedFd::borrow_raw(pair.master.as_raw_fd().unwrap()) }.try_clone_to_owned().unwrap();
        let parser = vt100::Parser::new(SIZE.1.try_into().unwrap(), SIZE.0.try_into().unwrap(), 0);
        Session { master: Some((pair.master, line.into())), child, parser, bytes: Vec::new() }
    }
}

fn size(cols: u16, rows: u16) -> PtySize {
    PtySize { rows, cols, pixel_width: 0, pixel_height: 0 }
}

pub struct Session {
    /// `None` after a hangup.
    master: Option<(Box<dyn MasterPty + Send>, File)>,
    child: Box<dyn Child + Send + Sync>,
    parser: vt100::Parser,
    /// All that has been written to the terminal.
    pub bytes: Vec<u8>,
}

impl Session {
    fn line(&self) -> &File {
        &self.master.as_ref().unwrap().1
    }

    pub fn send(&mut self, keys: &str) {
        self.line().write_all(keys.as_bytes()).unwrap();
    }

    pub fn resize(&mut self, columns: u16, rows: u16) {
        self.master.as_ref().unwrap().0.resize(size(columns, rows)).unwrap();
    }

    pub fn restore_size(&mut self) {
        self.resize(SIZE.0, SIZE.1);
    }

    fn pid(&self) -> Pid {
        Pid::from_raw(self.child.process_id().unwrap() as i32).unwrap()
    }

    pub fn signal(&self, signal: Signal) {
        kill_process(self.pid(), signal).unwrap();
    }

    pub fn hang_up(&mut self) {
        self.master = None;
    }

    /// Takes in what comes within a moment, and returns whether anything did.
    pub fn glance(&mut self) -> bool {
        let mut chunk = vec![0; 1 << 16];
        let readable = |(_, line): &&(_, File)| poll(&mut [PollFd::new(line, PollFlags::IN)], Some(&GLANCE)) == Ok(1);
        let count =
            self.master.as_ref().filter(readable).and_then(|(_, line)| { line }.read(&mut chunk).ok()).unwrap_or(0);
        self.parser.process(&chunk[..count]);
        self.bytes.extend(&chunk[..count]);
        count > 0
    }

    pub fn text(&self) -> String {
        self.parser.screen().rows(0, SIZE.0).map(|row| row.trim_end().to_owned() + "\n").collect()
    }

    fn wait<T>(&mut self, what: &str, mut found: impl FnMut(&mut Self) -> Option<T>) -> T {
        let deadline = Instant::now() + PATIENCE;
        loop {
            let quiet = !self.glance();
            if let Some(found) = found(self) {
                return found;
            }
            assert!(Instant::now() < deadline, "gave up waiting for {what}:\n{}", self.text());
            if quiet {
                std::thread::sleep(Duration::from_millis(2));
            }
        }
    }

    /// Waits until `look` finds something on the screen.
    pub fn wait_until<T>(&mut self, what: &str, mut look: impl FnMut(&str) -> Option<T>) -> T {
        self.wait(what, |session| look(&session.text()))
    }

    pub fn wait_for(&mut self, text: &str) {
        self.wait_until(text, |screen| screen.contains(text).then_some(()));
    }

    /// The screen once every key so far has been drawn whole. A prompt is opened and closed to tell when that is.
    pub fn settled(&mut self) -> String {
        self.send("g");
        self.wait_for("Go to:");
        self.send("\r");
        self.wait_for("q quit");
        self.text()
    }

    pub fn exit_code(&mut self) -> u32 {
        let status = self.wait("the exit", |session| session.child.try_wait().unwrap());
        while self.glance() {}
        assert_eq!(status.signal(), None);
        status.exit_code()
    }

    pub fn quit(&mut self) {
        self.send("q");
        assert_eq!(self.exit_code(), 0, "{}", self.text());
        assert!(self.is_restored());
    }

    pub fn has_mouse(&self) -> bool {
        self.parser.screen().mouse_protocol_mode() != vt100::MouseProtocolMode::None
    }

    /// Whether the terminal is as a shell expects it.
    pub fn is_restored(&self) -> bool {
        let cooked = tcgetattr(self.line()).unwrap().local_modes.contains(LocalModes::ICANON | LocalModes::ECHO);
        let screen = self.parser.screen();
        cooked && !screen.alternate_screen() && !screen.hide_cursor() && !self.has_mouse()
    }
}

impl Drop for Session {
    fn drop(&mut self) {
        if self.child.try_wait().is_ok_and(|status| status.is_none()) {
            let _ = kill_process_group(self.pid(), Signal::KILL);
            let _ = self.child.wait();
        }
    }
}
