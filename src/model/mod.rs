//! Pure code from samples to figures. Live view, replay, imports and exports all go through [`Deriver`].

mod figure;
mod frame;
mod verdict;

pub use figure::{Figure, Known, shown};
pub use frame::*;
pub use verdict::{Verdict, VerdictKind};

use crate::sample::Sample;

/// A frame depends on its own sample and on this many before it, and on nothing else.
pub const LOOKBACK: u64 = 120;

/// Turns consecutive samples into frames.
#[derive(Default)]
pub struct Deriver {}

impl Deriver {
    /// The frame of the interval that `sample` ends. The first sample ends none.
    pub fn push(&mut self, _sample: Sample) -> Option<Frame> {
        todo!()
    }
}
