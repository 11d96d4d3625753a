//! The dashboard. `shell` owns the terminal's edges and time; `panes` draws what is between them.

mod area;
mod editor;
mod interval;
pub mod panes;
pub mod shell;
pub mod theme;
