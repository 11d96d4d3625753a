//! A shell script stands in for ssh here. tests/check_hosts.py uses the real one.

use std::ops::ControlFlow;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, Instant};

use jiff::Timestamp;
use parking_lot::Mutex;
use proptest::prelude::*;
use tempfile::{TempDir, tempdir};

use super::failure::Failure;
use super::receiver::Receiver;
use super::*;
use crate::model::{Frame, FrameStream};
use crate::record::tests::{encode, pieces, samples};
use crate::record::{self, RecentSamples, StreamDecoder};
use crate::sample::Sample;
use crate::testing::{Load, Simulation, seeded, server, wait_until};
use crate::timeline::Timeline;

const SECOND: Duration = Duration::from_secs(1);

/// Two sockets of two channels.
fn simulated(loads: &[(Load, usize)]) -> Vec<Sample> {
    let mut machine = Simulation::new(server(2, 2, 2));
    let loads = loads.iter().flat_map(|(load, count)| std::iter::repeat_n(*load, *count));
    [machine.sample()].into_iter().chain(loads.map(|load| machine.step(load))).collect()
}

fn frames(timeline: &mut dyn Timeline) -> Vec<Frame> {
    let (mut stream, mut frames) = (FrameStream::default(), Vec::new());
    let mut visit = |number, sample| {
        frames.extend(stream.push(number, sample));
        ControlFlow::Continue(())
    };
    timeline.read(0, &mut visit).unwrap();
    frames
}

struct Rig {
    hosts: LiveHosts,
    /// Each status that was published, with the host's position.
    seen: Arc<Mutex<Vec<(usize, HostStatus)>>>,
}

impl Rig {
    /// `script` runs in `folder` in place of ssh, with `$host` and the remote command's `$line` set.
    fn start(folder: &TempDir, names: &[&str], script: &str, change: impl FnOnce(&mut Options)) -> Self {
        let script = format!(r#"cd "$0"; while [ "$1" != -- ]; do shift; done; host=$2; line=$3; {script}"#);
        let ssh = ["sh", "-c", &script, folder.path().to_str().unwrap()].map(str::to_owned).to_vec();
        let remote = Remote { ssh, program: "no-such-memtop".into(), arguments: Vec::new(), sudo: false, copy: None };
        let seen = Arc::<Mutex<Vec<_>>>::default();
        let shared = seen.clone();
        let listener = Box::new(move |index, host: &HostStatus, _| shared.lock().push((index, host.clone())));
        let mut options = Options { remote, interval: SECOND, keep_history: true, record: None, listener };
        change(&mut options);
        Self { hosts: LiveHosts::start(names.iter().map(|name| name.to_string()).collect(), options).unwrap(), seen }
    }

    fn frames(&self, index: usize) -> Vec<Frame> {
        let seen = self.seen.lock();
        seen.iter().filter(|(at, _)| *at == index).filter_map(|(_, host)| host.frame().cloned()).collect()
    }

    fn first_failure(&self, index: usize) -> Failure {
        let find = || {
            self.seen.lock().iter().find_map(|(at, host)| match &host.state {
                State::Down(failure) if *at == index => Some(failure.clone()),
                _ => None,
            })
        };
        wait_until(|| find().is_some());
        find().unwrap()
    }
}

fn with_file(name: &str, bytes: &[u8]) -> TempDir {
    let folder = tempdir().unwrap();
    std::fs::write(folder.path().join(name), bytes).unwrap();
    std::fs::set_permissions(folder.path().join(name), PermissionsExt::from_mode(0o755)).unwrap();
    folder
}

#[test]
fn hosts_that_fail_say_why_and_hold_up_no_other() {
    let folder = with_file("stream", &pieces(&simulated(&[(Load::BUSY, 3)]))[..4].concat());
    let script = r#"echo "$host" >> called; case $host in
        mute) exec sleep 600;;
        noisy) exec yes >&2;;
        flood) exec yes;;
        words) echo This account is not available;;
        damaged) head -c 3000 stream; exec cat /dev/zero;;
        bare) exec sh -c "$line";;
        good) echo Welcome; cat stream; exec sleep 600;;
        esac"#;
    let names = ["mute", "noisy", "flood", "words", "damaged", "bare", "a;touch x", "-oProxyCommand=x", "good"];
    let rig = Rig::start(&folder, &names, script, |_| {});
    wait_until(|| rig.frames(8).len() == 3);
    let labels = [2, 3, 4, 5, 6, 7].map(|index| rig.first_failure(index).label());
    assert_eq!(labels, ["bad output", "bad output", "bad output", "no memtop", "bad name", "bad name"]);
    assert!(rig.first_failure(3).problem("words").reason.contains("This account is not available"));
    assert_eq!(rig.hosts.statuses(Instant::now())[0].state, State::Connecting);
    assert_eq!(rig.frames(8)[2].layout.machine.host.as_deref(), Some("good"));
    let called = std::fs::read_to_string(folder.path().join("called")).unwrap();
    assert!(!called.contains("touch") && !called.contains("Proxy"), "{called}");
}

