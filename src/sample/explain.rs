//! What each figure means and how it is worked out, for the help, `doctor` and the docs.

use super::Quantity::{self, *};
use super::{Layout, Metric, Mode, Place, Series, Source};
use crate::machine::Tier;

#[derive(Clone, Copy, Debug)]
pub struct Explanation {
    pub metric: Metric,
    pub title: &'static str,
    pub meaning: &'static str,
    pub formula: &'static str,
    /// What it is worked out from. The first must be counted for there to be a figure, unless it is a
    /// bandwidth. Rank 0 stands for every rank.
    pub quantities: &'static [Quantity],
    /// The first mode that counts it.
    pub mode: Mode,
}

const BANDWIDTH: &[Quantity] = &Quantity::BANDWIDTH;

#[rustfmt::skip]
pub fn explain(metric: Metric) -> Explanation {
    use Mode::{All, Basic, Default};
    let (title, mode, quantities, formula, meaning): (_, _, &[Quantity], _, _) = match metric {
        Metric::Dram => ("DRAM bandwidth", Basic, BANDWIDTH, "counts x bytes per count / seconds counted",
            "Bytes that the controllers move, for everyone. That includes write-allocate reads, underfills, prefetches and devices, so it is more than programs ask for."),
        Metric::DramWrites => ("DRAM writes", Basic, &[WriteBytes], "write counts x bytes per count / seconds counted",
            "Lines written back from the caches, or by streaming stores and devices. Directory updates are writes too."),
        Metric::Pmm => ("PMM bandwidth", Basic, BANDWIDTH, "64 x inserts into the PMM queues / seconds counted",
            "Bytes between the controllers and persistent memory. It has queues of its own, so none of this shows as DRAM traffic. The media may move more."),
        Metric::Hbm => ("HBM bandwidth", Basic, BANDWIDTH, "counts x bytes per count / seconds counted",
            "Bytes that the memory on the package moves. In Knights Landing's cache mode, misses and fills are taken out."),
        Metric::Cxl => ("CXL bandwidth", Basic, BANDWIDTH, "counts x bytes per count / seconds counted",
            "Bytes to and from CXL memory. None of this shows as DRAM traffic. Its channels are ports, or devices."),
        Metric::Channels => ("Bandwidth by channel", Basic, BANDWIDTH, "counts x bytes per count / seconds counted",
            "One 64-bit channel, with its sub- and pseudo-channels summed. A silent one has no module, or one that is not in use."),
        Metric::ChannelNode => ("Channels' NUMA nodes", Basic, &[], "from the die, or the platform's table",
            "The node whose memory a channel holds. It matters where a socket is split into several nodes."),
        Metric::Utilization => ("Share of the peak", Basic, BANDWIDTH, "bandwidth / peak at this read:write mix",
            "Against the given peak, or else the calibrated one, or else the theoretical one, of which few machines reach more than 85%. It may pass 100%."),
        Metric::Rpq => ("Read queue depth", Default, &[RpqOccupancy, Clock], "read queue occupancy / controller clocks",
            "The mean number of reads waiting in the controller."),
        Metric::Wpq => ("Write queue depth", Default, &[WpqOccupancy, Clock], "write queue occupancy / controller clocks",
            "The mean number of writes waiting in the controller. Writes are held back and sent in batches, so a deep queue alone is no trouble."),
        Metric::RpqLatency => ("Read queue wait", Default, &[RpqOccupancy, Clock, RpqInserts], "read queue depth / reads a second",
            "How long a read waits in the controller's queue. It is only a part of a load's latency, and the part that grows with load."),
        Metric::WpqLatency => ("Write queue wait", Default, &[WpqOccupancy, Clock, WpqInserts], "write queue depth / writes a second",
            "How long a write waits in the controller's queue. No core waits for it until the queue is full."),
        Metric::QueueBusy => ("Time with a queue", Default, &[RpqBusy, WpqBusy, Clock], "clocks with the queue not empty / controller clocks",
            "The share of time that anything waits, on parts that count no depth."),
        Metric::RowHit => ("Row hit rate", Default, &[Activates, Accesses], "1 - activates / lines moved",
            "The share of accesses that find their row open. Streams hit; random accesses do not, and get less from a channel."),
        Metric::Activates => ("Activates", All, &[Activates], "activates / seconds counted", "Rows opened a second."),
        Metric::Precharges => ("Precharges", All, &[Precharges], "precharges / seconds counted",
            "Rows closed a second, to make way for another or because they were idle."),
        Metric::Underfills => ("Underfill reads", All, &[UnderfillBytes], "64 x underfill reads / seconds counted",
            "Reads that the controller makes to complete a write of part of a line. They are included in the reads."),
        Metric::DirectoryUpdates => ("Directory updates", All, &[DirectoryUpdates], "updates / seconds counted",
            "Writes that note which other socket holds a line. They make a job that only reads across sockets show writes."),
        Metric::Ranks => ("Ranks", All, &[RankReads(0), RankWrites(0)], "a rank's reads and writes / those of all ranks",
            "Reads and writes a second for each rank of a channel, and each rank's share."),
        Metric::NearHit => ("Near-memory hit rate", Default, &[NearHits, NearMisses], "hits / (hits + misses)",
            "The share of lookups that the faster tier serves, where it is a cache of the slower one."),
        Metric::Agents => ("Cores, graphics and devices", Default, &[CoreRequests, GraphicsRequests, IoRequests], "one source's requests / those of all three",
            "Who asks a client processor's controller."),
        Metric::DramWatts => ("DRAM power", Basic, &[DramJoules], "joules / seconds",
            "The power of a socket's memory modules, from RAPL. On clients it is the processor's own model."),
        Metric::PackageWatts => ("Package power", Basic, &[PackageJoules], "joules / seconds",
            "The power of the processor package, without its DRAM."),
        Metric::ChannelWatts => ("Power by channel and rank", Basic, &[DramJoules], "background / parts + (DRAM power - background) x share of accesses",
            "An estimate: no hardware measures it. The background is the power at no traffic, on a line fitted through the last 120 intervals."),
        Metric::Offcore => ("Offcore reads outstanding", Default, &[OffcoreOccupancy, Cycles], "outstanding reads / unhalted cycles",
            "The mean number of data reads that have left the core and not come back, with prefetches and L3 hits."),
        Metric::Parallelism => ("Reads in flight while any is", Default, &[OffcoreBusy, OffcoreOccupancy], "outstanding reads / cycles with any",
            "Near 1, each load waits for the one before. From 10 or so, the core is at its limit."),
        Metric::OffcoreLatency => ("Offcore read latency", Default, &[OffcoreRequests, OffcoreOccupancy, Cycles, RefCycles, TscTicks], "outstanding reads / requests / core clock",
            "The mean time of a read that misses L2. L3 hits pull it down."),
        Metric::L1dPending => ("L1D misses pending", Default, &[L1dOccupancy, Cycles], "pending misses / unhalted cycles",
            "The mean number of first-level misses that wait for their line."),
        Metric::Stall => ("Memory stalls", Default, &[StallCycles, Cycles], "stalled cycles / unhalted cycles",
            "The share of its running time that a CPU does nothing while a load waits for memory."),
        Metric::RemoteShare => ("Remote share", Default, &[RemoteLoads, LocalLoads], "remote loads / (local + remote loads)",
            "The share of a CPU's loads from DRAM that another socket serves; on AMD, another node. The rest are local."),
        Metric::OffcoreStores => ("Offcore stores outstanding", All, &[RfoOccupancy, Cycles], "outstanding RFOs / unhalted cycles",
            "The mean number of lines being fetched so that a store can own them."),
        Metric::TlbWalks => ("TLB walks", All, &[TlbWalkCycles, Cycles], "cycles in a walk / unhalted cycles",
            "The share of its running time that a CPU walks page tables for a load. Huge pages lower it."),
        Metric::Verdict => ("Verdict", Basic, &[], "rules on the share of the peak, queue wait, stalls and reads in flight",
            "Whether memory is what holds the socket's programs back. A new verdict takes over once it has held for about 1.5 s."),
        Metric::Probe => ("Latency probe", Default, &[ProbeNanoseconds], "time of a chain of flushed lines / its loads",
            "How long a real load from memory takes right now. It rises when anyone loads the memory, other guests too."),
        Metric::Processes => ("Traffic by process", Default, &[], "64 x sampled misses or fills / seconds",
            "An estimate from core counters, which see reads only. Write-backs and devices cannot be attributed."),
        Metric::MemoryUse => ("Memory in use", Default, &[UsedBytes, CapacityBytes], "a node's capacity - free - file and kernel caches; the machine's MemTotal - MemAvailable",
            "How full each node is. The machine's figure also counts the kernel's reserves, so it is above their sum."),
        Metric::Pressure => ("Memory pressure", Default, &[PressureSomeSeconds, PressureFullSeconds], "time stalled / time",
            "Time that tasks lose to a shortage of memory. A saturated bus leaves it at 0."),
        Metric::Paging => ("Paging and NUMA rates", Default, &[Faults, MajorFaults, SwapIns, SwapOuts, NumaLocalPages, NumaRemotePages, NumaMigratedPages, PromotedPages, DemotedPages], "events / seconds",
            "Faults, swapping, where pages are allocated, and their moves between tiers. These count pages, not accesses."),
        Metric::Links => ("Socket links", Default, &[SentBytes, ReceivedBytes], "data flits x bytes per flit / seconds counted",
            "Data that crosses each QPI, UPI or xGMI link. What one end sends, the other receives, so never add the two."),
        Metric::LinkUse => ("Link utilization", Default, &[LinkBusy, LinkClock], "flits sent / flits that the link's clock allows",
            "How full a link's sending direction is, with requests and snoops. Remote loads fill the far socket's end."),
        Metric::Io => ("Device traffic", Default, &[DmaReadBytes, DmaWriteBytes], "counts x bytes per count / seconds counted",
            "What the devices below each PCIe stack read from memory and write to it. DMA can end in the L3, so it is not a share of DRAM traffic."),
    };
    Explanation { metric, title, meaning, formula, quantities, mode }
}

