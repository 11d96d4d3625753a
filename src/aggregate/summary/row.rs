//! What one row's figures add up to over time.

use std::time::Duration;

use crate::aggregate::stats::{Histogram, Total};
use crate::figures::fields::{BANDWIDTH, READ_BYTES, SILENT, TOTAL_BYTES, USE, WRITE_BYTES};
use crate::figures::{ColumnSpec, Field, Number, OverTime, Value};
use crate::model::{Figure, counted_time};
use crate::sample::Place;

#[derive(Clone, Debug, PartialEq)]
pub struct RowSummary {
    pub place: Place,
    figures: Vec<(Field, Inputs, Statistic)>,
}

/// Where a figure's values are among a row's. Looking them up by name in each frame would double a report's time.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Inputs {
    own: usize,
    /// An amount's rate, or a mean's weight.
    partner: Option<usize>,
}

#[derive(Clone, Debug, Default, PartialEq)]
struct Statistic {
    /// An amount's sum, or the sum of any other figure times its weight.
    total: Total,
    /// Of a figure that is no amount: in seconds, times the figure that it is weighted by.
    weight: f64,
    histogram: Histogram,
    last: Option<Number>,
    last_text: Option<String>,
}

/// A stretch of time that is being added.
#[derive(Clone, Copy)]
pub struct Step {
    pub interval: Duration,
    /// It was measured in the ordinary way, and is long enough for its rates to count in percentiles.
    pub rated: bool,
    /// Its amounts were counted over an unknown part of it.
    pub untimed: bool,
    /// It is from a log, and the row's traffic is above what is possible.
    pub suspect: bool,
}

impl RowSummary {
    /// `columns` are those of the values that [`RowSummary::add`] is given.
    pub fn new(place: Place, columns: &[ColumnSpec]) -> Self {
        let figure = |(own, column): (usize, &ColumnSpec)| {
            let partner = match column.field.over_time {
                OverTime::Sum { rate: partner } | OverTime::Mean { weight: partner } => partner,
                OverTime::Last | OverTime::Rate => None,
            };
            let partner = columns.iter().position(|other| Some(other.field) == partner);
            (column.field, Inputs { own, partner }, Statistic::default())
        };
        Self { place, figures: columns.iter().enumerate().filter(|(_, it)| it.summarised).map(figure).collect() }
    }

    pub fn add<'a>(&mut self, value_at: &dyn Fn(usize) -> Option<Value<'a>>, step: Step) {
        // Read in place: the copies that `number` and `measured` make slow a report by some 7%.
        let number_at = |at: usize| match &value_at(at) {
            Some(Value::Number(number)) if !number.held => Some(Figure::new(number.value, number.estimated)),
            _ => None,
        };
        for (field, inputs, statistic) in &mut self.figures {
            let is_wrong = step.suspect && [READ_BYTES, WRITE_BYTES, TOTAL_BYTES, USE].contains(field);
            let own = if is_wrong { None } else { number_at(inputs.own) };
            let partner = || number_at(inputs.partner?);
            match (field.over_time, own) {
                (OverTime::Last, _) => match value_at(inputs.own) {
                    Some(Value::Text(text)) => text.clone_into(statistic.last_text.get_or_insert_default()),
                    _ => statistic.last = own.or(statistic.last),
                },
                (OverTime::Sum { .. }, Some(amount)) if step.untimed => statistic.total.add_untimed(amount),
                (OverTime::Sum { .. }, Some(_)) => {
                    statistic.total.add(own, counted_time(own, partner(), step.interval))
                }
                (_, None) => statistic.total.add(None, step.interval),
                (OverTime::Rate, _) => statistic.add_level(own, 1.0, step),
                (OverTime::Mean { .. }, _) => statistic.add_level(own, partner().map_or(1.0, |it| it.value), step),
            }
        }
    }

    fn statistic(&self, field: Field) -> Option<&Statistic> {
        self.figures.iter().find(|(own, ..)| *own == field).map(|(.., statistic)| statistic)
    }

    pub fn fields(&self) -> impl Iterator<Item = Field> {
        self.figures.iter().map(|(field, ..)| *field)
    }

    /// The sum of an amount, or what a rate comes to.
    pub fn total(&self, field: Field) -> Total {
        self.statistic(field).map(|statistic| statistic.total).unwrap_or_default()
    }

    /// Over the time for which it is known. An amount's mean is its rate.
    pub fn mean(&self, field: Field) -> Option<Number> {
        let (total, weight) = (self.total(field), self.weight(field));
        total.sum.filter(|_| weight > 0.0).map(|sum| sum.map(|sum| (sum - total.untimed) / weight))
    }

    /// What its mean weighs beside other rows'.
    pub fn weight(&self, field: Field) -> f64 {
        match field.over_time {
            OverTime::Sum { .. } => self.total(field).covered.as_secs_f64(),
            _ => self.statistic(field).map_or(0.0, |statistic| statistic.weight),
        }
    }

    pub fn p95(&self, field: Field) -> Option<Number> {
        self.statistic(field)?.histogram.p95()
    }

    /// The mean also covers intervals that have no rate of their own, as they were interrupted or very short. If it is
    /// above every rate that was seen, one of those was at least as high, so the mean stands in as an estimate.
    pub fn highest(&self, field: Field) -> Option<Number> {
        const ROUNDING: f64 = 1.0 + 1e-6;
        let seen = self.statistic(field)?.histogram.highest()?;
        let mean = if field == BANDWIDTH { self.moved().per_second() } else { self.mean(field) };
        Some(match mean.filter(|mean| mean.value > seen.value) {
            Some(mean) => Figure::new(mean.value, seen.estimated || mean.value > seen.value * ROUNDING),
            None => seen,
        })
    }

    pub fn last(&self, field: Field) -> Option<Number> {
        self.statistic(field)?.last
    }

    pub fn text(&self, field: Field) -> Option<&str> {
        self.statistic(field)?.last_text.as_deref()
    }

    /// The bytes in all, or those read where only those are known.
    pub fn moved(&self) -> Total {
        self.total(if self.is_reads_only() { READ_BYTES } else { TOTAL_BYTES })
    }

    /// Its rates leave writes out.
    pub fn is_reads_only(&self) -> bool {
        matches!(self.byte_sums(), [Some(_), None, None])
    }

    pub fn is_estimated(&self) -> bool {
        self.byte_sums().iter().flatten().any(|sum| sum.estimated)
    }

    /// It was marked silent, and has carried nothing.
    pub fn is_silent(&self) -> bool {
        let carried = self.byte_sums().iter().flatten().any(|sum| sum.value > 0.0);
        self.mean(SILENT).is_some_and(|share| share.value > 0.0) && !carried
    }

    fn byte_sums(&self) -> [Option<Number>; 3] {
        [READ_BYTES, WRITE_BYTES, TOTAL_BYTES].map(|field| self.total(field).sum)
    }
}

impl Statistic {
    fn add_level(&mut self, level: Option<Number>, weight: f64, step: Step) {
        let weight = weight * step.interval.as_secs_f64();
        self.total.add(level.map(|level| level.map(|level| level * weight)), step.interval);
        self.weight += level.map_or(0.0, |_| weight);
        self.histogram.add(level.filter(|_| step.rated), step.interval);
    }
}
