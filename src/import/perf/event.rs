//! What perf's event names count. Names come in lower case.

use super::arm;
use super::meaning::{Family, Meaning, Part};
use crate::import::GivenEvent;
use crate::import::number::is_whole;
use crate::machine::Tier;
use crate::sample::Quantity::{self, *};

/// The PMU, which may be empty, and the name or the terms.
/// Takes `name`, `name [pmu]`, `pmu/name/` and `pmu/term=1,term=2/`, with any modifiers.
fn pmu_and_name(event: &str) -> Option<(&str, &str)> {
    let (pmu, name) = match (event.split_once(" ["), event.split_once('/')) {
        (Some((name, pmu)), _) => (pmu.strip_suffix(']')?, name.split('/').nth(1).unwrap_or(name)),
        (_, Some((pmu, rest))) => (pmu, rest.split_once('/')?.0),
        _ => ("", event),
    };
    // Some releases print the PMU's name again, as the first term.
    let name = name.split_once(',').filter(|(first, _)| pmu.starts_with(first)).map_or(name, |(_, rest)| rest);
    Some((pmu, name.split(':').next()?))
}

impl Meaning {
    pub fn of(event: &str) -> Option<Self> {
        let (pmu, name) = pmu_and_name(event)?;
        if let Some(meaning) = arm::meaning(pmu, name) {
            return Some(meaning);
        }
        let (kind, unit) = numbered(pmu, "_").map_or((pmu, None), |(kind, unit)| (kind, Some(unit.into())));
        let kind = kind.strip_prefix("uncore_").unwrap_or(kind);
        let meaning = if name.contains('=') { raw(kind, name) } else { named(kind, name) }?;
        let in_hbm = matches!(kind, "hbm" | "mchbm" | "type_14") || name.starts_with("unc_mchbm");
        let meaning = Self { unit: meaning.unit.or(unit), ..meaning };
        // An HBM command moves half a line.
        let of_hbm = Self { tier: Some(Tier::Hbm), per_count: 32, ..meaning };
        Some(if in_hbm && meaning.tier.is_some() { of_hbm } else { meaning })
    }

    /// The meaning that the user gave the event. Events with the same direction are parts of one sum.
    pub fn given(event: &str, all: &[GivenEvent]) -> Option<Self> {
        let given = all.iter().find(|given| is_named(event, given))?;
        let pmu = pmu_and_name(event).map_or("", |(pmu, _)| pmu);
        let alike = || all.iter().filter(|other| other.quantity == given.quantity);
        let part = Part { index: alike().position(|other| other == given)?, of: alike().count() };
        // A name with the PMU in it stands for that PMU alone, and any other for each PMU that has it.
        let unit = (!pmu.is_empty() && !given.name.starts_with(pmu)).then(|| crc32fast::hash(pmu.as_bytes()).into());
        Some(Self { unit, part, per_count: given.bytes_per_count, ..Self::dram(Family::Given, given.quantity) })
    }
}

/// Whether the user means this event, by its name with or without its PMU.
pub fn is_named(event: &str, given: &GivenEvent) -> bool {
    event.split(" [").next() == Some(&given.name) || pmu_and_name(event).is_some_and(|(_, name)| name == given.name)
}

/// The text before `mark`, and the number after it.
fn numbered<'a>(text: &'a str, mark: &str) -> Option<(&'a str, u32)> {
    let (stem, number) = text.rsplit_once(mark).filter(|(_, number)| is_whole(number))?;
    Some((stem, number.parse().ok()?))
}

fn direction(word: &str) -> Option<Quantity> {
    match word {
        "rd" | "read" | "reads" | "rdcas_count" | "rpq" => Some(ReadBytes),
        "wr" | "write" | "writes" | "wrcas_count" | "wpq" => Some(WriteBytes),
        "all" | "total" | "total_reqcount" => Some(TotalBytes),
        _ => None,
    }
}

