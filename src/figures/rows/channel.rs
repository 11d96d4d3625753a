//! A memory channel, and each of its ranks.

use std::borrow::Cow;

use super::tier::TierRow;
use super::{note, seconds_if};
use crate::figures::column::Shown::*;
use crate::figures::column::{Column, FrameRow, Row};
use crate::figures::fields::*;
use crate::figures::unit::Value as V;
use crate::model::{Channel, Frame, Rank};
use crate::sample::{Metric as M, Place};

#[derive(Clone, Copy)]
pub struct ChannelRow<'a> {
    pub tier: TierRow<'a>,
    pub channel: &'a Channel,
}

type C<'a> = Column<'a, ChannelRow<'a>>;

const BY_CHANNEL: &[M] = &[M::Channels, M::Dram, M::Pmm, M::Hbm, M::Cxl];

impl<'a> Row<'a> for ChannelRow<'a> {
    const COLUMNS: &'a [C<'a>] = &[
        C::new(SOCKET, |r| r.tier.value(SOCKET)).csv().text(OnceKnown).label(),
        C::new(TIER, |r| r.tier.value(TIER)).json().csv().text(Always).label(),
        C::new(CHANNEL, |r| V::whole(r.channel.id.0))
            .json_as("id")
            .csv()
            .text(Always)
            .screen(0)
            .width(10, 10)
            .label()
            .summarised(),
        C::new(PMU, |r| V::text(r.channel.pmu.as_deref()?)).json().csv().summarised(),
        C::new(NODE, |r| V::whole(r.channel.node?.0)).from(&[M::ChannelNode]).json().csv().screen(8),
        C::new(READ, |r| V::known(r.channel.rate.read)).from(BY_CHANNEL).json().csv().text(Always).screen(1),
        C::new(WRITE, |r| V::known(r.channel.rate.write)).json().csv().text(Always).screen(1),
        C::new(TOTAL, |r| V::known(r.channel.rate.total)).from(BY_CHANNEL).json().csv().text(Always).screen(1),
        C::new(BANDWIDTH, |r| V::known(r.channel.rate.seen().filter(|_| !r.channel.suspect)))
            .from(BY_CHANNEL)
            .summarised(),
        C::new(READ_BYTES, |r| V::known(r.channel.moved.read)).csv().metric("channel_read_bytes_total").summarised(),
        C::new(WRITE_BYTES, |r| V::known(r.channel.moved.write)).csv().metric("channel_write_bytes_total").summarised(),
        C::new(TOTAL_BYTES, |r| V::known(r.channel.moved.total))
            .csv()
            .metric("channel_traffic_bytes_total")
            .summarised(),
        C::new(SILENT, |r| V::whole(r.channel.silent).filter(|_| r.channel.silent || r.channel.moved.seen().is_some()))
            .json_if_known()
            .metric("channel_silent")
            .summarised(),
        C::new(SUSPECT, |r| V::whole(r.channel.suspect)).json_if_known(),
        C::new(SUSPECT_TIME, |r| V::exact(seconds_if(r.tier.frame, r.channel.suspect))).summarised(),
        C::new(USE, |r| V::known(r.channel.utilization))
            .json_if_known()
            .csv()
            .text(OnceKnown)
            .screen(1)
            .metric("channel_utilization_ratio"),
        C::new(RPQ, |r| V::known(r.channel.rpq))
            .json()
            .csv()
            .text(OnceKnown)
            .screen(4)
            .metric("channel_read_queue_entries"),
        C::new(WPQ, |r| V::known(r.channel.wpq))
            .json()
            .csv()
            .text(OnceKnown)
            .screen(5)
            .metric("channel_write_queue_entries"),
        C::new(WAIT, |r| V::known(r.channel.rpq_latency))
            .json()
            .csv()
            .text(OnceKnown)
            .screen(3)
            .metric("channel_read_queue_wait_seconds"),
        C::new(WRITE_WAIT, |r| V::known(r.channel.wpq_latency))
            .json_if_known()
            .csv()
            .screen(9)
            .metric("channel_write_queue_wait_seconds"),
        C::new(RPQ_BUSY, |r| V::known(r.channel.rpq_busy))
            .json_if_known()
            .csv()
            .text(OnceKnown)
            .screen(4)
            .metric("channel_read_queue_busy_ratio"),
        C::new(WPQ_BUSY, |r| V::known(r.channel.wpq_busy))
            .json_if_known()
            .csv()
            .text(OnceKnown)
            .screen(5)
            .metric("channel_write_queue_busy_ratio"),
        C::new(ROW_HIT, |r| V::known(r.channel.row_hit))
            .json()
            .csv()
            .text(OnceKnown)
            .screen(5)
            .metric("channel_row_hit_ratio"),
        C::new(ACTIVATES, |r| V::known(r.channel.activates))
            .json_if_known()
            .csv()
            .screen(10)
            .metric("channel_activates_total"),
        C::new(PRECHARGES, |r| V::known(r.channel.precharges)).json_if_known().csv().metric("channel_precharges_total"),
        C::new(UNDERFILLS, |r| V::known(r.channel.underfills)).json_if_known().csv(),
        C::new(WATTS, |r| V::known(r.channel.watts)).json_if_known().csv().screen(7),
        C::new(MOVED, |r| V::known(r.channel.so_far.total)).from(BY_CHANNEL).screen(9),
        C::new(NOTE, |r| note(r.tier.frame, &[(r.channel.suspect, "suspect"), (r.channel.silent, "silent")]))
            .csv()
            .text(OnceKnown)
            .width(11, 11),
    ];

    fn names(self) -> Vec<Cow<'a, str>> {
        let words = [self.channel.pmu.as_deref(), self.channel.silent.then_some("silent")];
        words.into_iter().flatten().map(Cow::from).chain([self.label().into()]).collect()
    }
}

