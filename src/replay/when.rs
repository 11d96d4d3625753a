//! Times as users type and read them, in the recorded host's zone.

use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::Duration;

use jiff::civil::{Date, DateTime, Time};
use jiff::tz::TimeZone;
use jiff::{SignedDuration, Timestamp};

use crate::machine::distinct;
use crate::sample::{Layout, Origin};
use crate::units::{parse_duration, show_stopwatch};

const FORMS: &str = "give a time such as 03:00, 03:00:15, '2026-01-05 03:00', +90s or -5m";

/// How a recording's times are shown.
pub enum Clock {
    Zoned(TimeZone),
    /// A log that gives only the time since its start.
    Elapsed,
}

impl Clock {
    pub fn of(layout: &Layout) -> Self {
        match layout.origin {
            Origin::Log { dated: false, .. } => Self::Elapsed,
            _ => Self::Zoned(layout.machine.zone()),
        }
    }

    pub fn zone(&self) -> TimeZone {
        match self {
            Self::Zoned(zone) => zone.clone(),
            Self::Elapsed => TimeZone::UTC,
        }
    }

    pub fn date(&self, time: Timestamp) -> Option<Date> {
        matches!(self, Self::Zoned(_)).then(|| self.zone().to_datetime(time).date())
    }

    /// `14:03:27`, or `+0:01:30` since the start of an undated log.
    pub fn time(&self, time: Timestamp) -> String {
        self.format(time, "%H:%M:%S")
    }

    /// In a strftime format. An undated log has only the one form of [`Clock::time`].
    pub fn format(&self, time: Timestamp, format: &str) -> String {
        match self {
            Self::Zoned(zone) => zone.to_datetime(time).strftime(format).to_string(),
            Self::Elapsed => format!("+{}", show_stopwatch(time.as_second())),
        }
    }

    pub fn date_and_time(&self, time: Timestamp) -> String {
        self.date(time).map_or_else(|| self.time(time), |date| format!("{date} {}", self.time(time)))
    }
}

/// A time to jump to.
#[derive(Clone, Debug, PartialEq)]
pub enum When {
    After(Duration),
    Before(Duration),
    Exactly(Timestamp),
    /// `grain` is how much the typed time spans: all of a minute, if no seconds were given.
    Local {
        date: Option<Date>,
        time: Time,
        grain: SignedDuration,
    },
}

impl FromStr for When {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.trim();
        let when = match text.split_at_checked(1) {
            Some(("+", length)) => parse_offset(length).map(Self::After),
            Some(("-", length)) => parse_offset(length).map(Self::Before),
            _ => text.parse().ok().map(Self::Exactly).or_else(|| parse_local(text)),
        };
        when.ok_or(FORMS)
    }
}

fn parse_offset(text: &str) -> Option<Duration> {
    let zero = text.starts_with('0') && text.trim_end_matches(['s', 'm', 'h']).parse() == Ok(0.0);
    if zero { Some(Duration::ZERO) } else { parse_duration(text).ok() }
}

fn parse_local(text: &str) -> Option<When> {
    if let Ok(date) = Date::strptime("%F", text) {
        return Some(When::Local { date: Some(date), time: Time::midnight(), grain: SignedDuration::from_hours(24) });
    }
    let (date, time) = match text.split_once([' ', 'T', 't']) {
        Some((date, time)) => (Some(Date::strptime("%F", date).ok()?), time.trim()),
        None => (None, text),
    };
    let forms = [("%H:%M", 60), ("%H:%M:%S%.f", 1)];
    forms.into_iter().find_map(|(form, seconds)| {
        Some(When::Local { date, time: Time::strptime(form, time).ok()?, grain: SignedDuration::from_secs(seconds) })
    })
}

impl When {
    /// The moment within `span`. `+` counts on from `origins[0]`, and `-` back from `origins[1]`.
    pub fn resolve(
        &self,
        span: &RangeInclusive<Timestamp>,
        origins: [Timestamp; 2],
        clock: &Clock,
    ) -> Result<Timestamp, String> {
        let inside = |time: Option<Timestamp>| Vec::from_iter(time.filter(|time| span.contains(time)));
        let moments = match *self {
            Self::After(length) => inside(origins[0].checked_add(length).ok()),
            Self::Before(length) => inside(origins[1].checked_sub(length).ok()),
            Self::Exactly(time) => inside(Some(time)),
            Self::Local { date, time, grain } => occurrences(date, time, grain, span, &clock.zone()),
        };
        match moments[..] {
            [only] => Ok(only),
            [] => {
                let (start, end) = (clock.date_and_time(*span.start()), clock.date_and_time(*span.end()));
                Err(format!("that time is outside the recording, which runs from {start} to {end}"))
            }
            [first, second, ..] if clock.date(first) == clock.date(second) && clock.date(first).is_some() => {
                let example = first.display_with_offset(clock.zone().to_offset(first));
                Err(format!("the clocks went back, so that time came twice: add its offset, as in {example:.0}"))
            }
            [first, ..] => {
                Err(format!("that time occurs on several days: say which, as in '{}'", clock.date_and_time(first)))
            }
        }
    }

