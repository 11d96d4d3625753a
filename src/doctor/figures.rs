//! The finding for one figure: how well it is known, from which events, and why not.

use std::collections::{BTreeSet, HashSet};

use super::presence::status;
use super::{Event, Finding, Status, Subject, grouped, remarks};
use crate::model::{Frame, explain};
use crate::sample::{Layout, Metric, Mode, Origin, Problem, Series};
use crate::units::SocketId;

pub fn finding(frame: &Frame, metric: Metric) -> Finding {
    let status = status(frame, metric);
    let gaps = frame.gaps().filter(|gap| gap.figure == metric);
    let mut problems = remarks(frame, gaps.map(|gap| (gap.socket, gap.problem.clone())));
    if status == Status::Unavailable && problems.is_empty() {
        problems = remarks(frame, [(None, why_unknown(frame, metric, None))].into_iter());
    }
    let caveats = frame.caveats().filter(|caveat| caveat.figure == metric);
    Finding {
        subject: Subject::Figure(metric),
        title: explain(metric).title,
        status,
        events: events(&frame.layout, metric),
        problems,
        caveats: remarks(frame, caveats.map(|caveat| (caveat.socket, Problem::new(&caveat.text)))),
    }
}

/// The gap that the frame states, or else the likeliest cause, so that no figure goes without a reason.
pub fn why_unknown(frame: &Frame, metric: Metric, socket: Option<SocketId>) -> Problem {
    if let Some(gap) = frame.gap(metric, socket) {
        return gap.problem.clone();
    }
    let (layout, explanation) = (&frame.layout, explain(metric));
    let counted = !explanation.series(layout).is_empty();
    let follows_bandwidth = matches!(metric, Metric::Verdict | Metric::ChannelWatts | Metric::ChannelNode);
    match (metric, &layout.origin) {
        (_, Origin::Log { tool, .. }) if !counted => Problem::new(format!("this {tool} log does not hold it")),
        _ if !counted && explanation.mode > layout.mode => match explanation.mode {
            Mode::All => Problem::new("it costs more to count, so it is off").remedy("pass --all"),
            _ => Problem::new("--basic leaves it out").remedy("run without --basic"),
        },
        _ if follows_bandwidth && status(frame, Metric::Dram) == Status::Unavailable => {
            why_unknown(frame, Metric::Dram, socket)
        }
        (Metric::Verdict, _) => Problem::new("the figures that are known settle no verdict"),
        (Metric::ChannelNode, _) => Problem::new("nothing tells which node a channel serves"),
        (Metric::ChannelWatts, _) if counted && status(frame, Metric::Channels) == Status::Unavailable => {
            why_unknown(frame, Metric::Channels, socket)
        }
        (Metric::ChannelWatts, _) if counted => Problem::new("bandwidth has not varied enough to tell what it costs")
            .remedy("watch the dashboard while the load changes"),
        (Metric::Processes, _) if frame.processes.is_some() => {
            Problem::new("no core counter could be sampled, so processes show CPU time and memory, not traffic")
        }
        (Metric::Processes, _) => Problem::new("processes were not being watched"),
        _ if counted => {
            Problem::new("its events are counted, but too few came in this interval").remedy("look again under load")
        }
        _ => Problem::new("nothing on this machine counts it"),
    }
}

fn events(layout: &Layout, metric: Metric) -> Vec<Event> {
    let series: HashSet<*const Series> = match metric {
        Metric::Processes => layout.sampled.iter().flat_map(|group| &group.series).collect(),
        _ => explain(metric).series(layout),
    }
    .into_iter()
    .map(std::ptr::from_ref)
    .collect();
    let behind = layout.groups.iter().chain(&layout.sampled).flat_map(|group| {
        let own = group.series.iter().filter(|it| series.contains(&std::ptr::from_ref(*it)));
        own.map(|it| ((&it.event, &it.encoding), &group.unit))
    });
    let event = |((name, encoding), units): ((&String, &String), Vec<&String>)| Event {
        name: name.clone(),
        encoding: encoding.clone(),
        units: BTreeSet::from_iter(units).into_iter().cloned().collect(),
    };
    grouped(behind).into_iter().map(event).collect()
}
