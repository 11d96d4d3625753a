//! The latency probe: times a chain of real loads from one node's memory.

use crate::machine::Machine;
use crate::sample::Problem;
use crate::units::{Nanoseconds, NodeId};

pub struct LatencyProbe {}

impl LatencyProbe {
    /// Pins the calling thread near `node`, and builds the chain in that node's memory.
    pub fn on_this_thread(_machine: &Machine, _node: NodeId) -> Result<Self, Problem> {
        Err(Problem::new("not built"))
    }

    /// The time of one load.
    pub fn measure(&mut self) -> Nanoseconds {
        todo!()
    }
}
