//! What each named phase of a run adds up to, over all its visits.

use std::sync::Arc;
use std::time::Duration;

use super::headlines::Headlines;
use super::summary::Summary;
use crate::model::Frame;
use crate::sample::Stage;

/// Further names are summed as one.
const MAX_PHASES: usize = 64;
const OTHERS: &str = "(other phases)";

#[derive(Default)]
pub struct Phases {
    /// In the order of their first visits.
    pub all: Vec<Phase>,
    last: Option<Stage>,
}

pub struct Phase {
    pub name: Arc<str>,
    pub count: u64,
    pub summary: Summary,
    /// Of its intervals one by one, as smoothing would carry a verdict over from the phase before.
    pub headlines: Headlines,
}

impl Phases {
    /// Intervals under `shortest` are too noisy for a rate or a verdict.
    pub fn push(&mut self, frame: &Frame, shortest: Duration) {
        let is_new_visit = std::mem::replace(&mut self.last, frame.stage.clone()) != frame.stage;
        let Some(name) = frame.phase() else { return };
        let position = |name: &str| self.all.iter().position(|phase| *phase.name == *name);
        let name = if self.all.len() >= MAX_PHASES && position(name).is_none() { OTHERS } else { name };
        let at = position(name).unwrap_or(self.all.len());
        if at == self.all.len() {
            let summary = Summary::with_shortest_interval(shortest);
            self.all.push(Phase { name: name.into(), count: 0, summary, headlines: Headlines::default() });
        }
        let phase = &mut self.all[at];
        phase.count += u64::from(is_new_visit);
        phase.summary.push(frame);
        if let Some(own) = frame.unsmoothed.as_ref().filter(|_| phase.summary.is_rated(frame) && !frame.interrupted) {
            phase.headlines.add(own, frame);
        }
    }
}
