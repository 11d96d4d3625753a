//! The tables about one recording.

use super::digest::{Digest, near_peak};
use super::lead::active_tiers;
use super::stretches::Stretch;
use super::table::{NO_BREAK, Row, Table, UNKNOWN, memory_name, percent, share_of};
use crate::aggregate::RowSummary;
use crate::figures::fields::*;
use crate::figures::{Number, UnitKind};
use crate::machine::{Tier, distinct};
use crate::model::{Diagnosis, PeakSource, VerdictKind};
use crate::replay::Clock;
use crate::sample::{Origin, Place};
use crate::text::{capitalised, counted, listed};
use crate::units::{BytesPerSec, show_rounded_duration, socket_name};

/// Channels are uneven if one moves this many times what another does, and more than a background load.
const UNEVEN: f64 = 1.5;
const BUSY_CHANNEL: BytesPerSec = BytesPerSec(0.5e9);

/// What was recorded, and when.
pub fn origin(digest: &Digest) -> Vec<String> {
    let which = if digest.end.as_ref().is_some_and(|end| end.exit_code != 0) { "last" } else { "median" };
    let repeats =
        (!digest.repeats.is_empty()).then(|| format!("This is the {which} of {} runs.", digest.repeats.len()));
    own_origin(digest).into_iter().chain(repeats).collect()
}

fn own_origin(digest: &Digest) -> Vec<String> {
    if let Some(run) = &digest.run {
        return vec![format!(
            "{}. Memory traffic, stalls and energy are the whole machine's.",
            capitalised(&run.outcome())
        )];
    }
    let (summary, clock) = (&digest.summary, digest.clock());
    let (machine, origin) = (&summary.layout.machine, &summary.layout.origin);
    let processor = Some(&machine.processor.name).filter(|name| !name.is_empty());
    let processors = processor.map(|name| format!("{} x {name}", summary.verdicts.len()));
    let source = match origin {
        Origin::Log { tool, .. } => format!("{tool} log"),
        Origin::Memtop => listed(machine.host.iter().cloned().chain(processors)),
    };
    let zone = machine.zone_name();
    let period = summary.span.filter(|_| matches!(clock, Clock::Zoned(_))).map(|(start, end)| {
        let end = if clock.date(start) == clock.date(end) { clock.time(end) } else { clock.date_and_time(end) };
        format!("{} to {end} ({zone})", clock.date_and_time(start))
    });
    let size = match &digest.end {
        Some(end) => {
            format!("a command of {}, exit status {}", ELAPSED.unit.written(end.elapsed.as_secs_f64()), end.exit_code)
        }
        None => {
            format!("{} in {}", show_rounded_duration(summary.elapsed), counted(summary.intervals as usize, "interval"))
        }
    };
    [source].into_iter().chain(period).chain([size]).filter(|fact| !fact.is_empty()).collect()
}

pub fn figures(digest: &Digest) -> Vec<Table> {
    let tables = [rates(digest), traffic(digest)].into_iter().chain(super::path::tables(&digest.summary));
    tables.chain([cores(digest), energy(digest), verdicts(digest)]).collect()
}

pub const EVENTS: [fn(&Digest) -> Table; 3] = [stretches, silent_channels, markers];

/// Each tier of each socket, and then the DRAM of all.
fn memories(digest: &Digest) -> impl Iterator<Item = (String, &RowSummary)> {
    let all =
        digest.summary.row(Place::Machine).filter(|all| digest.summary.verdicts.len() > 1 && all.moved().sum.is_some());
    let each = digest.tiers().map(|(socket, tier, row)| (memory_name(socket, tier), row));
    each.chain(all.map(|row| ("all DRAM".to_owned(), row)))
}

fn rate(number: Option<Number>) -> String {
    BANDWIDTH.unit.shown(number)
}

