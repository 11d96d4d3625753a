//! What many frames add up to. It is fed one frame at a time, and its size does not grow with their number.

mod row;
#[cfg(test)]
mod tests;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use jiff::Timestamp;

pub use self::row::RowSummary;
use self::row::Step;
use super::headlines::Headlines;
use super::stats::Total;
use crate::export::Causes;
use crate::figures::{AcrossRows, ColumnSpec, Field, Filter, Number, OverTime, RowKind, Selection, Value};
use crate::machine::Tier;
use crate::model::{Figure, Frame, Socket, VerdictKind, testable};
use crate::sample::{Cause, Caveat, Gap, Layout, Metric, Origin, Place};
use crate::units::SocketId;

/// A shorter interval, such as the last scrap of a log, is too noisy for a rate.
pub const MIN_RATED_INTERVAL: Duration = Duration::from_millis(2);
/// Reasons can differ in every interval, so only the first few are kept.
const MAX_NOTES: usize = 1024;

/// For each kind of row, the columns that are added up, and those that weight or time them.
static SUMMARISED: LazyLock<Vec<Selection>> = LazyLock::new(|| {
    let select = |kind: &&'static RowKind| {
        let summarised: Vec<_> = (kind.columns)().into_iter().filter(|column| column.summarised).collect();
        let needs = |column: &ColumnSpec, other| matches!(column.field.over_time, OverTime::Sum { rate: Some(own) } | OverTime::Mean { weight: Some(own) } if own == other);
        kind.select(|column| column.summarised || summarised.iter().any(|own| needs(own, column.field)))
    };
    RowKind::ALL.iter().map(select).filter(|selection| !selection.columns.is_empty()).collect()
});

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    /// That of the last frame.
    pub layout: Arc<Layout>,
    /// The start of the first interval, and the end of the last.
    pub span: Option<(Timestamp, Timestamp)>,
    /// The sum of the intervals.
    pub elapsed: Duration,
    pub intervals: u64,
    /// The time in stalls, suspends and restarts.
    pub interrupted: Duration,
    rows: BTreeMap<Place, RowSummary>,
    pub headlines: Headlines,
    pub verdicts: BTreeMap<Option<SocketId>, VerdictTimes>,
    /// The first gap, and the first caveat or warning, of each figure, socket and cause.
    pub gaps: Vec<Gap>,
    pub caveats: Vec<Caveat>,
    gap_causes: Causes,
    caveat_causes: Causes,
    /// Shorter intervals are too noisy for a rate, and count only towards totals and means.
    pub shortest: Duration,
}

/// One socket's time in each verdict.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct VerdictTimes {
    /// Of those that occurred.
    pub times: BTreeMap<VerdictKind, Duration>,
    /// The time with a rate or a verdict. Shares of time are of this, so that gaps do not dilute them.
    pub measured: Duration,
    /// The verdicts that some interval had the figures for.
    testable: BTreeSet<VerdictKind>,
}

impl Summary {
    /// Intervals under `shortest` stay out of percentiles and maxima.
    pub fn with_shortest_interval(shortest: Duration) -> Self {
        Self { shortest, ..Self::default() }
    }

    pub fn is_rated(&self, frame: &Frame) -> bool {
        frame.interval >= self.shortest
    }

    pub fn push(&mut self, frame: &Frame) {
        self.add_rows(frame);
        if self.is_rated(frame) {
            self.headlines.push(frame);
        }
        for socket in &frame.sockets {
            self.verdicts.entry(socket.id).or_default().add(socket, frame);
        }
        // A layout's standing gaps and caveats come last, and are new only with the layout.
        let (own_gaps, own_caveats) = match Arc::ptr_eq(&self.layout, &frame.layout) {
            true => (frame.new_gaps.len(), frame.warnings.len()),
            false => (usize::MAX, usize::MAX),
        };
        let gaps = frame
            .gaps()
            .take(own_gaps)
            .filter(|gap| self.gap_causes.insert(gap.figure, gap.socket, gap.problem.cause, &gap.problem.reason));
        self.gaps.extend(gaps.take(MAX_NOTES - self.gaps.len()).cloned());
        let caveats = frame
            .caveats()
            .take(own_caveats)
            .filter(|it| self.caveat_causes.insert(it.figure, it.socket, it.cause, &it.text));
        self.caveats.extend(caveats.take(MAX_NOTES - self.caveats.len()).cloned());

        let start = frame.time.checked_sub(frame.interval).unwrap_or(frame.time);
        self.span = Some((self.span.map_or(start, |(start, _)| start), frame.time));
        self.layout = frame.layout.clone();
        self.elapsed = self.elapsed.saturating_add(frame.interval);
        self.intervals += 1;
        if frame.interrupted {
            self.interrupted = self.interrupted.saturating_add(frame.interval);
        }
    }

