//! The choice beside Run: this machine or Spark.

use eframe::egui::{Popup, PopupCloseBehavior, Ui};

use crate::{
    app::{
        App,
        look::{Colors, font, icon},
        model::Activity,
        widgets::{Button, Line, caption, text_input},
    },
    spark::Cluster,
};

const NOTE: &str = "Every executor must see the inputs and outputs at the same paths. Outputs and traps become \
                    folders of parts. Step and Go to record still run here.";

pub fn show(ui: &mut Ui, app: &mut App) {
    let Some((_, workspace)) = app.tabs.get_mut(app.current) else { return };
    let (runner, [master, options]) = (&mut workspace.runner, &mut app.preferences.spark);
    let mut is_spark = runner.cluster.is_some();
    let button = Button::new(if is_spark { "Spark" } else { "Local" }).icon_after(icon::DOWN).quiet().min_width(72.0);
    let button = ui.add_enabled(runner.activity() == Activity::Idle, button).accessible_name("Where to run");
    Popup::menu(&button).close_behavior(PopupCloseBehavior::CloseOnClickOutside).show(|ui| {
        ui.set_width(320.0);
        ui.radio_value(&mut is_spark, false, "On this machine");
        ui.radio_value(&mut is_spark, true, "On Spark");
        ui.add_enabled_ui(is_spark, |ui| {
            let inputs = [
                ("Spark master", &mut *master, "spark://host:7077"),
                ("Options for spark-submit", &mut *options, "--conf spark.executor.memory=4g"),
            ];
            for (name, text, hint) in inputs {
                caption(ui, name);
                ui.add(text_input(text, hint).font(font::mono()).desired_width(f32::INFINITY)).accessible_name(name);
            }
            ui.vertical(|ui| ui.label(Line::new().add(NOTE, font::small(), Colors::of(ui).dim)));
        });
    });
    let cluster = || Cluster {
        options: options.split_whitespace().map(Into::into).collect(),
        ..Cluster::new(master.trim().into())
    };
    runner.cluster = is_spark.then(cluster);
}
