//! The part of bench/recording.py that needs the crate's insides.

use std::io::Write;

use super::*;

fn setting(name: &str) -> String {
    std::env::var(name).unwrap_or_else(|_| panic!("bench/recording.py sets {name}"))
}

fn peak_memory() -> String {
    let status = std::fs::read_to_string("/proc/self/status").unwrap();
    status.lines().find_map(|line| line.strip_prefix("VmHWM:")?.split_whitespace().next()).unwrap().to_owned()
}

/// Two sockets, 12 channels with DRAM and persistent memory, 64 CPUs, 20 processes and 10 cgroups.
#[test]
#[ignore = "bench/recording.py runs it"]
fn write_days() {
    let count = setting("SAMPLES").parse().unwrap();
    let layout = testing::server(2, 6, 32);
    let values = count * layout.series().count();
    let (mut file, mut encoder) = (std::fs::File::create(setting("RECORDING")).unwrap(), Encoder::new().unwrap());
    for sample in Noisy::new(layout, 20).take(count) {
        file.write_all(&encoder.push(&sample).unwrap()).unwrap();
    }
    file.write_all(&encoder.finish().unwrap()).unwrap();
    println!("\n{{\"values\": {values}, \"writer_kib\": {}}}", peak_memory());
}

#[test]
#[ignore = "bench/recording.py runs it"]
fn decode_all() {
    let mut timeline = open(Path::new(&setting("RECORDING")), false).unwrap();
    let (since, mut count) = (Instant::now(), 0);
    let mut visit = |_, _| {
        count += 1;
        ControlFlow::Continue(())
    };
    timeline.read(0, &mut visit).unwrap();
    assert_eq!(count, timeline.range().unwrap().end);
    println!("\n{{\"seconds\": {}}}", since.elapsed().as_secs_f64());
}
