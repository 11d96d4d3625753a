//! The dashboard. `shell` owns the terminal's edges and time; `panes` draws what is between them.

pub mod panes;
pub mod shell;
pub mod theme;
