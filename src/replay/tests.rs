use std::ops::Range;
use std::time::{Duration, Instant};

use proptest::prelude::*;

use super::Direction::{Back, Forward};
use super::*;
use crate::aggregate::history::{Lane, Slice};
use crate::model::{Deriver, Frame};
use crate::sample::{Interruption, Marker, Sample};
use crate::testing::{self, Load, Simulation};
use crate::timeline::{Ring, Timeline, Visitor};

const DEPTH: usize = 40;

/// A baseline, and then so many seconds of each load.
fn samples(loads: &[(Load, usize)]) -> Vec<Sample> {
    let mut simulation = Simulation::new(testing::server(1, 2, 2));
    let baseline = simulation.sample();
    let steps = loads.iter().flat_map(|(load, seconds)| std::iter::repeat_n(*load, *seconds));
    std::iter::once(baseline).chain(steps.map(|load| simulation.step(load))).collect()
}

fn ring_of(samples: &[Sample]) -> Ring {
    let ring = Ring::default();
    samples.iter().for_each(|sample| ring.push(sample.clone()));
    ring
}

fn player_on(timeline: impl Timeline + 'static) -> Player {
    Player::new(Box::new(timeline), DEPTH, Wake::default()).unwrap()
}

fn recording(samples: &[Sample]) -> Player {
    let ring = ring_of(samples);
    ring.close();
    player_on(ring)
}

fn played(samples: &[Sample]) -> Vec<Frame> {
    let mut deriver = Deriver::default();
    samples.iter().filter_map(|sample| deriver.push(sample.clone())).collect()
}

/// Seconds since the baseline, which is also the number of the sample.
fn second(player: &Player) -> i64 {
    player.frame().time.as_second() - samples(&[])[0].time.as_second()
}

fn eventually<T>(mut attempt: impl FnMut() -> Option<T>) -> T {
    let deadline = Instant::now() + Duration::from_secs(60);
    loop {
        if let Some(found) = attempt() {
            return found;
        }
        assert!(Instant::now() < deadline, "the background reader never finished");
        std::thread::sleep(Duration::from_millis(2));
    }
}

fn arrival(player: &mut Player) -> Result<i64, String> {
    eventually(|| match player.tick(Instant::now()) {
        Ok(_) => (!player.is_searching()).then(|| Ok(second(player))),
        Err(error) => Some(Err(error.to_string())),
    })
}

fn whole_strip(player: &mut Player, columns: usize) -> Strip {
    let end = player.frames.end;
    eventually(|| player.overview().unwrap().marker(0..end, Back));
    eventually(|| Some(player.strip(columns).unwrap()).filter(|strip| strip.columns.iter().all(Option::is_some)))
}

fn points_of(frames: &[Frame]) -> Vec<HistoryPoint> {
    frames.iter().zip(1..).map(|(frame, number)| HistoryPoint { number, ..HistoryPoint::of(frame) }).collect()
}

#[test]
fn seeking_gives_what_playing_gives() {
    let loads = [Load::IDLE, Load::STREAM, Load::BUSY, Load::CHASE].into_iter().cycle();
    let samples = samples(&loads.zip([70, 2, 90, 33, 1, 61, 5, 80, 44, 14]).collect::<Vec<_>>());
    let frames = played(&samples);
    let points = points_of(&frames);
    let config = ProptestConfig { cases: 12, ..testing::seeded() };
    proptest!(config, |(moves in prop::collection::vec((0..3, 0..420_usize), 6))| {
        let (mut player, mut at) = (recording(&samples), 1_usize);
        for (kind, amount) in moves {
            at = match kind {
                0 => player.seek(amount as u64).map(|()| amount),
                1 => player.step(Back, amount % 70).map(|()| at.saturating_sub(amount % 70)),
                _ => player.step(Forward, amount % 70).map(|()| at + amount % 70),
            }.unwrap().clamp(1, frames.len());
            prop_assert!(player.frame() == &frames[at - 1], "the frame at {}", at);
            prop_assert!(player.history() == &points[at.saturating_sub(DEPTH)..at], "the history at {}", at);
        }
    });
}

