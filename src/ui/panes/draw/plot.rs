//! Lines of braille dots.

use ratatui::layout::Rect;

use super::Painter;
use super::meter::steps;
use crate::ui::theme::Role;

/// The bits of a braille cell's two columns, from the bottom up.
pub(super) const DOTS: [[u8; 4]; 2] = [[0x40, 0x04, 0x02, 0x01], [0x80, 0x20, 0x10, 0x08]];

pub(super) fn braille(dots: u8) -> char {
    char::from_u32(0x2800 + u32::from(dots)).filter(|_| dots != 0).unwrap_or(' ')
}

/// Points are shares of the area's width and height, from its bottom left.
pub struct Plot(pub Rect);

impl Plot {
    /// The cell of a point.
    pub fn cell(&self, point: (f64, f64)) -> (u16, u16) {
        let (x, y) = self.dot(point);
        (self.0.x + x / 2, self.0.bottom().saturating_sub(1 + y / 4))
    }

    fn dot(&self, (x, y): (f64, f64)) -> (u16, u16) {
        let last = |cells: u16, dots| cells.saturating_mul(dots).saturating_sub(1);
        (steps(x, last(self.0.width, 2)), steps(y, last(self.0.height, 4)))
    }

    pub fn polyline(&self, painter: &mut Painter, points: &[(f64, f64)], role: Role) {
        if self.0.is_empty() {
            return;
        }
        let mut cells = std::collections::BTreeMap::<_, u8>::new();
        for (from, to) in points.iter().zip(points.iter().skip(1)) {
            let (start, end) = (self.dot(*from), self.dot(*to));
            let length = start.0.abs_diff(end.0).max(start.1.abs_diff(end.1)).max(1);
            for along in (0..=length).map(|step| f64::from(step) / f64::from(length)) {
                let point = (from.0 + (to.0 - from.0) * along, from.1 + (to.1 - from.1) * along);
                let (x, y) = self.dot(point);
                *cells.entry(self.cell(point)).or_default() |= DOTS[usize::from(x % 2)][usize::from(y % 4)];
            }
        }
        for ((x, y), dots) in cells {
            painter.put(x, y, if painter.is_ascii() { '.' } else { braille(dots) }, role);
        }
    }
}
