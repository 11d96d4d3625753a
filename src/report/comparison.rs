//! What changed from one experiment to another, and whether that exceeds the noise.

use super::changes::{change, points};
use super::outcomes::Outcomes;
use super::repeats::{self, LABELS, is_telling, margin};
use super::table::{Row, Table, UNKNOWN};
use crate::export::Object;
use crate::figures::fields::*;
use crate::figures::{Field, Number, Outcome, UnitKind};
use crate::text::{counted, or_dash};

/// The chance of calling noise a change: for the time, and for all the other figures together.
const TIME_RISK: f64 = 0.05;
const OTHERS_RISK: f64 = 0.025;
/// Smaller changes stay out of the first line: of the time, of another figure, and in points of a share.
const NOTABLE_TIME: f64 = 0.01;
const NOTABLE: f64 = 0.1;
const NOTABLE_POINTS: f64 = 0.05;
/// The figures that may explain a change of time, the most telling first, and how many of them the first line names.
const CAUSES: [Field; 8] = [REMOTE, TOTAL_BYTES, ALL_TIERS_BYTES, STALL, LATENCY, WAIT, MEAN_RATE, DRAM_JOULES];
const MAX_CAUSES: usize = 2;

pub struct Comparison {
    pub before: Outcomes,
    pub after: Outcomes,
}

struct Change {
    before: Number,
    after: Number,
    /// `None` unless both sides have repeats.
    beyond_noise: Option<bool>,
}

impl Comparison {
    fn change(&self, field: Field) -> Option<Change> {
        let ((first, before), (second, after)) = (self.before.mean(field)?, self.after.mean(field)?);
        let risk = if field == ELAPSED { TIME_RISK } else { OTHERS_RISK / (LABELS.len() - 1) as f64 };
        Some(Change { before, after, beyond_noise: first.p_value(second).map(|chance| chance < risk) })
    }

    fn is_of_commands(&self) -> bool {
        self.before.is_command() && self.after.is_command()
    }

    /// A crash is quick, and no speed-up.
    fn unlike_endings(&self) -> Option<(i64, i64)> {
        self.before.exit_code.zip(self.after.exit_code).filter(|(before, after)| before != after)
    }

    fn has_repeats(&self) -> bool {
        self.before.runs.len() > 1 && self.after.runs.len() > 1
    }

    /// `1.4 x faster; remote loads fell from 98% to 3%`.
    pub fn conclusion(&self) -> String {
        if let Some((before, after)) = self.unlike_endings() {
            return format!("no conclusion: the command ended with status {before} before, and {after} after");
        }
        let time = self.change(ELAPSED).filter(|_| self.is_of_commands()).map(|time| {
            let (before, after) = (time.before.value, time.after.value);
            let (factor, word) = if after < before { (before / after, "faster") } else { (after / before, "slower") };
            match time.beyond_noise {
                Some(false) => "no change in time beyond the noise".to_owned(),
                None if factor < 1.0 + NOTABLE_TIME => "about the same time".to_owned(),
                _ if !factor.is_finite() => word.to_owned(),
                _ if factor < 1.1 => format!("{:.1}% {word}", (factor - 1.0) * 100.0),
                _ => format!("{factor:.*} x {word}", if factor < 1.25 { 2 } else { 1 }),
            }
        });
        let verdicts = self.before.verdict().zip(self.after.verdict()).filter(|(before, after)| before != after);
        let verdict = verdicts.map(|(before, after)| format!("{before} became {after}"));
        let causes = CAUSES.into_iter().filter_map(|field| self.cause(field)).chain(verdict).take(MAX_CAUSES);
        let parts: Vec<_> = time.into_iter().chain(causes).collect();
        let is_comparable = CAUSES.iter().any(|field| self.change(field).is_some());
        match (parts.is_empty(), is_comparable) {
            (false, _) => parts.join("; "),
            (true, true) => "no figure changed by much".to_owned(),
            (true, false) => "the two have no bandwidth or stall figure in common".to_owned(),
        }
    }

    fn cause(&self, field: Field) -> Option<String> {
        // Totals of two recordings say more about their lengths than about the load.
        let is_total = matches!(field.unit, UnitKind::Bytes | UnitKind::Joules);
        let is_shown =
            (self.is_of_commands() || !is_total) && [&self.before, &self.after].iter().any(|it| is_telling(field, it));
        let Change { before, after, beyond_noise } = self.change(field).filter(|_| is_shown)?;
        let least = if field.unit == UnitKind::Share { NOTABLE_POINTS } else { NOTABLE * before.value };
        let (label, verb) =
            (LABELS.iter().find(|(own, _)| *own == field)?.1, if after.value < before.value { "fell" } else { "rose" });
        let [from, to] = [before, after].map(|number| field.unit.shown(Some(number)));
        ((after.value - before.value).abs() > least && beyond_noise != Some(false))
            .then(|| format!("{label} {verb} from {from} to {to}"))
    }

