//! Several hosts' recordings on one clock.

use std::ops::{ControlFlow, RangeInclusive};
use std::path::{Path, PathBuf};
use std::time::Duration;

use anyhow::{Context, Result, ensure};
use jiff::{SignedDuration, Timestamp};

use super::status::{HostStatus, State};
use crate::model::{Frame, FrameStream, HISTORY, LOOKBACK};
use crate::record::{plain_name, time_in_name};
use crate::replay::{Clock, When, sample_at};
use crate::sample::Origin;
use crate::timeline::Timeline;
use crate::units::show_rounded_duration;

/// A first sample may be this late, by the time that memtop takes to start.
const MIN_CLOCK_OFFSET: SignedDuration = SignedDuration::from_secs(10);

/// The folders of the hosts in a folder that `--hosts --record` wrote. `None` for any other path.
pub fn host_folders(path: &Path) -> Option<Vec<PathBuf>> {
    let mut folders: Vec<_> = entries(path).filter(|folder| has_recordings(folder)).collect();
    folders.sort();
    (!folders.is_empty() && !has_recordings(path)).then_some(folders)
}

/// Such a folder opens as one host's recording.
pub fn has_recordings(folder: &Path) -> bool {
    let is_recording = |path: &Path| plain_name(path).extension().is_some_and(|extension| extension == "mcap");
    entries(folder).any(|path| path.is_file() && is_recording(&path))
}

fn entries(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    folder.read_dir().into_iter().flatten().flatten().map(|entry| entry.path())
}

/// How far a host's clock was ahead. Its files are named by the clock of the machine that saved them. Any one that was
/// begun at the first sample will do, as an earlier one may be empty.
fn clock_offset(folder: &Path, first_sample: Timestamp) -> Option<SignedDuration> {
    let offsets: Vec<_> = entries(folder)
        .filter_map(|file| time_in_name(&file))
        .map(|saved| first_sample.duration_since(saved))
        .collect();
    offsets.iter().copied().max().filter(|_| offsets.iter().all(|offset| offset.abs() >= MIN_CLOCK_OFFSET))
}

pub struct HostRecording {
    pub name: String,
    pub timeline: Box<dyn Timeline>,
    pub span: RangeInclusive<Timestamp>,
    pub clock: Clock,
    /// The usual time between its samples.
    interval: Duration,
    clock_offset: Option<SignedDuration>,
    /// For the user, once.
    pub warnings: Vec<String>,
}

impl HostRecording {
    /// Without a `name`, it takes the one that was recorded, or else that of `path`.
    pub fn new(name: Option<String>, path: &Path, mut timeline: Box<dyn Timeline>) -> Result<Self> {
        // The span needs the end of a log that is still being converted.
        while timeline.progress().is_some() {
            std::thread::sleep(crate::timeline::POLL);
        }
        let (numbers, shown) = (timeline.range()?, path.display());
        let mut times = Vec::new();
        timeline.read(numbers.start, &mut |_, sample| {
            times.push(sample.time);
            if times.len() < 6 { ControlFlow::Continue(()) } else { ControlFlow::Break(()) }
        })?;
        let first = sample_at(&mut *timeline, numbers.start)?.with_context(|| format!("{shown} holds no sample"))?;
        let last = sample_at(&mut *timeline, numbers.end - 1)?.map_or(first.time, |last| last.time.max(first.time));
        let undated = matches!(first.layout.origin, Origin::Log { dated: false, .. });
        ensure!(!undated, "{shown} has no dates, so it cannot share a clock with other hosts; open it alone");
        let mut intervals: Vec<_> = times.windows(2).map(|pair| pair[1].duration_since(pair[0])).collect();
        intervals.sort();
        let interval = intervals.get(intervals.len().saturating_sub(1) / 2).map(|middle| middle.unsigned_abs());
        let name = name.or(first.layout.machine.host.clone()).unwrap_or_else(|| shown.to_string());
        let clock_offset = clock_offset(path, first.time);
        let warning = clock_offset.map(|offset| {
            let way = if offset.is_positive() { "ahead" } else { "behind" };
            format!(
                "the clock of {name} was {} {way}, and so are its times",
                show_rounded_duration(offset.unsigned_abs())
            )
        });
        Ok(Self {
            name,
            clock_offset,
            warnings: warning.into_iter().collect(),
            timeline,
            span: first.time..=last,
            clock: Clock::of(&first.layout),
            interval: interval.filter(|it| !it.is_zero()).unwrap_or(Duration::from_secs(1)),
        })
    }

    pub fn take_warnings(&mut self) -> Vec<String> {
        [std::mem::take(&mut self.warnings), self.timeline.take_warnings()].concat()
    }

