//! The one vocabulary of filters, sort orders and column headers.

use std::str::FromStr;

use crate::model::Known;
use crate::units::{Unit, byte_multiple};

macro_rules! fields {
    ($($variant:ident = $name:literal: $kind:ident),* $(,)?) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Field {
            $($variant),*
        }

        impl Field {
            pub const ALL: &[Field] = &[$(Field::$variant),*];

            pub fn name(self) -> &'static str {
                match self {
                    $(Field::$variant => $name),*
                }
            }

            pub fn kind(self) -> Kind {
                match self {
                    $(Field::$variant => Kind::$kind),*
                }
            }
        }
    };
}

fields! {
    Socket = "socket": Whole,
    Tier = "tier": Text,
    Channel = "channel": Whole,
    Node = "node": Whole,
    Read = "read": Rate,
    Write = "write": Rate,
    Total = "total": Rate,
    Use = "use": Share,
    Rpq = "rpq": Entries,
    Wpq = "wpq": Entries,
    RpqBusy = "rpq_busy": Share,
    WpqBusy = "wpq_busy": Share,
    Wait = "wait": Time,
    WriteWait = "write_wait": Time,
    RowHit = "row_hit": Share,
    Activates = "activates": Events,
    Watts = "watts": Power,
    Moved = "moved": Size,
    Pmu = "pmu": Text,
    Cpu = "cpu": Whole,
    Busy = "busy": Share,
    Traffic = "traffic": Rate,
    Offcore = "offcore": Entries,
    Parallel = "parallel": Entries,
    Latency = "latency": Time,
    L1d = "l1d": Entries,
    Stall = "stall": Share,
    Remote = "remote": Share,
    Stores = "stores": Entries,
    Tlb = "tlb": Share,
    Pid = "pid": Whole,
    Name = "name": Text,
    Members = "members": Whole,
    Resident = "resident": Size,
    Faults = "faults": Events,
    Cgroup = "cgroup": Text,
}

/// What a field's values are, which decides the units that it takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Text,
    /// An id or a count.
    Whole,
    Rate,
    Size,
    Share,
    Time,
    Entries,
    Power,
    Events,
}

/// One field of one row, in base units.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Value<'a> {
    Unknown,
    Number { number: f64, estimated: bool },
    Text(&'a str),
}

impl Field {
    /// `read, write, total`.
    pub fn list(fields: &[Field]) -> String {
        fields.iter().map(|field| field.name()).collect::<Vec<_>>().join(", ")
    }
}

impl FromStr for Field {
    type Err = String;

    /// `row_hit`, `ROW HIT`, `row-hit` and `rowhit` are the same.
    fn from_str(text: &str) -> Result<Self, String> {
        let plain = |name: &str| name.replace(['_', '-', ' '], "").to_lowercase();
        let wanted = plain(text);
        let found = Field::ALL.iter().copied().find(|field| plain(field.name()) == wanted);
        found
            .or((wanted == "utilization").then_some(Field::Use))
            .ok_or_else(|| format!("no field is called '{text}'; the fields are {}", Field::list(Field::ALL)))
    }
}

impl Kind {
    /// What 1 of a lower-case `unit` is in base units. No unit means that of the field's column.
    pub(super) fn multiple(self, unit: &str) -> Option<f64> {
        let per_second = unit.strip_suffix("/s").unwrap_or(unit);
        match (self, unit) {
            (Kind::Rate | Kind::Size, "") => Some(1e9),
            (Kind::Rate, _) if !per_second.is_empty() => byte_multiple(per_second),
            (Kind::Size, _) => byte_multiple(unit),
            (Kind::Share, "" | "%") => Some(0.01),
            (Kind::Time, "" | "ns") | (Kind::Power, "" | "w") | (Kind::Whole | Kind::Entries, "") => Some(1.0),
            (Kind::Time, "us" | "µs") => Some(1e3),
            (Kind::Power, "mw") => Some(1e-3),
            (Kind::Events, _) if !per_second.contains(['b', 'i']) => byte_multiple(per_second),
            _ => None,
        }
    }

    /// How near `=` asks, in base units: to the last decimal that was typed, and at least to one, or to a
    /// whole percent or nanosecond.
    pub(super) fn slack(self, decimals: usize, multiple: f64) -> f64 {
        let typed = 0.5 * multiple / 10_f64.powi(decimals as i32);
        typed.min(match self {
            Kind::Share => 0.005,
            Kind::Time => 0.5,
            _ => 0.05 * multiple,
        })
    }

    pub(super) fn example(self) -> &'static str {
        match self {
            Kind::Text => "a name",
            Kind::Whole => "a whole number, such as 1",
            Kind::Rate => "a rate, such as 5GB/s",
            Kind::Size => "a size, such as 1GiB",
            Kind::Share => "a percentage, such as 80%",
            Kind::Time => "a time, such as 50ns",
            Kind::Entries => "a number, such as 2.5",
            Kind::Power => "a power, such as 3W",
            Kind::Events => "a count a second, such as 10k",
        }
    }
}

impl<'a> Value<'a> {
    pub fn exact(number: Option<impl Into<f64>>) -> Self {
        number.map_or(Value::Unknown, |number| Value::Number { number: number.into(), estimated: false })
    }

    pub fn text(text: Option<&'a str>) -> Self {
        text.map_or(Value::Unknown, Value::Text)
    }

    pub fn number(self) -> Option<f64> {
        match self {
            Value::Number { number, .. } => Some(number),
            Value::Unknown | Value::Text(_) => None,
        }
    }
}

impl<T: Unit> From<Known<T>> for Value<'_> {
    fn from(figure: Known<T>) -> Self {
        figure.map_or(Value::Unknown, |figure| Value::Number { number: figure.get(), estimated: figure.estimated })
    }
}
