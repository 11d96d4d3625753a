//! Support for unit tests.

use proptest::test_runner::{Config, RngSeed};

/// Property tests run the same few cases every time.
pub fn seeded() -> Config {
    Config { cases: 128, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
