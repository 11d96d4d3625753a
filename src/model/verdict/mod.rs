//! Whether memory is what holds a socket back. The rules are explained in docs/verdicts.md.

mod advice;
mod cores;
mod links;
mod rules;
mod steady;
mod testable;

use std::time::Duration;

pub use rules::{busiest, is_channel_saturated, is_saturated, judge, load, near_peak_share};
pub use steady::steady;
pub use testable::testable;

use super::{Known, Verdict, VerdictKind};
use crate::sample::Problem;
use crate::units::Unit;

fn at_least<T: Unit>(figure: Known<T>, level: f64) -> bool {
    figure.is_some_and(|figure| figure.get() >= level)
}

fn below<T: Unit>(figure: Known<T>, level: f64) -> bool {
    figure.is_some_and(|figure| figure.get() < level)
}

/// What one interval says on its own.
#[derive(Clone, Debug)]
pub struct Judged {
    pub interval: Duration,
    pub outcome: Result<Verdict, Doubt>,
}

/// Why there is no verdict.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Doubt {
    NoBandwidth,
    Untrusted,
    NoPeak,
    PeakTooLow,
    NoStalls,
    NoParallelism,
    NoRoomKnown,
    CpusLeftOut,
    MemorySkipped,
}

impl Doubt {
    pub fn problem(self) -> Problem {
        let problem = Problem::new(match self {
            Doubt::NoBandwidth => "the bandwidth is not known",
            Doubt::Untrusted => "the counters cannot be trusted",
            Doubt::NoPeak => "no peak is known to hold the traffic against",
            Doubt::PeakTooLow => "the given peak is too low to judge by",
            Doubt::NoStalls => "the memory is not saturated, and whether CPUs wait for it is not counted",
            Doubt::NoParallelism => "CPUs wait for memory, but their requests in flight are not counted",
            Doubt::NoRoomKnown => "nothing shows whether the memory has room",
            Doubt::CpusLeftOut => "isolated CPUs are left out, and may be waiting for memory",
            Doubt::MemorySkipped => "some memory may be busy whose counts only a newer memtop can read",
        });
        match self {
            Doubt::PeakTooLow => problem.remedy("raise --peak to what the memory can carry"),
            Doubt::CpusLeftOut => problem.remedy("pass --isolated"),
            _ => problem,
        }
    }
}
