//! `perf stat`: one row for each event, place and interval, among whatever else was printed.

mod arm;
mod disabled;
mod emit;
mod event;
mod interval;
mod meaning;
mod metrics;
mod pace;
mod plan;
mod row;
mod run;
mod syntax;
mod template;

use std::collections::BTreeSet;
use std::time::Duration;

use anyhow::{Result, bail};
use jiff::civil::DateTime;

use super::lines::Line;
use super::number;
use super::sink::Sink;
use disabled::Messages;
use meaning::Meaning;
use plan::Counter;
use row::{Form, Row};
use run::PerfRun;
use template::{Target, Templates};

const EVENTS_TO_RECORD: &str = "this perf log has no memory traffic events. Record with `perf stat -a -I 1000 \
    --per-socket -e EVENTS`, where EVENTS is
  Xeon:               uncore_imc/cas_count_read/,uncore_imc/cas_count_write/
  Xeon 6:             uncore_imc/cas_count_read_sch0/ and _sch1, and the same for write
  Core to 10th gen:   uncore_imc/data_reads/,uncore_imc/data_writes/
  later Core:         uncore_imc_free_running/data_read/,uncore_imc_free_running/data_write/
  Zen 4 and later:    amd_umc/event=0xa,rdwrmask=1/,amd_umc/event=0xa,rdwrmask=2/
  Zen 2 and 3:        dram_channel_data_controller_0 to _7
  Grace:              nvidia_scf_pmu_0/cmem_rd_data/,nvidia_scf_pmu_0/cmem_wr_total_bytes/";
const MAX_LISTED_EVENTS: usize = 20;

#[derive(Default)]
pub struct Reader {
    run: PerfRun,
    /// A run without times that has ended, unless the rows after it turn out to repeat its events.
    earlier: Option<PerfRun>,
    templates: Templates,
    messages: Messages,
    metrics: Option<metrics::Header>,
    /// The start of a row that perf broke after its unit.
    broken: Option<String>,
    /// A row whose time goes back, with its line, until the next shows whether another run begins with it.
    out_of_order: Option<(Row, String, u64)>,
    has_first_line: bool,
    pub has_rows: bool,
    pub has_memory_events: bool,
    has_traffic_events: bool,
    /// The slot of the row before, whose percentage may follow on a line of metrics.
    latest: Option<usize>,
    /// The first line that has a count and a traffic event, and yet could not be read.
    unread: Option<u64>,
    unknown_events: Vec<String>,
    /// Which of the events of `--log-event` have had a row.
    seen_given: BTreeSet<usize>,
}

impl Reader {
    pub fn has_signs(&self) -> bool {
        self.has_rows || self.unread.is_some() || self.metrics.is_some()
    }

    /// Whether a log that goes on like this will give intervals.
    pub fn is_promising(&self) -> bool {
        if self.has_signs() { self.has_traffic_events && self.run.is_timed() } else { self.has_first_line }
    }

    pub fn read(&mut self, line: &Line, sink: &mut Sink) -> Result<()> {
        if self.out_of_order.is_some() && !line.text.trim().is_empty() {
            self.settle_order(syntax::row(&line.text.trim().to_lowercase()).and_then(|row| row.time), sink)?;
        }
        if line.ended
            && let Some((template, count)) = self.templates.read(line.text)
            && !self.run.ends_before(count.time)
        {
            self.latest = template.target.map(|target| target.slot).filter(|_| template.is_plain);
            match template.target {
                Some(target) => self.run.add(target.slot, count, line.number, &mut self.messages, sink)?,
                None => self.run.last_meaning = None,
            }
            return Ok(());
        }
        let text = line.text.trim().to_lowercase().replace('\u{a0}', " ");
        if text.is_empty() {
            return Ok(());
        }
        if let Some(row) = self.broken.take().and_then(|start| syntax::row(&format!("{start} {text}"))) {
            return self.read_row(&row, line, sink);
        }
        self.read_text(&text, line, sink)?;
        if !self.has_memory_events && self.unread.is_none() && looks_like_a_row(&text) {
            self.unread = Some(line.number);
        }
        Ok(())
    }

