//! A number that knows whether it is an estimate.

use std::fmt::{self, Display};

use crate::units::Unit;

/// A figure, or `None` where it is unknown. Unknown is never 0.
pub type Known<T> = Option<Figure<T>>;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Figure<T> {
    pub value: T,
    /// Multiplexed or inferred.
    pub estimated: bool,
}

impl<T: Unit> Figure<T> {
    pub fn exact(value: T) -> Self {
        Self { value, estimated: false }
    }

    pub fn estimate(value: T) -> Self {
        Self { value, estimated: true }
    }

    pub fn get(self) -> f64 {
        self.value.get()
    }

    /// `~` for an estimate, and otherwise nothing.
    pub fn mark(self) -> &'static str {
        if self.estimated { "~" } else { "" }
    }

    /// Another figure that follows from this one alone.
    pub fn map<U: Unit>(self, convert: impl FnOnce(f64) -> f64) -> Figure<U> {
        Figure { value: U::new(convert(self.get())), estimated: self.estimated }
    }

    /// A figure that follows from two, and is an estimate if either is. Unknown if it is no number,
    /// as after a division by zero.
    pub fn with<O: Unit, U: Unit>(self, other: Figure<O>, combine: impl FnOnce(f64, f64) -> f64) -> Known<U> {
        let value = combine(self.get(), other.get());
        value.is_finite().then(|| Figure { value: U::new(value), estimated: self.estimated || other.estimated })
    }

    /// The sum, which is unknown if any part is, or if there is none.
    pub fn sum(parts: impl IntoIterator<Item = Known<T>>) -> Known<T> {
        parts.into_iter().reduce(|sum, part| sum?.with(part?, |a, b| a + b))?
    }

    /// The mean of the known figures, each with its weight.
    pub fn weighted_mean(parts: impl IntoIterator<Item = (Known<T>, f64)>) -> Known<T> {
        let (mut sum, mut weights, mut estimated) = (0.0, 0.0, false);
        for (figure, weight) in parts.into_iter().filter_map(|(figure, weight)| Some((figure?, weight))) {
            sum += figure.get() * weight;
            weights += weight;
            estimated |= figure.estimated;
        }
        (weights > 0.0).then(|| Self { value: T::new(sum / weights), estimated })
    }
}

impl<T: Unit> Display for Figure<T> {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&format!("{}{}", self.mark(), self.value))
    }
}

/// `~75 ns`, `75 ns`, or `-` where it is unknown.
pub fn shown<T: Unit>(figure: Known<T>) -> String {
    figure.map_or_else(|| "-".to_owned(), |figure| figure.to_string())
}
