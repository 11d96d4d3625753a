//! The whole machine, and what the kernel and the probe tell of each NUMA node.

use super::{note, seconds_if};
use crate::figures::column::Shown::*;
use crate::figures::column::{Column, FrameRow, Row};
use crate::figures::fields::*;
use crate::figures::unit::Value as V;
use crate::machine::Tier;
use crate::model::{Figure, Frame, NodeUse, Probe};
use crate::sample::Place;

/// Its traffic is that of DRAM.
#[derive(Clone, Copy)]
pub struct MachineRow<'a>(pub &'a Frame);

type C<'a> = Column<'a, MachineRow<'a>>;

impl<'a> Row<'a> for MachineRow<'a> {
    const COLUMNS: &'a [C<'a>] = &[
        C::new(READ, |r| V::known(r.0.total.read)).json().within("total").csv().text(Always),
        C::new(WRITE, |r| V::known(r.0.total.write)).json().within("total").csv().text(Always),
        C::new(TOTAL, |r| V::known(r.0.total.total)).json().within("total").csv().text(Always),
        C::new(ESTIMATED, |r| V::whole(r.0.total.is_estimated())).json().within("total"),
        C::new(PARTIAL, |r| V::whole(r.0.partial)).json().within("total"),
        C::new(BANDWIDTH, |r| {
            V::known(r.0.total.seen().filter(|_| !r.0.partial && !r.0.tier_traffic(Tier::Dram).is_suspect()))
        })
        .summarised(),
        C::new(SUSPECT_TIME, |r| V::exact(seconds_if(r.0, r.0.tier_traffic(Tier::Dram).is_suspect()))).summarised(),
        C::new(READ_BYTES, |r| V::known(r.0.tier_traffic(Tier::Dram).moved().read)).csv().summarised(),
        C::new(WRITE_BYTES, |r| V::known(r.0.tier_traffic(Tier::Dram).moved().write)).csv().summarised(),
        C::new(TOTAL_BYTES, |r| V::known(r.0.tier_traffic(Tier::Dram).moved().total)).csv().summarised(),
        C::new(DRAM_WATTS, |r| V::known(Figure::sum(r.0.sockets.iter().map(|socket| socket.dram_watts))))
            .csv()
            .text(OnceKnown),
        C::new(PROBE, |r| V::exact(r.0.slowest_probe()?.latency)).csv().text(OnceKnown).summarised(),
        C::new(USED, |r| V::exact(r.0.system.used?)).json().csv().text(OnceKnown).summarised(),
        C::new(CAPACITY, |r| V::exact(r.0.system.capacity?)).json().csv().summarised(),
        C::new(PRESSURE_SOME, |r| V::known(r.0.system.pressure_some))
            .json_as("some")
            .within("pressure")
            .csv()
            .text(OnceKnown)
            .metric_with("pressure_ratio", "tasks", "some")
            .summarised(),
        C::new(PRESSURE_FULL, |r| V::known(r.0.system.pressure_full))
            .json_as("full")
            .within("pressure")
            .csv()
            .metric_with("pressure_ratio", "tasks", "full"),
        C::new(FAULTS, |r| V::known(r.0.system.faults)).json().within("paging").csv().text(OnceKnown).summarised(),
        C::new(MAJOR_FAULTS, |r| V::known(r.0.system.major_faults)).json().within("paging").csv().summarised(),
        C::new(SWAP_INS, |r| V::known(r.0.system.swap_ins)).json().within("paging").csv().summarised(),
        C::new(SWAP_OUTS, |r| V::known(r.0.system.swap_outs)).json().within("paging").csv().summarised(),
        C::new(NUMA_LOCAL, |r| V::known(r.0.system.numa_local)).json().within("paging").csv(),
        C::new(NUMA_REMOTE, |r| V::known(r.0.system.numa_remote)).json().within("paging").csv(),
        C::new(NUMA_MIGRATED, |r| V::known(r.0.system.numa_migrated)).json().within("paging").csv(),
        C::new(NOTE, |r| {
            note(r.0, &[(r.0.tier_traffic(Tier::Dram).is_suspect(), "suspect"), (r.0.partial, "partial")])
        })
        .csv()
        .text(OnceKnown)
        .width(11, 11),
        C::new(VERDICT, |r| V::text(r.0.headline.verdict?.name()))
            .json()
            .within("headline")
            .csv()
            .text(OnceKnown)
            .borrowed(),
        C::new(SOCKET, |r| V::whole(r.0.headline.socket?.0)).json().within("headline").borrowed(),
        C::new(EVIDENCE, |r| V::text(&r.0.headline.evidence)).json().within("headline").borrowed(),
        C::new(ADVICE, |r| V::text(r.0.headline.advice.as_ref()?)).json().within("headline").borrowed(),
        C::new(ANONYMOUS, |r| V::exact(r.0.system.anonymous?)).json_if_known().csv(),
        C::new(PAGE_CACHE, |r| V::exact(r.0.system.page_cache?)).json_if_known().csv(),
        C::new(HUGE_PAGES, |r| V::exact(r.0.system.huge_pages?)).json_if_known().csv(),
        C::new(SWAPPED, |r| V::exact(r.0.system.swapped?)).json_if_known().csv(),
        C::new(CGROUP_LIMIT, |r| V::exact(r.0.system.cgroup_limit?)).json_if_known().csv(),
        C::new(CGROUP_USED, |r| V::exact(r.0.system.cgroup_used?)).json_if_known().csv(),
        C::new(STEAL, |r| V::known(r.0.system.steal)).json_if_known().csv().summarised(),
        C::new(PROMOTED, |r| V::known(r.0.system.promoted)).json_if_known().csv().metric("promoted_pages_total"),
        C::new(DEMOTED, |r| V::known(r.0.system.demoted)).json_if_known().csv().metric("demoted_pages_total"),
    ];
}

