//! A calibration that runs beside the dashboard.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{Receiver, channel};

use anyhow::{Result, anyhow};

use crate::calibrate::{self, Outcome, Progress};
use crate::replay::Wake;
use crate::units::Share;

/// Dropping it cancels the calibration.
pub struct Calibration {
    news: Receiver<News>,
    cancel: Arc<AtomicBool>,
    progress: Progress,
}

enum News {
    Progress(Progress),
    Ended(Result<Option<Outcome>>),
}

impl Calibration {
    pub fn start(wake: Wake) -> Result<Self> {
        let (sender, news) = channel();
        let cancel = Arc::<AtomicBool>::default();
        let cancelled = cancel.clone();
        std::thread::Builder::new().name("calibrate".into()).spawn(move || {
            let tell = |news| _ = sender.send(news).map(|()| wake.notify_one());
            let run = || calibrate::run_and_save(&mut |progress| tell(News::Progress(progress)), &cancelled);
            tell(News::Ended(catch_unwind(AssertUnwindSafe(run)).unwrap_or_else(|_| Err(anyhow!("it panicked")))));
        })?;
        Ok(Self { news, cancel, progress: Progress { done: Share(0.0), step: String::new() } })
    }

    pub fn cancel(&self) {
        self.cancel.store(true, Ordering::Relaxed);
    }

    /// How far it is, and what it is doing.
    pub fn status(&self) -> (Share, String) {
        let step = if self.cancel.load(Ordering::Relaxed) { "cancelling" } else { &self.progress.step };
        (self.progress.done, step.to_owned())
    }

    /// Takes in the progress, and gives the result once there is one: `None` inside if it was cancelled.
    pub fn result(&mut self) -> Option<Result<Option<Outcome>>> {
        loop {
            match self.news.try_recv().ok()? {
                News::Progress(progress) => self.progress = progress,
                News::Ended(result) => return Some(result),
            }
        }
    }
}

impl Drop for Calibration {
    fn drop(&mut self) {
        self.cancel();
    }
}
