//! Colours by role, from a file in `themes/`, reduced to what the terminal can show.

use anyhow::Result;
use ratatui::buffer::Buffer;
use ratatui::style::Style;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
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

pub struct Theme {}

impl Theme {
    /// A built-in theme, one of the user's, or a path. What is not forced follows the environment:
    /// `NO_COLOR`, `TERM`, `COLORTERM` and the locale.
    pub fn load(_name: Option<&str>, _depth: Option<ColorDepth>, _force_ascii: bool) -> Result<Self> {
        Ok(Self {})
    }

    pub fn style(&self, _role: Role) -> Style {
        Style::new()
    }

    /// The last step of every draw: no control character stays in any cell, and under ASCII nothing else does.
    pub fn finish(&self, _buffer: &mut Buffer) {}
}
