//! What every counter did between two samples.

use std::cell::OnceCell;
use std::time::Duration;

use super::index::{Entry, Index, is_possible};
use super::{Figure, Known};
use crate::machine::Tier;
use crate::sample::{Interruption, Layout, Place, Quantity, Reading, Sample, Series};
use crate::units::{SocketId, Unit};

/// Below this share of the time on the counters, a count is scaled up and is an estimate.
const WHOLE: f64 = 0.9999;
/// More than a package, or its DRAM, uses for minutes on end.
const PACKAGE_WATTS: f64 = 1000.0;
const DRAM_WATTS: f64 = 400.0;

pub struct Interval<'a> {
    pub layout: &'a Layout,
    pub index: &'a Index,
    pub duration: Duration,
    /// Set where there are no rates. Amounts may still be known.
    pub interruption: Option<Interruption>,
    /// For each series in the layout's order.
    pub series: Vec<State>,
    any_fills: OnceCell<bool>,
}

#[derive(Clone, Copy)]
pub struct State {
    pub change: Result<Change, Unread>,
    /// The rate to show where this interval's count is missing or too brief, from the group's last turn.
    pub held_rate: Option<f64>,
    /// The latest reading, scaled.
    level: Option<f64>,
    /// The level where it is a believable running total, and whether all of the time was counted.
    total: Option<(f64, bool)>,
}

#[derive(Clone, Copy)]
pub struct Change {
    pub rate: f64,
    pub amount: f64,
    pub coverage: f64,
    pub running_ns: u64,
}

/// Why a series has no change.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Unread {
    /// Never opened, switched off, or its collector failed.
    Missing,
    Restarted,
    NotScheduled,
    /// It stepped back, or jumped further than it can count.
    Glitch,
    /// Only in older recordings: the recorder took a glitch out of its group's running counts.
    Rebased,
    /// The interval is so long that the counter could have wrapped more than once.
    Outrun,
    /// None of the socket's DRAM counters moved at all, or no CPU's cycles did.
    Still,
}

impl<'a> Interval<'a> {
    pub fn between(before: &Sample, now: &'a Sample, index: &'a Index) -> Self {
        let layout = &*now.layout;
        let same_epoch = before.layout.epoch == layout.epoch && before.readings.words.len() == now.readings.words.len();
        let ordered = now.uptime.checked_sub(before.uptime).filter(|_| same_epoch);
        let interruption = now.notes.interruption.or(ordered.is_none().then_some(Interruption::Restarted));
        let comparable =
            ordered.is_some() && !matches!(interruption, Some(Interruption::Suspended | Interruption::Unknown));
        let by_wall_clock = || Duration::try_from(now.time.duration_since(before.time)).unwrap_or_default();

        let mut series = Vec::with_capacity(index.ceilings.len());
        let readings = before.readings.groups(layout).zip(now.readings.groups(layout));
        for (group, (earlier, later)) in layout.groups.iter().zip(readings) {
            let pair = later.map(|later| Pair { earlier: earlier.filter(|_| comparable), later });
            for (at, listed) in group.series.iter().enumerate() {
                let (ceiling, rejected) =
                    (index.ceilings[series.len()], now.notes.rejected.get(&series.len()).copied());
                series.push(pair.map_or(State::MISSING, |pair| pair.state(at, listed, ceiling, rejected)));
            }
        }
        Self {
            layout,
            index,
            duration: ordered.unwrap_or_else(by_wall_clock),
            interruption,
            series,
            any_fills: OnceCell::new(),
        }
    }

    pub fn at(&self, place: Place) -> Counters<'_> {
        Counters { interval: self, entries: self.index.at(place) }
    }

    /// The counters of each of a tier's channels.
    pub fn channels(&self, socket: Option<SocketId>, tier: Tier) -> impl Iterator<Item = Counters<'_>> + Clone {
        self.index.channels(socket, tier).iter().map(|entries| Counters { interval: self, entries })
    }

    fn any_cpu_has_filled(&self) -> bool {
        let has_filled = |cpu| self.at(Place::Cpu(cpu)).has_counted(Quantity::FillBytes);
        *self.any_fills.get_or_init(|| self.index.cpus().any(has_filled))
    }
}

