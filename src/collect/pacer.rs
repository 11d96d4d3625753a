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

/// How late a tick may get before the stand-in takes it. It is less than what counts as a stall.
const TAKE_OVER: Duration = Duration::from_secs(1);
/// Once it has, it leaves the caller this much of a lead at each tick, to take the work back.
const LEAD: Duration = Duration::from_millis(2);

/// Samples while its caller waits for a sample. While the caller is held up, a stand-in thread samples into the ring.
pub struct Pacer {
    ring: Ring,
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
        let environment = Environment { may_stall: true, ..environment };
        let ticker = Arc::new(Mutex::new(Ticker::start(environment, machine, options, ring.clone())));
        let shared = ticker.clone();
        std::thread::Builder::new()
            .name("sampler".into())
            .spawn(move || stand_in(&shared, &ended))
            .context(NO_THREAD)?;
        Ok(Self { ring, ticker, _running: running })
    }

    /// Sample `number` when it has come, or the oldest one if that has been dropped. `None` if sampling has crashed.
    pub fn wait_for(&self, number: u64) -> Option<(u64, Sample)> {
        loop {
            let (_, until_due) = tick_if_due(&self.ticker)?;
            match self.ring.get(number) {
                None => std::thread::sleep(until_due),
                found => return found,
            }
        }
    }
}

/// Whether it ticked, and the time until the next tick.
fn tick_if_due(ticker: &Mutex<Ticker>) -> Option<(bool, Duration)> {
    let mut ticker = ticker.lock().ok()?;
    let until_due = ticker.until_due();
    if !until_due.is_zero() {
        return Some((false, until_due));
    }
    ticker.tick();
    Some((true, ticker.until_due()))
}

fn stand_in(ticker: &Mutex<Ticker>, ended: &Receiver<()>) {
    while let Some((ticked, until_due)) = tick_if_due(ticker)
        && ended.recv_timeout(until_due + if ticked { LEAD } else { TAKE_OVER }) == Err(RecvTimeoutError::Timeout)
    {}
}

#[cfg(test)]
impl Pacer {
    pub(super) fn ring(&self) -> &Ring {
        &self.ring
    }
}
