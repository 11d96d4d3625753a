//! Frames as rows, for text and CSV. A table holds one kind of row, so that no sum counts anything twice.

mod columns;
mod csv;
mod text;

use std::time::Duration;

pub use self::csv::Csv;
pub use self::text::Text;
use super::json::is_dated;
use super::notices::Subjects;
use crate::filter::{ChannelRow, Field, Filter, MemoryRow, Row as _};
use crate::model::{Channel, Consumer, Cpu, Frame, Memory, Socket};
use crate::sample::Metric;

/// What a row stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum Per {
    /// Each kind of memory of each socket
    Socket,
    /// Each memory channel
    Channel,
    /// Each CPU
    Cpu,
    /// Each of the top processes
    Process,
    /// Each of the top cgroups
    Cgroup,
    /// The whole machine
    Machine,
}

impl Per {
    /// Whether the filter can be applied in full to these rows.
    pub fn suits(self, filter: &Filter) -> bool {
        let has: fn(Field) -> bool = match self {
            Per::Socket => MemoryRow::has,
            Per::Channel => ChannelRow::has,
            Per::Cpu => <&Cpu>::has,
            Per::Process | Per::Cgroup => <&Consumer>::has,
            Per::Machine => return filter.is_empty(),
        };
        filter.fields().all(has)
    }

    pub fn needs_processes(self) -> bool {
        matches!(self, Per::Process | Per::Cgroup)
    }

    pub fn subjects(self) -> Subjects {
        use Metric::*;
        let (main, others): (&[Metric], &[Metric]) = match self {
            Per::Socket => {
                (&[Dram, DramWrites], &[Pmm, Hbm, Utilization, RpqLatency, NearHit, DramWatts, Probe, Verdict])
            }
            Per::Channel => {
                (&[Dram, DramWrites, Channels], &[Pmm, Hbm, Utilization, Rpq, Wpq, RpqLatency, QueueBusy, RowHit])
            }
            Per::Cpu => (&[Offcore], &[Parallelism, OffcoreLatency, L1dPending, Stall, RemoteShare, TlbWalks]),
            Per::Process | Per::Cgroup => (&[Processes], &[]),
            Per::Machine => (&[Dram, DramWrites], &[DramWatts, Probe]),
        };
        Subjects { main, others }
    }
}

/// The parts of a frame that one row is about.
#[derive(Clone, Copy)]
pub struct Row<'a> {
    frame: &'a Frame,
    /// From the start of the output to the end of this interval.
    elapsed: Duration,
    socket: Option<&'a Socket>,
    memory: Option<&'a Memory>,
    channel: Option<&'a Channel>,
    cpu: Option<&'a Cpu>,
    consumer: Option<&'a Consumer>,
}

/// Picks the rows of each frame in turn.
pub struct Rows {
    per: Per,
    filter: Filter,
    elapsed: Duration,
}

impl Rows {
    pub fn new(per: Per, filter: Filter) -> Self {
        Self { per, filter, elapsed: Duration::ZERO }
    }

    pub fn of<'a>(&mut self, frame: &'a Frame) -> Vec<Row<'a>> {
        let logged = (!is_dated(frame)).then(|| frame.time.as_duration().unsigned_abs());
        self.elapsed = logged.unwrap_or(self.elapsed.saturating_add(frame.interval));
        let whole =
            Row { frame, elapsed: self.elapsed, socket: None, memory: None, channel: None, cpu: None, consumer: None };
        let filter = &self.filter;
        let memories = frame.sockets.iter().flat_map(|socket| socket.memories.iter().map(move |each| (socket, each)));
        let consumers = |list: &'a [Consumer]| {
            let matching = list.iter().filter(|consumer| filter.matches_consumer(consumer));
            matching.map(|consumer| Row { consumer: Some(consumer), ..whole }).collect()
        };
        match self.per {
            Per::Machine => vec![whole],
            Per::Socket => memories
                .filter(|(socket, memory)| filter.matches_memory(socket.id, memory))
                .map(|(socket, memory)| Row { socket: Some(socket), memory: Some(memory), ..whole })
                .collect(),
            Per::Channel => memories
                .flat_map(|(socket, memory)| memory.channels.iter().map(move |channel| (socket, memory, channel)))
                .filter(|(socket, memory, channel)| filter.matches_channel(socket.id, memory, channel))
                .map(|(socket, memory, channel)| Row {
                    socket: Some(socket),
                    memory: Some(memory),
                    channel: Some(channel),
                    ..whole
                })
                .collect(),
            Per::Cpu => {
                let matching = frame.cpus.iter().filter(|cpu| filter.matches_cpu(cpu));
                matching.map(|cpu| Row { cpu: Some(cpu), ..whole }).collect()
            }
            Per::Process => consumers(frame.processes.as_ref().map_or(&[], |top| &top.processes)),
            Per::Cgroup => consumers(frame.processes.as_ref().map_or(&[], |top| &top.cgroups)),
        }
    }
}