impl State {
    const MISSING: Self = Self { change: Err(Unread::Missing), held_rate: None, level: None, total: None };

    pub fn is_zero(&self) -> bool {
        self.level == Some(0.0)
    }
}

/// One group's readings at both ends of the interval.
#[derive(Clone, Copy)]
struct Pair<'a> {
    earlier: Option<Reading<'a>>,
    later: Reading<'a>,
}

impl Pair<'_> {
    fn state(&self, at: usize, series: &Series, ceiling: f64, rejected: Option<i64>) -> State {
        let Reading { generation, enabled_ns, running_ns, values } = self.later;
        let count = values[at].wrapping_sub(rejected.unwrap_or(0) as u64);
        let (level, change) = (count as f64 * series.scale, self.change(at, series, ceiling));
        let whole = running_ns >= enabled_ns;
        let believable = running_ns > 0
            && is_possible(level, running_ns, ceiling)
            && !matches!(change, Err(Unread::Glitch | Unread::Rebased));
        let exact = whole && generation == 1 && rejected.is_none();
        let total =
            believable.then(|| (if whole { level } else { level * enabled_ns as f64 / running_ns as f64 }, exact));
        State { change, held_rate: None, level: level.is_finite().then_some(level), total }
    }

    fn change(&self, at: usize, series: &Series, ceiling: f64) -> Result<Change, Unread> {
        let (earlier, later) = (self.earlier.ok_or(Unread::Restarted)?, self.later);
        if earlier.generation != later.generation {
            return Err(if later.enabled_ns > earlier.enabled_ns { Unread::Rebased } else { Unread::Restarted });
        }
        let enabled = later.enabled_ns.checked_sub(earlier.enabled_ns).ok_or(Unread::Restarted)?;
        let running = later.running_ns.checked_sub(earlier.running_ns).ok_or(Unread::Restarted)?;
        if running == 0 || enabled == 0 {
            return Err(Unread::NotScheduled);
        }
        let (from, to) = (earlier.values[at], later.values[at]);
        let counts = match series.wraps_at {
            Some(end) => through_wrap(from, to, end, series, running, ceiling)?,
            None => to.checked_sub(from).ok_or(Unread::Glitch)?,
        };
        let (counted, seconds) = (counts as f64 * series.scale, running as f64 * 1e-9);
        if !is_possible(counted, running, ceiling) {
            return Err(Unread::Glitch);
        }
        let coverage = if running >= enabled { 1.0 } else { running as f64 / enabled as f64 };
        let coverage = if coverage < WHOLE { coverage } else { 1.0 };
        Ok(Change { rate: counted / seconds, amount: counted / coverage, coverage, running_ns: running })
    }
}

/// The change of a counter that starts again from 0 at `end`.
fn through_wrap(from: u64, to: u64, end: u64, series: &Series, running_ns: u64, ceiling: f64) -> Result<u64, Unread> {
    let most = match series.quantity {
        Quantity::PackageJoules => PACKAGE_WATTS,
        Quantity::DramJoules => DRAM_WATTS,
        _ => ceiling,
    };
    if most * running_ns as f64 * 1e-9 >= end as f64 * series.scale.abs() {
        return Err(Unread::Outrun);
    }
    // A reset looks like a wrap, but only a wrap starts within reach of the end of the range.
    let within_reach = |counts: &u64| is_possible(*counts as f64 * series.scale, running_ns, most);
    to.checked_sub(from).or_else(|| end.checked_sub(from)?.checked_add(to).filter(within_reach)).ok_or(Unread::Glitch)
}

/// The series of one place.
#[derive(Clone, Copy)]
pub struct Counters<'a> {
    interval: &'a Interval<'a>,
    entries: &'a [Entry],
}

