//! What a report starts with: the verdict, what to try, and the main figures in a line each.

use std::time::Duration;

use jiff::Timestamp;

use super::digest::Digest;
use super::run::Run;
use super::table::{NO_BREAK, percent, share_of};
use crate::aggregate::{RowSummary, Spell, Total, across};
use crate::figures::fields::*;
use crate::figures::{Field, Number, UnitKind};
use crate::machine::Tier;
use crate::model::{Diagnosis, Figure};
use crate::sample::{Metric, Place, Source};
use crate::text::{capitalised, counted, listed, sentence};
use crate::units::{Share, show_rounded_duration};

/// A further tier that moved less than this share of the busiest one's bytes is left out.
const IDLE_TIER: f64 = 0.001;
/// Pressure and steal time below this share would show as 0%.
const NOTABLE: f64 = 0.005;
/// The load is largely others' if the background is this share of a run's traffic, or the command's reads are below this.
const FOREIGN_BACKGROUND: f64 = 0.5;
const MINOR_READER: f64 = 0.25;
/// With this share of the reads, the load is the command's, whatever came before it.
const MAIN_READER: f64 = 0.5;
const FIND_OTHERS: &str = "find them with `memtop --pane processes`, or repeat on a quiet machine";

pub struct Conclusion {
    /// The verdict's name, for its colour.
    pub class: &'static str,
    /// `NUMA-remote for 7.9s (99%)`.
    pub title: String,
    pub evidence: String,
    pub advice: Option<String>,
}

/// A label, and what is known of it.
pub type Fact = (String, String);

pub fn conclusion(digest: &Digest) -> Conclusion {
    let headlines = &digest.summary.headlines;
    let Some(main) = headlines.main() else {
        let evidence = match digest.summary.interrupted.is_zero() {
            true => "It ended before one interval had been measured.",
            false => "Counting was interrupted in every interval.",
        };
        return Conclusion { class: "none", title: "No verdict".to_owned(), evidence: evidence.into(), advice: None };
    };
    let time = |spell: &Spell| {
        format!("{} ({})", show_rounded_duration(spell.time), percent(Some(share_of(spell.time, headlines.measured))))
    };
    let length = |spell: &Spell| format!("{} for {}", spell.headline.title(), time(spell));
    let mut evidence = match digest.summary.intervals {
        1 => sentence(&main.headline.evidence),
        _ => dated_evidence(main, &moment(digest, main.at)),
    };
    let others: Vec<_> = headlines.limits().filter(|spell| *spell != main).map(length).collect();
    if !others.is_empty() {
        evidence += &format!(" Also {}.", listed(others));
    }
    let undecided = headlines.undecided().filter(|spell| *spell != main);
    evidence.extend(undecided.map(|spell| format!(" There is no verdict for {}.", time(spell))));
    let is_limit = matches!(main.headline.verdict, Some(Diagnosis::Socket(kind)) if kind.is_limit());
    let foreign = foreign_load(digest).filter(|_| is_limit);
    evidence.extend(foreign.as_ref().map(|sign| format!(" Much of this load is other programs': {sign}.")));
    Conclusion {
        class: main.headline.verdict.map_or("none", |verdict| verdict.name()),
        title: capitalised(&if main.headline.verdict.is_some() { length(main) } else { main.headline.title().into() }),
        evidence,
        advice: foreign.map(|_| FIND_OTHERS).or(main.headline.next_step()).map(str::to_owned),
    }
}

/// A spell's figures are one interval's, and would pass for means without their time.
pub fn dated_evidence(spell: &Spell, moment: &str) -> String {
    let evidence = &spell.headline.evidence;
    sentence(&if evidence.contains(char::is_numeric) { format!("at {moment}, {evidence}") } else { evidence.clone() })
}

/// The time of day, or the time since a command's start.
fn moment(digest: &Digest, time: Timestamp) -> String {
    let clock = digest.clock();
    match digest.summary.span {
        Some((start, _)) if digest.run.is_some() || digest.end.is_some() => {
            show_rounded_duration(time.duration_since(start).unsigned_abs())
        }
        Some((start, end)) if clock.date(start) == clock.date(end) => clock.time(time),
        _ => clock.date_and_time(time),
    }
}

