//! A node's form, made from the description of its settings. No kind of node is known here.

use eframe::egui::{CollapsingHeader, Key, Rect, Sense, Ui, vec2};
use serde_json::Value;

use super::{attempts, capitalized, complain, control::Form, explain, show_problems, trap_settings};
use crate::{
    app::{
        action::{Action, Intent, Intents},
        dialogs::Purpose,
        look::{Colors, font, icon},
        model::{Editor, Workspace},
        widgets::{Button, Line, caption, chooser, dim, from_right, steady, text_input},
    },
    flow::{NodeEntry, Problem, join_wire},
    node::{
        Inputs, Registry,
        settings::{Control, Setting},
    },
};

pub fn show(ui: &mut Ui, node: &NodeEntry, workspace: &Workspace, registry: &Registry, intents: &mut Intents) {
    let editor = &workspace.editor;
    let kind = registry.find(&node.kind).ok();
    let settings = kind.map_or(&[][..], |kind| kind.settings());
    let problems: Vec<&Problem> =
        editor.problems().iter().filter(|problem| problem.node.as_ref() == Some(&node.id)).collect();
    let about = |key: &'_ str| {
        problems.iter().copied().filter(|problem| problem.setting.as_deref() == Some(key)).collect::<Vec<_>>()
    };
    heading(ui, node, editor, intents);
    inputs(ui, node, editor, intents);
    let has_control = |key: &str| {
        key == "trap" || node.settings.contains_key(key) || settings.iter().any(|setting| setting.key == key)
    };
    show_problems(ui, problems.iter().copied().filter(|problem| !problem.setting.as_deref().is_some_and(has_control)));
    // The rows go under the setting that decides what becomes of them.
    let decides = |setting: &Setting| match &setting.control {
        Control::List(item) => matches!(**item, Control::TimeFormat | Control::NewField),
        control => matches!(control, Control::Regex | Control::Condition | Control::Pairs(..)),
    };
    let deciding = settings.iter().position(|setting| decides(setting) && !node.from.is_empty()).unwrap_or(0);
    for (index, setting) in settings.iter().enumerate() {
        let problems = about(&setting.key);
        let problem = problems.first().map(|problem| problem.error.message.as_str());
        steady(ui, &setting.key, |ui| edit_setting(ui, node, setting, problem, editor, intents));
        show_problems(ui, problems);
        if setting.control != Control::Flag {
            explain(ui, &setting.help);
        }
        let can_detect = setting.control == Control::InPath
            && node.settings.contains_key(&setting.key)
            && settings.iter().any(|it| it.key == "types");
        if can_detect
            && ui
                .add(Button::new("Detect settings"))
                .on_hover_text("Fill in what the start of the file shows")
                .clicked()
        {
            intents.push(Intent::Detect(node.id.clone()));
        }
        if let Some(preview) = workspace.previewer.preview.as_ref().filter(|_| index == deciding) {
            ui.push_id("attempts", |ui| {
                attempts::show(ui, node, preview, settings.iter().any(|it| it.key == "otherwise"), intents)
            });
        }
    }
    for key in node.settings.keys().filter(|key| kind.is_some() && !settings.iter().any(|setting| setting.key == **key))
    {
        caption(ui, key);
        show_problems(ui, about(key));
        if ui.add(Button::new(&format!("Remove {key}"))).clicked() {
            set(intents, node, key, None);
        }
    }
    ui.add_space(8.0);
    let is_set = node.trap.is_some() || !about("trap").is_empty();
    CollapsingHeader::new(dim(ui, "A trap of its own")).default_open(is_set).show_unindented(ui, |ui| {
        if let Some(trap) = trap_settings::show(ui, node.trap.as_ref(), Some(node), editor, intents) {
            let id = node.id.clone();
            intents.keep_editing(format!("{id} trap"), move |document| {
                document.find_mut(&id).into_iter().for_each(|node| node.trap.clone_from(&trap))
            });
        }
        show_problems(ui, about("trap"));
    });
}

