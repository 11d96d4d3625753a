//! The traffic that no process explains.

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use super::processes::per_second;
use super::{Frame, HISTORY, Known};
use crate::sample::ProcessSample;
use crate::units::{Bytes, BytesPerSec};

/// The intervals that are compared with a window of processes may differ from it in length by this factor.
const MAX_MISMATCH: f64 = 1.34;

/// The traffic of the last [`HISTORY`] intervals, oldest first. A window of processes may span many of them, and
/// samples repeat it until the next one closes.
#[derive(Default)]
pub struct History {
    intervals: VecDeque<Past>,
    /// The latest window, and how many samples before the last had it too.
    top: Option<Arc<ProcessSample>>,
    repeats: usize,
}

struct Past {
    interval: Duration,
    moved: Known<Bytes>,
}

impl History {
    /// Notes a frame whose sample had `top`, and sets its unattributed traffic.
    pub fn add(&mut self, frame: &mut Frame, top: Option<Arc<ProcessSample>>) {
        if self.intervals.len() == HISTORY as usize {
            self.intervals.pop_front();
        }
        // An estimate from the cores has no total, so it leaves nothing unattributed.
        let traffic = frame.machine_traffic();
        let moved = traffic.moved().total.filter(|_| !traffic.is_suspect());
        self.intervals.push_back(Past { interval: frame.interval, moved });
        let is_repeat = top.as_ref().zip(self.top.as_ref()).is_some_and(|(a, b)| Arc::ptr_eq(a, b) || a == b);
        self.repeats = if is_repeat { (self.repeats + 1).min(self.intervals.len() - 1) } else { 0 };
        self.top = top;
        if let Some(processes) = &mut frame.processes {
            processes.unattributed = self.unattributed();
        }
    }

    fn unattributed(&self) -> Known<BytesPerSec> {
        let top = self.top.as_ref()?;
        let window = top.window.as_secs_f64();
        let attributed = per_second::<BytesPerSec>(top.fill_bytes, window)?.inferred();

        let (mut seconds, mut moved) = (0.0, 0.0);
        for past in self.intervals.iter().rev().skip(self.repeats) {
            let interval = past.interval.as_secs_f64();
            if seconds + interval / 2.0 > window {
                break;
            }
            (seconds, moved) = (seconds + interval, moved + past.moved?.get());
        }
        let matches = (1.0 / MAX_MISMATCH..=MAX_MISMATCH).contains(&(seconds / window));
        matches.then(|| attributed.map(|attributed| (moved / seconds - attributed).max(0.0)))
    }
}
