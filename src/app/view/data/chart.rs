//! Bars over time, with empty periods left empty.

use eframe::egui::{Align, Mesh, Rect, Sense, Stroke, Ui, accesskit::Role, pos2, vec2};

use crate::{
    app::{
        look::{Colors, font},
        model::Rows,
        widgets::{Line, empty_state, named, one_line},
    },
    error::words::{counted, grouped},
    preview::Chart,
    tuple::{MICROS_PER_DAY, render::civil},
};

pub fn show(ui: &mut Ui, rows: &Rows) {
    match rows.chart.as_ref().and_then(|(task, ..)| task.result.as_ref()) {
        None => empty_state(ui, "Reading…", "The chart is of the whole input."),
        Some(Err(error)) => empty_state(ui, "There is no chart", &one_line(&error.message)),
        Some(Ok(chart)) => draw(ui, chart),
    }
}

fn amount(height: f64) -> String {
    if height.fract() == 0.0 && height >= 0.0 { grouped(height as u64) } else { format!("{height:.2}") }
}

fn time(chart: &Chart, bar: usize) -> String {
    let format = match chart.step {
        MICROS_PER_DAY.. => "%-d %b %Y",
        60_000_000.. => "%-d %b %H:%M",
        _ => "%H:%M:%S",
    };
    civil(chart.start + chart.step * bar as i64).strftime(format).to_string()
}

fn draw(ui: &mut Ui, chart: &Chart) {
    let colors = Colors::of(ui);
    let (area, response) = ui.allocate_exact_size(ui.available_size(), Sense::hover());
    let empty = chart.bars.iter().filter(|bar| bar.iter().all(|height| *height == 0.0)).count();
    let periods = counted(chart.bars.len() as u64, "period");
    named(
        &response,
        Role::Image,
        &format!("Chart of {} over {periods}, {empty} empty: {}", chart.measure, chart.series.join(", ")),
    );
    let plot = Rect::from_min_max(area.min + vec2(78.0, 34.0), area.max - vec2(24.0, 28.0));
    let small = |text: &str| Line::new().add(text, font::small(), colors.dim);

    let mut legend = Rect::from_min_max(pos2(plot.left(), area.top() + 4.0), pos2(plot.right(), plot.top() - 8.0));
    legend.min.x = Line::new()
        .add(&format!("{} · times in UTC", chart.measure), font::caption(), colors.dim)
        .paint(ui, legend, Align::Min)
        .right()
        + 20.0;
    for (index, name) in chart.series.iter().enumerate().filter(|(_, name)| !name.is_empty()) {
        ui.painter().rect_filled(Rect::from_center_size(legend.left_center(), vec2(9.0, 9.0)), 2, colors.series(index));
        let label = Line::new().add(&one_line(name), font::small(), colors.text);
        legend.min.x = label
            .paint(
                ui,
                Rect::from_x_y_ranges(legend.left() + 10.0..=legend.left() + 190.0, legend.y_range()),
                Align::Min,
            )
            .right()
            + 20.0;
    }

    let extreme = |sign: f64| {
        chart.bars.iter().map(|bar| bar.iter().map(|height| (height * sign).max(0.0)).sum::<f64>()).fold(0.0, f64::max)
    };
    let is_whole = chart.bars.iter().flatten().all(|height| height.fract() == 0.0);
    let rough = ((extreme(1.0) + extreme(-1.0)) / 4.0).max(if is_whole { 1.0 } else { f64::MIN_POSITIVE.sqrt() });
    let power = 10_f64.powf(rough.log10().floor());
    let tick =
        [1.0, 2.0, 5.0, 10.0].map(|times| times * power).into_iter().find(|tick| *tick >= rough).unwrap_or(rough);
    let (low, high) = (-(extreme(-1.0) / tick).ceil() as i32, ((extreme(1.0) / tick).ceil() as i32).max(1));
    let y =
        |value: f64| plot.bottom() - plot.height() * ((value / tick - f64::from(low)) / f64::from(high - low)) as f32;
    for value in (low..=high).map(|line| f64::from(line) * tick) {
        ui.painter().hline(plot.x_range(), y(value).round(), Stroke::new(1.0, colors.border));
        small(&amount(value)).paint(
            ui,
            Rect::from_x_y_ranges(area.left()..=plot.left() - 8.0, y(value) - 8.0..=y(value) + 8.0),
            Align::Max,
        );
    }

    let step = plot.width() / chart.bars.len() as f32;
    let pointed = response.hover_pos().filter(|pointer| plot.x_range().contains(pointer.x));
    let pointed = pointed.map(|pointer| (((pointer.x - plot.left()) / step) as usize).min(chart.bars.len() - 1));
    let mut bars = Mesh::default();
    for (index, bar) in chart.bars.iter().enumerate() {
        let left = plot.left() + step * index as f32;
        let across = left..=left + (step * 0.85).max(step - 3.0);
        if pointed == Some(index) {
            bars.add_colored_rect(Rect::from_x_y_ranges(left..=left + step, plot.y_range()), colors.hover);
        }
        let mut stacked = [0.0; 2];
        for (series, &height) in bar.iter().enumerate().filter(|(_, height)| **height != 0.0) {
            let base = &mut stacked[usize::from(height < 0.0)];
            let [from, to] = [y(*base), y(*base + height)];
            bars.add_colored_rect(
                Rect::from_x_y_ranges(across.clone(), from.min(to)..=from.max(to)),
                colors.series(series),
            );
            *base += height;
        }
    }
    ui.painter().add(bars);
    for index in (0..chart.bars.len()).step_by((130.0 / step).ceil() as usize) {
        let left = plot.left() + step * index as f32;
        small(&time(chart, index)).paint(
            ui,
            Rect::from_min_size(pos2(left, plot.bottom() + 4.0), vec2(120.0, 18.0)),
            Align::Min,
        );
    }
    if let Some(index) = pointed {
        let heights =
            chart.series.iter().zip(&chart.bars[index]).filter(|(name, height)| name.is_empty() || **height != 0.0);
        let lines: Vec<String> =
            heights.map(|(name, height)| format!("{}  {}", amount(*height), one_line(name))).collect();
        response.on_hover_text_at_pointer(format!("{}\n{}", time(chart, index), lines.join("\n")));
    }
}
