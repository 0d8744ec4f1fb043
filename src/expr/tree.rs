//! The typed form of an expression, and how it is evaluated.

use std::sync::Arc;

use arrow_array::{Array, ArrayRef, BooleanArray, UInt32Array, cast::AsArray};
use arrow_select::{interleave::interleave, take::take};

use super::{
    call::{Call, Kernel},
    true_rows,
};
use crate::{
    error::{Warning, WarningKind},
    tuple::{
        Batch, Faults, Rows, Type, Value,
        cell::{collect, collect_nullable},
    },
};

#[derive(Clone)]
pub struct Tree {
    pub ty: Type,
    pub op: Op,
    /// The source text, for stack traces.
    pub text: Option<Arc<str>>,
}

#[derive(Clone)]
pub enum Op {
    /// A column's position and name.
    Field(usize, Arc<str>),
    /// An array of one value.
    Literal(ArrayRef),
    Opcode,
    Call(Kernel, Vec<Tree>),
    /// Conditions with their results, and the result otherwise.
    Case(Vec<(Tree, Tree)>, Box<Tree>),
    Coalesce(Vec<Tree>),
    /// `OR` when the deciding value is true, `AND` when it is false.
    Logic(bool, Box<[Tree; 2]>),
    /// A call whose own failures become nulls and warnings.
    Forgiving(Box<Tree>),
}

/// A value for each row, or one for all of them.
#[derive(Clone)]
pub struct Datum {
    pub array: ArrayRef,
    pub is_constant: bool,
}

impl Datum {
    pub fn spread(self, len: usize) -> ArrayRef {
        if !self.is_constant {
            return self.array;
        }
        take(&self.array, &UInt32Array::from_value(0, len), None).expect("a constant has one value")
    }

    fn index(&self, row: usize) -> usize {
        if self.is_constant { 0 } else { row }
    }
}

impl From<ArrayRef> for Datum {
    fn from(array: ArrayRef) -> Self {
        Self { array, is_constant: false }
    }
}

impl Tree {
    pub fn new(ty: Type, op: Op) -> Self {
        Self { ty, op, text: None }
    }

    pub fn literal(value: &Value) -> Self {
        Self::new(value.ty(), Op::Literal(Value::collect(value.ty(), [value])))
    }

    /// A call, worked out now if its arguments are constants and it does not fail on them.
    pub fn call(
        ty: Type,
        arguments: Vec<Self>,
        kernel: impl Fn(&mut Call) -> ArrayRef + Send + Sync + 'static,
    ) -> Self {
        let is_constant = arguments.iter().all(|argument| matches!(argument.op, Op::Literal(_)));
        let call = Self::new(ty, Op::Call(Arc::new(kernel), arguments));
        if is_constant {
            let mut faults = Faults::default();
            let value = call.evaluate(&Batch::new(Vec::new(), 1), &mut faults);
            if faults.failures.is_empty() {
                return Self::new(ty, Op::Literal(value.array));
            }
        }
        call
    }

    pub fn constant(&self) -> Option<Value> {
        if let Op::Literal(array) = &self.op { Some(Value::at(array, self.ty, 0)) } else { None }
    }

    pub fn collect_fields(&self, fields: &mut Vec<usize>) {
        match &self.op {
            Op::Field(index, _) => fields.push(*index),
            Op::Literal(_) | Op::Opcode => {}
            Op::Call(_, trees) | Op::Coalesce(trees) => trees.iter().for_each(|tree| tree.collect_fields(fields)),
            Op::Logic(_, sides) => sides.iter().for_each(|tree| tree.collect_fields(fields)),
            Op::Forgiving(call) => call.collect_fields(fields),
            Op::Case(branches, otherwise) => {
                let trees = branches.iter().flat_map(|(when, then)| [when, then]).chain([&**otherwise]);
                trees.for_each(|tree| tree.collect_fields(fields));
            }
        }
    }

    pub fn evaluate(&self, batch: &Batch, faults: &mut Faults) -> Datum {
        let earlier = faults.failures.len();
        let value = match &self.op {
            Op::Field(index, _) => return batch.columns[*index].array().clone().into(),
            Op::Literal(array) => return Datum { array: array.clone(), is_constant: true },
            Op::Opcode => collect((0..batch.len()).map(|row| batch.opcode(row).written() as i64)).into(),
            Op::Call(..) => {
                let (value, own) = self.run_call(batch, faults);
                faults.absorb(own, |row| row);
                value
            }
            Op::Forgiving(call) => {
                let (value, own) = call.run_call(batch, faults);
                let message =
                    format!("`{}` gave null for a value it could not read", self.text.as_deref().unwrap_or("a cast"));
                let warning = Warning { kind: WarningKind::FailedCast, message: message.into() };
                faults.warnings.extend(own.failures.iter().map(|(row, _)| (*row, warning.clone())));
                value
            }
            Op::Case(branches, otherwise) => case(branches, otherwise, batch, faults),
            Op::Coalesce(trees) => coalesce(trees, batch, faults),
            Op::Logic(deciding, sides) => logic(*deciding, sides, batch, faults),
        };
        if let Some(text) = self.text.as_ref().filter(|_| faults.failures.len() > earlier) {
            let framed = faults.failures.split_off(earlier).into_iter();
            faults.failures.extend(framed.map(|(row, failure)| (row, failure.in_frame(format!("`{text}`"), None))));
        }
        value
    }

