//! A table that can be printed or put on a page, and the words that tables share.

use std::time::Duration;

use crate::figures::Number;
use crate::machine::Tier;
use crate::model::{Figure, VerdictKind};
pub use crate::text::NO_BREAK;
use crate::units::{Share, SocketId, socket_name};

#[derive(Default)]
pub struct Table {
    pub title: String,
    /// Of the columns after the rows' labels.
    pub headings: Vec<String>,
    pub rows: Vec<Row>,
    /// Goes under the table.
    pub caption: Option<String>,
}

#[derive(Default)]
pub struct Row {
    pub label: String,
    /// Figures, aligned to the right.
    pub cells: Vec<String>,
    /// Words of any length, under the row.
    pub detail: Option<String>,
    /// The verdict that the row is about.
    pub verdict: Option<VerdictKind>,
}

impl Table {
    pub fn new(title: impl Into<String>, headings: &[&'static str], rows: impl IntoIterator<Item = Row>) -> Self {
        Self {
            title: title.into(),
            headings: headings.iter().map(ToString::to_string).collect(),
            rows: rows.into_iter().collect(),
            caption: None,
        }
    }

    /// Drops the columns in which nothing is known, and the rows too if no column is left.
    pub fn without_empty_columns(mut self) -> Self {
        for at in (0..self.headings.len()).rev() {
            if self.rows.iter().all(|row| row.cells[at] == UNKNOWN) {
                self.headings.remove(at);
                self.rows.iter_mut().for_each(|row| drop(row.cells.remove(at)));
            }
        }
        self.rows.retain(|row| !row.cells.is_empty());
        self
    }

    pub fn caption(self, caption: Option<String>) -> Self {
        Self { caption, ..self }
    }

    pub fn of_side(self, side: Option<&str>) -> Self {
        Self { title: titled(&self.title, side), ..self }
    }
}

impl Row {
    pub fn new(label: impl Into<String>, cells: impl IntoIterator<Item = String>) -> Self {
        Self { label: label.into(), cells: cells.into_iter().collect(), ..Self::default() }
    }
}

pub const UNKNOWN: &str = "-";

/// `Markers`, or `Markers, before`.
pub fn titled(title: &str, side: Option<&str>) -> String {
    side.map_or_else(|| title.to_owned(), |side| format!("{title}, {side}"))
}

pub fn memory_name(socket: Option<SocketId>, tier: Tier) -> String {
    format!("{} {}", socket_name(socket), tier.label())
}

pub fn share_of(part: Duration, whole: Duration) -> Number {
    Figure::exact(part.div_duration_f64(whole))
}

/// A share of time. What is nearly none or nearly all is not rounded to that, unless it is marked as an estimate.
pub fn percent(share: Option<Number>) -> String {
    let Some(share) = share else { return UNKNOWN.into() };
    let mark = share.mark();
    match share.get() {
        share if mark.is_empty() && share > 0.0 && share < 0.005 => "<1%".to_owned(),
        share if mark.is_empty() && (0.995..1.0).contains(&share) => ">99%".to_owned(),
        share => format!("{mark}{}", Share(share)),
    }
}
