//! Sampling on the thread that uses the samples, which wakes one thread for a sample where a sampler wakes several.

use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender, channel};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use anyhow::{Context, Result};

use super::setup::Environment;
use super::ticker::Ticker;
use super::{NO_THREAD, Options};
use crate::machine::Machine;
use crate::sample::Sample;
use crate::timeline::Ring;

/// How often, at most, the stand-in looks whether it is needed. It is less than what counts as a stall.
const LOOK_PERIOD: Duration = Duration::from_secs(1);

/// Samples while its caller waits for a sample. While the caller is held up, a stand-in thread samples into the ring.
pub struct Pacer {
    ring: Ring,
    /// The caller holds it while it waits.
    ticker: Arc<Mutex<Ticker>>,
    /// Dropping it ends the stand-in.
    _running: Sender<()>,
}

impl Pacer {
    /// Opens the counters as a sampler does, and takes the first sample.
    pub fn start(machine: Machine, options: Options) -> Result<Self> {
        Self::start_in(Environment::of_system(&machine)?, &machine, options)
    }

    pub(super) fn start_in(environment: Environment, machine: &Machine, options: Options) -> Result<Self> {
        let (ring, (running, ended)) = (Ring::default(), channel());
        let period = options.interval.max(LOOK_PERIOD);
        let environment = Environment { may_stall: true, ..environment };
        let ticker = Arc::new(Mutex::new(Ticker::start(environment, machine, options, ring.clone())));
        let shared = ticker.clone();
        std::thread::Builder::new()
            .name("sampler".into())
            .spawn(move || stand_in(&shared, period, &ended))
            .context(NO_THREAD)?;
        Ok(Self { ring, ticker, _running: running })
    }

    /// Sample `number` when it has come, or the oldest one if that has been dropped. `None` if sampling has crashed.
    pub fn wait_for(&self, number: u64) -> Option<(u64, Sample)> {
        let mut ticker = self.ticker.lock().ok()?;
        while self.ring.numbers().end <= number {
            std::thread::sleep(ticker.until_due());
            ticker.tick();
        }
        self.ring.get(number)
    }
}

fn stand_in(ticker: &Mutex<Ticker>, period: Duration, ended: &Receiver<()>) {
    let mut pause = period;
    while ended.recv_timeout(pause) == Err(RecvTimeoutError::Timeout) {
        pause = ticker.try_lock().map_or(period, |mut ticker| {
            if ticker.until_due().is_zero() {
                ticker.tick();
            }
            ticker.until_due()
        });
    }
}

#[cfg(test)]
impl Pacer {
    pub(super) fn ring(&self) -> &Ring {
        &self.ring
    }
}
