//! A column's values in a strip under its heading.

use eframe::egui::{Align, Grid, Rect, Response, Ui, pos2, vec2};

use crate::{
    app::{
        look::{Colors, font},
        widgets::{Line, cell, dim},
    },
    debug::{Shape, Spread},
    error::words::counted,
};

const MAX_WIDTH: f32 = 150.0;

pub fn show(ui: &Ui, spread: &Spread, area: Rect, heading: &Response) {
    let colors = Colors::of(ui);
    let mut area = Rect::from_min_size(area.min, vec2(area.width().min(MAX_WIDTH), area.height() - 6.0));
    if spread.nulls > 0 {
        let nearest = (spread.nulls * 100 + spread.values / 2) / spread.values;
        let share = format!("{}% null", if spread.nulls == spread.values { 100 } else { nearest.clamp(1, 99) });
        area.max.x = Line::new().add(&share, font::small(), colors.dim).paint(ui, area, Align::Max).left() - 4.0;
    }
    let ink = colors.link.gamma_multiply(0.55);
    match &spread.shape {
        _ if area.width() < 12.0 => {}
        Shape::Histogram { bins, .. } => {
            let (tallest, step) = (bins.iter().copied().max().unwrap_or(1) as f32, area.width() / bins.len() as f32);
            for (index, &count) in bins.iter().enumerate().filter(|(_, count)| **count > 0) {
                let (left, height) =
                    (area.left() + step * index as f32, (area.height() * count as f32 / tallest).max(1.5));
                ui.painter().rect_filled(
                    Rect::from_min_size(pos2(left, area.bottom() - height), vec2((step - 1.0).max(1.0), height)),
                    0,
                    ink,
                );
            }
        }
        Shape::Top(top) => {
            let mut strip = area.with_min_y(area.bottom() - 6.0);
            ui.painter().rect_filled(strip, 1, colors.button);
            for (rank, (_, count)) in top.iter().enumerate() {
                let width = area.width() * *count as f32 / (spread.values - spread.nulls) as f32;
                ui.painter().rect_filled(
                    strip.with_max_x(strip.left() + (width - 1.0).max(0.5)),
                    1,
                    ink.gamma_multiply(1.0 - 0.14 * rank as f32),
                );
                strip.min.x += width;
            }
        }
    }
    heading.clone().on_hover_ui(|ui| details(ui, spread));
}

pub fn details(ui: &mut Ui, spread: &Spread) {
    let (rows, distinct) = (counted(spread.values as u64, "sampled row"), counted(spread.distinct as u64, "value"));
    ui.label(dim(ui, &format!("In {rows}: {distinct}, {} null", spread.nulls)));
    Grid::new("spread").spacing([14.0, 1.0]).show(ui, |ui| {
        let lines = match &spread.shape {
            Shape::Top(top) => top.iter().map(|(value, count)| (count.to_string(), value)).collect(),
            Shape::Histogram { least, most, .. } => vec![("from".to_owned(), least), ("to".to_owned(), most)],
        };
        for (label, value) in lines {
            ui.label(dim(ui, &label));
            ui.label(cell(ui, Some(&value.to_string())).galley(ui, 240.0));
            ui.end_row();
        }
    });
}
