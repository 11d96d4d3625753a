//! Frames for scripts and other programs.

mod feed;
pub mod json;
mod object;

pub use feed::Feed;
