//! Where the report goes. It is opened before the command runs, so that a long run is never lost to a bad path.

use std::fs::File;
use std::io::{self, Write};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};

use crate::paths;
use crate::record::STANDARD_STREAM;

pub enum Output {
    Stderr,
    Stdout,
    /// An older report in it stays until the new one is ready.
    File {
        file: File,
        /// Where it was created, if it is to go again unless a report reaches it.
        unused: Option<PathBuf>,
    },
}

impl Output {
    pub fn open(path: Option<&Path>, force: bool) -> Result<Self> {
        let Some(path) = path else { return Ok(Self::Stderr) };
        // Opened by name, a stream that leads to a file would lose what the command wrote to it.
        match path.to_str() {
            Some(STANDARD_STREAM | "/dev/stdout") => return Ok(Self::Stdout),
            Some("/dev/stderr") => return Ok(Self::Stderr),
            _ => {}
        }
        let unused = path.symlink_metadata().is_err().then(|| path.to_owned());
        let file = paths::creating(path, || File::options().append(true).create(true).open(path))
            .with_context(|| format!("cannot write the report to {}", path.display()))?;
        paths::claim(&file, path)?;
        if file.metadata()?.len() > 0 && !force {
            bail!("{} exists: choose another name, or overwrite it with --force", path.display());
        }
        Ok(Self::File { file, unused })
    }

    pub fn is_at(&self, path: &Path) -> bool {
        let Self::File { file, .. } = self else { return false };
        let identity = |found: io::Result<std::fs::Metadata>| found.ok().map(|found| (found.dev(), found.ino()));
        identity(file.metadata()) == identity(path.metadata())
    }

    pub fn write(&mut self, report: &[u8]) -> io::Result<()> {
        match self {
            Self::Stderr => io::stderr().write_all(report),
            Self::Stdout => io::stdout().write_all(report),
            Self::File { file, unused } => {
                if file.metadata()?.is_file() {
                    file.set_len(0)?;
                }
                file.write_all(report).map(|()| *unused = None)
            }
        }
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        if let Self::File { unused: Some(path), .. } = self {
            let _ = paths::creating(path, || std::fs::remove_file(&path));
        }
    }
}
