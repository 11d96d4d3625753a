//! What the terminal can show, by the environment. A variable that is not set is empty.

use super::ColorDepth;

/// Terminals that all have true colour, and say so by name where ssh has dropped `COLORTERM`.
const TRUECOLOR_TERMS: [&str; 6] = ["direct", "kitty", "alacritty", "ghostty", "wezterm", "foot"];

pub fn depth(variable: impl Fn(&str) -> String) -> ColorDepth {
    let term = variable("TERM");
    if !variable("NO_COLOR").is_empty() || term == "dumb" || term.starts_with("vt1") || term.starts_with("vt2") {
        return ColorDepth::None;
    }
    // GNU screen and the console inherit COLORTERM from a better terminal, and garble 24-bit codes.
    let garbles = term.starts_with("screen") || term == "linux";
    let claims = matches!(variable("COLORTERM").as_str(), "truecolor" | "24bit")
        || TRUECOLOR_TERMS.iter().any(|name| term.contains(name));
    if claims && !garbles {
        ColorDepth::Truecolor
    } else if term.contains("256") {
        ColorDepth::Indexed
    } else {
        ColorDepth::Sixteen
    }
}

pub fn draws_unicode(variable: impl Fn(&str) -> String) -> bool {
    let locale = ["LC_ALL", "LC_CTYPE", "LANG"].into_iter().map(&variable).find(|locale| !locale.is_empty());
    // The console's font has no braille, whatever the locale.
    variable("TERM") != "linux" && locale.is_some_and(|locale| locale.to_lowercase().replace('-', "").contains("utf8"))
}
