//! Who ran, and what they fetched from memory, over one window of time.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::units::{NodeId, Pid};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ProcessSample {
    /// The time that the counts below cover.
    pub window: Duration,
    /// What all tasks together fetched, the unlisted ones too. `None` without a core PMU.
    pub fill_bytes: Option<u64>,
    /// The top users only.
    pub processes: Vec<ProcessUse>,
    pub cgroups: Vec<CgroupUse>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ProcessUse {
    pub pid: Pid,
    pub name: String,
    pub cgroup: Option<String>,
    pub usage: Usage,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct CgroupUse {
    pub path: String,
    pub processes: u32,
    pub usage: Usage,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Usage {
    /// From sampled misses or fills.
    pub fill_bytes: Option<u64>,
    pub cpu_ms: Option<u64>,
    pub faults: Option<u64>,
    pub resident_bytes: Option<u64>,
    /// Empty where it is not known.
    pub resident_by_node: Vec<(NodeId, u64)>,
}
