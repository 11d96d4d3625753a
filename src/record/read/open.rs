//! Tells by content what a path holds, and opens it.

use std::borrow::Cow;
use std::fs::File;
use std::io::{self, IsTerminal};
use std::os::fd::AsFd;
use std::os::unix::fs::FileTypeExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Context as _, Result, anyhow, ensure};

use super::context::Context;
use super::folder::Folder;
use super::identify::{NO_SAMPLE, START, check_log, check_profile, holds_recording, open_started};
use super::progress::Counted;
use super::rotated::{Joined, files_of_one_log};
use super::source::{Bytes, Growth, Source, Window};
use super::spool::{self, STARTUP, Spool};
use super::unpack::{Peeked, is_packed, unpacked};
use crate::import::LogOptions;
use crate::paths::STANDARD_STREAM;
use crate::timeline::{POLL, Timeline};
use crate::units::BytesPerSec;

/// A smaller file is converted whole before it opens, which takes a few milliseconds.
const MIN_BYTES_FOR_BACKGROUND: u64 = 256 << 10;

/// Opens a recording, a folder of them, or a perf or pcm-memory log, told apart by content. `-` is standard input.
/// A `peak` takes the place of the recorded one. A long log opens at its first interval, and then grows.
pub fn open(path: &Path, follow: bool, peak: Option<BytesPerSec>, log: LogOptions) -> Result<Box<dyn Timeline>> {
    let name = if path == STANDARD_STREAM { "standard input".to_owned() } else { path.display().to_string() };
    let opener = Opener { name, follow, context: Arc::new(Context::new(log, peak)) };
    let opened = match path {
        path if path == STANDARD_STREAM => opener.standard_input(),
        path if path.is_dir() => opener.folder(path),
        path => File::open(path).map_err(with_remedy).and_then(|file| opener.file(file)),
    };
    opened.with_context(|| format!("cannot open {}", opener.name))
}

/// Opens a recording that is in memory, such as the demo's.
pub fn open_bytes(bytes: impl Into<Cow<'static, [u8]>>) -> Result<Box<dyn Timeline>> {
    let opener = Opener { name: "the recording".to_owned(), follow: false, context: Arc::default() };
    let source = Source { name: opener.name.clone(), bytes: Bytes::Memory(bytes.into()), growth: Growth::Ignored };
    opener.recording(&Arc::new(source))
}

fn with_remedy(error: io::Error) -> anyhow::Error {
    match error.kind() {
        io::ErrorKind::NotFound => anyhow!("there is no such file; check the name"),
        io::ErrorKind::PermissionDenied if rustix::process::geteuid().is_root() => {
            anyhow!("permission denied even to root, as on NFS or FUSE; open it without sudo")
        }
        io::ErrorKind::PermissionDenied => anyhow!("permission denied; use sudo, or have its owner run `chmod a+r`"),
        _ => error.into(),
    }
}