#[test]
fn seeking_gives_the_rates_that_playing_holds_over() {
    let mut layout = testing::server(1, 2, 2);
    layout.groups.iter_mut().for_each(|group| group.switched = true);
    let mut simulation = Simulation::new(layout);
    simulation.interval = Duration::from_millis(10);
    let mut samples: Vec<_> = (0..700).map(|_| simulation.step(Load::BUSY)).collect();
    // The groups run in every 90th interval, and their readings stand still in between.
    (0..700).for_each(|at| samples[at].readings = samples[at - at % 90].readings.clone());
    let points = points_of(&played(&samples));
    let depth = 300;
    for number in [539, 600, 690] {
        let mut player = Player::new(Box::new(ring_of(&samples)), depth, Wake::default()).unwrap();
        player.seek(number as u64).unwrap();
        assert!(player.history()[0].sockets[0].memories[0].seen.is_some(), "the oldest rate at {number}");
        assert!(player.history() == &points[number - depth..number], "the history at {number}");
    }
}

#[test]
fn playing_on_after_the_ring_has_dropped_the_next_sample_marks_a_gap() {
    let mut simulation = Simulation::new(testing::server(1, 2, 2));
    let ring = ring_of(&[simulation.sample(), simulation.step(Load::BUSY)]);
    let (mut player, start) = (player_on(ring.clone()), Instant::now());
    while ring.numbers().start < 4 {
        ring.push(simulation.step(Load::BUSY));
    }
    player.play().unwrap();
    player.tick(start).unwrap();
    player.tick(player.due().unwrap()).unwrap();
    assert_eq!((second(&player), player.frame().interrupted), (4, true));
}

#[test]
fn it_plays_at_the_recorded_pace_times_the_speed_and_stops_at_the_end() {
    let (mut player, start) = (recording(&samples(&[(Load::BUSY, 30)])), Instant::now());
    let at = |player: &mut Player, millis| {
        player.tick(start + Duration::from_millis(millis)).unwrap();
        second(player)
    };
    player.play().unwrap();
    assert_eq!([0, 999, 1000, 3500].map(|millis| at(&mut player, millis)), [1, 1, 2, 4]);
    assert_eq!(player.due(), Some(start + Duration::from_secs(4)));
    player.set_speed(4.0);
    assert_eq!([4000, 6000, 60_000].map(|millis| at(&mut player, millis)), [4, 12, 30]);
    assert_eq!((player.motion(), player.due()), (Motion::Paused, None));
    player.play().unwrap();
    assert_eq!(second(&player), 1);
}

#[test]
fn a_long_gap_plays_in_a_second_and_shows_on_the_bar() {
    let mut samples = samples(&[(Load::BUSY, 4)]);
    samples[3].notes.interruption = Some(Interruption::Suspended);
    samples[3..].iter_mut().for_each(|sample| sample.time += Duration::from_secs(3600));
    let (mut player, start) = (recording(&samples), Instant::now());
    player.play().unwrap();
    player.tick(start).unwrap();
    player.tick(start + Duration::from_secs(2)).unwrap();
    assert_eq!(second(&player), 3603);
    let gaps: Vec<_> =
        whole_strip(&mut player, 4).columns.iter().map(|column| column.as_ref().unwrap().interrupted).collect();
    assert_eq!(gaps, [false, false, true, false]);
}

#[test]
fn live_it_follows_until_one_steps_back_and_then_returns() {
    let samples = samples(&[(Load::BUSY, 9)]);
    let ring = ring_of(&samples[..1]);
    let mut player = player_on(ring.clone());
    player.follow().unwrap();
    assert_eq!((&player.frame().layout, player.frame().sockets.len()), (&samples[0].layout, 0));
    samples[1..6].iter().for_each(|sample| ring.push(sample.clone()));
    assert!(player.tick(Instant::now()).unwrap());
    assert!(!player.tick(Instant::now()).unwrap());
    assert_eq!((second(&player), player.history().len(), player.due()), (5, 5, None));
    player.step(Back, 2).unwrap();
    samples[6..].iter().for_each(|sample| ring.push(sample.clone()));
    assert_eq!(arrival(&mut player), Ok(3));
    player.follow().unwrap();
    assert_eq!((player.frame(), player.motion()), (&played(&samples)[8], Motion::Following));
}

#[test]
fn jumps_count_from_the_ends_or_from_the_cursor() {
    let mut player = recording(&samples(&[(Load::BUSY, 200)]));
    for (text, from_ends, expected) in
        [("+90s", true, 90), ("-1m", true, 140), ("-1m", false, 80), ("+1.2s", false, 81)]
    {
        player.jump(&text.parse().unwrap(), from_ends).unwrap();
        assert_eq!(second(&player), expected, "{text}");
    }
    assert!(player.jump(&"+1h".parse().unwrap(), false).unwrap_err().to_string().contains("outside"));
    assert_eq!(second(&player), 81);
}

