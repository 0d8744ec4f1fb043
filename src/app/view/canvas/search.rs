//! The list that opens where a wire is let go on empty canvas.

use eframe::egui::{Id, Popup, PopupCloseBehavior, Pos2, Ui, vec2};

use super::{scene::Scene, wire};
use crate::{
    app::{
        action::{Intent, Intents, Placement},
        model::layout::NODE_SIZE,
        widgets::Picker,
    },
    node::{Inputs, Registry},
};

#[derive(Clone, Default)]
pub struct NodeSearch {
    wire: String,
    at: Pos2,
    picker: Picker,
}

impl NodeSearch {
    fn id() -> Id {
        Id::unique("node search")
    }

    pub(super) fn ask(ui: &Ui, wire: String, at: Pos2) {
        ui.data_mut(|data| data.insert_temp(Self::id(), Self { wire, at, picker: Picker::default() }));
    }

    pub(super) fn show(ui: &Ui, scene: &Scene, registry: &Registry, intents: &mut Intents) {
        let Some(mut search) = ui.data_mut(|data| data.remove_temp::<Self>(Self::id())) else { return };
        let Some(start) = scene.wire_start(&search.wire) else { return };
        wire::paint_loose(ui, scene, start, search.at);
        let kinds: Vec<_> = registry.kinds().map(|kind| kind.info).filter(|info| info.inputs != Inputs::None).collect();
        let entries: Vec<_> =
            kinds.iter().map(|info| (info.label.to_owned(), format!("{:?}", info.category))).collect();
        let mut is_open = true;
        let popup =
            Popup::new(Self::id(), ui.ctx().clone(), search.at, ui.layer_id()).width(240.0).open_bool(&mut is_open);
        let shown = popup
            .close_behavior(PopupCloseBehavior::CloseOnClickOutside)
            .show(|ui| search.picker.show(ui, "Search for a node", &entries));
        match shown.and_then(|shown| shown.inner) {
            Some(chosen) => {
                let at = scene.camera.to_flow(search.at - vec2(0.0, NODE_SIZE[1] / 2.0 * scene.camera.zoom));
                intents.push(Intent::AddNode(
                    kinds[chosen].name,
                    Placement { at: Some(at), from: Some(search.wire), before: None },
                ));
            }
            None if is_open => ui.data_mut(|data| *data.get_temp_mut_or_default(Self::id()) = search),
            None => {}
        }
    }
}
