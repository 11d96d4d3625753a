//! Sums and distributions over any number of intervals, in bounded memory.

use std::time::Duration;

use crate::figures::{Number, UnitKind};
use crate::model::Figure;

/// An amount that was added up interval by interval.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Total {
    /// Over the intervals where it was known, and an estimate if any of them was.
    pub sum: Option<Number>,
    pub covered: Duration,
    /// The time for which it was unknown.
    pub uncovered: Duration,
    /// The part of the sum that was counted over an unknown time, and so is in no rate.
    pub untimed: f64,
}

impl Total {
    #[inline]
    pub fn add(&mut self, part: Option<Number>, interval: Duration) {
        match part {
            Some(part) => {
                self.sum = self.sum.map_or(Some(part), |sum| sum.with(part, |a, b| a + b));
                self.covered = self.covered.saturating_add(interval);
            }
            None => self.uncovered = self.uncovered.saturating_add(interval),
        }
    }

    pub fn add_untimed(&mut self, part: Number) {
        self.add(Some(part), Duration::ZERO);
        self.untimed += part.value;
    }

    /// The sum of several rows' totals. Unknown unless every one is known.
    pub fn of_all(totals: impl Iterator<Item = Self>) -> Self {
        let add = |a: Self, b: Self| Self {
            sum: Figure::sum([a.sum, b.sum]),
            covered: a.covered.min(b.covered),
            uncovered: a.uncovered.max(b.uncovered),
            untimed: a.untimed + b.untimed,
        };
        totals.reduce(add).unwrap_or_default()
    }

    /// There is a sum, but it leaves some time out, so the true amount is at least this.
    pub fn is_incomplete(&self) -> bool {
        self.sum.is_some() && !self.uncovered.is_zero()
    }

    /// The mean rate over the time that is covered.
    pub fn per_second(&self) -> Option<Number> {
        let sum = self.sum.filter(|_| !self.covered.is_zero())?;
        Some(sum.map(|sum| (sum - self.untimed) / self.covered.as_secs_f64()))
    }

    /// `12.0 GB`, `~12.0 GB`, `-`, or `>12.0 GB` where it is incomplete.
    pub fn shown(&self, unit: UnitKind) -> String {
        format!("{}{}", if self.is_incomplete() { ">" } else { "" }, unit.shown(self.sum))
    }
}

/// Values whose floats agree in all but these bits share a bucket, which is then under 1% wide.
const IGNORED_BITS: u32 = 45;
/// Values outside share the first or the last bucket, which bounds how many there are.
const BUCKETED: (f64, f64) = (1e-3, 1e15);

/// How long a figure spent at each level.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Histogram {
    /// Of the buckets that are in use, in ascending order.
    keys: Vec<u32>,
    /// The highest value in each of them, and the seconds spent there.
    buckets: Vec<(f64, f64)>,
    estimated: bool,
}

impl Histogram {
    pub fn add(&mut self, figure: Option<Number>, interval: Duration) {
        let Some(figure) = figure else { return };
        let key = (figure.get().clamp(BUCKETED.0, BUCKETED.1).to_bits() >> IGNORED_BITS) as u32;
        let at = self.keys.binary_search(&key).unwrap_or_else(|at| {
            self.keys.insert(at, key);
            self.buckets.insert(at, (figure.value, 0.0));
            at
        });
        let (highest, seconds) = &mut self.buckets[at];
        *highest = highest.max(figure.value);
        *seconds += interval.as_secs_f64();
        self.estimated |= figure.estimated;
    }

    /// A value that was seen, and was not exceeded for 95% of the time. It is at most 1% above the exact one.
    pub fn p95(&self) -> Option<Number> {
        // The margin keeps rounding from tipping an exact 95% into the next bucket.
        let mut left = self.buckets.iter().map(|(_, seconds)| seconds).sum::<f64>() * (0.95 - 1e-9);
        let reached = self.buckets.iter().find(|(_, seconds)| {
            left -= seconds;
            left <= 0.0
        });
        reached.map(|&(value, _)| Figure::new(value, self.estimated))
    }

    pub fn highest(&self) -> Option<Number> {
        self.buckets.last().map(|&(value, _)| Figure::new(value, self.estimated))
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    const SECOND: Duration = Duration::from_secs(1);

    fn rate(value: f64) -> Option<Number> {
        Some(Figure::exact(value))
    }

    #[test]
    fn unknown_time_is_left_out_of_the_sum_and_the_mean() {
        let mut total = Total::default();
        total.add(None, SECOND);
        assert_eq!((total.shown(UnitKind::Bytes).as_str(), total.per_second()), ("-", None));
        total.add(Some(Figure::exact(6e9)), 2 * SECOND);
        assert_eq!(
            (total.shown(UnitKind::Bytes).as_str(), total.per_second(), total.uncovered),
            (">6.0 GB", rate(3e9), SECOND)
        );
        total.add(Some(Figure::estimate(1e9)), SECOND);
        assert_eq!(total.shown(UnitKind::Bytes), ">~7.0 GB");
    }

    #[test]
    fn the_percentile_goes_by_time_and_not_by_intervals() {
        let mut spread = Histogram::default();
        spread.add(rate(1e9), 96 * SECOND);
        (0..40).for_each(|_| spread.add(rate(9e9), SECOND / 10));
        assert_eq!((spread.p95(), spread.highest()), (rate(1e9), rate(9e9)));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn the_percentile_is_within_a_hundredth_of_the_exact_one(mut rates in prop::collection::vec(1.0..1e12, 1..300)) {
            let mut spread = Histogram::default();
            rates.iter().for_each(|&value| spread.add(rate(value), SECOND));
            rates.sort_by(f64::total_cmp);
            let exact = rates[(rates.len() * 95).div_ceil(100) - 1];
            prop_assert!((exact..exact * 1.01).contains(&spread.p95().unwrap().get()));
            prop_assert_eq!(spread.highest(), rate(rates[rates.len() - 1]));
        }
    }
}
