//! The report of `memtop run`: what the machine moved while one command ran.

mod json;
#[cfg(test)]
mod tests;
mod text;

use std::os::unix::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use super::{MemorySummary, SocketSummary, Summary};
use crate::machine::Tier;
use crate::model::Known;
use crate::sample::{Caveat, Gap, Metric, Mode};
use crate::units::Watts;

pub struct CommandReport {
    pub command: Vec<String>,
    pub status: ExitStatus,
    /// From the command's start to its end.
    pub elapsed: Duration,
    pub during: Summary,
    /// The moments before the start.
    pub background: Summary,
}

impl CommandReport {
    /// As a shell gives it: 128 and the number, for a signal.
    pub fn exit_code(&self) -> u8 {
        self.status.code().or(self.status.signal().map(|signal| 128 + signal)).map_or(1, |code| code as u8)
    }

    fn background_of(&self, socket: &SocketSummary, tier: Tier) -> Option<&MemorySummary> {
        self.background.socket(socket.id)?.memory(tier)
    }

    fn background_watts(&self, socket: &SocketSummary) -> Known<Watts> {
        self.background.socket(socket.id)?.dram_joules.per_second()
    }

    /// Why figures of this report are missing or incomplete.
    fn gaps(&self) -> impl Iterator<Item = &Gap> {
        self.during.gaps.iter().filter(|gap| {
            let mut concerned = self.during.sockets.iter().filter(|each| gap.socket.is_none() || gap.socket == each.id);
            concerned.any(|socket| self.lacks(socket, gap.figure))
        })
    }

    /// Why figures of this report may be wrong.
    fn caveats(&self) -> impl Iterator<Item = &Caveat> {
        use Metric::*;
        let shown = [
            Dram,
            DramWrites,
            Pmm,
            Hbm,
            Channels,
            Utilization,
            DramWatts,
            PackageWatts,
            Underfills,
            DirectoryUpdates,
            Verdict,
            Probe,
        ];
        self.during.caveats.iter().filter(move |caveat| shown.contains(&caveat.figure))
    }

    fn lacks(&self, socket: &SocketSummary, figure: Metric) -> bool {
        let all = self.during.layout.mode == Mode::All;
        let Some(dram) = socket.memory(Tier::Dram) else { return true };
        let short = |tier| socket.memory(tier).is_some_and(|memory| !memory.flow.seen().uncovered.is_zero());
        match figure {
            Metric::Dram => short(Tier::Dram),
            Metric::Pmm => short(Tier::Pmm),
            Metric::Hbm => short(Tier::Hbm),
            Metric::DramWrites => !dram.flow.write.uncovered.is_zero(),
            Metric::Channels => dram.channels.is_empty(),
            Metric::Utilization => dram.near_peak.is_none(),
            Metric::DramWatts => !socket.dram_joules.uncovered.is_zero(),
            Metric::Verdict => all && socket.verdicts.is_empty(),
            Metric::Underfills => all && !dram.underfills.uncovered.is_zero(),
            Metric::DirectoryUpdates => all && !socket.directory_updates.uncovered.is_zero(),
            _ => false,
        }
    }
}
