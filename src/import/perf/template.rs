//! Reads a row quickly by its likeness to the same row of the interval before.
//!
//! Each interval repeats the rows of the last with other numbers. A template holds a row's text and the places of its
//! numbers. A line that differs from it in any other way goes to the full parser, so templates change no result.

use std::time::Duration;

use super::row::{Count, Form, Row};
use super::syntax::{MAX_SECONDS, share_of};

/// More rows than this in one interval are left to the full parser.
const MAX_TEMPLATES: usize = 1 << 15;
const MAX_LINE_BYTES: usize = 512;
/// With no more digits, a number is exact as a float.
const MAX_EXACT: u64 = 1 << 53;

#[derive(Clone, Copy, PartialEq)]
enum Field {
    Time,
    Value,
    RunTime,
    Percent,
    /// A metric, or the variance of `-r`.
    Unused,
}

/// A number, and the text that follows it.
struct Piece {
    field: Field,
    decimals: u32,
    text: Box<[u8]>,
}

/// Where a row's count goes.
#[derive(Clone, Copy)]
pub struct Target {
    pub slot: usize,
    /// From the row's unit to that of its quantity.
    pub factor: f64,
}

pub struct Template {
    start: Box<[u8]>,
    pieces: Vec<Piece>,
    /// Whether commas group digits, and so are no separators.
    pub is_plain: bool,
    has_unit: bool,
    /// `None` for a row that is not used.
    pub target: Option<Target>,
}

#[derive(Default)]
pub struct Templates {
    /// In the order of an interval's rows.
    all: Vec<Option<Template>>,
    next: usize,
    time: Option<Duration>,
}

impl Templates {
    /// The count of a line that is like the row that is due, or like the first of an interval.
    pub fn read(&mut self, line: &str) -> Option<(&Template, Count)> {
        for at in [self.next, 0] {
            let Some(Some(template)) = self.all.get(at) else { continue };
            if let Some(count) = template.read(line.as_bytes()) {
                (self.next, self.time) = (at + 1, count.time);
                return Some((template, count));
            }
        }
        None
    }

    /// Takes a row that the full parser has read as the one that is due.
    pub fn learn(&mut self, line: &str, row: &Row, target: Option<Target>) {
        let at = if std::mem::replace(&mut self.time, row.time) == row.time { self.next } else { 0 };
        if at < MAX_TEMPLATES && row.time.is_some() {
            self.all.resize_with(self.all.len().max(at + 1), || None);
            self.all[at] = Template::of(line, row, target);
            self.next = at + 1;
        }
    }
}

impl Template {
    /// `None` unless the template reads this line as the full parser did.
    fn of(line: &str, row: &Row, target: Option<Target>) -> Option<Self> {
        if line.len() > MAX_LINE_BYTES || !line.is_ascii() || (target.is_some() && !row.was_counted()) {
            return None;
        }
        let is_plain = row.form == Form::Plain;
        let name = row.event.split([' ', ',']).next()?;
        let event = line.to_ascii_lowercase().find(name)?;
        let after_event = if row.event.matches('/').count() == 2 {
            event + line[event..].match_indices('/').nth(1)?.0
        } else {
            event + name.len()
        };
        let (line, all) = (line.as_bytes(), numbers(line.as_bytes(), is_plain));
        let before: Vec<_> = all.iter().filter(|number| number.start < event).collect();
        let mut fields = vec![(*before.first()?, Field::Time)];
        fields.extend(before[1..].last().filter(|_| row.was_counted()).map(|value| (*value, Field::Value)));
        // With a decimal comma, the digits after it would pass for the value of a row such as `0,00`.
        if fields.get(1).is_some_and(|(value, _)| line[value.start..value.end] != *row.value.as_bytes()) {
            return None;
        }
        for (position, number) in all.iter().filter(|number| number.start > after_event).enumerate() {
            let field = match (is_plain, position) {
                (true, _) if matches!(line[number.end..].trim_ascii_end(), b"%)" | b"%]") => Field::Percent,
                (false, 0) => Field::RunTime,
                (false, 1) => Field::Percent,
                _ => Field::Unused,
            };
            fields.push((number, field));
        }
        let ends = fields.iter().skip(1).map(|(number, _)| number.start).chain([line.len()]);
        let piece = |((number, field), end): (&(&std::ops::Range<usize>, Field), usize)| {
            let decimals = digits(&line[number.start..], is_plain)?.1;
            let text = line[number.end..end].trim_ascii_end();
            // Three decimals could be thousands.
            (decimals != 3 || *field != Field::Value).then(|| Piece { field: *field, decimals, text: text.into() })
        };
        let pieces = fields.iter().zip(ends).map(piece).collect::<Option<_>>()?;
        let start = line[..fields[0].0.start].trim_ascii_end().into();
        let template = Self { start, pieces, is_plain, has_unit: !row.unit.is_empty(), target };
        let count = template.read(line)?;
        let value = row.number().ok()?.map(|number| number * target.map_or(1.0, |target| target.factor));
        ((count.time, count.value, count.run_time, count.share) == (row.time, value, row.run_time, row.share))
            .then_some(template)
    }

