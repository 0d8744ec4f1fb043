//! Menus, the run controls, and the row of open tabs.

use eframe::egui::{self, Align, Key, Layout, MenuBar, Ui, UiBuilder, vec2};

use super::action_button::{self, with_tooltip};
use crate::{
    app::{
        App,
        action::{Action, Intent},
        dialogs::Purpose,
        examples::EXAMPLES,
        look::{Colors, GUTTER, font, icon},
        model::Activity,
        widgets::{self, Button, Line, dim, from_right, text_input},
    },
    debug::{Motion, count},
};

const MENUS_WIDTH: f32 = 268.0;
/// With less room than this, the name is left to the title bar.
const TITLE_WIDTH: f32 = 110.0;

pub fn show(ui: &mut Ui, app: &mut App) {
    let bar = ui.max_rect().shrink2(vec2(GUTTER as f32 - 8.0, 9.0));
    let (menus, controls) = bar.split_left_right_at_x(bar.left() + MENUS_WIDTH);
    MenuBar::new().ui(&mut ui.new_child(UiBuilder::new().max_rect(menus)), |ui| menu_bar(ui, app));
    let ui = &mut ui.new_child(
        UiBuilder::new().max_rect(controls.expand2(vec2(0.0, 1.0))).layout(Layout::left_to_right(Align::Center)),
    );
    if app.workspace().is_some_and(|workspace| !workspace.is_trap_only) {
        run_controls(ui, app);
    }
    let Some(workspace) = app.workspace().filter(|_| ui.available_width() >= TITLE_WIDTH) else { return };
    let state = match (workspace.is_trap_only, workspace.editor.is_saved(), workspace.path()) {
        (true, ..) => "trap file",
        (_, true, Some(_)) => "saved",
        (_, false, Some(_)) => "edited",
        (.., None) => "not saved",
    };
    from_right(ui, |ui| {
        ui.add_space(8.0);
        ui.label(dim(ui, state));
        let title = ui
            .add(egui::Label::new(Line::new().add(&workspace.title(), font::strong(), Colors::of(ui).text)).truncate());
        workspace.path().map(|path| title.on_hover_text(path.to_string_lossy()));
    });
}

fn menu_bar(ui: &mut Ui, app: &mut App) {
    ui.spacing_mut().button_padding = vec2(8.0, 5.0);
    ui.spacing_mut().item_spacing.x = 4.0;
    for (title, groups) in Action::MENUS {
        let menu = ui.menu_button(title, |ui| {
            ui.set_min_width(230.0);
            ui.spacing_mut().button_padding = vec2(8.0, 4.0);
            ui.spacing_mut().item_spacing.y = 2.0;
            for (index, group) in groups.iter().enumerate() {
                if index > 0 {
                    ui.separator();
                }
                group.iter().for_each(|&action| menu_item(ui, app, action));
                if group.contains(&Action::Open) {
                    ui.menu_button("Open an example", |ui| {
                        let chosen = EXAMPLES.iter().filter(|example| ui.button(example.title).clicked());
                        app.intents.0.extend(chosen.map(Intent::OpenExample));
                    });
                    ui.add_enabled_ui(!app.preferences.recent.is_empty(), |ui| {
                        ui.menu_button("Open recent", |ui| {
                            let chosen = app
                                .preferences
                                .recent
                                .iter()
                                .filter(|path| widgets::menu_entry(ui, &path.to_string_lossy(), false));
                            app.intents.0.extend(chosen.map(|path| Intent::Picked(Purpose::Open, path.clone())));
                        })
                    });
                }
            }
        });
        menu.response.accessible_name(format!("{title} menu"));
    }
}

fn menu_item(ui: &mut Ui, app: &mut App, action: Action) {
    let description = action.describe();
    let is_on = app.workspace().is_some_and(|workspace| match action {
        Action::PauseOnTrap => workspace.runner.pauses_on_trap,
        _ => action == Action::AggregateWarnings && workspace.runner.aggregates_warnings,
    });
    let hint = description
        .shortcut
        .map_or(if is_on { "on".into() } else { String::new() }, |keys| ui.ctx().format_shortcut(&keys));
    let button = egui::Button::new(description.label).shortcut_text(hint);
    if ui.add_enabled(app.can(action), button).accessible_name(description.label).clicked() {
        app.intents.act(action);
    }
}

fn control(ui: &mut Ui, app: &mut App, action: Action, button: Button) {
    action_button::show(ui, action, button, app.can(action), &mut app.intents);
}

fn run_controls(ui: &mut Ui, app: &mut App) {
    let Some((activity, mut pauses_on_trap)) =
        app.workspace().map(|it| (it.runner.activity(), it.runner.pauses_on_trap))
    else {
        return;
    };
    let label = |action: Action| action.describe().label;
    let (action, text, symbol) = match activity {
        Activity::Idle => (Action::Run, label(Action::Run), icon::PLAY),
        Activity::Paused => (Action::Run, "Continue", icon::PLAY),
        Activity::Running => (Action::Pause, label(Action::Pause), icon::PAUSE),
    };
    control(ui, app, action, Button::new(text).icon(symbol).primary().min_width(100.0));
    super::venue::show(ui, app);
    control(ui, app, Action::Stop, Button::new(label(Action::Stop)).icon(icon::STOP));
    ui.add_space(14.0);
    control(ui, app, Action::RunBack, Button::symbol(icon::TO_START, label(Action::RunBack)));
    control(ui, app, Action::Back, Button::new(label(Action::Back)).icon(icon::LEFT));
    control(ui, app, Action::Step, Button::new(label(Action::Step)).icon_after(icon::RIGHT));
    control(ui, app, Action::NextRecord, Button::new(label(Action::NextRecord)).icon_after(icon::TO_END));
    ui.add_space(14.0);
    if with_tooltip(ui.checkbox(&mut pauses_on_trap, label(Action::PauseOnTrap)), Action::PauseOnTrap).changed() {
        app.intents.act(Action::PauseOnTrap);
    }
    ui.add_space(8.0);
    let can_go = app.can(Action::Step);
    let Some((_, workspace)) = app.tabs.get_mut(app.current) else { return };
    let input = ui
        .add_enabled(can_go, text_input(&mut workspace.view.go_to, "Go to record").desired_width(112.0))
        .accessible_name("Go to record");
    if input.lost_focus() && ui.input(|input| input.key_pressed(Key::Enter)) {
        match count(&std::mem::take(&mut workspace.view.go_to)).filter(|&record| record > 0) {
            Some(record) => app.intents.push(Intent::Move(Motion::Goto { source: None, record })),
            None => workspace.trouble = Some("Type a record's number, counted from 1".into()),
        }
    }
}

pub fn tabs(ui: &mut Ui, app: &mut App) {
    widgets::tab_bar(ui, |ui| {
        ui.spacing_mut().item_spacing.x = 0.0;
        for (index, (_, workspace)) in app.tabs.iter().enumerate() {
            let (title, mark) = (workspace.title(), (!workspace.editor.is_saved()).then(|| "•".to_owned()));
            let chosen = widgets::tab(ui, &title, mark, index == app.current).clicked();
            let closed = ui.add(Button::symbol(icon::CLOSE, &format!("Close {title}"))).clicked();
            app.intents.0.extend((chosen || closed).then_some(Intent::SwitchTab(index)));
            app.intents.0.extend(closed.then_some(Intent::Do(Action::CloseTab)));
            ui.add_space(12.0);
        }
    });
}
