use eframe::egui::{CollapsingHeader, Label, Ui};

use super::{Line, one_line};
use crate::{
    app::look::{Colors, font},
    error::words::counted,
    tuple::json,
};

const MAX_CHILDREN: usize = 200;

/// JSON as branches that open. Only open ones are parsed, and numbers stay as they were written.
pub fn json_tree(ui: &mut Ui, key: &str, text: &str, is_open: bool) {
    let colors = Colors::of(ui);
    let label = Line::new().add(&one_line(key), font::mono(), colors.dim).gap(8.0);
    let mut children: Vec<(String, &str)> = Vec::new();
    let noun = match text.trim_start().as_bytes().first() {
        Some(b'{') if json::for_each_member(text, |key, value| children.push((key.into_owned(), value))).is_ok() => {
            "key"
        }
        Some(b'[') if let Some(elements) = json::elements(text) => {
            children.extend(elements.into_iter().enumerate().map(|(index, value)| (index.to_string(), value)));
            "item"
        }
        _ => {
            return drop(
                ui.add(Label::new(label.add(&one_line(text), font::mono(), colors.text)).wrap().selectable(true)),
            );
        }
    };
    let heading = label.add(&counted(children.len() as u64, noun), font::small(), colors.dim);
    CollapsingHeader::new(heading).id_salt(key).default_open(is_open).show(ui, |ui| {
        for (index, (key, value)) in children.iter().take(MAX_CHILDREN).enumerate() {
            ui.push_id(index, |ui| json_tree(ui, key, value, false));
        }
        if children.len() > MAX_CHILDREN {
            ui.label(super::dim(ui, &format!("and {} more", children.len() - MAX_CHILDREN)));
        }
    });
}
