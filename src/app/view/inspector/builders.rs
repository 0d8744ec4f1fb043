//! Menus that write a condition or an aggregate, for someone who knows no SQL.

use eframe::egui::Ui;

use super::control::row;
use crate::{
    app::{
        look::{font, icon},
        model::clauses::{Clause, Clauses, TESTS},
        widgets::{Button, chooser, one_line, text_input},
    },
    expr::identifier,
    tuple::{Schema, Type},
};

/// Each with its SQL, where `{f}` is the field, and whether that has to be a number.
const TOTALS: [(&str, &str, bool); 11] = [
    ("Count rows", "count(*)", false),
    ("Count values", "count({f})", false),
    ("Count distinct", "count(DISTINCT {f})", false),
    ("Sum", "sum({f})", true),
    ("Average", "avg({f})", true),
    ("Smallest", "min({f})", false),
    ("Largest", "max({f})", false),
    ("First", "first({f})", false),
    ("Last", "last({f})", false),
    ("Median", "median({f})", true),
    ("95th percentile", "quantile_cont({f}, 0.95)", true),
];

fn short(name: &str) -> String {
    if name.chars().count() > 16 { one_line(name).chars().take(15).chain(['…']).collect() } else { one_line(name) }
}

/// True if the user changed it.
pub fn condition(ui: &mut Ui, text: &mut String, fields: &Schema, name: &str) -> bool {
    let Some(before) = Clauses::parse(text).filter(|_| !fields.is_empty()) else { return false };
    let mut clauses = before.clone();
    let mut number = 0;
    clauses.all.retain_mut(|clause| {
        number += 1;
        ui.push_id(number, |ui| test(ui, clause, fields, &format!("{name} test {number}"))).inner
    });
    ui.horizontal(|ui| {
        if let Some(field) = chooser(
            ui,
            &format!("Add a test to {}", name.to_lowercase()),
            Button::new("Add a test").icon(icon::ADD).quiet(),
            fields.names(),
        ) {
            let value = if fields[field].ty.is_number() { "0" } else { "" };
            clauses.all.push(Clause { field: fields[field].name.clone(), test: 0, value: value.into() });
        }
        let joints = ["All must hold", "One is enough"];
        if before.all.len() > 1 {
            let chosen =
                chooser(ui, "How the tests combine", Button::new(joints[usize::from(clauses.is_any)]).quiet(), joints);
            clauses.is_any = chosen.map_or(clauses.is_any, |joint| joint == 1);
        }
    });
    if clauses != before {
        *text = clauses.to_sql(fields);
    }
    clauses != before
}

/// False if the user removed it.
fn test(ui: &mut Ui, clause: &mut Clause, fields: &Schema, name: &str) -> bool {
    let is_text = fields.find(&clause.field).is_ok_and(|index| fields[index].ty == Type::Text);
    let tests: Vec<usize> = (0..TESTS.len()).filter(|&test| is_text || !TESTS[test].1.contains('(')).collect();
    let controls = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        if let Some(field) = chooser(ui, &format!("{name} field"), Button::new(&short(&clause.field)), fields.names()) {
            clause.field.clone_from(&fields[field].name);
        }
        let chosen = chooser(ui, name, Button::new(TESTS[clause.test].0), tests.iter().map(|&test| TESTS[test].0));
        clause.test = chosen.map_or(clause.test, |chosen| tests[chosen]);
        row(ui, |ui| {
            let is_removed = ui.add(Button::symbol(icon::CLOSE, &format!("Remove {}", name.to_lowercase()))).clicked();
            if clause.has_value() {
                ui.add(text_input(&mut clause.value, "value").font(font::mono()).desired_width(f32::INFINITY))
                    .accessible_name(format!("{name} value"));
            }
            !is_removed
        })
    };
    ui.horizontal(controls).inner
}

/// The total and the field that an aggregate's SQL stands for, if the menus could have written it.
fn recognised(text: &str, fields: &Schema) -> Option<(usize, Option<usize>)> {
    TOTALS.iter().enumerate().find_map(|(total, (_, sql, _))| match sql.split_once("{f}") {
        None => (text == *sql).then_some((total, None)),
        Some((before, after)) => {
            let written = text.strip_prefix(before)?.strip_suffix(after)?;
            Some((total, Some(fields.find(written.trim_matches('"')).ok()?)))
        }
    })
}

/// A name for the field that an aggregate fills, such as `sum_bytes`.
pub fn usual_name(text: &str, fields: &Schema) -> Option<String> {
    let (total, field) = recognised(text, fields)?;
    let word = TOTALS[total].0.rsplit(' ').next()?.to_lowercase();
    Some(field.map_or("count".into(), |field| format!("{word}_{}", fields[field].name)))
}

pub fn aggregation(ui: &mut Ui, text: &mut String, fields: &Schema, name: &str) -> bool {
    let before = recognised(text, fields);
    let fitting =
        |total: usize| (0..fields.len()).filter(move |&field| !TOTALS[total].2 || fields[field].ty.is_number());
    let controls = |ui: &mut Ui| {
        ui.spacing_mut().item_spacing.x = 4.0;
        let totals: Vec<usize> =
            (0..TOTALS.len()).filter(|&total| total == 0 || fitting(total).next().is_some()).collect();
        let label = before.map_or("Written in SQL", |(total, _)| TOTALS[total].0);
        if let Some(chosen) =
            chooser(ui, &format!("{name} total"), Button::new(label), totals.iter().map(|&total| TOTALS[total].0))
        {
            let kept =
                before.and_then(|(_, field)| field).filter(|field| fitting(totals[chosen]).any(|fits| fits == *field));
            return Some((totals[chosen], kept.or(fitting(totals[chosen]).next())));
        }
        let (total, field) = before.and_then(|(total, field)| Some((total, field?)))?;
        let names = fitting(total).map(|field| &fields[field].name);
        let chosen =
            chooser(ui, &format!("{name} field"), Button::new(&format!("of {}", short(&fields[field].name))), names)?;
        Some((total, fitting(total).nth(chosen)))
    };
    let Some((total, field)) = ui.horizontal(controls).inner else { return false };
    *text = TOTALS[total].1.replace("{f}", &field.map(|field| identifier(&fields[field].name)).unwrap_or_default());
    true
}
