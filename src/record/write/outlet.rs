//! One open file or pipe that takes a recording's bytes.

use std::fs::File;
use std::io::{self, IsTerminal, Write};
use std::os::fd::AsFd;
use std::os::unix::fs::{FileTypeExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail, ensure};

use super::Options;
use crate::paths;

/// About the most that a power cut loses.
const SYNC_PERIOD: Duration = Duration::from_secs(30);

pub struct Outlet {
    file: Arc<File>,
    name: String,
    on_disk: bool,
    /// The mode to keep to, while the file still holds what `--force` allows to be overwritten.
    overwriting: Option<u32>,
    /// A file that was created, and that goes again unless a sample reaches it.
    unused: Option<PathBuf>,
    synced: Instant,
    syncing: Option<JoinHandle<io::Result<()>>>,
}

impl Outlet {
    pub fn standard_output() -> Result<Self> {
        Self::new(io::stdout().as_fd().try_clone_to_owned()?.into(), "standard output".to_owned())
    }

    /// A pipe or a device such as `/dev/null` needs no force, as nothing in it is lost.
    pub fn create(path: &Path, options: &Options) -> Result<Self> {
        let name = path.display().to_string();
        let existing = path.metadata().ok().map(|found| found.file_type());
        ensure!(!path.is_dir(), "{name} is a folder; name a file in it, or use `memtop record --rotate`");
        let is_stream = existing.is_some_and(|kind| kind.is_fifo() || kind.is_char_device());
        let overwrites = options.force && existing.is_some_and(|kind| kind.is_file());
        // Other users may not be allowed to see which processes run.
        let mode = if options.no_processes { 0o666 } else { 0o600 };
        let mut open = File::options();
        open.write(true).create_new(!is_stream && !overwrites).mode(mode);
        let file = match paths::creating(path, || open.open(path)) {
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => match options.force {
                true => bail!("{name} exists and is not a plain file; choose another name"),
                false => bail!("{name} exists; choose another name, or overwrite it with --force"),
            },
            opened => opened.with_context(|| format!("cannot create {name}"))?,
        };
        paths::claim(&file, path)?;
        if existing.is_none() {
            hand_to_sudo_caller(&file, path);
        }
        let mut outlet = Self::new(file, name)?;
        outlet.overwriting = overwrites.then_some(mode);
        outlet.unused = existing.is_none().then(|| path.to_owned());
        Ok(outlet)
    }

    fn new(file: File, name: String) -> Result<Self> {
        ensure!(!file.is_terminal(), "{name} is a terminal, and a recording is binary; name a file, or pipe it on");
        let on_disk = file.metadata()?.is_file();
        Ok(Self {
            file: Arc::new(file),
            name,
            on_disk,
            overwriting: None,
            unused: None,
            synced: Instant::now(),
            syncing: None,
        })
    }

    pub fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.empty().and_then(|()| self.file.write_all(bytes)).map_err(self.blame())?;
        self.unused = None;
        self.sync_when_due().map_err(self.blame())
    }

    /// Waits until the disk has it all.
    pub fn close(mut self) -> Result<()> {
        let synced = self.join_sync().and_then(|()| if self.on_disk { self.file.sync_data() } else { Ok(()) });
        synced.map_err(self.blame())
    }

    fn blame(&self) -> impl FnOnce(io::Error) -> anyhow::Error {
        |error| anyhow::Error::new(error).context(format!("cannot write to {}", self.name))
    }

    fn empty(&mut self) -> io::Result<()> {
        let Some(mode) = self.overwriting.take() else { return Ok(()) };
        // Only its owner may change the mode, and some file systems have none.
        let _ = self.file.set_permissions(PermissionsExt::from_mode(self.file.metadata()?.mode() & mode));
        self.file.set_len(0)
    }

    /// On another thread, since samples that wait behind a slow sync would be lost to a kill.
    fn sync_when_due(&mut self) -> io::Result<()> {
        let idle = self.syncing.as_ref().is_none_or(JoinHandle::is_finished);
        if self.on_disk && idle && self.synced.elapsed() >= SYNC_PERIOD {
            self.join_sync()?;
            let file = self.file.clone();
            self.syncing = std::thread::Builder::new().name("sync".into()).spawn(move || file.sync_data()).ok();
            self.synced = Instant::now();
        }
        Ok(())
    }

    fn join_sync(&mut self) -> io::Result<()> {
        self.syncing.take().and_then(|thread| thread.join().ok()).unwrap_or(Ok(()))
    }
}

impl Drop for Outlet {
    fn drop(&mut self) {
        if let Some(path) = &self.unused {
            let _ = paths::creating(path, || std::fs::remove_file(path));
        }
    }
}

/// In a folder such as /tmp, where the caller could have made the file, root's private file would be of no use to them.
fn hand_to_sudo_caller(file: &File, path: &Path) {
    let folder = std::path::absolute(path).ok().and_then(|path| path.parent()?.metadata().ok());
    if let Some(caller) = paths::sudo_caller().filter(|_| folder.is_some_and(|folder| folder.mode() & 0o002 != 0)) {
        let _ = std::os::unix::fs::fchown(file, Some(caller.uid.as_raw()), Some(caller.gid.as_raw()));
    }
}
