//! A breakpoint's condition and count, in a small panel beside where it was clicked.

use eframe::egui::{Area, Frame, Id, Key, Margin, Order, Pos2, Ui, vec2};

use super::breakpoints::place;
use crate::{
    app::{
        action::Intents,
        look::{CONTROL_HEIGHT, Colors, font, icon},
        model::Workspace,
        widgets::{Button, Line, caption, from_right, text_input},
    },
    debug::{check_breakpoint, count},
    expr::check_syntax,
    flow::{Plan, SavedBreakpoint, split_wire},
};

pub struct BreakpointForm {
    /// With id 0, it is not in the flow yet.
    original: SavedBreakpoint,
    condition: String,
    every: String,
    enabled: bool,
    at: Pos2,
    is_new: bool,
    /// The breakpoint as filled in, or why it cannot be set.
    outcome: Result<SavedBreakpoint, String>,
}

impl BreakpointForm {
    pub fn new(original: SavedBreakpoint, at: Pos2) -> Self {
        let (condition, every) = (original.condition.clone().unwrap_or_default(), original.every.to_string());
        Self { condition, every, enabled: original.enabled, at, is_new: true, outcome: Ok(original.clone()), original }
    }

    fn read(&self, plan: Option<&Plan>) -> Result<SavedBreakpoint, String> {
        let condition = Some(self.condition.trim().to_owned()).filter(|condition| !condition.is_empty());
        let every = count(&self.every).filter(|&every| every > 0).ok_or("Give a number of rows, from 1 up")?;
        let filled = SavedBreakpoint { condition, every, enabled: self.enabled, ..self.original.clone() };
        match plan.filter(|plan| plan.find(split_wire(&filled.node).0).is_ok()) {
            Some(plan) => check_breakpoint(plan, &filled),
            None => filled.condition.as_deref().map_or(Ok(()), check_syntax),
        }
        .map(|()| filled)
        .map_err(|error| error.message)
    }
}

pub fn show(ui: &Ui, workspace: &mut Workspace, intents: &mut Intents) {
    let Some(form) = &mut workspace.view.breakpoint_form else { return };
    let running = workspace
        .runner
        .snapshot
        .as_ref()
        .filter(|_| workspace.runner.outcome().is_none())
        .map(|snapshot| &*snapshot.plan);
    let plan = running.or(workspace.editor.checked.as_ref().map(|checked| &checked.plan));
    let area = Area::new(Id::unique("breakpoint form"))
        .order(Order::Foreground)
        .fixed_pos(form.at + vec2(10.0, 10.0))
        .constrain(true);
    let shown = area.show(ui.ctx(), |ui| {
        Frame::popup(ui.style()).inner_margin(Margin::same(14)).show(ui, |ui| fields(ui, form, plan, intents)).inner
    });
    let was_new = !shown.response.visible() || std::mem::take(&mut form.is_new);
    if shown.inner
        || ui.input(|input| input.key_pressed(Key::Escape))
        || (!was_new && shown.response.clicked_elsewhere())
    {
        workspace.view.breakpoint_form = None;
    }
}

/// True once the form is done with.
fn fields(ui: &mut Ui, form: &mut BreakpointForm, plan: Option<&Plan>, intents: &mut Intents) -> bool {
    let (colors, id) = (Colors::of(ui), form.original.id);
    ui.set_width(300.0);
    ui.spacing_mut().interact_size.y = CONTROL_HEIGHT;
    let name = if id == 0 { "New breakpoint".to_owned() } else { format!("Breakpoint {id}") };
    ui.label(Line::new().add(&name, font::strong(), colors.text).gap(8.0).add(
        &place(&form.original),
        font::body(),
        colors.dim,
    ));
    caption(ui, "Condition");
    let condition = text_input(&mut form.condition, "every row, or such as status = 500")
        .font(font::mono())
        .desired_width(f32::INFINITY);
    let condition = ui.add(condition).accessible_name("Condition");
    if form.is_new {
        condition.request_focus();
    }
    let row = |ui: &mut Ui| {
        ui.label("Stop at every");
        let every = ui.add(text_input(&mut form.every, "1").desired_width(80.0)).accessible_name("Every Nth");
        ui.label(if form.every.trim() == "1" { "row" } else { "rows" });
        every | from_right(ui, |ui| ui.checkbox(&mut form.enabled, "Enabled"))
    };
    let others = ui.horizontal(row).inner;
    if condition.changed() || others.changed() {
        form.outcome = form.read(plan);
    }
    if let Err(why) = &form.outcome {
        ui.label(Line::new().add(why, font::small(), colors.failure_text));
    }
    ui.add_space(4.0);
    let buttons = |ui: &mut Ui| {
        let deleted = id != 0 && ui.add(Button::new("Delete").icon(icon::DELETE)).clicked();
        (deleted, from_right(ui, |ui| ui.add_enabled(form.outcome.is_ok(), Button::new("Apply").primary()).clicked()))
    };
    let (deleted, applied) = ui.horizontal(buttons).inner;
    match form.outcome.clone() {
        _ if deleted => intents.edit(move |document| document.breakpoints.retain(|known| known.id != id)),
        Ok(mut filled) if applied || ui.input(|input| input.key_pressed(Key::Enter)) => {
            // A breakpoint's condition is fixed, so another condition makes it another breakpoint.
            filled.id = if filled.condition == form.original.condition { id } else { 0 };
            intents.edit(move |document| match document.breakpoints.iter_mut().find(|known| known.id == id) {
                Some(known) => *known = filled,
                None => document.breakpoints.push(filled),
            });
        }
        _ => return false,
    }
    true
}
