//! `memtop stat`: prints each frame as it comes.

use std::io::Write;
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};
use tokio::sync::{Mutex, oneshot};

use super::counters::CounterArgs;
use super::runtime::{Shutdown, block_on};
use super::say;
use crate::export::{Feed, json};
use crate::record;
use crate::sample::{Layout, Mode, Sample};
use crate::units::BytesPerSec;

/// How long a signal waits for a line that is being written. A reader that has stopped gets no more.
const WRITE_GRACE: Duration = Duration::from_millis(500);
/// How often a source that is still being written is looked at.
const FOLLOW_PERIOD: Duration = Duration::from_millis(50);

#[derive(Debug, clap::Args)]
#[group(skip)]
pub struct Args {
    /// Stop after this many intervals
    #[arg(short = 'n', long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    count: Option<u64>,
    /// How to print them
    #[arg(long, value_enum, default_value_t, ignore_case = true)]
    format: Format,
    /// Read a recording, a folder of them, or a perf or pcm-memory log; - is standard input
    #[arg(long, value_name = "FILE", conflicts_with_all = ["interval", "basic", "all", "probe", "isolated"])]
    from: Option<PathBuf>,
    /// Leave processes and cgroups out of the JSON
    #[arg(long)]
    no_processes: bool,
    #[command(flatten)]
    counters: CounterArgs,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    /// One object a line, with every figure
    #[default]
    Json,
}

/// Prints on a thread of its own, so that a signal ends memtop even while a read or a write is blocked.
pub fn run(args: Args) -> Result<ExitCode> {
    let writing = Arc::new(Mutex::new(()));
    let printer = Printer::new(&args, writing.clone());
    block_on(async {
        let mut shutdown = Shutdown::listen()?;
        let (finished, outcome) = oneshot::channel();
        std::thread::Builder::new().name("print".into()).spawn(move || {
            let _ = finished.send(match &args.from {
                Some(path) => print_stored(path, args.counters.peak, printer),
                None => print_live(&args, printer),
            });
        })?;
        tokio::select! {
            outcome = outcome => outcome.context("printing stopped")??,
            // Keeping the lock stops another line from starting before the process is gone.
            () = shutdown.requested() => std::mem::forget(tokio::time::timeout(WRITE_GRACE, writing.lock()).await),
        }
        Ok(ExitCode::SUCCESS)
    })
}

fn print_live(args: &Args, mut printer: Printer) -> Result<()> {
    let sampler = args.counters.start(Mode::Default, printer.processes)?;
    loop {
        let next = sampler.ring().wait_for(printer.feed.next(), Duration::MAX);
        let (number, sample) = next.context("sampling stopped")?;
        if let ControlFlow::Break(outcome) = printer.print(number, sample) {
            return outcome;
        }
    }
}

fn print_stored(path: &Path, peak: Option<BytesPerSec>, mut printer: Printer) -> Result<()> {
    let mut timeline = record::open(path, false)?;
    let mut given = peak.map(GivenPeak::new);
    let mut outcome = None;
    loop {
        // Asked first, so that what arrives during the read is not missed.
        let growing = timeline.growing();
        let from = timeline.range()?.start.max(printer.feed.next());
        timeline.read(from, &mut |number, mut sample| {
            if let Some(given) = &mut given {
                given.apply(&mut sample);
            }
            printer.print(number, sample).map_break(|end| outcome = Some(end))
        })?;
        timeline.take_warnings().into_iter().for_each(say);
        if outcome.is_some() || !growing {
            return outcome.unwrap_or(Ok(()));
        }
        std::thread::sleep(FOLLOW_PERIOD);
    }
}

/// Puts `--peak` into stored samples, copying each layout once.
struct GivenPeak {
    peak: BytesPerSec,
    stored: Arc<Layout>,
    changed: Arc<Layout>,
}

impl GivenPeak {
    fn new(peak: BytesPerSec) -> Self {
        Self { peak, stored: Arc::default(), changed: Arc::default() }
    }

    fn apply(&mut self, sample: &mut Sample) {
        if !Arc::ptr_eq(&self.stored, &sample.layout) {
            self.stored = sample.layout.clone();
            self.changed = sample.layout.clone();
            Arc::make_mut(&mut self.changed).peaks.given = Some(self.peak);
        }
        sample.layout = self.changed.clone();
    }
}

struct Printer {
    feed: Feed,
    processes: bool,
    left: Option<u64>,
    buffer: Vec<u8>,
    /// Held during a write.
    writing: Arc<Mutex<()>>,
}

impl Printer {
    fn new(args: &Args, writing: Arc<Mutex<()>>) -> Self {
        let processes = args.format == Format::Json && !args.no_processes;
        Self { feed: Feed::default(), processes, left: args.count, buffer: Vec::new(), writing }
    }

    /// Prints the frame that this sample ends, in one write. Breaks when there is no more to print.
    fn print(&mut self, number: u64, mut sample: Sample) -> ControlFlow<Result<()>> {
        sample.processes.take_if(|_| !self.processes);
        let Some(frame) = self.feed.push(number, sample) else { return ControlFlow::Continue(()) };
        self.buffer.clear();
        json::write_line(&mut self.buffer, &frame);
        let _writing = self.writing.blocking_lock();
        let written = std::io::stdout().write_all(&self.buffer).context("cannot write to standard output");
        self.left = self.left.map(|left| left - 1);
        if written.is_err() || self.left == Some(0) { ControlFlow::Break(written) } else { ControlFlow::Continue(()) }
    }
}
