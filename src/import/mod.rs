//! Reads `pcm-memory -csv` logs and `perf stat` output as samples.

use std::io::BufRead;

use anyhow::Result;

use crate::sample::Sample;

/// Reads a log to its end, handing over each sample as soon as it is whole. The first one is the
/// baseline that the first interval starts from. Returns what the user should be warned of.
pub fn read_log(_log: &mut dyn BufRead, _take: &mut dyn FnMut(Sample) -> Result<()>) -> Result<Vec<String>> {
    todo!()
}
