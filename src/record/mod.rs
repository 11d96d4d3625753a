//! Recordings: MCAP files of raw samples. The format is specified in docs/recording-format.md.

use std::path::Path;
use std::time::Duration;

use anyhow::Result;

use crate::timeline::{Ring, Timeline};

/// Writes the ring's samples on a thread of its own.
pub struct Recorder {}

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// Overwrite an existing file.
    pub force: bool,
    /// Leave the processes' names out.
    pub no_processes: bool,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Status {
    /// How much time the recording covers.
    Recording(Duration),
    /// It has ended, and what was written is kept. The message says why.
    Failed(String),
}

impl Recorder {
    /// Creates the file at once (`-` is standard output), and records from the ring's oldest sample on.
    pub fn start(_ring: &Ring, _path: &Path, _options: &Options) -> Result<Self> {
        todo!()
    }

    pub fn status(&self) -> Status {
        todo!()
    }

    /// Writes what the ring still holds, and closes the file.
    pub fn finish(self) -> Result<()> {
        todo!()
    }
}

/// Opens a recording, a folder of them, or a perf or pcm-memory log, told apart by content. `-` is standard input.
pub fn open(_path: &Path, _follow: bool) -> Result<Box<dyn Timeline>> {
    todo!()
}

/// Opens a recording that is built into the program.
pub fn open_bytes(_bytes: &'static [u8]) -> Result<Box<dyn Timeline>> {
    todo!()
}
