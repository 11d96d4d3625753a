//! Hardware counters, through perf.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::{Collector, Feed, Health};
use crate::collect::plan::Planned;
use crate::host::Root;
use crate::perf::{Counters, Kernel, Request, Reserve, Unreadable, explain_refusal};
use crate::sample::{Problem, Reading, Readings};

/// Longer than any tick of the kernel's clock.
const FROZEN_AFTER: Duration = Duration::from_millis(50);

/// Opens what can be opened. A group that is refused stays listed, with the reason. The error is the reason
/// if all were.
pub fn open(plan: Vec<Planned>, kernel: &Arc<dyn Kernel>, root: &Root) -> Result<Feed, Problem> {
    let _reserve = Reserve::hold();
    let (mut groups, mut open) = (Vec::new(), Vec::new());
    for planned in plan {
        for (mut planned, opened) in open_or_split(planned, kernel.as_ref()) {
            let what = || {
                let events: Vec<_> = planned.group.series.iter().map(|series| series.event.as_str()).collect();
                format!("{} on {}", events.join(", "), planned.group.unit)
            };
            let refused = opened.as_ref().err().map(|error| explain_refusal(error, &what(), root));
            planned.group.refused = refused;
            open.push(Open { request: planned.request, counters: opened.ok(), generation: 1, last: None });
            groups.push(planned.group);
        }
    }
    match groups.first().and_then(|group| group.refused.clone()) {
        Some(problem) if groups.iter().all(|group| group.refused.is_some()) => Err(problem),
        _ => Ok(Feed::new(groups, PerfCollector { kernel: kernel.clone(), open, values: Vec::new() })),
    }
}

/// A guest or a newer part may lack one event of a group, or have too few counters for all of them.
fn open_or_split(planned: Planned, kernel: &dyn Kernel) -> Vec<(Planned, std::io::Result<Box<dyn Counters>>)> {
    let opened = kernel.open(&planned.request);
    let errno = opened.as_ref().err().and_then(std::io::Error::raw_os_error);
    if planned.request.configs.len() == 1 || !matches!(errno, Some(libc::EINVAL | libc::ENOENT | libc::ENXIO)) {
        return vec![(planned, opened)];
    }
    planned.split().flat_map(|one| open_or_split(one, kernel)).collect()
}

/// Unpins the plan unless the PMU has room for its pinned group `copies` times over. With two copies, a second
/// memtop shares the counters that the first leaves, where pinning them too would starve every other event.
pub fn pin_only_with_room(plan: &mut [Planned], copies: usize, kernel: &dyn Kernel) {
    let Some(pinned) = plan.iter().find(|planned| planned.request.pinned) else { return };
    let mut trials: Vec<_> = (0..copies).filter_map(|_| kernel.open(&pinned.request).ok()).collect();
    if trials.iter_mut().any(|trial| trial.read(&mut Vec::new()) == Err(Unreadable::Evicted)) {
        plan.iter_mut().for_each(|planned| planned.request.pinned = false);
    }
}

struct PerfCollector {
    kernel: Arc<dyn Kernel>,
    open: Vec<Open>,
    values: Vec<u64>,
}

struct Open {
    request: Request,
    counters: Option<Box<dyn Counters>>,
    generation: u64,
    /// The enabled time, and when it last moved.
    last: Option<(u64, Instant)>,
}

impl Collector for PerfCollector {
    fn collect(&mut self, readings: &mut Readings) -> Result<Health, String> {
        let (now, mut health) = (Instant::now(), Health::Sound);
        for group in &mut self.open {
            match group.read(self.kernel.as_ref(), &mut self.values, now) {
                Some(Ok(reading)) => readings.push(reading),
                unread => {
                    readings.push_missing(group.request.configs.len());
                    health = if unread == Some(Err(Unreadable::Dissolved)) { Health::Stale } else { health };
                }
            }
        }
        Ok(health)
    }
}

impl Open {
    /// `None` if it is not open.
    fn read<'a>(
        &mut self,
        kernel: &dyn Kernel,
        values: &'a mut Vec<u64>,
        now: Instant,
    ) -> Option<Result<Reading<'a>, Unreadable>> {
        let mut times = self.counters.as_mut()?.read(values);
        if times == Err(Unreadable::Evicted) {
            // Taking turns is better than never counting again.
            self.request.pinned = false;
            (self.counters, self.generation, self.last) = (kernel.open(&self.request).ok(), self.generation + 1, None);
            times = self.counters.as_mut()?.read(values);
        }
        Some(times.and_then(|times| {
            match self.last {
                // A group of one outlives its CPU's going offline, with its times frozen.
                Some((enabled_ns, since)) if enabled_ns == times.enabled_ns && now - since > FROZEN_AFTER => {
                    return Err(Unreadable::Dissolved);
                }
                Some((enabled_ns, _)) if enabled_ns == times.enabled_ns => {}
                _ => self.last = Some((times.enabled_ns, now)),
            }
            Ok(Reading {
                generation: self.generation,
                enabled_ns: times.enabled_ns,
                running_ns: times.running_ns,
                values,
            })
        }))
    }
}
