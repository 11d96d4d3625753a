//! The only user of perf-event2.

pub mod sampling;