fn rates(digest: &Digest) -> Table {
    let sources = distinct(digest.tiers().filter_map(|(_, tier, row)| {
        let share = NEAR_PEAK_SHARE.unit.shown(row.last(NEAR_PEAK_SHARE));
        Some(format!("{share} or more of {}'s {} peak", tier.label(), row.text(PEAK_SOURCE)?))
    }));
    let rows = memories(digest).map(|(name, row)| {
        let rates = [row.moved().per_second(), row.p95(BANDWIDTH), row.highest(BANDWIDTH), row.last(PEAK)];
        Row::new(name, rates.map(rate).into_iter().chain([percent(near_peak(row))]))
    });
    let calibrated = |row: &RowSummary| row.text(PEAK_SOURCE).is_some_and(|it| it == PeakSource::Calibrated.name());
    let by_mix = digest.tiers().any(|(_, tier, row)| tier == Tier::Pmm || calibrated(row));
    let mix = if by_mix { " A calibrated or PMM peak is lower while writes are many." } else { "" };
    let caption = format!("Near peak is the share of time at {}.{mix}", sources.join(", or "));
    let table = Table::new("Bandwidth", &["mean", "p95", "highest", "peak", "near peak"], rows);
    table.without_empty_columns().caption((!sources.is_empty()).then_some(caption))
}

fn traffic(digest: &Digest) -> Table {
    let rows = memories(digest).map(|(name, row)| {
        let totals =
            [READ_BYTES, WRITE_BYTES, TOTAL_BYTES, UNDERFILLS].map(|field| row.total(field).shown(UnitKind::Bytes));
        let missed =
            if row.moved().is_incomplete() { show_rounded_duration(row.moved().uncovered) } else { UNKNOWN.into() };
        let before = rate(digest.background(row).and_then(|before| before.moved().per_second()));
        Row::new(name, totals.into_iter().chain([missed, before]))
    });
    let caption = digest.run.as_ref().map(|run| {
        format!(
            "The background is the rate in the {} before the start. It is not subtracted.",
            show_rounded_duration(run.background.elapsed)
        )
    });
    let headings = ["read", "written", "total", "underfills", "not covered", "background"];
    Table::new("Traffic", &headings, rows).without_empty_columns().caption(caption)
}

fn verdicts(digest: &Digest) -> Table {
    let mut rows = Vec::new();
    for (id, socket) in digest.summary.verdicts.iter().filter(|(_, socket)| !socket.times.is_empty()) {
        let judged = socket.times.iter().map(|(kind, time)| (Some(*kind), *time));
        for (verdict, time) in judged.chain([(None, socket.unjudged())]).filter(|(_, time)| !time.is_zero()) {
            let label = format!("{} {}", socket_name(*id), verdict.map_or("no verdict", VerdictKind::name));
            rows.push(Row {
                verdict,
                ..Row::new(label, [show_rounded_duration(time), percent(Some(share_of(time, socket.measured)))])
            });
        }
    }
    Table::new("Verdicts by socket", &["time", "share"], rows)
}

fn energy(digest: &Digest) -> Table {
    let rows = digest.summary.sockets().flat_map(|socket| {
        let name = socket_name(digest.summary.layout.socket_of(socket.place));
        let parts = [("DRAM", socket.total(DRAM_JOULES)), ("package", socket.total(PACKAGE_JOULES))];
        parts.into_iter().filter(|(_, joules)| joules.sum.is_some()).map(move |(part, joules)| {
            Row::new(
                format!("{name} {part}"),
                [joules.shown(UnitKind::Joules), UnitKind::Watts.shown(joules.per_second())],
            )
        })
    });
    Table::new("Energy", &["total", "mean"], rows)
}

fn cores(digest: &Digest) -> Table {
    let fields = [STALL, LATENCY, REMOTE];
    let rows = digest.summary.sockets().filter(|row| fields.iter().any(|field| row.mean(field).is_some())).map(|row| {
        let name = socket_name(digest.summary.layout.socket_of(row.place));
        Row::new(name, fields.map(|field| field.unit.shown(row.mean(field))))
    });
    Table::new("Cores", &["stalled", "latency", "NUMA-remote"], rows).without_empty_columns()
}

