//! A coarse picture of a stretch of a timeline, in bounded memory, filled in by a thread of its own.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::mpsc::{Receiver, SyncSender, sync_channel};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use anyhow::Result;

use super::Wake;
use super::scan::{Scan, Scanned};
use crate::model::VerdictKind;
use crate::timeline::Timeline;
use crate::units::{BytesPerSec, Nanoseconds, Share};

pub const MOST_BUCKETS: usize = 4096;
const MOST_MARKERS: usize = 4096;
const BATCH_SAMPLES: usize = 512;
const NEWS_PERIOD: Duration = Duration::from_millis(200);
/// A burst this high is saturated, though it is too short to change the verdict.
const SATURATED: Share = Share(0.9);

/// The highest of some frames, so that a spike survives any zoom.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Bucket {
    pub utilization: Option<Share>,
    pub rate: Option<BytesPerSec>,
    pub latency: Option<Nanoseconds>,
    pub saturated: bool,
    /// Time is missing here, or was not measured in the ordinary way.
    pub gap: bool,
    pub verdict_changed: bool,
}

fn higher<T: PartialOrd>(a: Option<T>, b: Option<T>) -> Option<T> {
    if b > a { b } else { a }
}

impl Bucket {
    fn of(Scanned { frame, verdict_changed, .. }: &Scanned) -> Self {
        let memories = || frame.sockets.iter().flat_map(|socket| &socket.memories);
        let sound = memories().filter(|memory| !memory.suspect);
        let utilization = sound.map(|memory| Some(memory.utilization?.value)).fold(None, higher);
        let mut verdicts = frame.sockets.iter().filter_map(|socket| socket.verdict.as_ref());
        Self {
            utilization,
            rate: frame.total.seen().map(|rate| rate.value).filter(|_| memories().all(|memory| !memory.suspect)),
            latency: frame.slowest_probe().map(|probe| probe.latency),
            saturated: utilization >= Some(SATURATED) || verdicts.any(|each| each.kind == VerdictKind::BandwidthBound),
            gap: frame.interrupted,
            verdict_changed: *verdict_changed,
        }
    }

    pub fn merge(self, other: Self) -> Self {
        Self {
            utilization: higher(self.utilization, other.utilization),
            rate: higher(self.rate, other.rate),
            latency: higher(self.latency, other.latency),
            saturated: self.saturated || other.saturated,
            gap: self.gap || other.gap,
            verdict_changed: self.verdict_changed || other.verdict_changed,
        }
    }
}

/// What has been read so far.
#[derive(Default)]
pub struct Findings {
    /// By the number of the first frame. Each spans [`Findings::width`] numbers.
    pub buckets: BTreeMap<u64, Bucket>,
    doublings: u32,
    /// The labels, by the frame that each marker points at.
    pub markers: BTreeMap<u64, String>,
    /// Every frame before this one has been read.
    pub reached: u64,
    pub failure: Option<String>,
}

impl Findings {
    pub fn width(&self) -> u64 {
        1 << self.doublings
    }

    pub fn add(&mut self, number: u64, bucket: Bucket) {
        self.merge_in(number, bucket);
        while self.buckets.len() > MOST_BUCKETS {
            self.doublings += 1;
            for (number, bucket) in std::mem::take(&mut self.buckets) {
                self.merge_in(number, bucket);
            }
        }
    }

    fn merge_in(&mut self, number: u64, bucket: Bucket) {
        let held = self.buckets.entry(number - number % self.width()).or_default();
        *held = held.merge(bucket);
    }

    /// The buckets that overlap `numbers`, each with its own.
    pub fn within(&self, numbers: Range<u64>) -> impl Iterator<Item = (Range<u64>, Bucket)> {
        let (width, end) = (self.width(), numbers.end.max(numbers.start));
        let buckets = self.buckets.range(numbers.start - numbers.start % width..end);
        buckets.map(move |(first, bucket)| (*first..first + width, *bucket))
    }

    /// Forgets what a ring has dropped.
    fn forget_before(&mut self, start: u64) {
        self.buckets = self.buckets.split_off(&(start - start % self.width()));
        self.markers = self.markers.split_off(&start);
    }
}

/// Dropping it ends the reading.
pub struct Survey {
    findings: Arc<Mutex<Findings>>,
    grown: SyncSender<()>,
}

fn lock(findings: &Mutex<Findings>) -> MutexGuard<'_, Findings> {
    findings.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Survey {
    pub fn start(timeline: Box<dyn Timeline>, numbers: Range<u64>, wake: Wake) -> Result<Self> {
        let findings = Arc::<Mutex<Findings>>::default();
        let (grown, growth) = sync_channel(1);
        let scan = Scan::starting_at(numbers.start);
        let mut reader = Reader { timeline, scan, end: numbers.end, findings: findings.clone(), wake };
        std::thread::Builder::new().name("survey".into()).spawn(move || {
            if let Err(error) = reader.run(&growth) {
                lock(&reader.findings).failure = Some(format!("{error:#}"));
                reader.wake.notify_one();
            }
        })?;
        Ok(Self { findings, grown })
    }

    /// Says that the timeline has more samples.
    pub fn read_on(&self) {
        // A full channel has said so already.
        let _ = self.grown.try_send(());
    }

    pub fn findings(&self) -> MutexGuard<'_, Findings> {
        lock(&self.findings)
    }
}

struct Reader {
    timeline: Box<dyn Timeline>,
    scan: Scan,
    end: u64,
    findings: Arc<Mutex<Findings>>,
    wake: Wake,
}

impl Reader {
    fn run(&mut self, growth: &Receiver<()>) -> Result<()> {
        loop {
            let range = self.timeline.range()?;
            lock(&self.findings).forget_before(range.start);
            let mut told = Instant::now();
            while self.read_batch(range.end)? {
                if Arc::strong_count(&self.findings) == 1 {
                    return Ok(());
                }
                if told.elapsed() >= NEWS_PERIOD {
                    self.wake.notify_one();
                    told = Instant::now();
                }
            }
            lock(&self.findings).reached = range.end;
            self.wake.notify_one();
            if growth.recv().is_err() {
                return Ok(());
            }
        }
    }

    /// Returns whether there may be more before `end`.
    fn read_batch(&mut self, end: u64) -> Result<bool> {
        let (mut buckets, mut markers) = (Vec::new(), Vec::new());
        let more = self.scan.run(&mut *self.timeline, end.min(self.end), BATCH_SAMPLES, |scanned| {
            buckets.push((scanned.number, Bucket::of(&scanned)));
            markers.extend(scanned.frame.markers.iter().map(|marker| (scanned.number, marker.clone())));
        })?;
        for (carrier, marker) in markers {
            // A marker rides in the sample after its label was typed, which may be long after its time.
            let number = self.timeline.find(marker.time)?.min(carrier);
            let mut findings = lock(&self.findings);
            if findings.markers.len() < MOST_MARKERS {
                findings.markers.insert(number, marker.text);
            }
        }
        let mut findings = lock(&self.findings);
        for (number, bucket) in buckets {
            findings.add(number, bucket);
            findings.reached = number + 1;
        }
        Ok(more)
    }
}
