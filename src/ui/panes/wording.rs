//! Phrases that several panes share.

use ratatui::layout::Rect;

use super::draw::{Border, Painter, Phrase, cut_top, sentence};
use super::{Scene, Showing};
use crate::model::{Frame, Known};
use crate::sample::{Metric, Origin, Problem};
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

/// `No bandwidth: the reason. To get it: the remedy`
pub fn missing(what: &str, problem: &Problem) -> Phrase {
    let reason = format!("{}.", problem.reason.trim_end_matches('.'));
    // A remedy may end in a command, so it gets no full stop.
    let remedy = problem.remedy.as_ref().map(|remedy| format!(" To get it: {remedy}")).unwrap_or_default();
    Phrase::new(format!("{what}: "), Role::Warning).and(reason, Role::Text).and(remedy, Role::Dim)
}

/// Takes the rows that it needs off the top of `area`.
pub fn note(painter: &mut Painter, area: &mut Rect, text: &Phrase) {
    let lines = Phrase::at_most(Phrase::plain(" ").hanging(text, area.width), area.height / 4, area.width);
    painter.lines(cut_top(area, lines.len()), lines);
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

/// Or what takes its place, if anything does.
pub fn how_to_calibrate(scene: Scene) -> Option<&'static str> {
    let layout = &scene.frame.layout;
    match (scene.showing, &layout.origin) {
        (Showing::Live, _) => Some("press c, or run `memtop calibrate`"),
        (Showing::Recording, Origin::Memtop) => Some("run `memtop calibrate` before recording"),
        (Showing::Recording, Origin::Log { .. }) => layout.peaks.given.is_none().then_some("for a log, pass --peak"),
        (Showing::Demo, _) => None,
    }
}

/// `v process / cgroup`, with the open view lit.
pub fn views(names: [&str; 2], second: bool) -> Phrase {
    let role = |open| if open { Role::Title } else { Role::Dim };
    Phrase::new("v ", Role::Accent).and(names[0], role(!second)).and(" / ", Role::Border).and(names[1], role(second))
}
