//! Phrases that several panes share.

use ratatui::layout::Rect;

use super::Scene;
use super::draw::{Border, Painter, Phrase, sentence};
use crate::model::{Frame, Known};
use crate::sample::{Metric, Problem};
use crate::ui::theme::Role;
use crate::units::{SocketId, Unit};

pub const WAITING: &str = "Waiting for the first interval.";

pub fn socket_name(id: Option<SocketId>) -> String {
    id.map_or_else(|| "System".to_owned(), |id| format!("Socket {id}"))
}

/// A label and its figure, if that is known.
pub fn known<T: Unit>(label: &str, figure: Known<T>) -> Option<Phrase> {
    figure.map(|figure| Phrase::fact(label, figure))
}

pub fn heading(text: &str) -> Phrase {
    Phrase::new(text, Role::Title)
}

/// `No bandwidth: the reason. The remedy.`
pub fn missing(what: &str, problem: &Problem) -> Phrase {
    let reason = Phrase::new(format!("{what}: "), Role::Warning).and(problem.reason.trim_end_matches('.'), Role::Text);
    reason
        .and(".", Role::Text)
        .and(problem.remedy.as_ref().map_or(String::new(), |remedy| format!(" {}", remedy_sentence(remedy))), Role::Dim)
}

/// A remedy may start with a command, whose letters must stay as they are.
fn remedy_sentence(remedy: &str) -> String {
    format!("To get it: {remedy}")
}

/// Why the first of these figures that has a gap is unknown.
pub fn why_not(frame: &Frame, what: &str, figures: &[Metric]) -> Phrase {
    match figures.iter().find_map(|figure| frame.gap(*figure, None)) {
        Some(gap) => missing(what, &gap.problem),
        None if frame.interval.is_zero() => Phrase::dim(WAITING),
        None => Phrase::dim(sentence(&format!("{what} in this interval"))),
    }
}

/// A pane that has nothing to show but the reason.
pub fn empty_pane(painter: &mut Painter, area: Rect, title: &str, reason: Phrase) {
    let inner = painter.boxed(area, Border::titled(title));
    painter.notice(inner, &[reason]);
}

pub fn how_to_calibrate(scene: Scene) -> &'static str {
    if scene.live { "press c, or run `memtop calibrate`" } else { "run `memtop calibrate` before recording" }
}

/// `by process  by cgroup`, with the open view lit.
pub fn views(names: [&str; 2], second: bool) -> Phrase {
    let role = |open| if open { Role::Title } else { Role::Dim };
    Phrase::new("v ", Role::Accent).and(names[0], role(!second)).and(" / ", Role::Border).and(names[1], role(second))
}
