//! The row under the cursor.

use eframe::egui::{Align, CursorIcon, Key, Label, Rect, Sense, Ui, accesskit::Role, vec2};

use super::{action_button, explain, watches};
use crate::{
    app::{
        action::{Action, Intent, Intents},
        look::{Colors, font},
        model::Workspace,
        widgets::{Button, Line, caption, card, dim, named, one_line, text_input, width_for},
    },
    debug::{Change, Command, Fate, FieldView, Pause, Position, Reason},
    error::words::grouped,
    expr::literal,
    tuple::{Opcode, Value},
};

const LINE: f32 = 22.0;

#[derive(Default)]
pub struct RecordForm {
    /// The field being changed, and what is typed for it.
    change: Option<(String, String)>,
    watch: String,
}

pub fn show(ui: &mut Ui, workspace: &Workspace, form: &mut RecordForm, intents: &mut Intents) {
    let colors = Colors::of(ui);
    let Some(pause) = workspace.runner.pause() else {
        if workspace.can(Action::Keep) {
            ui.label(Line::new().add("Finished, and not yet written", font::strong(), colors.text));
            ui.label(dim(ui, "The run was changed by hand, so it replaces nothing until you keep it."));
            changes(ui, workspace);
            return action_button(ui, Action::Keep, intents);
        }
        ui.label(Line::new().add("No record is paused", font::strong(), colors.text));
        ui.label(dim(ui, "Click a port to set a breakpoint and run to it, or press Step to follow the first record."));
        return;
    };
    card(ui, colors.cursor_fill, |ui| {
        let joint = if matches!(pause.reason, Reason::Step | Reason::Pause) { "" } else { ":" };
        ui.label(Line::new().add(&format!("Paused{joint} {}", pause.headline()), font::strong(), colors.cursor));
        if let Some(news) = news(pause) {
            ui.label(Line::new().message(&news, font::body(), colors.cursor, colors));
        }
    });
    let Some(at) = &pause.at else { return };
    ui.add_space(2.0);
    match at.opcode {
        Opcode::Insert => caption(ui, "Fields"),
        opcode => caption(ui, &format!("Fields of this {}", opcode.written().name())),
    }
    ui.scope(|ui| fields(ui, at, form, intents));
    ui.add_space(4.0);
    ui.horizontal_wrapped(|ui| {
        [Action::SendToTrap, Action::WhereFrom, Action::WhereTo].map(|action| action_button(ui, action, intents))
    });
    caption(ui, "Path");
    path(ui, at, intents);
    ui.label(Line::new().add(&one_line(&at.origin), font::mono(), colors.text).gap(10.0).add(
        &format!("record {}", grouped(at.record)),
        font::small(),
        colors.dim,
    ));
    watches::show(ui, &pause.watches, &mut form.watch, intents);
    changes(ui, workspace);
    if !workspace.runner.unkept_changes().is_empty() && ui.add(Button::new("Discard the changes")).clicked() {
        intents.act(Action::Retry);
    }
}

fn changes(ui: &mut Ui, workspace: &Workspace) {
    let changes = workspace.runner.snapshot.iter().flat_map(|snapshot| snapshot.inquiry.journal.0.iter());
    for (index, change) in changes.enumerate() {
        if index == 0 {
            caption(ui, "Changed by hand");
        }
        ui.label(Line::new().add(&one_line(&change.description), font::small(), Colors::of(ui).text));
    }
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

fn fields(ui: &mut Ui, at: &Position, form: &mut RecordForm, intents: &mut Intents) {
    let colors = Colors::of(ui);
    ui.spacing_mut().item_spacing.y = 0.0;
    let Some(fields) = &at.fields else {
        ui.label(dim(ui, "The row that came in gave no row here."));
        return;
    };
    let longest = fields.iter().map(|field| field.name.chars().count()).max().unwrap_or(0);
    let name_width = (width_for(longest) - 6.0).clamp(56.0, ui.available_width() * 0.4);
    for (index, field) in fields.iter().enumerate() {
        let replaced = at.old.as_ref().map(|old| &old[index]).filter(|old| **old != field.value);
        let is_clicked = field_row(ui, field, replaced, name_width);
        if is_clicked {
            form.change = Some((field.name.clone(), as_typed(&field.value)));
        }
        if form.change.as_ref().is_some_and(|(name, _)| *name == field.name) {
            change_form(ui, &mut form.change, is_clicked, intents);
        }
    }
    if !at.removed.is_empty() {
        ui.add_space(4.0);
        ui.label(Line::new().add("Removed: ", font::small(), colors.dim).add(
            &one_line(&at.removed.join(", ")),
            font::small_mono(),
            colors.dim,
        ));
    }
}

/// What would be typed to get this value.
fn as_typed(value: &Value) -> String {
    value.to_text().filter(|text| !text.starts_with('=')).unwrap_or_else(|| format!("={}", literal(value)))
}

fn change_form(ui: &mut Ui, change: &mut Option<(String, String)>, is_new: bool, intents: &mut Intents) {
    let Some((name, text)) = change else { return };
    let input = text_input(text, "value").font(font::mono()).desired_width(f32::INFINITY);
    let input = ui.add(input).accessible_name(format!("New value of {name}"));
    explain(ui, "A value, or `=` and an expression. Enter sets it.");
    if is_new {
        input.request_focus();
    } else if input.lost_focus() {
        let entered = change.take().filter(|_| ui.input(|input| input.key_pressed(Key::Enter)));
        let set = |(field, typed): (String, String)| {
            let expression =
                typed.strip_prefix('=').map_or_else(|| literal(&Value::Text(typed.clone())), str::to_owned);
            Intent::Command(Command::Set { field, expression })
        };
        intents.0.extend(entered.map(set));
    }
}

/// `replaced` is the old row's value, where an update alters it. True if the field was clicked.
fn field_row(ui: &mut Ui, field: &FieldView, replaced: Option<&Value>, name_width: f32) -> bool {
    let colors = Colors::of(ui);
    let (mark, height) = match field.change {
        Change::None if replaced.is_some() => ("updated", 2.0 * LINE - 4.0),
        Change::None => ("", LINE),
        Change::Added => ("new", LINE),
        Change::From(_) => ("changed", 2.0 * LINE - 4.0),
    };
    let (area, response) = ui.allocate_exact_size(vec2(ui.available_width(), height), Sense::click());
    if !ui.is_rect_visible(area) {
        return false;
    }
    let text = field.value.to_text();
    let spoken = format!(
        "{} = {}{}{mark}",
        field.name,
        one_line(text.as_deref().unwrap_or("null")),
        if mark.is_empty() { "" } else { ", " }
    );
    named(&response, Role::Button, &spoken);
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
    let earlier = match &field.change {
        Change::From(old) => Some((format!("was {}", old.ty()), old)),
        Change::None => replaced.map(|old| ("old row".to_owned(), old)),
        Change::Added => None,
    };
    if let Some((words, old)) = earlier {
        let was =
            Line::new().add(&words, font::small(), colors.dim).gap(6.0).value(old.to_text().as_deref(), None, colors);
        was.paint(ui, rest.translate(vec2(0.0, LINE - 5.0)), Align::Min);
    }
    let hint = |ui: &mut Ui| {
        ui.add(Label::new(value).wrap());
        ui.label(dim(ui, "Click to change it"));
    };
    response.on_hover_cursor(CursorIcon::Text).on_hover_ui(hint).clicked()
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