/// The channels of the active tiers: all, or only those of a tier whose load is uneven.
pub fn channels(digest: &Digest, all: bool) -> Table {
    let (active, mut rows) = (active_tiers(digest), Vec::new());
    for (socket, tier, _) in digest.tiers().filter(|(_, tier, _)| active.contains(tier)) {
        let channels = || digest.summary.channels(socket, tier).filter(|row| !row.is_silent());
        let rates = || channels().filter_map(|row| Some(row.moved().per_second()?.value));
        let (lowest, highest) = (rates().fold(f64::MAX, f64::min), rates().fold(0.0, f64::max));
        if all || (highest >= BUSY_CHANNEL.0 && highest >= UNEVEN * lowest) {
            rows.extend(channels().map(|row| {
                let name = format!("{} {}", memory_name(socket, tier), CHANNEL.unit.shown(row.last(CHANNEL)));
                let bytes = [READ_BYTES, WRITE_BYTES].map(|field| row.total(field).shown(UnitKind::Bytes));
                Row::new(name, bytes.into_iter().chain([rate(row.moved().per_second())]))
            }));
        }
    }
    Table::new(if all { "Channels" } else { "Uneven channels" }, &["read", "written", "mean"], rows)
}

fn stretches(digest: &Digest) -> Table {
    let row = |stretch: &Stretch| {
        let rates = [stretch.moved.per_second(), stretch.rates.highest()].map(rate);
        let headline = stretch.headlines.main().map(|spell| &spell.headline).filter(|it| it.verdict.is_some());
        let judged = headline.map(|headline| capitalised(headline.title()));
        let top = stretch.top_processes().map(|processes| format!("Top: {processes}"));
        let rest = stretch
            .unattributed
            .per_second()
            .map(|rest| format!("Unattributed: {}", rate(Some(rest))).replace(' ', NO_BREAK));
        let detail = judged.into_iter().chain(top).chain(rest).reduce(|before, next| format!("{before}. {next}"));
        let cells = [show_rounded_duration(stretch.moved.covered)].into_iter().chain(rates);
        let row = Row::new(digest.clock().date_and_time(stretch.start), cells);
        let verdict = headline.and_then(|headline| match headline.verdict? {
            Diagnosis::Socket(kind) => Some(kind),
            Diagnosis::MemoryShort | Diagnosis::SlowMemory => None,
        });
        Row { detail, verdict, ..row }
    };
    let caption = format!("Busy is {} or more, over all sockets and tiers.", digest.busiest.threshold);
    let rows = digest.busiest.stretches.iter().map(row);
    let title = if digest.busiest.steady { "Steady load" } else { "Busiest stretches" };
    Table::new(title, &["length", "mean", "highest"], rows).caption((!digest.busiest.steady).then_some(caption))
}

fn silent_channels(digest: &Digest) -> Table {
    let rows = digest.tiers().filter_map(|(socket, tier, _)| {
        let channels = || digest.summary.channels(socket, tier);
        let silent: Vec<_> =
            channels().filter(|row| row.is_silent()).map(|row| CHANNEL.unit.shown(row.last(CHANNEL))).collect();
        let which = format!("{} of {} ({})", silent.len(), channels().count(), listed(&silent));
        (!silent.is_empty()).then(|| Row::new(format!("{}: {which}", memory_name(socket, tier)), []))
    });
    let mut caption = "They carried nothing while others did: no module is fitted, or it is not in use.".to_owned();
    if digest.summary.layout.origin != Origin::Memtop {
        caption += " A log may also list channels that the processor does not have.";
    }
    Table::new("Silent channels", &[], rows).caption(Some(caption))
}

fn markers(digest: &Digest) -> Table {
    let (kept, count) = &digest.markers;
    // Those of a run only say that it starts and ends.
    let rows = kept
        .iter()
        .filter(|_| digest.run.is_none() && digest.phases.all.is_empty())
        .map(|each| Row::new(format!("{}  {}", digest.clock().date_and_time(each.time), each.text), []));
    Table::new("Markers", &[], rows).caption((*count > kept.len()).then(|| format!("And {} more.", count - kept.len())))
}
