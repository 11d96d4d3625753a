//! What a host's row shows, live or in a replay.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::failure::Failure;
use crate::figures::rows::HostRow;
use crate::model::Frame;
use crate::problem::Problem;
use crate::sample::{Layout, Sample};
use crate::units::BytesPerSec;

/// Enough for the widest sparkline.
pub const TREND_POINTS: usize = 60;

#[derive(Clone, Debug, Default, PartialEq)]
pub enum State {
    #[default]
    Connecting,
    /// It has sent its first sample, and an interval takes two.
    Starting,
    Up,
    /// Its samples are overdue, and the connection still stands.
    Slow,
    Down(Failure),
    /// Its recording has nothing for this time.
    NotRecorded,
}

#[derive(Clone, Debug, Default)]
pub struct HostStatus {
    /// As the user gave it.
    pub name: String,
    pub state: State,
    /// The latest frame, which is not shown unless the host is up.
    pub(super) frame: Option<Arc<Frame>>,
    top: Option<String>,
    /// The DRAM bandwidth of recent intervals, oldest first. A gap is `None`.
    pub trend: VecDeque<Option<BytesPerSec>>,
    /// In seconds, and positive if the host is ahead. `None` if it is too small to tell.
    pub clock_offset: Option<f64>,
}

impl HostStatus {
    pub fn new(name: String) -> Self {
        Self { name, ..Self::default() }
    }

    /// `usual` is the time between samples, by which the length of a gap is drawn.
    pub fn push(&mut self, frame: Frame, usual: Duration) {
        if frame.interrupted {
            self.mark_gap(frame.interval.saturating_sub(usual), usual);
        }
        self.extend_trend(frame.total.seen().filter(|_| !frame.partial).map(|rate| rate.value));
        (self.top, self.frame, self.state) = (top_consumer(&frame), Some(Arc::new(frame)), State::Up);
    }

    pub(super) fn mark_gap(&mut self, length: Duration, usual: Duration) {
        (0..(length.div_duration_f64(usual).round() as usize).min(TREND_POINTS)).for_each(|_| self.extend_trend(None));
    }

    fn extend_trend(&mut self, rate: Option<BytesPerSec>) {
        if self.trend.len() == TREND_POINTS {
            self.trend.pop_front();
        }
        self.trend.push_back(rate);
    }

    /// `None` unless the host is up, so that an old figure never passes for a present one.
    pub fn frame(&self) -> Option<&Frame> {
        self.frame.as_deref().filter(|_| self.state == State::Up)
    }

    pub fn row(&self) -> HostRow<'_> {
        let (frame, top) = (self.frame(), self.top.as_deref());
        let (top, clock_offset) = (frame.and(top), frame.and(self.clock_offset));
        HostRow { name: &self.name, state: self.label(), frame, top, clock_offset }
    }

    pub fn label(&self) -> &'static str {
        match &self.state {
            State::Connecting => "connecting",
            State::Starting => "waiting for its first interval",
            State::Up => "up",
            State::Slow => "slow",
            State::Down(failure) => failure.label(),
            State::NotRecorded => "not recorded",
        }
    }

    /// What is wrong with the connection.
    pub fn problem(&self) -> Option<Problem> {
        match &self.state {
            State::Connecting | State::Starting | State::Up | State::NotRecorded => None,
            State::Slow => Some(Problem::new("its samples are overdue").remedy("check its load and the network")),
            State::Down(failure) => Some(failure.problem(&self.name)),
        }
    }
}

/// The heaviest cgroup, named with its heaviest process: `postgres in shop/pg-0`.
pub fn top_consumer(frame: &Frame) -> Option<String> {
    let top = frame.processes.as_ref()?;
    let cgroup = top.cgroups.first();
    let process =
        top.processes.iter().find(|process| cgroup.is_none_or(|it| process.cgroup.as_ref() == Some(&it.name)));
    let name = match process {
        Some(process) => process.workload().map_or(process.name.clone(), |it| format!("{} in {it}", process.name)),
        None => cgroup?.workload()?.to_owned(),
    };
    Some(if top.attributed { name } else { format!("by CPU: {name}") })
}

/// Gives samples the user's name for their host, as hosts may share their own, such as `localhost`.
#[derive(Default)]
pub struct Renamer {
    /// The latest layout, and its renamed copy.
    layouts: Option<[Arc<Layout>; 2]>,
}

impl Renamer {
    pub fn apply(&mut self, sample: &mut Sample, name: &str) {
        self.layouts.take_if(|[original, _]| !Arc::ptr_eq(original, &sample.layout));
        let [_, renamed] = self.layouts.get_or_insert_with(|| {
            let mut renamed = Layout::clone(&sample.layout);
            renamed.machine.host = Some(name.to_owned());
            [sample.layout.clone(), Arc::new(renamed)]
        });
        sample.layout = renamed.clone();
    }
}