impl Counters<'_> {
    pub fn counts(&self, quantity: Quantity) -> bool {
        self.entries.iter().any(|entry| entry.quantity == quantity)
    }

    pub fn quantities(self) -> impl Iterator<Item = Quantity> {
        self.entries.iter().map(|entry| entry.quantity)
    }

    fn states(&self, quantity: Quantity) -> impl Iterator<Item = &State> {
        let entries = self.entries.iter().filter(move |entry| entry.quantity == quantity);
        entries.map(|entry| &self.interval.series[entry.series])
    }

    /// The sum of a part from each of the quantity's series. Unknown if any part is.
    fn sum<T: Unit>(&self, quantity: Quantity, part: impl Fn(&State) -> Known<T>) -> Known<T> {
        Figure::sum(self.states(quantity).map(part)).map(|sum| sum.map(|sum| sum.max(0.0)))
    }

    /// The quantity's change per second.
    pub fn rate<T: Unit>(&self, quantity: Quantity) -> Known<T> {
        self.sum(quantity, |state| self.rate_of(state))
    }

    fn rate_of<T: Unit>(&self, state: &State) -> Known<T> {
        if let Some(rate) = state.held_rate {
            return Some(Figure { held: true, ..Figure::estimate(T::new(rate)) });
        }
        let change = state.change.ok().filter(|_| self.interval.interruption.is_none())?;
        Some(Figure::new(T::new(change.rate), change.coverage < 1.0))
    }

    /// The quantity's change over the interval.
    pub fn amount<T: Unit>(&self, quantity: Quantity) -> Known<T> {
        let amount = |change: Change| Figure::new(T::new(change.amount), change.coverage < 1.0);
        self.sum(quantity, |state| state.change.ok().filter(|_| state.held_rate.is_none()).map(amount))
    }

    /// How much since the counters were opened. It is an estimate once a group has restarted or lost an interval.
    pub fn so_far<T: Unit>(&self, quantity: Quantity) -> Known<T> {
        self.sum(quantity, |state| state.total.map(|(total, whole)| Figure::new(T::new(total), !whole)))
    }

    /// Whether any of the quantity's series has been seen to count.
    pub fn has_counted(&self, quantity: Quantity) -> bool {
        let moved = |state: &State| state.change.is_ok_and(|change| change.amount != 0.0);
        self.states(quantity).any(|state| state.level.is_some_and(|level| level != 0.0) || moved(state))
    }

    /// Whether a zero can be believed. A hypervisor lets an event that it blocks open, and stay at 0.
    /// Some guests hide their hypervisor, so fills also count as blocked while no CPU at all has counted one.
    pub fn is_alive(&self, quantity: Quantity) -> bool {
        let has_moved = || self.states(quantity).any(|state| !state.is_zero());
        if self.interval.layout.machine.processor.hypervisor {
            return has_moved();
        }
        quantity != Quantity::FillBytes || has_moved() || self.interval.any_cpu_has_filled()
    }

    /// The latest value of a quantity that is a level.
    pub fn level<T: Unit>(&self, quantity: Quantity) -> Option<T> {
        Some(self.sum(quantity, |state| Some(Figure::exact(T::new(state.level?))))?.value)
    }

    /// The least share of the interval that any of the quantity's series was counted.
    pub fn coverage(&self, quantity: Quantity) -> Option<f64> {
        self.states(quantity).map(|state| state.change.map_or(0.0, |change| change.coverage)).reduce(f64::min)
    }

    /// The rate of a clock, which does not add up: the one in the group that counts `beside`, so that both
    /// saw the same stretch of time, or else any that ran.
    pub fn clock<T: Unit>(&self, clock: Quantity, beside: Quantity) -> Known<T> {
        let mut clocks = self.entries.iter().filter(|entry| entry.quantity == clock);
        let any = || clocks.find_map(|entry| self.rate_of(&self.interval.series[entry.series]));
        self.together(clock, beside).map(|(clock, _)| clock).or_else(any)
    }

    /// The rates of two quantities from a group that counts both.
    pub fn together<T: Unit>(&self, first: Quantity, second: Quantity) -> Option<(Figure<T>, Figure<T>)> {
        let entries = |quantity| self.entries.iter().filter(move |entry| entry.quantity == quantity);
        let rate = |entry: &Entry| self.rate_of(&self.interval.series[entry.series]);
        entries(first)
            .find_map(|one| Some((rate(one)?, rate(entries(second).find(|other| other.group == one.group)?)?)))
    }

    /// One quantity's rate over another's.
    pub fn ratio<T: Unit>(&self, above: Quantity, below: Quantity) -> Known<T> {
        self.rate::<T>(above)?.with(self.rate::<T>(below)?, |above, below| above / below)
    }
}
