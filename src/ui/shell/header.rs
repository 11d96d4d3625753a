//! The top row: which machine this is, what it moves, and what time it is.

use std::time::Duration;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::{Modifier, Style};
use ratatui::text::{Line, Span};

use super::{DataSource, draw_line};
use crate::machine::{Machine, Tier, distinct};
use crate::model::Frame;
use crate::replay::{Clock, HistoryPoint, Motion};
use crate::sample::Origin;
use crate::text::printable;
use crate::ui::interval::usual_interval;
use crate::ui::theme::{Role, Theme};
use crate::units::{show_duration, show_stopwatch};

const SPACING: &str = "  ";
/// A further tier is named from this share of the busiest one's traffic.
const ACTIVE_TIER: f64 = 0.01;

pub struct Header<'a> {
    pub frame: &'a Frame,
    /// Takes the place of the host's own name.
    pub host: Option<&'a str>,
    pub history: &'a [HistoryPoint],
    pub source: &'a DataSource,
    pub motion: Motion,
    pub speed: f64,
    pub ended: bool,
    /// How long a followed recording has had no sample, if that is too long.
    pub silence: Option<Duration>,
}

/// The parts of the header, in the order in which a narrow screen loses them.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Part {
    Modules,
    Processor,
    Name,
    Interval,
    Date,
    Host,
    Total,
    Log,
    Time,
    Recording,
    Motion,
    Simulated,
}

type Piece = (Part, Span<'static>);

fn piece(part: Part, text: Option<String>, style: Style) -> Option<Piece> {
    text.filter(|text| !text.is_empty()).map(|text| (part, Span::styled(printable(&text).into_owned(), style)))
}

fn joined(pieces: &[Piece], least: Part) -> Line<'static> {
    let mut spans = vec![Span::raw(" ")];
    for (part, span) in pieces.iter().filter(|(part, _)| *part >= least) {
        spans.extend([span.clone(), Span::raw(if *part == Part::Date { " " } else { SPACING })]);
    }
    spans.pop();
    spans.push(Span::raw(" "));
    Line::from(spans)
}

