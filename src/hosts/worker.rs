//! The thread of one host: it connects, reads samples, and connects again. No other host waits for it.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::Mutex;

use super::connection::{Connection, StopSwitch};
use super::failure::{Failure, quoted};
use super::list::is_host_name;
use super::payload::Payload;
use super::receiver::{Loss, Receiver};
use super::remote::Remote;
use super::status::{HostStatus, State};
use crate::model::Frame;
use crate::record::{RecentSamples, StreamDecoder};

const READ_BYTES: usize = 16 << 10;
/// Samples are overdue after two intervals and this much.
const GRACE: Duration = Duration::from_secs(3);
/// How long a connection may take to give its first sample, or may stay overdue.
const TIMEOUT: Duration = Duration::from_secs(30);
const COPY_TIMEOUT: Duration = Duration::from_secs(300);
/// After a connection that gave samples for this long, the back-off starts again.
const STABLE: Duration = Duration::from_secs(30);

pub enum Event {
    /// The status has a new frame.
    Frame,
    /// The status has a new state, other than up.
    State,
    /// A line for the user.
    Warning(String),
}

/// Called on the host's thread, with the host's position in the list.
pub type Listener = Box<dyn Fn(usize, &HostStatus, Event) + Send + Sync>;

pub struct Options {
    pub remote: Remote,
    /// The time between samples that the remote's arguments ask for.
    pub interval: Duration,
    /// Keep recent samples, so that a host's dashboard can be opened.
    pub keep_history: bool,
    /// The folder to record into, with a folder for each host.
    pub record: Option<PathBuf>,
    pub listener: Listener,
}

/// What a host's thread shares.
pub struct Host {
    /// With the time when the latest sample arrived.
    pub status: Mutex<(HostStatus, Instant)>,
    pub history: Option<RecentSamples>,
    pub recording_failure: Mutex<Option<String>>,
    pub switch: StopSwitch,
}

pub struct Worker<'a> {
    index: usize,
    host: &'a Host,
    options: &'a Options,
    status: HostStatus,
    arrival: Instant,
    receiver: Receiver,
    /// The frame before the latest, which the screen may still hold. Freed here, its memory is in the cache for the next.
    retired: Option<Arc<Frame>>,
    failures: u32,
}

impl<'a> Worker<'a> {
    pub fn new(index: usize, host: &'a Host, options: &'a Options) -> Self {
        let (status, arrival) = host.status.lock().clone();
        let folder = options.record.as_ref().map(|folder| folder.join(status.name.replace("ssh://", "")));
        let receiver = Receiver::new(status.name.clone(), host.history.as_ref(), folder);
        Self { index, host, options, status, arrival, receiver, retired: None, failures: 0 }
    }

    pub fn run(&mut self, mut delay: Duration) {
        while !self.host.switch.wait(delay) {
            let failure = self.connect();
            self.receiver.end_connection();
            self.report_losses();
            self.failures += 1;
            let retry = failure.retry_delay(self.failures);
            if !self.host.switch.wait(Duration::ZERO) {
                self.set_state(State::Down(failure));
            }
            let Some(retry) = retry else { return };
            delay = retry;
        }
    }

    fn connect(&mut self) -> Failure {
        if !is_host_name(&self.status.name) {
            return Failure::BadName;
        }
        match (self.follow(None), &self.options.remote.copy) {
            (Failure::Missing { platform }, Some(copy)) if platform == copy.platform => self.follow(Some(copy)),
            (Failure::Missing { platform }, Some(copy)) => Failure::OtherPlatform { platform, ours: copy.platform },
            (failure, _) => failure,
        }
    }

    /// Reads one connection to its end.
    fn follow(&mut self, payload: Option<&Payload>) -> Failure {
        let command = self.options.remote.command(&self.status.name, payload);
        let mut connection = match command.and_then(|command| Connection::open(command, &self.host.switch)) {
            Ok(connection) => connection,
            Err(error) => return Failure::NoSsh(error.to_string()),
        };
        let (mut decoder, mut buffer, opened) = (StreamDecoder::default(), vec![0; READ_BYTES], Instant::now());
        let overdue = 2 * self.options.interval + GRACE;
        loop {
            let (since, limit) = match self.status.state {
                _ if self.arrival < opened => (opened, if payload.is_some() { COPY_TIMEOUT } else { TIMEOUT }),
                State::Slow => (self.arrival, overdue + TIMEOUT),
                _ => (self.arrival, overdue),
            };
            match connection.read(&mut buffer, since + limit) {
                Some(0) => return explain(connection.failure(), &decoder),
                Some(count) => decoder.feed(&buffer[..count]),
                None if limit == overdue && self.arrival >= opened => self.set_state(State::Slow),
                None => return explain(Failure::Timeout(limit), &decoder),
            }
            let before = self.arrival;
            if let Err(error) = self.take_samples(&mut decoder, opened) {
                return Failure::Rubbish(format!("{error:#}"));
            }
            if self.arrival > before {
                connection.forget_old_errors();
            }
        }
    }

    fn take_samples(&mut self, decoder: &mut StreamDecoder, opened: Instant) -> anyhow::Result<()> {
        while let Some((sample, bytes)) = decoder.next_sample()? {
            self.arrival = Instant::now();
            if self.arrival - opened >= STABLE {
                self.failures = 0;
            }
            self.retired.clone_from(&self.status.frame);
            if let Some(frame) = self.receiver.push(sample, &bytes, Timestamp::now()) {
                self.status.push(frame, self.options.interval);
                self.status.clock_offset = self.receiver.clock.seconds();
                self.publish(Event::Frame);
            } else {
                self.set_state(State::Starting);
            }
        }
        self.report_losses();
        decoder.take_warnings().into_iter().for_each(|warning| self.publish(Event::Warning(warning)));
        Ok(())
    }

    fn report_losses(&mut self) {
        for loss in std::mem::take(&mut self.receiver.losses) {
            let warning = match loss {
                Loss::History(error) => format!("its dashboard gets no more samples: {error:#}"),
                Loss::Recording(error) => {
                    self.host.recording_failure.lock().insert(format!("its recording ended early: {error:#}")).clone()
                }
            };
            self.publish(Event::Warning(warning));
        }
    }

    fn set_state(&mut self, state: State) {
        if self.status.state != state {
            self.status.state = state;
            self.publish(Event::State);
        }
    }

    fn publish(&self, event: Event) {
        *self.host.status.lock() = (self.status.clone(), self.arrival);
        (self.options.listener)(self.index, &self.status, event);
    }
}

/// A command that printed something else, and gave no other reason, is no memtop.
fn explain(failure: Failure, decoder: &StreamDecoder) -> Failure {
    let output = String::from_utf8_lossy(decoder.other_output());
    let has_reason = !matches!(&failure, Failure::Timeout(_)) && failure != Failure::Ended(String::new());
    match output.lines().map(str::trim).rfind(|line| !line.is_empty()) {
        Some(line) if !has_reason => Failure::Rubbish(format!("it sent '{:.60}', and no recording", quoted(line))),
        _ => failure,
    }
}
