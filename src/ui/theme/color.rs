//! Reads a colour, and finds the nearest that a poorer terminal has.

use ratatui::style::Color::{self, Indexed, Reset, Rgb};

/// In the order of their codes. The bright ones follow.
const NAMES: [&str; 8] = ["black", "red", "green", "yellow", "blue", "magenta", "cyan", "white"];
/// The codes of the basic greys, from black to white.
const GREYS: [u8; 4] = [0, 8, 7, 15];

/// `#5fafff`, `75`, `bright-blue` or `default`.
pub fn parse(text: &str) -> Result<Color, String> {
    let name = text.trim().to_lowercase().replace([' ', '_'], "-");
    let (plain, offset) = name.strip_prefix("bright-").map_or((name.as_str(), 0), |plain| (plain, NAMES.len()));
    match NAMES.iter().position(|known| *known == plain) {
        Some(code) => Ok(Indexed((code + offset) as u8)),
        None if name == "default" => Ok(Reset),
        None => name.parse().map_err(|_| {
            format!(
                "'{text}' is no colour: write \"#5fafff\", a number up to 255, \"default\", or a name such as \"bright-blue\""
            )
        }),
    }
}

/// xterm's value for one of the colours from 16 up.
fn rgb_of(index: u8) -> [u8; 3] {
    const CUBE: [u8; 6] = [0, 95, 135, 175, 215, 255];
    match index.checked_sub(232) {
        Some(grey) => [8 + 10 * grey; 3],
        None => [36, 6, 1].map(|step| CUBE[usize::from((index - 16) / step % 6)]),
    }
}

pub fn to_256(color: Color) -> Color {
    let Rgb(red, green, blue) = color else { return color };
    let distance = |index: &u8| -> u32 {
        rgb_of(*index).into_iter().zip([red, green, blue]).map(|(a, b)| u32::from(a.abs_diff(b)).pow(2)).sum()
    };
    (16..=u8::MAX).min_by_key(distance).map_or(color, Indexed)
}

/// By hue, because by distance every soft colour is nearest to grey.
pub fn to_16(color: Color) -> Color {
    let parts = match color {
        Rgb(red, green, blue) => [red, green, blue],
        Indexed(index @ 16..) => rgb_of(index),
        basic => return basic,
    };
    let (low, high) = parts.into_iter().fold((u8::MAX, 0), |(low, high), part| (low.min(part), high.max(part)));
    if high - low < 48 {
        return Indexed(GREYS[usize::from(high / 64)]);
    }
    let hue: u8 = parts.iter().enumerate().map(|(bit, part)| u8::from(*part > low.midpoint(high)) << bit).sum();
    Indexed(hue + if high > 220 { NAMES.len() as u8 } else { 0 })
}
