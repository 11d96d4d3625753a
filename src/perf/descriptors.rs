//! Every event on every CPU takes a descriptor, which soon passes the usual soft limit of 1024.

use std::os::fd::{AsFd, OwnedFd};
use std::sync::OnceLock;

use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};

/// The limit that this process started with, for a child to get back.
pub fn inherited_descriptor_limit() -> Rlimit {
    static INHERITED: OnceLock<Rlimit> = OnceLock::new();
    *INHERITED.get_or_init(|| getrlimit(Resource::Nofile))
}

/// Raises the soft limit to the hard one. If that fails, the counters that do not fit say so.
pub fn raise_descriptor_limit() {
    let maximum = inherited_descriptor_limit().maximum;
    let _ = setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum });
}

/// Descriptors held while counters are opened, so that some are left for files, sockets and the terminal.
pub struct Reserve {
    _held: Vec<OwnedFd>,
}

impl Reserve {
    const SIZE: usize = 24;

    pub fn hold() -> Self {
        Self { _held: (0..Self::SIZE).map_while(|_| std::io::stderr().as_fd().try_clone_to_owned().ok()).collect() }
    }
}
