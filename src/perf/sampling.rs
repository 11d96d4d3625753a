//! Samples of which task causes an event.
//!
//! A CPU is sampled each time it has fetched a fixed number of bytes, so an idle one is not, and the kernel
//! has no frequency to adjust on every tick. Nothing waits on the buffers: they are emptied when asked.

use std::io;
use std::time::Duration;

use perf_event::data::Record;
use perf_event::{Counter, SampleFlag, Sampler};

use super::buffer::{map_buffer, process, record_time};
use super::system_wide;
use crate::host::Config;
use crate::units::{CpuId, Pid};

/// A core that streams 10 GB/s is interrupted about 300 times a second.
const BYTES_PER_SAMPLE: f64 = 32e6;
/// A counter that passes this many periods without one sample does not interrupt, as under some hypervisors.
const MAX_SILENT_PERIODS: f64 = 4.0;
/// Holds two seconds of a core that streams 20 GB/s.
const BUFFER_BYTES: usize = 32 << 10;

/// A core event that counts what one CPU fetches from memory. A CPU's events add up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FillEvent {
    pub cpu: CpuId,
    pub config: Config,
    pub bytes_per_count: f64,
}

/// A perf record about one process, under perf's name for it.
#[derive(Clone, Debug, PartialEq)]
pub enum TaskEvent {
    Sample { bytes: f64, thread: Pid, cpu: CpuId },
    Fork { parent: Pid },
    Comm(String),
    Exit,
}

/// How far the samples of one drain can be trusted. The worse ones come later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Coverage {
    Counted,
    /// Some CPU's events got no counter, or no event counted anything. A lack of samples then does not mean a lack of
    /// traffic.
    Uncounted,
    /// Some CPU's events count, and give no samples.
    Silent,
}

pub struct FillSampler {
    streams: Vec<Stream>,
}

impl FillSampler {
    /// Opens every event or none, as a missing CPU would make its processes look idle.
    pub fn open(events: &[FillEvent]) -> io::Result<Self> {
        let mut events = events.to_vec();
        events.sort_by_key(|event| event.cpu);
        let follows_tasks = |at: usize| at == 0 || events[at - 1].cpu != events[at].cpu;
        let streams = (0..events.len()).map(|at| Stream::open(&events[at], follows_tasks(at)));
        let went_offline = |error: &io::Error| error.raw_os_error() == Some(libc::ENODEV);
        Ok(Self { streams: streams.filter(|it| !it.as_ref().is_err_and(went_offline)).collect::<io::Result<_>>()? })
    }

    /// Everything since the last call, in the order in which it happened.
    pub fn drain(&mut self) -> (Vec<(Pid, TaskEvent)>, Coverage) {
        let mut task_events = Vec::new();
        let before = self.count();
        let worst = self.streams.iter_mut().map(|stream| stream.drain(&mut task_events)).max();
        // Events that are blocked, or stand still, would make all processes look idle.
        let has_counted = self.count() != before;
        task_events.sort_by_key(|(time, ..)| *time);
        let task_events = task_events.into_iter().map(|(_, pid, task_event)| (pid, task_event)).collect();
        (task_events, worst.filter(|_| has_counted).unwrap_or(Coverage::Uncounted))
    }

    fn count(&self) -> u64 {
        self.streams.iter().map(|stream| stream.meter.count).fold(0, u64::wrapping_add)
    }
}

/// One buffer of samples from one CPU.
struct Stream {
    sampler: Sampler,
    cpu: CpuId,
    meter: Meter,
    weigher: Weigher,
}

impl Stream {
    fn open(event: &FillEvent, follow_tasks: bool) -> io::Result<Self> {
        // Odd, so as not to fall into step with a loop over a round number of lines.
        let period = (BYTES_PER_SAMPLE / event.bytes_per_count.abs()) as u64 | 1;
        let mut builder = system_wide(event.config, event.cpu);
        builder.sample_period(period).sample(SampleFlag::TID | SampleFlag::TIME).sample_id_all(true);
        builder.comm(follow_tasks).task(follow_tasks).wakeup_watermark(BUFFER_BYTES);
        let mut sampler = map_buffer(builder.build()?, BUFFER_BYTES)?;
        sampler.enable()?;
        let weigher = Weigher { period: period as f64, unsampled: 0.0 };
        Ok(Self { sampler, cpu: event.cpu, meter: Meter::new(event), weigher })
    }

