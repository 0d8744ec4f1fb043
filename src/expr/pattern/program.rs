//! A pattern as a list of steps.

use regex_automata::util::look::Look;
use regex_syntax::hir::{self, Hir, HirKind, Repetition};

use super::class::Class;

const MAX_STEPS: usize = 400;
/// A counted repeat is written out, so a large one is left to the `regex` crate.
const MAX_COPIES: u32 = 32;

pub enum Step {
    Byte(u8),
    Literal(Box<[u8]>),
    /// Exactly this many characters.
    Chars(Box<Class>, u32),
    Run(Box<Run>),
    /// Does what the steps from here to the one given would do.
    Fields(Box<[Field]>, usize),
    /// Notes the position in a slot. Inside a choice, the old value must come back if the choice is undone.
    Save {
        slot: usize,
        in_choice: bool,
    },
    /// Tries the first step, and if that leads nowhere the second.
    Either(usize, usize),
    Jump(usize),
    Look(Look),
    Match,
}

/// Any number of characters of one class.
pub struct Run {
    pub class: Class,
    pub needs_one: bool,
    pub greedy: bool,
    /// The byte that has to follow, where that is known.
    pub next_byte: Option<u8>,
    /// No shorter run could be followed by what comes next, so there is nothing to go back to.
    pub is_final: bool,
}

/// A run that stops at a literal, as most parts of a log line do.
pub struct Field {
    /// The slots for its start and end. Where it has none they are 0, which the match sets last.
    pub slots: [usize; 2],
    pub class: Class,
    pub needs_one: bool,
    pub literal: Box<[u8]>,
}

pub struct Program {
    pub steps: Vec<Step>,
    pub is_anchored: bool,
    /// Some group may take no part in a match.
    pub has_optional_groups: bool,
}

impl Program {
    pub fn compile(hir: &Hir) -> Option<Self> {
        let is_anchored = hir.properties().look_set_prefix().contains(hir::Look::Start);
        let mut program = Self { steps: Vec::new(), is_anchored, has_optional_groups: false };
        program.emit(hir, false)?;
        program.steps.push(Step::Match);
        program.look_ahead();
        // A group repeated zero times leaves no step behind, but still has a slot.
        let saves = program.steps.iter().filter(|step| matches!(step, Step::Save { .. })).count();
        program.has_optional_groups |= saves != 2 * hir.properties().explicit_captures_len()
            || hir.properties().static_explicit_captures_len().is_none();
        program.fuse();
        Some(program)
    }

    /// The steps that were fused stay where they are, for any jump that lands among them.
    fn fuse(&mut self) {
        let mut first = 0;
        while first < self.steps.len() {
            let mut next = first;
            let fields: Box<[Field]> = std::iter::from_fn(|| self.field_at(&mut next)).collect();
            if !fields.is_empty() {
                self.steps[first] = Step::Fields(fields, next);
            }
            first = next.max(first + 1);
        }
    }

    /// Moves past a field, if one starts at this step.
    fn field_at(&self, step: &mut usize) -> Option<Field> {
        let saved = |at: usize| match self.steps[at] {
            Step::Save { slot, in_choice: false } => (slot, at + 1),
            _ => (0, at),
        };
        let (start, at) = saved(*step);
        let Step::Run(run) = &self.steps[at] else { return None };
        let (end, at) = saved(at + 1);
        let literal = match &self.steps[at] {
            Step::Byte(byte) if run.is_final => [*byte].into(),
            Step::Literal(bytes) if run.is_final => bytes.clone(),
            _ => return None,
        };
        *step = at + 1;
        Some(Field { slots: [start, end], class: run.class.clone(), needs_one: run.needs_one, literal })
    }

