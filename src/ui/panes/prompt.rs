//! The line on which a filter is typed. The table follows it for as long as it makes sense.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use ratatui::text::{Line, Span};

use super::draw::Phrase;
use crate::filter::{Field, Filter};
use crate::ui::theme::{Role, Theme};

const LABEL: &str = " filter: ";

pub struct Prompt {
    text: String,
    /// Esc goes back to it.
    before: Filter,
    /// Those of the table's rows.
    fields: &'static [Field],
}

impl Prompt {
    pub fn new(filter: &Filter, fields: &'static [Field]) -> Self {
        Self { text: filter.to_string(), before: filter.clone(), fields }
    }

    /// Returns whether the prompt stays open.
    pub fn key(&mut self, key: KeyEvent, filter: &mut Filter) -> bool {
        match (key.code, key.modifiers.contains(KeyModifiers::CONTROL)) {
            (KeyCode::Esc, _) => {
                *filter = self.before.clone();
                return false;
            }
            (KeyCode::Enter, _) => return self.text.parse::<Filter>().is_err(),
            (KeyCode::Backspace, _) | (KeyCode::Char('h'), true) => drop(self.text.pop()),
            (KeyCode::Char('u'), true) => self.text.clear(),
            (KeyCode::Char('w'), true) => self.text.truncate(self.text.trim_end().rfind(' ').map_or(0, |at| at + 1)),
            (KeyCode::Char(letter), false) => self.text.push(letter),
            _ => {}
        }
        if let Ok(typed) = self.text.parse() {
            *filter = typed;
        }
        true
    }

    /// Goes above the prompt: what is wrong with the text, or else what can be typed.
    pub fn guide(&self, width: u16) -> Vec<Phrase> {
        let foreign = |filter: Filter| filter.fields().find(|field| !self.fields.contains(field));
        let fields = Phrase::dim(format!("Fields: {}", Field::list(self.fields)));
        let guide = match self.text.parse().map(foreign) {
            Err(error) => Phrase::new(error, Role::Critical),
            Ok(Some(field)) => Phrase::new(format!("This table has no {}. ", field.name()), Role::Warning).then(fields),
            Ok(None) => fields,
        };
        let mut lines = Phrase::plain(" ").hanging(&guide, width);
        // The same height for most messages, so that the table stands still.
        lines.resize(lines.len().max(2), Phrase::default());
        lines
    }

    pub fn line(&self, theme: &Theme, width: u16) -> Line<'static> {
        let room = width.saturating_sub(LABEL.len() as u16 + 1);
        let mut typed = Phrase::plain(&self.text);
        while typed.width() > room {
            typed = typed.symbols().skip(usize::from(typed.width() - room).div_ceil(2)).collect();
        }
        let keys = Phrase::dim("   Enter keeps it, Esc cancels");
        let keys = if keys.width() <= room - typed.width() { keys } else { Phrase::default() };
        let span = |phrase: Phrase, role| {
            Span::styled(phrase.symbols().map(|(symbol, _)| symbol).collect::<String>(), theme.style(role))
        };
        let cursor = Span::styled(" ", theme.style(Role::Text).reversed());
        Line::from(vec![
            Span::styled(LABEL, theme.style(Role::Accent)),
            span(typed, Role::Text),
            cursor,
            span(keys, Role::Dim),
        ])
    }
}
