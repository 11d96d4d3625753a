//! The sampling thread: takes a sample at each tick, and opens the counters anew when it must.

use std::sync::mpsc::{Receiver, RecvTimeoutError, Sender};
use std::time::Duration;

use super::Options;
use super::clocks::{Clocks, Schedule, monotonic};
use super::session::Session;
use super::setup::{self, Environment};
use super::sources::Health;
use crate::host;
use crate::machine::Machine;
use crate::peak::Peaks;
use crate::sample::{Interruption, Marker, Sample};
use crate::timeline::Ring;
use crate::units::{CpuId, SocketId};

const HOTPLUG_CHECK: Duration = Duration::from_millis(450);
/// Counters that go stale again and again must not turn every interval into a gap.
const REOPEN_PAUSE: Duration = Duration::from_secs(3);

pub enum Order {
    /// The sender is dropped once the sample is in the ring.
    SampleNow(Sender<()>),
    Interval(Duration),
    Peaks(Peaks),
    Probe,
    Processes,
    Mark(Marker),
}

pub struct Ticker {
    environment: Environment,
    options: Options,
    ring: Ring,
    session: Session,
    schedule: Schedule,
    markers: Vec<Marker>,
    online: Option<Vec<CpuId>>,
    /// On the monotonic clock.
    checked: Duration,
    reopened: Duration,
}

fn open_session(
    environment: &Environment,
    machine: &Machine,
    options: &Options,
    sockets: &[Option<SocketId>],
) -> Session {
    let mut session = Session::start(setup::open(environment, machine, options, sockets));
    if options.probe {
        session.start_probe();
    }
    if options.processes {
        session.start_processes(&environment.root);
    }
    session
}

impl Ticker {
    /// Opens the counters, and puts the first sample into the ring.
    pub fn start(environment: Environment, machine: &Machine, options: Options, ring: Ring) -> Self {
        let online = host::online_cpus(&environment.root);
        let mut session = open_session(&environment, machine, &options, &[]);
        let now = Clocks::now();
        ring.push(session.sample(now, options.interval).0);
        let schedule = Schedule::starting(now, options.interval);
        let (checked, reopened) = (now.monotonic, Duration::ZERO);
        Self { environment, options, ring, session, schedule, markers: Vec::new(), online, checked, reopened }
    }

    /// Runs until the other end of `orders` is dropped.
    pub fn run(mut self, orders: &Receiver<Order>) {
        loop {
            match orders.recv_timeout(self.schedule.wait(monotonic())) {
                Ok(order) => self.obey(order),
                Err(RecvTimeoutError::Timeout) => self.tick(),
                Err(RecvTimeoutError::Disconnected) => break,
            }
        }
        if !self.markers.is_empty() {
            self.tick();
        }
    }

    fn obey(&mut self, order: Order) {
        match order {
            Order::SampleNow(_done) => self.tick(),
            Order::Interval(interval) => self.schedule.set_interval(interval, monotonic()),
            Order::Mark(marker) => self.markers.push(marker),
            Order::Peaks(peaks) => {
                self.options.peaks = Peaks { given: peaks.given.or(self.options.peaks.given), ..peaks };
                self.session.set_peaks(self.options.peaks.clone());
            }
            Order::Probe => {
                self.options.probe = true;
                self.session.start_probe();
            }
            Order::Processes => {
                self.options.processes = true;
                self.session.start_processes(&self.environment.root);
            }
        }
    }

    fn tick(&mut self) {
        let now = Clocks::now();
        let interruption = self.schedule.advance(now);
        let (mut sample, health) = self.session.sample(now, self.schedule.interval());
        sample.notes.interruption = interruption;
        let stale = health == Health::Stale && now.monotonic > self.reopened + REOPEN_PAUSE;
        if interruption == Some(Interruption::Suspended) {
            // The drivers do not restore their counters after a suspend.
            sample = self.reopen(Interruption::Suspended);
        } else if self.cpus_changed(now) || stale {
            sample = self.reopen(Interruption::Hotplug);
        }
        sample.notes.markers = std::mem::take(&mut self.markers);
        self.ring.push(sample);
    }

    /// Uncore counters move to another CPU by themselves, so without core counters only a new socket matters.
    fn cpus_changed(&mut self, now: Clocks) -> bool {
        if now.monotonic < self.checked + HOTPLUG_CHECK {
            return false;
        }
        self.checked = now.monotonic;
        let online = host::online_cpus(&self.environment.root);
        if online.is_none() || online == self.online {
            return false;
        }
        self.online = online;
        self.session.counts_cpus()
            || host::discover(&self.environment.root).sockets() != self.session.layout.machine.sockets()
    }

    /// The first sample of a new session.
    fn reopen(&mut self, why: Interruption) -> Sample {
        self.session.end();
        self.online = host::online_cpus(&self.environment.root);
        let machine = host::discover(&self.environment.root);
        self.session = open_session(&self.environment, &machine, &self.options, &self.session.layout.sockets);
        let now = Clocks::now();
        (self.schedule, self.reopened) = (Schedule::starting(now, self.schedule.interval()), now.monotonic);
        let (mut sample, _) = self.session.sample(now, self.schedule.interval());
        sample.notes.interruption = Some(why);
        sample
    }
}
