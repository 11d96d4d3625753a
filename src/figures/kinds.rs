//! The kinds of row that a frame has, for the outputs that loop over all of them or pick one at run time.

use super::column::{ColumnSpec, FrameRow, Row};
use super::definition::Field;
use super::filter::Filter;
use super::rows::*;
use super::unit::Value;
use crate::machine::Tier;
use crate::model::Frame;
use crate::sample::{Caveat, Place};

#[derive(Debug)]
pub struct RowKind {
    /// What one row stands for.
    pub title: &'static str,
    /// Its name in `stat --per`.
    pub per: Option<&'static str>,
    pub columns: fn() -> Vec<ColumnSpec>,
    /// Set for a part of a socket that has a table of its own in reports.
    pub section: Option<Section>,
    visit: for<'a> fn(&'a Frame, &Filter, &[usize], &mut RowVisitor<'a, '_>),
}

/// Takes a row's place, and what gives its value in each of a selection's columns.
type RowVisitor<'a, 'v> = dyn FnMut(Place, &dyn Fn(usize) -> Option<Value<'a>>) + 'v;

#[derive(Debug)]
pub struct Section {
    pub heading: &'static str,
    pub caption: &'static str,
    /// The name of the list in a socket's JSON.
    pub list: &'static str,
    pub has_place: fn(Place) -> bool,
}

const LINKS: Section = Section {
    heading: "Socket links",
    caption: "What one end sends, the other receives. Use is that of the sending direction.",
    list: "links",
    has_place: |place| matches!(place, Place::Link(..)),
};

const STACKS: Section = Section {
    heading: "Devices",
    caption: "What each PCIe stack's devices read from memory and wrote to it. This can end in the L3, and not in DRAM.",
    list: "io",
    has_place: |place| matches!(place, Place::Stack(..)),
};

macro_rules! kind {
    ($row:ident, $per:expr, $title:literal) => {
        kind!($row, $per, $title, None)
    };
    ($row:ident, $per:expr, $title:literal, $section:expr) => {
        &RowKind {
            section: $section,
            title: $title,
            per: $per,
            columns: $row::specs,
            visit: |frame, filter, picked, take| visit::<$row>(frame, filter, picked, take),
        }
    };
}

impl RowKind {
    pub const TIER: &Self = kind!(TierRow, Some("socket"), "Each tier of each socket");
    pub const PROCESS: &Self = kind!(ProcessRow, Some("process"), "Each of the top processes");
    pub const CGROUP: &Self = kind!(CgroupRow, Some("cgroup"), "Each of the top cgroups");
    /// Only `--hosts` has these rows, so they are not among [`RowKind::ALL`].
    pub const HOST: &Self = kind!(HostRow, None, "Each host");
    pub const POD: &Self = kind!(PodRow, Some("pod"), "Each of the top pods and Slurm jobs");

    /// A filter selects the first kind that has its fields, so this order is promised: add new kinds at the end.
    pub const ALL: &[&Self] = &[
        Self::TIER,
        kind!(ChannelRow, Some("channel"), "Each memory channel"),
        kind!(CpuRow, Some("cpu"), "Each CPU"),
        Self::PROCESS,
        Self::CGROUP,
        kind!(MachineRow, Some("machine"), "The whole machine"),
        kind!(RankRow, Some("rank"), "Each rank of each channel"),
        kind!(SocketRow, None, "Each socket"),
        kind!(NodeRow, None, "Each NUMA node"),
        kind!(ProbeRow, None, "Each node's latency probe"),
        kind!(LinkRow, Some("link"), "Each socket's end of each link", Some(LINKS)),
        kind!(StackRow, Some("io"), "Each PCIe stack", Some(STACKS)),
        Self::POD,
    ];

    /// The kind that `stat` prints for a filter, unless it is told another.
    pub fn for_filter(filter: &Filter) -> Option<&'static Self> {
        let kinds = || Self::ALL.iter().copied().filter(|kind| kind.per.is_some());
        let owns = |kind: &&Self| kind.has_all(filter, |column| !column.borrowed);
        kinds().find(owns).or_else(|| kinds().find(|kind| kind.suits(filter)))
    }

    /// Whether every term of the filter applies to these rows.
    pub fn suits(&self, filter: &Filter) -> bool {
        self.has_all(filter, |_| true)
    }

    fn has_all(&self, filter: &Filter, counts: fn(&ColumnSpec) -> bool) -> bool {
        let columns = (self.columns)();
        filter.fields().all(|field| columns.iter().any(|column| column.field == field && counts(column)))
    }

    pub fn needs_processes(&self) -> bool {
        [Self::PROCESS, Self::CGROUP, Self::POD].contains(&self)
    }

    pub fn select(&'static self, wanted: impl Fn(&ColumnSpec) -> bool) -> Selection {
        let (picked, columns) = (self.columns)().into_iter().enumerate().filter(|(_, column)| wanted(column)).unzip();
        Selection { kind: self, picked, columns }
    }
}

