//! Measures what this machine's memory can carry, and keeps the result.

use std::sync::atomic::AtomicBool;

use anyhow::Result;

use crate::machine::Machine;
use crate::peak::Peaks;
use crate::units::Share;

/// The peaks saved for this host and hardware; empty if there are none.
pub fn saved_peaks(_machine: &Machine) -> Result<Peaks> {
    Ok(Peaks::default())
}

pub struct Progress {
    pub done: Share,
    /// What is being measured.
    pub step: String,
}

pub struct Outcome {
    /// `None` if the result was capped or disturbed, and so was not saved.
    pub peaks: Option<Peaks>,
    /// One line for the dashboard.
    pub summary: String,
}

/// A whole calibration, saved if it is sound. It blocks, and prints nothing. `None` once `cancel` is set.
pub fn run_and_save(_progress: &mut dyn FnMut(Progress), _cancel: &AtomicBool) -> Result<Option<Outcome>> {
    todo!()
}
