//! Every action, found by typing.

use eframe::egui::Context;

use crate::app::{
    App,
    action::{Action, Intent},
    dialogs::Purpose,
    examples::EXAMPLES,
    model::Dock,
};

/// Each with its label and a note.
pub fn all(ctx: &Context, app: &App) -> Vec<((String, String), Intent)> {
    let action = |action: Action| {
        let description = action.describe();
        let note = description.shortcut.map_or(String::new(), |keys| ctx.format_shortcut(&keys));
        ((description.label.to_owned(), note), Intent::Do(action))
    };
    let mut all: Vec<_> = Action::all().filter(|it| *it != Action::Commands && app.can(*it)).map(action).collect();
    let mut add = |label: String, note: &str, intent| all.push(((label, note.to_owned()), intent));
    if let Some(workspace) = app.workspace().filter(|workspace| !workspace.is_trap_only) {
        Dock::ALL.into_iter().for_each(|dock| add(format!("Show {dock:?}"), "panel", Intent::Show(dock)));
        workspace.editor.outlines.keys().for_each(|id| add(format!("Go to {id}"), "node", Intent::Reveal(id.clone())));
        for info in app.services.registry.kinds().map(|kind| kind.info) {
            add(format!("Add node: {}", info.label), "", Intent::AddNode(info.name, Default::default()));
        }
    }
    for (index, (_, workspace)) in app.tabs.iter().enumerate().filter(|(index, _)| *index != app.current) {
        add(format!("Switch to {}", workspace.title()), "tab", Intent::SwitchTab(index));
    }
    EXAMPLES.iter().for_each(|example| add(format!("Open {}", example.title), "example", Intent::OpenExample(example)));
    for path in &app.preferences.recent {
        add(
            format!("Open {}", path.file_name().unwrap_or_default().display()),
            "recent",
            Intent::Picked(Purpose::Open, path.clone()),
        );
    }
    all
}
