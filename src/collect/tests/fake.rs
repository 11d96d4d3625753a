//! A kernel whose counters all run at one rate, and fail as a test tells them to.

use std::fs::File;
use std::io;
use std::sync::{Arc, Condvar, Mutex, MutexGuard};

use crate::perf::{Counters, Kernel, Request, Times, Unreadable};

const COUNTS_A_SECOND: u64 = 1_000_000;
pub const BYTES_A_SECOND: f64 = 64e6;

type Rule<T> = Option<fn(&Request) -> T>;

#[derive(Default)]
pub struct Behaviour {
    /// Gives the errno.
    pub refuse: Rule<Option<i32>>,
    pub spoil: Rule<Option<Unreadable>>,
    pub hang: Rule<bool>,
    /// Added to every count.
    pub jump: u64,
    /// Each event takes a real descriptor.
    pub takes_descriptors: bool,
    /// So many pinned groups fit on one unit.
    pub pinned_room: Option<usize>,
    /// Another program pins a group on every unit, once so many pinned groups are open.
    pub rival_after: Option<usize>,
    open: Vec<Request>,
    peak_pinned: usize,
}

#[derive(Clone, Default)]
pub struct FakeKernel(Arc<(Mutex<Behaviour>, Condvar)>);

impl FakeKernel {
    fn behaviour(&self) -> MutexGuard<'_, Behaviour> {
        self.0.0.lock().unwrap()
    }

    pub fn set(&self, change: impl FnOnce(&mut Behaviour)) -> &Self {
        change(&mut self.behaviour());
        self.0.1.notify_all();
        self
    }

    pub fn pinned(&self) -> usize {
        self.behaviour().open.len()
    }

    /// The most pinned groups that were open at once.
    pub fn peak_pinned(&self) -> usize {
        self.behaviour().peak_pinned
    }
}

impl Kernel for FakeKernel {
    fn open(&self, request: &Request) -> io::Result<Box<dyn Counters>> {
        let mut behaviour = self.behaviour();
        if let Some(errno) = behaviour.refuse.and_then(|rule| rule(request)) {
            return Err(io::Error::from_raw_os_error(errno));
        }
        let taken = request.configs.iter().filter(|_| behaviour.takes_descriptors);
        let _descriptors = taken.map(|_| File::open("/dev/null")).collect::<io::Result<_>>()?;
        let mut evicted = false;
        if request.pinned {
            let has_rival = behaviour.rival_after.is_some_and(|groups| behaviour.peak_pinned >= groups);
            let rivals = behaviour.open.iter().filter(|other| *other == request).count() + usize::from(has_rival);
            evicted = behaviour.pinned_room.is_some_and(|room| rivals >= room);
            behaviour.open.push(request.clone());
            behaviour.peak_pinned = behaviour.peak_pinned.max(behaviour.open.len());
        }
        Ok(Box::new(FakeCounters { kernel: self.clone(), request: request.clone(), seconds: 0, evicted, _descriptors }))
    }
}

/// Each read finds that one more second has passed.
struct FakeCounters {
    kernel: FakeKernel,
    request: Request,
    seconds: u64,
    evicted: bool,
    _descriptors: Vec<File>,
}

impl Counters for FakeCounters {
    fn read(&mut self, values: &mut Vec<u64>) -> Result<Times, Unreadable> {
        let hangs = |behaviour: &mut Behaviour| behaviour.hang.is_some_and(|rule| rule(&self.request));
        let spoil = self.kernel.0.1.wait_while(self.kernel.behaviour(), hangs).unwrap().spoil;
        if let Some(fault) = spoil.and_then(|rule| rule(&self.request)).or(self.evicted.then_some(Unreadable::Evicted))
        {
            return Err(fault);
        }
        self.seconds += 1;
        values.clear();
        values.resize(self.request.configs.len(), self.seconds * COUNTS_A_SECOND + self.kernel.behaviour().jump);
        Ok(Times { enabled_ns: self.seconds * 1_000_000_000, running_ns: self.seconds * 1_000_000_000 })
    }

    fn set_enabled(&mut self, _: bool) {}
}

impl Drop for FakeCounters {
    fn drop(&mut self) {
        let mut behaviour = self.kernel.behaviour();
        if let Some(at) = behaviour.open.iter().position(|other| *other == self.request) {
            behaviour.open.swap_remove(at);
        }
    }
}
