//! What a report needs of a recording or of a command's run, in bounded memory.

use std::ops::ControlFlow;
use std::time::Duration;

use anyhow::{Result, ensure};

use super::pipeline::pipeline;
use super::run::Run;
use super::stretches::Busiest;
use crate::aggregate::history::Trace;
use crate::aggregate::phases::Phases;
use crate::aggregate::{MIN_RATED_INTERVAL, RowSummary, Summary};
use crate::export::Object;
use crate::figures::fields::{BANDWIDTH, DRAM_JOULES, NEAR_PEAK_TIME, WRITE_BYTES};
use crate::figures::{Field, Number};
use crate::machine::Tier;
use crate::marks::MAX_MARKS_PER_SECOND;
use crate::model::{Frame, FrameStream};
use crate::replay::Clock;
use crate::sample::{Caveat, Gap, Marker, Metric, Mode, Place, RunEnd};
use crate::text::counted;
use crate::timeline::{Timeline, read_through};
use crate::units::{BytesPerSec, SocketId, show_rounded_duration};

const MAX_MARKERS: usize = 20;
const MAX_LATENESS: Duration = Duration::from_millis(500);
pub const MAX_RUNS: usize = 1000;
/// The background is busy from this share of a run's traffic, unless it is no more than an idle machine moves.
const BUSY_BACKGROUND: f64 = 0.1;
const QUIET_MEMORY: BytesPerSec = BytesPerSec(1e9);

#[derive(Default)]
pub struct Digest {
    /// The file's, or the command.
    pub name: String,
    pub summary: Summary,
    pub run: Option<Run>,
    /// How the command ended, in a recording of one too.
    pub end: Option<RunEnd>,
    /// The JSON of every run, where there were several. This digest is then that of the median time.
    pub(super) repeats: Vec<Object>,
    pub(super) phases: Phases,
    pub(super) trace: Trace,
    pub(super) busiest: Busiest,
    /// The first few, and how many there are.
    pub(super) markers: (Vec<Marker>, usize),
    /// About the file: a cut, damage, or a log's oddities.
    pub warnings: Vec<String>,
}

impl Digest {
    /// Intervals under `shortest` stay out of percentiles, maxima and charts.
    pub fn new(name: String, shortest: Duration) -> Self {
        Self { name, summary: Summary::with_shortest_interval(shortest), ..Self::default() }
    }

    #[cfg(test)]
    pub fn read(name: String, timeline: &mut dyn Timeline) -> Result<Self> {
        Self::read_from(name, timeline, 0, true)
    }

    /// Of the frames from number `first` on. Of a recording of `memtop run`, it takes only the command's own time.
    pub fn read_from(name: String, timeline: &mut dyn Timeline, first: u64, with_names: bool) -> Result<Self> {
        let new = || Self::new(name.clone(), MIN_RATED_INTERVAL);
        let (mut outside, mut runs, mut stream, mut warnings) =
            (new(), Vec::<Self>::new(), FrameStream::default(), Vec::new());
        let derive = |send: &mut dyn FnMut((u64, Frame))| {
            let mut visit = |number, sample| {
                stream.push(number, sample).filter(|_| number >= first).into_iter().for_each(|it| send((number, it)));
                ControlFlow::Continue(())
            };
            read_through(timeline, &mut visit, &mut |warning| warnings.push(warning))
        };
        let (mut begins_in_a_run, mut last_markers) = (None, Vec::new());
        pipeline(derive, |(number, frame)| {
            begins_in_a_run.get_or_insert(frame.stage.is_some());
            if frame.stage.is_some() && runs.len() < MAX_RUNS && runs.last().is_none_or(|run| run.end.is_some()) {
                // The marker that names the command ends the interval before its first.
                runs.push(Self { markers: (last_markers.clone(), last_markers.len()), ..new() });
            }
            last_markers = frame.markers.iter().take(MAX_MARKERS).cloned().collect();
            let run = runs.last_mut().filter(|run| run.end.is_none() && frame.stage.is_some());
            run.unwrap_or(&mut outside).push(*number, frame);
        })?;
        // A run whose start is cut off, or which was cut short, has no time of its own.
        if let Some(cut) = runs.first_mut().filter(|_| begins_in_a_run == Some(true) && first > 0) {
            cut.end = None;
        }
        runs.iter_mut().filter(|_| !with_names).for_each(Self::remove_names);
        let whole: Vec<_> = runs.extract_if(.., |run| run.end.is_some()).collect();
        let left_out = runs.len() - usize::from(whole.is_empty() && !runs.is_empty());
        warnings.extend(
            (left_out > 0).then(|| format!("it leaves out {}, of which it has only a part", counted(left_out, "run"))),
        );
        let mut digest = Self::of_runs(whole).or(runs.pop()).unwrap_or(outside);
        let why = warnings.first().map_or("record for longer", String::as_str);
        ensure!(!digest.summary.elapsed.is_zero(), "{} holds no whole interval: {why}", digest.name);
        digest.warnings.extend(warnings);
        digest.busiest = Busiest::find(timeline, &digest.trace)?;
        if !with_names {
            digest.remove_names();
        }
        Ok(digest)
    }

