//! The recordings in a folder, and the numbers that their samples have in its timeline.

use std::collections::{BTreeSet, VecDeque};
use std::fs::{self, File};
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context as _, Result, bail, ensure};

use super::context::Context;
use super::identify::{NO_SAMPLE, holds_recording, open_started};
use super::recording::{Extent, Recording};
use super::source::Source;
use crate::sample::Interruption;

/// One file.
#[derive(Clone)]
pub struct Part {
    pub path: PathBuf,
    pub extent: Extent,
    /// The timeline's number for its first sample. At a seam, that is also the last sample of the part before.
    pub start: u64,
    /// Why time passed unrecorded between the part before and this one.
    pub gap: Option<Interruption>,
    /// That of its first sample.
    epoch: u64,
}

impl Part {
    pub fn end(&self) -> u64 {
        self.to_timeline(self.extent.tail.end)
    }

    pub fn to_timeline(&self, number: u64) -> u64 {
        self.start + (number - self.extent.numbers().start)
    }

    pub fn to_file(&self, number: u64) -> u64 {
        self.extent.numbers().start + number.saturating_sub(self.start)
    }

    /// `None` if the file has been deleted.
    pub fn open(&self, context: &Arc<Context>, follow: bool) -> Result<Option<Recording>> {
        let source = source(&self.path, follow).with_context(|| format!("cannot open {}", self.path.display()))?;
        Ok(source.map(|source| Recording::with_extent(source, context, self.extent)))
    }

    fn warn_of_ends(&self, context: &Context, growing: bool) {
        self.extent.warn_of_ends(&self.path.display().to_string(), context, growing);
    }
}

fn source(path: &Path, follow: bool) -> io::Result<Option<Arc<Source>>> {
    match File::open(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        file => Ok(Some(Source::file(path.display().to_string(), file?, follow))),
    }
}

/// Parts are only added at the end, so that a sample keeps its number.
pub struct Catalog {
    folder: PathBuf,
    follow: bool,
    context: Arc<Context>,
    parts: VecDeque<Part>,
    /// The files that are parts, or are ignored.
    settled: BTreeSet<PathBuf>,
    host: Option<String>,
}

impl Catalog {
    pub fn new(folder: &Path, follow: bool, context: &Arc<Context>) -> Self {
        let (parts, settled) = Default::default();
        Self { folder: folder.to_owned(), follow, context: context.clone(), parts, settled, host: None }
    }

    pub fn numbers(&self) -> Range<u64> {
        self.parts.front().map_or(0, |first| first.start)..self.parts.back().map_or(0, Part::end)
    }

    /// The first part that has sample `number` or a later one.
    pub fn part_from(&self, number: u64) -> Option<Part> {
        self.parts.get(self.parts.partition_point(|part| part.end() <= number)).cloned()
    }

    /// The first part that ends at or after this time, in nanoseconds.
    pub fn part_reaching(&self, time: i128) -> Option<Part> {
        self.parts.iter().find(|part| i128::from(part.extent.tail.last_time) >= time).cloned()
    }

    pub fn update(&mut self) -> Result<()> {
        // Listed first: a recorder finishes one file before it makes the next, so the last part is then complete.
        let listed = fs::read_dir(&self.folder).and_then(|entries| entries.map(|entry| Ok(entry?.path())).collect());
        let listed: BTreeSet<_> = listed.with_context(|| format!("cannot list {}", self.folder.display()))?;
        if let Some(last) = self.parts.back_mut()
            && let Some(mut recording) = last.open(&self.context, true)?
        {
            recording.refresh()?;
            last.extent = recording.extent();
        }
        self.settled.retain(|path| listed.contains(path));
        for part in self.examine_new(listed)? {
            self.add(part);
        }
        while self.parts.len() > 1 && self.parts.front().is_some_and(|first| !self.settled.contains(&first.path)) {
            self.parts.pop_front();
        }
        self.parts.back().inspect(|last| last.warn_of_ends(&self.context, self.follow));
        Ok(())
    }

    /// The recordings that are new, by time and not yet numbered.
    fn examine_new(&mut self, listed: BTreeSet<PathBuf>) -> Result<Vec<Part>> {
        let mut found = Vec::new();
        for path in &listed - &self.settled {
            match self.examine(&path) {
                Ok(None) => continue,
                Ok(Some(mut recording)) => {
                    let (layout, extent) = (recording.first_layout()?, recording.extent());
                    self.check_host(layout.machine.host.clone(), &path)?;
                    found.push(Part { path: path.clone(), extent, start: 0, gap: None, epoch: layout.epoch });
                }
                Err(error) => self.context.warn(format!("{} is ignored: {error:#}", path.display())),
            }
            self.settled.insert(path);
        }
        found.sort_by_key(|Part { extent, .. }| (extent.first.time, std::cmp::Reverse(extent.tail.end)));
        Ok(found)
    }

    /// `None` if it is gone, or may yet become a recording.
    fn examine(&self, path: &Path) -> Result<Option<Recording>> {
        ensure!(path.is_file() || !path.exists(), "it is not a file");
        let Some(source) = source(path, false)? else { return Ok(None) };
        ensure!(source.size()? == 0 || holds_recording(&source)?, "it is not a memtop recording");
        let recording = open_started(&source, &self.context)?;
        ensure!(recording.is_some() || self.follow, NO_SAMPLE);
        Ok(recording)
    }

    fn check_host(&mut self, host: Option<String>, path: &Path) -> Result<()> {
        match (&self.host, host) {
            (Some(known), Some(host)) if *known != host => bail!(
                "it holds recordings of several hosts: {} is of {host}, and others are of {known}; \
                 keep each host in a folder of its own",
                path.display()
            ),
            (None, host) => self.host = host,
            _ => {}
        }
        Ok(())
    }

    fn add(&mut self, mut part: Part) {
        let (name, extent) = (part.path.display(), part.extent);
        if let Some(original) = self.parts.iter().find(|part| part.extent.first.time == extent.first.time) {
            return self.context.warn(format!("{name} is ignored: it is a copy of {}", original.path.display()));
        }
        if let Some(last) = self.parts.back() {
            last.warn_of_ends(&self.context, false);
            let seamless = extent.first.time == last.extent.tail.last_time;
            let why = if part.epoch == last.epoch { Interruption::Lost } else { Interruption::Restarted };
            (part.start, part.gap) = if seamless { (last.end() - 1, None) } else { (last.end(), Some(why)) };
            if extent.first.time < last.extent.tail.last_time {
                let last = last.path.display();
                self.context.warn(format!("{name} starts before {last} ends, so some time may be counted twice"));
            }
        }
        self.parts.push_back(part);
    }
}