fn named(pmu: &str, name: &str) -> Option<Meaning> {
    let between = |prefix, suffix| direction(name.strip_prefix(prefix)?.strip_suffix(suffix)?);
    let traffic = [
        ("umc_cas_cmd.", "", Tier::Dram, Family::Umc),
        ("llc_misses.mem_", "", Tier::Dram, Family::Named),
        ("unc_m_pmm_", "_inserts", Tier::Pmm, Family::Named),
        ("unc_m_pmm_bandwidth.", "", Tier::Pmm, Family::Named),
        ("unc_e_", "_inserts", Tier::Hbm, Family::Mcdram),
        ("unc_b2cmi_imc_", ".all", Tier::Dram, Family::Bridges),
        ("unc_mc_", "_freerun", Tier::Dram, Family::Client),
        ("data_", "", Tier::Dram, Family::Client),
        ("ddrt_", "", Tier::Pmm, Family::Controllers),
    ];
    let listed = traffic.into_iter().find_map(|(prefix, suffix, tier, family)| {
        Some(Meaning::traffic(tier, family, between(prefix, suffix)?)).filter(|_| {
            // perf's own total for PMM is a metric on the count of reads.
            name != "unc_m_pmm_bandwidth.total" && (prefix != "data_" || pmu.is_empty() || pmu.starts_with("imc"))
        })
    });
    let of_controller = |unit| Some(Meaning::dram(Family::Client, between(unit, "_freerun")?));
    listed
        .or_else(|| Some(of_controller("unc_mc0_")?.unit(0)))
        .or_else(|| Some(of_controller("unc_mc1_")?.unit(1)))
        .or_else(|| Some(Meaning::dram(Family::Controllers, direction(name).filter(|_| pmu.starts_with("imc"))?)))
        .or_else(|| commands(name))
        .or_else(|| fabric(name))
        .or_else(|| not_traffic(name))
}

/// `cas_count_read`, `cas_count_read_sch0`, `unc_m_cas_count.rd`, `unc_m_cas_count_sch1.wr` and their like.
fn commands(name: &str) -> Option<Meaning> {
    let name = ["unc_m_", "unc_mchbm_"].iter().find_map(|unit| name.strip_prefix(unit)).unwrap_or(name);
    let rest = name.strip_prefix("cas_count")?;
    let halves = [("_sch0", Part::FIRST), ("_sch1", Part::SECOND)];
    let (mark, part) = halves.into_iter().find(|(mark, _)| rest.contains(mark)).unwrap_or(("", Part::WHOLE));
    let quantity = direction(rest.replace(mark, "").strip_prefix(['.', '_'])?)?;
    Some(Meaning::dram(Family::Named, quantity).part(part))
}

fn fabric(name: &str) -> Option<Meaning> {
    if let Some(("dram_channel_data_controller", channel)) = numbered(name, "_") {
        return Some(Meaning::dram(Family::Fabric, TotalBytes).unit(channel));
    }
    let (stem, channel) = numbered(name, "_data_beats_cs").or_else(|| numbered(name, "_data_beats_dram_"))?;
    let (origin, word) = stem.split_once("_processor_").or_else(|| stem.split_once("_socket_"))?;
    let (family, part) = match origin {
        "local_or_remote" => (Family::Fabric, Part::WHOLE),
        "local" => (Family::FabricByOrigin, Part::FIRST),
        "remote" => (Family::FabricByOrigin, Part::SECOND),
        _ => return None,
    };
    Some(Meaning::dram(family, direction(word)?).unit(channel).part(part))
}

fn not_traffic(name: &str) -> Option<Meaning> {
    let tag_check = name.strip_prefix("unc_m_tagchk").or_else(|| name.strip_prefix("unc_mchbm_tagchk"));
    Some(match tag_check.unwrap_or(name) {
        "energy-ram" => Meaning::other(DramJoules, 1),
        "energy-pkg" => Meaning::other(PackageJoules, 1),
        "ia_requests" => Meaning::other(CoreRequests, 64),
        "gt_requests" => Meaning::other(GraphicsRequests, 64),
        "io_requests" => Meaning::other(IoRequests, 64),
        ".hit" => Meaning::other(NearHits, 1),
        ".miss_clean" => Meaning::other(NearMisses, 1).part(Part::FIRST),
        ".miss_dirty" => Meaning::other(NearMisses, 1).part(Part::SECOND),
        _ => return None,
    })
}

