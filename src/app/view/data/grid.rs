//! Rows of values as a table.

use eframe::egui::{Align, Id, Rect, Response, Ui};

use super::spread;
use crate::{
    app::{
        look::{Colors, font},
        widgets::{Line, Table, TableState, Touch, cell, one_line, width_for},
    },
    debug::Sample,
    error::words::grouped,
    tuple::Value,
};

/// The sample that has a row, its place there, and its number.
type Found<'a> = Option<(&'a Sample, usize, u64)>;

pub struct Grid<'a> {
    /// It gives the fields, and the widths that suit them.
    pub sample: &'a Sample,
    pub rows: usize,
    pub row: &'a dyn Fn(usize) -> Found<'a>,
    pub follows_end: bool,
    pub selected: Option<usize>,
}

/// How many columns come before the fields.
pub fn leading(sample: &Sample) -> usize {
    1 + usize::from(!sample.opcodes.is_empty())
}

impl Grid<'_> {
    /// The field that a column of the table shows, unless it has the row's number or its opcode.
    pub fn field_at(&self, column: usize) -> Option<usize> {
        column.checked_sub(leading(self.sample)).filter(|field| *field < self.sample.schema.len())
    }

    pub fn show(&self, ui: &mut Ui, state: &mut TableState) -> Option<Touch> {
        let (colors, schema) = (Colors::of(ui), &self.sample.schema);
        let note = |ui: &Ui, column: usize, area: Rect, heading: &Response| {
            self.field_at(column)
                .into_iter()
                .for_each(|field| spread::show(ui, &self.sample.spreads[field], area, heading));
        };
        let table = Table {
            id: Id::unique((
                "data",
                &self.sample.wire,
                leading(self.sample),
                schema.iter().map(|field| (&field.name, field.ty.is_number())).collect::<Vec<_>>(),
            )),
            columns: leading(self.sample) + schema.len(),
            column: &|column| self.column(column, colors),
            note: (!self.sample.spreads.is_empty()).then_some(&note),
            rows: self.rows,
            follows_end: self.follows_end,
            selected: self.selected,
            row_name: &|index| {
                let Some((sample, place, number)) = (self.row)(index) else { return String::new() };
                let cells: Vec<String> = sample.rows[place].iter().take(12).map(ToString::to_string).collect();
                format!("Row {number}: {}", cells.join(", "))
            },
        };
        table.show(ui, state, |ui, index, column| match ((self.row)(index), self.field_at(column)) {
            (None, _) => Line::new().add("…", font::mono(), colors.dim),
            (Some((sample, place, _)), Some(field)) => match &sample.rows[place][field] {
                Value::Text(text) | Value::Json(text) => cell(ui, Some(text)),
                other => cell(ui, other.to_text().as_deref()),
            },
            (Some((_, _, number)), None) if column == 0 => Line::new().add(&grouped(number), font::mono(), colors.dim),
            (Some((sample, place, _)), None) => Line::new().add(
                sample.opcodes.get(place).map_or("insert", |opcode| opcode.written().name()),
                font::small(),
                colors.link,
            ),
        })
    }

    fn column(&self, column: usize, colors: &Colors) -> (Line, f32, Align) {
        let Some(index) = self.field_at(column) else {
            let (name, align) = if column == 0 { ("Row", Align::Max) } else { ("Change", Align::Min) };
            return (Line::new().add(name, font::caption(), colors.dim), 92.0, align);
        };
        let (field, ty) = (&self.sample.schema[index], self.sample.schema[index].ty.to_string());
        let len = |value: &Value| {
            if let Value::Text(text) | Value::Json(text) = value { text.len() } else { value.to_string().len() }
        };
        let longest = self.sample.rows.iter().rev().take(20).map(|row| len(&row[index])).max().unwrap_or(0);
        let limit = if self.sample.schema.len() == 1 {
            400
        } else if self.sample.schema.len() > 6 {
            28
        } else {
            60
        };
        let width = width_for((longest + 1).min(limit).max(field.name.len().min(40) + ty.len() + 1).max(9));
        let heading = Line::new().add(&one_line(&field.name), font::caption(), colors.text).gap(6.0).add(
            &ty,
            font::small_mono(),
            colors.dim,
        );
        (heading, width, if field.ty.is_number() { Align::Max } else { Align::Min })
    }
}