impl<'a> FrameRow<'a> for ChannelRow<'a> {
    fn all(frame: &'a Frame) -> Vec<Self> {
        let tiers = TierRow::all(frame);
        let mut rows = Vec::with_capacity(tiers.iter().map(|tier| tier.memory.channels.len()).sum());
        tiers.into_iter().for_each(|tier| rows.extend(Self::of(tier)));
        rows
    }

    fn place(self) -> Place {
        Place::Channel(self.tier.socket.id, self.tier.memory.tier, self.channel.id)
    }
}

impl<'a> ChannelRow<'a> {
    pub fn of(tier: TierRow<'a>) -> impl Iterator<Item = Self> {
        tier.memory.channels.iter().map(move |channel| Self { tier, channel })
    }

    /// `s0 dram 3`.
    pub fn label(self) -> String {
        format!("{} {}", self.tier.label(), self.channel.id)
    }
}

#[derive(Clone, Copy)]
pub struct RankRow<'a> {
    channel: ChannelRow<'a>,
    id: u32,
    rank: &'a Rank,
}

type R<'a> = Column<'a, RankRow<'a>>;

impl<'a> Row<'a> for RankRow<'a> {
    const COLUMNS: &'a [R<'a>] = &[
        R::new(SOCKET, |r| r.channel.value(SOCKET)).csv().text(OnceKnown).label(),
        R::new(TIER, |r| r.channel.value(TIER)).csv().text(Always).label(),
        R::new(CHANNEL, |r| r.channel.value(CHANNEL)).csv().text(Always).label(),
        R::new(RANK, |r| V::whole(r.id)).csv().text(Always).label(),
        R::new(RANK_READS, |r| V::known(r.rank.reads)).json().csv().text(Always),
        R::new(RANK_WRITES, |r| V::known(r.rank.writes)).json().csv().text(Always),
        R::new(RANK_SHARE, |r| V::known(r.rank.share)).csv().text(Always).metric("rank_traffic_ratio"),
        R::new(WATTS, |r| V::known(r.rank.watts)).json_if_known().csv().text(OnceKnown),
    ];

    fn names(self) -> Vec<Cow<'a, str>> {
        self.channel.names()
    }
}

impl<'a> FrameRow<'a> for RankRow<'a> {
    fn all(frame: &'a Frame) -> Vec<Self> {
        ChannelRow::all(frame).into_iter().flat_map(Self::of).collect()
    }

    fn place(self) -> Place {
        self.channel.place()
    }
}

impl<'a> RankRow<'a> {
    pub fn of(channel: ChannelRow<'a>) -> impl Iterator<Item = Self> {
        channel.channel.ranks.iter().zip(0..).map(move |(rank, id)| Self { channel, id, rank })
    }
}
