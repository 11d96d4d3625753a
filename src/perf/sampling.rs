//! Samples of which task causes an event.
//!
//! The period is a fixed number of bytes, so an idle CPU is never interrupted, and the kernel has no
//! frequency to adjust on every tick. Nothing waits on the buffers: they are emptied when asked.

use std::io;
use std::time::Duration;

use perf_event::data::Record;
use perf_event::events::Raw;
use perf_event::{Builder, SampleFlag, Sampler};

use crate::host::Config;
use crate::units::{CpuId, Pid};

/// A core that streams 10 GB/s is interrupted about 300 times a second.
const BYTES_A_SAMPLE: f64 = 32e6;
/// Holds two seconds of a core that streams 20 GB/s.
const BUFFER_BYTES: usize = 32 << 10;

/// A core event that counts what one CPU fetches from memory. A CPU's events add up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FillEvent {
    pub cpu: CpuId,
    pub config: Config,
    pub bytes_per_count: f64,
}

/// What a process did.
#[derive(Clone, Debug, PartialEq)]
pub enum Deed {
    Fetched { bytes: f64 },
    Began { parent: Pid },
    Named(String),
    Ended,
}

pub struct Drained {
    /// In the order in which they happened.
    pub deeds: Vec<(Pid, Deed)>,
    /// False if the events got no counter, or count without sampling. No fetches then do not mean no traffic.
    pub working: bool,
}

pub struct FillSampler {
    streams: Vec<Stream>,
}

impl FillSampler {
    /// Opens every event or none, as a missing CPU would make its processes look idle.
    pub fn open(events: &[FillEvent]) -> io::Result<Self> {
        let mut followed = std::collections::HashSet::new();
        let open = |event: &FillEvent| match Stream::open(event, followed.insert(event.cpu)) {
            Err(offline) if offline.raw_os_error() == Some(libc::ENODEV) => None,
            opened => Some(opened),
        };
        Ok(Self { streams: events.iter().filter_map(open).collect::<io::Result<_>>()? })
    }

    /// Everything since the last call.
    pub fn drain(&mut self) -> Drained {
        let mut deeds = Vec::new();
        let sampled = self.streams.iter_mut().map(|stream| stream.drain(&mut deeds)).fold(false, |a, b| a | b);
        deeds.sort_by_key(|(time, ..)| *time);
        Drained {
            deeds: deeds.into_iter().map(|(_, pid, deed)| (pid, deed)).collect(),
            working: sampled || self.streams.first_mut().is_some_and(Stream::is_quiet),
        }
    }
}

/// One event on one CPU.
struct Stream {
    sampler: Sampler,
    period: u64,
    bytes_per_count: f64,
    last: Progress,
}

#[derive(Clone, Copy, Default)]
struct Progress {
    count: u64,
    enabled: Duration,
    running: Duration,
}

impl Stream {
    fn open(event: &FillEvent, follow_tasks: bool) -> io::Result<Self> {
        // Odd, so as not to fall into step with a loop over a round number of lines.
        let period = (BYTES_A_SAMPLE / event.bytes_per_count.abs()) as u64 | 1;
        let [config, config1, config2] = event.config.words;
        let mut builder = Builder::new(Raw::new(config).config1(config1).config2(config2));
        builder.attrs_mut().type_ = event.config.kind;
        builder.any_pid().one_cpu(event.cpu.0 as usize).exclude_kernel(false).exclude_hv(false);
        builder.sample_period(period).sample(SampleFlag::TID | SampleFlag::TIME).sample_id_all(true);
        builder.comm(follow_tasks).task(follow_tasks).wakeup_watermark(BUFFER_BYTES);
        let mut sampler = builder.build()?.sampled(BUFFER_BYTES)?;
        sampler.enable()?;
        Ok(Self { sampler, period, bytes_per_count: event.bytes_per_count, last: Progress::default() })
    }

