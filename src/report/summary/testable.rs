//! Which verdicts a frame has the figures for. The time in any other is unknown, and not 0.

use crate::model::{Cpu, Frame, Socket, VerdictKind};

pub fn is_testable(kind: VerdictKind, socket: &Socket, frame: &Frame) -> bool {
    let any_cpu = |has: fn(&Cpu) -> bool| {
        frame.cpus.iter().any(|cpu| Some(cpu.socket) == socket.id && cpu.stall.is_some() && has(cpu))
    };
    let has_peak = || socket.memories.iter().any(|memory| memory.utilization.is_some());
    let mut channels = socket.memories.iter().flat_map(|memory| &memory.channels);
    match kind {
        VerdictKind::BandwidthBound => has_peak(),
        VerdictKind::Imbalanced => channels.any(|channel| channel.utilization.is_some()),
        VerdictKind::LatencyBound | VerdictKind::ConcurrencyBound => {
            any_cpu(|cpu| cpu.parallelism.or(cpu.l1d_parallelism).is_some())
        }
        VerdictKind::Remote => any_cpu(|cpu| cpu.remote_share.is_some()),
        VerdictKind::Headroom => has_peak() && any_cpu(|_| true),
        VerdictKind::Idle => socket.memories.iter().all(|memory| memory.rate.seen().is_some()),
    }
}
