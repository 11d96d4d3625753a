//! What a table has no place for: why its main figures are missing, and why they may be wrong.

use std::collections::HashSet;

use crate::machine::distinct;
use crate::model::{Frame, explain};
use crate::sample::{Caveat, Gap, Metric, Problem};
use crate::units::SocketId;

/// Gives each notice once, even if its wording changes from one interval to the next.
#[derive(Default)]
pub struct Notices {
    gaps: HashSet<(Metric, Option<SocketId>)>,
    caveats: HashSet<(Metric, Option<SocketId>)>,
    /// One cause often lies behind several figures and sockets.
    problems: Vec<Problem>,
}

impl Notices {
    /// The notices that this frame is the first to call for. Only the gaps of `figures` are told.
    pub fn new_in(&mut self, frame: &Frame, figures: &[Metric]) -> Vec<String> {
        self.new_among(frame.gaps().filter(|gap| figures.contains(&gap.figure)), frame.caveats())
    }

    pub fn new_among<'a>(
        &mut self,
        gaps: impl IntoIterator<Item = &'a Gap>,
        caveats: impl IntoIterator<Item = &'a Caveat>,
    ) -> Vec<String> {
        let gaps: Vec<_> = gaps.into_iter().filter(|gap| self.gaps.insert((gap.figure, gap.socket))).collect();
        let mut notices = Vec::new();
        for Gap { problem, .. } in &gaps {
            if !self.problems.contains(problem) {
                self.problems.push(problem.clone());
                let caused = gaps.iter().filter(|gap| gap.problem == *problem).map(|gap| gap.figure);
                let titles: Vec<_> = distinct(caused).into_iter().map(|figure| explain(figure).title).collect();
                notices.push(format!("not measured ({}): {problem}", titles.join(", ")));
            }
        }
        let caveats = caveats.into_iter().filter(|caveat| self.caveats.insert((caveat.figure, caveat.socket)));
        notices.extend(caveats.map(|caveat| format!("warning: {}", caveat.text)));
        notices.dedup();
        notices
    }
}
