//! Everything below the canvas.

use eframe::egui::Ui;

use super::{console, data, lineage, problems, profile, source, state, timeline, traps};
use crate::{
    app::{
        action::{Intent, Intents},
        model::{Dock, Workspace},
        widgets::{from_right, tab, tab_bar},
    },
    error::words::grouped,
};

pub fn show(ui: &mut Ui, workspace: &mut Workspace, intents: &mut Intents) {
    ui.take_available_space();
    ui.spacing_mut().item_spacing.y = 0.0;
    timeline::show(ui, workspace, intents);
    let trapped =
        workspace.traps.trap.as_ref().map_or(0, |trap| trap.query.limit.map_or(trap.view.total as u64, u64::from));
    tab_bar(ui, |ui| {
        for dock in Dock::ALL {
            let count = match dock {
                Dock::Traps => trapped,
                Dock::Problems => problems::count(workspace),
                _ => 0,
            };
            if tab(ui, &format!("{dock:?}"), (count > 0).then(|| grouped(count)), workspace.dock == dock).clicked() {
                intents.push(Intent::Show(dock));
            }
        }
        from_right(ui, |ui| match workspace.dock {
            Dock::Data => data::controls(ui, workspace, intents),
            Dock::Traps => traps::controls(ui, workspace, intents),
            Dock::State => state::controls(ui, workspace),
            Dock::Lineage => lineage::controls(ui, workspace),
            Dock::Profile => profile::controls(ui, workspace),
            Dock::Source | Dock::Console => {}
            Dock::Problems => problems::controls(ui, workspace, intents),
        });
    });
    ui.spacing_mut().item_spacing.y = 6.0;
    match workspace.dock {
        Dock::Data => data::show(ui, workspace, intents),
        Dock::Source => source::show(ui, workspace),
        Dock::Profile => profile::show(ui, workspace, intents),
        Dock::State => state::show(ui, workspace),
        Dock::Lineage => lineage::show(ui, workspace, intents),
        Dock::Console => console::show(ui, workspace, intents),
        Dock::Traps => traps::show(ui, workspace, intents),
        Dock::Problems => problems::show(ui, workspace, intents),
    }
}
