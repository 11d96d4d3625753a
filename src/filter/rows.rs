//! A frame's parts as rows of named fields.

use std::borrow::Cow;

use super::{Field, Value};
use crate::model::{Channel, Consumer, Cpu, Memory};
use crate::units::SocketId;

pub trait Row {
    const FIELDS: &'static [Field];

    /// Unknown for a field that is not one of [`Row::FIELDS`].
    fn value(&self, field: Field) -> Value<'_>;

    /// What a bare word is looked for in.
    fn names(&self) -> Vec<Cow<'_, str>>;

    fn has(field: Field) -> bool {
        Self::FIELDS.contains(&field)
    }
}

/// One tier of one socket.
#[derive(Clone, Copy)]
pub struct MemoryRow<'a> {
    pub socket: Option<SocketId>,
    pub memory: &'a Memory,
}

#[derive(Clone, Copy)]
pub struct ChannelRow<'a> {
    pub socket: Option<SocketId>,
    pub memory: &'a Memory,
    pub channel: &'a Channel,
}

impl MemoryRow<'_> {
    /// `s0 dram`.
    pub fn label(&self) -> String {
        let tier = self.memory.tier.name();
        self.socket.map_or_else(|| tier.to_owned(), |socket| format!("s{socket} {tier}"))
    }
}

impl Row for MemoryRow<'_> {
    const FIELDS: &'static [Field] =
        &[Field::Socket, Field::Tier, Field::Read, Field::Write, Field::Total, Field::Use, Field::Wait];

    fn value(&self, field: Field) -> Value<'_> {
        let memory = self.memory;
        match field {
            Field::Socket => Value::exact(self.socket.map(|socket| socket.0)),
            Field::Tier => Value::Text(memory.tier.name()),
            Field::Read => memory.rate.read.into(),
            Field::Write => memory.rate.write.into(),
            Field::Total => memory.rate.total.into(),
            Field::Use => memory.utilization.into(),
            Field::Wait => memory.rpq_latency.into(),
            _ => Value::Unknown,
        }
    }

    fn names(&self) -> Vec<Cow<'_, str>> {
        vec![self.label().into()]
    }
}

impl ChannelRow<'_> {
    /// `s0 dram 3`.
    pub fn label(&self) -> String {
        format!("{} {}", MemoryRow { socket: self.socket, memory: self.memory }.label(), self.channel.id)
    }
}

impl Row for ChannelRow<'_> {
    const FIELDS: &'static [Field] = &[
        Field::Socket,
        Field::Tier,
        Field::Channel,
        Field::Node,
        Field::Read,
        Field::Write,
        Field::Total,
        Field::Use,
        Field::Rpq,
        Field::Wpq,
        Field::RpqBusy,
        Field::WpqBusy,
        Field::Wait,
        Field::WriteWait,
        Field::RowHit,
        Field::Activates,
        Field::Watts,
        Field::Moved,
        Field::Pmu,
    ];

    fn value(&self, field: Field) -> Value<'_> {
        let channel = self.channel;
        match field {
            Field::Socket => Value::exact(self.socket.map(|socket| socket.0)),
            Field::Tier => Value::Text(self.memory.tier.name()),
            Field::Channel => Value::exact(Some(channel.id.0)),
            Field::Node => Value::exact(channel.node.map(|node| node.0)),
            Field::Read => channel.rate.read.into(),
            Field::Write => channel.rate.write.into(),
            Field::Total => channel.rate.total.into(),
            Field::Use => channel.utilization.into(),
            Field::Rpq => channel.rpq.into(),
            Field::Wpq => channel.wpq.into(),
            Field::RpqBusy => channel.rpq_busy.into(),
            Field::WpqBusy => channel.wpq_busy.into(),
            Field::Wait => channel.rpq_latency.into(),
            Field::WriteWait => channel.wpq_latency.into(),
            Field::RowHit => channel.row_hit.into(),
            Field::Activates => channel.activates.into(),
            Field::Watts => channel.watts.into(),
            Field::Moved => channel.so_far.total.into(),
            Field::Pmu => Value::text(channel.pmu.as_deref()),
            _ => Value::Unknown,
        }
    }

    fn names(&self) -> Vec<Cow<'_, str>> {
        let silent = self.channel.silent.then_some("silent");
        [self.channel.pmu.as_deref(), silent]
            .into_iter()
            .flatten()
            .map(Cow::from)
            .chain([self.label().into()])
            .collect()
    }
}

impl Row for &Cpu {
    const FIELDS: &'static [Field] = &[
        Field::Cpu,
        Field::Socket,
        Field::Node,
        Field::Busy,
        Field::Traffic,
        Field::Offcore,
        Field::Parallel,
        Field::Latency,
        Field::L1d,
        Field::Stall,
        Field::Remote,
        Field::Stores,
        Field::Tlb,
    ];

    fn value(&self, field: Field) -> Value<'_> {
        match field {
            Field::Cpu => Value::exact(Some(self.id.0)),
            Field::Socket => Value::exact(Some(self.socket.0)),
            Field::Node => Value::exact(self.node.map(|node| node.0)),
            Field::Busy => self.busy.into(),
            Field::Traffic => self.fills.into(),
            Field::Offcore => self.offcore.into(),
            Field::Parallel => self.parallelism.into(),
            Field::Latency => self.offcore_latency.into(),
            Field::L1d => self.l1d_pending.into(),
            Field::Stall => self.stall.into(),
            Field::Remote => self.remote_share.into(),
            Field::Stores => self.offcore_stores.into(),
            Field::Tlb => self.tlb_walks.into(),
            _ => Value::Unknown,
        }
    }

    fn names(&self) -> Vec<Cow<'_, str>> {
        vec![format!("s{} cpu{}", self.socket, self.id).into()]
    }
}

impl Row for &Consumer {
    const FIELDS: &'static [Field] = &[
        Field::Pid,
        Field::Name,
        Field::Members,
        Field::Traffic,
        Field::Busy,
        Field::Resident,
        Field::Faults,
        Field::Cgroup,
    ];

    fn value(&self, field: Field) -> Value<'_> {
        match field {
            Field::Pid => Value::exact(self.pid.map(|pid| pid.0)),
            Field::Name => Value::Text(&self.name),
            Field::Members => Value::exact(Some(self.members)),
            Field::Traffic => self.traffic.into(),
            Field::Busy => self.cpu.into(),
            Field::Resident => Value::exact(self.resident.map(|bytes| bytes.0)),
            Field::Faults => self.faults.into(),
            Field::Cgroup if self.pid.is_none() => Value::Text(&self.name),
            Field::Cgroup => Value::text(self.cgroup.as_deref()),
            _ => Value::Unknown,
        }
    }

    fn names(&self) -> Vec<Cow<'_, str>> {
        let (pid, cgroup) = (self.pid.map(|pid| pid.to_string().into()), self.cgroup.as_deref().map(Cow::from));
        [Some(self.name.as_str().into()), pid, cgroup].into_iter().flatten().collect()
    }
}