    fn read_text(&mut self, text: &str, line: &Line, sink: &mut Sink) -> Result<()> {
        if let Some(date) = text.trim_start_matches('"').strip_prefix("# started on ") {
            self.has_first_line = true;
            let started = start_time(date).and_then(|local| sink.options.zone.timestamp(local, None).ok());
            self.next_run(PerfRun::started(started), sink)?;
        } else if let Some(subject) = text.strip_prefix("performance counter stats for") {
            self.has_rows = true;
            self.run.of_some_cpus = subject.contains("'cpu(s) ");
            let runs = subject.rsplit_once(" runs)").and_then(|(start, _)| start.rsplit_once('(')?.1.parse().ok());
            runs.into_iter().for_each(|runs| self.messages.share_among(runs));
        } else if let Some(elapsed) = elapsed_time(text) {
            if !self.run.is_timed() {
                self.run.stated_length = Some(elapsed);
                self.next_run(PerfRun::default(), sink)?;
            }
        } else if self.messages.read(text) {
        } else if let Some(rows) = self.metrics.as_ref().and_then(|header| header.rows(text)) {
            self.read_metrics(rows, line, sink)?;
        } else if let Some(row) = syntax::row(text) {
            self.run.drop_stray_interval(row.time, sink);
            if line.ended && row.time.is_some() && self.run.is_under_way() && self.run.ends_before(row.time) {
                self.out_of_order = Some((row, line.text.to_owned(), line.number));
            } else {
                self.read_row(&row, line, sink)?;
            }
        } else if let Some((slot, share)) = self.latest.zip(syntax::share_after_metric(text)) {
            self.run.set_share(slot, share);
        } else if let Some(rows) = metrics::json_rows(text) {
            self.read_metrics(rows, line, sink)?;
        } else if let Some(header) = metrics::Header::of(text).filter(|_| !is_verbose_output(text)) {
            self.metrics = Some(header);
        } else if syntax::ends_at_its_unit(text) {
            self.broken = Some(text.to_owned());
        } else if line.ended && !text.trim_start_matches(['"', ' ']).starts_with("summary") && looks_like_a_row(text) {
            sink.warn(format!("line {}: this row is damaged or mixed with other output, and is left out", line.number));
        }
        Ok(())
    }

    /// `next` is the time of the line after the row that is out of order.
    fn settle_order(&mut self, next: Option<Duration>, sink: &mut Sink) -> Result<()> {
        let Some((row, text, number)) = self.out_of_order.take() else { return Ok(()) };
        if next.is_none() || self.run.ends_before(next) {
            return self.read_row(&row, &Line { number, text: &text, ended: true }, sink);
        }
        sink.warn(run::bad_time(number));
        Ok(())
    }

    /// A last line without a line break may have lost digits.
    fn read_metrics(&mut self, rows: Vec<(Row, Meaning)>, line: &Line, sink: &mut Sink) -> Result<()> {
        let is_whole = |row: &Row| row.form == Form::Json || row.value.contains(['.', ',']);
        let is_summary = rows.iter().any(|(row, _)| row.time.is_none()) && self.run.is_timed();
        if !is_summary && (line.ended || rows.iter().all(|(row, _)| is_whole(row))) {
            rows.iter().try_for_each(|(row, meaning)| self.add(row, *meaning, line, sink).map(drop))?;
        }
        Ok(())
    }

    fn read_row(&mut self, row: &Row, line: &Line, sink: &mut Sink) -> Result<()> {
        self.has_rows |= row.time.is_some() || row.run_time.is_some();
        self.latest = None;
        if row.time.is_none() && self.run.is_timed() {
            // A row of `--summary`.
            return Ok(());
        }
        self.seen_given.extend(sink.options.events.iter().position(|given| event::is_named(&row.event, given)));
        let meaning = Meaning::given(&row.event, &sink.options.events).or_else(|| Meaning::of(&row.event));
        match meaning.filter(|_| row.cpus != Some(0)) {
            Some(meaning) => {
                if let Some(target) = self.add(row, meaning, line, sink)? {
                    self.templates.learn(line.text, row, Some(target));
                }
            }
            None if meaning.is_some() => {}
            None => {
                self.run.last_meaning = None;
                self.templates.learn(line.text, row, None);
                self.note_unknown(row);
            }
        }
        if row.cpus != Some(0) {
            self.run.learn_length(row, meaning);
        }
        Ok(())
    }

    fn note_unknown(&mut self, row: &Row) {
        let is_listed = self.has_traffic_events || self.unknown_events.len() >= MAX_LISTED_EVENTS;
        if !is_listed && self.has_rows && row.event != "seconds" {
            let event = format!("{:.80}", row.event.split(" [").next().unwrap_or_default());
            self.unknown_events.extend(Some(event).filter(|event| !self.unknown_events.contains(event)));
        }
    }

