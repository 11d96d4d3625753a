//! Shares out a rectangle of the screen.

use ratatui::layout::Rect;

/// Takes up to `rows` off the top of `area`.
pub fn cut_top(area: &mut Rect, rows: impl Into<usize>) -> Rect {
    let taken = Rect { height: rows.into().min(area.height.into()) as u16, ..*area };
    (area.y, area.height) = (taken.bottom(), area.height - taken.height);
    taken
}

pub fn cut_bottom(area: &mut Rect, rows: impl Into<usize>) -> Rect {
    let height = rows.into().min(area.height.into()) as u16;
    area.height -= height;
    Rect { y: area.bottom(), height, ..*area }
}

/// `count` cells that fill `area`, row by row. Those of a short last row are wider.
pub fn grid(area: Rect, count: usize, columns: usize) -> impl Iterator<Item = Rect> {
    let part = |length: u16, index: usize, parts: usize| {
        let [start, end] = [index, index + 1].map(|edge| (usize::from(length) * edge / parts) as u16);
        (start, end - start)
    };
    let columns = columns.max(1);
    (0..count).map(move |index| {
        let row = index / columns;
        let (x, width) = part(area.width, index % columns, columns.min(count - row * columns));
        let (y, height) = part(area.height, row, count.div_ceil(columns));
        Rect { x: area.x + x, y: area.y + y, width, height }
    })
}