fn heading(ui: &mut Ui, node: &NodeEntry, editor: &Editor, intents: &mut Intents) {
    let (colors, info) = (Colors::of(ui), editor.outlines.get(&node.id).and_then(|outline| outline.info));
    let key = ui.scope_id().with("name");
    let (mut typed, mut refusal): (String, Option<String>) =
        ui.data(|data| data.get_temp(key)).unwrap_or((node.id.clone(), None));
    let mut is_editing = false;
    ui.horizontal(|ui| {
        let (chip, _) = ui.allocate_exact_size(vec2(12.0, 27.0), Sense::hover());
        ui.painter().rect_filled(
            Rect::from_center_size(chip.center(), vec2(12.0, 12.0)),
            3,
            info.map_or(colors.dim, |info| colors.category(info.category)),
        );
        from_right(ui, |ui| {
            if ui.add(Button::symbol(icon::DELETE, Action::DeleteNode.describe().label)).clicked() {
                intents.act(Action::DeleteNode);
            }
            ui.label(Line::new().add(info.map_or(&node.kind, |info| info.label), font::small(), colors.dim))
                .on_hover_text(info.map_or("", |info| info.about));
            let name = ui
                .add(text_input(&mut typed, "name").font(font::strong()).desired_width(f32::INFINITY))
                .accessible_name("Name");
            if name.changed() {
                refusal = editor.document().clone().rename_node(&node.id, &typed).err().map(|error| error.message);
            }
            if name.lost_focus()
                && refusal.is_none()
                && typed != node.id
                && !ui.input(|input| input.key_pressed(Key::Escape))
            {
                intents.0.insert(0, Intent::RenameNode { old: node.id.clone(), new: typed.clone() });
            }
            is_editing = name.has_focus();
        });
    });
    if let Some(why) = &refusal {
        complain(ui, why);
    }
    if is_editing {
        ui.data_mut(|data| data.insert_temp(key, (typed, refusal)));
    } else {
        ui.data_mut(|data| data.remove::<(String, Option<String>)>(key));
    }
}

/// The wires into the node, which can be changed here without the mouse.
fn inputs(ui: &mut Ui, node: &NodeEntry, editor: &Editor, intents: &mut Intents) {
    let inlets = match editor.outlines.get(&node.id).and_then(|outline| outline.info).map(|info| info.inputs) {
        None | Some(Inputs::None) => return,
        Some(Inputs::One) => 1,
        Some(Inputs::Two) => 2,
        Some(Inputs::Many) => node.from.len() + 1,
    };
    let wires = || {
        let upstream = editor.outlines.iter().filter(|(id, _)| !editor.document().feeds(&node.id, id));
        upstream.flat_map(|(id, outline)| outline.ports.iter().map(|port| join_wire(id, port)))
    };
    ui.horizontal_wrapped(|ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        for inlet in 0..inlets.min(node.from.len() + 1) {
            let label = node
                .from
                .get(inlet)
                .map_or("Choose an input".into(), |wire| format!("{} {wire}", if inlet == 0 { "From" } else { "and" }));
            let chosen = chooser(
                ui,
                &format!("Input {}", inlet + 1),
                Button::new(&label).quiet(),
                wires().map(|wire| format!("From {wire}")),
            );
            if let Some(wire) = chosen.and_then(|chosen| wires().nth(chosen)) {
                let id = node.id.clone();
                intents.edit(move |document| document.connect(&wire, &id, inlet));
            }
        }
    });
}

fn edit_setting(
    ui: &mut Ui,
    node: &NodeEntry,
    setting: &Setting,
    problem: Option<&str>,
    editor: &Editor,
    intents: &mut Intents,
) {
    let name = capitalized(&setting.key.replace('_', " "));
    let mut value = node.settings.get(&setting.key).or(setting.default.as_ref()).cloned().unwrap_or_default();
    let mut form =
        Form { problem, ..Form::new(editor.known_fields(&node.id), !setting.required && setting.default.is_none()) };
    if setting.control == Control::Flag {
        ui.add_space(4.0);
    } else {
        caption(ui, &name);
    }
    let edited = ui.scope(|ui| form.edit(ui, &setting.control, &mut value, &name));
    if setting.control == Control::Flag {
        edited.response.on_hover_text(&setting.help);
    }
    if edited.inner {
        let is_blank = value.is_null()
            || value == ""
            || value.as_array().is_some_and(Vec::is_empty)
            || value.as_object().is_some_and(|it| it.is_empty());
        set(intents, node, &setting.key, (!is_blank && Some(&value) != setting.default.as_ref()).then_some(value));
    }
    if form.wants_file {
        let is_output = setting.control == Control::OutPath;
        intents.push(Intent::Pick(Purpose::Setting { node: node.id.clone(), key: setting.key.clone(), is_output }));
    }
}

fn set(intents: &mut Intents, node: &NodeEntry, key: &str, value: Option<Value>) {
    let (id, key) = (node.id.clone(), key.to_owned());
    intents.keep_editing(format!("{id} {key}"), move |document| match (document.find_mut(&id), value) {
        (Some(node), Some(value)) => drop(node.settings.insert(key, value)),
        (Some(node), None) => drop(node.settings.shift_remove(&key)),
        (None, _) => {}
    });
}