#[test]
fn it_finds_every_change_of_verdict_both_ways() {
    let samples = samples(&[(Load::IDLE, 1100), (Load::STREAM, 30), (Load::CHASE, 20)]);
    let kinds: Vec<_> = played(&samples).iter().map(|frame| frame.sockets[0].verdict.as_ref().unwrap().kind).collect();
    let changes: Vec<_> = (1..kinds.len()).filter(|at| kinds[*at] != kinds[at - 1]).map(|at| at as i64 + 1).collect();
    assert_eq!(changes.len(), 2);
    let mut player = recording(&samples);
    let mut find = |direction| player.find_verdict_change(direction).map(|()| arrival(&mut player)).unwrap();
    assert_eq!([find(Forward), find(Forward), find(Back)], [Ok(changes[0]), Ok(changes[1]), Ok(changes[0])]);
    assert_eq!(find(Back), Err("no earlier change of verdict".into()));
}

#[test]
fn a_search_backwards_goes_on_through_windows_without_a_change() {
    let samples = samples(&[(Load::IDLE, 20), (Load::STREAM, 4300)]);
    let kind = |frame: &Frame| frame.sockets[0].verdict.as_ref().unwrap().kind;
    let change = played(&samples[..40]).windows(2).position(|pair| kind(&pair[0]) != kind(&pair[1])).unwrap() + 2;
    let (timeline, wake) = (Holed(samples.into(), 0..0), Wake::default());
    let mut search = search::Search::start(&timeline, 1..4320, Back, &wake).unwrap();
    assert_eq!(eventually(|| search.poll(&timeline, Back, &wake).unwrap()), Some(change as u64));
}

#[test]
fn markers_point_at_their_own_time_whichever_sample_carries_them() {
    let mut samples = samples(&[(Load::BUSY, 20)]);
    samples[9].notes.markers = vec![Marker { time: samples[4].time, text: "deploy".into() }];
    let mut player = recording(&samples);
    player.mark(samples[15].time, String::new()).unwrap();
    let mut find = |direction| player.find_marker(direction).map(|()| arrival(&mut player)).unwrap();
    assert_eq!(
        [find(Forward), find(Forward), find(Forward), find(Back)],
        [Ok(4), Ok(15), Err("no later marker".into()), Ok(4)]
    );
    let strip = whole_strip(&mut player, 20);
    assert_eq!((strip.markers, strip.cursor, strip.labels), (vec![3, 14], 3, vec!["deploy".into()]));
}

#[test]
fn a_spike_survives_on_the_bar_and_a_click_finds_it() {
    let mut player = recording(&samples(&[(Load::IDLE, 332), (Load::STREAM, 1), (Load::IDLE, 67)]));
    let is_high = |column: &Option<Slice>| column.as_ref().unwrap().highest(Lane::Utilization) > Some(0.7);
    let high = |strip: &Strip| strip.columns.iter().position(is_high);
    assert_eq!(high(&whole_strip(&mut player, 10)), Some(8));
    let spike = player.overview().unwrap().frame_at(8, 10);
    player.seek(spike).unwrap();
    assert_eq!(second(&player), 333);
    (0..2).for_each(|_| player.overview().unwrap().zoom_in());
    let zoomed = whole_strip(&mut player, 10);
    assert_eq!((high(&zoomed), zoomed.magnification), (Some(zoomed.cursor), 4));
    assert_eq!(zoomed.ends[1].as_second() - zoomed.ends[0].as_second(), 99);
}

#[test]
fn a_spike_stays_on_the_bar_of_a_recording_that_is_downsampled() {
    let samples = samples(&[(Load::IDLE, 7776), (Load::STREAM, 1), (Load::IDLE, 2223)]);
    let mut player = player_on(Holed(samples.into(), 0..0));
    let saturated = |strip: Strip| Vec::from_iter((0..100).filter(|at| strip.columns[*at].as_ref().unwrap().saturated));
    assert_eq!(saturated(whole_strip(&mut player, 100)), [77]);
    assert!((7770..=7777).contains(&player.overview().unwrap().frame_at(77, 100)));
}

