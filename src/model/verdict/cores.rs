//! What a socket's CPUs say of the memory. Each is judged alone, so that a few stalled ones do not vanish in a mean.

use super::{VerdictKind, at_least, below};
use crate::model::{Cpu, Figure, Frame, Known, Socket};
use crate::sample::Metric;
use crate::units::{BytesPerSec, Entries, LINE_BYTES, Nanoseconds};

/// The share of the whole interval that a CPU must wait for memory to count as stalled.
const STALLED: f64 = 0.3;
/// A CPU that waits that long for memory fetches at least this much from it.
const STALLED_TRAFFIC: BytesPerSec = BytesPerSec(0.1e9);
const MANY_IN_FLIGHT: f64 = 3.0;
/// An estimate of the reads in flight must be below this to say that they are few.
const SURELY_FEW: f64 = 1.5;
const USUAL_LATENCY: Nanoseconds = Nanoseconds(100.0);
/// Above the half that interleaving over two sockets gives.
const MOSTLY_REMOTE: f64 = 0.6;

pub struct Cores<'a> {
    pub all: Vec<&'a Cpu>,
    pub stalled: Vec<&'a Cpu>,
    /// The socket's NUMA nodes that have CPUs.
    pub nodes: usize,
    /// Of the stalled CPUs' local reads, where it can be trusted.
    pub latency: Known<Nanoseconds>,
    /// Some of the socket's CPUs are not counted, as they are isolated.
    pub some_left_out: bool,
    /// Whether a remote load is one from another socket.
    tells_remote: bool,
}

impl<'a> Cores<'a> {
    pub fn of(socket: &Socket, frame: &'a Frame) -> Self {
        let is_doubted = |figure| frame.layout.caveats.iter().any(|caveat| caveat.figure == figure);
        let all: Vec<_> = frame.cpus.iter().filter(|cpu| socket.has(cpu)).collect();
        let mut stalled: Vec<_> =
            all.iter().copied().filter(|cpu| at_least(cpu.stall, STALLED / cpu.weight())).collect();
        // Some parts' stalls include those that a cache serves.
        let traffic = || Some(frame.machine_traffic()).filter(|traffic| !traffic.is_partial())?.rate();
        if is_doubted(Metric::Stall) && below(traffic(), STALLED_TRAFFIC.0 * stalled.len() as f64) {
            stalled.clear();
        }
        let nodes = socket.id.map_or(1, |id| frame.layout.machine.cpu_nodes(id).len());
        let tells_remote =
            socket.id.is_some() && frame.sockets.len() > 1 && (nodes <= 1 || !is_doubted(Metric::RemoteShare));
        let some_left_out = frame.layout.left_out_cpus().any(|cpu| socket.id.is_none_or(|id| id == cpu.socket));
        let mut cores = Self { all, stalled, nodes, latency: None, some_left_out, tells_remote };
        if !is_doubted(Metric::OffcoreLatency) {
            let local = cores.stalled.iter().filter(|cpu| !at_least(cpu.remote_share, MOSTLY_REMOTE));
            cores.latency = Figure::weighted_mean(local.map(|cpu| (cpu.offcore_latency, 1.0)));
        }
        cores
    }

    /// A CPU that never woke has no stall share, and waited for nothing.
    pub fn stalls_known(&self) -> bool {
        self.all.iter().any(|cpu| cpu.stall.is_some())
            && self.all.iter().all(|cpu| cpu.stall.is_some() || below(cpu.busy, STALLED))
    }

    fn is_remote(&self, cpu: &Cpu) -> bool {
        self.tells_remote && at_least(cpu.remote_share, MOSTLY_REMOTE)
    }

    /// What all the CPUs load from DRAM, on any socket.
    pub fn loaded(&self) -> Known<BytesPerSec> {
        Figure::sum(self.all.iter().map(|cpu| Some(cpu.dram_loads?.map(|loads| loads * LINE_BYTES))))
    }

    /// What the CPUs that mostly read another socket's memory load from there.
    pub fn remote_traffic(&self) -> Known<BytesPerSec> {
        let far = |cpu: &&Cpu| cpu.dram_loads?.with(cpu.remote_share?, |loads, share| loads * share * LINE_BYTES);
        Figure::sum(self.all.iter().filter(|cpu| self.is_remote(cpu)).map(far))
    }

    /// What holds most of the stalled CPUs back, and those CPUs. `None` if that cannot be told for most.
    pub fn largest_party(&self) -> Option<(VerdictKind, Vec<&'a Cpu>)> {
        use VerdictKind::*;
        let party =
            |kind| (kind, self.stalled.iter().copied().filter(|cpu| self.limit(cpu) == kind).collect::<Vec<_>>());
        let parties = [None, Some(ConcurrencyBound), Some(LatencyBound), Some(Remote)].map(party);
        let (kind, cpus) = parties.into_iter().max_by_key(|(_, cpus)| cpus.len())?;
        Some((kind?, cpus))
    }

    fn limit(&self, cpu: &Cpu) -> Option<VerdictKind> {
        if self.is_remote(cpu) {
            return Some(VerdictKind::Remote);
        }
        let few = if counted_in_flight(cpu).is_some() { MANY_IN_FLIGHT } else { SURELY_FEW };
        let requests = in_flight(cpu)?.get();
        (requests < few)
            .then_some(VerdictKind::LatencyBound)
            .or((requests >= MANY_IN_FLIGHT).then_some(VerdictKind::ConcurrencyBound))
    }
}

fn counted_in_flight(cpu: &Cpu) -> Known<Entries> {
    cpu.parallelism.or(cpu.l1d_parallelism)
}

/// Where reads in flight are not counted, it is how many loads must overlap to fit into the stalled time.
pub fn in_flight(cpu: &Cpu) -> Known<Entries> {
    counted_in_flight(cpu).or_else(|| {
        let overlap = |loads: f64, stall: f64| loads * USUAL_LATENCY.0 * 1e-9 / (stall * cpu.weight());
        cpu.dram_loads?.with(cpu.stall?, overlap).map(Figure::inferred)
    })
}
