//! The traffic of the whole machine: the sum over its sockets, for one tier or for all.

use super::{Figure, Frame, Known, Memory, Traffic};
use crate::machine::Tier;
use crate::units::{Bytes, BytesPerSec, Share};

/// Some memories of a frame, taken together.
#[derive(Clone, Copy)]
pub struct MachineTraffic<'a> {
    frame: &'a Frame,
    /// `None` stands for all.
    tier: Option<Tier>,
    /// DRAM is counted only for the system as a whole, so each socket's is a placeholder.
    together: bool,
}

impl<'a> MachineTraffic<'a> {
    /// The sum of the rates that are known and not suspect.
    pub fn known_rate(self) -> Traffic<BytesPerSec> {
        let mut sum = Traffic::sum(self.memories().filter(|it| trusted_rate(it).is_some()).map(|it| it.rate));
        // A log may count only writes.
        if sum.seen().is_none() {
            sum.write = Figure::sum(self.memories().map(|memory| memory.rate.write)).filter(|_| !self.is_suspect());
        }
        sum
    }

    /// Some memory is left out of [`MachineTraffic::known_rate`].
    pub fn is_partial(self) -> bool {
        self.memories().any(|memory| trusted_rate(memory).is_none())
    }

    /// The sum of [`Traffic::seen`] over the memories that have counters. Unknown if any of them is unknown or suspect.
    pub fn rate(self) -> Known<BytesPerSec> {
        Figure::sum(self.memories().filter(|memory| memory.source.is_some()).map(trusted_rate))
    }

    /// Moved in this interval, suspect amounts included. Unknown if any memory's is.
    pub fn moved(self) -> Traffic<Bytes> {
        Traffic::sum(self.memories().map(|memory| memory.moved))
    }

    /// Some memory's traffic is above what its wires carry.
    pub fn is_suspect(self) -> bool {
        self.memories().any(|memory| memory.suspect)
    }

    fn memories(self) -> impl Iterator<Item = &'a Memory> {
        let all = self.frame.sockets.iter().flat_map(|socket| &socket.memories);
        all.filter(move |it| self.tier.is_none_or(|tier| tier == it.tier) && (!self.together || it.source.is_some()))
    }
}

fn trusted_rate(memory: &Memory) -> Known<BytesPerSec> {
    memory.rate.seen().filter(|_| !memory.suspect)
}

fn peak(memory: &Memory) -> Option<BytesPerSec> {
    memory.peak.map(|peak| peak.at_mix.unwrap_or(peak.rate))
}

impl Frame {
    /// One tier's traffic on all sockets.
    pub fn tier_traffic(&self, tier: Tier) -> MachineTraffic<'_> {
        MachineTraffic { tier: Some(tier), ..self.machine_traffic() }
    }

    /// Every tier's traffic on all sockets.
    pub fn machine_traffic(&self) -> MachineTraffic<'_> {
        MachineTraffic { frame: self, tier: None, together: self.layout.counts_sockets_together() }
    }

    /// The DRAM bandwidth of all sockets, as a share of their peaks together. Unknown if any socket's is.
    pub fn dram_utilization(&self) -> Known<Share> {
        let weighted = |memory: &Memory| Some((Some(memory.utilization.filter(|_| !memory.suspect)?), peak(memory)?.0));
        Figure::weighted_mean(self.tier_traffic(Tier::Dram).memories().map(weighted).collect::<Option<Vec<_>>>()?)
    }

    /// The sum of the peaks that [`Frame::dram_utilization`] is a share of.
    pub fn dram_peak(&self) -> Option<BytesPerSec> {
        self.tier_traffic(Tier::Dram).memories().map(peak).sum()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::{Load, Simulation, server};

    #[test]
    fn tiers_add_up_and_a_suspect_memory_leaves_only_a_partial_sum() {
        let mut frame = Simulation::new(server(2, 2, 1)).frame(Load::BUSY);
        let dram = frame.sockets[0].memories[0].clone();
        let sockets_worth = |rate: Known<BytesPerSec>| Some((rate?.get() / dram.rate.total?.get()).round());
        assert_eq!(frame.tier_traffic(Tier::Hbm).rate(), None);
        frame.sockets[1].memories.push(Memory { tier: Tier::Hbm, ..dram.clone() });
        let rates = [frame.tier_traffic(Tier::Dram), frame.tier_traffic(Tier::Hbm), frame.machine_traffic()];
        assert_eq!(rates.map(|traffic| sockets_worth(traffic.rate())), [Some(2.0), Some(1.0), Some(3.0)]);

        frame.sockets[0].memories[0].suspect = true;
        let all = frame.machine_traffic();
        assert_eq!((all.rate(), all.is_partial(), all.is_suspect()), (None, true, true));
        assert_eq!(sockets_worth(all.known_rate().total), Some(2.0));
        assert!(!frame.tier_traffic(Tier::Hbm).is_partial());
    }
}
