//! The few questions that need an answer before anything else.

use std::path::{Path, PathBuf};

use eframe::egui::{Context, Frame, Grid, Id, Key, Margin, Modal, Ui};

use crate::app::{
    App,
    action::{Action, Intent, Intents},
    dialogs::Purpose,
    look::{Colors, font},
    widgets::{Button, Line, Picker, dim, from_right, one_line, text_input},
};

pub enum Prompt {
    Path {
        purpose: Purpose,
        typed: String,
    },
    Unsaved,
    /// A folder for recovered rows, and the files in it that they would replace.
    ExportOver(PathBuf, Vec<PathBuf>),
    Commands(Picker),
    Shortcuts,
}

impl Prompt {
    pub fn path(purpose: Purpose, suggestion: &Path) -> Self {
        Self::Path { purpose, typed: suggestion.to_string_lossy().into_owned() }
    }
}

const GESTURES: [(&str, &str); 10] = [
    ("Add a node", "Click it in the palette, or drag it out"),
    ("Add one after another", "Drag from an output to empty canvas"),
    ("Put one into a wire", "Drop it on the wire"),
    ("Build from the data", "Click a heading, or right-click a cell"),
    ("Wire two nodes", "Drag from an output to the next node"),
    ("Remove a wire", "Drag it off its input"),
    ("Set or toggle a breakpoint", "Click a port or a wire"),
    ("Give it a condition", "Right-click the port"),
    ("Select several nodes", "Drag a box, or Shift and click"),
    ("Pan and zoom", "The wheel or a right drag; Ctrl and the wheel"),
];

pub fn show(ctx: &Context, app: &mut App) {
    let title = app.workspace().map(|workspace| workspace.title()).unwrap_or_default();
    let commands = if let Some(Prompt::Commands(_)) = app.prompt { super::commands::all(ctx, app) } else { Vec::new() };
    if let Some((_, workspace)) = app.tabs.get_mut(app.current).filter(|_| app.prompt.is_none())
        && let Some((files, _)) = &workspace.runner.question
    {
        let why = "This flow has not written there from this window before. You are asked only once.";
        let modal = modal(ctx, |ui| ask_to_replace(ui, files, why));
        app.intents.0.extend((modal.inner == Some(true)).then_some(Intent::Replace));
        workspace.runner.question.take_if(|_| modal.inner == Some(false) || modal.should_close());
    } else if let Some((_, workspace)) = app.tabs.get_mut(app.current).filter(|_| app.prompt.is_none())
        && workspace.runner.asks_to_discard()
    {
        let modal = modal(ctx, |ui| ask_to_discard(ui, &workspace.runner.unkept_changes()));
        modal
            .inner
            .or(modal.should_close().then_some(false))
            .into_iter()
            .for_each(|answer| workspace.runner.discard(answer));
    }
    let Some(prompt) = &mut app.prompt else { return };
    let modal = modal(ctx, |ui| match prompt {
        Prompt::Path { purpose, typed } => ask_path(ui, purpose, typed, &mut app.intents),
        Prompt::Unsaved => ask_to_save(ui, &title, &mut app.intents),
        Prompt::ExportOver(folder, files) => {
            let answer = ask_to_replace(ui, files, "The export writes files with the same names.");
            app.intents.0.extend((answer == Some(true)).then(|| Intent::ExportOver(folder.clone())));
            answer
        }
        Prompt::Commands(picker) => {
            let (entries, intents): (Vec<_>, Vec<_>) = commands.into_iter().unzip();
            app.intents.0.extend(intents.into_iter().nth(picker.show(ui, "Type a command", &entries)?));
            Some(true)
        }
        Prompt::Shortcuts => list_shortcuts(ui),
    });
    match modal.inner {
        Some(true) => app.prompt = None,
        answer if answer.is_some() || modal.should_close() => (app.prompt, app.closing) = (None, None),
        _ => {}
    }
}

fn modal<T>(ctx: &Context, add_contents: impl FnOnce(&mut Ui) -> T) -> eframe::egui::ModalResponse<T> {
    let frame = Frame::popup(&ctx.global_style()).inner_margin(Margin::same(20));
    Modal::new(Id::unique("prompt")).frame(frame).show(ctx, |ui| {
        ui.set_width(480.0);
        ui.spacing_mut().item_spacing.y = 10.0;
        add_contents(ui)
    })
}

