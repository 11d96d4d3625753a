//! Turns the cells that changed into as few ANSI escape codes as it can. crossterm is not used for this, as it
//! writes the 16 basic colours as 256-colour codes, which a 16-colour terminal does not know.

use std::fmt::Write;

use ratatui::buffer::{Buffer, Cell};
use ratatui::layout::Rect;
use ratatui::style::{Color, Modifier};
use unicode_width::{UnicodeWidthChar, UnicodeWidthStr};

const MODIFIERS: [(Modifier, u8); 5] = [
    (Modifier::BOLD, 1),
    (Modifier::DIM, 2),
    (Modifier::ITALIC, 3),
    (Modifier::UNDERLINED, 4),
    (Modifier::REVERSED, 7),
];

const FOREGROUND: u8 = 30;
const BACKGROUND: u8 = 40;
const ERASE_TWO: &str = "\x1b[2X";

#[derive(Clone, Copy, Default, PartialEq)]
struct Attributes {
    foreground: Color,
    background: Color,
    modifier: Modifier,
}

/// What a cell of the terminal holds.
#[derive(Clone, Copy, PartialEq)]
struct Glyph {
    /// `None` for several characters, or for the right half of a wide one. Such a cell is never taken to be up to date.
    symbol: Option<char>,
    attributes: Attributes,
}

impl Glyph {
    fn of(cell: &Cell) -> Self {
        let mut chars = cell.symbol().chars();
        Self { symbol: chars.next().filter(|_| chars.as_str().is_empty()), attributes: Attributes::of(cell) }
    }
}

/// What the terminal shows. It takes a third of the memory of a second [`Buffer`], and of the time to compare.
pub struct Shown {
    pub area: Rect,
    glyphs: Vec<Glyph>,
}

impl Shown {
    pub fn blank(area: Rect) -> Self {
        Self {
            area,
            glyphs: vec![Glyph { symbol: Some(' '), attributes: Attributes::default() }; area.area() as usize],
        }
    }

    /// The output that makes the terminal show `next`, which has the same area and is left empty. The output starts and
    /// ends with the default attributes.
    pub fn update(&mut self, next: &mut Buffer) -> String {
        let (mut pen, width) = (Pen::default(), usize::from(self.area.width).max(1));
        for (y, (glyphs, cells)) in self.glyphs.chunks_mut(width).zip(next.content.chunks_mut(width)).enumerate() {
            let mut hidden_until = 0;
            for (x, (shown, cell)) in glyphs.iter_mut().zip(cells).enumerate() {
                let glyph = if x < hidden_until { Glyph { symbol: None, ..*shown } } else { Glyph::of(cell) };
                if x >= hidden_until {
                    if glyph.symbol.is_none() || glyph != *shown {
                        pen.write(x, y, cell);
                    }
                    hidden_until = x + glyph.symbol.map_or_else(|| cell.symbol().width(), |it| it.width().unwrap_or(1));
                }
                (*shown, *cell) = (glyph, Cell::EMPTY);
            }
        }
        pen.attributes.change_to(Attributes::default(), &mut pen.out);
        pen.out
    }
}

/// The output so far, and the state that it leaves the terminal in.
#[derive(Default)]
struct Pen {
    out: String,
    attributes: Attributes,
    cursor: Option<(usize, usize)>,
}

impl Pen {
    fn write(&mut self, x: usize, y: usize, cell: &Cell) {
        // Writing to a string cannot fail.
        let _ = match self.cursor {
            Some(at) if at == (x, y) => Ok(()),
            Some((column, row)) if row == y && column < x => write!(self.out, "\x1b[{}C", x - column),
            _ => write!(self.out, "\x1b[{};{}H", y + 1, x + 1),
        };
        // A space shows no foreground, so erasing part of a chart needs no change of colour.
        let (own, symbol) = (Attributes::of(cell), cell.symbol());
        let is_invisible = symbol == " " && own.modifier.is_empty();
        let foreground = if is_invisible { self.attributes.foreground } else { own.foreground };
        self.attributes.change_to(Attributes { foreground, ..own }, &mut self.out);
        // Terminals disagree on how many cells other symbols take, so those are erased first, and the cursor is set anew.
        let is_narrow = symbol.width() == 1;
        self.out.extend([if is_narrow { "" } else { ERASE_TWO }, symbol]);
        self.cursor = is_narrow.then_some((x + 1, y));
    }
}

