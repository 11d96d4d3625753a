//! Messages that show for a while above the key line.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use crate::ui::theme::Role;

const SHORTEST_STAY: Duration = Duration::from_secs(4);
const READING_TIME_A_LETTER: Duration = Duration::from_millis(50);
const MOST_SHOWN: usize = 3;
const MOST_KEPT: usize = 100;

#[derive(Default)]
pub struct Notices {
    shown: VecDeque<Notice>,
    kept: Vec<String>,
}

struct Notice {
    text: String,
    role: Role,
    /// An answer to a key, which the next key clears.
    passing: bool,
    /// Set by the first tick that sees it.
    until: Option<Instant>,
}

impl Notices {
    pub fn tell(&mut self, text: impl Into<String>) {
        self.show(text.into(), Role::Accent, true);
    }

    pub fn warn(&mut self, text: impl Into<String>) {
        self.show(text.into(), Role::Warning, true);
    }

    pub fn tell_and_keep(&mut self, text: String) {
        self.keep(text.clone());
        self.show(text, Role::Accent, false);
    }

    pub fn warn_and_keep(&mut self, text: String) {
        self.keep(text.clone());
        self.show(text, Role::Warning, false);
    }

    /// Keeps `text` to be said once the screen is gone.
    pub fn keep(&mut self, text: String) {
        if self.kept.len() < MOST_KEPT && !self.kept.contains(&text) {
            self.kept.push(text);
        }
    }

    pub fn kept(&self) -> &[String] {
        &self.kept
    }

    fn show(&mut self, text: String, role: Role, passing: bool) {
        self.shown.retain(|notice| notice.text != text);
        self.shown.push_back(Notice { text, role, passing, until: None });
        self.shown.drain(..self.shown.len().saturating_sub(MOST_SHOWN));
    }

    pub(super) fn clear_passing(&mut self) {
        self.shown.retain(|notice| !notice.passing);
    }

    pub(super) fn shown(&self) -> impl Iterator<Item = (&str, Role)> {
        self.shown.iter().map(|notice| (notice.text.as_str(), notice.role))
    }

    /// Returns whether any came or went.
    pub(super) fn tick(&mut self, now: Instant) -> bool {
        let changed = self.shown.iter().any(|notice| notice.until.is_none_or(|until| until <= now));
        self.shown.retain_mut(|notice| {
            let stay = SHORTEST_STAY + READING_TIME_A_LETTER * notice.text.len().min(400) as u32;
            now < *notice.until.get_or_insert(now + stay)
        });
        changed
    }

    pub(super) fn due(&self) -> Option<Instant> {
        self.shown.iter().filter_map(|notice| notice.until).min()
    }
}
