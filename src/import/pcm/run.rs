//! Gives each of pcm-memory's rows its length. A row has only the wall clock at its end.

use std::time::Duration;

use anyhow::Result;
use jiff::Timestamp;

use super::columns::{Columns, Plan};
use crate::import::sink::{Amount, Sink};

/// pcm-memory's own default.
const ASSUMED_LENGTH: Duration = Duration::from_secs(1);
const SUMMER_TIME: Duration = Duration::from_secs(3600);

pub struct Row {
    pub line: u64,
    pub time: Timestamp,
    /// `None` for a damaged row.
    pub rates: Option<Vec<f64>>,
}

pub struct Run {
    pub columns: Columns,
    state: State,
    /// A header has come since the last row, as when the tool is started again.
    header_again: bool,
}

enum State {
    Empty,
    /// The first row waits for the second, whose length it is given.
    First(Row),
    Going {
        plan: Plan,
        usual: Duration,
    },
}

fn time_between(earlier: Timestamp, later: Timestamp) -> Option<Duration> {
    Duration::try_from(later.duration_since(earlier)).ok().filter(|gap| !gap.is_zero())
}

impl Run {
    pub fn new(columns: Columns) -> Self {
        Self { columns, state: State::Empty, header_again: false }
    }

    pub fn header_again(&mut self) {
        self.header_again = true;
    }

    pub fn push(&mut self, row: Row, sink: &mut Sink) -> Result<()> {
        let restarted = std::mem::take(&mut self.header_again);
        if let State::First(first) = &self.state {
            let length = time_between(first.time, row.time).filter(|_| !restarted);
            self.begin(length, sink)?;
        }
        match self.length_of(&row, restarted, sink) {
            Some(length) => self.emit(&row, length, sink),
            None => {
                self.state = if row.rates.is_some() { State::First(row) } else { State::Empty };
                Ok(())
            }
        }
    }

    /// `None` if the row does not follow on from the one before.
    fn length_of(&mut self, row: &Row, restarted: bool, sink: &mut Sink) -> Option<Duration> {
        let State::Going { usual, .. } = &mut self.state else { return None };
        let gap = time_between(sink.time(), row.time);
        if restarted {
            return gap.filter(|gap| gap.abs_diff(*usual) < *usual / 10);
        }
        match gap.filter(|gap| gap.abs_diff(*usual + SUMMER_TIME) > Duration::from_secs(1)) {
            Some(gap) if gap > *usual * 2 + Duration::from_secs(5) => {
                sink.warn(format!("line {}: the time jumps ahead, and what lies between is left as a gap", row.line));
                None
            }
            Some(gap) => {
                *usual = gap;
                Some(gap)
            }
            None => {
                sink.warn(format!("line {}: the clock changes, so this row is given the length of the last", row.line));
                Some(*usual)
            }
        }
    }

    /// Emits the first row, if one is waiting.
    fn begin(&mut self, length: Option<Duration>, sink: &mut Sink) -> Result<()> {
        let State::First(first) = std::mem::replace(&mut self.state, State::Empty) else { return Ok(()) };
        let Some(rates) = &first.rates else { return Ok(()) };
        let usual = length.unwrap_or_else(|| {
            let line = first.line;
            sink.warn(format!(
                "line {line}: nothing tells this row's length: its rates hold, but its totals assume 1 s"
            ));
            ASSUMED_LENGTH
        });
        let plan = self.columns.plan(rates);
        sink.begin(plan.layout(&self.columns), first.time.checked_sub(usual)?)?;
        self.state = State::Going { plan, usual };
        self.emit(&first, usual, sink)
    }

    fn emit(&self, row: &Row, length: Duration, sink: &mut Sink) -> Result<()> {
        let State::Going { plan, .. } = &self.state else { return Ok(()) };
        let amount = |rate: Option<f64>| Some(Amount { value: rate? * length.as_secs_f64(), share: 1.0 });
        let picked = row.rates.as_ref().and_then(|rates| {
            plan.pick(&self.columns, rates).inspect_err(|error| sink.warn(format!("line {}: {error}", row.line))).ok()
        });
        let amounts = picked.map_or_else(|| vec![None; plan.series()], |rates| rates.into_iter().map(amount).collect());
        sink.interval(row.time, length, &amounts)
    }

    pub fn finish(&mut self, sink: &mut Sink) -> Result<()> {
        self.begin(None, sink)
    }
}
