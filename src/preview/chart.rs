//! A wire's rows as bars over time.

use std::collections::BTreeMap;

use indexmap::IndexSet;

use crate::{
    debug::{Inquiry, find_wire},
    error::{Code, Error, Result},
    tuple::{MICROS_PER_DAY, MICROS_PER_SECOND, Schema, Type, Value},
};

const MAX_SERIES: usize = 5;
const MAX_BARS: i64 = 2000;
const MAX_POINTS: usize = 2_000_000;
/// In seconds.
const STEPS: [i64; 11] = [1, 10, 60, 300, 900, 3600, 6 * 3600, 86_400, 7 * 86_400, 91 * 86_400, 3640 * 86_400];

pub struct Chart {
    /// The field that is added up, or `rows`.
    pub measure: String,
    /// When the first bar starts, and how long each is, in microseconds.
    pub start: i64,
    pub step: i64,
    /// Largest first. With no field to tell rows apart, one with no name.
    pub series: Vec<String>,
    /// A height for each series. A period with no rows is there too.
    pub bars: Vec<Vec<f64>>,
}

impl Chart {
    pub fn time_field(schema: &Schema) -> Option<usize> {
        schema.iter().position(|field| matches!(field.ty, Type::Timestamp | Type::Date))
    }

    /// `value` is the field to add up, or none to count rows. `by` is the one that tells series apart.
    pub fn of(inquiry: &Inquiry, wire: &str, limit: u64, [value, by]: [Option<usize>; 2]) -> Result<Self> {
        let wire = find_wire(&inquiry.plan, wire)?;
        let schema = &inquiry.plan.nodes[wire.node].ports[wire.port].schema;
        let refuse = |why: &str| Error::frontend(Code::Usage, why);
        let time = Self::time_field(schema).ok_or_else(|| refuse("a chart needs a time field"))?;
        let (mut points, mut names) = (BTreeMap::<(i64, usize), f64>::new(), IndexSet::<String>::new());
        let is_whole = super::each_batch(inquiry, wire, limit, |batch| {
            for row in 0..batch.len() {
                let cell = |field: usize| Value::at(batch.columns[field].array(), schema[field].ty, row);
                let micros = match cell(time) {
                    Value::Timestamp(micros) => micros.div_euclid(MICROS_PER_SECOND) * MICROS_PER_SECOND,
                    Value::Date(days) => days * MICROS_PER_DAY,
                    _ => continue,
                };
                let series = names.insert_full(by.map(|by| cell(by).to_string()).unwrap_or_default()).0;
                let height =
                    value.map_or(Some(1.0), |value| cell(value).magnitude()).filter(|height| height.is_finite());
                *points.entry((micros, series)).or_default() += height.unwrap_or(0.0);
            }
            points.len() <= MAX_POINTS
        })?;
        if !is_whole {
            return Err(refuse("there are too many different times to chart; count them per minute or hour first"));
        }
        let measure = value.map_or("rows".into(), |value| schema[value].name.clone());
        Self::of_points(measure, &points, &names).ok_or_else(|| refuse("no row has a time"))
    }

    fn of_points(measure: String, points: &BTreeMap<(i64, usize), f64>, names: &IndexSet<String>) -> Option<Self> {
        let (first, last) = (points.first_key_value()?.0.0, points.last_key_value()?.0.0);
        // The period that the times were rounded to, unless that makes too many bars.
        let steps = STEPS.map(|seconds| seconds * MICROS_PER_SECOND);
        let own = [1, 60, 300, 3600, 86_400].map(|seconds| seconds * MICROS_PER_SECOND);
        let own = own.into_iter().rfind(|step| points.keys().all(|(time, _)| time % step == 0))?;
        let step = steps.into_iter().find(|step| *step >= own && (last - first) / step < MAX_BARS)?;
        let start = first - first.rem_euclid(step);

        let mut totals: Vec<(usize, f64)> = (0..names.len()).map(|series| (series, 0.0)).collect();
        points.iter().for_each(|((_, series), height)| totals[*series].1 += height.abs());
        totals.sort_by(|a, b| b.1.total_cmp(&a.1));
        let largest: Vec<usize> = totals.iter().take(MAX_SERIES).map(|(series, _)| *series).collect();
        let others = (names.len() > MAX_SERIES).then(|| format!("{} more", names.len() - MAX_SERIES));
        let series: Vec<String> = largest.iter().map(|&series| names[series].clone()).chain(others).collect();
        let mut bars = vec![vec![0.0; series.len()]; ((last - start) / step + 1) as usize];
        for ((time, number), height) in points {
            bars[((time - start) / step) as usize][largest.iter().position(|it| it == number).unwrap_or(MAX_SERIES)] +=
                height;
        }
        Some(Self { measure, start, step, series, bars })
    }
}