#[test]
fn a_host_that_falls_silent_shows_no_old_figures_and_quitting_ends_its_ssh() {
    let folder = with_file("stream", &pieces(&simulated(&[(Load::BUSY, 3)]))[..4].concat());
    let script = "echo $$ > pid; cat stream; exec sleep 600";
    let rig = Rig::start(&folder, &["a"], script, |options| options.interval = SECOND / 100);
    wait_until(|| rig.hosts.statuses(Instant::now())[0].state == State::Slow);
    let status = &rig.hosts.statuses(Instant::now())[0];
    assert!(status.row().frame.is_none() && status.trend.back() == Some(&None));

    let process = Path::new("/proc").join(std::fs::read_to_string(folder.path().join("pid")).unwrap().trim());
    assert!(process.exists());
    rig.hosts.finish().unwrap();
    wait_until(|| !process.exists());
}

#[test]
fn a_reconnection_is_a_gap_in_the_frames_the_history_and_the_recording() {
    let pieces = pieces(&simulated(&[(Load::BUSY, 3)]));
    // The first connection ends within a sample.
    let folder = with_file("first", &[&pieces[..3].concat(), &pieces[3][..20]].concat());
    std::fs::write(folder.path().join("second"), encode(&simulated(&[(Load::BUSY, 12)])[10..])).unwrap();
    let script = "if mkdir once; then cat first; exit 255; fi; cat second; exec sleep 600";
    let recorded = folder.path().join("recorded");
    let rig = Rig::start(&folder, &["ada@a"], script, |options| options.record = Some(recorded.clone()));
    wait_until(|| rig.frames(0).len() == 5);
    let known = |frames: Vec<Frame>| frames.iter().map(|frame| frame.total.total.is_some()).collect::<Vec<_>>();
    let expected = [true, true, false, true, true];
    assert_eq!(known(rig.frames(0)), expected);
    assert_eq!(known(frames(&mut *rig.hosts.open(0).unwrap().unwrap())), expected);
    let trend = rig.seen.lock().iter().rfind(|(_, host)| host.state == State::Up).unwrap().1.trend.clone();
    assert_eq!((trend.len(), trend.iter().flatten().count()), (12, 4));

    rig.hosts.finish().unwrap();
    assert_eq!(host_folders(&recorded), Some(vec![recorded.join("ada@a")]));
    assert_eq!(host_folders(&recorded.join("ada@a")), None);
    let mut saved = record::open(&recorded.join("ada@a"), false, None, Default::default()).unwrap();
    assert_eq!((frames(&mut *saved).len(), saved.take_warnings()), (5, Vec::new()));
    for file in recorded.join("ada@a").read_dir().unwrap() {
        let bytes = std::fs::read(file.unwrap().path()).unwrap();
        assert_eq!(mcap::MessageStream::new(&bytes).unwrap().map(Result::unwrap).count(), 5);
    }
}

#[test]
fn the_program_and_its_arguments_reach_the_host_as_they_are() {
    let name = "my $(touch x) 'memtop'";
    let folder = with_file(name, b"#!/bin/sh\nprintf '[%s]' \"$@\" >&2; exit 1\n");
    let rig = Rig::start(&folder, &["a"], r#"exec sh -c "$line""#, |options| {
        options.remote.program = format!("~/{name}");
        options.remote.arguments = vec!["a b;touch x".into(), "*".into()];
    });
    assert_eq!(rig.first_failure(0), Failure::Ended("[record][-][a b;touch x][*]".into()));
    assert!(!folder.path().join("x").exists());
}

#[test]
fn a_copy_is_private_is_removed_and_goes_only_to_its_own_platform() {
    let program = b"#!/bin/sh\nls -ld \"${0%/*}\" | cut -c 1-10 >&2; exit 1\n";
    let folder = with_file("payload", program);
    std::fs::create_dir(folder.path().join("tmp")).unwrap();
    let own = format!("Linux {}", std::env::consts::ARCH).leak();
    let attempt = |platform: &'static str, size: usize| {
        let payload = Payload { path: folder.path().join("payload"), size: size as u64, platform };
        let script = r#"TMPDIR=$PWD/tmp exec sh -c "$line""#;
        let failure =
            Rig::start(&folder, &["a"], script, |options| options.remote.copy = Some(payload)).first_failure(0);
        assert_eq!(folder.path().join("tmp").read_dir().unwrap().count(), 0);
        failure
    };
    assert_eq!(attempt(own, program.len()), Failure::Ended("drwx------".into()));
    assert_eq!(attempt(own, program.len() + 1), Failure::NotCopied);
    assert!(matches!(attempt("Linux vax", program.len()), Failure::OtherPlatform { .. }));
}