    fn read(&self, line: &[u8]) -> Option<Count> {
        let mut rest = line.strip_prefix(&*self.start)?;
        let mut count = Count { counted: true, ..Count::default() };
        for Piece { field, decimals, text } in &self.pieces {
            let mut padding = 0;
            while padding < rest.len() && rest[padding] == b' ' {
                padding += 1;
            }
            let (number, found, after) = digits(&rest[padding..], self.is_plain && *field == Field::Value)?;
            if found != *decimals {
                return None;
            }
            rest = after.strip_prefix(&**text)?;
            let real = || (number < MAX_EXACT).then(|| number as f64 / 10_u64.pow(found) as f64);
            match field {
                Field::Time if found == 9 && number < MAX_SECONDS * 1_000_000_000 => {
                    count.time = Some(Duration::from_nanos(number));
                }
                Field::Value if found == 0 || self.has_unit || (found != 2 && number % 10_u64.pow(found) == 0) => {
                    count.value = Some(real()? * self.target.map_or(1.0, |target| target.factor));
                }
                Field::RunTime if found == 0 => count.run_time = Some(Duration::from_nanos(number)),
                Field::Percent if found == 2 => count.share = Some(share_of(real()?)?),
                Field::Unused => {}
                _ => return None,
            }
        }
        rest.trim_ascii_start().is_empty().then_some(count)
    }
}

/// The number at the start of `text` as a whole number and its decimals, and the text after it.
fn digits(text: &[u8], grouped: bool) -> Option<(u64, u32, &[u8])> {
    const MAX_BYTES: usize = 19;
    let (mut number, mut at, mut point, mut group) = (0_u64, 0, None, None);
    loop {
        while let Some(value) = text[at..].first_chunk().and_then(four_digits) {
            (number, at) = (number.wrapping_mul(10_000).wrapping_add(value.into()), at + 4);
        }
        while let Some(digit @ b'0'..=b'9') = text.get(at) {
            (number, at) = (number.wrapping_mul(10).wrapping_add((digit - b'0').into()), at + 1);
        }
        if point.is_some() || !text.get(at).is_some_and(|&mark| mark == b'.' || (grouped && mark == b',')) {
            break;
        } else if at == 0 || group.is_some_and(|comma| at != comma + 4) {
            return None;
        } else if text[at] == b'.' {
            (point, group) = (Some(at), None);
        } else if group.is_some() || (at <= 3 && text[0] != b'0') {
            group = Some(at);
        } else {
            return None;
        }
        at += 1;
    }
    let is_whole = (1..=MAX_BYTES).contains(&at) && group.is_none_or(|comma| at == comma + 4) && point != Some(at - 1);
    is_whole.then(|| (number, point.map_or(0, |point| at - point - 1) as u32, &text[at..]))
}

