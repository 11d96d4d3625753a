//! Tells counters that stand still from memory that is idle.
//!
//! Even an idle machine moves a few lines in every interval. Exactly nothing on all of a socket's channels means
//! that the counters are full, frozen or blocked. So does no cycle on any CPU, since memtop itself runs on one.

use std::collections::BTreeMap;
use std::time::Duration;

use super::held::MAX_HELD_INTERVALS;
use super::index::Entry;
use super::interval::{Counters, Interval, Unread};
use crate::machine::Tier;
use crate::sample::{MemoryInfo, Place, Quantity, Source};
use crate::units::{Bytes, PerSec, SocketId};

/// A mark or a command's end can cut an interval so short that idle memory does move nothing in it.
const MAX_LULL: Duration = Duration::from_millis(50);

/// For how long each socket's DRAM counters have counted nothing.
#[derive(Default)]
pub struct Lulls(BTreeMap<Option<SocketId>, Lull>);

#[derive(Clone, Copy, Default)]
struct Lull {
    time: Duration,
    intervals: u64,
}

impl Lulls {
    /// Makes every figure of counters that stand still unknown. In a run, a brief lull is believed.
    pub fn mark_still_counters(&mut self, interval: &mut Interval, in_run: bool) {
        let (index, before) = (interval.index, std::mem::take(&mut self.0));
        for dram in interval.layout.memories.iter().filter(|memory| memory.tier == Tier::Dram) {
            let still: Vec<&Entry> = match dram.source {
                Source::Cores if fills_have_stopped(interval) => {
                    let entries = index.cpus().flat_map(|cpu| index.at(Place::Cpu(cpu)));
                    entries.filter(|entry| entry.quantity == Quantity::FillBytes).collect()
                }
                Source::Controller | Source::Resctrl | Source::Import if is_still(interval, dram) => {
                    let own = |place: &Place| matches!(place, Place::Memory(id, _) | Place::Channel(id, ..) if *id == dram.socket);
                    index.places().filter(|(place, _)| own(place)).flat_map(|(_, entries)| entries).collect()
                }
                _ => continue,
            };
            let traffic =
                still.iter().filter(|entry| is_traffic(entry.quantity)).map(|entry| &interval.series[entry.series]);
            let has_counted = traffic.clone().any(|state| !state.is_zero());
            let counted_for = traffic.filter_map(|state| Some(state.change.ok()?.running_ns)).max();
            let lull = before.get(&dram.socket).copied().unwrap_or_default();
            let lull = lull.longer_by(counted_for.map_or(interval.duration, Duration::from_nanos));
            self.0.insert(dram.socket, lull);
            if !(in_run && has_counted && lull.is_brief()) {
                mark(interval, still);
            }
        }
        if cores_have_stopped(interval) {
            mark(interval, index.cpus().flat_map(|cpu| index.at(Place::Cpu(cpu))));
        }
    }
}

impl Lull {
    fn longer_by(self, time: Duration) -> Self {
        Self { time: self.time.saturating_add(time), intervals: self.intervals + 1 }
    }

    /// The limit on intervals keeps a frame independent of samples far behind it.
    fn is_brief(self) -> bool {
        self.time < MAX_LULL && self.intervals < MAX_HELD_INTERVALS
    }
}

fn is_traffic(quantity: Quantity) -> bool {
    quantity.is_bandwidth() || quantity == Quantity::FillBytes
}

fn mark<'a>(interval: &mut Interval, still: impl IntoIterator<Item = &'a Entry>) {
    for entry in still {
        let state = &mut interval.series[entry.series];
        (state.change, state.held_rate) = (Err(Unread::Still), None);
    }
}

/// Cycles that never counted are taken to be blocked.
fn cores_have_stopped(interval: &Interval) -> bool {
    let cpus = || interval.index.cpus().map(|cpu| interval.at(Place::Cpu(cpu)));
    let cycles = |cpu: Counters| cpu.clock::<PerSec>(Quantity::Cycles, Quantity::Cycles);
    cpus().all(|cpu| cycles(cpu).is_some_and(|cycles| cycles.get() == 0.0))
        && cpus().any(|cpu| cpu.has_counted(Quantity::Cycles))
}

/// One socket's CPUs may all sleep, but memtop runs on some CPU. Fills that never counted are taken to be blocked.
fn fills_have_stopped(interval: &Interval) -> bool {
    let cpus = || interval.index.cpus().map(|cpu| interval.at(Place::Cpu(cpu)));
    moved_nothing(cpus()) && cpus().any(|cpu| cpu.has_counted(Quantity::FillBytes))
}

fn is_still(interval: &Interval, dram: &MemoryInfo) -> bool {
    let parts = |tier| interval.channels(dram.socket, tier).chain([interval.at(Place::Memory(dram.socket, tier))]);
    // A socket without modules does move nothing. A Xeon Max can run on its HBM alone.
    let has_counted = |part: Counters| Quantity::BANDWIDTH.iter().any(|quantity| part.has_counted(*quantity));
    let may_be_empty = || dram.rating.fitted == Some(0) || parts(Tier::Hbm).any(has_counted);
    moved_nothing(parts(Tier::Dram)) && (parts(Tier::Dram).any(has_counted) || !may_be_empty())
}

/// Whether bytes are counted at some of these places, and every such count is exactly 0.
fn moved_nothing<'a>(places: impl Iterator<Item = Counters<'a>>) -> bool {
    let amounts = places.flat_map(|place| {
        let counted = place.quantities().filter(|quantity| is_traffic(*quantity));
        counted.map(move |quantity| place.amount::<Bytes>(quantity))
    });
    let mut amounts = amounts.peekable();
    amounts.peek().is_some() && amounts.all(|amount| amount.is_some_and(|bytes| bytes.get() == 0.0))
}