fn heading(ui: &mut Ui, text: &str) {
    ui.label(Line::new().add(text, font::title(), Colors::of(ui).text));
}

/// The row of buttons. Gives the one that was clicked, or `Some(None)` for Cancel.
fn buttons(ui: &mut Ui, labels: &[&str]) -> Option<Option<usize>> {
    let row = |ui: &mut Ui| {
        let mut clicked = None;
        for (index, label) in labels.iter().enumerate() {
            let button = if index == 0 { Button::new(label).primary() } else { Button::new(label) };
            clicked = clicked.or(ui.add(button).clicked().then_some(Some(index)));
        }
        clicked.or(ui.add(Button::new("Cancel")).clicked().then_some(None))
    };
    ui.horizontal(|ui| from_right(ui, row)).inner
}

// Each of these gives true once it is answered, and false if it is cancelled.

fn ask_path(ui: &mut Ui, purpose: &Purpose, typed: &mut String, intents: &mut Intents) -> Option<bool> {
    heading(ui, purpose.title());
    let input = ui
        .add(text_input(typed, "/path/to/file").font(font::mono()).desired_width(f32::INFINITY))
        .accessible_name("Path");
    let entered = input.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter));
    if ui.memory(|memory| memory.focused().is_none()) {
        input.request_focus();
    }
    if purpose.is_saving() {
        ui.label(dim(ui, "A file with this name will be replaced."));
    }
    let answer =
        buttons(ui, &[if purpose.is_saving() { "Save here" } else { "Choose" }]).or(entered.then_some(Some(0)))?;
    let accepted = answer.is_some() && !typed.trim().is_empty();
    if accepted {
        intents.push(Intent::Picked(purpose.clone(), std::path::absolute(typed.trim()).unwrap_or_default()));
    }
    Some(accepted)
}

fn ask_to_save(ui: &mut Ui, title: &str, intents: &mut Intents) -> Option<bool> {
    heading(ui, &format!("Save the changes to {title}?"));
    ui.label(dim(ui, "They are lost if you close it without saving."));
    let answer = buttons(ui, &["Save", "Don't save"])?;
    intents.0.extend(answer.map(|index| if index == 0 { Intent::Do(Action::Save) } else { Intent::Discard }));
    Some(answer.is_some())
}

fn ask_to_replace(ui: &mut Ui, files: &[PathBuf], why: &str) -> Option<bool> {
    heading(ui, if files.len() == 1 { "Replace this file?" } else { "Replace these files?" });
    for file in files.iter().take(10) {
        ui.label(Line::new().add(&one_line(&file.to_string_lossy()), font::mono(), Colors::of(ui).text));
    }
    ui.label(dim(ui, why));
    Some(buttons(ui, &["Replace"])?.is_some())
}

fn ask_to_discard(ui: &mut Ui, changes: &[String]) -> Option<bool> {
    heading(ui, "Discard the changes made by hand?");
    changes.iter().take(10).for_each(|change| drop(ui.label(one_line(change))));
    ui.label(dim(ui, "A new run starts from the input as it is."));
    Some(buttons(ui, &["Discard"])?.is_some())
}

fn list_shortcuts(ui: &mut Ui) -> Option<bool> {
    heading(ui, Action::Shortcuts.describe().label);
    let keys =
        Action::all().map(Action::describe).filter_map(|it| Some((it.label, ui.ctx().format_shortcut(&it.shortcut?))));
    let rows: Vec<_> = GESTURES.into_iter().map(|(what, how)| (what, how.to_owned())).chain(keys).collect();
    eframe::egui::ScrollArea::vertical().max_height(440.0).auto_shrink([false, true]).show(ui, |ui| {
        Grid::new("shortcuts").spacing([28.0, 4.0]).show(ui, |ui| {
            for (what, how) in rows {
                ui.label(what);
                ui.label(dim(ui, &how));
                ui.end_row();
            }
        })
    });
    ui.horizontal(|ui| from_right(ui, |ui| ui.add(Button::new("Done").primary()).clicked().then_some(true))).inner
}
