//! Where a user's files live. Under sudo they are those of the user who called it.

mod lock;
mod sudo;

use std::path::{Path, PathBuf};

use etcetera::base_strategy::{BaseStrategy, Xdg};

pub use lock::claim;
pub use sudo::{creating, sudo_caller};

/// Holds `config.toml`, `themes/` and `platforms/`. `None` without a home.
pub fn config_dir() -> Option<PathBuf> {
    folder("XDG_CONFIG_HOME", ".config", |xdg| Some(xdg.config_dir()))
}

/// Holds calibrations. `None` without a home.
pub fn state_dir() -> Option<PathBuf> {
    folder("XDG_STATE_HOME", ".local/state", Xdg::state_dir)
}

fn folder(variable: &str, in_home: &str, own: impl Fn(&Xdg) -> Option<PathBuf>) -> Option<PathBuf> {
    let overridden = std::env::var_os(variable).is_some_and(|path| Path::new(&path).is_absolute());
    let base = match sudo_caller() {
        Some(caller) if !overridden => caller.dir.join(in_home),
        _ => own(&Xdg::new().ok()?)?,
    };
    Some(base.join("memtop"))
}
