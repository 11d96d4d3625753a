//! `memtop doctor`: samples briefly with everything on, and says what that gave.

use std::io::Write;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result};

use super::counters::CounterArgs;
use super::say;
use crate::collect::Sampler;
use crate::doctor::{self, UserFiles, UserTables};
use crate::host::{self, Root};
use crate::machine::Machine;
use crate::model::{Deriver, Frame};
use crate::paths;
use crate::sample::Mode;

/// Long enough for every group to have several turns on the counters.
const INTERVAL: Duration = Duration::from_millis(500);
/// The probe and the processes need the first interval to start.
const FEWEST_INTERVALS: u64 = 2;
const MOST_INTERVALS: u64 = 6;

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    /// How to print the findings
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    /// Exit with status 1 if bandwidth cannot be read, or the sockets are populated unevenly
    #[arg(long)]
    check: bool,
}

#[derive(Clone, Copy, Debug, Default, clap::ValueEnum)]
enum Format {
    /// A page to read
    #[default]
    Text,
    /// One object
    Json,
}

pub fn run(args: Args) -> Result<ExitCode> {
    let counters = CounterArgs { interval: Some(INTERVAL), probe: true, ..CounterArgs::default() };
    let (sampler, rejected_calibration) = counters.start_quietly(Mode::All, true)?;
    let frame = observe(sampler)?;
    let files = UserFiles { rejected_calibration, tables: user_tables(&frame.layout.machine)? };
    let page = match args.format {
        Format::Text => doctor::text(&frame, &files),
        Format::Json => format!("{:#}\n", doctor::json(&frame, &files)),
    };
    let written = std::io::stdout().write_all(page.as_bytes());
    let failures = if args.check { doctor::failures(&frame) } else { Vec::new() };
    // A failed check outranks a closed pipe, which would otherwise count as success.
    if !failures.is_empty() {
        failures.into_iter().for_each(say);
        return Ok(ExitCode::FAILURE);
    }
    written.context("cannot write to standard output")?;
    Ok(ExitCode::SUCCESS)
}

fn user_tables(machine: &Machine) -> Result<Option<UserTables>> {
    let folder = paths::config_dir().map(|config| config.join("platforms"));
    folder.map(|folder| UserTables::survey(folder, machine, &host::pmus(&Root::system()))).transpose()
}

/// The first ordinary frame in which the slower collectors have reported, or else the last one tried.
fn observe(sampler: Sampler) -> Result<Frame> {
    let mut deriver = Deriver::default();
    let mut next = 0;
    loop {
        let (number, sample) = sampler.ring().wait_for(next, Duration::MAX).context("sampling stopped")?;
        next = number + 1;
        let Some(frame) = deriver.push(sample) else { continue };
        let whole = !frame.interrupted && frame.processes.is_some() && !frame.probes.is_empty();
        if number >= MOST_INTERVALS || (number >= FEWEST_INTERVALS && whole) {
            return Ok(frame);
        }
    }
}
