//! A table of any size. Only the rows and columns in view exist, and the place is a row number, so it never drifts.

use std::ops::Range;

use eframe::egui::{
    Align, CursorIcon, EventFilter, Id, Key, Pos2, Rect, Response, ScrollArea, Sense, Stroke, Ui, UiBuilder,
    WidgetInfo, accesskit::Role, pos2, vec2,
};
use egui_extras::{Column, TableBuilder};

use super::{Line, named};
use crate::app::look::{Colors, GUTTER, ROW_HEIGHT};

const SCROLLBAR: f32 = 12.0;
const NOTE_HEIGHT: f32 = 20.0;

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
    /// The user has scrolled away from the end.
    has_left_end: bool,
    /// A column to bring into view, and whether to touch its heading then.
    pub wanted: Option<(usize, bool)>,
    /// The table that the widths are for.
    id: Option<Id>,
    widths: Vec<f32>,
}

type Note<'a> = dyn Fn(&Ui, usize, Rect, &Response) + 'a;

pub struct Table<'a> {
    pub id: Id,
    pub columns: usize,
    /// A column's heading, starting width and alignment.
    pub column: &'a dyn Fn(usize) -> (Line, f32, Align),
    /// Paints something small under a heading.
    pub note: Option<&'a Note<'a>>,
    pub rows: usize,
    /// Stay at the last row as rows arrive.
    pub follows_end: bool,
    pub selected: Option<usize>,
    pub row_name: &'a dyn Fn(usize) -> String,
}

/// A click on a cell or a heading, or a move by the arrow keys.
#[derive(Clone, Copy)]
pub struct Touch {
    /// Absent for a heading.
    pub row: Option<usize>,
    pub column: usize,
    pub is_secondary: bool,
    /// Below what was touched.
    pub at: Pos2,
}