    /// The run of the median time, or the last if that failed, with the results of all.
    pub fn of_runs(mut runs: Vec<Self>) -> Option<Self> {
        let repeats = if runs.len() > 1 { runs.iter().map(Self::json).collect() } else { Vec::new() };
        let overlapped = runs.iter().any(|run| run.end.as_ref().is_some_and(|end| end.overlapped));
        let disturbed = runs.iter().filter_map(Self::disturbance).collect::<Vec<_>>();
        let count = runs.len();
        if runs.last()?.end.as_ref().is_none_or(|end| end.exit_code == 0) {
            runs.sort_by_key(Self::elapsed);
            runs.truncate(count.div_ceil(2));
        }
        let mut digest = Self { repeats, ..runs.pop()? };
        digest.end.iter_mut().for_each(|end| end.overlapped = overlapped);
        if let Some(first) = disturbed.first().filter(|_| count > 1) {
            digest.warnings.push(format!(
                "the background was busy in {} of {count} runs: {first}; repeat on a quiet machine",
                disturbed.len()
            ));
        }
        Some(digest)
    }

    /// What else went on during a run.
    fn disturbance(&self) -> Option<String> {
        let cpus = self.run.as_ref()?.other_cpus.map(|cpus| format!("other programs used {cpus:.1} CPUs"));
        self.busy_background(BUSY_BACKGROUND).or(cpus)
    }

    /// The traffic before a run, in words, if it is above this share of the run's.
    pub(super) fn busy_background(&self, share: f64) -> Option<String> {
        let machine = self.summary.row(Place::Machine)?;
        let (before, during) = (self.background(machine)?.moved().per_second()?, machine.moved().per_second()?);
        (before.value > (share * during.value).max(QUIET_MEMORY.0))
            .then(|| format!("memory moved {} before the start", BANDWIDTH.unit.shown(Some(before))))
    }

    pub fn push(&mut self, number: u64, frame: &Frame) {
        self.summary.push(frame);
        self.phases.push(frame, self.summary.shortest);
        self.end.clone_from(&frame.run_end);
        if self.summary.is_rated(frame) {
            self.trace.push(number, frame);
        }
        let (kept, count) = &mut self.markers;
        kept.extend(frame.markers.iter().take(MAX_MARKERS - kept.len()).cloned());
        *count += frame.markers.len();
    }

    /// Markers count as names, since those of `memtop run` hold the command's.
    pub(super) fn has_names(&self) -> bool {
        let has_processes = self.busiest.stretches.iter().any(|stretch| !stretch.processes.is_empty());
        self.run.is_some() || !self.markers.0.is_empty() || !self.phases.all.is_empty() || has_processes
    }

    pub(super) fn remove_names(&mut self) {
        (self.markers, self.phases) = Default::default();
        self.busiest.stretches.iter_mut().for_each(|stretch| stretch.processes.clear());
    }

    pub(super) fn clock(&self) -> Clock {
        Clock::of(&self.summary.layout)
    }

    pub(super) fn elapsed(&self) -> Duration {
        self.run
            .as_ref()
            .map(|run| run.elapsed)
            .or(self.end.as_ref().map(|end| end.elapsed))
            .unwrap_or(self.summary.elapsed)
    }

    /// The same row, before the command started.
    pub(super) fn background(&self, row: &RowSummary) -> Option<&RowSummary> {
        self.run.as_ref()?.background.row(row.place)
    }

