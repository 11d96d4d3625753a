//! Moving through a timeline, live or recorded, like a video player.

mod moment;

pub use moment::{MemoryMoment, Moment, SocketMoment};
