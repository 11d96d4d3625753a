//! Platforms as data: which PMUs, which events, bytes a count.

mod catalog;
mod check;
mod pattern;
mod schema;
#[cfg(test)]
pub mod tests;

pub use catalog::Catalog;
pub use pattern::PmuPattern;
pub use schema::*;