    /// Returns where later rows like it go, if its unit is known.
    fn add(&mut self, row: &Row, meaning: Meaning, line: &Line, sink: &mut Sink) -> Result<Option<Target>> {
        let counter = Counter::new(&row.site, meaning);
        // The percentage comes last, so a row that is cut short does not say whether it was multiplexed.
        if !line.ended && row.share.is_none() && self.run.had_share(&counter) {
            return Ok(None);
        }
        if self.run.ends_before(row.time) {
            self.next_run(PerfRun::default(), sink)?;
        } else if row.form != Form::Plain && self.run.starts_again(&counter, row) {
            self.end_run(PerfRun::default(), sink)?;
        }
        let slot = self.run.slot(&counter, &row.event, line.number, sink)?;
        let value = row.amount(meaning);
        self.run.add(slot, row.count(*value.as_ref().unwrap_or(&None)), line.number, &mut self.messages, sink)?;
        if let Err(error) = value {
            self.run.note_bad_row(slot, format!("line {}: {error}", line.number), sink);
        }
        (self.has_rows, self.has_memory_events) = (true, true);
        self.has_traffic_events |= meaning.tier.is_some();
        self.latest = (row.form == Form::Plain).then_some(slot);
        Ok(row.factor(meaning).map(|factor| Target { slot, factor }))
    }

    /// Makes the present run the earlier one, or a part of it.
    fn end_run(&mut self, next: PerfRun, sink: &mut Sink) -> Result<()> {
        (self.templates, self.latest) = Default::default();
        let ended = std::mem::replace(&mut self.run, next);
        match self.earlier.as_mut().filter(|earlier| earlier.is_repeated_in(&ended)) {
            Some(earlier) => earlier.absorb(ended, sink),
            None => self.earlier.replace(ended).map_or(Ok(()), |earlier| earlier.finish(sink)),
        }
    }

    fn next_run(&mut self, next: PerfRun, sink: &mut Sink) -> Result<()> {
        self.end_run(next, sink)?;
        self.earlier.take().map_or(Ok(()), |run| run.finish(sink))
    }

    pub fn finish(mut self, sink: &mut Sink) -> Result<()> {
        self.settle_order(None, sink)?;
        let unseen = sink.options.events.iter().enumerate().filter(|(at, _)| !self.seen_given.contains(at));
        for name in unseen.map(|(_, given)| given.name.clone()).collect::<Vec<_>>() {
            sink.warn(format!("--log-event names {name}, which this log does not have; check the name"));
        }
        match self.unread {
            _ if self.has_traffic_events => self.next_run(PerfRun::default(), sink),
            Some(line) => bail!(
                "line {line}: this line has a memory event, but not in a layout of `perf stat` that memtop knows: {}",
                super::WHAT_OPENS
            ),
            None if self.metrics.is_some() => bail!(
                "memtop cannot match the columns of this `perf stat --metric-only` log to its header: \
                 record with -x, or without --metric-only"
            ),
            None if self.unknown_events.is_empty() => bail!(EVENTS_TO_RECORD),
            None => bail!(
                "memtop knows none of this perf log's events as memory traffic: {}\nIf some are, say which, as in \
                 `--log-event NAME=read --log-event NAME=write`. If not, {EVENTS_TO_RECORD}",
                self.unknown_events.join(", ")
            ),
        }
    }
}

fn looks_like_a_row(text: &str) -> bool {
    let words = || text.split([' ', ',', ';', '\t', '|', '"']);
    words().any(number::is_numeric)
        && !text.contains("perf stat")
        && !is_verbose_output(text)
        && words().filter_map(Meaning::of).any(|meaning| meaning.tier.is_some())
}

/// What `perf stat -v` adds: a metric's formula, or an event's raw count, enabled time and running time, as in
/// `uncore_imc/cas_count_read/: 0: 5113 1000181 1000181`. The first number is the CPU, which the sum over CPUs lacks.
fn is_verbose_output(text: &str) -> bool {
    let is_raw_count = text.rsplit_once(": ").is_some_and(|(event, numbers)| {
        event.starts_with(|c: char| c.is_ascii_alphabetic()) && numbers.split(' ').map(number::is_whole).eq([true; 3])
    });
    is_raw_count || text.starts_with("metric expr ")
}

/// `mon dec  4 14:24:26 2017`, in local time.
fn start_time(text: &str) -> Option<DateTime> {
    let words: Vec<_> =
        text.split(|c: char| !c.is_ascii_alphanumeric() && c != ':').filter(|w| !w.is_empty()).collect();
    DateTime::strptime("%b %d %H:%M:%S %Y", words.get(1..5)?.join(" ")).ok()
}

/// `10.019509049 seconds time elapsed`, with `+- 0.0002` after the number under `-r`.
fn elapsed_time(text: &str) -> Option<Duration> {
    let seconds = text.split_once("seconds time elapsed")?.0.split_whitespace().next()?;
    Duration::try_from_secs_f64(number::decimal(seconds)?).ok()
}
