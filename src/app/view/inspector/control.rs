//! One widget for each type of setting.

use eframe::egui::{Align, ComboBox, Id, Layout, Margin, Popup, ScrollArea, TextEdit, Ui, vec2};
use serde_json::{Value, json};

use super::{builders, code::Code, lists::fill};
use crate::{
    app::{
        look::{CONTROL_HEIGHT, Colors, font, icon},
        widgets::{Button, Line, from_right, text_input},
    },
    node::settings::Control,
    time::DEFAULT_FORMAT,
    tuple::{Schema, Type},
};

const TIME_FORMATS: [&str; 10] = [
    "iso8601",
    "yyyy-MM-dd",
    "dd/MMM/yyyy:HH:mm:ss Z",
    "yyyy-MM-dd HH:mm:ss",
    DEFAULT_FORMAT,
    "MMM d HH:mm:ss",
    "dd/MM/yyyy",
    "MM/dd/yyyy",
    "epoch_s",
    "epoch_ms",
];
const ENCODINGS: [&str; 7] = ["utf-8", "windows-1252", "iso-8859-15", "utf-16le", "utf-16be", "shift_jis", "gb18030"];
const ZONES: [&str; 6] =
    ["UTC", "America/New_York", "America/Los_Angeles", "Europe/London", "Europe/Berlin", "Asia/Kolkata"];

pub struct Form<'a> {
    /// The fields on each of the node's inputs.
    pub fields: &'a [Schema],
    pub is_optional: bool,
    /// Set when the user asks for a file dialog.
    pub wants_file: bool,
    /// What is wrong with the setting.
    pub problem: Option<&'a str>,
}

impl<'a> Form<'a> {
    pub fn new(fields: &'a [Schema], is_optional: bool) -> Self {
        Self { fields, is_optional, wants_file: false, problem: None }
    }

    /// Shows the control for a value. True if the user changed it.
    pub fn edit(&mut self, ui: &mut Ui, control: &Control, value: &mut Value, name: &str) -> bool {
        let plain = |options: &'static [&str]| options.iter().map(|option| ((*option).to_owned(), String::new()));
        match control {
            Control::Flag => {
                let mut is_on = value.as_bool().unwrap_or(false);
                let changed = ui.checkbox(&mut is_on, name).changed();
                *value = json!(is_on);
                changed
            }
            Control::List(item) => self.list(ui, item, value, name),
            Control::Pairs(key, item) => self.pairs(ui, key, item, value, name),
            Control::Choice(choices) => choice(ui, value, name, choices, self.is_optional),
            Control::Count | Control::Integer | Control::Number | Control::Amount => number(ui, value, name),
            Control::Expr | Control::Regex | Control::Condition | Control::Aggregation => as_text(value, |text| {
                let by_menu = match (control, self.fields.first()) {
                    (Control::Condition, Some(fields)) => builders::condition(ui, text, fields, name),
                    (Control::Aggregation, Some(fields)) => builders::aggregation(ui, text, fields, name),
                    _ => false,
                };
                by_menu
                    | Code { control, fields: self.fields.first(), problem: self.problem }.edit(
                        ui,
                        text,
                        self.hint(control),
                        name,
                    )
            }),
            Control::Text | Control::NewField => as_text(value, |text| line(ui, text, self.hint(control), name)),
            Control::InPath | Control::OutPath => row(ui, |ui| {
                self.wants_file |=
                    ui.add(Button::symbol(icon::FOLDER, &format!("Browse for {}", name.to_lowercase()))).clicked();
                as_text(value, |text| line(ui, text, "type a path, or browse", name))
            }),
            Control::Field => self.field(ui, 0, control, value, name),
            Control::JoinKey => self.join_key(ui, value, name),
            Control::Lines => as_text(value, |text| {
                let input =
                    TextEdit::multiline(text).font(font::mono()).desired_rows(8).margin(Margin::symmetric(8, 6));
                ui.add(input.desired_width(f32::INFINITY)).accessible_name(name).changed()
            }),
            Control::SortKey => {
                let names = self.fields.iter().take(1).flat_map(|schema| schema.names());
                let orders = names.flat_map(|name| {
                    [(name.to_owned(), "ascending".into()), (format!("{name} desc"), "descending".into())]
                });
                self.offering(ui, control, value, name, orders)
            }
            Control::Type => self.offering(
                ui,
                control,
                value,
                name,
                Type::COMMON.map(|ty| (ty.to_string(), String::new())).into_iter(),
            ),
            Control::TimeFormat => self.offering(ui, control, value, name, plain(&TIME_FORMATS)),
            Control::Zone => self.offering(ui, control, value, name, plain(&ZONES)),
            Control::Encoding => self.offering(ui, control, value, name, plain(&ENCODINGS)),
            Control::Mark => self.offering(ui, control, value, name, plain(&[",", ";", "\\t", "|"])),
        }
    }

    /// A field of one of the inputs.
    fn field(&self, ui: &mut Ui, input: usize, control: &Control, value: &mut Value, name: &str) -> bool {
        let fields = self.fields.get(input).into_iter().flat_map(|schema| schema.iter());
        self.offering(ui, control, value, name, fields.map(|field| (field.name.clone(), field.ty.to_string())))
    }

