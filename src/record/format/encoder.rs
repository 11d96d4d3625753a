//! Turns samples into the bytes of one MCAP file.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::io::{self, Write};
use std::rc::Rc;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use mcap::write::NoSeek;

use super::bits::BitWriter;
use super::consumers::ConsumerWriter;
use super::container::PROFILE;
use super::{Description, Head, Key, MAX_RECORD_BYTES, MESSAGE_HEAD, Run, Topic};
use crate::sample::{Layout, Sample};

/// The most samples that a seek decodes, and that one damaged byte costs.
pub const MAX_RUN_SAMPLES: u64 = 120;
/// The layout is stored again after this many samples, so that a bad sector cannot cost the whole file.
const LAYOUT_PERIOD: u64 = 30 * MAX_RUN_SAMPLES;

/// Where the MCAP writer's bytes wait, so that each sample reaches the file in one write.
#[derive(Clone, Default)]
struct SharedBuffer(Rc<RefCell<Vec<u8>>>);

impl Write for SharedBuffer {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.borrow_mut().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

struct StoredLayout {
    description: Description,
    /// The sample that it was stored for.
    number: u64,
    positions: [u64; 2],
}

pub struct Encoder {
    mcap: mcap::Writer<NoSeek<SharedBuffer>>,
    buffer: SharedBuffer,
    /// In bytes from the first message.
    position: u64,
    number: u64,
    recording: Option<i64>,
    layout: Option<StoredLayout>,
    run: Option<Run<ConsumerWriter>>,
    run_start: u64,
}

impl Encoder {
    pub fn new() -> Result<Self> {
        let buffer = SharedBuffer::default();
        let options = mcap::WriteOptions::new()
            .profile(PROFILE)
            .library(concat!("memtop ", env!("CARGO_PKG_VERSION")))
            .use_chunks(false)
            .disable_seeking(true);
        let mut mcap = options.create(NoSeek::new(buffer.clone()))?;
        for topic in Topic::ALL {
            mcap.add_channel_with_id(topic as u16, 0, topic.name(), PROFILE, &BTreeMap::new())?;
        }
        Ok(Self { mcap, buffer, position: 0, number: 0, recording: None, layout: None, run: None, run_start: 0 })
    }

    /// The bytes that add `sample` to the file. After an error the encoder is of no more use.
    pub fn push(&mut self, sample: &Sample) -> Result<Vec<u8>> {
        let time = sample.time.as_nanosecond().try_into().ok();
        let time = time.with_context(|| format!("{} is outside the years that a recording can hold", sample.time))?;
        let head = Head { topic: Topic::Change, sequence: self.number as u32, time };
        let layout = match self.layout.take().and_then(|stored| self.still_serving(stored, &sample.layout)) {
            Some(stored) => stored,
            None => self.store_layout(head, &sample.layout)?,
        };
        let due = layout.number == self.number || self.number - self.run_start >= MAX_RUN_SAMPLES;
        let room = 2 * sample.readings.words.len();
        let (topic, start, mut run) = match self.run.take() {
            Some(run) if !due && !run.is_full() => (Topic::Change, Vec::with_capacity(room), run),
            before => (Topic::Key, self.start_run(time, &layout).to_bytes(), Run::new(&layout.description, before)),
        };
        let mut bits = BitWriter::after(start);
        run.write(sample, &mut bits)?;
        self.message(Head { topic, ..head }, bits.finish())?;
        (self.layout, self.run, self.number) = (Some(layout), Some(run), self.number + 1);
        Ok(self.buffer.0.borrow_mut().drain(..).as_slice().to_vec())
    }

    /// The bytes that close the file.
    pub fn finish(mut self) -> Result<Vec<u8>> {
        self.mcap.finish()?;
        Ok(self.buffer.0.take())
    }

    fn still_serving(&self, mut stored: StoredLayout, layout: &Arc<Layout>) -> Option<StoredLayout> {
        let former = std::mem::replace(&mut stored.description.layout, layout.clone());
        let same = Arc::ptr_eq(&former, layout) || former == *layout;
        (same && self.number - stored.number < LAYOUT_PERIOD).then_some(stored)
    }

    /// Twice, since no sample can be read without it.
    fn store_layout(&mut self, head: Head, layout: &Arc<Layout>) -> Result<StoredLayout> {
        let description = Description::of(layout);
        let (head, data) = (Head { topic: Topic::Layout, ..head }, description.encode()?);
        let positions = [self.message(head, data.clone())?, self.message(head, data)?];
        Ok(StoredLayout { description, number: self.number, positions })
    }

    fn start_run(&mut self, time: i64, layout: &StoredLayout) -> Key {
        self.run_start = self.number;
        Key {
            recording: *self.recording.get_or_insert(time),
            number: self.number,
            layout_distances: layout.positions.map(|position| self.position - position),
        }
    }

    /// Returns its position.
    fn message(&mut self, head: Head, mut data: Vec<u8>) -> Result<u64> {
        head.seal(&mut data);
        let size = MESSAGE_HEAD + data.len();
        ensure!(size <= MAX_RECORD_BYTES, "a record of {size} bytes is over a recording's limit of {MAX_RECORD_BYTES}");
        self.mcap.write_to_known_channel(&head.header(), &data)?;
        self.position += size as u64;
        Ok(self.position - size as u64)
    }
}
