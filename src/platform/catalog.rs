//! Loads the built-in tables and the user's.

use std::path::Path;

use anyhow::Result;

use super::{Part, Table};
use crate::machine::Processor;

pub struct Catalog {
    tables: Vec<Table>,
}

impl Catalog {
    /// The tables that can apply to this processor: those in `user_folder` first, then the built-in ones,
    /// with the generic ones last.
    pub fn load(_processor: &Processor, _user_folder: Option<&Path>) -> Result<Self> {
        Ok(Self { tables: Vec::new() })
    }

    /// Each table with its first part that matches, in order of preference.
    pub fn matching<'a>(&'a self, processor: &'a Processor) -> impl Iterator<Item = (&'a Table, &'a Part)> {
        self.tables.iter().filter_map(|table| Some((table, table.parts.iter().find(|part| part.matches(processor))?)))
    }
}