/// The value of four bytes, if all are digits. They are worked on side by side, in one word.
fn four_digits(bytes: &[u8; 4]) -> Option<u32> {
    let digits = u32::from_le_bytes(*bytes) ^ 0x3030_3030;
    let are_digits = (digits | digits.wrapping_add(0x0606_0606)) & 0xf0f0_f0f0 == 0;
    let pairs = digits.wrapping_mul(10).wrapping_add(digits >> 8);
    are_digits.then_some((pairs & 0xff) * 100 + (pairs >> 16 & 0xff))
}

/// The numbers that stand alone, and are no part of a name such as `S0` or `uncore_imc_2`.
fn numbers(line: &[u8], grouped: bool) -> Vec<std::ops::Range<usize>> {
    let (mut found, mut at) = (Vec::new(), 0);
    while at < line.len() {
        let stands_alone = at == 0 || b" \t,;|:\"([".contains(&line[at - 1]);
        match digits(&line[at..], grouped).filter(|_| stands_alone) {
            Some((.., rest)) => {
                found.push(at..line.len() - rest.len());
                at = line.len() - rest.len();
            }
            None => at += 1,
        }
    }
    found
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;
    use crate::import::perf::syntax;

    const ROWS: [&str; 7] = [
        "     1.001043210,S0,1,3000.25,MiB,uncore_imc_0/cas_count_read/,1000181000,100.00,,",
        "1.001043210;CPU28;412345;;uncore_imc/event=0x4,umask=0x3/;500000000;49.99;3.1;M/sec",
        "1.001043210,S1-D0,1,412345,,unc_m_cas_count.rd [uncore_imc_3],500000000,100.00,,",
        "     1.001043210 S1        1         12,345,678      unc_m_cas_count.rd    #  61.7 MB/s  bw   (66.13%)",
        "     1.001043210           1,234.50 MiB  uncore_imc/cas_count_write/   ",
        "     1.001043210                 45      unc_m_cas_count.rd [uncore_imc_1]",
        r#"{"interval" : 1.001043210, "cpu" : "0", "counter-value" : "345.000000", "unit" : "", "event" : "unc_m_cas_count.wr", "event-runtime" : 1000, "pcnt-running" : 100.00, "metric-value" : 0.000000}"#,
    ];

    fn parsed(line: &str) -> Option<Row> {
        syntax::row(&line.trim().to_lowercase())
    }

    fn template(line: &str) -> Template {
        Template::of(line, &parsed(line).unwrap(), Some(Target { slot: 0, factor: 1.0 })).expect(line)
    }

    #[test]
    fn four_bytes_are_a_number_only_if_all_are_digits() {
        for (at, byte) in (0..4).flat_map(|at| (0..=u8::MAX).map(move |byte| (at, byte))) {
            let mut bytes = *b"9059";
            bytes[at] = byte;
            let number = str::from_utf8(&bytes).ok().filter(|_| byte != b'+').and_then(|text| text.parse().ok());
            assert_eq!(four_digits(&bytes), number, "{bytes:?}");
        }
    }

    #[test]
    fn each_form_has_a_template_that_reads_other_numbers() {
        for row in ROWS {
            let count =
                template(row).read(row.replace("  1.001043210", "1.001043210").replace("1.0010", "72.5010").as_bytes());
            assert_eq!(count.unwrap().time, Some(Duration::new(72, 501_043_210)), "{row}");
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { cases: 3000, ..crate::testing::seeded() })]

        #[test]
        fn a_template_reads_what_the_full_parser_does_or_nothing(
            row in prop::sample::select(ROWS.to_vec()),
            changes in prop::collection::vec((any::<prop::sample::Index>(), 0..2_usize, "[0179.,]?"), 1..3),
        ) {
            let mut line = row.to_owned();
            for (at, removed, text) in changes {
                let at = at.index(line.len());
                line.replace_range(at..at + removed, &text);
            }
            if let (Some(count), Some(full)) = (template(row).read(line.as_bytes()), parsed(&line)) {
                let original = parsed(row).unwrap();
                prop_assert_eq!((&full.site, &full.event), (&original.site, &original.event));
                let right = (full.time, full.number().unwrap(), full.run_time, full.share);
                prop_assert_eq!((count.time, count.value, count.run_time, count.share), right);
            }
        }
    }
}
