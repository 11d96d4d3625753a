//! A file of the kernel's that is read at every sample.

use std::fs::File;
use std::io::{Read, Seek};
use std::path::Path;

/// Kept open, as looking up the path costs more than the reading.
pub struct TextFile {
    file: File,
    text: String,
}

impl TextFile {
    pub fn open(path: impl AsRef<Path>) -> std::io::Result<Self> {
        Ok(Self { file: File::open(path)?, text: String::new() })
    }

    pub fn read(&mut self) -> Option<&str> {
        self.text.clear();
        self.file.rewind().ok()?;
        // Through `take`, so that no size is asked for, which these files do not know.
        (&self.file).take(u64::MAX).read_to_string(&mut self.text).ok()?;
        Some(&self.text)
    }
}
