//! The top processes and cgroups as rates, and the traffic that none of them explains.

use super::{Consumer, Figure, Known, Processes, Socket};
use crate::sample::{ProcessSample, Source, Usage};
use crate::units::{Bytes, BytesPerSec, Unit};

pub fn processes(sample: &ProcessSample, sockets: &[Socket]) -> Processes {
    let seconds = sample.window.as_secs_f64();
    let processes = sample.processes.iter().map(|process| Consumer {
        pid: Some(process.pid),
        name: process.name.clone(),
        cgroup: process.cgroup.clone(),
        members: 1,
        ..consumer(&process.usage, seconds)
    });
    let cgroups = sample.cgroups.iter().map(|cgroup| Consumer {
        name: cgroup.path.clone(),
        members: cgroup.processes,
        ..consumer(&cgroup.usage, seconds)
    });
    Processes {
        attributed: sample.fill_bytes.is_some(),
        processes: processes.collect(),
        cgroups: cgroups.collect(),
        unattributed: unattributed(fills(sample.fill_bytes, seconds), sockets),
    }
}

fn per_second<T: Unit>(count: Option<u64>, seconds: f64) -> Known<T> {
    (seconds > 0.0).then_some(Figure::exact(T::new(count? as f64 / seconds)))
}

fn fills(bytes: Option<u64>, seconds: f64) -> Known<BytesPerSec> {
    per_second(bytes, seconds).map(|rate| Figure::estimate(rate.value))
}

fn consumer(usage: &Usage, seconds: f64) -> Consumer {
    Consumer {
        traffic: fills(usage.fill_bytes, seconds),
        cpu: per_second(usage.cpu_ms, seconds * 1e3),
        faults: per_second(usage.faults, seconds),
        resident: usage.resident_bytes.map(|bytes| Bytes(bytes as f64)),
        resident_by_node: usage.resident_by_node.iter().map(|(node, bytes)| (*node, Bytes(*bytes as f64))).collect(),
        ..Consumer::default()
    }
}

/// Only a source that sees more than the cores do leaves a rest.
fn unattributed(attributed: Known<BytesPerSec>, sockets: &[Socket]) -> Known<BytesPerSec> {
    let memories = sockets.iter().flat_map(|socket| &socket.memories);
    let sound = |memory: &super::Memory| memory.source != Some(Source::Cores) && !memory.suspect;
    let total = Figure::sum(memories.map(|memory| memory.rate.total.filter(|_| sound(memory))))?;
    total.with(attributed?, |total, attributed| (total - attributed).max(0.0))
}