#[test]
fn a_burst_is_saturated_on_the_bar_from_the_share_that_the_verdict_uses() {
    let burst = |busy| Load { busy, ..Load::BUSY };
    let samples = samples(&[(Load::IDLE, 10), (burst(0.7), 1), (Load::IDLE, 10), (burst(0.8), 1), (Load::IDLE, 10)]);
    let strip = whole_strip(&mut recording(&samples), 32);
    assert_eq!(Vec::from_iter((0..32).filter(|at| strip.columns[*at].as_ref().unwrap().saturated)), [21]);
}

#[test]
fn markers_in_one_interval_all_stay() {
    let mut samples = samples(&[(Load::BUSY, 9)]);
    let time = samples[4].time;
    samples[4].notes.markers = ["load", "solve"].map(|text| Marker { time, text: text.into() }).into();
    let mut player = recording(&samples);
    player.mark(time, "mine".into()).unwrap();
    player.seek(4).unwrap();
    assert_eq!(whole_strip(&mut player, 9).labels, ["load", "solve", "mine"]);
}

#[test]
fn a_loop_comes_round_to_a_fresh_history() {
    let (mut player, start) = (recording(&samples(&[(Load::IDLE, 5), (Load::STREAM, 5)])), Instant::now());
    player.play_in_a_loop().unwrap();
    let opening = player.history().to_vec();
    assert_eq!((opening.len(), second(&player)), (1, 1));
    let seconds =
        [0, 9, 10].map(|seconds| player.tick(start + Duration::from_secs(seconds)).map(|_| second(&player)).unwrap());
    assert_eq!((seconds, player.motion()), ([1, 10, 1], Motion::Playing));
    assert_eq!(player.history(), opening);
}

/// A timeline that lacks some numbers, as a damaged file does. Unlike a ring, it holds any number of samples.
struct Holed(std::sync::Arc<[Sample]>, Range<u64>);

impl Timeline for Holed {
    fn range(&mut self) -> anyhow::Result<Range<u64>> {
        Ok(0..self.0.len() as u64)
    }

    fn read(&mut self, from: u64, visit: &mut Visitor) -> anyhow::Result<()> {
        let mut numbers = (from..self.0.len() as u64).filter(|number| !self.1.contains(number));
        let _ = numbers.try_for_each(|number| visit(number, self.0[number as usize].clone()));
        Ok(())
    }

    fn find(&mut self, time: jiff::Timestamp) -> anyhow::Result<u64> {
        Ok(self.0.partition_point(|sample| sample.time < time) as u64)
    }

    fn growing(&mut self) -> bool {
        false
    }

    fn reopen(&self) -> anyhow::Result<Box<dyn Timeline>> {
        Ok(Box::new(Self(self.0.clone(), self.1.clone())))
    }
}

#[test]
fn steps_pass_over_missing_samples_both_ways() {
    for hole in [10..14, 10..400] {
        let mut player = player_on(Holed(samples(&[(Load::BUSY, 420)]).into(), hole.clone()));
        player.seek(415).unwrap();
        player.seek(hole.end).unwrap();
        player.step(Back, 1).unwrap();
        assert_eq!(second(&player), 9, "{hole:?}");
        player.step(Forward, 1).unwrap();
        assert_eq!(second(&player), hole.end as i64);
    }
}

#[test]
fn a_part_with_settled_ends_does_not_wait_for_the_rest() {
    let growing = ring_of(&samples(&[(Load::BUSY, 30)]));
    let [since, until] = ["+10s", "+20s"].map(|text| text.parse().unwrap());
    let mut part = Part::of(Box::new(growing), Some(&since), Some(&until)).unwrap();
    assert_eq!((part.first, part.range().unwrap().end), (11, 21));
}

#[test]
fn a_part_counts_from_the_first_sample_after_a_pipe_has_dropped_it() {
    let all = samples(&[(Load::BUSY, 30)]);
    let part = |since: &str| {
        let ([since, until], mut origin) = ([since, "+20s"].map(|text| text.parse().unwrap()), None);
        let mut poll = |kept| part::between(&mut ring_of(kept), [Some(&since), Some(&until)], true, &mut origin);
        assert_eq!(poll(&all[..10]).unwrap(), None);
        poll(&all[5..]).map_err(|error| error.to_string())
    };
    assert_eq!(part("+8s"), Ok(Some(3..16)));
    assert!(part("+2s").unwrap_err().contains("save the pipe"));
}
