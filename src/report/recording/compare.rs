//! Two recordings side by side, with the change.

use super::Digest;
use super::table::{Row, Table, UNKNOWN, capitalised, length, memory_name, percent, share_of};
use crate::machine::{Tier, distinct};
use crate::model::{Figure, Known, VerdictKind, shown};
use crate::report::tally::estimate_mark;
use crate::report::{Flow, SocketSummary, Total};
use crate::units::{Bytes, BytesPerSec, Joules, Share, SocketId, Unit, Watts, socket_name};

const HEADINGS: &[&str] = &["before", "after", "change"];

type Pair<T> = [T; 2];

pub fn tables(before: &Digest, after: &Digest) -> Vec<Table> {
    let digests = [before, after];
    let mut tables = vec![machine(digests), verdicts(digests)];
    let memories = digests.iter().flat_map(|digest| digest.memories()).map(|(socket, memory)| (socket.id, memory.tier));
    // A lone socket's DRAM is the whole machine's, and a log with no sockets has nothing to set beside another's.
    let is_shared = |id| digests.iter().all(|digest| digest.summary.socket(id).is_some());
    let several = digests.iter().any(|digest| digest.summary.sockets.len() > 1);
    let own_table = |&(id, tier): &(_, Tier)| tier != Tier::Dram || (several && is_shared(id));
    tables.extend(distinct(memories).into_iter().filter(own_table).map(|(id, tier)| memory(digests, id, tier)));

    tables
}

/// `+12%`, `~-3.5%`, or `x14` where a percentage would be hard to read. Only a fall to nothing is `-100%`.
fn change(before: f64, after: f64, estimated: bool) -> String {
    let (ratio, mark) = (after / before, estimate_mark(estimated));
    match (ratio - 1.0) * 100.0 {
        _ if before == after => format!("{mark}0%"),
        _ if before == 0.0 => "from 0".to_owned(),
        900.0.. => format!("{mark}x{ratio:.0}"),
        -0.05..0.05 => format!("{mark}0%"),
        ..=-99.5 if after > 0.0 => format!("{mark}<-99%"),
        percent @ -9.95..9.95 => format!("{mark}{percent:+.1}%"),
        percent => format!("{mark}{percent:+.0}%"),
    }
}

fn change_of<T: Unit>([before, after]: Pair<Known<T>>) -> String {
    let known = before.zip(after).map(|(a, b)| change(a.get(), b.get(), a.estimated || b.estimated));
    known.unwrap_or(UNKNOWN.into())
}

fn figures<T: Unit>(label: &str, pair: Pair<Known<T>>) -> Option<Row> {
    pair.iter().any(Option::is_some).then(|| Row::new(label, pair.map(shown).into_iter().chain([change_of(pair)])))
}

/// A total that leaves some time out has no change.
fn totals<T: Unit>(label: &str, pair: Pair<Total<T>>) -> Option<Row> {
    let change = change_of(pair.map(|total| total.sum.filter(|_| !total.is_incomplete())));
    let cells = pair.iter().map(Total::shown).chain([change]);
    pair.iter().any(|total| total.sum.is_some()).then(|| Row::new(label, cells))
}

fn portions(label: &str, pair: Pair<Known<Share>>) -> Option<Row> {
    let cells = pair.map(|share| share.map_or(UNKNOWN.into(), percent));
    let points = pair[0].zip(pair[1]).map(|(before, after)| {
        let mark = estimate_mark(before.estimated || after.estimated);
        match (after.get() * 100.0).round() - (before.get() * 100.0).round() {
            0.0 => format!("{mark}0 pts"),
            points => format!("{mark}{points:+} pts"),
        }
    });
    pair.iter()
        .any(Option::is_some)
        .then(|| Row::new(label, cells.into_iter().chain([points.unwrap_or(UNKNOWN.into())])))
}

/// Whether this is a flow of reads alone, which cannot be set beside the other's total.
fn lacks_writes(flow: &Flow, both: Pair<Option<&Flow>>) -> bool {
    flow.is_reads_only() && both.iter().flatten().any(|flow| flow.total.sum.is_some())
}

fn flow_rows(flows: Pair<Option<&Flow>>) -> [Option<Row>; 8] {
    let bytes = |part: fn(&Flow) -> Total<Bytes>| flows.map(|flow| flow.map(part).unwrap_or_default());
    let uncovered = flows.map(|flow| flow.map_or(UNKNOWN.into(), |flow| length(flow.seen().uncovered)));
    let has_gaps = flows.iter().flatten().any(|flow| flow.seen().is_incomplete());
    let alike = flows.map(|flow| flow.filter(|flow| !lacks_writes(flow, flows)));
    let only_reads_compare = flows.iter().flatten().any(|flow| lacks_writes(flow, flows));
    let reads = flows.map(|flow| flow?.read.per_second::<BytesPerSec>());
    [
        figures("mean", alike.map(|flow| flow?.mean())),
        figures("p95", alike.map(|flow| flow?.rates.p95())),
        figures("highest", alike.map(|flow| flow?.rates.highest())),
        figures("mean of reads", reads).filter(|_| only_reads_compare),
        totals("read", bytes(|flow| flow.read)),
        totals("written", bytes(|flow| flow.write)),
        totals("total", bytes(|flow| flow.total)),
        has_gaps.then(|| Row::new("not covered", uncovered.into_iter().chain([String::new()]))),
    ]
}

