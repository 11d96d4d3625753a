//! Finds messages and key samples in a file that has no index, and that may be cut or damaged.

use std::io::Result;
use std::ops::Range;

use mcap::records::op;
use memchr::memmem;

use super::source::{READ_SIZE, Window};
use crate::record::format::{CLOSING, KEY_MARK, Key, MESSAGE_HEAD, Message, Topic, is_closing};

/// A key sample whose checksum holds.
#[derive(Clone, Copy)]
pub struct FoundKey {
    pub offset: u64,
    pub time: i64,
    pub key: Key,
}

/// How a file ends.
#[derive(Clone, Copy)]
pub struct Tail {
    pub last_key: FoundKey,
    /// The number after that of the last whole sample.
    pub end: u64,
    pub last_time: i64,
    /// The offset after the last whole sample.
    pub readable: u64,
    pub ending: Ending,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Ending {
    Closed,
    /// Closed, but with something unreadable after the last whole sample.
    Damaged,
    Open,
}

impl Window {
    pub fn message(&mut self, offset: u64) -> Result<Option<Message<'_>>> {
        let Some(size) = Message::size_from(self.get(offset, MESSAGE_HEAD)?) else { return Ok(None) };
        Ok(Some(self.get(offset, size)?).filter(|record| record.len() == size).and_then(Message::parse))
    }

    /// The first offset among these where a record would have the mark of a key.
    fn next_mark(&mut self, offsets: Range<u64>) -> Result<Option<u64>> {
        // Short steps stay inside the buffer, however close the marks are.
        const STEP: u64 = READ_SIZE as u64 / 8;
        for start in offsets.clone().step_by(STEP as usize) {
            let length = STEP.min(offsets.end - start) as usize + KEY_MARK.len() - 1;
            if let Some(at) = memmem::find(self.get(start + MESSAGE_HEAD as u64, length)?, KEY_MARK) {
                return Ok(Some(start + at as u64));
            }
        }
        Ok(None)
    }

    fn key(&mut self, offset: u64) -> Result<Option<FoundKey>> {
        let Some(size) = Message::size_from(self.get(offset, MESSAGE_HEAD)?) else { return Ok(None) };
        // False keys that overlap would have the same bytes summed again and again.
        if self.next_mark(offset + 1..offset + (size - MESSAGE_HEAD) as u64)?.is_some() {
            return Ok(None);
        }
        let message = self.message(offset)?.filter(|message| message.head.topic == Topic::Key);
        Ok(message
            .and_then(|message| Some(FoundKey { offset, time: message.head.time, key: Key::split(message.data)?.0 })))
    }

    /// The first key that starts at one of these offsets.
    pub fn next_key(&mut self, mut offsets: Range<u64>) -> Result<Option<FoundKey>> {
        while let Some(offset) = self.next_mark(offsets.clone())? {
            if let Some(found) = self.key(offset)? {
                return Ok(Some(found));
            }
            offsets.start = offset + 1;
        }
        Ok(None)
    }

    /// The last key from `low` on, and before offset `high`, that is still `early`; or else `low`.
    pub fn bisect(&mut self, mut low: FoundKey, mut high: u64, early: impl Fn(&FoundKey) -> bool) -> Result<FoundKey> {
        while high > low.offset + 1 {
            let middle = low.offset.midpoint(high);
            match self.next_key(middle..high)?.filter(&early) {
                Some(found) => low = found,
                None => high = middle,
            }
        }
        Ok(low)
    }

    /// The last key, which is `known` or a later one.
    fn last_key(&mut self, known: FoundKey) -> Result<FoundKey> {
        let mut end = self.size();
        while end > known.offset + 1 {
            let start = end.saturating_sub(READ_SIZE as u64).max(known.offset + 1);
            if let Some(found) = self.next_key(start..end)? {
                return self.bisect(found, end, |_| true);
            }
            end = start;
        }
        Ok(known)
    }

    pub fn tail(&mut self, known: FoundKey) -> Result<Tail> {
        let last_key = self.last_key(known)?;
        let (mut offset, mut end, mut last_time) = (last_key.offset, last_key.key.number, last_key.time);
        while let Some(message) = self.message(offset)?.filter(|message| message.head.sequence == end as u32)
            && message.head.topic != Topic::Layout
        {
            (offset, end, last_time) = (offset + message.size(), end + 1, message.head.time);
        }
        let reaches_end = self.get(offset, 9)? == [op::DATA_END, 4, 0, 0, 0, 0, 0, 0, 0];
        let ending = match is_closing(self.get(self.size().saturating_sub(CLOSING as u64), CLOSING)?) {
            true if reaches_end => Ending::Closed,
            true => Ending::Damaged,
            false => Ending::Open,
        };
        Ok(Tail { last_key, end, last_time, readable: offset, ending })
    }
}
