//! The row above the trap: which run, which node, the search, and what to do with the records.

use eframe::egui::{Popup, PopupCloseBehavior, Ui};

use super::layout_form;
use crate::{
    app::{
        action::{Action, Intent, Intents},
        look::icon,
        model::Workspace,
        view::action_button::{self, labelled},
        widgets::{Button, drop_down, menu_entry, text_input},
    },
    session::TrapBrowser,
    trap::{Shelved, stack},
};

/// From right to left.
pub fn controls(ui: &mut Ui, workspace: &mut Workspace, intents: &mut Intents) {
    let has_records = workspace.traps.shown().is_some_and(|shown| shown.view.total > 0);
    let actions = if has_records { &[Action::ExportTraps, Action::ReplayAll][..] } else { &[Action::OpenTrap] };
    for &action in actions.iter().filter(|action| **action != Action::ReplayAll || !workspace.is_trap_only) {
        action_button::show(ui, action, labelled(action), action == Action::OpenTrap || workspace.can(action), intents);
    }
    if let Some(browser) = workspace.traps.shown_mut().filter(|_| has_records) {
        let asked = browser.query.clone();
        search(ui, browser);
        node_filter(ui, browser);
        if browser.private.is_none() {
            let button = ui.add(Button::symbol(icon::SLIDERS, "Layout of the trap file"));
            let form =
                Popup::from_toggle_button_response(&button).close_behavior(PopupCloseBehavior::CloseOnClickOutside);
            form.show(|ui| layout_form::show(ui, browser));
        }
        if browser.query != asked {
            workspace.view.trap_table = Default::default();
            ui.ctx().request_repaint();
        }
    }
    runs(ui, workspace, intents);
}

fn search(ui: &mut Ui, browser: &mut TrapBrowser) {
    let query = &mut browser.query;
    let toggle = if query.is_regex { Button::new(".*").primary() } else { Button::new(".*").quiet() };
    query.is_regex ^= ui.add(toggle).accessible_name("Search by regex").on_hover_text("Search by regex").clicked();
    ui.add_space(-6.0);
    let width = (ui.available_width() - 330.0).clamp(90.0, 190.0);
    ui.add(text_input(&mut query.search, "Search traps").desired_width(width)).accessible_name("Search traps");
}

/// A Java frame goes by its file and line.
pub fn short_element(element: &str) -> &str {
    stack::frame(element.rsplit(" @ ").next().unwrap_or(element)).map_or(element, |(_, location)| location)
}

fn node_filter(ui: &mut Ui, TrapBrowser { query, view, .. }: &mut TrapBrowser) {
    if view.elements.len() < 2 && query.element.is_none() {
        return;
    }
    let name =
        |element: &str| Some(short_element(element)).filter(|name| !name.is_empty()).unwrap_or("Unknown").to_owned();
    let label = query.element.as_deref().map_or("All nodes".into(), name);
    let button = ui.add(Button::new(&label).icon_after(icon::DOWN).quiet()).accessible_name("Filter by node");
    drop_down(&button, |ui| {
        for element in [None].into_iter().chain(view.elements.iter().map(Some)) {
            let label = element.map_or("All nodes".into(), |element| format!("Only {}", name(element)));
            if menu_entry(ui, &label, query.element.as_ref() == element) {
                query.element = element.cloned();
            }
        }
    });
}

fn runs(ui: &mut Ui, workspace: &Workspace, intents: &mut Intents) {
    let Some(trap) = &workspace.traps.trap else { return };
    let (runs, has_live) = (&trap.view.runs, workspace.traps.live.is_some());
    let is_shown = |run: &Shelved| run.path == trap.path;
    // The latest run's own file holds what "This run" does.
    let is_live_copy =
        |run: &&Shelved| workspace.runner.outcome().is_some_and(|outcome| outcome.traps.contains(&run.path));
    let others = runs.iter().filter(|run| !is_shown(run) && !is_live_copy(run)).count();
    if others + usize::from(has_live && !workspace.traps.is_live()) == 0 {
        return;
    }
    let name = |run: &Shelved| {
        let time =
            run.written.to_zoned_datetime(jiff::tz::TimeZone::system()).strftime("%-d %b %Y, %H:%M:%S").to_string();
        if run.is_partial { time + " (unfinished)" } else { time }
    };
    let current = if workspace.traps.is_live() { "This run" } else { "Earlier runs" };
    let label = runs.iter().find(|run| is_shown(run)).map_or(current.into(), name);
    let button = ui.add(Button::new(&label).icon_after(icon::DOWN).quiet()).accessible_name("Choose a run");
    drop_down(&button, |ui| {
        if has_live && menu_entry(ui, "This run", workspace.traps.is_live()) {
            intents.push(Intent::ShowTrap(None));
        }
        let chosen = runs
            .iter()
            .filter(|run| !is_live_copy(run))
            .filter(|run| menu_entry(ui, &format!("Run of {}", name(run)), is_shown(run)));
        intents.0.extend(chosen.map(|run| Intent::ShowTrap(Some(run.path.clone()))));
    });
}
