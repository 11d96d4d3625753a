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
use crate::sample::{Gap, Metric, Mode};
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

    /// Why figures of this report are missing.
    fn gaps(&self) -> impl Iterator<Item = &Gap> {
        use Metric::*;
        let all = self.during.layout.mode == Mode::All;
        self.during.gaps.iter().filter(move |gap| match gap.figure {
            Dram | DramWrites | Pmm | Hbm | Channels | Utilization | DramWatts => true,
            Verdict | Underfills | DirectoryUpdates => all,
            _ => false,
        })
    }
}
