//! Colours by role, from a file in `themes/`, reduced to what the terminal can show.

mod ascii;
mod color;
mod file;
mod terminal;
#[cfg(test)]
mod tests;

use std::borrow::Cow;

use anyhow::Result;
use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier, Style};

use crate::{paths, text};
use file::Palette;

/// The names are the keys of a theme's colour tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    Text,
    Dim,
    Border,
    Title,
    /// Key names, and the active tab.
    Accent,
    Selected,
    Read,
    Write,
    Good,
    Warning,
    Critical,
    Background,
}

impl Role {
    const COUNT: usize = Role::Background as usize + 1;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, serde::Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ColorDepth {
    None,
    #[value(name = "16")]
    #[serde(rename = "16")]
    Sixteen,
    #[value(name = "256")]
    #[serde(rename = "256")]
    Indexed,
    Truecolor,
}

/// With 16 colours it holds only the first 16, which the shell sends as the codes 30-37 and 90-97.
#[derive(Clone)]
pub struct Theme {
    colors: [Color; Role::COUNT],
    ascii: bool,
}

impl Theme {
    /// A built-in theme, one of the user's, or a path. What is not forced follows the environment:
    /// `NO_COLOR`, `TERM`, `COLORTERM` and the locale.
    pub fn load(name: Option<&str>, depth: Option<ColorDepth>, force_ascii: bool) -> Result<Self> {
        let variable = |name: &str| std::env::var(name).unwrap_or_default();
        let folder = paths::config_dir().map(|config| config.join("themes"));
        let palette = Palette::find(name.unwrap_or(file::DEFAULT), folder.as_deref())?;
        let colors = palette.reduced(depth.unwrap_or_else(|| terminal::depth(variable)));
        Ok(Self { colors, ascii: force_ascii || !terminal::draws_unicode(variable) })
    }

    /// The default theme, whatever the environment.
    #[cfg(test)]
    pub fn fixed(depth: ColorDepth, ascii: bool) -> Self {
        Self { colors: Palette::find(file::DEFAULT, None).unwrap().reduced(depth), ascii }
    }

    /// A role without a colour stands out by weight instead.
    pub fn style(&self, role: Role) -> Style {
        let color = self.colors[role as usize];
        let plain = color == Color::Reset;
        let weight = match role {
            Role::Selected if plain => return Style::new().fg(self.colors[Role::Text as usize]).reversed(),
            Role::Selected => return Style::new().bg(color),
            Role::Title => Modifier::BOLD,
            Role::Accent | Role::Warning | Role::Critical if plain => Modifier::BOLD,
            Role::Dim | Role::Border if plain => Modifier::DIM,
            _ => Modifier::empty(),
        };
        Style::new().fg(color).add_modifier(weight)
    }

    pub fn is_ascii(&self) -> bool {
        self.ascii
    }

    /// Whether colour alone tells writes from reads.
    pub fn has_colour_for_writes(&self) -> bool {
        !self.ascii && self.colors[Role::Write as usize] != self.colors[Role::Read as usize]
    }

    /// Under ASCII the arrow keys are spelled out, since `<`, `>` and `v` are keys too.
    pub fn key_names(&self, keys: &str) -> String {
        let arrows = ascii::ARROW_KEYS.iter().filter(|_| self.ascii);
        arrows.fold(keys.to_owned(), |keys, (arrows, names)| keys.replace(arrows, names))
    }

    /// The last step of every draw: no control character stays in any cell, and under ASCII nothing else does.
    pub fn finish(&self, buffer: &mut Buffer) {
        let (background, foreground) = (self.colors[Role::Background as usize], self.colors[Role::Text as usize]);
        for cell in &mut buffer.content {
            if cell.bg == Color::Reset {
                cell.bg = background;
            }
            if cell.fg == Color::Reset {
                cell.fg = foreground;
            }
            let symbol = cell.symbol();
            if matches!(symbol.as_bytes(), [b' '..=b'~']) {
                continue;
            }
            if self.ascii {
                cell.set_char(symbol.chars().next().map_or(' ', ascii::stand_in));
            } else if matches!(text::printable(symbol), Cow::Owned(_)) {
                cell.set_char('?');
            }
        }
    }
}
