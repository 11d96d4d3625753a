//! One file for each source of readings.

pub mod counters;
pub mod powercap;
pub mod probe;
pub mod resctrl;
pub mod system;
mod text_file;
pub mod tsc;

use crate::sample::{Group, Readings};

/// Reads some groups. It runs on the thread of its [`Feed`].
pub trait Collector {
    /// Adds one reading for each of its groups. An error finishes "the collector …".
    fn collect(&mut self, readings: &mut Readings) -> Result<Health, String>;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Health {
    Sound,
    /// Its counters have stopped for good, and must be opened anew.
    Stale,
}

type Prepare = Box<dyn FnOnce() -> Box<dyn Collector> + Send>;

/// Collectors that share a thread, with their groups in the order of their readings.
#[derive(Default)]
pub struct Feed {
    pub groups: Vec<Group>,
    pub collectors: Vec<Prepare>,
}

impl Feed {
    pub fn new(groups: Vec<Group>, collector: impl Collector + Send + 'static) -> Self {
        Self::prepared_by(groups, || collector)
    }

    /// For a collector that must be made on the thread that runs it.
    pub fn prepared_by<C: Collector + 'static>(
        groups: Vec<Group>,
        prepare: impl FnOnce() -> C + Send + 'static,
    ) -> Self {
        Self { groups, collectors: vec![Box::new(|| Box::new(prepare()))] }
    }

    pub fn append(&mut self, other: Feed) {
        self.groups.extend(other.groups);
        self.collectors.extend(other.collectors);
    }
}
