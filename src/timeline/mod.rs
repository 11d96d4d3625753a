//! Numbered samples that can be read in any order: the live ring, a recording, a folder or a log.

mod ring;

use std::ops::{ControlFlow, Range};

use anyhow::Result;
use jiff::Timestamp;

use crate::sample::Sample;

pub use ring::Ring;

/// Takes each sample with its number, and says whether to go on.
pub type Visitor<'a> = dyn FnMut(u64, Sample) -> ControlFlow<()> + 'a;

pub trait Timeline: Send {
    /// The numbers of the samples that are there now. It grows at the end while the source is being
    /// written, and a ring also shrinks at the start. A number inside it may be missing, where a file is damaged.
    fn range(&mut self) -> Result<Range<u64>>;

    /// Visits the samples from number `from` on, in order, as far as they go now.
    fn read(&mut self, from: u64, visit: &mut Visitor) -> Result<()>;

    /// The number of the first sample at or after `time`, or the end of the range.
    fn find(&mut self, time: Timestamp) -> Result<u64>;

    /// Whether more samples may still come.
    fn growing(&mut self) -> bool;

    /// What the user should know of the source, such as a cut or damage. Each is given once.
    fn take_warnings(&mut self) -> Vec<String> {
        Vec::new()
    }

    /// Another reader of the same samples, for another thread.
    fn reopen(&self) -> Result<Box<dyn Timeline>>;
}
