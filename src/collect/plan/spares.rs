//! Some parts list more units than they have channels. A short look at the counters tells which are real.
//!
//! A unit is dropped only on evidence. In doubt it stays, and shows as a silent channel: the sums are right either way.

use std::time::{Duration, Instant};

use super::groups::{is_bandwidth, planned};
use super::recipe::{Chosen, Found, is_clock};
use super::sites::Site;
use crate::machine::{Machine, Tier};
use crate::perf::{Counters, Kernel};
use crate::platform::{Role, Slots};
use crate::sample::{Mode, Place, Series};

const LOOK: Duration = Duration::from_millis(4);
const LONGEST_LOOK: Duration = Duration::from_millis(60);
/// A spare unit may read garbage. No channel that has spares beside it moves this many bytes a second.
const ABSURD: f64 = 1e11;

/// The most likely to be a real channel first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Activity {
    Carrying,
    Ticking,
    Still,
    Garbage,
}

/// How many of a die's units are real.
#[derive(Clone, Copy)]
enum Rule {
    Slots(Slots),
    /// At most so many, of which the firmware lists `fitted` with a module.
    AtMost {
        channels: usize,
        fitted: usize,
    },
}

/// The positions of the leader's sites that are channels, in ascending order.
pub fn real_units<'a>(chosen: &Chosen<'a>, leader: &Found<'a>, machine: &Machine, kernel: &dyn Kernel) -> Vec<usize> {
    let mut real = Vec::new();
    let mut start = 0;
    for die in leader.sites.chunk_by(|a, b| a.die == b.die) {
        let kept = rule(chosen, die, machine).and_then(|rule| look(chosen, leader, die, kernel, rule));
        real.extend(kept.unwrap_or_else(|| (0..die.len()).collect()).into_iter().map(|at| start + at));
        start += die.len();
    }
    real
}

fn rule(chosen: &Chosen, die: &[Site], machine: &Machine) -> Option<Rule> {
    if let Some(slots) = chosen.recipe.slots.filter(|slots| die.len().is_multiple_of(slots.of)) {
        return Some(Rule::Slots(slots));
    }
    let most = chosen.part.channels.filter(|_| chosen.recipe.role == Role::Dram)?;
    let labelled = die[0].die.socket.and_then(|socket| machine.labelled_channels(socket, Tier::Dram));
    let (channels, fitted) = labelled.map_or((most, most), |own| (own.listed.min(most), own.fitted.min(most)));
    (die.len() > channels).then_some(Rule::AtMost { channels, fitted })
}

fn look<'a>(
    chosen: &Chosen<'a>,
    leader: &Found<'a>,
    die: &[Site<'a>],
    kernel: &dyn Kernel,
    rule: Rule,
) -> Option<Vec<usize>> {
    let events = || chosen.groups(leader.unit, Mode::All).flat_map(|group| &group.events);
    let traffic = || events().filter(|event| is_bandwidth(event.counts) && event.tier.is_none());
    let open = |site| {
        let watched = traffic().chain(events().find(|event| is_clock(event)));
        let group = planned(leader, site, watched, false, |_| Place::Machine)?;
        group.split().map(|one| Some((kernel.open(&one.request).ok()?, one.group.series[0].clone()))).collect()
    };
    let mut watches = die.iter().map(open).collect::<Option<Vec<Vec<_>>>>()?;
    let numbers: Vec<_> = die.iter().map(|site| site.numbers.last().map_or(0, |number| *number as usize)).collect();
    let began = Instant::now();
    loop {
        std::thread::sleep(LOOK);
        let seen = watches.iter_mut().map(|watch| activity(watch)).collect::<Option<Vec<_>>>();
        let kept = seen.as_ref().and_then(|seen| select(rule, &numbers, seen));
        if kept.is_some() || began.elapsed() >= LONGEST_LOOK {
            return kept.or_else(|| without_garbage(rule, &seen?));
        }
    }
}

/// `None` until each of the unit's events has had a turn on the counters.
fn activity(watch: &mut [(Box<dyn Counters>, Series)]) -> Option<Activity> {
    let mut values = Vec::new();
    let mut each = Vec::new();
    for (counters, series) in watch {
        let running_ns = Some(counters.read(&mut values).ok()?.running_ns).filter(|running| *running > 0)?;
        let rate = *values.first()? as f64 * series.scale / (running_ns as f64 * 1e-9);
        each.push(match (rate > 0.0, is_bandwidth(series.quantity)) {
            (false, _) => Activity::Still,
            (true, false) => Activity::Ticking,
            (true, true) if rate > ABSURD => return Some(Activity::Garbage),
            (true, true) => Activity::Carrying,
        });
    }
    each.into_iter().min()
}

