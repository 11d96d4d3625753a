//! What every built-in table must keep to.

use super::built_in;
use crate::platform::catalog::{BUILT_IN, leading_parts};

#[test]
fn parts_come_before_the_recipes() {
    for ((name, table), (_, text)) in built_in().zip(BUILT_IN) {
        assert_eq!(leading_parts(text).unwrap().len(), table.parts.len(), "{name}");
    }
}
