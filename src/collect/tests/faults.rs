use super::*;
use crate::perf::{Request, Unreadable};

/// The fixture numbers its PMUs from 10, and the core PMU is the first.
fn is_core(request: &Request) -> bool {
    request.configs[0].kind == 10
}

#[test]
fn a_refused_socket_is_unavailable_and_the_total_is_partial() {
    let kernel = FakeKernel::default();
    kernel.set(|it| it.refuse = Some(|request| (request.cpu.0 == 2 && !is_core(request)).then_some(libc::ENODEV)));
    let frame = Bench::start(&cascade_lake(2, 2), &kernel, Mode::Default).frame();
    assert_eq!((dram_reads(&frame, 0), dram_reads(&frame, 1)), (Some(6.0 * fake::BYTES_A_SECOND), None));
    assert!(frame.partial);
    assert!(why(&frame, Metric::Dram, 1).contains("the kernel refused"), "{:?}", frame.new_gaps);
    assert_eq!(why(&frame, Metric::Dram, 0), "no gap");
}

#[test]
fn an_event_that_a_guest_lacks_does_not_take_its_group_with_it() {
    let kernel = FakeKernel::default();
    kernel.set(|it| {
        it.refuse = Some(|request| request.configs.iter().any(|own| own.words[0] == 0x300).then_some(libc::ENOENT))
    });
    let frame = Bench::start(&bare(1, 1), &kernel, Mode::Default).frame();
    assert!(frame.cpus[0].offcore.is_some() && frame.cpus[0].offcore_latency.is_none());
    assert!(why(&frame, Metric::OffcoreLatency, 0).contains("refused"));
}

#[test]
fn a_second_memtop_does_not_pin_the_last_counters() {
    let (tree, kernel) = (cascade_lake(1, 1), FakeKernel::default());
    kernel.set(|it| it.pinned_room = Some(2));
    let _first = Bench::start(&tree, &kernel, Mode::Default);
    let mut second = Bench::start(&tree, &kernel, Mode::Default);
    assert!(dram_reads(&second.frame(), 0).is_some());
    assert_eq!(kernel.peak_pinned(), 6 + 2, "the first one's groups, and the second one's two trials");
}

#[test]
fn a_memtop_gives_way_to_one_that_pins_at_the_same_moment() {
    let pinned = |rival_after| {
        let (tree, kernel) = (cascade_lake(1, 1), FakeKernel::default());
        kernel.set(|it| (it.pinned_room, it.rival_after) = (Some(2), rival_after));
        let mut bench = Bench::start(&tree, &kernel, Mode::Default);
        assert_eq!(dram_reads(&bench.frame(), 0), Some(6.0 * fake::BYTES_A_SECOND));
        kernel.pinned()
    };
    assert_eq!([None, Some(3)].map(pinned), [6, 0]);
}

#[test]
fn a_group_that_loses_its_counters_takes_turns_after_one_gap() {
    let kernel = FakeKernel::default();
    let tree = cascade_lake(1, 1);
    let mut bench = Bench::start(&tree, &kernel, Mode::Default);
    kernel.set(|it| it.spoil = Some(|request| request.pinned.then_some(Unreadable::Evicted)));
    assert_eq!([(); 2].map(|()| dram_reads(&bench.frame(), 0)), [None, Some(6.0 * fake::BYTES_A_SECOND)]);
}

#[test]
fn a_cpu_that_goes_offline_costs_one_marked_gap() {
    let (tree, kernel) = (cascade_lake(1, 4), FakeKernel::default());
    let mut bench = Bench::start(&tree, &kernel, Mode::Default);
    tree.write("sys/devices/system/cpu/online", "0-1,3\n");
    kernel.set(|it| it.spoil = Some(|request| (request.cpu.0 == 2).then_some(Unreadable::Dissolved)));
    let (gap, after) = (bench.frame(), bench.frame());
    assert!(gap.interrupted && dram_reads(&gap, 0).is_none() && why(&gap, Metric::Dram, 0).contains("offline"));
    assert_eq!(dram_reads(&after, 0), Some(6.0 * fake::BYTES_A_SECOND));
    assert_eq!(after.cpus.iter().map(|cpu| cpu.id.0).collect::<Vec<_>>(), [0, 1, 3]);
}

