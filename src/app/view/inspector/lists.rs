//! Settings with several entries, which can be added, removed and reordered.

use eframe::egui::{Align, Layout, Rect, Ui, vec2};
use serde_json::{Map, Value, json};

use super::{
    builders::usual_name,
    complain,
    control::{Form, row, wants_focus},
};
use crate::{
    app::{
        look::{CONTROL_HEIGHT, icon},
        widgets::Button,
    },
    node::settings::Control,
    tuple::Schema,
};

/// Entries after these are laid out only while they are in view.
const ALWAYS_SHOWN: usize = 20;

impl Form<'_> {
    pub(super) fn list(&mut self, ui: &mut Ui, item: &Control, value: &mut Value, name: &str) -> bool {
        let mut entries = match value.take() {
            Value::Null => Vec::new(),
            Value::Array(entries) => entries,
            single => vec![single],
        };
        let fields = self.fields;
        let next = |entries: &[Value]| unused(fields, item, entries.iter());
        self.is_optional = false;
        let changed = edit_entries(ui, &mut entries, name, next, |ui, entry, name, buttons| {
            row(ui, |ui| {
                buttons(ui);
                fill(ui, |ui| self.edit(ui, item, entry, name))
            })
        });
        *value = Value::Array(entries);
        changed
    }

    pub(super) fn pairs(&mut self, ui: &mut Ui, key: &Control, item: &Control, value: &mut Value, name: &str) -> bool {
        // An object cannot hold a key twice, but typing passes through that, so the entries live here meanwhile.
        type Draft = Vec<(Value, Value)>;
        let to_object = |draft: &Draft| {
            let mut object = Map::new();
            for (key, value) in draft {
                object.entry(key.as_str().unwrap_or_default()).or_insert(value.clone());
            }
            object
        };
        let (id, stored) = (ui.scope_id().with("draft"), value.as_object().cloned().unwrap_or_default());
        let draft =
            ui.data(|data| data.get_temp::<Draft>(id)).filter(|draft| to_object(draft).iter().eq(stored.iter()));
        let mut draft = draft.unwrap_or_else(|| stored.into_iter().map(|(key, value)| (json!(key), value)).collect());
        let fields = self.fields.first().filter(|_| *item == Control::Aggregation);
        let usual_name = |total: &Value| fields.and_then(|fields| usual_name(total.as_str()?, fields)).map(Value::from);
        let inputs = self.fields;
        let next = |draft: &[(Value, Value)]| {
            let name = usual_name(&item.blank()).filter(|name| draft.iter().all(|(taken, _)| taken != name));
            (name.unwrap_or_else(|| unused(inputs, key, draft.iter().map(|(key, _)| key))), item.blank())
        };
        self.is_optional = false;
        let changed = edit_entries(ui, &mut draft, name, next, |ui, (left, right), name, buttons| {
            let (key_name, value_name) = (format!("{name} name"), format!("{name} value"));
            if item.is_expression() {
                let changed = row(ui, |ui| {
                    buttons(ui);
                    fill(ui, |ui| self.edit(ui, key, left, &key_name))
                });
                // A name that the user has not chosen follows its total.
                let follows = *left == "" || usual_name(right).as_ref() == Some(left);
                let is_edited = self.edit(ui, item, right, &value_name);
                *left = usual_name(right).filter(|_| is_edited && follows).unwrap_or_else(|| left.take());
                let changed = changed | is_edited;
                ui.add_space(3.0);
                return changed;
            }
            row(ui, |ui| {
                buttons(ui);
                let half = vec2(ui.available_width() / 2.0 - 2.0, CONTROL_HEIGHT);
                let sides = |ui: &mut Ui| {
                    ui.allocate_ui(half, |ui| fill(ui, |ui| self.edit(ui, key, left, &key_name))).inner
                        | fill(ui, |ui| self.edit(ui, item, right, &value_name))
                };
                ui.with_layout(Layout::left_to_right(Align::Center), sides).inner
            })
        });
        let object = to_object(&draft);
        if object.len() < draft.len() {
            complain(ui, "two entries have the same name, and only the first counts");
        }
        *value = Value::Object(object);
        ui.data_mut(|data| data.insert_temp(id, draft));
        changed
    }
}

/// What a new entry starts as: for a field, the first that is not in the list yet.
fn unused<'a>(inputs: &[Schema], control: &Control, used: impl Iterator<Item = &'a Value> + Clone) -> Value {
    let names = inputs.iter().take(1).flat_map(|schema| schema.names());
    let mut names = names.filter(|_| matches!(control, Control::Field | Control::SortKey | Control::JoinKey));
    // A second input is a lookup, and the field to start with is one that it has too.
    let shared = inputs
        .get(1)
        .and_then(|lookup| names.clone().find(|name| lookup.position(name).is_some() && used.clone().next().is_none()));
    shared
        .or_else(|| names.find(|name| !used.clone().any(|used| used == name)))
        .map_or_else(|| control.blank(), |name| json!(name))
}

/// Gives the rest of a row to a control that lays itself out from top to bottom.
pub(super) fn fill<T>(ui: &mut Ui, add_contents: impl FnOnce(&mut Ui) -> T) -> T {
    ui.with_layout(Layout::top_down(Align::Min), add_contents).inner
}

/// `edit` shows one entry, and places the buttons that it is given.
pub(super) fn edit_entries<T>(
    ui: &mut Ui,
    entries: &mut Vec<T>,
    name: &str,
    next: impl FnOnce(&[T]) -> T,
    mut edit: impl FnMut(&mut Ui, &mut T, &str, &mut dyn FnMut(&mut Ui)) -> bool,
) -> bool {
    let (mut changed, mut removed, mut raised) = (false, None, None);
    let (len, just_added) = (entries.len(), ui.scope_id().with(("added", name)));
    let (has_order, is_new) = (len > 1, ui.data_mut(|data| data.remove_temp(just_added)) == Some(true));
    let mut height = 0.0;
    for (index, entry) in entries.iter_mut().enumerate() {
        if index >= ALWAYS_SHOWN && !ui.is_rect_visible(Rect::from_min_size(ui.cursor().min, vec2(1.0, height))) {
            ui.add_space(height);
            continue;
        }
        let top = ui.cursor().top();
        let name = format!("{name} {}", index + 1);
        let mut buttons = |ui: &mut Ui| {
            removed = removed.or(ui
                .add(Button::symbol(icon::CLOSE, &format!("Remove {}", name.to_lowercase())))
                .clicked()
                .then_some(index));
            if has_order {
                let label = format!("Move {} up", name.to_lowercase());
                raised = raised
                    .or(ui.add_enabled(index > 0, Button::symbol(icon::RAISE, &label)).clicked().then_some(index));
            }
        };
        ui.data_mut(|data| data.insert_temp(wants_focus(), is_new && index + 1 == len));
        changed |= ui.push_id(index, |ui| edit(ui, entry, &name, &mut buttons)).inner;
        ui.data_mut(|data| data.remove::<bool>(wants_focus()));
        height = ui.cursor().top() - top;
    }
    let added = ui
        .add(Button::new("Add").icon(icon::ADD).quiet())
        .accessible_name(format!("Add to {}", name.to_lowercase()))
        .clicked();
    if added {
        entries.push(next(entries));
        ui.data_mut(|data| data.insert_temp(just_added, true));
    }
    removed.into_iter().for_each(|index| drop(entries.remove(index)));
    raised.into_iter().for_each(|index| entries.swap(index - 1, index));
    changed || added || removed.is_some() || raised.is_some()
}