    fn emit(&mut self, hir: &Hir, in_choice: bool) -> Option<()> {
        match hir.kind() {
            _ if self.steps.len() > MAX_STEPS => return None,
            HirKind::Empty => {}
            HirKind::Literal(hir::Literal(bytes)) => match **bytes {
                [byte] => self.steps.push(Step::Byte(byte)),
                _ => self.steps.push(Step::Literal(bytes.clone())),
            },
            HirKind::Class(class) => self.steps.push(Step::Chars(Box::new(Class::new(class)?), 1)),
            // These can hold inside a character, where the crate has rules of its own.
            HirKind::Look(hir::Look::WordAsciiNegate | hir::Look::WordStartHalfAscii | hir::Look::WordEndHalfAscii) => {
                return None;
            }
            HirKind::Look(look) => self.steps.push(Step::Look(Look::from_repr(look.as_repr())?)),
            HirKind::Concat(parts) => parts.iter().try_for_each(|part| self.emit(part, in_choice))?,
            HirKind::Capture(group) => {
                let slot = 2 * group.index as usize;
                self.has_optional_groups |= in_choice;
                self.steps.push(Step::Save { slot, in_choice });
                self.emit(&group.sub, in_choice)?;
                self.steps.push(Step::Save { slot: slot + 1, in_choice });
            }
            HirKind::Alternation(branches) => self.alternation(branches)?,
            HirKind::Repetition(repeat) => self.repetition(repeat, in_choice)?,
        }
        Some(())
    }

    fn alternation(&mut self, branches: &[Hir]) -> Option<()> {
        let (last, others) = branches.split_last()?;
        let mut exits = Vec::new();
        for branch in others {
            let fork = self.placeholder();
            self.emit(branch, true)?;
            exits.push(self.placeholder());
            self.steps[fork] = Step::Either(fork + 1, self.steps.len());
        }
        self.emit(last, true)?;
        exits.into_iter().for_each(|exit| self.steps[exit] = Step::Jump(self.steps.len()));
        Some(())
    }

    fn repetition(&mut self, repeat: &Repetition, in_choice: bool) -> Option<()> {
        let optional = repeat.max.map_or(0, |max| max - repeat.min);
        if let HirKind::Class(class) = repeat.sub.kind() {
            let class = Class::new(class)?;
            let needs_one = repeat.max.is_none() && repeat.min > 0;
            if repeat.min > u32::from(needs_one) {
                self.steps.push(Step::Chars(Box::new(class.clone()), repeat.min - u32::from(needs_one)));
            }
            if repeat.max.is_none() {
                let run = Run { class, needs_one, greedy: repeat.greedy, next_byte: None, is_final: false };
                self.steps.push(Step::Run(Box::new(run)));
                return Some(());
            }
        } else {
            // Engines disagree on repeating something that can be empty, so that is the crate's to answer.
            let can_be_empty = repeat.sub.properties().minimum_len().is_none_or(|len| len == 0);
            if repeat.min > MAX_COPIES || (can_be_empty && repeat.max != Some(1)) {
                return None;
            }
            (0..repeat.min).try_for_each(|_| self.emit(&repeat.sub, in_choice))?;
        }
        if optional > MAX_COPIES {
            return None;
        }
        let mut forks = Vec::new();
        for _ in 0..optional + u32::from(repeat.max.is_none()) {
            forks.push(self.placeholder());
            self.emit(&repeat.sub, true)?;
        }
        if repeat.max.is_none() {
            self.steps.push(Step::Jump(forks[0]));
        }
        let exit = self.steps.len();
        for fork in forks {
            self.steps[fork] = if repeat.greedy { Step::Either(fork + 1, exit) } else { Step::Either(exit, fork + 1) };
        }
        Some(())
    }

    fn placeholder(&mut self) -> usize {
        self.steps.push(Step::Match);
        self.steps.len() - 1
    }

    /// Tells each run what follows it.
    fn look_ahead(&mut self) {
        for index in 0..self.steps.len() {
            let mut next = index + 1;
            let (next_byte, ends) = loop {
                match self.steps.get(next) {
                    Some(Step::Save { .. }) => next += 1,
                    Some(&Step::Jump(target)) if target > next => next = target,
                    Some(Step::Byte(byte)) => break (Some(*byte), false),
                    Some(Step::Literal(bytes)) => break (bytes.first().copied(), false),
                    Some(Step::Match | Step::Look(Look::End)) => break (None, true),
                    _ => break (None, false),
                }
            };
            if let Step::Run(run) = &mut self.steps[index] {
                let stops_by_itself = next_byte.is_some_and(|byte| !run.class.may_start_with(byte));
                run.next_byte = next_byte;
                run.is_final = stops_by_itself || (ends && run.greedy);
            }
        }
    }
}
