//! Why a table has had no row, and what to try.

use clap::ValueEnum;

use super::table::{Per, Rows};
use crate::filter::Filter;
use crate::model::Frame;

pub struct Unmatched {
    per: Per,
    filter: Filter,
    /// There has been a row, or the lack of one has been explained.
    settled: bool,
    /// Some frame had a list of processes.
    listed: bool,
    /// Another kind of row that the filter matches.
    elsewhere: Option<Per>,
}

impl Unmatched {
    pub fn new(per: Per, filter: Filter) -> Self {
        Self { per, filter, settled: false, listed: false, elsewhere: None }
    }

    pub fn push(&mut self, frame: &Frame) {
        let has_rows =
            |per: &Per| per.suits(&self.filter) && !Rows::new(*per, self.filter.clone()).of(frame).is_empty();
        self.settled = self.settled || has_rows(&self.per);
        if !self.settled {
            self.listed |= frame.processes.is_some();
            self.elsewhere = self.elsewhere.or_else(|| Per::value_variants().iter().copied().find(has_rows));
        }
    }

    /// The rows are of processes, and no frame has had any.
    pub fn lacks_processes(&self) -> bool {
        !self.settled && self.per.needs_processes() && !self.listed
    }

    /// That the filter has kept nothing so far. It is given once.
    pub fn take_notice(&mut self) -> Option<String> {
        if self.settled || self.filter.is_empty() || self.lacks_processes() {
            return None;
        }
        self.settled = true;
        let advice = match self.elsewhere {
            Some(per) => format!("some {0} rows do: use --per {0}", name(per)),
            None if self.filter.has_words() && !self.listed => {
                "check its spelling, or for a process's name use --per process".to_owned()
            }
            None => "leave --filter out to see the names and values that there are".to_owned(),
        };
        Some(format!("no {} row has matched `{}`; {advice}", name(self.per), self.filter))
    }
}

fn name(per: Per) -> String {
    per.to_possible_value().map(|value| value.get_name().to_owned()).unwrap_or_default()
}
