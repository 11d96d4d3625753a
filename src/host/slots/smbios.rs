//! Slots from the firmware's own table (SMBIOS type 17), which only root can read.

use smbioslib::{MemorySize, MemorySizeExtended, MemorySpeed, MemorySpeedExtended, SMBiosData, SMBiosMemoryDevice};

use super::{Device, kind_name, tier};
use crate::machine::{Module, Slot};
use crate::units::{Bytes, MegaTransfers};

const KIBIBYTE: f64 = 1024.0;
const MEBIBYTE: f64 = KIBIBYTE * KIBIBYTE;

pub(super) fn devices(table: Vec<u8>) -> Vec<Device> {
    let table = SMBiosData::from_vec_and_version(table, None);
    table.defined_struct_iter().filter_map(|entry| device(&entry)).collect()
}

fn device(entry: &SMBiosMemoryDevice) -> Option<Device> {
    let kind = format!("{:?}", entry.memory_type()?.value);
    let module = Module {
        tier: tier(&kind, entry.type_detail().is_some_and(|detail| detail.non_volatile()))?,
        kind: kind_name(&kind),
        size: size(entry),
        speed: speed(entry.configured_memory_speed(), entry.extended_configured_memory_speed())
            .or_else(|| speed(entry.speed(), entry.extended_speed())),
        ranks: entry.attributes().map(|bits| u32::from(bits & 0xf)).filter(|&ranks| ranks > 0),
    };
    let label = |text: smbioslib::SMBiosString| text.to_utf8_lossy().unwrap_or_default().trim().to_owned();
    let slot = Slot {
        locator: label(entry.device_locator()),
        bank: label(entry.bank_locator()),
        module: (entry.size()? != MemorySize::NotInstalled).then_some(module),
        ..Slot::default()
    };
    Some(Device { slot, data_bits: entry.data_width().filter(|&bits| bits != u16::MAX).map(u32::from) })
}

fn size(entry: &SMBiosMemoryDevice) -> Option<Bytes> {
    match (entry.size()?, entry.extended_size()) {
        (MemorySize::Kilobytes(count), _) => Some(Bytes(f64::from(count) * KIBIBYTE)),
        (MemorySize::Megabytes(count), _) => Some(Bytes(f64::from(count) * MEBIBYTE)),
        (MemorySize::SeeExtendedSize, Some(MemorySizeExtended::Megabytes(count))) => {
            Some(Bytes(f64::from(count) * MEBIBYTE))
        }
        _ => None,
    }
}

fn speed(short: Option<MemorySpeed>, extended: Option<MemorySpeedExtended>) -> Option<MegaTransfers> {
    match (short?, extended) {
        (MemorySpeed::MTs(speed), _) => Some(MegaTransfers(speed.into())),
        (MemorySpeed::SeeExtendedSpeed, Some(MemorySpeedExtended::MTs(speed))) => Some(MegaTransfers(speed.into())),
        _ => None,
    }
}
