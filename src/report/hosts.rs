//! The report on several hosts' recordings: which was busiest, when, and who did it.

use std::collections::BTreeMap;
use std::ops::{ControlFlow, RangeInclusive};

use anyhow::{Result, ensure};
use jiff::Timestamp;

use super::lead::dated_evidence;
use crate::aggregate::{Headlines, MIN_RATED_INTERVAL, Spell, Total};
use crate::export::Object;
use crate::export::json::SCHEMA;
use crate::figures::UnitKind;
use crate::hosts::{HostRecording, top_consumer};
use crate::machine::distinct;
use crate::model::{Figure, Frame, FrameStream, Known};
use crate::replay::Clock;
use crate::sample::{Cause, Metric};
use crate::text::{counted, or_dash, printable, wrap};
use crate::units::{BytesPerSec, Share, show_rounded_duration};

const COLUMNS: usize = 80;
/// When a host has had twice this many top consumers, it forgets all but the heaviest.
const CONSUMERS_KEPT: usize = 256;
/// A host that was recorded for less of the time than this gets a note.
const WHOLE: f64 = 0.9;

pub struct HostsReport {
    /// Those held back by memory first, and then the busiest.
    hosts: Vec<HostSummary>,
    span: RangeInclusive<Timestamp>,
    clock: Clock,
    warnings: Vec<String>,
}

#[derive(Default)]
struct HostSummary {
    name: String,
    headlines: Headlines,
    /// DRAM bytes.
    moved: Total,
    highest: Option<Highest>,
    consumers: Leaders,
    /// The same, while each verdict held.
    consumers_by_verdict: BTreeMap<Option<&'static str>, Leaders>,
    /// Why the bandwidth is missing, or is not all that it seems.
    remarks: Vec<String>,
}

/// For each top consumer, the bytes that the host moved while it led, or without bandwidth, the seconds.
#[derive(Default)]
struct Leaders(BTreeMap<String, f64>);

impl Leaders {
    fn add(&mut self, name: &str, weight: f64) {
        *self.0.entry(name.to_owned()).or_default() += weight;
        if self.0.len() > 2 * CONSUMERS_KEPT {
            let mut weights: Vec<_> = self.0.values().copied().collect();
            weights.sort_by(|a, b| b.total_cmp(a));
            self.0.retain(|_, weight| *weight > weights[CONSUMERS_KEPT]);
        }
    }

    fn first(&self) -> Option<&String> {
        self.0.iter().max_by(|a, b| a.1.total_cmp(b.1)).map(|(name, _)| name)
    }
}

struct Highest {
    time: Timestamp,
    rate: Figure<BytesPerSec>,
    utilization: Known<Share>,
    top: Option<String>,
}

impl HostSummary {
    fn read(recording: &mut HostRecording, span: &RangeInclusive<Timestamp>, with_names: bool) -> Result<Self> {
        let mut summary = Self { name: recording.name.clone(), ..Self::default() };
        let mut stream = FrameStream::exact_from(recording.timeline.find(*span.start())?);
        recording.timeline.read(stream.next(), &mut |number, mut sample| {
            if sample.time > *span.end() {
                return ControlFlow::Break(());
            }
            sample.processes.take_if(|_| !with_names);
            let frame = stream.push(number, sample).filter(|frame| frame.time > *span.start() && !frame.interrupted);
            frame.inspect(|frame| summary.push(frame));
            ControlFlow::Continue(())
        })?;
        Ok(summary)
    }

    fn push(&mut self, frame: &Frame) {
        let (seconds, top) = (frame.interval.as_secs_f64(), top_consumer(frame));
        let rate = frame.total.seen().filter(|_| !frame.partial);
        self.headlines.push(frame);
        self.moved.add(rate.map(|rate| rate.map(|rate| rate * seconds)), frame.interval);
        if let Some(top) = &top {
            let (weight, verdict) =
                (rate.map_or(1.0, Figure::get) * seconds, frame.headline.verdict.map(|it| it.name()));
            self.consumers.add(top, weight);
            self.consumers_by_verdict.entry(verdict).or_default().add(top, weight);
        }
        if let Some(rate) = rate.filter(|_| frame.interval >= MIN_RATED_INTERVAL)
            && self.highest.as_ref().is_none_or(|highest| rate.value > highest.rate.value)
        {
            self.highest = Some(Highest { time: frame.time, rate, utilization: frame.dram_utilization(), top });
        }
        let gap = frame.layout.gaps.iter().find(|gap| gap.figure == Metric::Dram).filter(|_| rate.is_none());
        let remarks = [
            gap.map(|gap| format!("no bandwidth: {}", gap.problem.reason)),
            frame.partial.then(|| "intervals in which only a part of its memory was counted are left out".to_owned()),
            (rate.is_some() && frame.total.total.is_none()).then(|| "only reads are counted".to_owned()),
            frame.layout.caveats.iter().find(|caveat| caveat.figure == Metric::Dram).map(|it| it.text.clone()),
            frame.warnings.iter().find(|it| it.cause == Some(Cause::PeakTooLow)).map(|it| it.text.clone()),
        ];
        self.remarks = distinct(std::mem::take(&mut self.remarks).into_iter().chain(remarks.into_iter().flatten()));
    }

