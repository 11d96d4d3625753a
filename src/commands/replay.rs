//! `memtop replay`: the dashboard on a recording or a log.

use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use anyhow::{Context, Result, bail};

use super::runtime::{Shutdown, block_on};
use super::screen::{View, ViewArgs, show};
use super::{Misuse, say};
use crate::config::Config;
use crate::record;
use crate::replay::{GivenPeak, Player, SPEEDS, Wake, When};
use crate::timeline::Timeline;
use crate::ui::panes::HISTORY;
use crate::ui::shell::{Feed, Shell, Terminal};
use crate::units::BytesPerSec;

const PIPE_CHECK: Duration = Duration::from_millis(20);

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    /// A recording, a folder of them, or a perf or pcm-memory log; - is standard input
    file: PathBuf,
    /// Open paused at this time: 03:00, '2026-01-05 03:00:15', +90s after the start or -5m before the end
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    at: Option<When>,
    /// Play this many times faster than it was recorded
    #[arg(long, value_name = "X", default_value = "1", value_parser = parse_speed, allow_hyphen_values = true)]
    speed: f64,
    /// Start at the end of a file that is still being written, and show what is added
    #[arg(short, long)]
    follow: bool,
    /// One socket's DRAM peak, such as 105GB/s, in place of the recorded one
    #[arg(long, value_name = "RATE")]
    peak: Option<BytesPerSec>,
    #[command(flatten)]
    view: ViewArgs,
}

fn parse_speed(text: &str) -> Result<f64, String> {
    let speed = text.trim().trim_end_matches(['x', 'X']).parse().ok().filter(|speed| SPEEDS.contains(speed));
    speed.ok_or_else(|| format!("give a factor from 0.02 to {}, such as 0.5 or 60", SPEEDS.end()))
}

pub fn run(args: Args) -> Result<ExitCode> {
    let View { panes, theme, mouse } = args.view.resolve(&Config::load()?)?;
    let timeline = open(&args)?;
    let wake = Wake::default();
    let mut player = Player::new(timeline, HISTORY, wake.clone()).with_context(|| args.file.display().to_string())?;
    player.set_speed(args.speed);
    match &args.at {
        Some(when) => player.jump(when, true).map_err(|error| Misuse(format!("--at: {error:#}")))?,
        None if args.follow => player.follow()?,
        None => player.play()?,
    }
    Terminal::check(&instead(&args))?;
    let mut shell = Shell::new(Feed::Recording, player, panes, theme);
    if args.file.as_os_str() == record::STANDARD_STREAM && shell.player.growing() {
        shell.notices.tell("if this pipe comes from ssh, start that as `ssh -n`, or it takes some of your keys");
    }
    block_on(async { show(shell, None, mouse, wake, Shutdown::listen()?).await })
}

fn instead(args: &Args) -> String {
    format!("memtop stat --from {}", args.file.display())
}

/// Returns once there is a sample. Until then the terminal is left alone, as `ssh` may be asking for a password.
fn open(args: &Args) -> Result<Box<dyn Timeline>> {
    if args.follow || args.file.as_os_str() == record::STANDARD_STREAM {
        Terminal::check(&instead(args))?;
    }
    let mut timeline = record::open(&args.file, args.follow)?;
    if args.at.is_some() && !args.follow && timeline.growing() {
        say("reading the pipe to its end, to find that time; add --follow if it has no end");
        while timeline.growing() {
            timeline.range()?;
            std::thread::sleep(PIPE_CHECK);
        }
    }
    if !timeline.growing() && timeline.range()?.count() < 2 {
        timeline.take_warnings().into_iter().for_each(say);
        bail!("{} holds no whole interval: record for longer, or with a shorter --interval", args.file.display());
    }
    Ok(match args.peak {
        Some(peak) => GivenPeak::over(timeline, peak),
        None => timeline,
    })
}
