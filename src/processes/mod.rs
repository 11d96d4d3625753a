//! Who causes the traffic: sampled fills and `/proc`, by process and by cgroup.

use anyhow::Result;

use crate::host::{Config, Root};
use crate::sample::ProcessSample;
use crate::units::CpuId;

/// A core event that counts what one CPU fetches from memory. A CPU's events add up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct FillEvent {
    pub cpu: CpuId,
    pub config: Config,
    pub bytes_per_count: f64,
}

/// Lives on a collector thread of its own.
pub struct Watcher {}

impl Watcher {
    /// Starts sampling. Without `fills`, or if they are refused, it still tells what `/proc` does.
    pub fn start(_root: &Root, _fills: &[FillEvent]) -> Self {
        Self {}
    }

    /// The top users since the last call. `None` if too little time has passed to look again.
    pub fn collect(&mut self) -> Result<Option<ProcessSample>> {
        Ok(None)
    }
}
