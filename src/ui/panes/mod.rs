//! The tab row and the six panes, with their sorting, filtering, zoom and help. Drawing reads no file and no clock.

use crossterm::event::{KeyEvent, MouseEvent};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::text::Line;

use super::theme::Theme;
use crate::model::Frame;
use crate::replay::Moment;

/// What there is to draw.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    /// Before the first interval has passed, this has its layout and no figures.
    pub frame: &'a Frame,
    /// Oldest first, and ending with `frame`. At most [`HISTORY`] of them.
    pub history: &'a [Moment],
    /// Whether this is the running machine, so that `c` can calibrate it.
    pub live: bool,
    /// The shell's keys and what they do, for the help.
    pub shell_keys: &'a [(&'a str, &'a str)],
}

/// Enough moments for the widest chart.
pub const HISTORY: usize = 480;

/// The panes' keys: `1`-`6`, Tab, `s`, `S`, `<`, `>`, `/`, `z`, `v`, `?`, Enter, Esc, up, down, `j`, `k`,
/// PageUp and PageDown.
#[derive(Default)]
pub struct Panes {}

impl Panes {
    /// Starts with `--sort`, `--filter` and `--pane`. The error says what is wrong with them, and what would do.
    pub fn new(_sort: Option<&str>, _filter: Option<&str>, _pane: Option<&str>) -> Result<Self, String> {
        Ok(Self {})
    }

    pub fn draw(&mut self, _scene: Scene, _theme: &Theme, _area: Rect, _buffer: &mut Buffer) {}

    /// Whether it took the key. While a filter is being typed it takes all but Ctrl-C and Ctrl-Z.
    pub fn key(&mut self, _key: KeyEvent) -> bool {
        false
    }

    /// Whether it took the event.
    pub fn mouse(&mut self, _event: MouseEvent) -> bool {
        false
    }

    /// The keys that matter now, for the key line.
    pub fn hints(&self) -> Vec<(&'static str, &'static str)> {
        Vec::new()
    }

    /// Takes the place of the key line while a filter is being typed.
    pub fn prompt(&self, _theme: &Theme) -> Option<Line<'static>> {
        None
    }

    /// Whether the pane fills the screen, with no header and no timeline.
    pub fn zoomed(&self) -> bool {
        false
    }

    pub fn shows_processes(&self) -> bool {
        false
    }

    pub fn shows_latency(&self) -> bool {
        false
    }
}
