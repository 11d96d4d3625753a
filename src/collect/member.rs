//! One feed of a session, and the thread that reads it.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::Instant;

use super::setup::NamedFeed;
use super::sources::{Feed, Health};
use super::worker::{CRASHED, Worker};
use crate::sample::Readings;

/// An error finishes "the collector …".
type Answer = Result<(Readings, Health), String>;

pub struct Member {
    pub name: String,
    /// The number of series in each of its groups.
    pub sizes: Vec<usize>,
    pub is_probe: bool,
    reader: Reader,
}

enum Reader {
    OwnThread(Worker<(Readings, Health)>),
    /// `None` once it has panicked.
    ThisThread(Option<Box<dyn FnMut() -> Answer + Send>>),
}

fn reading(feed: Feed) -> impl FnMut() -> Answer + Send {
    let (mut collectors, mut words) = (feed.collectors, 0);
    move || {
        let (mut readings, mut health) = (Readings { words: Vec::with_capacity(words) }, Health::Sound);
        for collector in &mut collectors {
            health = health.max(collector.collect(&mut readings)?);
        }
        words = readings.words.len();
        Ok((readings, health))
    }
}

impl Member {
    pub fn on_own_thread(named: NamedFeed) -> Self {
        Self::new(named, |name, feed| Reader::OwnThread(Worker::spawn(name, || reading(feed))))
    }

    /// If it hangs, so does [`Member::answer`].
    pub fn on_this_thread(named: NamedFeed) -> Self {
        Self::new(named, |_, feed| Reader::ThisThread(Some(Box::new(reading(feed)))))
    }

    fn new(NamedFeed { name, feed, is_probe }: NamedFeed, reader: fn(&str, Feed) -> Reader) -> Self {
        let sizes = feed.groups.iter().map(|group| group.series.len()).collect();
        Self { reader: reader(&name, feed), name, sizes, is_probe }
    }

    /// Asks for a reading, and says whether one is coming. An answer that came too late is of another moment.
    pub fn ask(&mut self, now: Instant) -> bool {
        let Reader::OwnThread(worker) = &mut self.reader else { return true };
        let free = !worker.is_busy() || worker.answer(now).is_some();
        worker.ask();
        free
    }

    /// `None` if there is none by the deadline.
    pub fn answer(&mut self, deadline: Instant) -> Option<Answer> {
        match &mut self.reader {
            Reader::OwnThread(worker) => worker.answer(deadline),
            Reader::ThisThread(read) => {
                let answer = read.as_mut().and_then(|read| catch_unwind(AssertUnwindSafe(read)).ok());
                read.take_if(|_| answer.is_none());
                answer.or_else(|| Some(Err(CRASHED.to_owned())))
            }
        }
    }

    /// Closes what it holds, and waits for that until the deadline.
    pub fn retire(self, deadline: Instant) {
        if let Reader::OwnThread(worker) = self.reader {
            worker.retire(deadline);
        }
    }
}
