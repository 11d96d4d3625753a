//! Appends samples to a destination, and changes files when that is due.

use std::time::Duration;

use anyhow::Result;

use super::Destination;
use crate::record::format::Encoder;
use crate::sample::Sample;

pub struct Tape {
    destination: Destination,
    encoder: Encoder,
    last: Option<Sample>,
    covered: Duration,
    /// What was covered when the current file began.
    file_start: Duration,
}

impl Tape {
    pub fn new(destination: Destination) -> Result<Self> {
        let (covered, file_start) = Default::default();
        Ok(Self { destination, encoder: Encoder::new()?, last: None, covered, file_start })
    }

    pub fn covered(&self) -> Duration {
        self.covered
    }

    pub fn append(&mut self, mut sample: Sample) -> Result<()> {
        if self.destination.options.no_processes {
            sample.processes = None;
        }
        if let Some(last) = self.last.take() {
            let interval = match last.layout.epoch == sample.layout.epoch {
                true => sample.uptime.saturating_sub(last.uptime),
                false => sample.time.duration_since(last.time).try_into().unwrap_or_default(),
            };
            // Half an interval of slack, or jitter would decide where a file ends.
            let in_file = self.covered - self.file_start;
            let due = self.destination.folder.as_ref().is_some_and(|folder| folder.is_due(in_file + interval / 2));
            if due && !in_file.is_zero() {
                self.rotate(&last)?;
            }
            self.covered += interval;
        }
        self.destination.write(&self.encoder.push(&sample)?)?;
        self.last = Some(sample);
        Ok(())
    }

    /// The `seam` is in both files, so that each stands alone and no interval falls between them.
    fn rotate(&mut self, seam: &Sample) -> Result<()> {
        let closing = std::mem::replace(&mut self.encoder, Encoder::new()?).finish()?;
        self.destination.write(&closing)?;
        self.destination.rotate(seam.time)?;
        self.file_start = self.covered;
        self.destination.write(&self.encoder.push(seam)?)
    }

    pub fn close(mut self) -> Result<()> {
        if self.last.is_some() {
            self.destination.write(&self.encoder.finish()?)?;
        }
        self.destination.outlet.close()
    }
}
