//! The row under the cursor.

use eframe::egui::{Align, CursorIcon, Label, Rect, Sense, Ui, accesskit::Role, vec2};

use crate::{
    app::{
        action::{Intent, Intents},
        look::{Colors, font},
        widgets::{Line, caption, card, dim, named, one_line, width_for},
    },
    debug::{Change, Fate, FieldView, Pause, Position, Reason},
    error::words::grouped,
};

const LINE: f32 = 22.0;

pub fn show(ui: &mut Ui, pause: Option<&Pause>, intents: &mut Intents) {
    let colors = Colors::of(ui);
    let Some(pause) = pause else {
        ui.label(Line::new().add("No record is paused", font::strong(), colors.text));
        ui.label(dim(ui, "Click a port to set a breakpoint and run to it, or press Step to follow the first record."));
        return;
    };
    card(ui, colors.cursor_fill, |ui| {
        let joint = if matches!(pause.reason, Reason::Step | Reason::Pause) { "" } else { ":" };
        ui.label(Line::new().add(&format!("Paused{joint} {}", pause.headline()), font::strong(), colors.cursor));
        if let Some(news) = news(pause) {
            ui.label(Line::new().add(&one_line(&news), font::body(), colors.cursor));
        }
    });
    let Some(at) = &pause.at else { return };
    ui.add_space(2.0);
    caption(ui, "Fields");
    ui.scope(|ui| fields(ui, at));
    caption(ui, "Path");
    path(ui, at, intents);
    ui.label(Line::new().add(&one_line(&at.origin), font::mono(), colors.text).gap(10.0).add(
        &format!("record {}", grouped(at.record)),
        font::small(),
        colors.dim,
    ));
}

fn news(pause: &Pause) -> Option<String> {
    match (pause.at.as_ref()?.fate.as_ref(), pause.reason) {
        (Some(Fate::Fails { cause, is_trapped: true }), Reason::Exception) => Some(cause.clone()),
        (Some(Fate::Fails { cause, is_trapped: false }), Reason::Exception) => {
            Some(format!("{cause}. With no trap, going on ends the run."))
        }
        _ if pause.message.is_some() => pause.message.clone(),
        (Some(Fate::Fails { cause, .. }), _) => Some(format!("It fails here: {cause}")),
        (Some(Fate::Dropped), _) => Some("It is dropped here".to_owned()),
        (None, _) => None,
    }
}

fn fields(ui: &mut Ui, at: &Position) {
    let colors = Colors::of(ui);
    ui.spacing_mut().item_spacing.y = 0.0;
    let Some(fields) = &at.fields else {
        ui.label(dim(ui, "The row that came in gave no row here."));
        return;
    };
    let longest = fields.iter().map(|field| field.name.chars().count()).max().unwrap_or(0);
    let name_width = (width_for(longest) - 6.0).clamp(56.0, ui.available_width() * 0.4);
    fields.iter().for_each(|field| field_row(ui, field, name_width));
    if !at.removed.is_empty() {
        ui.add_space(4.0);
        ui.label(Line::new().add("Removed: ", font::small(), colors.dim).add(
            &one_line(&at.removed.join(", ")),
            font::small_mono(),
            colors.dim,
        ));
    }
}

fn field_row(ui: &mut Ui, field: &FieldView, name_width: f32) {
    let colors = Colors::of(ui);
    let (mark, height) = match field.change {
        Change::None => ("", LINE),
        Change::Added => ("new", LINE),
        Change::From(_) => ("changed", 2.0 * LINE - 4.0),
    };
    let (area, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::hover());
    if !ui.is_rect_visible(area) {
        return;
    }
    let text = field.value.to_text();
    let spoken = format!(
        "{} = {}{}{mark}",
        field.name,
        one_line(text.as_deref().unwrap_or("null")),
        if mark.is_empty() { "" } else { ", " }
    );
    named(&response, Role::Label, &spoken);
    if !mark.is_empty() {
        ui.painter().rect_filled(area.expand2(vec2(6.0, -1.0)), 4, colors.selected);
    }
    let line = Rect::from_min_size(area.min, vec2(area.width(), LINE));
    let (name, rest) = line.split_left_right_at_x(line.left() + name_width);
    Line::new().add(&field.name, font::mono(), if mark.is_empty() { colors.dim } else { colors.link }).paint(
        ui,
        name,
        Align::Min,
    );
    let tag = Line::new()
        .add(mark, font::caption(), colors.link)
        .gap(6.0)
        .add(&field.ty.to_string(), font::small_mono(), colors.dim)
        .paint(ui, rest, Align::Max);
    let value = Line::new().value(text.as_deref(), field.bad_span.clone(), colors);
    value.clone().paint(ui, rest.with_max_x(tag.left() - 8.0), Align::Min);
    if let Change::From(old) = &field.change {
        let was = Line::new().add(&format!("was {}", old.ty()), font::small(), colors.dim).gap(6.0).value(
            old.to_text().as_deref(),
            None,
            colors,
        );
        was.paint(ui, rest.translate(vec2(0.0, LINE - 5.0)), Align::Min);
    }
    response.on_hover_ui(|ui| drop(ui.add(Label::new(value).wrap())));
}

fn path(ui: &mut Ui, at: &Position, intents: &mut Intents) {
    let colors = Colors::of(ui);
    ui.horizontal_wrapped(|ui| {
        for (index, node) in at.path.iter().enumerate() {
            if index > 0 {
                ui.label(dim(ui, "›"));
            }
            let color = if index + 1 == at.path.len() { colors.cursor } else { colors.text };
            let label = ui.add(Label::new(Line::new().add(node, font::body(), color)).extend().sense(Sense::click()));
            if label.on_hover_cursor(CursorIcon::PointingHand).clicked() {
                intents.push(Intent::Watch(node.clone()));
            }
        }
    });
}
