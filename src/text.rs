//! Keeps text from users, processes and files from acting on a terminal.

use std::borrow::Cow;

/// `text` with control and direction-changing characters replaced by `?`.
pub fn printable(text: &str) -> Cow<'_, str> {
    if text.contains(acts_on_terminal) { Cow::Owned(text.replace(acts_on_terminal, "?")) } else { Cow::Borrowed(text) }
}

/// Like [`printable`], for a message whose line breaks are ours.
pub fn printable_lines(text: &str) -> String {
    text.split('\n').map(printable).collect::<Vec<_>>().join("\n")
}

fn acts_on_terminal(c: char) -> bool {
    c.is_control() || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `1 channel`, `6 channels`.
pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// `1.25`, or `<0.01` for what would pass for nothing. Whole numbers are simply rounded.
pub fn decimal(number: f64, decimals: usize) -> String {
    let step = 10_f64.powi(-(decimals as i32));
    match decimals > 0 && number > 0.0 && number < step / 2.0 {
        true => format!("<{step:.decimals$}"),
        false => format!("{number:.decimals$}"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_zero_is_written_as_zero() {
        assert_eq!([0.0, 0.0015, 0.005, 1.254].map(|number| decimal(number, 2)), ["0.00", "<0.01", "0.01", "1.25"]);
    }

    #[test]
    fn escapes_and_overrides_become_question_marks() {
        assert_eq!(printable("a\x1b[2Jb\u{9b}c\u{202e}d\n"), "a?[2Jb?c?d?");
        assert_eq!(printable("naïve 数据"), "naïve 数据");
        assert_eq!(printable_lines("a\x07\nb"), "a?\nb");
    }
}
