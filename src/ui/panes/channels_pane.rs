//! The Channels pane: the table of channels, and the detail of the selected one.

use ratatui::layout::Rect;

use super::channels::{LISTING, count, draw_rows};
use super::draw::{Painter, cut_bottom};
use super::table::Table;
use super::{Scene, channel_detail, overview, wording};
use crate::figures::FrameRow;
use crate::figures::rows::ChannelRow;
use crate::sample::Metric;
use crate::ui::theme::Role;

/// With fewer rows than this, a channel's detail takes the whole pane.
const SHARED_WITH_DETAIL: u16 = 32;

pub fn draw(painter: &mut Painter, mut area: Rect, scene: Scene, table: &mut Table, detail: bool) {
    let rows = table.arrange(ChannelRow::all(scene.frame), &LISTING);
    if overview::lacks_bandwidth(scene) || scene.frame.sockets.is_empty() {
        // The remedy for DRAM bandwidth may be an estimate from the cores, which has no channels.
        let reason = wording::why_not(scene.frame, "No channels", &[Metric::Channels, Metric::Dram]);
        return wording::empty_pane(painter, area, LISTING.title, reason);
    }
    if count(scene.frame) == 0 {
        wording::note(painter, &mut area, &wording::why_not(scene.frame, "No channels", &[Metric::Channels]));
        return overview::draw(painter, area, scene, table);
    }
    if detail && table.position().is_none() {
        table.select_by(0);
    }
    if let Some(row) = table.position().filter(|_| detail).map(|at| &rows[at]) {
        if area.height < SHARED_WITH_DETAIL {
            return channel_detail::draw(painter, area, scene, row);
        }
        let height = (area.height / 2).max(area.height.saturating_sub(rows.len().min(1000) as u16 + 3));
        channel_detail::draw(painter, cut_bottom(&mut area, height), scene, row);
    }
    let nodes = scene
        .frame
        .gap(Metric::ChannelNode, None)
        .filter(|_| scene.frame.layout.machine.nodes.len() > scene.frame.sockets.len());
    let notes = nodes.map(|gap| wording::missing("No nodes", &gap.problem).in_role(Role::Dim));
    draw_rows(painter, area, scene, (table, &LISTING), &rows, notes.into_iter().collect());
}
