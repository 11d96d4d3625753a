//! A number that knows whether it is an estimate.

use std::fmt::{self, Display};
use std::time::Duration;

use crate::units::Unit;

/// A figure, or `None` where it is unknown. Unknown is never 0.
pub type Known<T> = Option<Figure<T>>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figure<T> {
    pub value: T,
    /// Multiplexed or inferred.
    pub estimated: bool,
    /// It rests on a rate from an earlier interval, as its counters had no turn in this one. It is an estimate, and
    /// is only for showing: no total or mean may take it in.
    pub held: bool,
}

impl<T: Unit> Figure<T> {
    pub fn new(value: T, estimated: bool) -> Self {
        Self { value, estimated, held: false }
    }

    pub fn exact(value: T) -> Self {
        Self::new(value, false)
    }

    pub fn estimate(value: T) -> Self {
        Self::new(value, true)
    }

    /// The same figure, marked as an estimate.
    pub fn inferred(self) -> Self {
        Self { estimated: true, ..self }
    }

    /// `None` if it is held over from an earlier interval.
    pub fn measured(self) -> Known<T> {
        (!self.held).then_some(self)
    }

    pub fn get(self) -> f64 {
        self.value.get()
    }

    /// `~` for an estimate, and otherwise nothing.
    pub fn mark(self) -> &'static str {
        estimate_mark(self.estimated)
    }

    /// Another figure that follows from this one alone.
    pub fn map<U: Unit>(self, convert: impl FnOnce(f64) -> f64) -> Figure<U> {
        Figure { value: U::new(convert(self.get())), estimated: self.estimated, held: self.held }
    }

    /// A figure that follows from two, and is an estimate if either is. Unknown if it is no number,
    /// as after a division by zero.
    pub fn with<O: Unit, U: Unit>(self, other: Figure<O>, combine: impl FnOnce(f64, f64) -> f64) -> Known<U> {
        let value = combine(self.get(), other.get());
        let (estimated, held) = (self.estimated || other.estimated, self.held || other.held);
        value.is_finite().then(|| Figure { value: U::new(value), estimated, held })
    }

    /// The sum, which is unknown if any part is, or if there is none.
    pub fn sum(parts: impl IntoIterator<Item = Known<T>>) -> Known<T> {
        let mut parts = parts.into_iter();
        let first = parts.next()??;
        parts.try_fold(first, |sum, part| sum.with(part?, |a, b| a + b))
    }

    /// The mean of the known figures, each with its weight.
    pub fn weighted_mean(parts: impl IntoIterator<Item = (Known<T>, f64)>) -> Known<T> {
        let (mut sum, mut weights, mut estimated, mut held) = (0.0, 0.0, false, false);
        for (figure, weight) in parts.into_iter().filter_map(|(figure, weight)| Some((figure?, weight))) {
            sum += figure.get() * weight;
            weights += weight;
            estimated |= figure.estimated;
            held |= figure.held;
        }
        (weights > 0.0).then(|| Self { value: T::new(sum / weights), estimated, held })
    }
}

impl<T: Unit> Display for Figure<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{}{}", self.mark(), self.value))
    }
}

/// Counters are read a little after a sample's time is taken, and on a busy machine the delay varies. Their rates
/// go by their own clocks, so amount over rate is the truer length. The interval stands in where that says nothing.
pub fn counted_time<A: Unit, R: Unit>(amount: Known<A>, rate: Known<R>, interval: Duration) -> Duration {
    let nanos = amount.zip(rate).map(|(amount, rate)| amount.get() / rate.get() * 1e9 + 0.5);
    nanos.filter(|nanos| (1.0..i64::MAX as f64).contains(nanos)).map_or(interval, |it| Duration::from_nanos(it as u64))
}

pub fn estimate_mark(estimated: bool) -> &'static str {
    if estimated { "~" } else { "" }
}
