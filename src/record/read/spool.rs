//! Copies a pipe, or converts a log, into an unlinked temporary recording, which can then be read in any order.

use std::cell::{Cell, RefCell};
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::sync::{Arc, OnceLock, Weak};
use std::time::{Duration, Instant};

use anyhow::{Context as _, Result, ensure};

use super::context::Context;
use super::source::{Bytes, Growth, READ_SIZE, Source, TrimmedFile};
use super::trim::{self, Limit};
use crate::import::follow_log;
use crate::record::format::Encoder;
use crate::sample::Origin;
use crate::timeline::POLL;

/// How long a followed file may be silent before it shows what it is.
pub const STARTUP: Duration = Duration::from_secs(5);

/// How much is kept of an input that may have no end: a few days of a two-socket server, at one sample a second.
const MAX_STREAM_BYTES: u64 = 1_000_000_000;

/// The writing end of the temporary recording.
pub struct Spool {
    file: File,
    source: Weak<Source>,
    context: Arc<Context>,
    size: u64,
    limit: Option<Limit>,
}

/// Runs `fill` on a thread, which ends when its input does or when no reader is left. Returns the reading end.
pub fn start(
    name: &str,
    context: &Arc<Context>,
    fill: impl FnOnce(&mut Spool) -> Result<()> + Send + 'static,
) -> Result<Arc<Source>> {
    start_within(None, name, context, fill)
}

/// Like [`start`], for an input that may have no end. Only its latest samples are kept, and none is freed unread.
pub fn start_endless(
    name: &str,
    context: &Arc<Context>,
    fill: impl FnOnce(&mut Spool) -> Result<()> + Send + 'static,
) -> Result<Arc<Source>> {
    start_within(Some(MAX_STREAM_BYTES), name, context, fill)
}

fn start_within(
    max_bytes: Option<u64>,
    name: &str,
    context: &Arc<Context>,
    fill: impl FnOnce(&mut Spool) -> Result<()> + Send + 'static,
) -> Result<Arc<Source>> {
    let file = tempfile::tempfile().with_context(no_room)?;
    let (bytes, growth) = (Bytes::Trimmed(TrimmedFile::new(file.try_clone()?)), Growth::Spooled(OnceLock::new()));
    let source = Arc::new(Source { name: name.to_owned(), bytes, growth });
    let mut spool = Spool {
        file,
        source: Arc::downgrade(&source),
        context: context.clone(),
        size: 0,
        limit: max_bytes.map(Limit::new),
    };
    std::thread::Builder::new().name("spool".into()).spawn(move || {
        let outcome = fill(&mut spool);
        spool.end(outcome.map_err(|error| format!("{error:#}")));
    })?;
    Ok(source)
}

pub fn no_room() -> String {
    format!("cannot keep a temporary copy in {}; set TMPDIR to a folder with room", std::env::temp_dir().display())
}

impl Spool {
    /// Notes how the input ended. Only the first call has an effect.
    fn end(&self, outcome: Result<(), String>) {
        if let Some(Source { growth: Growth::Spooled(ended), .. }) = self.source.upgrade().as_deref() {
            let _ = ended.set(outcome);
        }
    }

    fn append(&mut self, bytes: &[u8]) -> Result<()> {
        ensure!(self.source.strong_count() > 0, "it is no longer read");
        self.file.write_all(bytes).with_context(no_room)?;
        self.size += bytes.len() as u64;
        self.trim()
    }

    fn trim(&mut self) -> Result<()> {
        let Some(limit) = &mut self.limit else { return Ok(()) };
        let source = || self.source.upgrade().context("it is no longer read");
        let Some(key) = limit.new_start(&source()?, self.size)? else { return Ok(()) };
        // The input waits for a slow reader, such as `stat` or `report`, which must see every sample.
        while !source()?.is_read_to(key.offset) {
            std::thread::sleep(POLL);
        }
        let (source, limit) = (source()?, crate::units::Bytes(limit.bytes as f64));
        self.context.warn(format!(
            "{} is longer than {limit}, so only that much of its end can be looked at again; to keep it all, save it \
             to a file",
            source.name
        ));
        trim::free_before(key, &source, &self.file)
    }

