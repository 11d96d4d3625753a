//! Each channel's mean rate as a bar, where an uneven load shows at a glance.

use super::{each, escaped, figure_title};
use crate::model::{Figure, shown};
use crate::report::recording::Report;
use crate::report::recording::table::memory_name;
use crate::report::{ChannelSummary, Total};
use crate::units::{Bytes, BytesPerSec};

pub fn channels(report: &Report) -> String {
    let sides = report.sides();
    let mut memories: Vec<_> = (sides.iter())
        .flat_map(|(side, digest)| digest.memories().map(move |(socket, memory)| (*side, socket.id, memory)))
        .filter(|(.., memory)| !memory.channels.is_empty())
        .collect();
    memories.sort_by_key(|(_, socket, memory)| (memory.tier, *socket));
    let figures = each(&memories, |(side, socket, memory)| {
        let alike =
            memories.iter().filter(|(.., other)| other.tier == memory.tier).flat_map(|(.., other)| &other.channels);
        let longest = alike.filter_map(|channel| channel.flow.mean()).map(Figure::get).fold(1.0, f64::max);
        let (title, bars) =
            (figure_title(&memory_name(*socket, memory.tier), *side), each(&memory.channels, |c| bar(c, longest)));
        format!("<figure><figcaption><b>{title}</b></figcaption><div class=\"bars\">{bars}</div></figure>\n")
    });
    if figures.is_empty() {
        return figures;
    }
    format!("<section><h2>Mean rate by channel</h2><div class=\"sides\">{figures}</div></section>")
}

fn bar(channel: &ChannelSummary, longest: f64) -> String {
    let flow = &channel.flow;
    let part = |(class, bytes): (&str, Total<Bytes>)| {
        each(bytes.per_second::<BytesPerSec>(), |rate| {
            format!("<i class=\"{class}\" style=\"width:{:.1}%\"></i>", rate.get() / longest * 100.0)
        })
    };
    let parts = match flow.read.sum {
        Some(_) => each([("read", flow.read), ("write", flow.write)], part),
        None => part(("total", flow.total)),
    };
    let rate = if channel.silent { "silent".to_owned() } else { shown(flow.mean()) };
    let pmu = escaped(channel.pmu.as_deref().unwrap_or_default());
    format!("<span title=\"{pmu}\">{}</span><div>{parts}</div><span>{rate}</span>", channel.id)
}
