//! What the marks mean, and why figures are missing or may be wrong.

use super::digest::is_unused;
use super::stretches::Stretch;
use super::table::{capitalised, length, listed, memory_name};
use super::{Digest, Report};
use crate::export::Notices;
use crate::report::Flow;
use crate::sample::Metric;

/// The figures whose absence a reader of the report would wonder at.
const EXPECTED: [Metric; 5] =
    [Metric::Dram, Metric::DramWrites, Metric::Utilization, Metric::DramWatts, Metric::Verdict];

impl Report {
    pub(super) fn notes(&self) -> Vec<String> {
        let sides: Vec<_> = self.sides().into_iter().map(|(side, digest)| (side, notes(digest))).collect();
        let mut all = Vec::new();
        for (side, note) in sides.iter().flat_map(|(side, notes)| notes.iter().map(move |note| (side, note))) {
            let of_one = side.filter(|_| !sides.iter().all(|(_, notes)| notes.contains(note)));
            let note = capitalised(&of_one.map_or_else(|| note.clone(), |side| format!("{side}: {note}")));
            let note = format!("{}.", note.trim_end_matches('.'));
            if !all.contains(&note) {
                all.push(note);
            }
        }
        all
    }
}

fn notes(digest: &Digest) -> Vec<String> {
    let summary = &digest.summary;
    let flows = || digest.memories().map(|(_, memory)| &memory.flow);
    let mut notes = Vec::new();
    let busy_estimate = |stretch: &Stretch| stretch.attributed || stretch.moved.sum.is_some_and(|sum| sum.estimated);
    if flows().any(Flow::is_estimated) || digest.busiest.stretches.iter().any(busy_estimate) {
        notes.push("~ marks an estimate: its counter was shared, or the figure is inferred".to_owned());
    }
    let joules = summary.sockets.iter().flat_map(|socket| [socket.dram_joules, socket.package_joules]);
    let bytes = flows().flat_map(|flow| [flow.read, flow.write, flow.total]);
    let missed = (bytes.map(|total| total.sum.and(Some(total.uncovered))))
        .chain(joules.map(|total| total.sum.and(Some(total.uncovered))));
    if let Some(time) = missed.flatten().max().filter(|time| !time.is_zero()) {
        notes.push(format!(
            "> marks a total that lacks up to {}. Rates are over the time that is covered",
            length(time)
        ));
    }
    if flows().any(Flow::is_reads_only) {
        notes.push("where writes are unknown, rates are of reads alone".to_owned());
    }
    if let Some(time) = flows().map(|flow| flow.suspect).max().filter(|time| !time.is_zero()) {
        notes.push(format!("{} of rates above what the wires carry count in totals and means only", length(time)));
    }
    if digest.memories().any(|(_, memory)| memory.peak.is_some_and(|peak| peak.at_mix.is_some())) {
        notes.push(
            "a peak is given at its best read:write mix, but time near peak goes by each interval's mix".to_owned(),
        );
    }
    if !summary.interrupted.is_zero() {
        notes.push(format!(
            "sampling was interrupted for {}, which p95, highest and verdicts leave out",
            length(summary.interrupted)
        ));
    }
    let unused: Vec<_> = (summary.sockets.iter())
        .flat_map(|socket| {
            socket.memories.iter().filter(|each| is_unused(each)).map(|each| memory_name(socket.id, each.tier))
        })
        .collect();
    if !unused.is_empty() {
        notes.push(format!("no traffic was counted on {}", listed(unused)));
    }
    let wanted = summary.gaps.iter().filter(|gap| EXPECTED.contains(&gap.figure) && !is_shown(digest, gap.figure));
    notes.extend(Notices::default().new_among(wanted, &summary.caveats));
    // The prefix keeps a file's name from the start of the sentence, where it would get a capital.
    notes.extend(digest.warnings.iter().map(|warning| format!("warning: {warning}")));
    notes
}

/// Whether the figure is there for every socket. DRAM must be there for all the time, too.
fn is_shown(digest: &Digest, figure: Metric) -> bool {
    digest.summary.sockets.iter().all(|socket| {
        let Some(dram) = socket.memories.first() else { return false };
        match figure {
            Metric::Dram => dram.flow.seen().uncovered.is_zero(),
            Metric::DramWrites => dram.flow.write.sum.is_some(),
            Metric::Utilization => dram.near_peak.is_some(),
            Metric::DramWatts => socket.dram_joules.sum.is_some(),
            _ => !socket.verdicts.is_empty(),
        }
    })
}
