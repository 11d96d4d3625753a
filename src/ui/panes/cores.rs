//! The Cores pane: what each CPU has in flight, and how long it waits.

use ratatui::layout::Rect;

use super::draw::{Painter, Phrase, meter};
use super::table::{Column, Extras, Listed, Listing, Table, is_figure, written};
use super::{heat_map, wording};
use crate::filter::{Field, Row};
use crate::model::{Cpu, Frame};
use crate::sample::Metric;
use crate::ui::theme::Role;

const TABLE: Listing = Listing {
    title: "Cores",
    columns: &[
        Column::new(Field::Cpu, 0, 4),
        Column::new(Field::Socket, 4, 7),
        Column::new(Field::Node, 7, 5),
        Column::new(Field::Busy, 3, 6),
        Column::new(Field::Traffic, 2, 11),
        Column::new(Field::Offcore, 1, 8),
        Column::new(Field::Parallel, 2, 9),
        Column::new(Field::Latency, 1, 8),
        Column::new(Field::L1d, 6, 6),
        Column::new(Field::Stores, 8, 8),
        Column::new(Field::Tlb, 8, 6),
        Column::new(Field::Remote, 2, 7),
        Column::new(Field::Stall, 1, 7),
        Column::picture(Field::Stall, 5, 10).up_to(80),
    ],
    orders: &[Field::Cpu],
    sortable: |_| true,
};

/// Its order chooses the figure that it shows.
const HEAT_MAP: Listing = Listing {
    orders: &[Field::Stall, Field::Offcore, Field::L1d, Field::Traffic, Field::Busy],
    sortable: is_figure,
    ..TABLE
};

pub fn listing(heat_map: bool) -> &'static Listing {
    if heat_map { &HEAT_MAP } else { &TABLE }
}

impl Listed for &Cpu {
    fn key(&self) -> u64 {
        self.id.0.into()
    }

    fn cell(&self, field: Field) -> Phrase {
        let cell = written(field, self.value(field));
        match self.stall {
            Some(stall) if field == Field::Stall => cell.in_role(meter::level(stall.get())),
            _ => cell,
        }
    }
}

pub fn draw(painter: &mut Painter, area: Rect, frame: &Frame, table: &mut Table, as_heat_map: bool) {
    if frame.cpus.is_empty() {
        let reason = wording::why_not(frame, "No figures by CPU", &[Metric::Stall, Metric::Offcore, Metric::Dram]);
        return wording::empty_pane(painter, area, TABLE.title, reason);
    }
    let top_right = wording::views(["table", "heat map"], as_heat_map);
    if as_heat_map {
        return heat_map::draw(painter, area, frame, table, &HEAT_MAP, top_right);
    }
    let rows = table.arrange(frame.cpus.iter().collect(), &TABLE);
    let notes = frame.gap(Metric::Offcore, None).filter(|gap| frame.layout.gaps.contains(gap));
    let notes = notes.iter().map(|gap| wording::missing("No offcore reads", &gap.problem).in_role(Role::Dim)).collect();
    let picture = |cpu: &&Cpu, _: &Column, width| {
        cpu.stall.map(|stall| meter::bar(stall.get(), width, meter::level(stall.get()))).unwrap_or_default()
    };
    let extras = Extras {
        frame,
        top_right,
        excerpt: None,
        notes,
        last_row: None,
        heading: &|_, _| Some(String::new()),
        picture: &picture,
    };
    table.draw(painter, area, &TABLE, &rows, extras);
}
