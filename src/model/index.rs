//! Finds a layout's series by place. Built once for each epoch, so a frame costs no more than its counters.

use std::collections::BTreeMap;

use crate::machine::Tier;
use crate::sample::{Layout, Place, Quantity, Source};
use crate::units::{CpuId, NodeId};

/// More than any socket moves, in bytes a second.
const MOST_BYTES: f64 = 2e13;
/// More than any channel moves, where its speed is unknown.
const MOST_CHANNEL_BYTES: f64 = 2e11;
const MOST_WATTS: f64 = 1e4;
/// More than a full queue adds up to in a second.
const MOST_EVENTS: f64 = 1e13;

pub struct Index {
    places: BTreeMap<Place, Vec<Entry>>,
    /// For each series in the layout's order: how much of its quantity a second can hold at the very most.
    pub ceilings: Vec<f64>,
}

#[derive(Clone, Copy)]
pub struct Entry {
    pub quantity: Quantity,
    pub group: usize,
    /// Counted through all groups.
    pub series: usize,
}

impl Index {
    pub fn of(layout: &Layout) -> Self {
        let mut index = Self { places: BTreeMap::new(), ceilings: Vec::new() };
        for (group, listed) in layout.groups.iter().enumerate() {
            for series in &listed.series {
                let entry = Entry { quantity: series.quantity, group, series: index.ceilings.len() };
                index.places.entry(series.place).or_default().push(entry);
                index.ceilings.push(ceiling(layout, series.place, series.quantity));
            }
        }
        index
    }

    pub fn at(&self, place: Place) -> &[Entry] {
        self.places.get(&place).map_or(&[], Vec::as_slice)
    }

    pub fn nodes(&self) -> impl Iterator<Item = NodeId> {
        let places = self.places.range(Place::Node(NodeId(0))..=Place::Node(NodeId(u32::MAX)));
        places.filter_map(|(place, _)| if let Place::Node(id) = place { Some(*id) } else { None })
    }

    pub fn cpus(&self) -> impl Iterator<Item = CpuId> {
        let places = self.places.range(Place::Cpu(CpuId(0))..=Place::Cpu(CpuId(u32::MAX)));
        places.filter_map(|(place, _)| if let Place::Cpu(id) = place { Some(*id) } else { None })
    }
}

fn ceiling(layout: &Layout, place: Place, quantity: Quantity) -> f64 {
    use Quantity::*;
    match (quantity, place) {
        (ReadBytes | WriteBytes | TotalBytes, Place::Channel(socket, tier, _)) => {
            let memory = layout.memories.iter().find(|memory| (memory.socket, memory.tier) == (socket, tier));
            match memory.filter(|memory| memory.source == Source::Controller) {
                // Twice, because some firmware states megahertz for megatransfers.
                Some(memory) if tier == Tier::Dram => {
                    memory.rating.speed.map_or(MOST_CHANNEL_BYTES, |speed| 2.0 * speed.channel_peak().0)
                }
                Some(_) => MOST_CHANNEL_BYTES,
                None => MOST_BYTES,
            }
        }
        (ReadBytes | WriteBytes | TotalBytes | FillBytes, _) => MOST_BYTES,
        (DramJoules | PackageJoules, _) => MOST_WATTS,
        _ => MOST_EVENTS,
    }
}