    /// Adds the buffer's deeds, each with its time, and says whether it held a sample.
    fn drain(&mut self, deeds: &mut Vec<(u64, Pid, Deed)>) -> bool {
        let mut samples = Vec::new();
        while let Some(record) = self.sampler.next_record() {
            // With these sample flags, every kind of record ends in its time.
            let time = record.to_contiguous().last_chunk().map_or(0, |bytes| u64::from_ne_bytes(*bytes));
            match record.parse_record() {
                Ok(Record::Sample(sample)) => samples.push((time, sample.pid())),
                Ok(other) => deeds.extend(life_event(&other).map(|(pid, deed)| (time, pid, deed))),
                Err(_) => {}
            }
        }
        // Reading interrupts the CPU, so one without samples is left in peace.
        let progress = if samples.is_empty() { None } else { self.advance() };
        let Some(counts) = progress.and_then(|it| counts_a_sample(it, self.period, samples.len())) else {
            return false;
        };
        let fetched = Deed::Fetched { bytes: counts * self.bytes_per_count };
        deeds.extend(samples.into_iter().filter_map(|(time, pid)| Some((time, process(pid?)?, fetched.clone()))));
        true
    }

    /// Whether it has no samples for the plain reason that it counted too little.
    fn is_quiet(&mut self) -> bool {
        self.advance().is_some_and(|since| !since.running.is_zero() && since.count < 2 * self.period)
    }

    /// The progress since the last reading.
    fn advance(&mut self) -> Option<Progress> {
        let data = self.sampler.read_full().ok()?;
        let now = Progress { count: data.count(), enabled: data.time_enabled()?, running: data.time_running()? };
        let last = std::mem::replace(&mut self.last, now);
        Some(Progress {
            count: now.count.checked_sub(last.count)?,
            enabled: now.enabled.checked_sub(last.enabled)?,
            running: now.running.checked_sub(last.running)?,
        })
    }
}

/// What one sample stands for: a period, more if the count shows that samples were lost, and more again
/// for the time in which other events had the counter.
fn counts_a_sample(since: Progress, period: u64, samples: usize) -> Option<f64> {
    let (count, period, samples) = (since.count as f64, period as f64, samples as f64);
    let counted = period.clamp((count - period) / samples, (count + period) / samples);
    (!since.running.is_zero()).then(|| counted * since.enabled.div_duration_f64(since.running))
}

/// The kernel gives 0 for the idle task and for tasks outside our pid namespace, and -1 for one that is gone.
fn process(pid: u32) -> Option<Pid> {
    (pid != 0 && pid != u32::MAX).then_some(Pid(pid))
}

/// The start, renaming or end of a process. Those of its other threads do not matter.
fn life_event(record: &Record) -> Option<(Pid, Deed)> {
    let (pid, thread, deed) = match record {
        Record::Fork(fork) => (fork.pid, fork.tid, Deed::Began { parent: Pid(fork.ppid) }),
        Record::Comm(comm) => (comm.pid, comm.tid, Deed::Named(String::from_utf8_lossy(&comm.comm).into_owned())),
        Record::Exit(exit) => (exit.pid, exit.tid, Deed::Ended),
        _ => return None,
    };
    Some((process(pid).filter(|_| pid == thread)?, deed))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn weight(count: u64, running_ms: u64, samples: usize) -> Option<f64> {
        let since = Progress { count, enabled: Duration::from_secs(1), running: Duration::from_millis(running_ms) };
        counts_a_sample(since, 100, samples)
    }

    #[test]
    fn a_sample_stands_for_one_period() {
        assert_eq!(weight(1050, 1000, 10), Some(100.0));
        assert_eq!(weight(3, 1000, 1), Some(100.0));
    }

    #[test]
    fn lost_samples_and_time_off_the_counter_are_made_up_for() {
        assert_eq!(weight(4100, 1000, 10), Some(400.0));
        assert_eq!(weight(1000, 250, 10), Some(400.0));
        assert_eq!(weight(1000, 0, 10), None);
    }

    #[test]
    fn the_idle_task_and_the_dead_are_no_process() {
        assert_eq!([0, 1, u32::MAX].map(process), [None, Some(Pid(1)), None]);
    }
}