    fn add_rows(&mut self, frame: &Frame) {
        let untimed = frame.new_gaps.iter().any(|gap| gap.problem.is(Cause::EventsDisabled));
        let rated = self.is_rated(frame) && !frame.interrupted;
        let step = Step { interval: frame.interval, rated, untimed, suspect: false };
        // memtop's own counts are exact even if they arrive late, in a heap. A log's may be those of another time.
        let is_log = frame.layout.origin != Origin::Memtop;
        let mut present = Vec::with_capacity(self.rows.len());
        for selection in SUMMARISED.iter() {
            selection.visit(frame, &Filter::default(), &mut |place, value| {
                let row = self.rows.entry(place).or_insert_with(|| late_row(selection, place, frame, self.elapsed));
                row.add(value, Step { suspect: is_log && is_suspect(frame, place), ..step });
                present.push(place);
            });
        }
        if present.len() < self.rows.len() {
            let present = BTreeSet::from_iter(present);
            self.rows.values_mut().filter(|row| !present.contains(&row.place)).for_each(|row| row.add(&|_| None, step));
        }
    }

    pub fn row(&self, place: Place) -> Option<&RowSummary> {
        self.rows.get(&place)
    }

    /// In the order of their places.
    pub fn rows(&self, wanted: impl Fn(Place) -> bool) -> impl Iterator<Item = &RowSummary> {
        self.rows.values().filter(move |row| wanted(row.place))
    }

    pub fn sockets(&self) -> impl Iterator<Item = &RowSummary> {
        self.rows(|place| matches!(place, Place::Socket(_)))
    }

    /// Each tier of each socket.
    pub fn tiers(&self) -> impl Iterator<Item = (Option<SocketId>, Tier, &RowSummary)> {
        self.rows.values().filter_map(|row| match row.place {
            Place::Memory(socket, tier) => Some((socket, tier, row)),
            _ => None,
        })
    }

    pub fn channels(&self, socket: Option<SocketId>, tier: Tier) -> impl Iterator<Item = &RowSummary> {
        self.rows(move |place| matches!(place, Place::Channel(a, b, _) if (a, b) == (socket, tier)))
    }
}

/// What a figure of several rows comes to together: the total of an amount, or else the mean over time.
/// A sum with an unknown part is unknown.
pub fn across<'a>(rows: impl IntoIterator<Item = &'a RowSummary>, field: Field) -> Option<Number> {
    let rows = rows.into_iter();
    match (field.across_rows, field.over_time) {
        (AcrossRows::Never, _) => None,
        (AcrossRows::Sum, OverTime::Sum { .. }) => Total::of_all(rows.map(|row| row.total(field))).sum,
        (AcrossRows::Sum, OverTime::Last) => Figure::sum(rows.map(|row| row.last(field))),
        (AcrossRows::Sum, _) => Figure::sum(rows.map(|row| row.mean(field))),
        (AcrossRows::Mean, _) => Figure::weighted_mean(rows.map(|row| (row.mean(field), row.weight(field)))),
    }
}

/// Whether the row's traffic includes that of a suspect memory.
fn is_suspect(frame: &Frame, place: Place) -> bool {
    frame.sockets.iter().any(|socket| {
        socket.memories.iter().filter(|memory| memory.suspect).any(|memory| match place {
            Place::Memory(id, tier) | Place::Channel(id, tier, _) => (id, tier) == (socket.id, memory.tier),
            _ => place == Place::Machine && memory.tier == Tier::Dram,
        })
    })
}

/// A row that the frames `before` lacked. Its figures were unknown, unless it is of a tier that is left out of
/// frames until it carries something.
fn late_row(selection: &Selection, place: Place, frame: &Frame, before: Duration) -> RowSummary {
    let mut row = RowSummary::new(place, &selection.columns);
    let own = (frame.layout.socket_of(place), place.tier());
    let was_quiet = frame.layout.memories.iter().any(|info| info.unconfirmed && (info.socket, Some(info.tier)) == own);
    if !before.is_zero() {
        let was_zero = |column: &ColumnSpec| was_quiet && column.field.measurements.contains(&Metric::Dram);
        let value = |at: usize| Value::exact(0.0).filter(|_| was_zero(&selection.columns[at]));
        row.add(&value, Step { interval: before, rated: true, untimed: false, suspect: false });
    }
    row
}

impl VerdictTimes {
    /// Unknown for a verdict that these counters could never have given.
    pub fn time_in(&self, kind: VerdictKind) -> Option<Duration> {
        self.times.get(&kind).copied().or(self.testable.contains(&kind).then_some(Duration::ZERO))
    }

    /// The measured time that has no verdict.
    pub fn unjudged(&self) -> Duration {
        self.times.values().fold(self.measured, |left, time| left.saturating_sub(*time))
    }

    fn add(&mut self, socket: &Socket, frame: &Frame) {
        if self.testable.len() < VerdictKind::ALL.len() {
            self.testable.extend(testable(socket, frame));
        }
        if socket.has_rates() || socket.verdict.is_some() {
            self.measured = self.measured.saturating_add(frame.interval);
        }
        if let Some(verdict) = &socket.verdict {
            let time = self.times.entry(verdict.kind).or_default();
            *time = time.saturating_add(frame.interval);
        }
    }
}
