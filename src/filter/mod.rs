//! Filter expressions: `socket=1`, `pmm`, `read>5GB/s`.
//!
//! A row matches if every term holds. A term about a field that its kind of row lacks is passed over, so
//! `socket=1 read>5` narrows channels by both terms and CPUs by the first.

mod field;
mod parse;
mod rows;
#[cfg(test)]
mod tests;

use std::fmt::{self, Display};

pub use field::{Field, Kind, Value};
pub use rows::{ChannelRow, MemoryRow, Row};

use crate::model::{Channel, Consumer, Cpu, Memory};
use crate::units::SocketId;

/// The default filter matches every row.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Filter {
    text: String,
    terms: Vec<Term>,
}

#[derive(Clone, Debug, PartialEq)]
enum Term {
    /// Part of a name, in lower case.
    Word(String),
    Text {
        field: Field,
        equal: bool,
        text: String,
    },
    Number {
        field: Field,
        operator: Operator,
        number: f64,
        /// How far off a figure may be and still be written as `number`.
        slack: f64,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Operator {
    Equal,
    Unequal,
    Below,
    AtMost,
    Above,
    AtLeast,
}

impl Filter {
    pub fn is_empty(&self) -> bool {
        self.terms.is_empty()
    }

    pub fn matches<R: Row>(&self, row: &R) -> bool {
        self.terms.iter().filter(|term| term.field().is_none_or(R::has)).all(|term| term.holds(row))
    }

    /// Whether it looks for part of a name.
    pub fn has_words(&self) -> bool {
        self.terms.iter().any(|term| term.field().is_none())
    }

    /// The fields that it compares.
    pub fn fields(&self) -> impl Iterator<Item = Field> {
        self.terms.iter().filter_map(Term::field)
    }

    pub fn matches_memory(&self, socket: Option<SocketId>, memory: &Memory) -> bool {
        self.matches(&MemoryRow { socket, memory })
    }

    pub fn matches_channel(&self, socket: Option<SocketId>, memory: &Memory, channel: &Channel) -> bool {
        self.matches(&ChannelRow { socket, memory, channel })
    }

    pub fn matches_cpu(&self, cpu: &Cpu) -> bool {
        self.matches(&cpu)
    }

    pub fn matches_consumer(&self, consumer: &Consumer) -> bool {
        self.matches(&consumer)
    }
}

/// As it was typed.
impl Display for Filter {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(&self.text)
    }
}

impl Term {
    fn field(&self) -> Option<Field> {
        match self {
            Term::Word(_) => None,
            Term::Text { field, .. } | Term::Number { field, .. } => Some(*field),
        }
    }

    fn holds(&self, row: &impl Row) -> bool {
        match self {
            Term::Word(word) => row.names().iter().any(|name| name.to_lowercase().contains(word)),
            Term::Text { field, equal, text } => {
                matches!(row.value(*field), Value::Text(own) if (own.to_lowercase() == *text) == *equal)
            }
            Term::Number { field, operator, number, slack } => {
                row.value(*field).number().is_some_and(|own| match operator {
                    Operator::Equal => (own - number).abs() <= *slack,
                    Operator::Unequal => (own - number).abs() > *slack,
                    Operator::Below => own < *number,
                    Operator::AtMost => own - number <= *slack,
                    Operator::Above => own > *number,
                    Operator::AtLeast => number - own <= *slack,
                })
            }
        }
    }
}