impl<'a> FrameRow<'a> for MachineRow<'a> {
    fn all(frame: &'a Frame) -> Vec<Self> {
        vec![Self(frame)]
    }

    fn place(self) -> Place {
        Place::Machine
    }
}

#[derive(Clone, Copy)]
pub struct NodeRow<'a>(&'a NodeUse);

type N<'a> = Column<'a, NodeRow<'a>>;

impl<'a> Row<'a> for NodeRow<'a> {
    const COLUMNS: &'a [N<'a>] = &[
        N::new(NODE, |r| V::whole(r.0.id.0)).json_as("id").label(),
        N::new(USED, |r| V::exact(r.0.used?)).json().metric("numa_used_bytes"),
        N::new(CAPACITY, |r| V::exact(r.0.capacity?)).json().metric("numa_capacity_bytes"),
    ];
}

impl<'a> FrameRow<'a> for NodeRow<'a> {
    fn all(frame: &'a Frame) -> Vec<Self> {
        frame.system.nodes.iter().map(Self).collect()
    }

    fn place(self) -> Place {
        Place::Node(self.0.id)
    }
}

#[derive(Clone, Copy)]
pub struct ProbeRow<'a>(pub &'a Probe);

type P<'a> = Column<'a, ProbeRow<'a>>;

impl<'a> Row<'a> for ProbeRow<'a> {
    const COLUMNS: &'a [P<'a>] = &[
        P::new(NODE, |r| V::whole(r.0.node.0)).json().label(),
        P::new(PROBE, |r| V::exact(r.0.latency)).json_as("latency_ns").metric("probe_latency_seconds"),
        P::new(PROBE_IDLE, |r| V::known(r.0.idle)).json().metric("probe_idle_latency_seconds"),
    ];
}

impl<'a> FrameRow<'a> for ProbeRow<'a> {
    fn all(frame: &'a Frame) -> Vec<Self> {
        frame.probes.iter().map(Self).collect()
    }

    fn place(self) -> Place {
        Place::Node(self.0.node)
    }
}
