//! How much memory and CPU time this process may still take.

use std::path::Path;

use crate::host::Root;
use crate::machine::Machine;
use crate::units::{Bytes, NodeId};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Limits {
    pub memory: Vec<Room>,
    /// The cgroups' quota, in whole CPUs' worth of time.
    pub cpus: Option<f64>,
}

/// Memory that can be had without swapping or a kill.
#[derive(Clone, Debug, PartialEq)]
pub struct Room {
    pub bytes: Bytes,
    /// `None` if it holds for all nodes together.
    pub node: Option<NodeId>,
    /// What sets it, as the subject of a sentence.
    pub bound: String,
}

impl Limits {
    pub fn read(root: &Root, machine: &Machine) -> Self {
        let available = field(&root.text("proc/meminfo").unwrap_or_default(), "MemAvailable:").map(|kib| Room {
            bytes: Bytes(kib * 1024.0),
            node: None,
            bound: "the available memory".to_owned(),
        });
        // With one node, the kernel's own estimate above is the better one.
        let nodes =
            machine.nodes.iter().filter(|_| machine.nodes.len() > 1).filter_map(|node| node_room(root, node.id));
        let groups = cgroups(root, "memory");
        Self {
            memory: available.into_iter().chain(nodes).chain(groups.iter().filter_map(cgroup_room)).collect(),
            cpus: cgroups(root, "cpu").iter().filter_map(cpu_quota).reduce(f64::min),
        }
    }
}

/// The number after the word `name`.
fn field(text: &str, name: &str) -> Option<f64> {
    text.split_whitespace().skip_while(|word| *word != name).nth(1)?.parse().ok()
}

fn node_room(root: &Root, node: NodeId) -> Option<Room> {
    let text = root.text(format!("sys/devices/system/node/node{node}/meminfo"))?;
    let cached: f64 = ["Active(file):", "Inactive(file):"].iter().filter_map(|name| field(&text, name)).sum();
    let bytes = Bytes((field(&text, "MemFree:")? + cached) * 1024.0);
    Some(Room { bytes, node: Some(node), bound: format!("the free memory of node {node}") })
}

fn cgroup_room(group: &Root) -> Option<Room> {
    let limits = ["memory.max", "memory.high", "memory.limit_in_bytes"];
    let limit = limits.iter().filter_map(|file| group.number(file)).reduce(f64::min)?;
    let used = group.number("memory.current").or_else(|| group.number("memory.usage_in_bytes")).unwrap_or(0.0);
    let stat = group.text("memory.stat").unwrap_or_default();
    // Version 1 counts descendants only in its `total_` lines.
    let amount = |name: &str| field(&stat, &format!("total_{name}")).or_else(|| field(&stat, name)).unwrap_or(0.0);
    let droppable = amount("active_file") + amount("inactive_file") - amount("file_dirty") - amount("dirty");
    let bytes = Bytes((limit - used + droppable.max(0.0)).clamp(0.0, limit.max(0.0)));
    Some(Room { bytes, node: None, bound: format!("the cgroup's memory limit of {}", Bytes(limit)) })
}

fn cpu_quota(group: &Root) -> Option<f64> {
    let (quota, period): (f64, f64) = match group.text("cpu.max") {
        Some(text) => text.split_once(' ').and_then(|(quota, period)| quota.parse().ok().zip(period.parse().ok()))?,
        None => group.number("cpu.cfs_quota_us").zip(group.number("cpu.cfs_period_us"))?,
    };
    (quota > 0.0 && period > 0.0).then(|| quota / period)
}

/// The folders of this process's cgroup and its visible ancestors, in each hierarchy that may have the controller.
fn cgroups(root: &Root, controller: &str) -> Vec<Root> {
    let memberships = root.text("proc/self/cgroup").unwrap_or_default();
    let names = |list: &str| list.split(',').any(|name| name == controller);
    let own_path = |unified: bool| {
        let mut entries = memberships.lines().filter_map(|line| line.split_once(':')?.1.split_once(':'));
        entries.find(|(list, _)| if unified { list.is_empty() } else { names(list) }).map(|(_, path)| Path::new(path))
    };
    let folders = |mount: &str| {
        let (place, kind) = mount.split_once(" - ")?;
        let own = match kind.split(' ').collect::<Vec<_>>()[..] {
            ["cgroup2", ..] => own_path(true)?,
            ["cgroup", _, options] if names(options) => own_path(false)?,
            _ => return None,
        };
        // A container sees only its own part of the tree.
        let mut fields = place.split(' ').skip(3);
        let (top, mount_point) = (fields.next()?, root.under(fields.next()?.trim_start_matches('/')));
        let below = own.strip_prefix(top).unwrap_or(Path::new(""));
        Some(below.ancestors().map(|folder| mount_point.under(folder)).collect::<Vec<_>>())
    };
    root.text("proc/self/mountinfo").unwrap_or_default().lines().filter_map(folders).flatten().collect()
}

#[cfg(test)]
mod tests;
