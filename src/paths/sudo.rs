//! Under sudo, what is created in the caller's folders belongs to the caller.

use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path};

use nix::unistd::{Gid, Uid, User};

/// The user who called sudo, if that is how this process became root.
pub fn sudo_caller() -> Option<User> {
    let uid = Uid::from_raw(std::env::var("SUDO_UID").ok()?.parse().ok()?);
    if !Uid::effective().is_root() || uid.is_root() {
        return None;
    }
    User::from_uid(uid).ok().flatten()
}

/// Runs `create`, which makes files or folders at `path`. Under sudo, where that place belongs to the
/// caller, it runs with the caller's file rights, so that root leaves nothing of its own there.
pub fn creating<T>(path: &Path, create: impl FnOnce() -> T) -> T {
    let _rights =
        sudo_caller().filter(|caller| belongs_to(path, caller.uid, &caller.dir)).map(|caller| FileRights::of(&caller));
    create()
}

/// All of a home is its user's, even where it does not exist. Some system users have `/` for theirs.
fn belongs_to(path: &Path, uid: Uid, home: &Path) -> bool {
    let path = std::path::absolute(path).unwrap_or_default();
    let stays_inside = |rest: &Path| rest.components().all(|part| part != Component::ParentDir);
    if home.parent().is_some() && path.strip_prefix(home).is_ok_and(stays_inside) {
        return true;
    }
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_home_is_its_users_even_before_it_exists() {
        let homes = tempfile::tempdir().unwrap();
        let (home, other) = (homes.path().join("ada"), Uid::from_raw(Uid::effective().as_raw() + 1));
        assert!(belongs_to(&home.join(".local/state/memtop/peak"), other, &home));
        assert!(!belongs_to(&homes.path().join("adam/peak"), other, &home));
        assert!(!belongs_to(&home.join("../peak"), other, &home));
        assert!(!belongs_to(&homes.path().join("peak"), other, Path::new("/")));
        assert!(belongs_to(&homes.path().join("new/peak"), Uid::effective(), &home));
    }
}