    /// The tiers that have any traffic figure, but for those that are unused.
    pub(super) fn tiers(&self) -> impl Iterator<Item = (Option<SocketId>, Tier, &RowSummary)> {
        self.summary
            .tiers()
            .filter(|(.., row)| row.moved().sum.or(row.total(WRITE_BYTES).sum).is_some() && !is_unused(row))
    }

    /// Why figures that a reader would look for are missing or incomplete.
    pub(super) fn gaps(&self) -> impl Iterator<Item = &Gap> {
        self.summary.gaps.iter().filter(|gap| {
            let mut sockets = self.summary.verdicts.keys().filter(|id| gap.socket.is_none() || gap.socket == **id);
            sockets.any(|id| self.lacks(*id, gap.figure))
        })
    }

    fn lacks(&self, socket: Option<SocketId>, metric: Metric) -> bool {
        let memory = self.summary.row(Place::Memory(socket, metric.tier().unwrap_or(Tier::Dram)));
        let is_short =
            |row: Option<&RowSummary>, field: Field| row.is_some_and(|row| !row.total(field).uncovered.is_zero());
        match metric {
            Metric::Dram | Metric::Pmm | Metric::Hbm | Metric::Cxl => {
                memory.is_some_and(|row| !row.moved().uncovered.is_zero())
            }
            // Without any bandwidth, the reason for that stands for what follows from it.
            Metric::DramWrites | Metric::Utilization | Metric::Verdict if self.tiers().next().is_none() => false,
            Metric::DramWrites => is_short(memory, WRITE_BYTES),
            Metric::Utilization => memory.and_then(near_peak).is_none(),
            Metric::DramWatts => is_short(self.summary.row(Place::Socket(socket)), DRAM_JOULES),
            Metric::Verdict => {
                let has_headline = self.summary.headlines.main().is_some_and(|main| main.headline.verdict.is_some());
                let is_alone = self.summary.verdicts.len() == 1;
                self.summary.layout.mode > Mode::Basic
                    && self.summary.verdicts[&socket].times.is_empty()
                    && !(has_headline && is_alone)
            }
            _ => false,
        }
    }

    /// What went wrong around a run, whatever was counted.
    pub(super) fn run_warnings(&self) -> Vec<Caveat> {
        let Some(end) = &self.end else { return Vec::new() };
        let late = self.summary.elapsed.saturating_sub(end.elapsed);
        let texts = [
            end.overlapped.then(|| {
                "another `memtop run` overlapped this one. Each counts the whole machine, so never add them up; \
                wrap the whole job instead, as in `memtop run -- mpirun ./solver`"
                    .to_owned()
            }),
            (end.dropped_marks > 0).then(|| {
                format!(
                    "{} came faster than {MAX_MARKS_PER_SECOND} a second and were dropped; mark longer phases",
                    counted(end.dropped_marks as usize, "mark")
                )
            }),
            (late > MAX_LATENESS).then(|| {
                format!(
                    "memtop was held up, so bytes and joules also cover {} around the command",
                    show_rounded_duration(late)
                )
            }),
        ];
        texts.into_iter().flatten().map(|text| Caveat::new(Metric::Dram, None, text)).collect()
    }

    /// Why the figures that the summary has may be wrong.
    pub(super) fn caveats(&self) -> impl Iterator<Item = &Caveat> {
        let is_known = |row: &RowSummary, field: Field| row.total(field).sum.is_some();
        self.summary.caveats.iter().filter(move |caveat| match caveat.figure {
            Metric::Processes => {
                let counts_command = self.run.as_ref().is_some_and(|run| run.read_bytes.is_some());
                counts_command || self.busiest.stretches.iter().any(|stretch| stretch.attributed)
            }
            Metric::Verdict => self.summary.verdicts.values().any(|verdicts| !verdicts.times.is_empty()),
            Metric::Channels => self.tiers().any(|(.., row)| is_known(row, BANDWIDTH)),
            metric => (self.summary.rows(|_| true))
                .any(|row| row.fields().any(|field| field.measurements.contains(&metric) && is_known(row, field))),
        })
    }
}

/// A tier's time near its peak, as a share of the time for which that is known.
pub fn near_peak(tier: &RowSummary) -> Option<Number> {
    tier.mean(NEAR_PEAK_TIME)
}

/// A further tier that carried nothing gets a note, and not rows and charts of zeros.
pub fn is_unused(row: &RowSummary) -> bool {
    row.place.tier() != Some(Tier::Dram) && row.moved().sum.is_some_and(|sum| sum.value == 0.0)
}