    /// Whether it lies so far before the end that later samples cannot change which moment it is.
    pub fn is_settled(&self, [start, end]: [Timestamp; 2], clock: &Clock) -> bool {
        let latest = match *self {
            Self::After(length) => start.checked_add(length).ok(),
            Self::Exactly(time) => Some(time),
            Self::Local { date: Some(date), time, .. } => {
                clock.zone().to_ambiguous_timestamp(date.to_datetime(time)).later().ok()
            }
            // The first counts from the end, and the second may come again on another day.
            Self::Before(_) | Self::Local { date: None, .. } => None,
        };
        latest.is_some_and(|latest| latest < end)
    }

    /// The one of `ends` that it lies beyond. A time without a date is taken on the day of that end.
    pub fn beyond(&self, [start, end]: [Timestamp; 2], clock: &Clock) -> Option<Timestamp> {
        let (earliest, latest) = match *self {
            Self::After(_) => return Some(end),
            Self::Before(_) => return Some(start),
            Self::Exactly(time) => (time, time),
            Self::Local { date, time, .. } => {
                let on = |end| clock.zone().to_timestamp(date.or(clock.date(end))?.to_datetime(time)).ok();
                (on(start)?, on(end)?)
            }
        };
        (latest < start).then_some(start).or((earliest > end).then_some(end))
    }
}

/// The first few moments in `span` at which a clock in `zone` showed `time`.
fn occurrences(
    date: Option<Date>,
    time: Time,
    grain: SignedDuration,
    span: &RangeInclusive<Timestamp>,
    zone: &TimeZone,
) -> Vec<Timestamp> {
    let day_of = |time: &Timestamp| zone.to_datetime(*time).date();
    let (first, last) = date.map_or((day_of(span.start()), day_of(span.end())), |date| (date, date));
    let days = std::iter::successors(Some(first), |day| day.tomorrow().ok()).take_while(|day| *day <= last).take(4);
    let readings = days.flat_map(|day| {
        let local = DateTime::from_parts(day, time);
        let both = [zone.to_ambiguous_timestamp(local).earlier(), zone.to_ambiguous_timestamp(local).later()];
        both.into_iter().flatten().filter(move |moment| zone.to_datetime(*moment) == local)
    });
    let overlapping = readings.filter(|moment| moment <= span.end() && span.start().duration_since(*moment) < grain);
    distinct(overlapping.map(|moment| moment.max(*span.start())))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// What `text` means in a recording from Paris, whose span is given in UTC.
    fn resolved(text: &str, start: &str, end: &str) -> Result<String, String> {
        let paris = Clock::Zoned(TimeZone::posix("CET-1CEST,M3.5.0,M10.5.0/3").unwrap());
        let ends = [start.parse().unwrap(), end.parse().unwrap()];
        Ok(text.parse::<When>()?.resolve(&(ends[0]..=ends[1]), ends, &paris)?.to_string())
    }

    #[test]
    fn times_are_read_in_the_recorded_zone() {
        for (text, utc) in [
            ("03:00", "2026-01-06T02:00:00Z"),
            (" 3:00:15 ", "2026-01-06T02:00:15Z"),
            ("2026-01-06 03:00", "2026-01-06T02:00:00Z"),
            ("2026-01-06T03:00:15.5", "2026-01-06T02:00:15.5Z"),
            ("2026-01-06T03:00:00Z", "2026-01-06T03:00:00Z"),
            ("2026-01-06", "2026-01-05T23:00:00Z"),
            ("23:00", "2026-01-05T22:00:20Z"),
            ("+90s", "2026-01-05T22:01:50Z"),
            ("+0:01:30", "2026-01-05T22:01:50Z"),
            ("+0s", "2026-01-05T22:00:20Z"),
            ("-5m", "2026-01-06T05:55:00Z"),
        ] {
            assert_eq!(resolved(text, "2026-01-05T22:00:20Z", "2026-01-06T06:00:00Z").as_deref(), Ok(utc), "{text}");
        }
    }

    #[test]
    fn a_time_outside_names_the_span() {
        for text in ["12:00", "22:59", "+9h", "-1d", "2025-01-06 03:00"] {
            let message = resolved(text, "2026-01-05T22:00:20Z", "2026-01-06T06:00:00Z").unwrap_err();
            assert!(message.ends_with("from 2026-01-05 23:00:20 to 2026-01-06 07:00:00"), "{text}: {message}");
        }
    }

    #[test]
    fn a_time_that_comes_twice_is_never_guessed() {
        let days = resolved("03:00", "2026-01-05T00:00:00Z", "2026-01-09T00:00:00Z").unwrap_err();
        assert!(days.contains("several days") && days.contains("'2026-01-05 03:00:00'"), "{days}");
        let fold = resolved("02:30", "2026-10-24T22:00:00Z", "2026-10-25T06:00:00Z").unwrap_err();
        assert!(fold.ends_with("2026-10-25T02:30:00+02:00"), "{fold}");
    }

    #[test]
    fn nonsense_gets_the_forms() {
        for text in ["", "soon", "25:00", "3", "+", "+x", "01/02/2026 03:00", "é"] {
            assert_eq!(text.parse::<When>(), Err(FORMS), "{text}");
        }
    }
}