/// What shows that a command's verdict is of other programs' load, so that the advice for its own code is amiss.
fn foreign_load(digest: &Digest) -> Option<String> {
    // Such a caveat says that the command's reads are undercounted.
    let is_whole = digest.summary.caveats.iter().all(|caveat| caveat.figure != Metric::Processes);
    let own = read_share(digest);
    if own.is_some_and(|share| share.value >= MAIN_READER) {
        return None;
    }
    // On a quiet machine, a command that mostly waits or writes has a small share too.
    let others_ran = digest.run.as_ref()?.other_cpus.is_some();
    let own = own.filter(|share| is_whole && others_ran && share.value < MINOR_READER);
    let own = own.map(|share| format!("the command made {} of the reads", percent(Some(share))));
    digest.busy_background(FOREIGN_BACKGROUND).or(own)
}

pub fn facts(digest: &Digest) -> Vec<Fact> {
    let mut facts = digest.run.as_ref().map(command).unwrap_or_default();
    facts.extend(active_tiers(digest).into_iter().map(|tier| traffic(digest, tier)));
    facts.extend([own_share(digest), cores(digest), overheads(digest), energy(digest)]);
    facts.extend(digest.summary.row(Place::Machine).into_iter().flat_map(|machine| system(digest, machine)));
    facts.retain(|(_, text)| !text.is_empty());
    facts
}

/// A line breaks between its parts, and not within one.
fn fact(label: &str, parts: impl IntoIterator<Item = Option<String>>) -> Fact {
    (label.to_owned(), listed(parts.into_iter().flatten().map(|part| part.replace(' ', NO_BREAK))))
}

/// `~75% stalled`, if it is known.
fn part(field: Field, number: Option<Number>, words: &str) -> Option<String> {
    number.map(|number| format!("{} {words}", field.unit.shown(Some(number))))
}

fn amount(total: Total, unit: UnitKind, words: &str) -> Option<String> {
    total.sum.map(|_| format!("{} {words}", total.shown(unit)))
}

fn command(run: &Run) -> Vec<Fact> {
    let (usage, seconds) = (&run.usage, |time: Duration| time.as_secs_f64());
    let cpu = format!("{:.2} s of CPU ({})", seconds(usage.cpu()), Share(usage.cpu().div_duration_f64(run.elapsed)));
    let time = [
        format!("{:.3} s", seconds(run.elapsed)),
        cpu,
        format!("{:.2} s user", seconds(usage.user)),
        format!("{:.2} s system", seconds(usage.system)),
    ];
    let bound = if usage.max_resident.estimated { "under " } else { "" };
    let memory = [
        format!("{bound}{} resident at peak", usage.max_resident.value),
        counted(usage.faults as usize, "page fault"),
        format!("{} major", usage.major_faults),
    ];
    let waits = [
        format!(
            "{} voluntary switch{}",
            usage.voluntary_switches,
            if usage.voluntary_switches == 1 { "" } else { "es" }
        ),
        format!("{} forced", usage.involuntary_switches),
        format!("{} from disk", usage.disk_read),
        format!("{} to disk", usage.disk_written),
    ];
    vec![fact("time", time.map(Some)), fact("memory", memory.map(Some)), fact("waits", waits.map(Some))]
}

fn rows_of(digest: &Digest, tier: Tier) -> impl Iterator<Item = &RowSummary> {
    digest.tiers().filter(move |(_, own, _)| *own == tier).map(|(.., row)| row)
}

/// A tier's total on all sockets. That of DRAM is unknown if a socket is missing.
fn total(digest: &Digest, tier: Tier, of: impl Fn(&RowSummary) -> Total) -> Total {
    match tier {
        Tier::Dram => digest.summary.row(Place::Machine).map(of).unwrap_or_default(),
        _ => Total::of_all(rows_of(digest, tier).map(of)),
    }
}

pub fn active_tiers(digest: &Digest) -> Vec<Tier> {
    let moved = |tier: &Tier| rows_of(digest, *tier).filter_map(|row| row.moved().sum).map(Figure::get).sum::<f64>();
    let most = Tier::ALL.iter().map(moved).fold(0.0, f64::max);
    Tier::ALL.into_iter().filter(|tier| *tier == Tier::Dram || moved(tier) > most * IDLE_TIER).collect()
}

