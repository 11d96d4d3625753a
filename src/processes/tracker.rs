//! Keeps the sample buffers from overflowing, however long a window lasts.

use std::io;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, Mutex};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use super::ledger::{Account, Ledger};
use crate::perf::sampling::{Coverage, FillEvent, FillSampler};

/// Just over the usual window, whose end empties the buffers anyway.
const LONGEST_UNDRAINED: Duration = Duration::from_millis(1200);

pub struct Tracker {
    books: Arc<Mutex<Books>>,
    drainer: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

struct Books {
    sampler: FillSampler,
    ledger: Ledger,
    drained: Instant,
    /// Of this window so far.
    coverage: Coverage,
}

impl Tracker {
    pub fn start(fills: &[FillEvent]) -> io::Result<Self> {
        let sampler = FillSampler::open(fills)?;
        let books =
            Books { sampler, ledger: Ledger::default(), drained: Instant::now(), coverage: Coverage::Uncounted };
        let books = Arc::new(Mutex::new(books));
        let (stop, stopped) = mpsc::channel();
        let shared = Arc::clone(&books);
        let thread = thread::Builder::new().name("memtop-fills".to_owned()).spawn(move || {
            let mut wait = LONGEST_UNDRAINED;
            while stopped.recv_timeout(wait) == Err(RecvTimeoutError::Timeout) {
                let Ok(mut books) = shared.lock() else { return };
                if books.drained.elapsed() >= LONGEST_UNDRAINED {
                    books.drain();
                }
                wait = LONGEST_UNDRAINED.saturating_sub(books.drained.elapsed());
            }
        })?;
        Ok(Self { books, drainer: Some((stop, thread)) })
    }

    /// What each process fetched since the last call.
    pub fn take(&self) -> Option<(Vec<Account>, Coverage)> {
        let mut books = self.books.lock().ok()?;
        books.drain();
        let accounts = std::mem::take(&mut books.ledger).close();
        Some((accounts, std::mem::replace(&mut books.coverage, Coverage::Uncounted)))
    }
}

impl Drop for Tracker {
    /// Waits for the thread, so that the counters are free for whoever opens them next.
    fn drop(&mut self) {
        if let Some((stop, thread)) = self.drainer.take() {
            drop(stop);
            let _ = thread.join();
        }
    }
}

impl Books {
    fn drain(&mut self) {
        let (deeds, coverage) = self.sampler.drain();
        self.ledger.enter(deeds);
        self.coverage = self.coverage.max(coverage);
        self.drained = Instant::now();
    }
}
