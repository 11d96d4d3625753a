//! `memtop serve`.

use std::process::ExitCode;

use anyhow::{Result, bail};

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {}

pub fn run(_args: Args) -> Result<ExitCode> {
    bail!("not built")
}
