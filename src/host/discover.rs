//! Finds out what the machine is made of.

use jiff::Timestamp;
use jiff::tz::TimeZone;

use super::{Root, nodes, processor, slots, topology};
use crate::machine::Machine;

/// Never fails: what cannot be read is named in [`Machine::lacks`].
pub fn discover(root: &Root) -> Machine {
    let zone = TimeZone::system();
    let names = rustix::system::uname();
    let mut machine = Machine {
        host: Some(names.nodename().to_string_lossy().into_owned()),
        kernel: Some(names.release().to_string_lossy().into_owned()),
        time_zone: zone.iana_name().map(str::to_owned),
        utc_offset_seconds: zone.to_offset(Timestamp::now()).seconds(),
        ..Machine::default()
    };
    processor::describe(root, &mut machine);
    topology::describe(root, &mut machine);
    nodes::describe(root, &mut machine);
    slots::describe(root, &mut machine);
    machine
}

#[cfg(test)]
mod tests;
