//! Bytes by L3 domain, where resctrl is mounted already.

use std::collections::BTreeMap;
use std::time::Instant;

use super::{Collector, Feed, Health};
use crate::host::Root;
use crate::machine::{Machine, Tier};
use crate::sample::{Group, Place, Quantity, Readings, Series};

const MOUNT: &str = "sys/fs/resctrl";
const EVENT: &str = "mbm_total_bytes";

/// `None` unless it counts bandwidth, and every domain's socket can be told.
pub fn open(root: &Root, machine: &Machine) -> Option<Feed> {
    let mount = root.under(MOUNT);
    let (mut groups, mut domains) = (Vec::new(), Vec::new());
    for name in mount.names("mon_data") {
        let Some(cache) = name.strip_prefix("mon_L3_").and_then(|id| id.parse::<u32>().ok()) else { continue };
        mount.text(format!("mon_data/{name}/{EVENT}"))?;
        let sharing = machine.cpus.iter().find(|cpu| cpu.last_cache.is_some_and(|own| own.id == cache));
        let socket = sharing.or(machine.cpus.first().filter(|_| machine.sockets().len() == 1))?.socket;
        let series = vec![Series::new(Place::Memory(Some(socket), Tier::Dram), Quantity::TotalBytes, 1.0, EVENT)];
        groups.push(Group { unit: format!("resctrl {name}"), series, ..Group::default() });
        domains.push(Domain { name, last: BTreeMap::new(), total: 0 });
    }
    (!groups.is_empty()).then(|| Feed::new(groups, Resctrl { mount, domains, began: Instant::now() }))
}

struct Resctrl {
    mount: Root,
    domains: Vec<Domain>,
    began: Instant,
}

/// Control groups come and go, so their changes are added up and not their counts.
struct Domain {
    name: String,
    last: BTreeMap<String, u64>,
    total: u64,
}

impl Collector for Resctrl {
    fn collect(&mut self, readings: &mut Readings) -> Result<Health, String> {
        // The top folder is the default group. Each group's count includes its monitoring groups.
        let mut owners = self.mount.names("");
        owners.retain(|name| self.mount.path(name).join("mon_data").is_dir());
        owners.push(".".into());
        for domain in &mut self.domains {
            match domain.advance(&self.mount, &owners) {
                Some(total) => readings.push_continuous(self.began.elapsed(), &[total]),
                None => readings.push_missing(1),
            }
        }
        Ok(Health::Sound)
    }
}

impl Domain {
    /// `None` if a group that counts reads `Unavailable` or `Error`, or has started again.
    fn advance(&mut self, mount: &Root, owners: &[String]) -> Option<u64> {
        let count =
            |owner: &String| Some((owner.clone(), mount.number(format!("{owner}/mon_data/{}/{EVENT}", self.name))?));
        let now: BTreeMap<_, u64> = owners.iter().filter_map(count).collect();
        let changes = self.last.iter().filter(|(owner, _)| owners.contains(owner));
        let change: Option<u64> = changes.map(|(owner, last)| now.get(owner)?.checked_sub(*last)).sum();
        self.last = now;
        self.total = self.total.wrapping_add(change?);
        self.last.contains_key(".").then_some(self.total)
    }
}
