//! One row of perf's output, whatever its form.

use std::time::Duration;

use anyhow::{Result, bail, ensure};

use super::event::Meaning;
use crate::import::number::{self, ThreeDigits, is_whole};
use crate::sample::Quantity;
use crate::units::{SocketId, byte_multiple};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Form {
    #[default]
    Plain,
    Separated,
    Json,
}

/// Where a row was counted.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Site {
    #[default]
    System,
    /// With the numbers of the die, cache or core in it, if any.
    Socket(SocketId, Vec<u32>),
    Node(u32),
    Cpu(u32),
}

impl Site {
    /// `s0`, `s0-d1`, `s0-d0-c4`, `n1` or `cpu28`.
    pub fn parse(text: &str) -> Option<Self> {
        let numbered = |text: &str, prefix| text.strip_prefix(prefix).filter(|id| is_whole(id))?.parse().ok();
        if let Some(site) = numbered(text, "cpu").map(Site::Cpu).or(numbered(text, "n").map(Site::Node)) {
            return Some(site);
        }
        let mut parts = text.split('-');
        let socket = SocketId(numbered(parts.next()?, "s")?);
        let within = parts.take(4).map(|part| part.trim_start_matches(char::is_alphabetic).parse().ok());
        Some(Site::Socket(socket, within.collect::<Option<_>>()?))
    }
}

/// All its text is in lower case.
#[derive(Debug, Default)]
pub struct Row {
    pub form: Form,
    /// Since perf started, under `-I`.
    pub time: Option<Duration>,
    pub site: Site,
    /// How many CPUs' counts were added up.
    pub cpus: Option<u32>,
    pub value: String,
    pub unit: String,
    pub event: String,
    /// Summed over every counter that went into the row.
    pub run_time: Option<Duration>,
    /// The part of the time that it was counted for.
    pub share: Option<f64>,
}

impl Row {
    pub fn was_counted(&self) -> bool {
        !self.value.starts_with('<')
    }

    /// The value in the row's own unit. `None` for `<not counted>` and `<not supported>`.
    pub fn number(&self) -> Result<Option<f64>> {
        if !self.was_counted() {
            return Ok(None);
        }
        // perf prints two decimals or none. Only a file that was saved again can have three.
        let is_whole = matches!(self.unit.as_str(), "" | "bytes" | "ns");
        let three_digits =
            if is_whole || self.form == Form::Plain { ThreeDigits::AreThousands } else { ThreeDigits::AreAmbiguous };
        let in_json = number::decimal(&self.value).filter(|_| self.form == Form::Json);
        Ok(Some(in_json.map_or_else(|| number::parse(&self.value, three_digits), Ok)?))
    }

    /// The value in the unit of its quantity.
    pub fn amount(&self, meaning: Meaning) -> Result<Option<f64>> {
        let Some(number) = self.number()? else { return Ok(None) };
        let is_energy = matches!(meaning.quantity, Quantity::DramJoules | Quantity::PackageJoules);
        // Only the mean of several runs, in JSON, is a count with a fraction.
        let is_count = number.fract() == 0.0 || (self.form == Form::Json && self.time.is_none());
        ensure!(
            is_count || !self.unit.is_empty(),
            "{number} is no count, and has no unit: use the log as perf wrote it"
        );
        let factor = match self.unit.as_str() {
            unit if is_energy => (unit == "joules").then_some(1.0),
            "" => Some(f64::from(meaning.per_count)),
            "bytes" => Some(1.0),
            // perf's PMM bandwidth events are amounts in MiB, whatever their label says.
            "mb/sec" => byte_multiple("mib"),
            unit => byte_multiple(unit),
        };
        match factor {
            Some(factor) => Ok(Some(number * factor)),
            None => bail!("`{:.20}` is not a unit of {:.80}: use the log as perf wrote it", self.unit, self.event),
        }
    }
}
