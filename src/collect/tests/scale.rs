//! Large machines, and long runs. The ignored ones are started by another test or by `bench/cost.py`.

use std::process::Command;
use std::time::Instant;

use rustix::process::{Resource, getrlimit};

use super::*;

/// A limit on descriptors holds for a whole process, so the test that needs one runs in a process of its own.
fn passes_under(ulimit: &str) -> bool {
    let script =
        format!("ulimit {ulimit} 2>/dev/null; exec \"$0\" --exact --ignored collect::tests::scale::open_512_cpus");
    let output = Command::new("sh").arg("-c").arg(script).arg(std::env::current_exe().unwrap()).output().unwrap();
    String::from_utf8_lossy(&output.stdout).contains("1 passed")
}

#[test]
fn it_starts_with_512_cpus_under_a_soft_or_a_hard_limit_of_1024_descriptors() {
    assert!(passes_under("-S -n 1024"));
    assert!(passes_under("-n 1024"));
}

#[test]
#[ignore = "run by the test above"]
fn open_512_cpus() {
    let (tree, kernel) = (cascade_lake(4, 128), FakeKernel::default());
    kernel.set(|it| it.takes_descriptors = true);
    let mut bench = Bench::start(&tree, &kernel, Mode::Default);
    let frame = bench.frame();
    assert!(dram_reads(&frame, 3).is_some() && frame.cpus.len() == 512);
    let _room_for_a_recording = tempfile::tempfile().unwrap();
    let needed = frame.layout.series().count() as u64 + 64;
    if getrlimit(Resource::Nofile).maximum.is_none_or(|hard| hard > needed) {
        assert!(frame.cpus.iter().all(|cpu| cpu.stall.is_some()));
    } else if frame.cpus[511].stall.is_none() {
        assert!(why(&frame, Metric::Stall, 3).contains("too few file descriptors"));
    }
}

#[test]
#[ignore = "a benchmark"]
fn cost_by_size() {
    for (sockets, cpus_per_socket) in [(1, 16), (2, 32), (4, 64), (8, 128)] {
        let tree = cascade_lake(sockets, cpus_per_socket);
        let mut bench = Bench::start(&tree, &FakeKernel::default(), Mode::Default);
        let counters = bench.frame().layout.series().count();
        let mut times = [(); 400].map(|()| {
            let start = Instant::now();
            bench.frame();
            start.elapsed()
        });
        times.sort();
        println!("size {sockets} {} {counters} {}", sockets * cpus_per_socket, times[times.len() / 2].as_nanos());
    }
}

#[test]
#[ignore = "a benchmark"]
fn memory_over_a_week() {
    let tree = cascade_lake(2, 16);
    let mut bench = Bench::start(&tree, &FakeKernel::default(), Mode::Default);
    let options = crate::record::Options { force: true, ..Default::default() };
    let folder = tempfile::tempdir().unwrap();
    let recorder = crate::record::Recorder::start(bench.sampler.ring(), &folder.path().join("week"), &options).unwrap();
    for day in 1..=7 {
        (0..86_400).for_each(|_| drop(bench.frame()));
        let status = std::fs::read_to_string("/proc/self/status").unwrap();
        let resident = status.lines().find_map(|line| line.strip_prefix("VmRSS:")).unwrap();
        println!("day {day} {}", resident.trim());
    }
    recorder.finish().unwrap();
}
