//! The questions that the shell asks in the key line.

use crossterm::event::{KeyCode, KeyEvent, KeyModifiers};
use jiff::Timestamp;

const MOST_LETTERS: usize = 80;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Question {
    Time,
    /// The label of a marker at this time.
    Label(Timestamp),
    Calibrate,
}

pub struct Prompt {
    pub question: Question,
    pub typed: String,
}

pub enum Reply {
    Typing,
    Given,
    Withdrawn,
}

impl Prompt {
    pub fn new(question: Question) -> Self {
        Self { question, typed: String::new() }
    }

    /// The question, and what to say after the answer.
    pub fn wording(&self) -> (&'static str, &'static str) {
        match self.question {
            Question::Time => ("Go to:", "03:00, 2026-01-05 03:00:15, +90s or -5m"),
            Question::Label(_) => ("Marker:", "a label if you like, then Enter"),
            Question::Calibrate => ("Calibrate now? It saturates the memory for about 20 s. [y/N]", ""),
        }
    }

    pub fn key(&mut self, key: KeyEvent) -> Reply {
        let control = key.modifiers.contains(KeyModifiers::CONTROL);
        match key.code {
            KeyCode::Char('y' | 'Y') if self.question == Question::Calibrate => return Reply::Given,
            _ if self.question == Question::Calibrate => return Reply::Withdrawn,
            KeyCode::Enter => return Reply::Given,
            KeyCode::Esc => return Reply::Withdrawn,
            KeyCode::Char('u') if control => self.typed.clear(),
            KeyCode::Char('h') if control => _ = self.typed.pop(),
            KeyCode::Backspace => _ = self.typed.pop(),
            KeyCode::Char(letter) if !control && self.typed.chars().count() < MOST_LETTERS => self.typed.push(letter),
            _ => {}
        }
        Reply::Typing
    }
}
