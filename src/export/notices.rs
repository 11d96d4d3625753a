//! What a table has no place for: why its main figures are missing, and why they may be wrong.

use super::Causes;
use crate::model::{Frame, explain};
use crate::sample::{Caveat, Gap, Metric, Problem};

/// The figures that an output has notices about.
#[derive(Clone, Copy)]
pub struct Subjects {
    /// It is read for these, so it says why they are missing.
    pub main: &'static [Metric],
    /// It shows these too where they are known.
    pub others: &'static [Metric],
}

/// Gives one notice for each cause.
#[derive(Default)]
pub struct Notices {
    gaps: Causes,
    caveats: Causes,
    /// One cause often lies behind several figures.
    problems: Vec<Problem>,
}

impl Notices {
    /// The notices that this frame is the first to call for.
    pub fn new_in(&mut self, frame: &Frame, Subjects { main, others }: Subjects) -> Vec<String> {
        self.new_among(
            frame.gaps().filter(|gap| main.contains(&gap.figure)),
            frame.caveats().filter(|caveat| main.contains(&caveat.figure) || others.contains(&caveat.figure)),
        )
    }

    pub fn new_among<'a>(
        &mut self,
        gaps: impl IntoIterator<Item = &'a Gap>,
        caveats: impl IntoIterator<Item = &'a Caveat>,
    ) -> Vec<String> {
        let gaps: Vec<_> =
            gaps.into_iter().filter(|gap| self.gaps.insert(gap.figure, None, &gap.problem.reason)).collect();
        let mut notices = Vec::new();
        for Gap { problem, .. } in &gaps {
            if !self.problems.contains(problem) {
                self.problems.push(problem.clone());
                let caused = gaps.iter().filter(|gap| gap.problem == *problem);
                let titles: Vec<_> = caused.map(|gap| explain(gap.figure).title).collect();
                notices.push(format!("not measured ({}): {problem}", titles.join(", ")));
            }
        }
        let caveats =
            caveats.into_iter().filter(|caveat| self.caveats.insert(caveat.figure, caveat.socket, &caveat.text));
        notices.extend(caveats.map(|caveat| format!("warning ({}): {}", explain(caveat.figure).title, caveat.text)));
        notices.dedup();
        notices
    }
}