/// Whether it is a recording. An error if it cannot be a log either.
fn check_start(input: &Peeked) -> Result<bool> {
    if input.is_mcap() { check_profile(&input.start) } else { check_log(&input.start) }.map(|()| input.is_mcap())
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
        self.await_start(|| Ok((source.size()? >= START as u64).then_some(())))?;
        // A recording hardly shrinks, so its compressed form may hold whole samples.
        if is_packed(&file) {
            let input = unpacked(Counted::new(file, &self.context), &self.name, &self.context)?;
            return self.converted(input, source.size()?);
        }
        if holds_recording(&source)? {
            return self.recording(&source);
        }
        check_log(Window::new(source.clone(), source.size()?).get(0, START)?)?;
        if self.follow {
            return self.spooled(spool::start_endless(&self.name, &self.context, |spool| spool.follow(file, STARTUP))?);
        }
        self.converted(unpacked(Counted::new(file, &self.context), &self.name, &self.context)?, source.size()?)
    }

    /// Converts a log, or copies a recording, that comes from `size` bytes of files.
    fn converted(&self, input: Peeked, size: u64) -> Result<Box<dyn Timeline>> {
        let is_mcap = check_start(&input)?;
        self.context.start_converting(size);
        let fill = move |spool: &mut Spool| if is_mcap { spool.copy(input.input) } else { spool.convert(input.input) };
        let source = spool::start(&self.name, &self.context, fill)?;
        while size >= MIN_BYTES_FOR_BACKGROUND && source.may_grow() {
            let started = open_started(&source, &self.context)?;
            if let Some(recording) = started.filter(|recording| recording.extent().numbers().end >= 2) {
                return Ok(Box::new(recording));
            }
            std::thread::sleep(POLL / 10);
        }
        source.wait_for_end()?;
        self.recording(&source)
    }

    fn stream(&self, pipe: File) -> Result<Box<dyn Timeline>> {
        let is_device = pipe.metadata()?.file_type().is_char_device();
        let input = unpacked(pipe, &self.name, &self.context)?;
        let (is_mcap, Peeked { start, input }) = (check_start(&input)?, input);
        // NUL bytes at the start of a log are skipped, and those of /dev/zero never end.
        ensure!(!is_device || start[0] != 0, "it is a device, and this is not text; name a file, or pipe one in");
        let fill = move |spool: &mut Spool| if is_mcap { spool.copy(input) } else { spool.convert_or_copy(input) };
        self.spooled(spool::start_endless(&self.name, &self.context, fill)?)
    }

    fn spooled(&self, source: Arc<Source>) -> Result<Box<dyn Timeline>> {
        while source.may_grow() {
            if let Some(recording) = open_started(&source, &self.context)? {
                return Ok(Box::new(recording));
            }
            std::thread::sleep(POLL);
        }
        source.wait_for_end()?;
        self.recording(&source)
    }

    fn recording(&self, source: &Arc<Source>) -> Result<Box<dyn Timeline>> {
        let recording = self.await_start(|| open_started(source, &self.context))?;
        let mut recording = recording.with_context(|| format!("{NO_SAMPLE}; copy or record it again"))?;
        // For the warnings of how it ends.
        recording.range()?;
        Ok(Box::new(recording))
    }

    fn folder(&self, path: &Path) -> Result<Box<dyn Timeline>> {
        let folder = self.await_start(|| Folder::open(path, self.follow, &self.context))?;
        if let Some(folder) = folder {
            return Ok(Box::new(folder));
        }
        let mut reasons = self.context.take_warnings();
        if let Some(files) = files_of_one_log(path)?.filter(|_| !self.follow) {
            match self.rotated_log(files) {
                Ok(timeline) => return Ok(timeline),
                Err(error) => reasons.push(format!("as a log: {error:#}")),
            }
        }
        let remedy = "it holds no recording that can be read; name one file, or a folder of `memtop record --rotate` \
            or of one log's rotated files";
        Err(anyhow!([vec![remedy.to_owned()], reasons].concat().join("\n  ")))
    }

    fn rotated_log(&self, files: Vec<PathBuf>) -> Result<Box<dyn Timeline>> {
        let size = files.iter().map(|path| Ok(path.metadata()?.len())).sum::<Result<u64>>()?;
        // A new context, as the first is full of warnings that these files are no recordings.
        let opener =
            Self { name: self.name.clone(), follow: false, context: Arc::new(self.context.with_same_options()) };
        opener.converted(unpacked(Joined::new(files, &opener.context), &self.name, &opener.context)?, size)
    }

    /// Retries `attempt` for a short time when following, as the file's writer may only just have started.
    fn await_start<T>(&self, attempt: impl Fn() -> Result<Option<T>>) -> Result<Option<T>> {
        let since = Instant::now();
        loop {
            let started = attempt()?;
            if started.is_some() || !self.follow || since.elapsed() > STARTUP {
                return Ok(started);
            }
            std::thread::sleep(POLL);
        }
    }
}