fn traffic(digest: &Digest, tier: Tier) -> Fact {
    let bytes = |field, words| amount(total(digest, tier, |row| row.total(field)), UnitKind::Bytes, words);
    let busiest = rows_of(digest, tier).filter_map(|row| row.mean(USE)).max_by(|a, b| a.value.total_cmp(&b.value));
    let of_peak = if rows_of(digest, tier).count() > 1 { "of peak (busiest socket)" } else { "of peak" };
    let before = Total::of_all(rows_of(digest, tier).filter_map(|row| Some(digest.background(row)?.moved())));
    let parts = [
        bytes(READ_BYTES, "read").or_else(|| bytes(TOTAL_BYTES, "moved")),
        bytes(WRITE_BYTES, "written"),
        part(BANDWIDTH, total(digest, tier, RowSummary::moved).per_second(), "mean").or_else(|| {
            part(BANDWIDTH, total(digest, tier, |row| row.total(WRITE_BYTES)).per_second(), "mean of writes")
        }),
        part(USE, busiest, of_peak),
        part(BANDWIDTH, before.per_second(), "before the start"),
    ];
    let named = digest.summary.layout.memories.iter().find(|info| info.tier == tier).and_then(|it| it.name.as_deref());
    fact(named.unwrap_or(tier.label()), parts)
}

/// The command's reads, as a share of those of every tier.
pub fn read_share(digest: &Digest) -> Option<Number> {
    let tiers = active_tiers(digest).into_iter().map(|tier| total(digest, tier, |row| row.total(READ_BYTES)));
    let all = Total::of_all(tiers);
    let own = Figure::estimate(digest.run.as_ref()?.read_bytes?);
    own.with(all.sum.filter(|_| !all.is_incomplete())?, |own, all| (own / all).min(1.0))
}

fn own_share(digest: &Digest) -> Fact {
    let own =
        digest.run.as_ref().and_then(|run| run.read_bytes).map(|bytes| format!("{} read", Figure::estimate(bytes)));
    let from_cores = digest.summary.layout.memories.iter().any(|info| info.source == Source::Cores);
    let whose = if from_cores { "all CPUs'" } else { "the machine's" };
    fact("command", [own, read_share(digest).map(|share| format!("{} of {whose} reads", percent(Some(share))))])
}

fn cores(digest: &Digest) -> Fact {
    let mean = |field, words| part(field, across(digest.summary.sockets(), field), words);
    let remote = mean(REMOTE, "of loads NUMA-remote").filter(|_| digest.summary.layout.machine.nodes.len() > 1);
    fact("cores", [mean(STALL, "stalled on memory"), mean(LATENCY, "per offcore read"), remote])
}

/// What the controllers move beyond what programs ask for.
fn overheads(digest: &Digest) -> Fact {
    let underfills = Total::of_all(rows_of(digest, Tier::Dram).map(|row| row.total(UNDERFILLS)));
    let updates = Total::of_all(digest.summary.sockets().map(|row| row.total(DIRECTORY_UPDATES)));
    let parts = [
        amount(underfills, UnitKind::Bytes, "of underfill reads"),
        amount(updates, UnitKind::Count, "directory updates"),
    ];
    fact("overhead", parts)
}

fn energy(digest: &Digest) -> Fact {
    let used = |field, words| {
        amount(Total::of_all(digest.summary.sockets().map(|row| row.total(field))), UnitKind::Joules, words)
    };
    fact("energy", [used(DRAM_JOULES, "in DRAM"), used(PACKAGE_JOULES, "in the processors")])
}

/// A command has its own use and faults, so its report shows the machine's only where they signal trouble.
fn system(digest: &Digest, machine: &RowSummary) -> [Fact; 3] {
    let whole = digest.run.is_none();
    let notable = |field| machine.mean(field).filter(|share| share.value >= NOTABLE);
    let pressure = if whole { machine.mean(PRESSURE_SOME) } else { notable(PRESSURE_SOME) };
    let used = machine.highest(USED).zip(machine.last(CAPACITY)).filter(|_| whole);
    let used = used
        .map(|(used, all)| format!("{} of {} in use at most", USED.unit.shown(Some(used)), USED.unit.shown(Some(all))));
    let rate = |field, words| part(field, machine.mean(field).filter(|_| whole), words);
    let latency = |number, words| part(PROBE, number, words);
    [
        fact(
            "latency",
            [
                latency(machine.mean(PROBE), "per load"),
                latency(machine.p95(PROBE), "p95"),
                part(STEAL, notable(STEAL), "steal time"),
            ],
        ),
        fact(
            if whole { "memory" } else { "pressure" },
            [used, part(PRESSURE_SOME, pressure, "of the time lost to lack of memory")],
        ),
        fact(
            "paging",
            [rate(FAULTS, "faults"), rate(MAJOR_FAULTS, "major"), rate(SWAP_INS, "swapped in"), rate(SWAP_OUTS, "out")],
        ),
    ]
}
