//! Reads the output of `pcm-memory` and `perf stat` as samples.

mod foreign;
mod lines;
mod number;
mod options;
mod pcm;
mod perf;
mod sink;
#[cfg(test)]
mod tests;
mod zone;

use std::cell::Cell;
use std::io::{BufReader, Read};

use anyhow::{Context, Result, bail, ensure};

use crate::sample::Sample;
use crate::text::decoded;
use lines::{Line, Lines};
pub use options::{GivenEvent, LogOptions};
use sink::Sink;
pub use zone::LogZone;

const WHAT_OPENS: &str = "memtop opens its own recordings, and the output of `pcm-memory` (on screen or -csv) and of \
    `perf stat` (plain, -x or -j)";
const BUFFER_BYTES: usize = 64 << 10;
/// Another tool's signs are looked for in this many lines.
const MAX_LINES_WITH_SIGNS: u64 = 1000;

/// Reads a log to its end, handing over each sample as soon as it is whole. The first one is the baseline that the
/// first interval starts from. After each line, `promising` says whether samples are worth waiting for.
pub fn follow_log(
    log: &mut dyn Read,
    options: &LogOptions,
    promising: &Cell<bool>,
    take: &mut dyn FnMut(Sample) -> Result<()>,
    warn: &mut dyn FnMut(String),
) -> Result<()> {
    let mut text = BufReader::with_capacity(BUFFER_BYTES, decoded(log));
    let mut lines = Lines::new(&mut text);
    let mut sink = Sink::new(options, take, warn);
    let (mut pcm, mut perf, mut foreign) = (pcm::Reader::default(), perf::Reader::default(), None);
    while let Some(line) = lines.next()? {
        read_line(&line, &mut pcm, &mut perf, &mut sink).with_context(|| format!("line {}", line.number))?;
        promising.set(pcm.has_header() || perf.is_promising());
        if foreign.is_none() && line.number <= MAX_LINES_WITH_SIGNS && !promising.get() {
            foreign = foreign::tool_of(&line.text.to_lowercase());
        }
    }
    match foreign {
        _ if pcm.has_header() || (pcm.has_signs && !perf.has_rows) => pcm.finish(&mut sink)?,
        Some(tool) if !perf.has_rows => bail!("this is the output of {tool}, which memtop does not read: {WHAT_OPENS}"),
        _ if perf.has_signs() => perf.finish(&mut sink)?,
        _ => bail!("this is not a recording or a log: {WHAT_OPENS}"),
    }
    sink.finish()
}

/// Both readers get every line, until one of them recognises the log's format.
fn read_line(line: &Line, pcm: &mut pcm::Reader, perf: &mut perf::Reader, sink: &mut Sink) -> Result<()> {
    if !perf.has_memory_events {
        pcm.read(line, sink)?;
    }
    if !pcm.has_header() {
        perf.read(line, sink)?;
    }
    ensure!(line.number > 1 || !line.text.contains('\0'), "this is not text: {WHAT_OPENS}");
    Ok(())
}
