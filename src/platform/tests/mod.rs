//! Tests of the built-in tables, of users' files, and of the pages about both.

mod rules;

use super::Table;
use super::catalog::{BUILT_IN, parse};

fn built_in() -> impl Iterator<Item = (&'static str, Table)> {
    BUILT_IN.iter().map(|(name, text)| (*name, parse(name, text).unwrap()))
}
