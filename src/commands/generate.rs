//! `memtop generate`.

use std::process::ExitCode;

use anyhow::{Result, bail};

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {}

pub fn run(_args: Args, _cli: clap::Command) -> Result<ExitCode> {
    bail!("not built")
}
