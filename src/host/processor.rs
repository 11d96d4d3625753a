//! The processor's identity, from `/proc/cpuinfo`.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader};

use super::Root;
use crate::machine::{Machine, Processor};

/// Arm's `/proc/cpuinfo` gives numbers only: implementer, part, and the name they stand for.
const ARM_PARTS: [(&str, &str, &str); 7] = [
    ("0x41", "0xd0c", "Arm Neoverse N1"),
    ("0x41", "0xd40", "Arm Neoverse V1"),
    ("0x41", "0xd49", "Arm Neoverse N2"),
    ("0x41", "0xd4f", "Arm Neoverse V2"),
    ("0x46", "0x001", "Fujitsu A64FX"),
    ("0x48", "0xd01", "HiSilicon Kunpeng 920"),
    ("0xc0", "0xac3", "AmpereOne"),
];

pub(super) fn describe(root: &Root, machine: &mut Machine) {
    let fields = first_entry(root);
    if fields.is_empty() {
        machine.lacks.push("The processor is unknown, as /proc/cpuinfo cannot be read. Mount /proc.".to_owned());
    }
    let text = |key: &str| fields.get(key).map(String::as_str);
    let number = |key| text(key).and_then(|value| value.parse().ok()).unwrap_or(0);
    let arm_name = || Some(arm_name(text("CPU implementer")?, text("CPU part")?));
    let name = text("model name").or(text("cpu")).map(|name| name.split_whitespace().collect::<Vec<_>>().join(" "));
    machine.processor = Processor {
        vendor: text("vendor_id").unwrap_or_default().to_owned(),
        family: number("cpu family"),
        model: number("model"),
        stepping: number("stepping"),
        name: arm_name().or(name).unwrap_or_else(|| "unknown processor".to_owned()),
        hypervisor: text("flags").is_some_and(|flags| flags.split(' ').any(|flag| flag == "hypervisor")),
        smt: false,
    };
}

/// The kernel writes each CPU's entry on demand, so stopping at the first saves time on a large machine.
fn first_entry(root: &Root) -> HashMap<String, String> {
    let Ok(file) = File::open(root.path("proc/cpuinfo")) else { return HashMap::new() };
    let lines = BufReader::with_capacity(512, file).lines().map_while(Result::ok);
    let field = |line: String| line.split_once(':').map(|(key, value)| (key.trim().into(), value.trim().into()));
    lines.take_while(|line| !line.trim().is_empty()).filter_map(field).collect()
}

fn arm_name(implementer: &str, part: &str) -> String {
    match ARM_PARTS.iter().find(|known| (known.0, known.1) == (implementer, part)) {
        Some((.., name)) => (*name).to_owned(),
        None => format!("Arm part {part} by implementer {implementer}"),
    }
}
