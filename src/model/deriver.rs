//! Adds to each frame what needs history: a steady verdict, and the power model.

use std::collections::VecDeque;

use super::derive::{Detail, derive};
use super::index::Index;
use super::power::{self, Point};
use super::verdict::{self, Judged};
use super::{Frame, Socket};
use crate::sample::{Gap, Metric, Problem, Sample};

/// A frame depends on its own sample and on this many before it, and on nothing else. So seeking gives
/// what playing gives.
pub const LOOKBACK: u64 = 120;

/// Turns consecutive samples into frames.
#[derive(Default)]
pub struct Deriver {
    /// The latest sample, and the index of its layout.
    latest: Option<(Sample, Index)>,
    /// For each socket, its last [`LOOKBACK`] intervals, oldest first.
    past: Vec<VecDeque<Past>>,
}

struct Past {
    judged: Judged,
    power: Option<Point>,
}

impl Deriver {
    /// The frame of the interval that `sample` ends. The first sample ends none.
    pub fn push(&mut self, sample: Sample) -> Option<Frame> {
        let mut frame = self.advance(sample, Detail::Whole)?;
        self.look_back(&mut frame);
        Some(frame)
    }

    /// Like [`Deriver::push`], but only for a chart's history. Whole frames are right again after [`LOOKBACK`] more.
    pub fn skim(&mut self, sample: Sample) -> Option<Frame> {
        self.past.clear();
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
        let frame = derive(&before, &sample, &index, detail);
        self.latest = Some((sample, index));
        Some(frame)
    }

    fn look_back(&mut self, frame: &mut Frame) {
        self.past.resize_with(frame.sockets.len(), VecDeque::new);
        for (at, past) in self.past.iter_mut().enumerate() {
            if past.len() == LOOKBACK as usize {
                past.pop_front();
            }
            let point = power_point(&frame.sockets[at]);
            past.push_back(Past { judged: verdict::judge(&frame.sockets[at], frame), power: point });

            let socket = &mut frame.sockets[at];
            let mut gap = |figure, socket, problem| frame.new_gaps.push(Gap { figure, socket, problem });
            match verdict::steady(past.iter().map(|past| &past.judged)) {
                Ok(verdict) => socket.verdict = Some(verdict),
                Err(doubt) => gap(Metric::Verdict, socket.id, doubt.problem()),
            }
            if let Some((point, dram)) = point.zip(socket.memories.first_mut()) {
                power::share_out(dram, point, power::background(past.iter().filter_map(|past| past.power)));
                if dram.channels.iter().all(|channel| channel.watts.is_none()) {
                    let reason = "bandwidth has not moved enough lately to tell background power from traffic's";
                    gap(Metric::ChannelWatts, socket.id, Problem::new(reason));
                }
            }
        }
    }
}

fn power_point(socket: &Socket) -> Option<Point> {
    let dram = socket.memories.first().filter(|dram| !dram.suspect && !dram.channels.is_empty())?;
    Some(Point { rate: dram.rate.total?.value, power: socket.dram_watts?.value })
}
