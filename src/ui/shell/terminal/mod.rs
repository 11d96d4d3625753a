//! Takes over the terminal, and restores it on every kind of exit.

mod input;
mod output;
mod panics;
#[cfg(test)]
mod tests;

use std::io::IsTerminal;

use anyhow::{Context, Result, bail};
use crossterm::terminal::{disable_raw_mode, enable_raw_mode};
use nix::sys::signal::{SaFlags, SigAction, SigHandler, SigSet, Signal, kill, sigaction};
use nix::unistd::Pid;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use self::input::Inputs;
use self::output::Output;
use self::panics::HeldPanics;
use super::ansi::Shown;

pub use input::Input;

/// The alternate screen, with no cursor and no wrapping.
const ENTER: &str = "\x1b[?1049h\x1b[?25l\x1b[?7l";
/// Turns on reports of clicks and the wheel. Reports of movement stay off, as they would wake memtop for nothing.
const MOUSE: &str = "\x1b[?1000h\x1b[?1006h";
const LEAVE: &str = "\x1b[?1006l\x1b[?1000l\x1b[0m\x1b[?7h\x1b[?25h\x1b[?1049l";
const CLEAR: &str = "\x1b[0m\x1b[2J";
/// For a terminal that does not tell its size, such as a serial console.
const DEFAULT_SIZE: Rect = Rect::new(0, 0, 80, 24);
const MAX_COLUMNS: u16 = 1000;
const MAX_ROWS: u16 = 500;

pub struct Terminal {
    inputs: Inputs,
    output: Output,
    mouse: bool,
    /// What the terminal shows; `None` if that is not known.
    shown: Option<Shown>,
    /// Empty between frames.
    next: Buffer,
    /// Dropped after the terminal is restored, so that the panic messages which it prints can be read.
    _panics: HeldPanics,
}

impl Terminal {
    /// Fails where there is no terminal to draw on. `instead` is the command that prints rows.
    pub fn check(instead: &str) -> Result<()> {
        let problem = if !std::io::stdout().is_terminal() {
            "standard output is not a terminal (over SSH, use `ssh -t`)"
        } else if std::env::var_os("TERM").is_some_and(|term| term == "dumb") {
            "TERM=dumb cannot show it"
        } else if !std::io::stdin().is_terminal() && std::fs::File::open("/dev/tty").is_err() {
            "there is none to read keys from"
        } else {
            return Ok(());
        };
        bail!("the dashboard needs a terminal, and {problem}. For rows of text, use `{instead}`")
    }

    /// Call it inside the runtime.
    pub fn enter(mouse: bool) -> Result<Self> {
        let (inputs, output) = (Inputs::listen()?, Output::start()?);
        let mut terminal =
            Self { inputs, output, mouse, shown: None, next: Buffer::default(), _panics: HeldPanics::hold() };
        terminal.take_over()?;
        terminal.inputs.read_keys()?;
        Ok(terminal)
    }

    /// Enters raw mode and the alternate screen. Also called on resuming, as the shell may have changed both.
    pub fn take_over(&mut self) -> Result<()> {
        disable_raw_mode().and_then(|()| enable_raw_mode()).context("cannot set up the terminal")?;
        self.output.send([ENTER, if self.mouse { MOUSE } else { "" }].concat());
        self.repaint();
        Ok(())
    }

    fn restore(&mut self) {
        // First, as it needs nothing of a stalled terminal. It fails only if the terminal is gone.
        let _ = disable_raw_mode();
        self.output.send(LEAVE.to_owned());
        self.output.wait_until_sent();
    }

    /// Stops the whole job, as Ctrl-Z does outside raw mode, and returns when it goes on.
    pub fn suspend(&mut self) -> Result<()> {
        self.restore();
        // SIGSTOP would need no change of handler, but would also stop us where no shell can resume us.
        let stop = SigAction::new(SigHandler::SigDfl, SaFlags::empty(), SigSet::empty());
        // SAFETY: the default action runs no code of ours.
        let listening = unsafe { sigaction(Signal::SIGTSTP, &stop) }?;
        let stopped = kill(Pid::from_raw(0), Signal::SIGTSTP);
        // SAFETY: this puts back the handler that was there a moment ago.
        unsafe { sigaction(Signal::SIGTSTP, &listening) }?;
        stopped?;
        self.take_over()
    }

    /// Makes the next draw send every cell.
    pub fn repaint(&mut self) {
        self.shown = None;
    }

    /// Whether keys wait faster than anyone types them.
    pub fn is_flooded(&self) -> bool {
        self.inputs.is_flooded()
    }

    /// Whether a key that may quit waits behind a flood of others.
    pub fn is_quitting(&self) -> bool {
        self.inputs.is_flooded() && self.inputs.has_quit_key()
    }

    /// The next input or, if a frame is `waiting`, [`Input::Ready`] once it can be drawn.
    pub async fn input(&mut self, waiting: bool) -> Input {
        tokio::select! {
            input = self.inputs.next() => input,
            () = self.output.idle(), if waiting => Input::Ready,
        }
    }

    /// Returns whether the frame was sent. While a slow link carries the last one, frames are skipped, not queued.
    pub fn draw(&mut self, paint: impl FnOnce(&mut Buffer)) -> bool {
        let area = size();
        self.next.resize(area);
        paint(&mut self.next);
        if !self.output.is_idle() {
            self.next.reset();
            return false;
        }
        self.shown.take_if(|shown| shown.area != area);
        let clear = if self.shown.is_some() { "" } else { CLEAR };
        let changes = self.shown.get_or_insert_with(|| Shown::blank(area)).update(&mut self.next);
        self.output.send(clear.to_owned() + &changes);
        true
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.restore();
    }
}

fn size() -> Rect {
    let size = rustix::termios::tcgetwinsize(std::io::stdout()).ok().filter(|size| size.ws_col > 0 && size.ws_row > 0);
    size.map_or(DEFAULT_SIZE, |size| Rect::new(0, 0, size.ws_col.min(MAX_COLUMNS), size.ws_row.min(MAX_ROWS)))
}