impl Attributes {
    fn of(cell: &Cell) -> Self {
        Self { foreground: cell.fg, background: cell.bg, modifier: cell.modifier }
    }

    fn change_to(&mut self, next: Self, out: &mut String) {
        if *self == next {
            return;
        }
        let start = out.len();
        if next == Self::default() || !next.modifier.contains(self.modifier) {
            *self = Self::default();
            *out += ";0";
        }
        for (_, code) in MODIFIERS.iter().filter(|(modifier, _)| (next.modifier - self.modifier).contains(*modifier)) {
            let _ = write!(out, ";{code}");
        }
        let colors = [(self.foreground, next.foreground, FOREGROUND), (self.background, next.background, BACKGROUND)];
        for (_, color, base) in colors.into_iter().filter(|(before, color, _)| before != color) {
            let _ = write_color(color, base, out);
        }
        if out.len() > start {
            out.replace_range(start..=start, "\x1b[");
            out.push('m');
        }
        *self = next;
    }
}

fn write_color(color: Color, base: u8, out: &mut String) -> std::fmt::Result {
    match color {
        Color::Rgb(red, green, blue) => write!(out, ";{};2;{red};{green};{blue}", base + 8),
        Color::Indexed(index @ 0..8) => write!(out, ";{}", base + index),
        Color::Indexed(index @ 8..16) => write!(out, ";{}", base + 60 + index - 8),
        Color::Indexed(index) => write!(out, ";{};5;{index}", base + 8),
        // Themes give the basic colours by index and never by name, so this is the terminal's default.
        _ => write!(out, ";{}", base + 9),
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use ratatui::style::Style;

    use super::*;

    const AREA: Rect = Rect::new(0, 0, 12, 3);

    #[test]
    fn basic_colours_go_out_as_basic_codes() {
        let mut next = Buffer::empty(AREA);
        next.set_string(0, 0, "a", Style::new().fg(Color::Indexed(1)).bg(Color::Indexed(7)));
        next.set_string(4, 0, "b", Style::new().fg(Color::Indexed(14)));
        let mut shown = Shown::blank(AREA);
        assert_eq!(shown.update(&mut next.clone()), "\x1b[1;1H\x1b[31;47ma\x1b[3C\x1b[96;49mb\x1b[0m");
        assert_eq!(shown.update(&mut next), "");
        assert_eq!(next, Buffer::empty(AREA));
    }

    proptest! {
        #![proptest_config(crate::testing::seeded())]
        #[test]
        fn a_terminal_ends_up_showing_the_buffer(
            frames in prop::collection::vec(prop::collection::vec((0..12_u16, 0..3_u16, "(a|b|⣿|数|e\u{301}|o\u{308}){1,3}", 0..20_u8, any::<bool>()), 0..6), 1..5)
        ) {
            let (mut terminal, mut shown) = (vt100::Parser::default(), Shown::blank(AREA));
            for strings in frames {
                let mut next = Buffer::empty(AREA);
                for (x, y, text, color, bold) in strings {
                    let modifier = if bold { Modifier::BOLD } else { Modifier::REVERSED };
                    next.set_string(x - x % 6, y, format!("{text:6}"), Style::reset().fg(Color::Indexed(color)).add_modifier(modifier));
                }
                terminal.process(shown.update(&mut next.clone()).as_bytes());
                for (x, y, cell) in Buffer::empty(AREA).diff_iter(&next).filter(|(.., cell)| cell.symbol() != " ") {
                    let seen = terminal.screen().cell(y, x).unwrap();
                    let Color::Indexed(color) = cell.fg else { unreachable!() };
                    prop_assert_eq!((seen.contents(), seen.fgcolor()), (cell.symbol(), vt100::Color::Idx(color)));
                    prop_assert_eq!((seen.bold(), seen.inverse()), (cell.modifier == Modifier::BOLD, cell.modifier == Modifier::REVERSED));
                }
                let blank = |(x, y)| terminal.screen().cell(y, x).unwrap().contents().trim().is_empty();
                prop_assert!(AREA.positions().all(|at| next[at].symbol() != " " || blank(at.into())));
            }
        }
    }
}
