//! Hardware counters, through perf.

mod group;
mod rotation;
mod turn_traffic;

use std::sync::Arc;
use std::time::{Duration, Instant};

use self::group::OpenGroup;
use self::rotation::Rotation;
use self::turn_traffic::TurnTraffic;
use super::{Collector, CollectorSet, Health};
use crate::collect::plan::Planned;
use crate::host::Root;
use crate::machine::Tier;
use crate::perf::{Counters, Kernel, Unreadable, explain_refusal, hold_descriptors, reserve_descriptors};
use crate::sample::{Problem, Quantity, Readings};

/// No running machine leaves all of its DRAM alone for this long.
const STILL_AFTER: Duration = Duration::from_millis(1500);

/// The monotonic clock, which tests replace.
pub type Clock = Arc<dyn Fn() -> Instant + Send + Sync>;

/// Opens what can be opened. A group that is refused stays listed, with the reason. The error is the reason
/// if all were. Only bandwidth may take the last `spare` descriptors, which later bandwidth counters need.
pub fn open(plan: Vec<Planned>, spare: usize, kernel: &Arc<dyn Kernel>, root: &Root) -> Result<CollectorSet, Problem> {
    open_on(Arc::new(Instant::now), plan, spare, kernel, root)
}

pub fn open_on(
    clock: Clock,
    plan: Vec<Planned>,
    spare: usize,
    kernel: &Arc<dyn Kernel>,
    root: &Root,
) -> Result<CollectorSet, Problem> {
    let _reserve = reserve_descriptors();
    // Bandwidth is opened first on every socket, in case descriptors run out. The groups keep the plan's order.
    let (first, mut rest): (Vec<_>, Vec<_>) = plan.into_iter().enumerate().partition(|(_, it)| counts_bandwidth(it));
    rest.sort_by_key(|(_, it)| !it.group.series.iter().any(|series| series.quantity.is_bandwidth()));
    let attempt = |(at, planned)| (at, clock(), open_or_split(planned, kernel.as_ref()));
    let mut attempts: Vec<_> = first.into_iter().map(attempt).collect();
    let _spare = hold_descriptors(spare);
    attempts.extend(rest.into_iter().map(attempt));
    attempts.sort_by_key(|(at, ..)| *at);
    let (mut groups, mut open) = (Vec::new(), Vec::new());
    for (_, began, parts) in attempts {
        for (mut planned, opened) in parts {
            let what = || {
                let events: Vec<_> = planned.group.series.iter().map(|series| series.event.as_str()).collect();
                format!("{} on {}", events.join(", "), planned.group.unit)
            };
            let refused = opened.as_ref().err().map(|error| explain_refusal(error, &what(), root));
            planned.group.refused = refused;
            open.push(OpenGroup::new(&planned, opened.ok(), began));
            groups.push(planned.group);
        }
    }
    let refusal = groups.first().and_then(|group| group.refused.clone());
    if let Some(problem) = refusal.filter(|_| groups.iter().all(|group| group.refused.is_some())) {
        return Err(problem);
    }
    let (turn_traffic, derived): (Vec<_>, Vec<_>) = TurnTraffic::plan(&groups, &open).into_iter().unzip();
    groups.extend(derived);
    let rotations = Rotation::of(open.iter().map(|group| group.turn), clock());
    let collector = PerfCollector { kernel: kernel.clone(), clock, open, rotations, turn_traffic, dram_moved: None };
    Ok(CollectorSet::new(groups, collector))
}

/// PMM's does not count here: it shares its groups with queue counters, and comes next.
pub fn counts_bandwidth(planned: &Planned) -> bool {
    let is_bandwidth = |quantity: Quantity| quantity.is_bandwidth() || quantity == Quantity::FillBytes;
    planned.group.series.iter().any(|it| is_bandwidth(it.quantity) && it.place.tier() != Some(Tier::Pmm))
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

/// Unpins the plan unless the PMU has room for its pinned group `copies` times over, and says whether it did. With two
/// copies, a second memtop shares the counters that the first leaves, where pinning them too would starve every other
/// event.
pub fn unpin_without_room(plan: &mut [Planned], copies: usize, kernel: &dyn Kernel) -> bool {
    let Some(pinned) = plan.iter().find(|planned| planned.request.pinned) else { return false };
    let mut trials: Vec<_> = (0..copies).filter_map(|_| kernel.open(&pinned.request).ok()).collect();
    let is_full = trials.iter_mut().any(|trial| trial.read(&mut Vec::new()) == Err(Unreadable::Evicted));
    plan.iter_mut().for_each(|planned| planned.request.pinned &= !is_full);
    is_full
}

struct PerfCollector {
    kernel: Arc<dyn Kernel>,
    clock: Clock,
    open: Vec<OpenGroup>,
    rotations: Vec<Rotation>,
    turn_traffic: Vec<TurnTraffic>,
    /// The sum of the DRAM counts, and when it last changed. `None` until it has.
    dram_moved: Option<(u64, Option<Instant>)>,
}

impl Collector for PerfCollector {
    fn collect(&mut self, readings: &mut Readings) -> Result<Health, String> {
        let mut health = Health::Sound;
        for group in &mut self.open {
            match group.read(self.kernel.as_ref(), (self.clock)()) {
                Some(Ok(reading)) => readings.push(reading),
                unread => {
                    health = if unread == Some(Err(Unreadable::Dissolved)) { Health::Stale } else { health };
                    readings.push_missing(group.len());
                }
            }
        }
        for traffic in &mut self.turn_traffic {
            traffic.advance(&self.open);
            traffic.push_reading(readings);
        }
        self.restart_if_still();
        Ok(health)
    }

    fn switch_groups(&mut self) -> Option<Instant> {
        for rotation in &mut self.rotations {
            let Some((ending, beginning)) = rotation.advance((self.clock)()) else { continue };
            // Each PMU's groups are neighbours. Its old turn must end first, or the kernel would start to rotate.
            for site in self.open.chunk_by_mut(OpenGroup::shares_pmu) {
                for (turn, on) in [(ending, false), (beginning, true)] {
                    let own = site.iter_mut().filter(|group| group.turn == Some(turn));
                    own.for_each(|group| group.set_enabled(on, (self.clock)()));
                }
            }
            let affected = |traffic: &&mut TurnTraffic| traffic.turn == ending || traffic.turn == beginning;
            for traffic in self.turn_traffic.iter_mut().filter(affected) {
                self.open[traffic.source].read(self.kernel.as_ref(), (self.clock)());
                traffic.advance(&self.open);
                traffic.in_turn = traffic.turn == beginning;
            }
        }
        self.rotations.iter().map(Rotation::due).min()
    }
}

impl PerfCollector {
    /// Another program can stop the counters behind our back: on Yitian 710, any that closes an event does.
    /// They are restarted once each time that they stop.
    fn restart_if_still(&mut self) {
        let counts = self.open.iter().filter(|group| group.counts_dram).filter_map(OpenGroup::latest);
        let sum = counts.flat_map(|reading| reading.values).fold(0_u64, |sum, count| sum.wrapping_add(*count));
        let now = (self.clock)();
        match self.dram_moved {
            None => self.dram_moved = Some((sum, None)),
            Some((last, _)) if last != sum => self.dram_moved = Some((sum, Some(now))),
            Some((_, Some(moved))) if now - moved >= STILL_AFTER => {
                let still = self.open.iter_mut().filter(|group| group.counts_dram);
                still.for_each(|group| group.reopen(self.kernel.as_ref()));
                self.dram_moved = Some((sum, None));
            }
            Some(_) => {}
        }
    }
}
