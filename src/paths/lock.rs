//! One writer for each file.

use std::fs::{File, TryLockError};
use std::path::Path;

use anyhow::{Result, bail};

/// Keeps other memtops from overwriting a plain file while it is open here, and fails if one already has it.
pub fn claim(file: &File, path: &Path) -> Result<()> {
    if file.metadata()?.is_file() && matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
        bail!("another memtop is writing to {}; stop it, or choose another name", path.display());
    }
    Ok(())
}