    pub fn copy(&mut self, input: impl Read) -> Result<()> {
        let mut input = BufReader::with_capacity(READ_SIZE, input);
        while let bytes @ [_, ..] = input.fill_buf()? {
            self.append(bytes)?;
            let length = bytes.len();
            input.consume(length);
        }
        Ok(())
    }

    pub fn convert(&mut self, log: impl Read) -> Result<()> {
        self.convert_noting(log, &Cell::default())
    }

    /// Converts a growing log, as `tail -f` reads one. Gives up after `timeout` if the file does not look like a log.
    pub fn follow(&mut self, log: File, timeout: Duration) -> Result<()> {
        let promising = &Cell::default();
        self.convert_noting(Tailed { log, source: self.source.clone(), promising, timeout }, promising)
    }

    fn convert_noting(&mut self, log: impl Read, promising: &Cell<bool>) -> Result<()> {
        let mut encoder = Encoder::new()?;
        let (context, mut told_zone) = (self.context.clone(), false);
        let batch = RefCell::new(Batch { spool: self, bytes: Vec::new() });
        let outcome = follow_log(
            &mut Flushing { log, batch: &batch },
            &context.log,
            promising,
            &mut |sample| {
                // Said at once, as a log that is followed may never end.
                if matches!(sample.layout.origin, Origin::Log { dated: true, .. })
                    && !std::mem::replace(&mut told_zone, true)
                {
                    context.log.zone.notice(&sample.layout.machine).into_iter().for_each(|notice| context.warn(notice));
                }
                batch.borrow_mut().push(&encoder.push(&sample)?)
            },
            &mut |warning| context.warn(warning),
        );
        batch.into_inner().flush()?;
        if self.file.metadata()?.len() > 0 {
            self.append(&encoder.finish()?)?;
        }
        outcome
    }

    /// Converts a log, or else copies a recording that follows other text, such as a remote shell's greeting.
    pub fn convert_or_copy(&mut self, input: impl Read) -> Result<()> {
        let mut input = Remembered { input, start: Vec::new() };
        let outcome = self.convert(&mut input);
        if input.is_recording() && self.file.metadata()?.len() == 0 {
            return self.copy(input.start.as_slice().chain(input.input));
        }
        outcome
    }
}

impl Drop for Spool {
    fn drop(&mut self) {
        self.end(Err("its reader crashed".to_owned()));
    }
}

/// Samples that are converted and not yet written. A write for each would take a sixth of the conversion's time.
struct Batch<'a> {
    spool: &'a mut Spool,
    bytes: Vec<u8>,
}

impl Batch<'_> {
    fn push(&mut self, sample: &[u8]) -> Result<()> {
        self.bytes.extend_from_slice(sample);
        if self.bytes.len() < READ_SIZE { Ok(()) } else { self.flush() }
    }

    fn flush(&mut self) -> Result<()> {
        self.spool.append(self.bytes.drain(..).as_slice())
    }
}

/// Writes the batch before each read, as a read may wait long for the log's next row.
struct Flushing<'a, 'b, R> {
    log: R,
    batch: &'a RefCell<Batch<'b>>,
}

impl<R: Read> Read for Flushing<'_, '_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.batch.borrow_mut().flush().map_err(io::Error::other)?;
        self.log.read(buffer)
    }
}

/// Keeps all that is read, until that is [`READ_SIZE`] or more. It fails once that shows a recording,
/// since a log's reader might wait long for the end of a line in it.
struct Remembered<R> {
    input: R,
    start: Vec<u8>,
}

impl<R> Remembered<R> {
    fn is_recording(&self) -> bool {
        self.start.len() < READ_SIZE && memchr::memmem::find(&self.start, mcap::MAGIC).is_some()
    }
}

impl<R: Read> Read for Remembered<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.is_recording() {
            return Err(io::Error::other("it holds both a log and a recording"));
        }
        let count = self.input.read(buffer)?;
        if self.start.len() < READ_SIZE {
            self.start.extend(&buffer[..count]);
        }
        Ok(count)
    }
}

struct Tailed<'a> {
    log: File,
    promising: &'a Cell<bool>,
    timeout: Duration,
    source: Weak<Source>,
}