impl Header<'_> {
    pub fn draw(&self, theme: &Theme, area: Rect, buffer: &mut Buffer) {
        let (left, right) = (self.subject(theme), self.status(theme));
        let parts = distinct(left.iter().chain(&right).map(|(part, _)| *part));
        let fits = |least: &Part| joined(&left, *least).width() + joined(&right, *least).width() <= area.width.into();
        let least = parts.iter().copied().find(fits).or(parts.last().copied()).unwrap_or(Part::Simulated);
        draw_line(&joined(&left, least), area, buffer);
        draw_line(&joined(&right, least).right_aligned(), area, buffer);
    }

    /// The time and the state, which the footer shows while a zoomed pane hides the header.
    pub fn essentials(&self, theme: &Theme) -> Line<'static> {
        joined(&self.status(theme), Part::Time)
    }

    fn subject(&self, theme: &Theme) -> Vec<Piece> {
        let machine = &self.frame.layout.machine;
        let log = match &self.frame.layout.origin {
            Origin::Log { tool, .. } => Some(format!("{tool} log")),
            Origin::Memtop => None,
        };
        let pieces = [
            piece(Part::Name, Some("memtop".into()), theme.style(Role::Accent).add_modifier(Modifier::BOLD)),
            piece(Part::Host, self.host.or(machine.host.as_deref()).map(str::to_owned), theme.style(Role::Title)),
            piece(Part::Log, log, theme.style(Role::Title)),
            piece(Part::Processor, processors(machine), theme.style(Role::Dim)),
            // A guest's modules are made up by its hypervisor.
            piece(Part::Modules, (!machine.processor.hypervisor).then(|| modules(machine)), theme.style(Role::Dim)),
            piece(Part::Total, self.total(), theme.style(Role::Text).add_modifier(Modifier::BOLD)),
        ];
        pieces.into_iter().flatten().collect()
    }

    /// Every tier that carries a notable part of the traffic, or else DRAM alone.
    fn total(&self) -> Option<String> {
        let frame = self.frame;
        let rates = Tier::ALL.map(|tier| frame.tier_traffic(tier).known_rate().seen());
        let busiest = rates.iter().flatten().map(|rate| rate.get()).fold(0.0, f64::max);
        let tiers = Tier::ALL.into_iter().zip(rates).filter_map(|(tier, rate)| {
            let rate = rate.filter(|rate| tier == Tier::Dram || rate.get() > busiest * ACTIVE_TIER)?;
            let (traffic, memory) = (frame.tier_traffic(tier), frame.sockets.iter().find_map(|it| it.memory(tier))?);
            let reads = if traffic.known_rate().total.is_some() { "" } else { " reads" };
            let suspect = if traffic.is_suspect() { " (suspect)" } else { "" };
            let partial = if tier == Tier::Dram { frame.partial } else { traffic.is_partial() };
            Some(format!("{}{reads} {rate}{suspect}{}", memory.label(), if partial { " (partial)" } else { "" }))
        });
        tiers.reduce(|before, tier| before + SPACING + &tier)
    }

    fn status(&self, theme: &Theme) -> Vec<Piece> {
        let clock = Clock::of(&self.frame.layout);
        let (recording, interval, date) = match self.source {
            DataSource::Live(live) => (live.recording, live.interval, None),
            DataSource::Recording => (None, usual_interval(self.history), clock.date(self.frame.time)),
            DataSource::Demo => (None, usual_interval(self.history), None),
        };
        let bold = |role| theme.style(role).add_modifier(Modifier::BOLD);
        let simulated = (*self.source == DataSource::Demo).then(|| " SIMULATED ".into());
        let recording = recording.map(|length| show_stopwatch(length.as_secs() as i64));
        let recording = recording.map(|length| format!("● REC {}", length.trim_start_matches("0:")));
        let (motion, role) = self.motion();
        let mut time = clock.time(self.frame.time);
        if !interval.is_zero() && interval < Duration::from_secs(1) {
            time += &format!(".{:02}", self.frame.time.subsec_millisecond() / 10);
        }
        let pieces = [
            piece(Part::Simulated, simulated, bold(Role::Warning).add_modifier(Modifier::REVERSED)),
            piece(Part::Recording, recording, bold(Role::Critical)),
            piece(Part::Motion, Some(motion), bold(role)),
            piece(Part::Interval, (!interval.is_zero()).then(|| show_duration(interval)), theme.style(Role::Dim)),
            piece(Part::Date, date.map(|date| date.to_string()), theme.style(Role::Dim)),
            piece(Part::Time, Some(time), theme.style(Role::Text)),
        ];
        pieces.into_iter().flatten().collect()
    }

    fn motion(&self) -> (String, Role) {
        let speed = format!("{}x", (self.speed * 1000.0).round() / 1000.0);
        match (self.motion, self.source) {
            (Motion::Following, DataSource::Live(_)) => ("LIVE".into(), Role::Good),
            (Motion::Following, _) => match self.silence {
                Some(length) => (format!("NO SAMPLE for {}", show_duration(length)), Role::Warning),
                None => ("FOLLOWING".into(), Role::Good),
            },
            (Motion::Playing, _) => (format!("REPLAY {speed}"), Role::Accent),
            (Motion::Paused, _) if self.ended => ("PAUSED at end".into(), Role::Warning),
            (Motion::Paused, _) if self.speed != 1.0 => (format!("PAUSED {speed}"), Role::Warning),
            (Motion::Paused, _) => ("PAUSED".into(), Role::Warning),
        }
    }
}

/// `2 x Xeon Gold 5218`, without the trademarks and the clock speed.
fn processors(machine: &Machine) -> Option<String> {
    let name = machine.processor.name.replace("(R)", "").replace("(TM)", "");
    let words = name.split_whitespace().take_while(|word| !word.starts_with('@') && !["with", "w/"].contains(word));
    let filler = |word: &&str| ["intel", "amd", "cpu", "processor"].contains(&word.to_lowercase().as_str());
    let name = words.filter(|word| !filler(word) && !word.ends_with("-Core")).collect::<Vec<_>>().join(" ");
    match machine.sockets().len() {
        _ if name.is_empty() => None,
        0 | 1 => Some(name),
        sockets => Some(format!("{sockets} x {name}")),
    }
}

/// `12 x DDR4-2666 + 12 x PMM`.
fn modules(machine: &Machine) -> String {
    let tiers = Tier::ALL.into_iter().filter_map(|tier| {
        let kind = &machine.modules(tier).next()?.kind;
        let name = match machine.dram_speed() {
            _ if tier != Tier::Dram || kind.is_empty() => tier.label().to_owned(),
            Some(speed) => format!("{kind}-{:.0}", speed.0),
            None => kind.clone(),
        };
        Some(format!("{} x {name}", machine.modules(tier).count()))
    });
    tiers.collect::<Vec<_>>().join(" + ")
}
