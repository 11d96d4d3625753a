//! One channel's figures.

use super::interval::Counters;
use super::{Channel, Figure, Known, Rank, Traffic};
use crate::sample::{ChannelInfo, Quantity};
use crate::units::{BytesPerSec, ChannelId, Entries, LINE_BYTES, Nanoseconds, PerSec, Share, Unit};

/// Reads, writes and their total, each as `of` gives it: a rate, an amount or a running total.
pub fn traffic<T: Unit>(counters: Counters, of: impl Fn(Quantity) -> Known<T>) -> Traffic<T> {
    let reads_only = !counters.counts(Quantity::WriteBytes) && !counters.counts(Quantity::TotalBytes);
    let (read, write) = (of(Quantity::ReadBytes), of(Quantity::WriteBytes));
    Traffic { read, write, total: Figure::sum([read, write]).or_else(|| of(Quantity::TotalBytes)), reads_only }
}

/// With its traffic alone.
pub fn channel(id: ChannelId, info: &ChannelInfo, counters: Counters) -> Channel {
    Channel {
        id,
        pmu: info.pmu.clone(),
        node: info.node,
        rate: traffic(counters, |quantity| counters.rate(quantity)),
        moved: traffic(counters, |quantity| counters.amount(quantity)),
        so_far: traffic(counters, |quantity| counters.so_far(quantity)),
        ..Channel::default()
    }
}

/// `bus` is the DRAM channel at the same place, whose clock a persistent module's queues share.
pub fn add_queues_and_rows(channel: &mut Channel, counters: Counters, bus: Option<Counters>) {
    if counters.quantities().all(Quantity::is_bandwidth) {
        return;
    }
    let clock = |beside| counters.clock(Quantity::Clock, beside).or_else(|| bus?.clock(Quantity::Clock, beside));
    let per_clock =
        |quantity| counters.rate::<PerSec>(quantity)?.with::<PerSec, _>(clock(quantity)?, |n, ticks| n / ticks);
    let busy = |quantity| per_clock(quantity).map(|busy: Figure<Entries>| busy.map(|share| share.min(1.0)));
    channel.rpq = per_clock(Quantity::RpqOccupancy);
    channel.wpq = per_clock(Quantity::WpqOccupancy);
    channel.rpq_latency = wait(channel.rpq, lines(counters, Quantity::RpqInserts, channel.rate.read));
    channel.wpq_latency = wait(channel.wpq, lines(counters, Quantity::WpqInserts, channel.rate.write));
    channel.rpq_busy = busy(Quantity::RpqBusy);
    channel.wpq_busy = busy(Quantity::WpqBusy);
    channel.activates = counters.rate(Quantity::Activates);
    channel.row_hit = row_hit(channel.activates, lines(counters, Quantity::Accesses, channel.rate.total));
    channel.precharges = counters.rate(Quantity::Precharges);
    channel.underfills = counters.rate(Quantity::UnderfillBytes);
    channel.ranks = ranks(counters);
}

/// The rate of `requests`, or where they are not counted, of the lines moved.
fn lines(counters: Counters, requests: Quantity, moved: Known<BytesPerSec>) -> Known<PerSec> {
    if counters.counts(requests) { counters.rate(requests) } else { Some(moved?.map(|bytes| bytes / LINE_BYTES)) }
}

/// Little's law: the wait is the depth over the arrivals.
fn wait(depth: Known<Entries>, arrivals: Known<PerSec>) -> Known<Nanoseconds> {
    depth?.with(arrivals?, |depth, arrivals| depth / arrivals * 1e9)
}

fn row_hit(activates: Known<PerSec>, accesses: Known<PerSec>) -> Known<Share> {
    let misses: Figure<Share> = activates?.with(accesses?, |activates, accesses| activates / accesses)?;
    Some(misses.map(|misses| (1.0 - misses).max(0.0)))
}

fn ranks(counters: Counters) -> Vec<Rank> {
    let used = |quantity| match quantity {
        // A rank that has not had its turn on the counters yet may still be there.
        Quantity::RankReads(rank) | Quantity::RankWrites(rank) => {
            counters.so_far::<PerSec>(quantity).is_none_or(|count| count.get() > 0.0).then_some(rank)
        }
        _ => None,
    };
    let Some(last) = counters.quantities().filter_map(used).max() else { return Vec::new() };
    let rank = |number| Rank {
        reads: counters.rate(Quantity::RankReads(number)),
        writes: counters.rate(Quantity::RankWrites(number)),
        ..Rank::default()
    };
    let mut ranks: Vec<_> = (0..=last).map(rank).collect();
    let accesses = |rank: &Rank| Figure::sum([rank.reads, rank.writes]);
    let all = Figure::sum(ranks.iter().map(accesses));
    for rank in &mut ranks {
        rank.share = accesses(rank).zip(all).and_then(|(own, all)| own.with(all, |own, all| own / all));
    }
    ranks
}
