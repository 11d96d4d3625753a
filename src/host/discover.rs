//! Finds out what the machine is made of.

use super::Root;
use crate::machine::Machine;

/// Never fails: what cannot be read is named in [`Machine::lacks`].
pub fn discover(_root: &Root) -> Machine {
    todo!()
}