#[test]
fn a_failed_read_is_not_blamed_on_hotplug() {
    let (tree, kernel) = (cascade_lake(1, 2), FakeKernel::default());
    let mut bench = Bench::start(&tree, &kernel, Mode::Default);
    kernel.set(|it| it.spoil = Some(|request| is_core(request).then_some(Unreadable::Dissolved)));
    assert_eq!(why(&bench.frame(), Metric::Dram, 0), "some counters could no longer be read, so all were opened anew");
}

#[test]
fn a_collector_that_hangs_is_named_while_the_others_go_on() {
    let kernel = FakeKernel::default();
    let tree = cascade_lake(1, 1);
    let mut bench = Bench::with_patience(&tree, &kernel, Mode::Default, 2 * SECOND);
    kernel.set(|it| it.hang = Some(is_core));
    for frame in [bench.frame(), bench.frame()] {
        assert_eq!((dram_reads(&frame, 0).is_some(), frame.cpus[0].stall), (true, None), "{:?}", frame.new_gaps);
        assert_eq!(why(&frame, Metric::Stall, 0), "the cores collector is not answering");
    }
    kernel.set(|it| it.hang = None);
    let recovered = |_| {
        std::thread::sleep(Duration::from_millis(10));
        bench.frame().cpus[0].stall.is_some()
    };
    assert!((0..6000).any(recovered));
}

#[test]
fn a_sample_that_a_stop_splits_is_taken_again() {
    use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
    static SECONDS: AtomicU64 = AtomicU64::new(0);
    let (tree, kernel) = (cascade_lake(1, 1), FakeKernel::default());
    let options = Options { interval: 3600 * SECOND, ..Options::default() };
    let sampler =
        Sampler::on_fixture(tree.root(), kernel.clone(), || Duration::from_secs(SECONDS.load(SeqCst)), options);
    let first = sampler.ring().latest().unwrap();
    // The clocks jump after the sample's time is taken, as the counters are read.
    let stop = |_: &Request| {
        SECONDS.store(5000, SeqCst);
        None
    };
    kernel.set(|it| it.spoil = Some(stop));
    sampler.sample_now();
    let (_, second) = sampler.ring().get(1).unwrap();
    assert_eq!(second.uptime - first.uptime, 5000 * SECOND);
    assert_eq!((second.notes.interruption, second.notes.faults), (Some(crate::sample::Interruption::Stalled), vec![]));
}

#[test]
fn a_collector_that_panics_is_named_while_the_others_go_on() {
    let kernel = FakeKernel::default();
    let tree = cascade_lake(1, 1);
    let mut bench = Bench::start(&tree, &kernel, Mode::Default);
    kernel.set(|it| it.spoil = Some(|request| is_core(request).then(|| panic!("a fault in a collector"))));
    for frame in [bench.frame(), bench.frame()] {
        assert!(dram_reads(&frame, 0).is_some());
        assert!(why(&frame, Metric::Stall, 0).starts_with("the cores collector has crashed"));
    }
}

#[test]
fn a_suspend_costs_one_marked_gap_and_opens_the_counters_anew() {
    let tree = cascade_lake(1, 1);
    let mut bench = Bench::start(&tree, &FakeKernel::default(), Mode::Default);
    let before = bench.frame();
    bench.pass(Duration::ZERO, 600 * SECOND);
    let (gap, after) = (bench.frame(), bench.frame());
    assert_eq!(
        (gap.sockets[0].memories[0].moved.total, why(&gap, Metric::Dram, 0).contains("suspended")),
        (None, true)
    );
    assert_ne!(after.layout.epoch, before.layout.epoch);
    assert_eq!(dram_reads(&after, 0), Some(6.0 * fake::BYTES_A_SECOND));
}

