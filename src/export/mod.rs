//! Frames for scripts and other programs.

mod counted;
mod feed;
mod format;
pub mod json;
mod notices;
mod object;
pub mod prometheus;
mod table;
#[cfg(test)]
mod tests;

pub use counted::counted_time;
pub use feed::Feed;
pub use format::Formatter;
pub use notices::Notices;
pub use object::Object;
pub use table::Per;