fn near_peak(sockets: Pair<Option<(&Digest, &SocketSummary)>>, tier: Tier) -> [Option<Row>; 2] {
    let peaks = sockets.map(|side| Some(Figure::exact(side?.1.memory(tier)?.peak?.rate)));
    let flows = sockets.map(|side| Some(&side?.1.memory(tier)?.flow));
    let near = sockets.map(|side| {
        let (digest, socket) = side?;
        digest
            .near_peak(socket.id, tier)
            .filter(|_| socket.memory(tier).is_some_and(|own| !lacks_writes(&own.flow, flows)))
    });
    [figures("peak", peaks), portions("time near peak", near)]
}

/// Unknown unless every socket's is known.
fn all_joules(digest: &Digest, part: fn(&SocketSummary) -> Total<Joules>) -> Total<Joules> {
    let add = |a: Total<Joules>, b: Total<Joules>| Total {
        sum: Figure::sum([a.sum, b.sum]),
        covered: a.covered.min(b.covered),
        uncovered: a.uncovered.max(b.uncovered),
    };
    digest.summary.sockets.iter().map(part).reduce(add).unwrap_or_default()
}

fn machine(digests: Pair<&Digest>) -> Table {
    let [before, after] = digests.map(|digest| digest.summary.elapsed);
    let lengths = [length(before), length(after), change(before.as_secs_f64(), after.as_secs_f64(), false)];
    let lone = digests.map(|digest| match digest.summary.sockets.as_slice() {
        [only] => Some((digest, only)),
        _ => None,
    });
    let dram = digests.map(|digest| all_joules(digest, |socket| socket.dram_joules));
    let others = [
        totals("DRAM energy", dram),
        figures("DRAM power", dram.map(|joules| joules.per_second::<Watts>())),
        totals("package energy", digests.map(|digest| all_joules(digest, |socket| socket.package_joules))),
        figures("probe latency, p95", digests.map(|digest| digest.summary.probe.p95())),
    ];
    let flows = flow_rows(digests.map(|digest| Some(&digest.summary.total)));
    let rows = flows.into_iter().chain(near_peak(lone, Tier::Dram)).chain(others).flatten();
    let differ = !(0.95..1.05).contains(&after.div_duration_f64(before));
    let caption = differ.then(|| "The lengths differ: compare totals only if both did the same work.".to_owned());
    Table::new("Whole machine, DRAM", HEADINGS, [Row::new("length", lengths)].into_iter().chain(rows)).caption(caption)
}

fn memory(digests: Pair<&Digest>, id: Option<SocketId>, tier: Tier) -> Table {
    let sockets = digests.map(|digest| Some((digest, digest.summary.socket(id)?)));
    let rows =
        flow_rows(sockets.map(|side| Some(&side?.1.memory(tier)?.flow))).into_iter().chain(near_peak(sockets, tier));
    Table::new(capitalised(&memory_name(id, tier)), HEADINGS, rows.flatten())
}

fn verdicts(digests: Pair<&Digest>) -> Table {
    let mut rows = Vec::new();
    for id in distinct(digests.iter().flat_map(|digest| &digest.summary.sockets).map(|socket| socket.id)) {
        for verdict in VerdictKind::ALL.map(Some).into_iter().chain([None]) {
            let pair = digests.map(|digest| {
                let socket = digest.summary.socket(id).filter(|socket| !socket.verdicts.is_empty())?;
                let time = verdict.map_or_else(|| Some(socket.unjudged()), |kind| socket.time_in(kind))?;
                Some(share_of(time, socket.measured))
            });
            let label = format!("{} {}", socket_name(id), verdict.map_or("no verdict", VerdictKind::name));
            let occurred = pair.iter().flatten().any(|share| share.get() > 0.0);
            rows.extend(portions(&label, pair).filter(|_| occurred).map(|row| Row { verdict, ..row }));
        }
    }
    Table::new("Time in each verdict", HEADINGS, rows)
}

#[cfg(test)]
mod tests {
    use super::change;

    #[test]
    fn a_steep_fall_is_in_whole_percent_and_is_total_only_at_zero() {
        assert_eq!(
            [12.0, 8.0, 0.01, 0.0].map(|after| change(1000.0, after, false)),
            ["-99%", "-99%", "<-99%", "-100%"]
        );
    }
}
