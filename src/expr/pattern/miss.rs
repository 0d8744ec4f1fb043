use std::sync::{Mutex, OnceLock};

use regex_automata::{
    Anchored, Input,
    hybrid::dfa::{Cache, DFA},
};

/// Finds where a text stops fitting a pattern, by feeding it to an automaton until no match is left possible.
pub struct MissFinder {
    pattern: String,
    /// Built at the first miss, since many runs have none.
    automaton: OnceLock<Option<DFA>>,
    spare_caches: Mutex<Vec<Cache>>,
}

impl MissFinder {
    pub fn new(pattern: &str) -> Self {
        Self { pattern: pattern.to_owned(), automaton: OnceLock::new(), spare_caches: Mutex::default() }
    }

    pub fn stops_at(&self, text: &str) -> Option<usize> {
        let build = || DFA::builder().configure(DFA::config().unicode_word_boundary(true)).build(&self.pattern).ok();
        let automaton = self.automaton.get_or_init(build).as_ref()?;
        // Without `^` the pattern could have begun anywhere, so no one column is to blame.
        if !automaton.get_nfa().is_always_start_anchored() {
            return None;
        }
        let spare = self.spare_caches.lock().ok()?.pop();
        let mut cache = spare.unwrap_or_else(|| automaton.create_cache());
        let offset = walk(automaton, &mut cache, text);
        self.spare_caches.lock().ok()?.push(cache);
        offset
    }
}

fn walk(automaton: &DFA, cache: &mut Cache, text: &str) -> Option<usize> {
    let mut state = automaton.start_state_forward(cache, &Input::new(text).anchored(Anchored::Yes)).ok()?;
    for (at, byte) in text.bytes().enumerate() {
        state = automaton.next_state(cache, state, byte).ok().filter(|state| !state.is_quit())?;
        if state.is_dead() {
            return Some(text.floor_char_boundary(at));
        }
    }
    Some(text.len())
}
