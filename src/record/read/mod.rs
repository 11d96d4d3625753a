//! Recordings, folders of them, pipes and logs, as timelines.

mod context;
mod folder;
mod identify;
mod index;
mod open;
mod order;
mod part;
mod progress;
mod recent;
mod recording;
mod rotated;
mod search;
mod source;
mod spool;
mod stream;
mod trim;
mod unpack;

pub use identify::machine_of;
pub use open::{open, open_bytes};
pub use recent::{RecentSamples, RecentWriter};
pub use stream::StreamDecoder;
pub use unpack::plain_name;
