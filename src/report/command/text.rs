//! The report for people.

use std::os::unix::process::ExitStatusExt;
use std::time::Duration;

use nix::sys::signal::Signal;

use super::CommandReport;
use crate::export::Notices;
use crate::model::{near_peak_share, shown};
use crate::report::tally::estimate_mark;
use crate::report::{Flow, MemorySummary, SocketSummary};
use crate::text::printable;
use crate::units::{Share, Watts, socket_name};

const HEADINGS: [&str; 7] = ["read", "written", "total", "mean", "p95", "highest", "background"];

impl CommandReport {
    pub fn text(&self) -> String {
        let details = self.during.sockets.iter().flat_map(|socket| self.details(socket)).chain(self.probe()).collect();
        let paragraphs = [self.heading(), self.table(), details, self.notes()];
        let lines = |paragraph: &Vec<String>| paragraph.iter().map(|line| format!("{}\n", printable(line))).collect();
        let filled: Vec<String> = paragraphs.iter().filter(|paragraph| !paragraph.is_empty()).map(lines).collect();
        format!("\n{}", filled.join("\n"))
    }

    fn heading(&self) -> Vec<String> {
        let end = match self.status.signal() {
            Some(number) => match Signal::try_from(number) {
                Ok(signal) => format!("ended by {signal}"),
                Err(_) => format!("ended by signal {number}"),
            },
            None => format!("exit status {}", self.exit_code()),
        };
        vec![
            format!("memtop: {}", self.command.join(" ")),
            format!("{}, {end}. Figures cover the whole machine, not the command alone.", seconds(self.elapsed)),
        ]
    }

    fn memories(&self) -> impl Iterator<Item = (&SocketSummary, &MemorySummary)> {
        self.during.sockets.iter().flat_map(|socket| socket.memories.iter().map(move |memory| (socket, memory)))
    }

    fn table(&self) -> Vec<String> {
        if self.memories().all(|(_, memory)| memory.flow.seen().sum.is_none()) {
            return Vec::new();
        }
        let mut lines = vec![line("", HEADINGS.map(String::from))];
        for (socket, memory) in self.memories() {
            let before = self.background_of(socket, memory.tier);
            let name = format!("{} {}", socket_name(socket.id), memory.tier.label());
            lines.push(row(&name, &memory.flow, before.map(|memory| &memory.flow)));
            for channel in &memory.channels {
                let before = before.and_then(|memory| memory.channel(channel.id)).map(|channel| &channel.flow);
                let row = row(&format!("  channel {}", channel.id), &channel.flow, before);
                lines.push(if channel.silent { row + "  silent" } else { row });
            }
        }
        if self.during.sockets.len() > 1 {
            lines.push(row("all DRAM", &self.during.total, Some(&self.background.total)));
        }
        lines
    }

    fn details(&self, socket: &SocketSummary) -> Vec<String> {
        let mut details: Vec<_> = socket.memories.iter().filter_map(|memory| near_peak(socket, memory)).collect();
        if socket.dram_joules.sum.is_some() {
            let (mean, before) = (socket.dram_joules.per_second::<Watts>(), self.background_watts(socket));
            let joules = socket.dram_joules.shown();
            details.push(format!("DRAM energy {joules}: mean {}, background {}", shown(mean), shown(before)));
        }
        if socket.package_joules.sum.is_some() {
            details.push(format!("package energy {}", socket.package_joules.shown()));
        }
        for memory in socket.memories.iter().filter(|memory| memory.underfills.sum.is_some()) {
            let (tier, bytes) = (memory.tier.label(), memory.underfills.shown());
            details.push(format!("{bytes} of the {tier} reads were underfills, which complete partial writes"));
        }
        if socket.directory_updates.sum.is_some() {
            let count = socket.directory_updates.shown();
            details.push(format!("{count} directory updates, each of which can add a write"));
        }
        let mut verdicts: Vec<_> = socket.verdicts.iter().collect();
        verdicts.sort_by_key(|(_, time)| std::cmp::Reverse(**time));
        for (place, (kind, time)) in verdicts.into_iter().enumerate() {
            let advice = if place == 0 { format!(": {}", kind.advice()) } else { String::new() };
            details.push(format!("{} for {}{advice}", kind.name(), part(*time, socket)));
        }
        let label = |place| if place == 0 { socket_name(socket.id) } else { String::new() };
        details.iter().enumerate().map(|(place, detail)| format!("{:<10}{detail}", label(place))).collect()
    }

    fn probe(&self) -> Option<String> {
        let probe = &self.during.probe;
        Some(format!("One load from memory took {} (p95), and {} at most.", probe.p95()?, probe.highest()?))
    }

    fn notes(&self) -> Vec<String> {
        let flows = || self.memories().map(|(_, memory)| &memory.flow);
        let longest = |time: fn(&Flow) -> Option<Duration>| flows().filter_map(time).max().filter(|it| !it.is_zero());
        let mut notes = Vec::new();
        if flows().any(|flow| flow.seen().sum.is_some()) {
            let time = self.background.elapsed.as_secs_f64();
            notes
                .push(format!("The background is the rate in the {time:.1} s before the start. It is not subtracted."));
        }
        if flows().any(Flow::is_reads_only) {
            notes.push("Where writes are unknown, rates are of reads alone.".to_owned());
        }
        if flows().any(Flow::is_estimated) {
            notes.push("~ marks an estimate: the counter was shared in turns, or the figure is inferred.".to_owned());
        }
        if let Some(time) = longest(|flow| flow.seen().sum.and(Some(flow.seen().uncovered))) {
            notes.push(format!("> marks a total that is too low: up to {} went uncounted.", seconds(time)));
        }
        if let Some(time) = longest(|flow| Some(flow.suspect)) {
            let time = seconds(time);
            notes.push(format!("For {time} the rate was above what the wires carry: p95 and highest leave that out."));
        }
        notes.extend(Notices::default().new_among(self.gaps(), self.caveats()));
        notes
    }
}

fn near_peak(socket: &SocketSummary, memory: &MemorySummary) -> Option<String> {
    let (peak, time) = (memory.peak?, part(memory.near_peak?, socket));
    let (tier, share, source) = (memory.tier.label(), near_peak_share(peak.source, memory.tier), peak.source.name());
    let mark = estimate_mark(memory.near_peak_estimated);
    Some(format!("{tier} at {share} or more of its peak ({source}, {}) for {mark}{time}", peak.rate))
}

/// `1.200 s (80%)`.
fn part(time: Duration, socket: &SocketSummary) -> String {
    format!("{} ({})", seconds(time), Share(time.div_duration_f64(socket.measured.max(Duration::from_nanos(1)))))
}

fn seconds(time: Duration) -> String {
    format!("{:.3} s", time.as_secs_f64())
}

fn row(name: &str, flow: &Flow, background: Option<&Flow>) -> String {
    let [read, written, total] = [flow.read, flow.write, flow.total].map(|total| total.shown());
    let [mean, p95, highest, before] =
        [flow.mean(), flow.rates.p95(), flow.rates.highest(), background.and_then(Flow::mean)].map(shown);
    line(name, [read, written, total, mean, p95, highest, before])
}

fn line(name: &str, [read, written, total, mean, p95, highest, before]: [String; 7]) -> String {
    format!("{name:<14} {read:>10} {written:>10} {total:>10} {mean:>11} {p95:>11} {highest:>11} {before:>11}")
}