    /// The value, and apart from `faults` the failures that the call itself raised.
    fn run_call(&self, batch: &Batch, faults: &mut Faults) -> (Datum, Faults) {
        let Op::Call(kernel, trees) = &self.op else { return (self.evaluate(batch, faults), Faults::default()) };
        let arguments: Vec<Datum> = trees.iter().map(|tree| tree.evaluate(batch, faults)).collect();
        let mut call = Call::new(&arguments, batch.len());
        let array = kernel(&mut call);
        let own = match trees.first().map(|tree| &tree.op) {
            Some(Op::Field(_, name)) => call
                .faults
                .map_failures(|_, failure| if failure.span.is_some() { failure.in_field(name) } else { failure }),
            _ => call.faults,
        };
        (array.into(), own)
    }

    /// Evaluates on some rows only, so that the others cannot fail here.
    fn evaluate_rows(&self, batch: &Batch, rows: &Rows, faults: &mut Faults) -> Datum {
        if rows.len() == batch.len() {
            return self.evaluate(batch, faults);
        }
        let mut found = Faults::default();
        let value = self.evaluate(&batch.pick(rows), &mut found);
        faults.absorb(found, |row| rows[row as usize]);
        value
    }
}

/// Values from several branches, put back in row order.
struct Merge {
    pieces: Vec<ArrayRef>,
    /// For each row, its piece and its place there.
    places: Vec<(usize, usize)>,
}

impl Merge {
    fn new(len: usize) -> Self {
        Self { pieces: Vec::new(), places: vec![(0, 0); len] }
    }

    fn add(&mut self, rows: &[u32], value: &Datum) {
        for (index, &row) in rows.iter().enumerate() {
            self.places[row as usize] = (self.pieces.len(), value.index(index));
        }
        self.pieces.push(value.array.clone());
    }

    fn finish(self) -> Datum {
        let pieces: Vec<&dyn Array> = self.pieces.iter().map(AsRef::as_ref).collect();
        interleave(&pieces, &self.places).expect("branches share a type").into()
    }
}

fn case(branches: &[(Tree, Tree)], otherwise: &Tree, batch: &Batch, faults: &mut Faults) -> Datum {
    let mut merge = Merge::new(batch.len());
    let mut open: Rows = (0..batch.len() as u32).collect();
    for (when, then) in branches {
        let condition = when.evaluate_rows(batch, &open, faults).spread(open.len());
        let mut truths = true_rows(condition.as_boolean()).into_iter().map(|index| open[index as usize]).peekable();
        let (taken, left): (Vec<u32>, Vec<u32>) = open.iter().partition(|&row| truths.next_if_eq(row).is_some());
        let taken = Rows::from(taken);
        merge.add(&taken, &then.evaluate_rows(batch, &taken, faults));
        open = left.into();
    }
    merge.add(&open, &otherwise.evaluate_rows(batch, &open, faults));
    merge.finish()
}

fn coalesce(trees: &[Tree], batch: &Batch, faults: &mut Faults) -> Datum {
    let mut merge = Merge::new(batch.len());
    let mut open: Rows = (0..batch.len() as u32).collect();
    for tree in trees {
        let value = tree.evaluate_rows(batch, &open, faults);
        if value.array.null_count() == 0 && open.len() == batch.len() {
            return value;
        }
        merge.add(&open, &value);
        open =
            (0..open.len()).filter(|&index| value.array.is_null(value.index(index))).map(|index| open[index]).collect();
    }
    merge.finish()
}

fn logic(deciding: bool, [left, right]: &[Tree; 2], batch: &Batch, faults: &mut Faults) -> Datum {
    let left = left.evaluate(batch, faults).spread(batch.len());
    let left = left.as_boolean();
    let undecided = if deciding { !left.values() } else { left.values().clone() };
    let undecided = left.nulls().map_or_else(|| undecided.clone(), |valid| &undecided | &!valid.inner());
    let open: Rows = undecided.set_indices_u32().collect();
    let right = right.evaluate_rows(batch, &open, faults).spread(open.len());
    let right = right.as_boolean();
    if left.null_count() + right.null_count() == 0 {
        let mut result = arrow_buffer::BooleanBufferBuilder::new(batch.len());
        result.append_n(batch.len(), deciding);
        let others = if deciding { !right.values() } else { right.values().clone() };
        others.set_indices().for_each(|index| result.set_bit(open[index] as usize, !deciding));
        return (Arc::new(BooleanArray::new(result.finish(), None)) as ArrayRef).into();
    }
    let mut rights = right.iter();
    collect_nullable(left.iter().map(|left| match left {
        Some(value) if value == deciding => left,
        _ => rights.next().flatten().and_then(|right| if right == deciding { Some(right) } else { left }),
    }))
    .into()
}
