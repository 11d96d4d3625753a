//! Summaries of many frames, for `run` and `report`.

mod command;
mod recording;
mod summary;
mod tally;

pub use command::CommandReport;
pub use recording::{Digest, PAGE_START, Report};
pub use summary::{ChannelSummary, Flow, MemorySummary, SocketSummary, Summary};
pub use tally::{Spread, Total};
