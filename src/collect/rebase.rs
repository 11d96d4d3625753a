//! Takes glitches out of the channels' running counts.
//!
//! The model rejects the interval in which a counter jumps or steps back, but it has no memory of that. The running
//! count, which tells an empty channel from a fitted one, would hold the jump for ever.

use crate::model::{ceiling, is_possible};
use crate::sample::{Group, Layout, Place, Quantity, Readings, Series};

pub struct Rebaser(Vec<Watched>);

/// A group with counts whose running totals are used.
struct Watched {
    /// Where it starts in a sample's words.
    start: usize,
    /// As last read.
    generation: u64,
    running_ns: u64,
    glitches: u64,
    counters: Vec<Counter>,
}

struct Counter {
    /// Within its group.
    at: usize,
    scale: f64,
    ceiling: f64,
    /// As last read.
    raw: u64,
    /// The sum of its changes that were possible.
    total: u64,
}

fn has_running_total(series: &Series) -> bool {
    use Quantity::*;
    let used = series.quantity.is_bandwidth() || matches!(series.quantity, NearMisses | RankReads(_) | RankWrites(_));
    used && matches!(series.place, Place::Channel(..))
}

impl Rebaser {
    pub fn of(layout: &Layout) -> Self {
        let watch = |(group, start): (&Group, usize)| {
            let used = group.series.iter().enumerate().filter(|(_, series)| has_running_total(series));
            let counters = used.map(|(at, series)| {
                let ceiling = ceiling(layout, series.place, series.quantity);
                Counter { at, scale: series.scale, ceiling, raw: 0, total: 0 }
            });
            Watched { start, generation: 0, running_ns: 0, glitches: 0, counters: counters.collect() }
        };
        let groups = layout.groups.iter().zip(Readings::starts(layout));
        Self(groups.map(watch).filter(|group| !group.counters.is_empty()).collect())
    }

    /// Leaves sound counts as they are. After a glitch, its group is of a new generation.
    pub fn apply(&mut self, readings: &mut Readings) {
        for group in &mut self.0 {
            if let Some([generation @ 1..=u64::MAX, _enabled_ns, running_ns, values @ ..]) =
                readings.words.get_mut(group.start..)
            {
                group.advance(*generation, *running_ns, values);
                *generation += group.glitches;
            }
        }
    }
}

impl Watched {
    fn advance(&mut self, generation: u64, running_ns: u64, values: &mut [u64]) {
        if std::mem::replace(&mut self.generation, generation) != generation {
            self.running_ns = 0;
            self.counters.iter_mut().for_each(|counter| (counter.raw, counter.total) = (0, 0));
        }
        let ran_ns = running_ns.saturating_sub(std::mem::replace(&mut self.running_ns, running_ns));
        for counter in &mut self.counters {
            let raw = values[counter.at];
            let change = raw.checked_sub(std::mem::replace(&mut counter.raw, raw));
            match change.filter(|change| is_possible(*change as f64 * counter.scale, ran_ns, counter.ceiling)) {
                Some(change) => counter.total += change,
                None => self.glitches += 1,
            }
            values[counter.at] = counter.total;
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::machine::Tier;
    use crate::model::Frame;
    use crate::sample::Metric;
    use crate::testing::{Load, Simulation, server};
    use crate::units::{ChannelId, SocketId};

    /// A minute of three channels, of which the last is empty. One channel's reads change for good in the third second.
    fn frames(changed: u32, change: fn(u64) -> u64) -> Vec<Frame> {
        let channel = |id| Place::Channel(Some(SocketId(0)), Tier::Dram, ChannelId(id));
        let layout = server(1, 3, 1);
        let group = layout.groups.iter().position(|group| group.series[0].place == channel(changed)).unwrap();
        let word = Readings::starts(&layout).nth(group).unwrap() + 3;
        let (mut rebaser, mut simulation) = (Rebaser::of(&layout), Simulation::new(layout));
        let frame = |second| {
            let load = |place| if place == channel(2) { Load { busy: 0.0, ..Load::STREAM } } else { Load::STREAM };
            let mut sample = simulation.step_with(|layout, series| load(series.place).rate(layout, series));
            if second >= 2 {
                sample.readings.words[word] = change(sample.readings.words[word]);
            }
            rebaser.apply(&mut sample.readings);
            simulation.derive(sample)
        };
        (0..60).map(frame).collect()
    }

    #[test]
    fn an_empty_channel_that_jumps_once_stays_empty() {
        let mut frames = frames(2, |count| count + (1 << 32));
        let gap = frames.remove(2);
        assert!(gap.total.total.is_none() && gap.gap(Metric::Dram, None).unwrap().problem.reason.contains("jumped"));
        for frame in frames {
            let dram = &frame.sockets[0].memories[0];
            assert_eq!((dram.fitted, dram.channels[2].so_far.total.unwrap().get()), (Some(2), 0.0));
            assert!((dram.utilization.unwrap().get() - 0.8).abs() < 1e-4 && !dram.rate.total.unwrap().estimated);
        }
    }

    #[test]
    fn bytes_so_far_lack_only_the_interval_of_a_reset_and_are_marked() {
        let reads = |frames: Vec<Frame>| frames[59].sockets[0].memories[0].channels[0].so_far.read.unwrap();
        let (sound, reset) = (reads(frames(0, |count| count)), reads(frames(0, |count| count - 500_000_000)));
        assert_eq!((sound.estimated, reset.estimated), (false, true));
        assert!((reset.get() / sound.get() - 59.0 / 60.0).abs() < 1e-6);
    }
}