#[test]
fn it_starts_with_cpu_0_offline() {
    let (tree, kernel) = (bare(1, 4), FakeKernel::default());
    tree.write("sys/devices/system/cpu/online", "1-3\n").pmu("uncore_imc_0", "1", &UNCORE_FORMAT);
    kernel.set(|it| it.refuse = Some(|request| (request.cpu.0 == 0).then_some(libc::ENODEV)));
    let frame = Bench::start(&tree, &kernel, Mode::Default).frame();
    assert_eq!(dram_reads(&frame, 0), Some(fake::BYTES_A_SECOND));
    let counted = frame.cpus.iter().map(|cpu| (cpu.id.0, cpu.stall.is_some()));
    assert_eq!(counted.collect::<Vec<_>>(), [(1, true), (2, true), (3, true)]);
}

#[test]
fn a_new_cpu_opens_anew_what_is_only_sampled() {
    let tree = cascade_lake(1, 4);
    tree.processor("GenuineIntel", 6, 0xfe, 0).write("sys/devices/system/cpu/online", "0-2\n");
    tree.write("sys/bus/event_source/devices/cpu/events/cache-misses", "event=0x2e,umask=0x41");
    tree.write("sys/fs/resctrl/mon_data/mon_L3_00/mbm_total_bytes", "0");
    let mut bench = Bench::start(&tree, &FakeKernel::default(), Mode::Default);
    let before = bench.frame();
    assert!(before.cpus.is_empty() && !before.layout.sampled.is_empty());
    tree.write("sys/devices/system/cpu/online", "0-3\n");
    assert_eq!(bench.frame().layout.machine.cpus.len(), 4);
}

#[test]
fn the_basic_mode_loses_nothing_when_a_cpu_goes_offline() {
    let tree = cascade_lake(1, 4);
    let mut bench = Bench::start(&tree, &FakeKernel::default(), Mode::Basic);
    tree.write("sys/devices/system/cpu/online", "0-2\n");
    assert!((0..10).all(|_| dram_reads(&bench.frame(), 0) == Some(6.0 * fake::BYTES_A_SECOND)));
}

#[test]
fn a_group_that_always_fails_is_opened_anew_ever_more_seldom() {
    let (tree, kernel) = (cascade_lake(1, 1), FakeKernel::default());
    let mut bench = Bench::start(&tree, &kernel, Mode::Default);
    let mut gaps = |fails: bool, frames: usize| -> Vec<_> {
        kernel.set(|it| it.spoil = fails.then_some(|request| is_core(request).then_some(Unreadable::Dissolved)));
        let is_gap = |_: &usize| {
            bench.pass(10 * SECOND, Duration::ZERO);
            dram_reads(&bench.frame(), 0).is_none()
        };
        (0..frames).filter(is_gap).collect()
    };
    assert_eq!(gaps(true, 40), [0, 5, 22]);
    assert_eq!((gaps(false, 20), gaps(true, 2)), (vec![], vec![0]));
}

#[test]
fn a_jump_costs_one_gap_and_stays_out_of_the_bytes_so_far() {
    let (tree, kernel) = (cascade_lake(1, 1), FakeKernel::default());
    let mut bench = Bench::start(&tree, &kernel, Mode::Basic);
    kernel.set(|it| it.jump = 1 << 34);
    assert!(why(&bench.frame(), Metric::Dram, 0).contains("jumped"));
    for seconds in 2..20 {
        let frame = bench.frame();
        assert_eq!(dram_reads(&frame, 0), Some(6.0 * fake::BYTES_A_SECOND));
        let so_far = frame.sockets[0].memories[0].channels[0].so_far.read.unwrap();
        assert_eq!((so_far.get(), so_far.estimated), (f64::from(seconds) * fake::BYTES_A_SECOND, true));
    }
}