impl Read for Tailed<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let since = Instant::now();
        loop {
            let count = self.log.read(buffer)?;
            let Some(source) = self.source.upgrade().filter(|_| count == 0) else { return Ok(count) };
            // Only its end brings the reason why a file is of no use.
            if source.size()? == 0 && !self.promising.get() && since.elapsed() >= self.timeout {
                return Ok(0);
            }
            if io::Seek::stream_position(&mut self.log)? > self.log.metadata()?.len() {
                return Err(io::Error::other("it was overwritten; open it again"));
            }
            std::thread::sleep(5 * POLL);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::testing::wait_until;

    fn followed(file: File) -> Arc<Source> {
        start("log", &Arc::default(), |spool| spool.follow(file, Duration::ZERO)).unwrap()
    }

    fn row(second: u32) -> String {
        format!("{second}.000000000,1,,unc_m_cas_count.all,1000000000,100.00,,\n")
    }

    #[test]
    fn rows_that_are_added_to_a_followed_log_are_read() {
        let mut log = tempfile::NamedTempFile::new().unwrap();
        log.write_all((1..7).map(row).collect::<String>().as_bytes()).unwrap();
        let file = log.reopen().unwrap();
        let (position, spooled) = (file.try_clone().unwrap(), followed(file));
        wait_until(|| spooled.size().unwrap() > 0);
        log.write_all(row(7).as_bytes()).unwrap();
        wait_until(|| io::Seek::stream_position(&mut &position).unwrap() == log.as_file().metadata().unwrap().len());
        assert!(spooled.may_grow());
    }

    #[test]
    fn a_long_pipe_takes_bounded_disk_and_its_reader_misses_nothing() {
        use std::os::unix::fs::MetadataExt;

        use crate::timeline::{Timeline, read_through};

        let (samples, context) = (crate::record::tests::samples(12_000), Arc::default());
        let bytes = crate::record::tests::encode(&samples);
        let (length, limit) = (bytes.len() as u64, 100_000);
        let source = start_within(Some(limit), "pipe", &context, move |spool| spool.copy(&bytes[..])).unwrap();
        let open = || super::super::identify::open_started(&source, &context).unwrap();
        wait_until(|| open().is_some());
        let (mut timeline, mut seen, mut warnings) = (open().unwrap(), 0, Vec::new());
        let mut visit = |number, sample| {
            assert_eq!((number, &sample), (seen, &samples[seen as usize]));
            seen += 1;
            std::ops::ControlFlow::Continue(())
        };
        read_through(&mut timeline, &mut visit, &mut |warning| warnings.push(warning)).unwrap();

        assert_eq!(seen, 12_000);
        assert!(matches!(&warnings[..], [only] if only.starts_with("pipe is longer than 100")), "{warnings:?}");
        let on_disk = source.trimmed().unwrap().file.metadata().unwrap().blocks() * 512;
        assert!(length > 8 * limit && on_disk < 2 * limit, "{on_disk} of {length}");
        let first = timeline.range().unwrap().start;
        assert_eq!(crate::replay::sample_at(&mut timeline, 0).unwrap().as_ref(), samples.get(first as usize));
        assert!(first > 0 && timeline.take_warnings().is_empty());
    }

    #[test]
    fn a_young_log_is_waited_for_and_other_text_is_not() {
        for start in ["# started on Mon Dec  4 14:24:26 2017\n".to_owned(), row(1)] {
            let mut log = tempfile::NamedTempFile::new().unwrap();
            log.write_all(start.as_bytes()).unwrap();
            // The clone shares the reader's position in the file.
            let file = log.reopen().unwrap();
            let (position, spooled) = (file.try_clone().unwrap(), followed(file));
            wait_until(|| io::Seek::stream_position(&mut &position).unwrap() == start.len() as u64);
            // Only a reader that waits at the end for more can notice this.
            log.as_file().set_len(0).unwrap();
            wait_until(|| !spooled.may_grow());
            let error = spooled.wait_for_end().err().unwrap();
            assert!(format!("{error:#}").contains("it was overwritten"), "{error:#}");
        }
        let mut notes = tempfile::NamedTempFile::new().unwrap();
        notes.write_all(b"dear diary\n").unwrap();
        assert!(followed(notes.reopen().unwrap()).wait_for_end().is_err());
    }
}