    fn limit(&self) -> Option<&Spell> {
        self.headlines.main().filter(|spell| spell.headline.verdict.is_some_and(|verdict| verdict.is_limit()))
    }

    fn top(&self) -> Option<&String> {
        self.consumers.first()
    }

    fn verdict(&self) -> Option<&'static str> {
        Some(self.headlines.main()?.headline.verdict?.name())
    }
}

impl HostsReport {
    /// Of the intervals that end within `span`. There must be a recording.
    pub fn read(mut recordings: Vec<HostRecording>, span: RangeInclusive<Timestamp>, with_names: bool) -> Result<Self> {
        let hosts = recordings.iter_mut().map(|recording| HostSummary::read(recording, &span, with_names));
        let mut hosts: Vec<_> = hosts.collect::<Result<_>>()?;
        ensure!(
            hosts.iter().any(|host| !host.headlines.measured.is_zero()),
            "no host has a whole interval in that time"
        );
        hosts.sort_by_key(|host| {
            let highest = host.highest.as_ref().map(|highest| highest.rate.get() as u64);
            std::cmp::Reverse((host.limit().map(|spell| spell.time), highest))
        });
        let warnings = recordings.iter_mut().flat_map(HostRecording::take_warnings).collect();
        Ok(Self { hosts, span, clock: recordings.swap_remove(0).clock, warnings })
    }

    pub fn text(&self) -> String {
        let [start, end] = [self.span.start(), self.span.end()].map(|time| self.clock.date_and_time(*time));
        let zone = self.clock.zone().to_offset_info(*self.span.start()).abbreviation().to_owned();
        let title = format!("{}, from {start} to {end} {zone}", counted(self.hosts.len(), "host"));
        let notes: Vec<_> = self.notes().iter().map(|note| wrap(note, COLUMNS, "  ", "    ")).collect();
        let notes = (!notes.is_empty()).then(|| format!("Notes\n{}", notes.join("\n")));
        [title, self.conclusion(), self.table()].into_iter().chain(notes).collect::<Vec<_>>().join("\n\n") + "\n"
    }

    fn conclusion(&self) -> String {
        let (host, held_back) = (&self.hosts[0], self.hosts.iter().filter_map(HostSummary::limit).count());
        let Some(spell @ Spell { headline, time, .. }) = host.limit() else {
            let is_judged = |host: &&HostSummary| host.verdict().is_some() && host.headlines.undecided().is_none();
            let judged = self.hosts.iter().filter(is_judged).count();
            return match self.hosts.len() - judged {
                0 => "Memory held no host back for long.".to_owned(),
                _ if self.hosts.iter().all(|host| host.verdict().is_none()) => "No host has a verdict.".to_owned(),
                rest => format!(
                    "No verdict shows memory holding a host back for long. It is unknown for {}.",
                    counted(rest, "host")
                ),
            };
        };
        let top = host.consumers_by_verdict.get(&host.verdict()).and_then(Leaders::first);
        let text = format!(
            "Memory held {} back, and {} longest: {} for {}. {}{}",
            counted(held_back, "host"),
            host.name,
            headline.title(),
            show_rounded_duration(*time),
            dated_evidence(spell, &self.time(spell.at)),
            top.map(|top| format!(" Meanwhile, the top consumer was {top}.")).unwrap_or_default()
        );
        let advice = headline.next_step().map(|advice| format!("\n{}", wrap(advice, COLUMNS, "Try: ", "     ")));
        wrap(&text, COLUMNS, "", "") + &advice.unwrap_or_default()
    }

    fn time(&self, time: Timestamp) -> String {
        let one_day = self.clock.date(*self.span.start()) == self.clock.date(*self.span.end());
        self.clock.format(time, if one_day { "%H:%M:%S" } else { "%m-%d %H:%M" })
    }

