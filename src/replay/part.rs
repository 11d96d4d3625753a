//! The part of a timeline between two times, found by seeking.

use std::ops::{ControlFlow, Range};

use anyhow::{Result, anyhow, ensure};
use jiff::Timestamp;

use super::cursor::sample_at;
use super::when::{Clock, When};
use crate::model::LOOKBACK;
use crate::timeline::{POLL, Timeline, Visitor};

/// It also holds the samples that its first frames look back to, so that they are as in the whole.
pub struct Part {
    whole: Box<dyn Timeline>,
    samples: Range<u64>,
    /// The number of its first frame.
    pub first: u64,
}

impl Part {
    /// The intervals that lie wholly between the two times. A time before the start or after the end stands for that end.
    pub fn of(mut whole: Box<dyn Timeline>, since: Option<&When>, until: Option<&When>) -> Result<Self> {
        if since.is_none() && until.is_none() {
            return Ok(Self { whole, samples: 0..u64::MAX, first: 0 });
        }
        let mut origin = None;
        loop {
            // Asked first, so that the last samples are not missed.
            let growing = whole.growing();
            if let Some(samples) = between(whole.as_mut(), [since, until], growing, &mut origin)? {
                let start = (samples.start + 1).saturating_sub(LOOKBACK).max(whole.range()?.start);
                return Ok(Self { whole, samples: start..samples.end, first: samples.start + 1 });
            }
            std::thread::sleep(POLL);
        }
    }
}

/// The samples at the two times and between them. `None` while it takes more of a `growing` timeline to tell.
/// `origin` keeps the time of the first sample, which a long pipe drops meanwhile.
pub(super) fn between(
    whole: &mut dyn Timeline,
    [since, until]: [Option<&When>; 2],
    growing: bool,
    origin: &mut Option<Timestamp>,
) -> Result<Option<Range<u64>>> {
    let Range { start, end } = whole.range()?;
    let Some(first) = sample_at(whole, start)? else {
        ensure!(growing, "it holds no sample");
        return Ok(None);
    };
    let last = sample_at(whole, end.saturating_sub(1))?.map_or(first.time, |sample| sample.time);
    let (ends, clock) = ([*origin.get_or_insert(first.time), last], Clock::of(&first.layout));
    if growing && !since.into_iter().chain(until).all(|when| when.is_settled(ends, &clock)) {
        return Ok(None);
    }
    let resolve = |when: &When, flag: &str| {
        let time = when.resolve(&(ends[0]..=ends[1]), ends, &clock);
        time.or_else(|error| when.beyond(ends, &clock).ok_or_else(|| anyhow!("{flag}: {error}")))
    };
    let since = since.map(|when| resolve(when, "--since")).transpose()?;
    ensure!(
        first.time == ends[0] || since.is_some_and(|since| since >= first.time),
        "a pipe keeps only its latest samples, and the start of this part is gone; save the pipe to a file first"
    );
    let from = since.map(|time| whole.find(time)).transpose()?.unwrap_or(start);
    let after = |time: Timestamp| time.checked_add(std::time::Duration::from_nanos(1)).unwrap_or(time);
    let to = until.map(|when| whole.find(after(resolve(when, "--until")?))).transpose()?;
    let [earliest, latest] = ends.map(|time| clock.date_and_time(time));
    let is_empty = from + 1 >= to.unwrap_or(end);
    // The message names the end, so it waits for that.
    ensure!(
        growing || !is_empty,
        "no whole interval lies between --since and --until; the recording runs from {earliest} to {latest}"
    );
    Ok((!is_empty).then(|| from..to.unwrap_or(u64::MAX)))
}

impl Timeline for Part {
    fn range(&mut self) -> Result<Range<u64>> {
        let whole = self.whole.range()?;
        Ok(whole.start.max(self.samples.start)..whole.end.min(self.samples.end))
    }

    fn read(&mut self, from: u64, visit: &mut Visitor) -> Result<()> {
        let end = self.samples.end;
        self.whole.read(from.max(self.samples.start), &mut |number, sample| {
            if number < end { visit(number, sample) } else { ControlFlow::Break(()) }
        })
    }

    fn find(&mut self, time: Timestamp) -> Result<u64> {
        Ok(self.whole.find(time)?.clamp(self.samples.start, self.samples.end))
    }

    fn growing(&mut self) -> bool {
        self.whole.growing() && !self.whole.range().is_ok_and(|whole| whole.end >= self.samples.end)
    }

    fn progress(&self) -> Option<crate::units::Share> {
        self.whole.progress()
    }

    fn take_warnings(&mut self) -> Vec<String> {
        self.whole.take_warnings()
    }

    fn reopen(&self) -> Result<Box<dyn Timeline>> {
        Ok(Box::new(Self { whole: self.whole.reopen()?, samples: self.samples.clone(), first: self.first }))
    }
}