impl Table<'_> {
    /// `cell` gives the text at a row and column.
    pub fn show(self, ui: &mut Ui, state: &mut TableState, cell: impl Fn(&Ui, usize, usize) -> Line) -> Option<Touch> {
        let area = ui.available_rect_before_wrap();
        let body = Rect::from_min_max(area.min + vec2(GUTTER as f32 - 6.0, 2.0), area.max - vec2(SCROLLBAR, 0.0));
        let visible = (((body.height() - 6.0 - self.heading_height()) / ROW_HEIGHT) as usize).max(1);
        if state.id.replace(self.id) != Some(self.id) || state.widths.len() != self.columns {
            state.widths = (0..self.columns).map(|index| (self.column)(index).1).collect();
        }
        let whole = ui.interact(area, self.id.with("keys"), Sense::focusable_noninteractive());
        named(&whole, Role::Table, "Table");
        let mut touch = whole.has_focus().then(|| self.move_by_keys(ui, state, &whole, visible)).flatten();
        self.scroll(ui, state, area, visible);

        let mut body_ui = ui.new_child(UiBuilder::new().max_rect(body).id_salt(self.id));
        body_ui.spacing_mut().item_spacing = vec2(0.0, 0.0);
        let mut across = ScrollArea::horizontal().auto_shrink(false);
        if let Some((column, touches)) =
            state.wanted.take().map(|(column, touches)| (column.min(self.columns - 1), touches))
        {
            let (left, total) = (state.widths[..column].iter().sum::<f32>(), state.widths.iter().sum::<f32>());
            let offset = (left - body.width() / 2.0).min(total - body.width()).max(0.0);
            let at = body.min + vec2(left - offset, self.heading_height());
            (across, touch) = (
                across.horizontal_scroll_offset(offset),
                touches.then_some(Touch { row: None, column, is_secondary: false, at }),
            );
        }
        across.show_viewport(&mut body_ui, |ui, viewport| {
            let edges: Vec<f32> = [0.0]
                .into_iter()
                .chain(state.widths.iter().scan(0.0, |x, width| Some(std::mem::replace(x, *x + width) + width)))
                .collect();
            let shown = edges.partition_point(|edge| *edge <= viewport.left()).saturating_sub(1).min(self.columns)
                ..edges.partition_point(|edge| *edge < viewport.right()).min(self.columns);
            let (origin, width) = (ui.max_rect().min, edges[self.columns].max(body.width()));
            let part = Rect::from_min_size(
                origin + vec2(edges[shown.start], 0.0),
                vec2(width - edges[shown.start], body.height()),
            );
            let part_ui = &mut ui.new_child(UiBuilder::new().max_rect(part));
            touch = touch.or(self.show_part(part_ui, state, shown.clone(), width - edges[self.columns], &cell));
            // A last column of text fills the room that is left, and then has no edge to drag.
            let fills = |index: usize| {
                index + 1 == self.columns && edges[self.columns] < width && (self.column)(index).2 == Align::Min
            };
            for index in shown.filter(|&index| !fills(index)) {
                let edge =
                    Rect::from_min_size(origin + vec2(edges[index + 1] - 3.0, 0.0), vec2(6.0, self.heading_height()));
                state.widths[index] = (state.widths[index] + self.resize(ui, index, edge)).max(36.0);
            }
            ui.allocate_space(vec2(width, 1.0));
        });
        ui.advance_cursor_after_rect(area);
        if touch.is_some_and(|touch| touch.row.is_some()) {
            whole.request_focus();
        }
        touch
    }

    fn heading_height(&self) -> f32 {
        ROW_HEIGHT + if self.note.is_some() { NOTE_HEIGHT } else { 0.0 }
    }

    /// `spare` is the room to the right of the last column, which a column of text takes.
    fn show_part(
        &self,
        ui: &mut Ui,
        state: &TableState,
        shown: Range<usize>,
        spare: f32,
        cell: &dyn Fn(&Ui, usize, usize) -> Line,
    ) -> Option<Touch> {
        let columns: Vec<_> = shown.map(|index| (index, (self.column)(index))).collect();
        let mut table = TableBuilder::new(ui).id_salt(self.id).vscroll(false).sense(Sense::CLICK).cell_margin(0);
        for (index, (_, _, align)) in &columns {
            let fills = index + 1 == self.columns && *align == Align::Min;
            table = table.column(Column::exact(state.widths[*index] + if fills { spare } else { 0.0 }).clip(true));
        }
        let mut touch = None;
        let mut notice = |response: &Response, row, column| {
            let (is_secondary, at) = (response.secondary_clicked(), response.rect.left_bottom());
            touch = touch.or((is_secondary || response.clicked()).then_some(Touch { row, column, is_secondary, at }));
        };
        let table = table.header(self.heading_height(), |mut row| {
            for (index, (heading, _, align)) in &columns {
                let mut below = None;
                let (_, response) = row.col(|ui| {
                    let (title, note) =
                        ui.max_rect().shrink2(vec2(6.0, 0.0)).split_top_bottom_at_y(ui.max_rect().top() + ROW_HEIGHT);
                    heading.clone().paint(ui, title, *align);
                    below = Some((ui.new_child(UiBuilder::new()), note));
                });
                let own_width = |area: Rect| area.with_max_x(area.left() + state.widths[*index] - 12.0);
                self.note
                    .zip(below)
                    .into_iter()
                    .for_each(|(note, (ui, area))| note(&ui, *index, own_width(area), &response));
                response.widget_info(|| {
                    WidgetInfo::labeled(Role::ColumnHeader, true, format!("{} column", heading.first_piece()))
                });
                notice(&response, None, *index);
            }
        });
        table.body(|mut body| {
            for index in state.shown.clone() {
                body.row(ROW_HEIGHT, |mut row| {
                    row.set_selected(self.selected == Some(index));
                    for (place, (column, (heading, _, align))) in columns.iter().enumerate() {
                        let mut name = String::new();
                        let (_, response) = row.col(|ui| {
                            let line = cell(ui, index, *column);
                            name = format!("{}: {}", heading.first_piece(), line.first_piece());
                            line.paint(ui, ui.max_rect().shrink2(vec2(6.0, 0.0)), *align);
                        });
                        // The first cell stands for the row.
                        let role = if place == 0 { Role::Row } else { Role::Cell };
                        response.widget_info(|| {
                            WidgetInfo::labeled(
                                role,
                                true,
                                if place == 0 { (self.row_name)(index) } else { name.clone() },
                            )
                        });
                        notice(&response, Some(index), *column);
                    }
                });
            }
        });
        touch
    }

    /// How far a column's edge has been dragged.
    fn resize(&self, ui: &Ui, column: usize, edge: Rect) -> f32 {
        let response = ui
            .interact(edge, self.id.with(("edge", column)), Sense::DRAG)
            .on_hover_and_drag_cursor(CursorIcon::ResizeColumn);
        named(&response, Role::Splitter, &format!("Width of column {}", column + 1));
        let color = if response.hovered() || response.dragged() { Colors::of(ui).link } else { Colors::of(ui).border };
        ui.painter().vline(edge.center().x, edge.y_range().shrink(6.0), Stroke::new(1.0, color));
        response.drag_delta().x
    }

    fn move_by_keys(&self, ui: &Ui, state: &mut TableState, whole: &Response, visible: usize) -> Option<Touch> {
        ui.memory_mut(|memory| {
            memory.set_focus_lock_filter(whole.id, EventFilter { vertical_arrows: true, ..Default::default() })
        });
        let page = visible as isize;
        let keys = [
            (Key::ArrowUp, -1),
            (Key::ArrowDown, 1),
            (Key::PageUp, -page),
            (Key::PageDown, page),
            (Key::Home, isize::MIN),
            (Key::End, isize::MAX),
        ];
        let (_, step) = keys.into_iter().find(|(key, _)| ui.input(|input| input.key_pressed(*key)))?;
        let row = self
            .selected
            .map_or(state.shown.start, |row| row.saturating_add_signed(step))
            .min(self.rows.checked_sub(1)?);
        (state.first, state.has_left_end) =
            (state.first.clamp((row + 1).saturating_sub(visible) as f64, row as f64), true);
        Some(Touch { row: Some(row), column: 0, is_secondary: false, at: whole.rect.min })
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
                Rect::from_min_max(pos2(area.right() - SCROLLBAR, area.top() + self.heading_height()), area.max)
                    .shrink(3.0);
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