impl Explanation {
    fn needs(&self, quantity: Quantity, tier: Option<Tier>) -> bool {
        let quantity = match quantity {
            RankReads(_) => RankReads(0),
            RankWrites(_) => RankWrites(0),
            other => other,
        };
        let own_tier = self.metric.tier();
        self.quantities.contains(&quantity) && (own_tier.is_none() || own_tier == tier)
    }

    /// Whether these counted quantities, each with its tier, give the figure.
    pub fn is_given_by(&self, mut counted: impl Iterator<Item = (Quantity, Option<Tier>)>) -> bool {
        let leads = |quantity| self.quantities == BANDWIDTH || self.quantities.first() == Some(&quantity);
        counted.any(|(quantity, tier)| leads(quantity) && self.needs(quantity, tier))
    }

    /// The layout's series behind the figure. None if the layout does not give it.
    pub fn series<'a>(&self, layout: &'a Layout) -> Vec<&'a Series> {
        if self.metric == Metric::Dram && layout.memories.iter().any(|memory| memory.source == Source::Cores) {
            return layout.series().filter(|series| series.quantity == FillBytes).collect();
        }
        let placed = |series: &&Series| self.metric != Metric::Channels || matches!(series.place, Place::Channel(..));
        let needed = layout.series().filter(|series| self.needs(series.quantity, series.place.tier()));
        let series: Vec<_> = needed.filter(placed).collect();
        if self.is_given_by(series.iter().map(|series| (series.quantity, series.place.tier()))) {
            series
        } else {
            Vec::new()
        }
    }
}

/// The figures that are unknown without this quantity.
pub fn metrics_needing(quantity: Quantity, tier: Option<Tier>) -> impl Iterator<Item = Metric> {
    // Several groups count cycles. If one fails, its other events already name the figures that are lost.
    let shared = matches!(quantity, Cycles | TscTicks);
    Metric::ALL.iter().copied().filter(move |metric| !shared && explain(*metric).needs(quantity, tier))
}
