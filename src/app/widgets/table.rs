//! A table of any length. Only the rows in view exist, and the place is a row number, so it never drifts.

use std::ops::Range;

use eframe::egui::{Align, Id, Layout, Rect, ScrollArea, Sense, Ui, UiBuilder, Vec2b, accesskit::Role, pos2, vec2};
use egui_extras::{Column, TableBuilder};

use super::{Line, named};
use crate::app::look::{Colors, GUTTER, ROW_HEIGHT};

const SCROLLBAR: f32 = 12.0;

/// The width of a column that has room for this many characters.
pub fn width_for(characters: usize) -> f32 {
    characters as f32 * 7.25 + 22.0
}

#[derive(Clone, Default)]
pub struct TableState {
    /// The first row in view, with the part of a row that the wheel has not yet completed.
    first: f64,
    /// The rows that were last drawn.
    pub shown: Range<usize>,
    /// The column whose heading was clicked in this frame.
    pub heading_clicked: Option<usize>,
    /// The user has scrolled away from the end.
    has_left_end: bool,
}

pub struct Table<'a> {
    pub id: Id,
    /// Each column's heading, starting width and alignment.
    pub columns: Vec<(Line, f32, Align)>,
    pub rows: usize,
    /// Stay at the last row as rows arrive.
    pub follows_end: bool,
    pub is_selected: &'a dyn Fn(usize) -> bool,
    pub row_name: &'a dyn Fn(usize) -> String,
}

impl Table<'_> {
    /// `cell` gives the text at a row and column. Returns the row that was clicked.
    pub fn show(self, ui: &mut Ui, state: &mut TableState, cell: impl Fn(&Ui, usize, usize) -> Line) -> Option<usize> {
        let area = ui.available_rect_before_wrap();
        let body = Rect::from_min_max(area.min + vec2(GUTTER as f32 - 6.0, 2.0), area.max - vec2(SCROLLBAR, 0.0));
        let visible = (((body.height() - 6.0) / ROW_HEIGHT) as usize).saturating_sub(1).max(1);
        self.scroll(ui, state, area, visible);
        let mut clicked = None;
        let mut body_ui = ui.new_child(UiBuilder::new().max_rect(body).id_salt(self.id));
        body_ui.spacing_mut().item_spacing = vec2(0.0, 0.0);
        // A column's edge runs through every row, where it must not get in the way of a click.
        body_ui.style_mut().interaction.resize_grab_radius_side = 2.0;
        ScrollArea::horizontal().auto_shrink(Vec2b::FALSE).show(&mut body_ui, |ui| {
            let paint = |ui: &mut Ui, align, line: &dyn Fn(&Ui) -> Line| {
                if ui.is_rect_visible(ui.max_rect()) {
                    line(ui).paint(ui, ui.max_rect().shrink2(vec2(6.0, 0.0)), align);
                }
            };
            let mut table = TableBuilder::new(ui)
                .id_salt(self.id)
                .vscroll(false)
                .sense(Sense::click())
                .cell_margin(0)
                .cell_layout(Layout::left_to_right(Align::Center));
            for (index, (_, width, align)) in self.columns.iter().enumerate() {
                let fills = index + 1 == self.columns.len() && *align == Align::Min;
                table = table.column(
                    if fills {
                        Column::remainder().at_least(*width)
                    } else {
                        Column::initial(*width).at_least(36.0).resizable(true)
                    }
                    .clip(true),
                );
            }
            let table = table.header(ROW_HEIGHT, |mut row| {
                state.heading_clicked = None;
                for (index, (heading, _, align)) in self.columns.iter().enumerate() {
                    let (_, response) = row.col(|ui| paint(ui, *align, &|_| heading.clone()));
                    named(&response, Role::ColumnHeader, &format!("{} column", heading.first_piece()));
                    state.heading_clicked = state.heading_clicked.or(response.clicked().then_some(index));
                }
            });
            table.body(|mut body| {
                for index in state.shown.clone() {
                    body.row(ROW_HEIGHT, |mut row| {
                        row.set_selected((self.is_selected)(index));
                        for (column, (_, _, align)) in self.columns.iter().enumerate() {
                            row.col(|ui| paint(ui, *align, &|ui| cell(ui, index, column)));
                        }
                        let response = row.response();
                        named(&response, Role::Row, &(self.row_name)(index));
                        clicked = clicked.or(response.clicked().then_some(index));
                    });
                }
            });
        });
        ui.advance_cursor_after_rect(area);
        clicked
    }

    fn scroll(&self, ui: &mut Ui, state: &mut TableState, area: Rect, visible: usize) {
        let last = self.rows.saturating_sub(visible) as f64;
        if self.follows_end && !state.has_left_end {
            state.first = last;
        }
        if ui.rect_contains_pointer(area) {
            state.first -= f64::from(ui.input(|input| input.smooth_scroll_delta.y) / ROW_HEIGHT);
        }
        if last > 0.0 {
            let track =
                Rect::from_min_max(pos2(area.right() - SCROLLBAR, area.top() + ROW_HEIGHT), area.max).shrink(3.0);
            let response = ui.interact(track.expand(3.0), self.id.with("scrollbar"), Sense::click_and_drag());
            named(&response, Role::ScrollBar, "Rows");
            let length = (track.height() * visible as f32 / self.rows as f32).max(24.0).min(track.height());
            let travel = (track.height() - length).max(1.0);
            if let Some(pointer) = response.interact_pointer_pos() {
                state.first = f64::from((pointer.y - track.top() - length / 2.0) / travel) * last;
            }
            let top = track.top() + travel * (state.first / last).clamp(0.0, 1.0) as f32;
            let color =
                if response.hovered() || response.dragged() { Colors::of(ui).dim } else { Colors::of(ui).button_hover };
            ui.painter().rect_filled(
                Rect::from_min_size(pos2(track.left(), top), vec2(track.width(), length)),
                3,
                color,
            );
        }
        state.first = state.first.clamp(0.0, last);
        state.has_left_end = state.first < last;
        state.shown = state.first.round() as usize..self.rows.min(state.first.round() as usize + visible);
    }
}
