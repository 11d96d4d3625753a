//! Writes the ring's samples to a file, a pipe or a folder.

mod destination;
mod outlet;
mod recorder;
mod rotation;
mod tape;

pub use destination::{Destination, Options};
pub use recorder::{Recorder, Status};
pub use rotation::Rotation;
