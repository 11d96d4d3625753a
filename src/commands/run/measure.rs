//! Runs the command once, between two readings of the counters.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use anyhow::Result;

use super::child::{Ended, Launch};
use super::overlap::Presence;
use super::sums::Sums;
use crate::collect::{Sampler, StageChange};
use crate::host::{CpuTime, Root};
use crate::inspect::Inspector;
use crate::marks::MarkPipe;
use crate::model::Opened;
use crate::perf::CommandFills;
use crate::report::{Digest, Run};
use crate::sample::{Inspection, RunEnd, Stage};

/// How long the machine is watched before the command starts.
const BACKGROUND: Duration = Duration::from_millis(200);
/// How often samples are added up: well within what the ring holds at the shortest interval and the most marks.
const SUMMING_PERIOD: Duration = Duration::from_millis(500);

pub struct Bench<'a> {
    pub sampler: &'a Sampler,
    pub launch: Launch,
    /// `None` if it could not be made.
    pub marks: Option<MarkPipe>,
    pub presence: Presence,
    pub command: Vec<String>,
    /// Intervals that are cut shorter than this, by a mark or the command's end, are too brief for a sound rate.
    pub shortest: Duration,
    pub counts_cores: bool,
    pub hot: bool,
}

impl Bench<'_> {
    /// A run that counts for nothing. Its marks go nowhere.
    pub fn warm_up(&mut self) -> Result<io::Result<Ended>> {
        let Self { sampler, launch, marks, .. } = self;
        std::thread::scope(|scope| {
            let stop = marks.as_ref().map(|marks| marks.listen(scope, |_, _| {})).transpose()?;
            let ended = launch.run(&mut || {}, &mut || {}, SUMMING_PERIOD);
            stop.map(|stop| stop());
            // The interval under way would take this run's traffic into the next one's background.
            sampler.change_stage(StageChange { next: None, marker: None, run_end: None }, true);
            ended
        })
    }

    /// The inner error is why the command could not start.
    pub fn measure(&mut self, run: u32, once_started: &mut dyn FnMut()) -> Result<io::Result<Digest>> {
        let Self { sampler, launch, marks, presence, command, .. } = self;
        let mut sums = Sums::new(command.join(" "), self.shortest, sampler.ring());
        std::thread::sleep(BACKGROUND);
        // Where this is refused, so are the other core counters, and the report says why.
        let fills = CommandFills::open(if self.counts_cores { sampler.fills() } else { &[] });
        let inspector = self.hot.then(|| Inspector::of_children(sampler.profiles())).transpose()?;
        sampler.change_query(|query| query.open = inspector.as_ref().map(Inspector::feed));

        let (mut stage, mut overlapped) = (Stage { run, ..Stage::default() }, presence.has_company());
        let cpu_before = CpuTime::read(&Root::system());
        let marker = Some(format!("{} starts", command[0]));
        sampler.change_stage(StageChange { next: Some(stage.clone()), marker, run_end: None }, true);
        let begin_phase = |phase: Option<Arc<str>>, wait| {
            let marker = phase.as_deref().map(str::to_owned);
            stage = Stage { run, phase, marks: stage.marks.wrapping_add(1) };
            sampler.change_stage(StageChange { next: Some(stage.clone()), marker, run_end: None }, wait);
        };
        let (ended, dropped_marks) = std::thread::scope(|scope| -> Result<_> {
            let stop = marks.as_ref().map(|marks| marks.listen(scope, begin_phase)).transpose()?;
            let mut meanwhile = || {
                overlapped |= presence.has_company();
                sums.catch_up(sampler.ring());
            };
            let ended = launch.run(once_started, &mut meanwhile, SUMMING_PERIOD);
            let dropped = stop.map_or(0, |stop| stop());
            Ok((ended?, dropped))
        })?;
        let run_end = ended.as_ref().ok().map(|ended| RunEnd {
            elapsed: ended.elapsed,
            exit_code: ended.exit_code(),
            dropped_marks,
            overlapped: overlapped || presence.has_company(),
        });
        sampler.change_stage(StageChange { next: None, marker: Some(format!("{} ends", command[0])), run_end }, true);
        let Ended { status, usage, elapsed } = match ended {
            Ok(ended) => ended,
            Err(error) => return Ok(Err(error)),
        };
        let other_cpus = CpuTime::read(&Root::system())
            .zip(cpu_before)
            .and_then(|(now, before)| now.busy_others(before, usage.cpu()));
        sums.catch_up(sampler.ring());
        let hot = inspector.and_then(Inspector::finish).map(|inspection| {
            let inspection = Inspection { window: elapsed, ..inspection };
            Opened::of(inspection.into(), &sums.during.summary.layout.machine, |cpu| sums.remote_share(cpu))
        });
        let (command, read_bytes) = (command.clone(), fills.ok().and_then(|mut fills| fills.bytes()));
        sums.during.run =
            Some(Run { command, status, elapsed, usage, read_bytes, hot, other_cpus, background: sums.background });
        Ok(Ok(sums.during))
    }
}
