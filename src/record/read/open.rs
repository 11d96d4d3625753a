//! Tells by content what a path holds, and opens it.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, IsTerminal, Read};
use std::os::fd::AsFd;
use std::path::Path;
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context as _, Result, anyhow, bail, ensure};
use mcap::records::op;

use super::context::Context;
use super::recording::Recording;
use super::source::{Bytes, Growth, Source, Window};
use super::spool::{POLL, STARTUP, Spooled};
use crate::record::STANDARD_STREAM;
use crate::record::format::{LONGEST_RECORD, MESSAGE_HEAD, Topic, is_ours, record_size};
use crate::timeline::Timeline;

/// Enough to tell one kind of file from another.
const START: usize = 32;
/// A file whose first bytes are damaged is still a recording if a key sample starts within this many.
const FIRST_KEY_WITHIN: u64 = 256 << 10;

/// Files that are taken for logs or recordings: how they start, what they are, and what to do.
const MISTAKES: [(&[u8], &str); 6] = [
    (b"\x1f\x8b", "it is compressed with gzip; unpack it, or pipe it in: zcat FILE | memtop replay -"),
    (b"\x28\xb5\x2f\xfd", "it is compressed with zstd; unpack it, or pipe it in: zstdcat FILE | memtop replay -"),
    (b"\xfd7zXZ\0", "it is compressed with xz; unpack it, or pipe it in: xzcat FILE | memtop replay -"),
    (b"BZh9", "it is compressed with bzip2; unpack it, or pipe it in: bzcat FILE | memtop replay -"),
    (b"PK\x03\x04", "it is a zip archive or a spreadsheet; unpack it, or save it as CSV"),
    (b"PERFILE2", "it is perf's binary data; memtop reads the text that `perf stat` and `perf stat report` print"),
];

/// Opens a recording, a folder of them, or a perf or pcm-memory log, told apart by content. `-` is standard input.
pub fn open(path: &Path, follow: bool) -> Result<Box<dyn Timeline>> {
    let name = if path == STANDARD_STREAM { "standard input".to_owned() } else { path.display().to_string() };
    let opener = Opener { name, follow, context: Arc::default() };
    let opened = match path {
        path if path == STANDARD_STREAM => opener.standard_input(),
        path => File::open(path).map_err(with_remedy).and_then(|file| opener.file(file)),
    };
    opened.with_context(|| format!("cannot open {}", opener.name))
}

/// Opens a recording that is built into the program.
pub fn open_bytes(bytes: &'static [u8]) -> Result<Box<dyn Timeline>> {
    open_memory(Cow::Borrowed(bytes))
}

fn open_memory(bytes: Cow<'static, [u8]>) -> Result<Box<dyn Timeline>> {
    let opener = Opener { name: "the recording".to_owned(), follow: false, context: Arc::default() };
    let source = Source { name: opener.name.clone(), bytes: Bytes::Memory(bytes), growth: Growth::Ignored };
    opener.recording(&Arc::new(source))
}

fn with_remedy(error: io::Error) -> anyhow::Error {
    match error.kind() {
        io::ErrorKind::NotFound => anyhow!("there is no such file; check the name, or make one with `memtop record`"),
        io::ErrorKind::PermissionDenied => anyhow!("permission denied; use sudo, or have its owner run `chmod a+r`"),
        _ => error.into(),
    }
}

struct Opener {
    name: String,
    follow: bool,
    context: Arc<Context>,
}

impl Opener {
    fn standard_input(&self) -> Result<Box<dyn Timeline>> {
        self.file(io::stdin().as_fd().try_clone_to_owned()?.into())
    }

    fn file(&self, file: File) -> Result<Box<dyn Timeline>> {
        ensure!(!file.is_terminal(), "it is a terminal; name a file, or pipe one in");
        if !file.metadata()?.is_file() {
            return self.stream(file);
        }
        let source = Source::file(self.name.clone(), file.try_clone()?, self.follow);
        let since = Instant::now();
        while self.follow && source.size()? < START as u64 && since.elapsed() < STARTUP {
            std::thread::sleep(POLL);
        }
        if holds_recording(&source)? {
            return self.recording(&source);
        }
        check_log(Window::new(source.clone(), source.size()?).get(0, START)?)?;
        if self.follow {
            return self.spooled(Spooled::start(&self.name, &self.context, |spool| spool.convert(spool.tail(file)))?);
        }
        self.recording(&Spooled::start(&self.name, &self.context, |spool| spool.convert(file))?.join()?)
    }

