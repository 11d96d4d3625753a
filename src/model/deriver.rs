//! Adds to each frame what needs history: a steady verdict, and the power model.

use std::collections::VecDeque;

use super::derive::{Detail, derive};
use super::headline::{SystemTrend, headline};
use super::held::{HeldRates, MAX_HELD_INTERVALS};
use super::index::Index;
use super::interval::Interval;
use super::link::LinkClocks;
use super::power::{self, Fit, Point};
use super::still::Lulls;
use super::unattributed::History;
use super::verdict::{self, Judged};
use super::{Frame, HISTORY, Headline, Socket};
use crate::sample::{Gap, Metric, Problem, Sample};

/// A frame depends on its own sample and on this many before it, and on nothing else. So seeking gives
/// what playing gives.
pub const LOOKBACK: u64 = HISTORY + MAX_HELD_INTERVALS;

/// Turns consecutive samples into frames.
#[derive(Default)]
pub struct Deriver {
    /// The latest sample, and the index of its layout.
    latest: Option<(Sample, Index)>,
    /// For each socket.
    past: Vec<Past>,
    traffic: History,
    system: SystemTrend,
    held: HeldRates,
    lulls: Lulls,
    link_clocks: LinkClocks,
}

/// A socket's last [`HISTORY`] intervals.
#[derive(Default)]
struct Past {
    /// Oldest first.
    intervals: VecDeque<(Judged, Option<Point>)>,
    power: Fit,
    /// How many of them are of the present run and phase. No verdict carries over into another.
    in_stage: usize,
}

impl Past {
    fn push(&mut self, judged: Judged, point: Option<Point>) {
        if self.intervals.len() == HISTORY as usize
            && let Some((_, Some(oldest))) = self.intervals.pop_front()
        {
            self.power.remove(oldest);
        }
        point.into_iter().for_each(|point| self.power.add(point));
        self.intervals.push_back((judged, point));
        self.in_stage = self.intervals.len().min(self.in_stage + 1);
    }
}

impl Deriver {
    /// The frame of the interval that `sample` ends. The first sample ends none.
    pub fn push(&mut self, sample: Sample) -> Option<Frame> {
        let top = sample.processes.clone();
        let mut frame = self.advance(sample, Detail::Whole)?;
        self.traffic.add(&mut frame, top);
        self.look_back(&mut frame);
        Some(frame)
    }

    /// A faster [`Deriver::push`] that derives only what charts need, and forgets the history of verdicts and power.
    /// Whole frames are exact again once [`HISTORY`] of them have been pushed.
    pub fn push_for_charts(&mut self, sample: Sample) -> Option<Frame> {
        self.past.clear();
        self.system = SystemTrend::default();
        self.link_clocks = LinkClocks::default();
        self.traffic = History::default();
        self.advance(sample, Detail::Traffic)
    }

    fn advance(&mut self, sample: Sample, detail: Detail) -> Option<Frame> {
        let Some((before, mut index)) = self.latest.take() else {
            self.latest = Some((sample.clone(), Index::of(&sample.layout)));
            return None;
        };
        if !std::sync::Arc::ptr_eq(&before.layout, &sample.layout) && before.layout != sample.layout {
            index = Index::of(&sample.layout);
            if before.layout.epoch != sample.layout.epoch || before.layout.sockets != sample.layout.sockets {
                self.past.clear();
            }
        }
        let mut interval = Interval::between(&before, &sample, &index);
        if before.notes.stage != sample.notes.stage {
            self.past.iter_mut().for_each(|past| past.in_stage = 0);
            self.system = SystemTrend::default();
        }
        self.held.apply(&mut interval, sample.notes.stage.as_ref());
        self.lulls.mark_still_counters(&mut interval, sample.notes.stage.is_some());
        let frame = derive(&interval, &sample, detail);
        self.latest = Some((sample, index));
        Some(frame)
    }

    fn look_back(&mut self, frame: &mut Frame) {
        self.past.resize_with(frame.sockets.len(), Past::default);
        self.link_clocks.correct_for_sleep(frame);
        let judged: Vec<_> = frame.sockets.iter().map(|socket| verdict::judge(socket, frame)).collect();
        self.system.push(frame);
        if frame.phase().is_some() {
            frame.unsmoothed = Some(self.unsmoothed(frame, &judged));
        }
        let mut doubts = Vec::new();
        for (at, (past, judged)) in self.past.iter_mut().zip(judged).enumerate() {
            let point = power_point(&frame.sockets[at]);
            past.push(judged, point);

            let socket = &mut frame.sockets[at];
            let mut gap = |figure, socket, problem| frame.new_gaps.push(Gap { figure, socket, problem });
            match verdict::steady(
                past.intervals.range(past.intervals.len() - past.in_stage..).map(|(judged, _)| judged),
            ) {
                Ok(verdict) => socket.verdict = Some(verdict),
                Err(doubt) => {
                    gap(Metric::Verdict, socket.id, doubt.problem());
                    doubts.push((socket.id, doubt));
                }
            }
            if let Some((point, dram)) = point.zip(socket.memories.first_mut()) {
                power::share_out(dram, point, past.power.background());
                if dram.channels.iter().all(|channel| channel.watts.is_none()) {
                    gap(Metric::ChannelWatts, socket.id, Problem::steady_bandwidth());
                }
            }
        }
        frame.headline = headline(frame, &doubts, &self.system);
    }

    fn unsmoothed(&self, frame: &mut Frame, judged: &[Judged]) -> Headline {
        let mut doubts = Vec::new();
        for (socket, own) in frame.sockets.iter_mut().zip(judged) {
            socket.verdict = own.outcome.clone().map_err(|doubt| doubts.push((socket.id, doubt))).ok();
        }
        let own = headline(frame, &doubts, &self.system);
        frame.sockets.iter_mut().for_each(|socket| socket.verdict = None);
        own
    }
}

fn power_point(socket: &Socket) -> Option<Point> {
    let dram = socket.memories.first().filter(|dram| !dram.suspect && !dram.channels.is_empty())?;
    Some(Point { rate: dram.rate.total?.value, power: socket.dram_watts?.value })
}
