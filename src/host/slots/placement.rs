//! From labels to sockets and 64-bit channels. Labels that leave any doubt give none.

use super::Device;
use super::label::Label;
use crate::machine::{Tier, distinct};
use crate::units::SocketId;

/// More slots than this under one letter mean that the letter is no channel.
const MOST_SLOTS_A_CHANNEL: usize = 3;
const CHANNEL_BITS: u32 = 64;

pub(super) fn place(devices: &mut [Device], sockets: &[SocketId]) {
    let placed = sockets_of(devices, sockets);
    for (device, socket) in devices.iter_mut().zip(placed.into_iter().flatten()) {
        device.slot.socket = Some(socket);
    }
    for socket in distinct(devices.iter().filter_map(|device| device.slot.socket)) {
        let on_channels = |device: &&mut Device| {
            device.slot.socket == Some(socket) && device.slot.module.as_ref().is_none_or(|it| it.tier != Tier::Hbm)
        };
        let own: Vec<_> = devices.iter_mut().filter(on_channels).collect();
        let channels = channels_of(&own.iter().map(|device| &**device).collect::<Vec<_>>());
        for (device, channel) in own.into_iter().zip(channels.into_iter().flatten()) {
            device.slot.channel = Some(channel);
        }
    }
}

/// Every slot's value from its locator, or else every slot's from its bank: the two may count differently.
fn from_labels<T>(devices: &[&Device], read: impl Fn(Label) -> Option<T>) -> Option<Vec<T>> {
    let all = |text: fn(&Device) -> &str| devices.iter().map(|it| read(Label::parse(text(it)))).collect::<Option<_>>();
    all(|device| &device.slot.locator).or_else(|| all(|device| &device.slot.bank))
}

/// Each value's position among the different values.
fn positions<T: Ord>(values: &[T]) -> Vec<u32> {
    let different = distinct(values.iter());
    values.iter().map(|value| different.partition_point(|other| *other < value) as u32).collect()
}

fn how_many(positions: &[u32]) -> u32 {
    positions.iter().max().map_or(0, |last| last + 1)
}

fn sockets_of(devices: &[Device], sockets: &[SocketId]) -> Option<Vec<SocketId>> {
    let Some(numbers) = from_labels(&devices.iter().collect::<Vec<_>>(), |label| label.socket) else {
        return (sockets.len() == 1).then(|| vec![sockets[0]; devices.len()]);
    };
    let positions = positions(&numbers);
    let labelled = how_many(&positions);
    if labelled as usize == sockets.len() {
        return Some(positions.into_iter().map(|at| sockets[at as usize]).collect());
    }
    // The board has a socket that is vacant or offline.
    sockets.iter().all(|socket| socket.0 < labelled).then(|| positions.into_iter().map(SocketId).collect())
}

/// The channel of each slot of one socket.
fn channels_of(devices: &[&Device]) -> Option<Vec<u32>> {
    // Intel's clients have up to two controllers of 64 bits each, however the memory divides them.
    let controllers = from_labels(devices, |label| label.controller.filter(|_| label.socket.is_none()));
    if let Some(controllers) = controllers.map(|numbers| positions(&numbers)).filter(|all| how_many(all) <= 2) {
        return Some(controllers);
    }
    let channels = positions(&from_labels(devices, |label| Some((label.node, label.controller, label.channel?)))?);
    let slots_of = |channel| channels.iter().filter(|&other| other == channel).count();
    if channels.iter().any(|channel| slots_of(channel) > MOST_SLOTS_A_CHANNEL) {
        return None;
    }
    let soldered = |device: &&Device| device.slot.module.as_ref().is_some_and(|it| it.kind.starts_with("LPDDR"));
    if devices.iter().any(soldered) { join_narrow(devices, &channels) } else { Some(channels) }
}

/// LPDDR channels are 16 or 32 bits wide. Firmware often misstates that, so the bus must come to a usual width.
fn join_narrow(devices: &[&Device], channels: &[u32]) -> Option<Vec<u32>> {
    let fitted = devices.iter().filter(|device| device.slot.module.is_some());
    let [Some(bits @ (16 | 32 | 64))] = distinct(fitted.map(|device| device.data_bits))[..] else {
        return None;
    };
    let usual = matches!((how_many(channels) * bits, bits), (128, _) | (256, 32) | (64, 64));
    usual.then(|| channels.iter().map(|channel| channel * bits / CHANNEL_BITS).collect())
}