    fn stream(&self, mut pipe: File) -> Result<Box<dyn Timeline>> {
        let mut start = Vec::new();
        pipe.by_ref().take(START as u64).read_to_end(&mut start)?;
        let is_mcap = start.starts_with(mcap::MAGIC);
        if is_mcap { check_profile(&start) } else { check_log(&start) }?;
        let input = io::Cursor::new(start).chain(pipe);
        let fill = move |spool: &mut super::spool::Spool| if is_mcap { spool.copy(input) } else { spool.convert(input) };
        self.spooled(Spooled::start(&self.name, &self.context, fill)?)
    }

    fn spooled(&self, spooled: Spooled) -> Result<Box<dyn Timeline>> {
        while spooled.source.may_grow() {
            if let Some(timeline) = self.started(&spooled.source)? {
                return Ok(timeline);
            }
            std::thread::sleep(POLL);
        }
        self.recording(&spooled.join()?)
    }

    fn recording(&self, source: &Arc<Source>) -> Result<Box<dyn Timeline>> {
        let since = Instant::now();
        loop {
            if let Some(timeline) = self.started(source)? {
                return Ok(timeline);
            }
            if !source.may_grow() || since.elapsed() > STARTUP {
                bail!("it holds no whole sample: it is cut short or damaged at its start; copy or record it again");
            }
            std::thread::sleep(POLL);
        }
    }

    fn started(&self, source: &Arc<Source>) -> Result<Option<Box<dyn Timeline>>> {
        let Some(mut recording) = Recording::open(source, &self.context)? else {
            return check_first_message(source, &self.context).map(|()| None);
        };
        recording.range()?;
        Ok(Some(Box::new(recording)))
    }
}

/// Whether it is memtop's, even with its start cut or damaged. Another program's MCAP is an error.
pub fn holds_recording(source: &Arc<Source>) -> Result<bool> {
    let mut window = Window::new(source.clone(), source.size()?);
    let start = window.get(0, START)?.to_vec();
    if is_ours(&start) || window.next_key(0..FIRST_KEY_WITHIN)?.is_some() {
        return Ok(true);
    }
    let is_mcap = !start.is_empty() && start.iter().zip(mcap::MAGIC).all(|(found, magic)| found == magic);
    if is_mcap { check_profile(&start).map(|()| true) } else { Ok(false) }
}

fn check_profile(start: &[u8]) -> Result<()> {
    let unknown = start.len() < START;
    ensure!(unknown || is_ours(start), "it is another program's MCAP file; memtop reads what `memtop record` writes");
    Ok(())
}

fn check_log(start: &[u8]) -> Result<()> {
    ensure!(!start.is_empty(), "it is empty; check that the program that was to write it ran");
    match MISTAKES.iter().find(|(magic, _)| start.starts_with(magic)) {
        Some((_, message)) => bail!(*message),
        None => Ok(()),
    }
}

/// Every version starts with a layout message, whatever its samples look like.
pub fn check_first_message(source: &Arc<Source>, context: &Context) -> Result<()> {
    const MOST_RECORDS_BEFORE: usize = 64;
    let mut window = Window::new(source.clone(), source.size()?);
    let mut offset = mcap::MAGIC.len() as u64;
    for _ in 0..MOST_RECORDS_BEFORE {
        let head = window.get(offset, MESSAGE_HEAD)?;
        let Some(size) = record_size(head).filter(|_| (op::HEADER..=op::MESSAGE).contains(&head[0])) else { break };
        ensure!(size <= LONGEST_RECORD as u64, "a record of {size} bytes is over the limit of {LONGEST_RECORD}");
        if let Some(layout) = window.message(offset)?.filter(|message| message.head.topic == Topic::Layout) {
            context.describe(layout.data)?;
        }
        offset += size;
    }
    Ok(())
}