    pub fn noise(&self) -> String {
        let [before, after] = [&self.before, &self.after].map(|side| side.runs.len());
        match self.change(ELAPSED).and_then(|time| time.beyond_noise) {
            _ if self.unlike_endings().is_some() => "The two did not do the same work.".to_owned(),
            Some(true) => format!("With {before} and {}, the change in time exceeds the noise.", counted(after, "run")),
            Some(false) => {
                format!("With {before} and {}, the difference in time is within the noise.", counted(after, "run"))
            }
            None if !self.is_of_commands() => "With one of each, memtop cannot tell a change from noise.".to_owned(),
            None => {
                "Without repeats on both sides, memtop cannot tell a change from noise: use `memtop run --repeat 10`."
                    .to_owned()
            }
        }
    }

    fn table(&self, title: &str) -> Table {
        let row = |&(field, label): &(Field, &str)| {
            let sides = [&self.before, &self.after];
            let cells = sides.map(|side| match side.mean(field) {
                Some((mean, number)) => [Some(field.unit.shown(Some(number))), margin(field, mean)]
                    .into_iter()
                    .flatten()
                    .collect::<Vec<_>>()
                    .join(" "),
                None => UNKNOWN.to_owned(),
            });
            let own = self.change(field);
            let size = own.as_ref().map(|Change { before, after, .. }| match field.unit {
                UnitKind::Share => points(*before, *after),
                _ => change(*before, *after),
            });
            let noise = own.and_then(|own| own.beyond_noise).map(|beyond| if beyond { "beyond" } else { "within" });
            let label = if field == ELAPSED && !self.is_of_commands() { "length" } else { label };
            let cells = cells.into_iter().chain([or_dash(size), or_dash(noise)]);
            sides.iter().any(|side| is_telling(field, side)).then(|| Row::new(label, cells))
        };
        let [before, after] = [&self.before, &self.after].map(Outcomes::verdict);
        let verdict = before
            .or(after)
            .map(|_| format!("verdict: {} before, {} after", before.unwrap_or("none"), after.unwrap_or("none")));
        let mut table = Table::new(title, &["before", "after", "change", "noise"], LABELS.iter().filter_map(row))
            .without_empty_columns();
        table.rows.extend(verdict.map(|text| Row::new(text, [])));
        table
    }

    fn phases(&self) -> impl Iterator<Item = Self> {
        let names = self.before.phase_names().into_iter();
        names.filter_map(|name| Some(Self { before: self.before.phase(name)?, after: self.after.phase(name)? }))
    }

    pub fn tables(&self) -> Vec<Table> {
        let differ = self.change(ELAPSED).is_some_and(|it| !(0.95..1.05).contains(&(it.after.value / it.before.value)));
        let caption = match (self.has_repeats(), differ && !self.is_of_commands()) {
            (true, _) => Some("± is the 95% confidence interval of the mean."),
            (_, true) => Some("The lengths differ: compare totals only if both did the same work."),
            _ => None,
        };
        let phases = self.phases().map(|phase| {
            let title = format!("Phase {}", crate::text::start_of(&phase.before.name, 14));
            phase.table(&title).caption(Some(format!("{}: {}.", phase.before.name, phase.conclusion())))
        });
        [self.table("Summary").caption(caption.map(str::to_owned))].into_iter().chain(phases).collect()
    }

    pub fn notes(&self) -> Vec<String> {
        let sides = [("before", &self.before, &self.after), ("after", &self.after, &self.before)];
        let notes = sides.into_iter().flat_map(|(side, own, other)| {
            let alone = own.phase_names().into_iter().filter(|name| other.phase(name).is_none());
            let alone = alone.map(move |name| format!("{side}: only this side has the phase {name}"));
            repeats::notes(own).into_iter().map(move |note| format!("{side}: {note}")).chain(alone)
        });
        notes.collect()
    }

    pub fn json(&self) -> Object {
        let changes = Outcome::fields().fold(Object::default(), |object, field| {
            let own = self.change(field).map(|it| {
                Object::default()
                    .figure("before", Some(it.before))
                    .figure("after", Some(it.after))
                    .field("beyond_noise", it.beyond_noise)
            });
            object.object(field.name, own)
        });
        let side = |side: &Outcomes| {
            let named = Object::default().field("name", &side.name).field("runs", side.runs.len());
            named.field("exit_code", side.exit_code).field("verdict", side.verdict())
        };
        Object::default()
            .field("conclusion", self.conclusion())
            .object("before", side(&self.before))
            .object("after", side(&self.after))
            .object("changes", changes)
            .list("phases", self.phases().map(|phase| phase.json().field("name", &phase.before.name)))
    }
}
