//! Platforms as data: which PMUs, which events, bytes a count.

mod catalog;
mod pattern;
mod schema;

pub use catalog::Catalog;
pub use pattern::PmuPattern;
pub use schema::*;