impl PartialEq for RowKind {
    fn eq(&self, other: &Self) -> bool {
        self.title == other.title
    }
}

/// Some columns of one kind of row.
#[derive(Clone, Debug)]
pub struct Selection {
    pub kind: &'static RowKind,
    picked: Vec<usize>,
    pub columns: Vec<ColumnSpec>,
}

/// One row's values, in the order of a selection's columns.
pub struct Record<'a> {
    pub place: Place,
    pub values: Vec<Option<Value<'a>>>,
}

impl Selection {
    /// The rows for which every term of the filter holds.
    pub fn records<'a>(&self, frame: &'a Frame, filter: &Filter) -> Vec<Record<'a>> {
        let mut records = Vec::new();
        self.visit(frame, filter, &mut |place, value| {
            records.push(Record { place, values: (0..self.picked.len()).map(value).collect() })
        });
        records
    }

    /// Like [`Selection::records`], without copying their values.
    pub fn visit<'a>(&self, frame: &'a Frame, filter: &Filter, take: &mut RowVisitor<'a, '_>) {
        (self.kind.visit)(frame, filter, &self.picked, take);
    }

    /// The record of a row of the selection's kind.
    pub fn record<'a, R: FrameRow<'a>>(&self, row: R) -> Record<'a> {
        Record { place: row.place(), values: self.picked.iter().map(|at| (R::COLUMNS[*at].get)(row)).collect() }
    }

    /// Whether some row shows a figure that the caveat is about.
    pub fn shows(&self, frame: &Frame, filter: &Filter, caveat: &Caveat) -> bool {
        let about = |column: &ColumnSpec| column.measurements.contains(&caveat.figure);
        let agree = |place: Place| {
            let sockets = caveat.socket.zip(frame.layout.socket_of(place));
            let tiers = caveat.figure.tier().map(|tier| (tier, place.tier().unwrap_or(Tier::Dram)));
            sockets.is_none_or(|(a, b)| a == b) && tiers.is_none_or(|(a, b)| a == b)
        };
        let has_it = |record: &Record| self.cells(record).any(|(column, value)| about(column) && value.is_some());
        self.columns.iter().any(about) && self.records(frame, filter).iter().any(|row| agree(row.place) && has_it(row))
    }

    /// Each column with the record's value.
    pub fn cells<'a>(&self, record: &Record<'a>) -> impl Iterator<Item = (&ColumnSpec, Option<Value<'a>>)> {
        self.columns.iter().zip(record.values.iter().copied())
    }

    pub fn value<'a>(&self, record: &Record<'a>, field: Field) -> Option<Value<'a>> {
        self.cells(record).find(|(column, _)| column.field == field)?.1
    }
}

fn visit<'a, R: FrameRow<'a>>(frame: &'a Frame, filter: &Filter, picked: &[usize], take: &mut RowVisitor<'a, '_>) {
    for row in R::all(frame).into_iter().filter(|row| filter.is_empty() || filter.holds_on(*row, |_| true)) {
        take(row.place(), &|at| (R::COLUMNS[picked[at]].get)(row));
    }
}
