#![no_main]

libfuzzer_sys::fuzz_target!(|input: &str| memtop::fuzz::filter(input));
