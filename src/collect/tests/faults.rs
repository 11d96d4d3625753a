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
fn a_collector_that_hangs_is_named_while_the_others_go_on() {
    let kernel = FakeKernel::default();
    let tree = cascade_lake(1, 1);
    let mut bench = Bench::start(&tree, &kernel, Mode::Default);
    kernel.set(|it| it.hang = Some(is_core));
    for frame in [bench.frame(), bench.frame()] {
        assert_eq!((dram_reads(&frame, 0).is_some(), frame.cpus[0].stall), (true, None), "{:?}", frame.new_gaps);
        assert_eq!(why(&frame, Metric::Stall, 0), "the cores collector is not answering");
    }
    kernel.set(|it| it.hang = None);
    let recovered = (0..100_000).any(|_| bench.frame().cpus[0].stall.is_some());
    assert!(recovered);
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
