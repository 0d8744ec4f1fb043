//! What a field's values are like, at a glance.

use indexmap::IndexMap;

use crate::tuple::Value;

const BINS: usize = 16;
const TOP: usize = 5;

#[derive(Clone, Debug, PartialEq)]
pub struct Spread {
    pub values: usize,
    pub nulls: usize,
    pub distinct: usize,
    pub shape: Shape,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    /// The commonest values, each with its count.
    Top(Vec<(Value, usize)>),
    Histogram {
        least: Value,
        most: Value,
        bins: Vec<usize>,
    },
}

impl Spread {
    pub fn of<'a>(values: impl Iterator<Item = &'a Value>) -> Self {
        let mut counts: IndexMap<(u64, &str), (&Value, usize), foldhash::fast::RandomState> = IndexMap::default();
        let (mut all, mut nulls) = (0, 0);
        for value in values {
            all += 1;
            let key = match value {
                Value::Null => {
                    nulls += 1;
                    continue;
                }
                Value::Text(text) | Value::Json(text) => (0, text.as_str()),
                Value::Int(number) | Value::Timestamp(number) => (*number as u64, ""),
                other => (other.magnitude().unwrap_or_default().to_bits(), ""),
            };
            counts.entry(key).or_insert((value, 0)).1 += 1;
        }
        let measured = || {
            counts
                .values()
                .filter_map(|(value, count)| Some((value.magnitude().filter(|it| it.is_finite())?, *value, *count)))
        };
        let ends = measured().min_by(|a, b| a.0.total_cmp(&b.0)).zip(measured().max_by(|a, b| a.0.total_cmp(&b.0)));
        let (distinct, mut bins) = (counts.len(), vec![0; BINS]);
        let shape = match ends.filter(|_| distinct > 2 * TOP) {
            Some(((low, least, _), (high, most, _))) => {
                measured().for_each(|(at, _, count)| {
                    bins[(((at - low) / (high - low) * BINS as f64) as usize).min(BINS - 1)] += count
                });
                Shape::Histogram { least: least.clone(), most: most.clone(), bins }
            }
            None => {
                counts.sort_by(|_, a, _, b| b.1.cmp(&a.1));
                Shape::Top(counts.into_values().take(TOP).map(|(value, count)| (value.clone(), count)).collect())
            }
        };
        Self { values: all, nulls, distinct, shape }
    }
}
