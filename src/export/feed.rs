//! Frames from numbered samples, for a reader that wants each of them in turn.

use crate::model::{Deriver, Frame};
use crate::sample::{Interruption, Sample};

#[derive(Default)]
pub struct Feed {
    deriver: Deriver,
    next: Option<u64>,
}

impl Feed {
    /// The number of the sample to ask for.
    pub fn next(&self) -> u64 {
        self.next.unwrap_or(0)
    }

    /// The frame that this sample ends. If samples before it were skipped, that is a marked gap.
    pub fn push(&mut self, number: u64, mut sample: Sample) -> Option<Frame> {
        if self.next.is_some_and(|next| next != number) {
            sample.notes.interruption = Some(Interruption::Lost);
        }
        self.next = Some(number + 1);
        self.deriver.push(sample)
    }
}