    fn table(&self) -> String {
        let width = self.hosts.iter().map(|host| host.name.chars().count()).fold("Host".len(), usize::max);
        let line = |[name, mean, highest, share, at, verdict]: [&str; 6]| {
            format!("{:<width$} {mean:>11} {highest:>11} {share:>7} {at:>11}  {verdict}", printable(name))
        };
        let mut lines = vec![line(["Host", "mean", "highest", "of peak", "at", "headline"])];
        for host in &self.hosts {
            let highest = host.highest.as_ref();
            lines.push(line([
                &host.name,
                &UnitKind::BytesPerSec.shown(host.moved.per_second()),
                &or_dash(highest.map(|highest| highest.rate)),
                &or_dash(highest.and_then(|highest| highest.utilization)),
                &or_dash(highest.map(|highest| self.time(highest.time))),
                if host.headlines.measured.is_zero() { "not recorded" } else { host.verdict().unwrap_or("-") },
            ]));
            let then = highest.and_then(|highest| highest.top.as_ref()).filter(|top| Some(*top) != host.top());
            let then = then.map(|top| format!("; at its highest, {top}")).unwrap_or_default();
            lines.extend(host.top().map(|top| wrap(&format!("top: {top}{then}"), COLUMNS, "  ", "    ")));
        }
        lines.join("\n")
    }

    fn notes(&self) -> Vec<String> {
        let length = self.span.end().duration_since(*self.span.start()).unsigned_abs();
        let mut by_remark: BTreeMap<String, Vec<&str>> = BTreeMap::new();
        for host in &self.hosts {
            let recorded = host.headlines.measured;
            let is_short = !recorded.is_zero() && recorded < length.mul_f64(WHOLE);
            let [recorded, length] = [recorded, length].map(show_rounded_duration);
            let short = is_short.then(|| format!("recorded for {recorded} of {length}"));
            for remark in host.remarks.iter().cloned().chain(short) {
                by_remark.entry(remark).or_default().push(&host.name);
            }
        }
        let remarks = by_remark.iter().map(|(remark, hosts)| format!("{}: {remark}", hosts.join(", ")));
        remarks.chain(self.warnings.iter().map(|warning| format!("Warning: {warning}"))).collect()
    }

    pub fn json(&self) -> Object {
        let time = |time: &Timestamp| format!("{time:.3}");
        let hosts = self.hosts.iter().map(|host| {
            let headline = host.headlines.main().map(|Spell { headline, time, .. }| {
                let object = Object::default().field("verdict", host.verdict()).field("socket", headline.socket);
                object
                    .field("evidence", &headline.evidence)
                    .field("advice", &headline.advice)
                    .field("held_s", time.as_secs_f64())
            });
            let highest = host.highest.as_ref().map(|highest| {
                let object =
                    Object::default().field("time", time(&highest.time)).figure("bytes_per_s", Some(highest.rate));
                object.figure("utilization", highest.utilization).field("top", &highest.top)
            });
            Object::default()
                .field("host", &host.name)
                .field("recorded_s", host.headlines.measured.as_secs_f64())
                .object("headline", headline)
                .figure("mean_bytes_per_s", host.moved.per_second())
                .object("highest", highest)
                .field("top", host.top())
        });
        let span = Object::default().field("schema", SCHEMA).field("start", time(self.span.start()));
        span.field("end", time(self.span.end())).list("hosts", hosts).field("notes", self.notes())
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::hosts::tests::two_recordings;
    use crate::testing::{Load, Simulation, server};

    fn report(from_s: u64, to_s: u64) -> HostsReport {
        let recordings = two_recordings();
        let at = |seconds| *HostRecording::span_of_all(&recordings).start() + Duration::from_secs(seconds);
        let span = at(from_s)..=at(to_s);
        HostsReport::read(recordings, span, true).unwrap()
    }

    #[test]
    fn the_host_that_was_held_back_leads() {
        insta::assert_snapshot!([report(0, 400), report(0, 60)].map(|report| report.text()).join("\n----\n"));
    }

    #[test]
    fn a_host_that_exceeds_the_given_peak_is_not_cleared() {
        let mut layout = server(1, 2, 2);
        layout.peaks.given = Some(BytesPerSec(15e9));
        let (mut machine, mut host) = (Simulation::new(layout), HostSummary::default());
        let fast = Load { latency_ns: 90.0, ..Load::STREAM };
        (0..60).for_each(|second| host.push(&machine.frame(if second < 15 { fast } else { Load::IDLE })));
        let text = HostsReport { hosts: vec![host], ..report(0, 60) }.text();
        assert!(text.contains("unknown for 1 host") && text.contains("its given peak"), "{text}");
    }

    #[test]
    fn only_the_intervals_of_the_span_count() {
        let json = serde_json::json!(report(290, 310).json());
        let hog = &json["hosts"][0];
        assert_eq!((hog["host"].as_str(), hog["recorded_s"].as_f64()), (Some("hog"), Some(20.0)));
        // Ten seconds at 40% of the peak, and ten at 80%.
        let ratio = hog["mean_bytes_per_s"].as_f64().unwrap() / hog["highest"]["bytes_per_s"].as_f64().unwrap();
        assert!((ratio - 0.75).abs() < 1e-6, "{hog}");
        assert!((hog["highest"]["utilization"].as_f64().unwrap() - 0.8).abs() < 1e-6, "{hog}");
    }
}
