//! Every figure of one interval. The dashboard and all exports show these and compute no rates of their own.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;

use super::{Figure, Headline, Known, Link, Processes, Stack, Verdict};
use crate::machine::Tier;
use crate::sample::{Caveat, Gap, Layout, Marker, Metric, Origin, RunEnd, Source, Stage};
use crate::units::{
    Bytes, BytesPerSec, ChannelId, CpuId, Entries, Joules, MegaTransfers, Nanoseconds, NodeId, PerSec, Share, SocketId,
    Unit, Watts,
};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Frame {
    pub layout: Arc<Layout>,
    /// The end of the interval.
    pub time: Timestamp,
    pub interval: Duration,
    /// Nothing was measured in the ordinary way: a stall, a suspend, a clock step or a restart.
    pub interrupted: bool,
    pub headline: Headline,
    /// Within a phase, the headline of this interval alone.
    pub unsmoothed: Option<Headline>,
    pub stage: Option<Stage>,
    pub run_end: Option<RunEnd>,
    pub sockets: Vec<Socket>,
    /// DRAM traffic of all the sockets whose traffic is known.
    pub total: Traffic<BytesPerSec>,
    /// Some socket, or some fitted channel, is missing from `total`.
    pub partial: bool,
    /// Empty where no CPU is counted.
    pub cpus: Vec<Cpu>,
    /// One for each node that has a reading; none while the probe is off.
    pub probes: Vec<Probe>,
    pub system: System,
    pub processes: Option<Processes>,
    pub markers: Vec<Marker>,
    /// The gaps of this interval alone. [`Frame::gaps`] has them all.
    pub new_gaps: Vec<Gap>,
    /// Signs in this interval that counters cannot be trusted.
    pub warnings: Vec<Caveat>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Traffic<T> {
    pub read: Known<T>,
    pub write: Known<T>,
    /// Unknown where only reads are, as with [`Source::Cores`].
    pub total: Known<T>,
    /// Writes are not counted at all, as opposed to missing for once.
    pub reads_only: bool,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Socket {
    /// `None` stands for the whole system, where a log knows no more.
    pub id: Option<SocketId>,
    /// By tier. DRAM is always first, even if nothing is known of it; other tiers only where they exist.
    pub memories: Vec<Memory>,
    pub links: Vec<Link>,
    pub stacks: Vec<Stack>,
    pub near_hit: Known<Share>,
    pub agents: Option<Agents>,
    pub directory_updates: Known<PerSec>,
    pub dram_watts: Known<Watts>,
    pub package_watts: Known<Watts>,
    /// Used in this interval, for totals.
    pub dram_joules: Known<Joules>,
    pub package_joules: Known<Joules>,
    /// Means over the socket's CPUs, weighted by how busy each is.
    pub offcore: Known<Entries>,
    pub offcore_latency: Known<Nanoseconds>,
    pub stall: Known<Share>,
    /// Sums over the socket's CPUs.
    pub busy: Known<Share>,
    pub dram_loads: Known<PerSec>,
    /// Of those loads.
    pub remote_share: Known<Share>,
    pub verdict: Option<Verdict>,
}

/// One tier of one socket.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Memory {
    pub tier: Tier,
    /// The platform's own name for the tier, such as MCDRAM.
    pub name: Option<Arc<str>>,
    /// It serves as a cache of a slower tier.
    pub is_cache: bool,
    /// `None` where nothing counts it.
    pub source: Option<Source>,
    pub rate: Traffic<BytesPerSec>,
    /// Moved in this interval. Totals add these up: rate times interval is not exact.
    pub moved: Traffic<Bytes>,
    /// The share of the interval that was counted.
    pub coverage: Option<Share>,
    /// Above what the wires carry. Keep it out of maxima and chart scales.
    pub suspect: bool,
    pub speed: Option<MegaTransfers>,
    /// The channels that the theoretical peak counts.
    pub fitted: Option<usize>,
    pub theoretical_peak: Option<BytesPerSec>,
    pub peak: Option<Peak>,
    /// Of the peak for this mix, or else of the fixed one. It may pass 1.
    pub utilization: Known<Share>,
    /// The mean over all channels' reads.
    pub rpq_latency: Known<Nanoseconds>,
    /// The same wait while the tier is nearly idle, once that has been seen.
    pub idle_wait: Option<Nanoseconds>,
    pub underfills: Known<BytesPerSec>,
    pub channels: Vec<Channel>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Peak {
    pub rate: BytesPerSec,
    pub source: PeakSource,
    /// At this interval's read:write mix.
    pub at_mix: Option<BytesPerSec>,
    /// It was calibrated on cores that cannot fill the memory, so reaching it proves no saturation.
    pub core_limited: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "kebab-case")]
pub enum PeakSource {
    Calibrated,
    Theoretical,
    Given,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Channel {
    pub id: ChannelId,
    pub pmu: Option<Arc<str>>,
    pub node: Option<NodeId>,
    pub rate: Traffic<BytesPerSec>,
    /// Moved in this interval.
    pub moved: Traffic<Bytes>,
    /// Moved since the counters were opened. An estimate once they have lost an interval or started again.
    pub so_far: Traffic<Bytes>,
    /// It has carried nothing while others have: no module, or one that is not in use.
    pub silent: bool,
    /// Above what the wires carry. Keep it out of maxima and chart scales.
    pub suspect: bool,
    /// Of this channel's part of the socket's peak.
    pub utilization: Known<Share>,
    pub rpq: Known<Entries>,
    pub wpq: Known<Entries>,
    pub rpq_latency: Known<Nanoseconds>,
    pub wpq_latency: Known<Nanoseconds>,
    /// The share of time with anything waiting, on parts that count no depth.
    pub rpq_busy: Known<Share>,
    pub wpq_busy: Known<Share>,
    pub row_hit: Known<Share>,
    pub activates: Known<PerSec>,
    pub precharges: Known<PerSec>,
    pub underfills: Known<BytesPerSec>,
    /// Up to the last rank that has carried traffic; empty where ranks are not counted.
    pub ranks: Vec<Rank>,
    /// Always an estimate.
    pub watts: Known<Watts>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Rank {
    pub reads: Known<PerSec>,
    pub writes: Known<PerSec>,
    pub share: Known<Share>,
    /// Always an estimate.
    pub watts: Known<Watts>,
}

/// Who asks an Intel client's controller.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Agents {
    pub cores: Share,
    pub graphics: Share,
    pub io: Share,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Cpu {
    pub id: CpuId,
    pub socket: SocketId,
    pub node: Option<NodeId>,
    /// The share of the interval that it was not halted.
    pub busy: Known<Share>,
    pub offcore: Known<Entries>,
    pub parallelism: Known<Entries>,
    pub offcore_latency: Known<Nanoseconds>,
    pub l1d_pending: Known<Entries>,
    pub l1d_parallelism: Known<Entries>,
    pub stall: Known<Share>,
    /// Its loads that DRAM served, without prefetches.
    pub dram_loads: Known<PerSec>,
    /// Of those; the rest are local.
    pub remote_share: Known<Share>,
    pub offcore_stores: Known<Entries>,
    pub tlb_walks: Known<Share>,
    /// What it fetched from memory, by its misses or fills.
    pub fills: Known<BytesPerSec>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Probe {
    pub node: NodeId,
    pub latency: Nanoseconds,
    /// From the calibration, or else the lowest reading so far, which is an estimate.
    pub idle: Known<Nanoseconds>,
}

/// What the kernel tells everyone. None of it is DRAM traffic.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct System {
    pub used: Option<Bytes>,
    pub capacity: Option<Bytes>,
    /// Memory by kind. The page cache is not part of `used`, as far as the kernel would give it up.
    pub anonymous: Option<Bytes>,
    pub page_cache: Option<Bytes>,
    pub huge_pages: Option<Bytes>,
    pub swapped: Option<Bytes>,
    /// Those of memtop's own cgroup, where it has a limit. What it uses includes its page cache.
    pub cgroup_limit: Option<Bytes>,
    pub cgroup_used: Option<Bytes>,
    /// The share of the CPUs' time that the hypervisor gave to others.
    pub steal: Known<Share>,
    pub nodes: Vec<NodeUse>,
    /// The share of time that some, or all, tasks waited for lack of memory.
    pub pressure_some: Known<Share>,
    pub pressure_full: Known<Share>,
    pub faults: Known<PerSec>,
    pub major_faults: Known<PerSec>,
    pub swap_ins: Known<PerSec>,
    pub swap_outs: Known<PerSec>,
    /// Pages allocated on the asking CPU's node, on another, and moved between nodes.
    pub numa_local: Known<PerSec>,
    pub numa_remote: Known<PerSec>,
    pub numa_migrated: Known<PerSec>,
    /// Pages moved to a faster tier, and to a slower one.
    pub promoted: Known<PerSec>,
    pub demoted: Known<PerSec>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NodeUse {
    pub id: NodeId,
    pub used: Option<Bytes>,
    pub capacity: Option<Bytes>,
}

impl Frame {
    /// Why figures are unknown: this interval's reasons, then the standing ones.
    pub fn gaps(&self) -> impl Iterator<Item = &Gap> {
        self.new_gaps.iter().chain(&self.layout.gaps)
    }

    /// Why one figure is unknown on a socket, or with `None`, on any.
    pub fn gap(&self, figure: Metric, socket: Option<SocketId>) -> Option<&Gap> {
        self.gaps()
            .find(|gap| gap.figure == figure && (socket.is_none() || gap.socket.is_none() || gap.socket == socket))
    }

    /// Why figures that are shown may be wrong: this interval's warnings, then the standing caveats.
    pub fn caveats(&self) -> impl Iterator<Item = &Caveat> {
        self.warnings.iter().chain(&self.layout.caveats)
    }

    /// The sockets whose traffic adds up to the machine's: all, or the one that stands for the whole system.
    pub fn counted_sockets(&self) -> impl Iterator<Item = &Socket> + Clone {
        let together = self.layout.counts_sockets_together();
        self.sockets.iter().filter(move |socket| !together || socket.id.is_none())
    }

    /// The socket's tiers that frames leave out until they have carried traffic.
    pub fn unconfirmed_tiers(&self, socket: &Socket) -> impl Iterator<Item = Tier> {
        self.layout.memories.iter().filter(|info| info.unconfirmed && info.socket == socket.id).map(|info| info.tier)
    }

    pub fn phase(&self) -> Option<&str> {
        self.stage.as_ref()?.phase.as_deref()
    }

    /// False for a log without dates, whose times count from 1970.
    pub fn is_dated(&self) -> bool {
        !matches!(self.layout.origin, Origin::Log { dated: false, .. })
    }

    /// The probe of the node that is slowest now.
    pub fn slowest_probe(&self) -> Option<&Probe> {
        self.probes.iter().max_by(|a, b| a.latency.0.total_cmp(&b.latency.0))
    }
}

impl Cpu {
    /// How much of the interval its figures stand for: all of it, unless it is known to have halted.
    pub fn weight(&self) -> f64 {
        self.busy.map_or(1.0, |busy| busy.get())
    }
}

impl Memory {
    /// `DRAM`, or `MCDRAM cache`.
    pub fn label(&self) -> String {
        format!("{}{}", self.name.as_deref().unwrap_or(self.tier.label()), if self.is_cache { " cache" } else { "" })
    }
}

impl Socket {
    /// The whole system has every CPU.
    pub fn has(&self, cpu: &Cpu) -> bool {
        self.id.is_none_or(|id| id == cpu.socket)
    }

    /// Whether any tier's bandwidth is known. None is in a gap.
    pub fn has_rates(&self) -> bool {
        self.memories.iter().any(|memory| memory.rate.seen().is_some())
    }

    /// Of all its tiers.
    pub fn traffic(&self) -> Known<BytesPerSec> {
        Figure::sum(self.memories.iter().map(|memory| memory.rate.seen()))
    }

    pub fn memory(&self, tier: Tier) -> Option<&Memory> {
        self.memories.iter().find(|memory| memory.tier == tier)
    }
}

impl<T: Unit> Traffic<T> {
    /// Each direction's sum, which is unknown if any part is.
    pub fn sum(parts: impl Iterator<Item = Self>) -> Self {
        let add = |sum: Self, part: Self| Self {
            read: Figure::sum([sum.read, part.read]),
            write: Figure::sum([sum.write, part.write]),
            total: Figure::sum([sum.total, part.total]),
            reads_only: sum.reads_only && part.reads_only,
        };
        parts.reduce(add).unwrap_or(Self { read: None, write: None, total: None, reads_only: true })
    }

    pub fn is_estimated(&self) -> bool {
        [self.read, self.write, self.total].iter().flatten().any(|figure| figure.estimated)
    }

    /// The total, or the reads where only those are counted.
    pub fn seen(&self) -> Known<T> {
        self.total.or(self.read.filter(|_| self.reads_only))
    }
}

impl PeakSource {
    pub fn name(self) -> &'static str {
        self.into()
    }
}
