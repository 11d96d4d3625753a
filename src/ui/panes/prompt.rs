//! The line on which a filter is typed. The table follows it for as long as it makes sense.

use crossterm::event::{KeyCode, KeyEvent};
use ratatui::text::Line;

use super::draw::Phrase;
use crate::filter::{Field, Filter};
use crate::ui::editor::Editor;
use crate::ui::theme::{Role, Theme};

pub struct Prompt {
    typed: Editor,
    /// Esc goes back to it.
    before: Filter,
    /// Those of the table's rows.
    fields: &'static [Field],
}

impl Prompt {
    pub fn new(filter: &Filter, fields: &'static [Field]) -> Self {
        Self { typed: Editor { text: filter.to_string() }, before: filter.clone(), fields }
    }

    /// Returns whether the prompt stays open.
    pub fn key(&mut self, key: KeyEvent, filter: &mut Filter) -> bool {
        match key.code {
            KeyCode::Esc => {
                *filter = self.before.clone();
                return false;
            }
            KeyCode::Enter => return self.typed.text.parse::<Filter>().is_err(),
            _ => self.typed.key(key),
        }
        if let Ok(typed) = self.typed.text.parse() {
            *filter = typed;
        }
        true
    }

    /// Goes above the prompt: what is wrong with the text, or else what can be typed.
    pub fn guide(&self, width: u16) -> Vec<Phrase> {
        let foreign = |filter: Filter| filter.fields().find(|field| !self.fields.contains(field));
        let fields = Phrase::dim(format!("Fields: {}", Field::list(self.fields)));
        let guide = match self.typed.text.parse().map(foreign) {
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
        self.typed.line("filter:", "Enter keeps it, Esc cancels", theme, width)
    }
}