/// Garbage would blank the socket's sum, so such units go even in doubt, as long as enough others remain.
fn without_garbage(rule: Rule, seen: &[Activity]) -> Option<Vec<usize>> {
    let kept: Vec<_> = (0..seen.len()).filter(|at| seen[*at] != Activity::Garbage).collect();
    matches!(rule, Rule::AtMost { channels, .. } if kept.len() >= channels).then_some(kept)
}

/// The positions to keep, or `None` if what was seen does not tell yet.
fn select(rule: Rule, numbers: &[usize], seen: &[Activity]) -> Option<Vec<usize>> {
    let positions: Vec<_> = (0..seen.len()).collect();
    let count = |among: &[usize], least: Activity| among.iter().filter(|at| seen[**at] <= least).count();
    let mut kept = Vec::new();
    match rule {
        Rule::Slots(slots) => {
            for controller in positions.chunks(slots.of) {
                let mut ranked = controller.to_vec();
                ranked.sort_by_key(|at| seen[*at]);
                kept.extend(ranked.into_iter().take(slots.live.max(count(controller, Activity::Ticking))));
            }
        }
        Rule::AtMost { channels, fitted } => {
            let carrying = Some(count(&positions, Activity::Carrying)).filter(|carrying| *carrying >= fitted.max(1))?;
            // An empty channel is likelier on a controller that is in use, and in one of its first slots.
            let controller = |at: usize| numbers[at] / channels;
            let unused =
                |at| !positions.iter().any(|on| controller(*on) == controller(at) && seen[*on] == Activity::Carrying);
            kept.clone_from(&positions);
            kept.sort_by_key(|at| (seen[*at], unused(*at), numbers[*at] % channels));
            kept.truncate(channels.max(carrying));
        }
    }
    kept.sort_unstable();
    Some(kept)
}

#[cfg(test)]
mod tests {
    use super::Activity::*;
    use super::*;

    fn kept(rule: Rule, seen: &[Activity]) -> Option<Vec<usize>> {
        select(rule, &(0..seen.len()).collect::<Vec<_>>(), seen)
    }

    #[test]
    fn each_controller_keeps_its_live_slots_wherever_they_are() {
        let rule = Rule::Slots(Slots { of: 3, live: 2 });
        assert_eq!(kept(rule, &[Carrying, Ticking, Still, Carrying, Still, Carrying]), Some(vec![0, 1, 3, 5]));
        assert_eq!(kept(rule, &[Carrying, Carrying, Ticking]), Some(vec![0, 1, 2]));
        assert_eq!(kept(rule, &[Still, Still, Still, Still, Carrying, Still]), Some(vec![0, 1, 3, 4]));
    }

    #[test]
    fn spares_go_and_empty_channels_stay() {
        let rule = |fitted| Rule::AtMost { channels: 4, fitted };
        assert_eq!(kept(rule(4), &[Carrying, Carrying, Garbage, Ticking, Carrying, Carrying]), Some(vec![0, 1, 4, 5]));
        assert_eq!(kept(rule(2), &[Carrying, Ticking, Ticking, Ticking, Carrying, Ticking]), Some(vec![0, 1, 4, 5]));
        assert_eq!(kept(rule(2), &[Carrying, Ticking, Ticking, Carrying, Ticking]), Some(vec![0, 1, 2, 3]));
    }

    #[test]
    fn a_spare_that_reads_garbage_goes_even_on_a_quiet_machine() {
        let rule = Rule::AtMost { channels: 2, fitted: 2 };
        assert_eq!(without_garbage(rule, &[Ticking, Garbage, Ticking]), Some(vec![0, 2]));
        assert_eq!(without_garbage(rule, &[Garbage, Garbage, Ticking]), None);
    }

    #[test]
    fn nothing_goes_until_every_fitted_channel_has_shown_itself() {
        assert_eq!(
            kept(Rule::AtMost { channels: 4, fitted: 4 }, &[Carrying, Ticking, Carrying, Carrying, Ticking]),
            None
        );
    }
}
