//! Where each figure sits in a frame, and so whether the frame has it.

use super::Status;
use crate::machine::Tier;
use crate::model::{Frame, Known};
use crate::sample::Metric;

pub fn status(frame: &Frame, metric: Metric) -> Status {
    let sockets = || frame.sockets.iter();
    let memories = || sockets().flat_map(|socket| &socket.memories);
    let tier = |tier: Tier| memories().filter(move |memory| memory.tier == tier);
    let channels = || memories().flat_map(|memory| &memory.channels);
    let cpus = || frame.cpus.iter();
    let system = &frame.system;
    match metric {
        Metric::Dram => of(tier(Tier::Dram).map(|memory| memory.rate.seen())),
        Metric::DramWrites => of(tier(Tier::Dram).map(|memory| memory.rate.write)),
        Metric::Pmm => of(tier(Tier::Pmm).map(|memory| memory.rate.seen())),
        Metric::Hbm => of(tier(Tier::Hbm).map(|memory| memory.rate.seen())),
        Metric::Channels => of(tier(Tier::Dram).flat_map(|memory| &memory.channels).map(|it| it.rate.seen())),
        Metric::ChannelNode => given(channels().any(|channel| channel.node.is_some()), Status::Measured),
        Metric::Utilization => of(tier(Tier::Dram).map(|memory| memory.utilization)),
        Metric::Rpq => of(channels().map(|channel| channel.rpq)),
        Metric::Wpq => of(channels().map(|channel| channel.wpq)),
        Metric::RpqLatency => of(channels().map(|channel| channel.rpq_latency)),
        Metric::WpqLatency => of(channels().map(|channel| channel.wpq_latency)),
        Metric::QueueBusy => of(channels().map(|channel| channel.rpq_busy)),
        Metric::RowHit => of(channels().map(|channel| channel.row_hit)),
        Metric::Activates => of(channels().map(|channel| channel.activates)),
        Metric::Precharges => of(channels().map(|channel| channel.precharges)),
        Metric::Underfills => of(channels().map(|channel| channel.underfills)),
        Metric::DirectoryUpdates => of(sockets().map(|socket| socket.directory_updates)),
        Metric::Ranks => of(channels().flat_map(|channel| &channel.ranks).map(|rank| rank.reads)),
        Metric::NearHit => of(sockets().map(|socket| socket.near_hit)),
        Metric::Agents => given(sockets().any(|socket| socket.agents.is_some()), Status::Measured),
        Metric::DramWatts => of(sockets().map(|socket| socket.dram_watts)),
        Metric::PackageWatts => of(sockets().map(|socket| socket.package_watts)),
        Metric::ChannelWatts => of(channels().map(|channel| channel.watts)),
        Metric::Offcore => of(cpus().map(|cpu| cpu.offcore)),
        Metric::Parallelism => of(cpus().map(|cpu| cpu.parallelism)),
        Metric::OffcoreLatency => of(cpus().map(|cpu| cpu.offcore_latency)),
        Metric::L1dPending => of(cpus().map(|cpu| cpu.l1d_pending)),
        Metric::Stall => of(cpus().map(|cpu| cpu.stall)),
        Metric::RemoteShare => of(cpus().map(|cpu| cpu.remote_share)),
        Metric::OffcoreStores => of(cpus().map(|cpu| cpu.offcore_stores)),
        Metric::TlbWalks => of(cpus().map(|cpu| cpu.tlb_walks)),
        Metric::Verdict => given(sockets().any(|socket| socket.verdict.is_some()), Status::Estimated),
        Metric::Probe => given(!frame.probes.is_empty(), Status::Measured),
        Metric::Processes => given(frame.processes.as_ref().is_some_and(|it| it.attributed), Status::Estimated),
        Metric::MemoryUse => given(system.used.is_some(), Status::Measured),
        Metric::Pressure => of([system.pressure_some]),
        Metric::Paging => of([system.faults]),
    }
}

/// A figure is an estimate if it is one anywhere.
fn of<T>(figures: impl IntoIterator<Item = Known<T>>) -> Status {
    match figures.into_iter().flatten().map(|figure| figure.estimated).max() {
        None => Status::Unavailable,
        Some(true) => Status::Estimated,
        Some(false) => Status::Measured,
    }
}

fn given(known: bool, status: Status) -> Status {
    if known { status } else { Status::Unavailable }
}
