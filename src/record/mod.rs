//! Recordings: MCAP files of raw samples. The format is specified in docs/recording-format.md.

mod file_name;
mod format;
mod identity;

mod read;

mod write;

pub use file_name::time_in as time_in_name;
pub use read::{RecentSamples, RecentWriter, StreamDecoder, open, open_bytes, plain_name};
pub use write::{Destination, Options, Progress, Recorder, RecordingCopy, Rotation};

#[cfg(test)]
pub(crate) mod tests;