#[test]
fn streams_of_the_last_release_give_the_figures_of_their_files() {
    for machine in Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/released").read_dir().unwrap() {
        let bytes = std::fs::read(machine.unwrap().path().join("recording.mcap")).unwrap();
        let expected = frames(&mut *record::open_bytes(bytes.clone()).unwrap());
        let folder = with_file("stream", &bytes);
        let rig = Rig::start(&folder, &["old"], "cat stream; exec sleep 600", |_| {});
        wait_until(|| rig.frames(0).len() == expected.len());
        for (live, file) in rig.frames(0).into_iter().zip(expected) {
            assert_eq!(Frame { layout: file.layout.clone(), ..live }, file);
        }
    }
}

#[test]
fn history_stays_within_its_limit_while_it_is_open() {
    let (limit, samples) = (100_000, samples(12_000));
    let history = RecentSamples::new("a".into(), limit).unwrap();
    let (mut receiver, mut open) = (Receiver::new("a".into(), Some(&history), None), None);
    for sample in &samples {
        receiver.push(sample.clone(), &[], Timestamp::UNIX_EPOCH);
        open = open.or_else(|| history.open().unwrap());
        assert!(history.bytes_on_disk() < 2 * limit);
    }
    for mut timeline in [open.unwrap(), history.open().unwrap().unwrap()] {
        let (range, frames) = (timeline.range().unwrap(), frames(&mut *timeline));
        assert!(range.start > 6000 && range.end == 12_000, "{range:?}");
        assert!(frames.len() == range.count() - 1 && frames.iter().all(|frame| !frame.interrupted));
        assert_eq!((frames.last().unwrap().time, timeline.take_warnings()), (samples[11_999].time, Vec::new()));
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn a_stream_in_any_pieces_with_any_byte_changed_gives_only_true_samples(size in 1..3000_usize, changed: Option<prop::sample::Index>) {
        let samples = samples(4);
        let mut bytes = encode(&samples);
        changed.into_iter().for_each(|at| *at.get_mut(&mut bytes) ^= 0x10);
        let (mut decoder, mut decoded) = (StreamDecoder::default(), Vec::new());
        let _ = bytes.chunks(size).try_for_each(|piece| {
            decoder.feed(piece);
            while let Some((sample, _)) = decoder.next_sample()? {
                decoded.push(sample);
            }
            anyhow::Ok(())
        });
        prop_assert!(samples.starts_with(&decoded) && (changed.is_some() || decoded.len() == 4));
    }
}

/// `quiet` is idle for 400 s. `hog` starts 100 s later, is saturated from 300 s to 330 s, and ends at 340 s.
pub fn two_recordings() -> Vec<HostRecording> {
    let hog = simulated(&[(Load::BUSY, 300), (Load::STREAM, 30), (Load::BUSY, 10)]);
    let open = |(name, samples): (&str, &[Sample])| {
        HostRecording::new(Some(name.into()), Path::new(name), record::open_bytes(encode(samples)).unwrap()).unwrap()
    };
    [("quiet", &simulated(&[(Load::IDLE, 400)])[..]), ("hog", &hog[100..])].map(open).into()
}

#[test]
fn recordings_share_a_clock_and_seeking_gives_what_playing_gives() {
    let mut hosts = RecordedHosts::new(two_recordings()).unwrap();
    let start = *hosts.span().start();
    let mut at = |second: u32| {
        hosts.seek(start + second * SECOND).unwrap();
        hosts.statuses().iter().map(|host| host.frame().cloned()).collect::<Vec<_>>()
    };
    let played: Vec<_> = (1..=400).map(&mut at).collect();
    for second in [320, 50, 390, 101] {
        assert_eq!(at(second), played[second as usize - 1], "{second}");
    }
    let verdicts = |second: usize| {
        played[second - 1].iter().map(|frame| Some(frame.as_ref()?.headline.verdict?.name())).collect::<Vec<_>>()
    };
    assert_eq!([verdicts(50), verdicts(390)], [[Some("idle"), None]; 2]);
    assert_eq!(verdicts(320), [Some("idle"), Some("bandwidth-bound")]);
    assert_eq!(played[319][1].as_ref().unwrap().time, start + 320 * SECOND);
}

#[test]
fn the_top_consumer_is_the_heaviest_cgroup_with_its_heaviest_process() {
    let top = |change: fn(&mut crate::sample::ProcessSample)| {
        let (mut machine, mut sample) = (Simulation::new(server(1, 2, 2)), crate::testing::two_pods());
        change(&mut sample);
        machine.processes = Some(Arc::new(sample));
        top_consumer(&machine.frame(Load::BUSY)).unwrap()
    };
    assert_eq!(top(|_| {}), "java in shop/checkout-7d9f8b6c5-x2k4p");
    // As for a job of many small processes.
    assert_eq!(top(|sample| sample.cgroups.reverse()), "java in shop/checkout-7d9f8b6c5-m8zq1");
    assert_eq!(top(|sample| sample.processes.clear()), "shop/checkout-7d9f8b6c5-x2k4p/app");
    assert!(top(|sample| sample.fill_bytes = None).starts_with("by CPU: "));
}
