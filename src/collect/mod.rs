//! Collectors, and the thread that samples them into the ring.

use std::time::Duration;

use anyhow::Result;

use crate::machine::Machine;
use crate::peak::Peaks;
use crate::sample::Mode;
use crate::timeline::Ring;

#[derive(Clone, Debug)]
pub struct Options {
    pub mode: Mode,
    pub interval: Duration,
    pub peaks: Peaks,
    /// Run the latency probe even where controllers are counted.
    pub probe: bool,
    pub processes: bool,
    /// Count on isolated CPUs too, which interrupts them.
    pub isolated: bool,
}

/// Samples in the background until it is dropped, which closes the ring.
pub struct Sampler {
    ring: Ring,
}

impl Sampler {
    /// Opens what can be opened, and returns with the first sample in the ring. A source that is
    /// missing or refused is a gap in the layout, not an error.
    pub fn start(_machine: Machine, _options: Options) -> Result<Self> {
        todo!()
    }

    pub fn ring(&self) -> &Ring {
        &self.ring
    }

    /// Takes a sample at once, and returns when it is in the ring. The next one comes an interval later.
    pub fn sample_now(&self) {}

    pub fn set_interval(&self, _interval: Duration) {}

    /// Later samples carry these peaks.
    pub fn set_peaks(&self, _peaks: Peaks) {}

    pub fn start_probe(&self) {}

    pub fn start_processes(&self) {}

    /// Puts a marker into the next sample.
    pub fn mark(&self, _marker: crate::sample::Marker) {}
}

/// The soft limit on descriptors that this process started with, for a child to get back.
pub fn inherited_descriptor_limit() -> rustix::process::Rlimit {
    rustix::process::getrlimit(rustix::process::Resource::Nofile)
}
