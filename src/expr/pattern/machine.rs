//! Runs a [`Program`] by backtracking, within a budget that keeps it linear.

use regex_automata::util::look::{Look, LookMatcher};

use super::program::{Field, Program, Run, Step};
use crate::tuple::text::{NO_SPAN, Span};

/// How many times over a text may be rescanned before the `regex` crate takes it.
const RESCANS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verdict {
    Match,
    NoMatch,
    GaveUp,
}

/// Something left to try.
enum Choice {
    Resume {
        step: usize,
        at: usize,
    },
    /// The run at `step` could also end anywhere from `from` to `to`.
    Ends {
        step: usize,
        from: usize,
        to: usize,
    },
    Restore {
        slot: usize,
        value: u32,
    },
}

#[derive(Default)]
pub struct Machine {
    choices: Vec<Choice>,
}

impl Machine {
    /// Matches at `start` exactly.
    #[inline]
    pub fn run(&mut self, program: &Program, text: &str, start: usize, spans: &mut [Span]) -> Verdict {
        if program.has_optional_groups {
            spans.fill(NO_SPAN);
        }
        let (bytes, steps, slots) = (text.as_bytes(), program.steps.as_slice(), spans.as_flattened_mut());
        let mut budget = RESCANS * bytes.len() + 64;
        let (mut step, mut at) = (0, start);
        self.choices.clear();
        loop {
            let current = &steps[step];
            step += 1;
            let next = match current {
                Step::Byte(byte) => (bytes.get(at) == Some(byte)).then_some(at + 1),
                Step::Literal(literal) => after(literal, bytes, at),
                Step::Fields(fields, next) => {
                    step = *next;
                    // How far a failed try got counts against the budget.
                    after_fields(fields, text, at, slots).map_err(|reached| at = reached).ok()
                }
                Step::Chars(class, count) => (0..*count).try_fold(at, |at, _| class.step(text, at)),
                Step::Run(run) if run.is_final => {
                    Some(run.class.run_end(text, at)).filter(|&end| end > at || !run.needs_one)
                }
                Step::Run(run) => {
                    let to = run.class.run_end(text, at);
                    if let Some(from) = if run.needs_one { run.class.step(text, at) } else { Some(at) } {
                        self.choices.push(Choice::Ends { step: step - 1, from, to });
                    }
                    budget = budget.saturating_sub(to - at);
                    None
                }
                &Step::Save { slot, in_choice } => {
                    if in_choice {
                        self.choices.push(Choice::Restore { slot, value: slots[slot] });
                    }
                    slots[slot] = at as u32;
                    continue;
                }
                &Step::Either(first, second) => {
                    self.choices.push(Choice::Resume { step: second, at });
                    step = first;
                    continue;
                }
                &Step::Jump(target) => {
                    step = target;
                    continue;
                }
                Step::Look(Look::Start) => (at == 0).then_some(at),
                Step::Look(look) => LookMatcher::new().matches(*look, bytes, at).then_some(at),
                Step::Match => {
                    (slots[0], slots[1]) = (start as u32, at as u32);
                    return Verdict::Match;
                }
            };
            if let Some(next) = next {
                at = next;
                continue;
            }
            let Some(resumed) = self.backtrack(steps, text, slots) else { return Verdict::NoMatch };
            let Some(left) = budget.checked_sub(at.saturating_sub(resumed.1) + 1) else { return Verdict::GaveUp };
            (budget, (step, at)) = (left, resumed);
        }
    }

    /// The next step and position to try.
    fn backtrack(&mut self, steps: &[Step], text: &str, slots: &mut [u32]) -> Option<(usize, usize)> {
        loop {
            match self.choices.pop()? {
                Choice::Resume { step, at } => return Some((step, at)),
                Choice::Restore { slot, value } => slots[slot] = value,
                Choice::Ends { step, from, to } => {
                    let Step::Run(run) = &steps[step] else { continue };
                    let Some(end) = preferred_end(run, text, from, to) else { continue };
                    if run.greedy && end > from {
                        self.choices.push(Choice::Ends { step, from, to: text.floor_char_boundary(end - 1) });
                    } else if !run.greedy && end < to {
                        self.choices.push(Choice::Ends { step, from: text.ceil_char_boundary(end + 1), to });
                    }
                    return Some((step + 1, end));
                }
            }
        }
    }
}

/// Literals here are a few bytes long, where a loop beats calling `memcmp`.
#[inline(always)]
fn after(literal: &[u8], bytes: &[u8], at: usize) -> Option<usize> {
    bytes.get(at..at + literal.len())?.iter().zip(literal).all(|(a, b)| a == b).then_some(at + literal.len())
}

#[inline(never)]
fn after_fields(fields: &[Field], text: &str, mut at: usize, slots: &mut [u32]) -> Result<usize, usize> {
    for field in fields {
        let mut end = field.class.skim(text, at);
        if text.as_bytes().get(end) != field.literal.first() {
            end = field.class.run_end(text, end);
        }
        (slots[field.slots[0]], slots[field.slots[1]]) = (at as u32, end as u32);
        at = after(&field.literal, text.as_bytes(), end).filter(|_| end > at || !field.needs_one).ok_or(end)?;
    }
    Ok(at)
}

fn preferred_end(run: &Run, text: &str, from: usize, to: usize) -> Option<usize> {
    let Some(byte) = run.next_byte else { return Some(if run.greedy { to } else { from }) };
    let candidates = &text.as_bytes()[from..text.len().min(to + 1)];
    let found = if run.greedy { memchr::memrchr(byte, candidates) } else { memchr::memchr(byte, candidates) };
    found.map(|offset| from + offset)
}