    /// From the first sample of any to the last.
    pub fn span_of_all(all: &[Self]) -> RangeInclusive<Timestamp> {
        let start = all.iter().map(|host| *host.span.start()).min().unwrap_or_default();
        start..=all.iter().map(|host| *host.span.end()).max().unwrap_or(start)
    }
}

/// A host's position in its recording.
#[derive(Default)]
struct Position {
    stream: FrameStream,
    /// Its frame is the first that ends at or after the time, or else the last of all.
    status: HostStatus,
}

pub struct RecordedHosts {
    recordings: Vec<HostRecording>,
    positions: Vec<Position>,
    time: Timestamp,
}

impl RecordedHosts {
    /// Starts at the end of the first interval. There must be a recording.
    pub fn new(recordings: Vec<HostRecording>) -> Result<Self> {
        let positions = recordings.iter().map(|_| Position::default()).collect();
        let mut hosts = Self { recordings, positions, time: Timestamp::MAX };
        hosts.seek(*hosts.span().start() + hosts.interval())?;
        Ok(hosts)
    }

    pub fn time(&self) -> Timestamp {
        self.time
    }

    pub fn span(&self) -> RangeInclusive<Timestamp> {
        HostRecording::span_of_all(&self.recordings)
    }

    /// Times are shown and typed in the zone of the first host.
    pub fn clock(&self) -> &Clock {
        &self.recordings[0].clock
    }

    /// The shortest of the hosts'.
    pub fn interval(&self) -> Duration {
        self.recordings.iter().map(|host| host.interval).min().unwrap_or_default()
    }

    /// `+` and `-` count from the present time or, `from_ends`, from the start and from the end.
    pub fn jump(&mut self, when: &When, from_ends: bool) -> Result<()> {
        let span = self.span();
        let origins = if from_ends { [*span.start(), *span.end()] } else { [self.time; 2] };
        self.seek(when.resolve(&span, origins, self.clock()).map_err(anyhow::Error::msg)?)
    }

    /// Goes to `time`, or to the nearer end of the recordings.
    pub fn seek(&mut self, time: Timestamp) -> Result<()> {
        let (start, end) = self.span().into_inner();
        let before = std::mem::replace(&mut self.time, time.clamp(start, end));
        for (recording, position) in self.recordings.iter_mut().zip(&mut self.positions) {
            let ahead = Duration::try_from(self.time.duration_since(before)).ok();
            let mut goal = 0;
            if ahead.is_none_or(|ahead| ahead > recording.interval.saturating_mul(LOOKBACK as u32)) {
                goal = recording.timeline.find(self.time)?;
                *position = Position { stream: FrameStream::exact_from(goal), ..Position::default() };
            }
            position.read_to(self.time, goal, recording)?;
        }
        Ok(())
    }

    pub fn statuses(&self) -> Vec<HostStatus> {
        self.recordings.iter().zip(&self.positions).map(|(recording, it)| it.status_at(self.time, recording)).collect()
    }

    pub fn open(&self, index: usize) -> Result<Box<dyn Timeline>> {
        self.recordings[index].timeline.reopen()
    }

    pub fn take_warnings(&mut self) -> Vec<String> {
        self.recordings.iter_mut().flat_map(HostRecording::take_warnings).collect()
    }
}

impl Position {
    /// `goal` is the number of the sample at `time`, where that is known. Frames too old to affect it are derived in part.
    fn read_to(&mut self, time: Timestamp, goal: u64, recording: &mut HostRecording) -> Result<()> {
        let has_reached = |status: &HostStatus| status.frame.as_ref().is_some_and(|frame| frame.time >= time);
        if has_reached(&self.status) {
            return Ok(());
        }
        let Self { stream, status } = self;
        recording.timeline.read(stream.next(), &mut |number, sample| {
            let is_far = number + HISTORY < goal;
            let frame = if is_far { stream.push_for_charts(number, sample) } else { stream.push(number, sample) };
            frame.into_iter().for_each(|frame| status.push(frame, recording.interval));
            if has_reached(status) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        })
    }

    fn status_at(&self, time: Timestamp, recording: &HostRecording) -> HostStatus {
        // Hosts do not sample at the same instants, so a frame stands for up to an interval beyond a recording's ends.
        let reach = |end: Timestamp| end.duration_since(time).unsigned_abs() <= recording.interval;
        let covers = |frame: &Frame| match frame.time < time {
            true => reach(frame.time),
            false => !frame.interrupted && (time >= *recording.span.start() || reach(*recording.span.start())),
        };
        let mut status = self.status.clone();
        status.name.clone_from(&recording.name);
        status.clock_offset = recording.clock_offset.map(|offset| offset.as_secs_f64().round());
        if !status.frame().is_some_and(covers) {
            status.state = State::NotRecorded;
        }
        status
    }
}