    /// Empties the buffer into `task_events`, with the time of each.
    fn drain(&mut self, task_events: &mut Vec<(u64, Pid, TaskEvent)>) -> Coverage {
        // Read before the buffer, so that every period that is counted has had its sample.
        let counted = self.meter.advance(&mut self.sampler);
        let mut samples = Vec::new();
        while let Some(record) = self.sampler.next_record() {
            match record.parse_record() {
                Ok(Record::Sample(sample)) => {
                    samples.push((sample.time().unwrap_or(0), sample.pid().and_then(process).zip(sample.tid())))
                }
                Ok(other) => task_events.extend(life_event(&other).map(|(pid, it)| (record_time(&record), pid, it))),
                Err(_) => {}
            }
        }
        let Some(counted) = counted else { return Coverage::Uncounted };
        let Some(bytes) = self.weigher.bytes_per_sample(&counted, samples.len()) else { return Coverage::Silent };
        task_events.extend(samples.into_iter().filter_map(|(time, task)| {
            Some((time, task?.0, TaskEvent::Sample { bytes, thread: Pid(task?.1), cpu: self.cpu }))
        }));
        Coverage::Counted
    }
}

/// Shares a counter's count among its samples.
struct Weigher {
    period: f64,
    /// What was counted since the last drain that had a sample.
    unsampled: f64,
}

impl Weigher {
    /// A sample stands for a period, or for more where the count shows that others were lost.
    /// `None` if the counter gives no samples.
    fn bytes_per_sample(&mut self, counted: &Counted, samples: usize) -> Option<f64> {
        self.unsampled = if samples == 0 { self.unsampled + counted.count } else { 0.0 };
        let each = self.period.max((counted.count - self.period) / samples.max(1) as f64);
        (self.unsampled < MAX_SILENT_PERIODS * self.period).then_some(each * counted.bytes_per_count)
    }
}

/// Follows one counter from reading to reading.
struct Meter {
    bytes_per_count: f64,
    count: u64,
    enabled: Duration,
    running: Duration,
}

struct Counted {
    count: f64,
    /// Raised for the time in which other events had the counter.
    bytes_per_count: f64,
}

impl Meter {
    fn new(event: &FillEvent) -> Self {
        Self { bytes_per_count: event.bytes_per_count, count: 0, enabled: Duration::ZERO, running: Duration::ZERO }
    }

    fn advance(&mut self, counter: &mut Counter) -> Option<Counted> {
        let data = counter.read_full().ok()?;
        self.advance_to(data.count(), data.time_enabled()?, data.time_running()?)
    }

    /// `None` if it has had no turn on a counter since the last reading.
    fn advance_to(&mut self, count: u64, enabled: Duration, running: Duration) -> Option<Counted> {
        let last = std::mem::replace(self, Self { count, enabled, running, ..*self });
        let ran = running.checked_sub(last.running).filter(|ran| !ran.is_zero())?;
        let stretch = enabled.checked_sub(last.enabled)?.div_duration_f64(ran);
        Some(Counted { count: count.checked_sub(last.count)? as f64, bytes_per_count: self.bytes_per_count * stretch })
    }
}

/// The start, renaming or end of a process. Those of its other threads do not matter.
fn life_event(record: &Record) -> Option<(Pid, TaskEvent)> {
    let (pid, thread, task_event) = match record {
        Record::Fork(fork) => (fork.pid, fork.tid, TaskEvent::Fork { parent: Pid(fork.ppid) }),
        Record::Comm(comm) => (comm.pid, comm.tid, TaskEvent::Comm(String::from_utf8_lossy(&comm.comm).into_owned())),
        Record::Exit(exit) => (exit.pid, exit.tid, TaskEvent::Exit),
        _ => return None,
    };
    Some((process(pid).filter(|_| pid == thread)?, task_event))
}

#[cfg(test)]
mod tests;
