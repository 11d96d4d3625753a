//! Tells counters that stand still from memory that is idle.
//!
//! Even an idle machine moves a few lines in every interval. Exactly nothing on all of a socket's channels means
//! that the counters are full, frozen or blocked. So does no cycle on any CPU, since memtop itself runs on one.

use super::index::Entry;
use super::interval::{Counters, Interval, Unread};
use crate::machine::Tier;
use crate::sample::{MemoryInfo, Place, Quantity, Source};
use crate::units::{Bytes, PerSec};

/// Makes every figure of such counters unknown.
pub fn mark_still_counters(interval: &mut Interval) {
    let index = interval.index;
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
        mark(interval, still);
    }
    if cores_have_stopped(interval) {
        mark(interval, index.cpus().flat_map(|cpu| index.at(Place::Cpu(cpu))));
    }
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
        let counted = place.quantities().filter(|quantity| quantity.is_bandwidth() || *quantity == Quantity::FillBytes);
        counted.map(move |quantity| place.amount::<Bytes>(quantity))
    });
    let mut amounts = amounts.peekable();
    amounts.peek().is_some() && amounts.all(|amount| amount.is_some_and(|bytes| bytes.get() == 0.0))
}