fn raw(pmu: &str, terms: &str) -> Option<Meaning> {
    let (mut event, mut mask) = (None, 0);
    for term in terms.split(',') {
        let (key, value) = term.split_once('=')?;
        let value = value.strip_prefix("0x").map_or_else(|| value.parse(), |hex| u32::from_str_radix(hex, 16)).ok()?;
        match key {
            "event" => event = Some(value),
            "umask" | "rdwrmask" => mask = value,
            // A threshold or an edge makes it count something else.
            _ if value != 0 => return None,
            _ => {}
        }
    }
    match pmu {
        "imc" | "type_6" | "hbm" | "type_14" => raw_intel(event?, mask),
        "amd_umc" if event? == 0x0a => {
            Some(Meaning::dram(Family::Umc, *[TotalBytes, ReadBytes, WriteBytes].get(mask as usize)?))
        }
        "b2cmi" if (event, mask) == (Some(0x24), 0x104) => Some(Meaning::dram(Family::Bridges, ReadBytes)),
        "b2cmi" if (event, mask) == (Some(0x25), 0x110) => Some(Meaning::dram(Family::Bridges, WriteBytes)),
        "edc_eclk" if mask == 1 => {
            let quantity = *[ReadBytes, WriteBytes].get((event? as usize).checked_sub(1)?)?;
            Some(Meaning::traffic(Tier::Hbm, Family::Mcdram, quantity))
        }
        "amd_df" => raw_fabric(event?, mask),
        _ => None,
    }
}

fn raw_intel(event: u32, umask: u32) -> Option<Meaning> {
    let subchannel = if event == 0x05 { Part::FIRST } else { Part::SECOND };
    Some(match (event, umask) {
        (0x04, 0x03) => Meaning::dram(Family::RawToCascadeLake, ReadBytes),
        (0x04, 0x0c) => Meaning::dram(Family::RawToCascadeLake, WriteBytes),
        (0x04, 0x0f) => Meaning::dram(Family::RawIceLake, ReadBytes),
        (0x04, 0x30) => Meaning::dram(Family::RawIceLake, WriteBytes),
        (0x05 | 0x06, 0xcf) => Meaning::dram(Family::RawFromSapphireRapids, ReadBytes).part(subchannel),
        (0x05 | 0x06, 0xf0) => Meaning::dram(Family::RawFromSapphireRapids, WriteBytes).part(subchannel),
        (0xe3, 0) => Meaning::traffic(Tier::Pmm, Family::Named, ReadBytes),
        (0xe7, 0) => Meaning::traffic(Tier::Pmm, Family::Named, WriteBytes),
        _ => return None,
    })
}

/// The low six bits of the event say what is counted, and the rest on which channel.
fn raw_fabric(event: u32, umask: u32) -> Option<Meaning> {
    let quantity = if umask & 1 == 0 { ReadBytes } else { WriteBytes };
    let meaning = match (event & 0x3f, umask & !1, event >> 6) {
        (0x07, 0x38, ..8) => Meaning::dram(Family::Fabric, TotalBytes),
        (0x1f, 0xffe, ..12) => Meaning::dram(Family::Fabric, quantity),
        (0x1f, 0x7fe, ..12) => Meaning::dram(Family::FabricByOrigin, quantity).part(Part::FIRST),
        (0x1f, 0xbfe, ..12) => Meaning::dram(Family::FabricByOrigin, quantity).part(Part::SECOND),
        _ => return None,
    };
    Some(meaning.unit(event >> 6))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::platform::{Event, Role, tests::built_in};

    fn check(pmu: &str, event: &Event, role: Role) {
        let tier = event.tier.unwrap_or(role.tier());
        let expected = (event.counts, Some(tier), event.scale.unwrap_or(64.0));
        let read = |name: &str| {
            let meaning = Meaning::of(&format!("{pmu}/{name}/").to_lowercase())?;
            Some((meaning.quantity, meaning.tier, f64::from(meaning.per_count)))
        };
        assert_eq!(read(&event.name), Some(expected), "{pmu}/{}/", event.name);
        // Xeon Phi's codes for DRAM mean other things on other Xeons, and a log does not name its processor.
        let is_phi_code = event.on.starts_with("event=0x03,");
        assert_eq!(read(&event.on), (!is_phi_code).then_some(expected), "{pmu}/{}/", event.on);
    }

    #[test]
    fn every_bandwidth_event_of_the_tables_is_known() {
        let mut checked = 0;
        // A log is read for the memory controllers alone.
        for recipe in built_in().flat_map(|(_, table)| table.recipes).filter(|recipe| recipe.role != Role::Cxl) {
            for unit in &recipe.units {
                let events = unit.groups.iter().flat_map(|group| &group.events);
                for event in events.filter(|event| event.counts.is_bandwidth()) {
                    unit.pmu
                        .iter()
                        .for_each(|pmu| check(&pmu.0.replace("{}", "0").replace("{x}", "1c"), event, recipe.role));
                    checked += 1;
                }
            }
        }
        assert!(checked > 100, "{checked}");
    }
}
