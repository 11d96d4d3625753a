//! One of several hosts, in brief.

use std::borrow::Cow;

use super::note;
use crate::figures::column::Shown::*;
use crate::figures::column::{Column, FrameRow, Row};
use crate::figures::fields::*;
use crate::figures::unit::Value as V;
use crate::machine::Tier;
use crate::model::Frame;
use crate::sample::{Metric, Place};

/// Its traffic is that of DRAM.
#[derive(Clone, Copy)]
pub struct HostRow<'a> {
    pub name: &'a str,
    pub state: &'a str,
    /// `None` while the host gives no figures.
    pub frame: Option<&'a Frame>,
    pub top: Option<&'a str>,
    /// In seconds, where it is too large to ignore.
    pub clock_offset: Option<f64>,
}

type C<'a> = Column<'a, HostRow<'a>>;

impl<'a> Row<'a> for HostRow<'a> {
    const COLUMNS: &'a [C<'a>] = &[
        C::new(HOST, |r| V::text(r.name)).screen(0).width(14, 28),
        C::new(STATE, |r| V::text(r.state)),
        C::new(READ, |r| V::known(r.frame?.total.read)).csv().text(Always),
        C::new(WRITE, |r| V::known(r.frame?.total.write)).csv().text(Always),
        C::new(TOTAL, |r| V::known(r.frame?.total.total)).csv().text(Always),
        C::new(BANDWIDTH, |r| V::known(r.frame?.total.seen())).screen(1),
        C::new(USE, |r| V::known(r.frame?.dram_utilization())).csv().text(Always).screen(2),
        C::new(CLOCK_OFFSET, |r| V::exact(r.clock_offset?)).csv().text(OnceKnown).screen(3),
        C::new(NOTE, |r| remark(r.frame?)).csv().text(OnceKnown).screen(3).width(13, 13),
        C::new(VERDICT, |r| V::text(r.frame?.headline.verdict?.name())).csv().text(Always).screen(2).width(17, 17),
        C::new(TOP, |r| V::text(r.top?)).csv().text(OnceKnown).screen(4).width(12, 44),
    ];

    fn names(self) -> Vec<Cow<'a, str>> {
        let verdict = self.frame.and_then(|frame| Some(frame.headline.verdict?.name()));
        [Some(self.name), Some(self.state), verdict, self.top].into_iter().flatten().map(Cow::from).collect()
    }
}

/// Why the row's bandwidth is missing, or is not all that it seems.
fn remark(frame: &Frame) -> Option<V<'static>> {
    let has_bandwidth = frame.total.seen().is_some();
    let remarks = [
        (frame.tier_traffic(Tier::Dram).is_suspect(), "suspect"),
        (!has_bandwidth && frame.layout.permission_problem().is_some(), "no permission"),
        (frame.partial, "partial"),
        (has_bandwidth && frame.total.total.is_none(), "reads only"),
        (has_bandwidth && frame.caveats().any(|caveat| caveat.figure == Metric::Dram), "may be wrong"),
    ];
    note(frame, &remarks)
}

impl<'a> FrameRow<'a> for HostRow<'a> {
    /// As much of the row as a frame alone tells.
    fn all(frame: &'a Frame) -> Vec<Self> {
        let name = frame.layout.machine.host.as_deref().unwrap_or_default();
        vec![Self { name, state: "up", frame: Some(frame), top: None, clock_offset: None }]
    }

    fn place(self) -> Place {
        Place::Machine
    }
}
