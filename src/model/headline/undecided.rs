//! The headline where the counters allow no verdict: what they do show, and the nearest way to a verdict.

use super::SystemTrend;
use crate::model::verdict::{Doubt, busiest, load};
use crate::model::{Frame, Headline, Known, PeakSource, Socket};
use crate::sample::{Metric, Source};
use crate::units::{Share, SocketId};

/// The share of the time from which stalls are the first thing to say.
const NOTABLE_STALL: f64 = 0.2;

pub fn headline(frame: &Frame, doubt: Option<(Option<SocketId>, Doubt)>, trend: &SystemTrend) -> Headline {
    let (id, doubt) = doubt.unwrap_or((None, Doubt::NoBandwidth));
    let socket = frame.sockets.iter().find(|socket| socket.id == id);
    let gap = |figure| frame.gap(figure, id).map(|gap| &gap.problem);
    let reason = |figure| gap(figure).map_or(doubt.problem().reason, |problem| problem.reason.clone());
    let remedy = |figure| gap(figure)?.remedy.clone();
    let dram = socket.and_then(|socket| socket.memories.first());
    let from_cores = dram.is_some_and(|dram| dram.source == Some(Source::Cores));
    let (unknown, advice) = match doubt {
        Doubt::NoBandwidth => {
            (reason(Metric::Dram), remedy(Metric::Dram).map(|how| format!("to see the traffic, {how}")))
        }
        Doubt::Untrusted => (doubt.problem().reason, Some("run `memtop doctor`, which says why".to_owned())),
        // A guest's cores rarely fill the host's memory, so a calibration would settle nothing.
        Doubt::NoRoomKnown | Doubt::NoPeak if from_cores => {
            let who = if frame.layout.machine.processor.hypervisor { "this guest" } else { "memtop" };
            let advice = notable_stall(frame).map(|_| "move fewer bytes, which helps either way".to_owned());
            (format!("{who} cannot see whether the memory is saturated"), advice)
        }
        Doubt::NoRoomKnown => {
            let peak = socket.and_then(busiest).and_then(|memory| memory.peak);
            let calibrate = peak.is_none_or(|peak| peak.source == PeakSource::Theoretical);
            (doubt.problem().reason, calibrate.then(|| "run `memtop calibrate`: a measured peak can tell".to_owned()))
        }
        Doubt::NoPeak => (reason(Metric::Utilization), remedy(Metric::Utilization)),
        Doubt::NoStalls => ("whether CPUs wait for it is not counted".to_owned(), remedy(Metric::Stall)),
        Doubt::NoParallelism => ("their reads in flight are not counted".to_owned(), remedy(Metric::Parallelism)),
        Doubt::PeakTooLow | Doubt::CpusLeftOut | Doubt::MemorySkipped => {
            (doubt.problem().reason, doubt.problem().remedy)
        }
    };
    let known = socket.filter(|_| doubt != Doubt::Untrusted).and_then(|socket| shown(socket, frame));
    let mut parts = known.map_or_else(|| trend.all_clear(), |known| vec![known]);
    parts.push(unknown);
    Headline::of_machine(None, parts.join("; "), advice)
}

/// That of the socket whose CPUs wait longest.
pub fn notable_stall(frame: &Frame) -> Known<Share> {
    let stalls = frame.sockets.iter().filter_map(|socket| socket.stall);
    stalls.max_by(|a, b| a.get().total_cmp(&b.get())).filter(|stall| stall.get() >= NOTABLE_STALL)
}

/// The most telling figure that there is: this socket's stalls, or else the load of the busiest socket.
fn shown(socket: &Socket, frame: &Frame) -> Option<String> {
    let on = |socket: &Socket| match socket.id.filter(|_| frame.sockets.len() > 1) {
        Some(id) => format!("on socket {id}, "),
        None => String::new(),
    };
    if let Some(stall) = socket.stall.filter(|stall| stall.get() >= NOTABLE_STALL) {
        return Some(format!("{}CPUs wait for memory {stall} of the time", on(socket)));
    }
    let rated = frame.sockets.iter().rev().filter_map(|socket| Some((socket, socket.traffic()?)));
    let (socket, traffic) = rated.max_by(|a, b| a.1.get().total_cmp(&b.1.get()))?;
    let load = busiest(socket).and_then(load).unwrap_or_else(|| format!("the memory moves {traffic}"));
    Some(on(socket) + &load)
}
