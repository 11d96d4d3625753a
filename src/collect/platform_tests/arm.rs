//! Arm servers, which are known by their PMUs alone.

use super::{Computer, channel_pmus, dram, gap, terms};
use crate::machine::{Processor, Tier};
use crate::sample::Quantity::{ReadBytes, TotalBytes, WriteBytes};
use crate::sample::{Metric, Mode, Place, Source};
use crate::units::{ChannelId, SocketId};

const MESH: &[&str] = &["hnf_mc_reqs", "hnf_mc_retries"];

fn arm() -> Computer {
    Computer::new(Processor::default())
}

#[test]
fn a_mesh_counts_its_requests_less_their_retries() {
    let layout = arm().pmu("arm_cmn_0", "0", MESH, &[]).plan(Mode::Default);
    let total = terms(&layout, Place::Memory(None, Tier::Dram), TotalBytes);
    assert_eq!(total, [("hnf_mc_reqs", 64.0), ("hnf_mc_retries", -64.0)]);
    assert!(gap(&layout, Metric::DramWrites).contains("together"));
}

#[test]
fn an_altras_controllers_are_preferred_to_its_mesh() {
    let altra = arm();
    altra.pmu("arm_cmn_0", "0", MESH, &[]);
    for name in ["arm_dmc620_10008c400", "arm_dmc620_10008c000", "arm_dmc620_10008d000"] {
        altra.pmu(name, "0", &["clkdiv2_rdwr"], &[]);
    }
    let layout = altra.plan(Mode::Default);
    assert_eq!(channel_pmus(&layout), ["arm_dmc620_10008c000", "arm_dmc620_10008c400", "arm_dmc620_10008d000"]);
    assert!(layout.groups.iter().all(|group| group.unit != "arm_cmn_0"));
}

#[test]
fn a_yitians_subchannels_pair_up_and_its_events_are_never_grouped() {
    let yitian = arm();
    for address in ["21000", "21080", "40021000", "40021080"] {
        yitian.pmu(&format!("ali_drw_{address}"), "0", &["hif_rd", "hif_wr", "hif_rmw"], &[]);
    }
    let layout = yitian.plan(Mode::Basic);
    assert_eq!(channel_pmus(&layout), ["ali_drw_21000", "ali_drw_40021000"]);
    let writes = terms(&layout, Place::Channel(None, Tier::Dram, ChannelId(1)), WriteBytes);
    assert_eq!(writes, [("hif_wr", 64.0), ("hif_rmw", 64.0)].repeat(2));
    assert!(layout.groups.iter().all(|group| group.series.len() == 1));
}

#[test]
fn graces_socket_is_in_the_pmus_name() {
    let aliases = ["cmem_rd_data", "cmem_wr_total_bytes"];
    let layout = arm().pmu("nvidia_scf_pmu_1", "0", &aliases, &[]).plan(Mode::Basic);
    let place = Place::Memory(Some(SocketId(1)), Tier::Dram);
    assert_eq!(terms(&layout, place, ReadBytes), [("cmem_rd_data", 32.0)]);
    assert_eq!(terms(&layout, place, WriteBytes), [("cmem_wr_total_bytes", 1.0)]);
}

#[test]
fn a_kunpengs_dies_share_their_socket() {
    let kunpeng = arm();
    for (die, cpu) in [(1, "0"), (3, "1"), (5, "2"), (7, "3")] {
        kunpeng.pmu(&format!("hisi_sccl{die}_ddrc0"), cpu, &["flux_rd", "flux_wr"], &[]);
    }
    let layout = kunpeng.plan(Mode::Basic);
    assert_eq!(channel_pmus(&layout), ["hisi_sccl1_ddrc0", "hisi_sccl3_ddrc0"]);
    let last = Place::Channel(Some(SocketId(1)), Tier::Dram, ChannelId(1));
    assert_eq!(terms(&layout, last, ReadBytes), [("flux_rd", 32.0)]);
}

#[test]
fn a_guest_gets_an_estimate_only_if_its_cores_count_misses() {
    let plan = |aliases| arm().pmu("armv8_pmuv3_0", "", aliases, &[("cpus", "0-3")]).plan(Mode::Default);
    assert_eq!(dram(&plan(&["cpu_cycles", "ll_cache_miss_rd"]))[0].source, Source::Cores);
    assert!(plan(&["cpu_cycles"]).memories.is_empty());
}
