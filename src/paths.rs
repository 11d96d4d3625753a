//! Where a user's files live. Under sudo they are those of the user who called it.

use std::fs::{File, TryLockError};
use std::path::{Path, PathBuf};

use anyhow::{Result, bail};
use etcetera::base_strategy::{BaseStrategy, Xdg};
use nix::unistd::{Gid, Uid, User};

/// The user who called sudo, if that is how this process became root.
pub fn sudo_caller() -> Option<User> {
    let uid = Uid::from_raw(std::env::var("SUDO_UID").ok()?.parse().ok()?);
    if !Uid::effective().is_root() || uid.is_root() {
        return None;
    }
    User::from_uid(uid).ok().flatten()
}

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

/// Runs `create`, which makes files or folders at `path`. Under sudo, where that place belongs to the
/// caller, it runs with the caller's file rights, so that root leaves nothing of its own there.
pub fn creating<T>(path: &Path, create: impl FnOnce() -> T) -> T {
    let _rights = sudo_caller().filter(|caller| belongs_to(path, caller.uid)).map(|caller| FileRights::of(&caller));
    create()
}

/// Keeps other memtops from overwriting a plain file while it is open here, and fails if one already has it.
pub fn claim(file: &File, path: &Path) -> Result<()> {
    if file.metadata()?.is_file() && matches!(file.try_lock(), Err(TryLockError::WouldBlock)) {
        bail!("another memtop is writing to {}; stop it, or choose another name", path.display());
    }
    Ok(())
}

fn belongs_to(path: &Path, uid: Uid) -> bool {
    use std::os::unix::fs::MetadataExt;
    let path = std::path::absolute(path).unwrap_or_default();
    let nearest = path.ancestors().filter_map(|folder| folder.metadata().ok()).find(|found| found.is_dir());
    nearest.is_some_and(|folder| folder.uid() == uid.as_raw())
}

/// This thread's former file system ids, which come back on drop.
struct FileRights(Uid, Gid);

impl FileRights {
    fn of(user: &User) -> Self {
        let gid = nix::unistd::setfsgid(user.gid);
        Self(nix::unistd::setfsuid(user.uid), gid)
    }
}

impl Drop for FileRights {
    fn drop(&mut self) {
        nix::unistd::setfsuid(self.0);
        nix::unistd::setfsgid(self.1);
    }
}
