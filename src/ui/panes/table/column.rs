//! Columns: how wide they are, which of them fit, and how their values are written.

use crate::filter::{Field, Kind, Value};
use crate::sample::Metric;
use crate::text::decimal;
use crate::ui::panes::draw::Phrase;
use crate::units::{Bytes, BytesPerSec, Entries, Nanoseconds, PerSec, Share, Watts};

pub(super) const GAP: u16 = 1;

#[derive(Clone, Copy, Debug)]
pub struct Column {
    /// A column is left out while no row has this field.
    pub field: Field,
    /// A bar or a sparkline of the field, and not its value.
    pub picture: bool,
    /// The higher it is, the sooner the column gives way on a narrow screen.
    rank: u8,
    least: u16,
    most: u16,
}

impl Column {
    pub const fn new(field: Field, rank: u8, width: u16) -> Self {
        Self { field, picture: false, rank, least: width, most: width }
    }

    pub const fn picture(field: Field, rank: u8, width: u16) -> Self {
        Self { picture: true, ..Self::new(field, rank, width) }
    }

    pub const fn up_to(self, most: u16) -> Self {
        Self { most, ..self }
    }

    pub(super) fn is_left_aligned(&self) -> bool {
        self.picture || self.field == Field::Channel || self.field.kind() == Kind::Text
    }

    /// Text that follows a number needs more room before it.
    pub(super) fn indent(&self) -> u16 {
        u16::from(self.is_left_aligned() && self.field != Field::Channel)
    }
}

/// The columns that fit, each with its width. The sorted one always does.
pub(super) fn fit<'a>(columns: impl Iterator<Item = &'a Column>, sorted: Field, width: u16) -> Vec<(&'a Column, u16)> {
    let mut kept: Vec<_> = columns.map(|column| (column, column.least)).collect();
    let needed = |kept: &[(&Column, u16)]| -> u16 {
        kept.iter().map(|(column, width)| column.indent() + width + GAP).sum::<u16>().saturating_sub(GAP)
    };
    let rank = |column: &Column| if column.field == sorted && !column.picture { 0 } else { column.rank };
    while needed(&kept) > width {
        let Some(last) = (0..kept.len()).max_by_key(|at| rank(kept[*at].0)) else { break };
        kept.remove(last);
    }
    let mut spare = width.saturating_sub(needed(&kept));
    let mut wanted: u16 = kept.iter().map(|(column, _)| column.most - column.least).sum();
    for (column, width) in kept.iter_mut().filter(|(column, _)| column.most > column.least) {
        let wants = column.most - column.least;
        let gets = (u32::from(spare.min(wanted)) * u32::from(wants) / u32::from(wanted)) as u16;
        (*width, spare, wanted) = (*width + gets, spare - gets, wanted - wants);
    }
    kept
}

/// A channel's rates are in GB/s, which its table says once. Every other figure has its unit.
pub fn written(field: Field, value: Value) -> Phrase {
    let (number, mark) = match value {
        Value::Unknown => return Phrase::dim("-"),
        Value::Text(text) => return Phrase::plain(text),
        Value::Number { number, estimated } => (number, if estimated { "~" } else { "" }),
    };
    Phrase::plain(match field.kind() {
        Kind::Rate if field == Field::Traffic => format!("{mark}{}", BytesPerSec(number)),
        Kind::Rate => format!("{mark}{}", decimal(BytesPerSec(number).giga(), 2)),
        Kind::Size => format!("{mark}{}", Bytes(number)),
        Kind::Share => format!("{mark}{}", Share(number)),
        Kind::Time => format!("{mark}{}", Nanoseconds(number)),
        Kind::Entries => format!("{mark}{}", Entries(number)),
        Kind::Power => format!("{mark}{}", Watts(number)),
        Kind::Events => format!("{mark}{}", PerSec(number)),
        Kind::Whole | Kind::Text => format!("{mark}{number:.0}"),
    })
}

/// The figure that explains a field, and whose caveats hold for it.
pub fn metric_of(field: Field) -> Option<Metric> {
    Some(match field {
        Field::Read | Field::Total => Metric::Dram,
        Field::Write => Metric::DramWrites,
        Field::Moved => Metric::Channels,
        Field::Use => Metric::Utilization,
        Field::Rpq => Metric::Rpq,
        Field::Wpq => Metric::Wpq,
        Field::RpqBusy | Field::WpqBusy => Metric::QueueBusy,
        Field::Wait => Metric::RpqLatency,
        Field::WriteWait => Metric::WpqLatency,
        Field::RowHit => Metric::RowHit,
        Field::Activates => Metric::Activates,
        Field::Watts => Metric::ChannelWatts,
        Field::Traffic => Metric::Processes,
        Field::Offcore => Metric::Offcore,
        Field::Parallel => Metric::Parallelism,
        Field::Latency => Metric::OffcoreLatency,
        Field::L1d => Metric::L1dPending,
        Field::Stall => Metric::Stall,
        Field::Remote => Metric::RemoteShare,
        Field::Stores => Metric::OffcoreStores,
        Field::Tlb => Metric::TlbWalks,
        _ => return None,
    })
}
