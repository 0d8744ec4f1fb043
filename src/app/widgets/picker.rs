//! A search box over a list, for the mouse or the keys.

use eframe::egui::{Align, Key, Modifiers, ScrollArea, Sense, Ui};

use super::{Line, dim, list_row, one_line, text_input};
use crate::app::look::{Colors, font};

#[derive(Clone, Default)]
pub struct Picker {
    typed: String,
    /// A place among the entries that match.
    marked: usize,
}

impl Picker {
    /// Each entry is a label and a note. Gives the one that was chosen.
    pub fn show(&mut self, ui: &mut Ui, hint: &str, entries: &[(String, String)]) -> Option<usize> {
        let [up, down, enter] = [Key::ArrowUp, Key::ArrowDown, Key::Enter]
            .map(|key| ui.input_mut(|input| input.consume_key(Modifiers::NONE, key)));
        let input = ui.add(text_input(&mut self.typed, hint).desired_width(f32::INFINITY)).accessible_name(hint);
        input.request_focus();
        let typed = self.typed.to_lowercase();
        let has_words = |label: &str| typed.split_whitespace().all(|word| label.contains(word));
        let mut found: Vec<usize> =
            (0..entries.len()).filter(|&index| has_words(&entries[index].0.to_lowercase())).collect();
        found.sort_by_key(|&index| !entries[index].0.to_lowercase().starts_with(typed.trim()));
        let moved = (self.marked + usize::from(down)).saturating_sub(usize::from(up));
        self.marked = if input.changed() { 0 } else { moved.min(found.len().saturating_sub(1)) };

        let (colors, mut chosen) = (Colors::of(ui), found.get(self.marked).copied().filter(|_| enter));
        ui.spacing_mut().item_spacing.y = 0.0;
        ScrollArea::vertical().min_scrolled_height(300.0).max_height(300.0).auto_shrink(false).show(ui, |ui| {
            for (place, &index) in found.iter().enumerate() {
                let (label, note) = &entries[index];
                let (response, row) = list_row(ui, 27.0, place == self.marked, Sense::CLICK, label);
                let note = Line::new().add(note, font::small(), colors.dim).paint(
                    ui,
                    row.with_min_x(row.center().x),
                    Align::Max,
                );
                Line::new().add(&one_line(label), font::body(), colors.text).paint(
                    ui,
                    row.with_max_x(note.left() - 8.0),
                    Align::Min,
                );
                if place == self.marked && (up || down) {
                    response.scroll_to_me(None);
                }
                chosen = chosen.or(response.clicked().then_some(index));
            }
            if found.is_empty() {
                ui.label(dim(ui, "Nothing matches."));
            }
        });
        chosen
    }
}
