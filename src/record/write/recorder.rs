//! The thread that copies the ring to a destination at its own pace.

use std::path::Path;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use anyhow::{Context, Result, bail};
use nix::sys::signal::{SigSet, Signal};
use tokio::sync::watch;

use super::tape::Tape;
use super::{Destination, Options};
use crate::sample::Interruption;
use crate::timeline::Ring;

/// How soon the thread notices that it is to stop, while no samples come.
const PATIENCE: Duration = Duration::from_millis(200);
/// A disk or pipe that takes nothing for this long is given up on when the recording is to end.
const STUCK: Duration = Duration::from_secs(5);

/// Writes the ring's samples on a thread of its own.
pub struct Recorder {
    ring: Ring,
    /// The number of the first sample not to be written.
    end: Arc<OnceLock<u64>>,
    progress: watch::Receiver<Progress>,
    outcome: Receiver<Result<()>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Status {
    /// How much time the recording covers.
    Recording(Duration),
    /// It has ended, and what was written is kept. The message says why.
    Failed(String),
}

#[derive(Clone, Default, PartialEq)]
struct Progress {
    covered: Duration,
    written: u64,
    dropped: u64,
    failure: Option<String>,
}

impl Recorder {
    /// Creates the file at once (`-` is standard output), and records from the ring's oldest sample on.
    pub fn start(ring: &Ring, path: &Path, options: &Options) -> Result<Self> {
        Self::start_at(Destination::file(path, options)?, ring, None)
    }

    /// Records from the ring's oldest sample on, and ends by itself after that many `intervals`.
    pub fn start_at(destination: Destination, ring: &Ring, intervals: Option<u64>) -> Result<Self> {
        let (report, progress) = watch::channel(Progress::default());
        let (conclude, outcome) = mpsc::channel();
        let end = Arc::default();
        let job = Job { ring: ring.clone(), first: ring.numbers().start, end: Arc::clone(&end), intervals, report };
        let thread = std::thread::Builder::new().name("recorder".into()).spawn(move || {
            let outcome = job.run(destination);
            let failure = outcome.as_ref().err().map(|error| format!("{error:#}"));
            job.report.send_modify(|progress| progress.failure = failure);
            let _ = conclude.send(outcome);
        });
        thread.context("cannot start the recorder")?;
        Ok(Self { ring: ring.clone(), end, progress, outcome })
    }

    pub fn status(&self) -> Status {
        let progress = self.progress.borrow();
        progress.failure.clone().map_or(Status::Recording(progress.covered), Status::Failed)
    }

    /// How many samples the ring dropped before they could be written.
    pub fn dropped(&self) -> u64 {
        self.progress.borrow().dropped
    }

    /// Waits until another sample is written. False once the recording has ended.
    pub async fn advanced(&mut self) -> bool {
        self.progress.changed().await.is_ok()
    }

    /// Writes what the ring still holds, and closes the file.
    pub fn finish(self) -> Result<()> {
        self.finish_unless_stuck(STUCK)
    }

    pub(in crate::record) fn finish_unless_stuck(self, stuck: Duration) -> Result<()> {
        self.stop();
        loop {
            let before = self.progress.borrow().written;
            match self.outcome.recv_timeout(stuck) {
                Ok(outcome) => return outcome,
                Err(RecvTimeoutError::Timeout) if self.progress.borrow().written > before => {}
                Err(_) => bail!("the disk or pipe takes no more, so the recording may lack its last samples"),
            }
        }
    }

    fn stop(&self) {
        self.end.get_or_init(|| self.ring.numbers().end);
    }
}

impl Drop for Recorder {
    fn drop(&mut self) {
        self.stop();
    }
}

struct Job {
    ring: Ring,
    first: u64,
    end: Arc<OnceLock<u64>>,
    intervals: Option<u64>,
    report: watch::Sender<Progress>,
}

impl Job {
    fn run(&self, destination: Destination) -> Result<()> {
        // Past `ulimit -f`, the write is then an error like a full disk, where the signal would end the process.
        SigSet::from(Signal::SIGXFSZ).thread_block()?;
        let mut tape = Tape::new(destination)?;
        let (mut next, mut written) = (self.first, 0);
        while self.end.get().is_none_or(|&end| next < end) && self.intervals.is_none_or(|most| written <= most) {
            let closed = self.ring.is_closed();
            let Some((number, mut sample)) = self.ring.wait_for(next, PATIENCE) else {
                if closed {
                    break;
                }
                continue;
            };
            let dropped = if written == 0 { 0 } else { number - next };
            if dropped > 0 {
                sample.notes.interruption = Some(Interruption::Lost);
            }
            tape.append(sample).map_err(|error| match written {
                0 => error,
                _ => error.context("the recording ended early, and what was written is kept"),
            })?;
            (next, written) = (number + 1, written + 1);
            self.report.send_modify(|progress| {
                *progress =
                    Progress { covered: tape.covered(), written, dropped: progress.dropped + dropped, failure: None }
            });
        }
        tape.close()
    }
}