    fn join_key(&self, ui: &mut Ui, value: &mut Value, name: &str) -> bool {
        let written = value.as_str().unwrap_or_default();
        let is_one_name = self.fields.first().is_some_and(|stream| stream.position(written).is_some());
        let pair = written.split_once(" = ").or(written.split_once('=')).filter(|_| !is_one_name);
        let [mut left, mut right] = <[&str; 2]>::from(pair.unwrap_or((written, ""))).map(Value::from);
        let half = vec2(ui.available_width() / 2.0 - 2.0, CONTROL_HEIGHT);
        let sides = |ui: &mut Ui| {
            ui.allocate_ui(half, |ui| fill(ui, |ui| self.field(ui, 0, &Control::Field, &mut left, name))).inner
                | fill(ui, |ui| self.field(ui, 1, &Control::JoinKey, &mut right, &format!("{name} in the lookup")))
        };
        let changed = ui.with_layout(Layout::left_to_right(Align::Min), sides).inner;
        if let (true, Some(left), Some(right)) = (changed, left.as_str(), right.as_str()) {
            *value = json!(if right.is_empty() { left.to_owned() } else { format!("{left} = {right}") });
        }
        changed
    }

    fn hint(&self, control: &Control) -> &'static str {
        match control {
            _ if self.is_optional => "not set",
            Control::Field => "field",
            Control::JoinKey => "the same",
            Control::NewField => "name",
            Control::Type => "type",
            Control::Expr | Control::Aggregation => "expression",
            Control::Condition => "or write it in SQL",
            Control::Regex => "regex",
            Control::TimeFormat => "format",
            _ => "",
        }
    }

    /// Text that can be typed, or picked from a list. Each option has a note beside it.
    fn offering(
        &self,
        ui: &mut Ui,
        control: &Control,
        value: &mut Value,
        name: &str,
        options: impl Iterator<Item = (String, String)>,
    ) -> bool {
        let mut options = options.peekable();
        let colors = Colors::of(ui);
        let whole = ui.available_rect_before_wrap();
        row(ui, |ui| {
            let label = format!("Choose {}", name.to_lowercase());
            let button = ui.add_enabled(options.peek().is_some(), Button::symbol(icon::DOWN, &label));
            let mut changed = as_text(value, |text| line(ui, text, self.hint(control), name));
            let anchor = button.rect.with_min_x(whole.left());
            Popup::menu(&button).anchor(anchor).width(anchor.width().max(180.0)).show(|ui| {
                ui.set_min_width(anchor.width().max(180.0) - 14.0);
                ui.spacing_mut().button_padding = vec2(8.0, 4.0);
                ui.spacing_mut().item_spacing.y = 1.0;
                ScrollArea::vertical().max_height(300.0).show(ui, |ui| {
                    for (option, note) in options {
                        let entry = eframe::egui::Button::new(Line::new().add(&option, font::mono(), colors.text));
                        let entry = entry.right_text(Line::new().add(&note, font::small_mono(), colors.dim));
                        if ui.add(entry).accessible_name(format!("Use {option}")).clicked() {
                            (*value, changed) = (json!(option), true);
                        }
                    }
                });
            });
            changed
        })
    }
}

/// A row that is filled from the right, so that the last control added takes the room that is left.
pub fn row<T>(ui: &mut Ui, add_contents: impl FnOnce(&mut Ui) -> T) -> T {
    let filling = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 2.0;
        from_right(ui, add_contents)
    };
    ui.allocate_ui(vec2(ui.available_width(), CONTROL_HEIGHT), filling).inner
}

fn as_text(value: &mut Value, edit: impl FnOnce(&mut String) -> bool) -> bool {
    let mut text = match &*value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        other => other.to_string(),
    };
    let changed = edit(&mut text);
    if changed {
        *value = json!(text);
    }
    changed
}

/// Under this id is true while an entry that has just been added is drawn.
pub fn wants_focus() -> Id {
    Id::unique("new entry")
}

fn line(ui: &mut Ui, text: &mut String, hint: &str, name: &str) -> bool {
    let input = ui.add(text_input(text, hint).font(font::mono()).desired_width(f32::INFINITY)).accessible_name(name);
    if text.is_empty() && ui.data_mut(|data| data.remove_temp(wants_focus())) == Some(true) {
        input.request_focus();
        input.scroll_to_me(Some(Align::Center));
    }
    input.changed()
}

/// What is typed stays text until it is a number, so that the check can say what is wrong with it.
fn number(ui: &mut Ui, value: &mut Value, name: &str) -> bool {
    let changed = as_text(value, |text| line(ui, text, "not set", name));
    if let Some(number) = value
        .as_str()
        .and_then(|text| text.parse::<serde_json::Number>().ok().filter(|number| number.to_string() == text))
    {
        *value = Value::Number(number);
    }
    changed
}

fn choice(ui: &mut Ui, value: &mut Value, name: &str, choices: &[String], is_optional: bool) -> bool {
    let mut changed = false;
    let combo = ComboBox::from_id_salt(name)
        .selected_text(value.as_str().unwrap_or("not set").to_owned())
        .width(ui.available_width());
    let shown = combo.show_ui(ui, |ui| {
        if is_optional && !value.is_null() && ui.add(eframe::egui::Button::selectable(false, "not set")).clicked() {
            (*value, changed) = (Value::Null, true);
        }
        for choice in choices {
            if ui
                .add(eframe::egui::Button::selectable(value == choice, choice))
                .accessible_name(format!("Use {choice}"))
                .clicked()
            {
                (*value, changed) = (json!(choice), true);
            }
        }
    });
    shown.response.accessible_name(name);
    changed
}
