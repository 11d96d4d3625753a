//! Reads frames in order for the background readers, and notices where the verdict changes.

use std::ops::ControlFlow;

use anyhow::Result;

use crate::model::{Deriver, Frame, LOOKBACK, VerdictKind};
use crate::timeline::Timeline;

pub struct Scan {
    deriver: Deriver,
    /// The first frame that is wanted. Earlier ones only warm the deriver up.
    from: u64,
    next: u64,
    verdicts: Option<Vec<Option<VerdictKind>>>,
}

pub struct Scanned<'a> {
    pub number: u64,
    pub frame: &'a Frame,
    /// Some socket has a verdict, and the verdicts are not those of the frame before.
    pub verdict_changed: bool,
}

impl Scan {
    pub fn starting_at(from: u64) -> Self {
        // One more than the lookback, as the frame before `from` has to be right too.
        Self { deriver: Deriver::default(), from, next: from.saturating_sub(LOOKBACK + 1), verdicts: None }
    }

    /// Goes on through at most `most` samples before number `end`. Returns whether there may be more now.
    pub fn run(
        &mut self,
        timeline: &mut dyn Timeline,
        end: u64,
        most: usize,
        mut visit: impl FnMut(Scanned),
    ) -> Result<bool> {
        let mut left = most;
        timeline.read(self.next, &mut |number, sample| {
            if number >= end {
                return ControlFlow::Break(());
            }
            self.next = number + 1;
            if let Some(frame) = self.deriver.push(sample) {
                let verdict_changed = self.note_verdicts(&frame);
                if number >= self.from {
                    visit(Scanned { number, frame: &frame, verdict_changed });
                }
            }
            left -= 1;
            if left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })?;
        Ok(left == 0)
    }

    fn note_verdicts(&mut self, frame: &Frame) -> bool {
        let now: Vec<_> = frame.sockets.iter().map(|socket| Some(socket.verdict.as_ref()?.kind)).collect();
        let changed = now.iter().any(Option::is_some) && self.verdicts.as_ref().is_some_and(|before| *before != now);
        self.verdicts = Some(now);
        changed
    }
}
