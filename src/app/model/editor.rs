use std::path::PathBuf;

use indexmap::{IndexMap, IndexSet};

use super::layout;
use crate::{
    app::services::Services,
    error::Error,
    flow::{Compiled, Document, Overrides, Problem, compile},
    node::{Info, MAIN_PORT},
    replay::Replayer,
    session::Job,
    tuple::Schema,
};

const UNDO_STEPS: usize = 500;

/// What the canvas needs to draw a node, worked out once for each edit.
#[derive(Clone)]
pub struct Outline {
    /// Absent if its kind is unknown.
    pub info: Option<Info>,
    /// Absent until its settings are filled in.
    pub summary: Option<String>,
    pub ports: Vec<String>,
}

/// A flow being edited, with its history and the latest check of it.
pub struct Editor {
    document: Document,
    pub overrides: Overrides,
    pub outlines: IndexMap<String, Outline>,
    /// It may be an edit or two behind the document.
    pub checked: Option<Compiled>,
    /// How many checks have come in, how many edits have been made, and how many of those could change a result.
    pub checks: u64,
    pub edits: u64,
    pub revision: u64,
    /// The outputs that the flow has written before, or that the user has let it replace.
    pub owned: IndexSet<PathBuf>,
    checking: Option<Job<Compiled>>,
    needs_check: bool,
    saved_text: String,
    is_saved: bool,
    undo: Vec<Document>,
    redo: Vec<Document>,
    last_key: Option<String>,
    last_breakpoint: u32,
}

impl Editor {
    pub fn new(mut document: Document, overrides: Overrides, services: &Services) -> Self {
        if document.positions.is_empty() {
            document.positions = layout::tidy(&document);
        }
        let (outlines, undo, redo, saved_text) = Default::default();
        let mut editor = Self {
            document,
            overrides: Overrides { forbids_standard_input: true, ..overrides },
            outlines,
            checked: None,
            checks: 0,
            edits: 0,
            revision: 0,
            owned: IndexSet::new(),
            checking: None,
            needs_check: true,
            saved_text,
            is_saved: true,
            undo,
            redo,
            last_key: None,
            last_breakpoint: 0,
        };
        editor.refresh(&Document::default(), services);
        editor.mark_saved(editor.document.to_text());
        editor
    }

    pub fn document(&self) -> &Document {
        &self.document
    }

    pub fn is_saved(&self) -> bool {
        self.is_saved
    }

    pub fn mark_unsaved(&mut self) {
        self.mark_saved(String::new());
    }

    pub fn replayer(&self, services: &Services) -> Replayer {
        let (document, overrides) = (self.document.clone(), self.overrides.clone());
        Replayer {
            document,
            overrides,
            registry: services.registry.clone(),
            options: services.options.clone(),
            cancelled: Default::default(),
        }
    }

    pub fn is_checking(&self) -> bool {
        self.needs_check || self.checking.is_some()
    }

    pub fn can_undo(&self) -> bool {
        !self.undo.is_empty()
    }

    pub fn can_redo(&self) -> bool {
        !self.redo.is_empty()
    }

    pub fn problems(&self) -> &[Problem] {
        match &self.checked {
            // An empty canvas is a start, not a mistake.
            Some(checked) if !self.document.nodes.is_empty() => &checked.problems,
            _ => &[],
        }
    }

    /// The fields that a node's settings can name: those that come in, or for a source those that it reads.
    pub fn known_fields(&self, node: &str) -> &[Schema] {
        let known = self.checked.as_ref().and_then(|checked| {
            checked.inputs.get(node).filter(|inputs| !inputs.is_empty()).or(checked.outputs.get(node))
        });
        known.map_or(&[], Vec::as_slice)
    }

    pub fn edit(&mut self, key: Option<String>, services: &Services, change: impl FnOnce(&mut Document)) {
        let before = self.document.clone();
        change(&mut self.document);
        if self.document == before {
            return;
        }
        self.document.renumber();
        self.refresh(&before, services);
        if key.is_none() || key != self.last_key {
            self.undo.drain(..self.undo.len().saturating_sub(UNDO_STEPS));
            self.undo.push(before);
        }
        self.last_key = key;
        self.redo.clear();
    }

    pub fn undo(&mut self, services: &Services) {
        if let Some(earlier) = self.undo.pop() {
            let left = self.travel_to(earlier, services);
            self.redo.push(left);
        }
    }

    pub fn redo(&mut self, services: &Services) {
        if let Some(later) = self.redo.pop() {
            let left = self.travel_to(later, services);
            self.undo.push(left);
        }
    }

    /// Whether a flow, read from this one's file, is what was last saved there or is being saved.
    pub fn knows(&self, on_disk: &Self) -> bool {
        on_disk.saved_text == self.saved_text || on_disk.saved_text == self.document.to_text()
    }

    /// Takes note of what is now in the flow's file. With `loads`, that becomes the flow, as an edit that can be undone.
    pub fn reconcile(&mut self, on_disk: Self, loads: bool, services: &Services) {
        if loads {
            self.edit(None, services, |document| *document = on_disk.document);
        }
        self.mark_saved(on_disk.saved_text);
    }

    /// The flow as it would be in another file.
    pub fn moved_to(&self, path: PathBuf, services: &Services) -> Document {
        let mut document = self.document.clone();
        document.move_to(path, &services.registry);
        document
    }

    /// Notes that `text` is now in the file at `path`. The history moves there too, so that undo keeps its inputs.
    pub fn saved_as(&mut self, path: PathBuf, text: String, services: &Services) {
        for document in self.undo.iter_mut().chain(&mut self.redo).chain([&mut self.document]) {
            if document.path.as_ref() != Some(&path) {
                document.move_to(path.clone(), &services.registry);
            }
        }
        self.travel_to(self.document.clone(), services);
        self.needs_check = true;
        self.mark_saved(text);
    }

    /// Takes the result of a check that was made for a run.
    pub fn accept_check(&mut self, compiled: Compiled) {
        (self.checked, self.checks) = (Some(compiled), self.checks + 1);
    }

    /// Files may have come or gone.
    pub fn check_again(&mut self) {
        self.needs_check = true;
    }

    pub fn poll(&mut self, services: &Services) -> Option<Error> {
        let outcome = Job::take(&mut self.checking).map(|result| result.map(|compiled| self.accept_check(compiled)));
        if self.checking.is_none() && std::mem::take(&mut self.needs_check) {
            let check = self.check(services);
            self.checking = Some(Job::spawn(&services.wake, move || Ok(check())));
        }
        outcome.and_then(Result::err)
    }

    /// The work of checking the flow, for a job to do.
    pub fn check(&self, services: &Services) -> impl FnOnce() -> Compiled + Send + use<> {
        let (document, overrides, registry) =
            (self.document.clone(), self.overrides.clone(), services.registry.clone());
        move || compile(&document, &overrides, &registry)
    }

    fn mark_saved(&mut self, text: String) {
        self.is_saved = text == self.document.to_text();
        (self.saved_text, self.edits) = (text, self.edits + 1);
    }

    /// Gives the document that was left.
    fn travel_to(&mut self, document: Document, services: &Services) -> Document {
        let left = std::mem::replace(&mut self.document, document);
        self.last_key = None;
        self.document.renumber();
        self.refresh(&left, services);
        left
    }

    fn refresh(&mut self, before: &Document, services: &Services) {
        for breakpoint in self.document.breakpoints.iter_mut().filter(|breakpoint| breakpoint.id == 0) {
            self.last_breakpoint += 1;
            breakpoint.id = self.last_breakpoint;
        }
        let mut known = std::mem::take(&mut self.outlines);
        for node in &self.document.nodes {
            let outline = || {
                let kind = services.registry.find(&node.kind).ok();
                let (summary, ports) =
                    kind.map_or((None, vec![MAIN_PORT.to_owned()]), |kind| kind.outline(&node.settings));
                Outline { info: kind.map(|kind| kind.info), summary, ports }
            };
            let is_unchanged =
                before.find(&node.id).is_some_and(|old| (&old.kind, &old.settings) == (&node.kind, &node.settings));
            self.outlines
                .insert(node.id.clone(), known.swap_remove(&node.id).filter(|_| is_unchanged).unwrap_or_else(outline));
            if !self.document.positions.contains_key(&node.id) {
                let place = layout::place_after(&self.document, node.from.first().map(String::as_str));
                self.document.positions.insert(node.id.clone(), place);
            }
        }
        (self.is_saved, self.edits) = (self.saved_text == self.document.to_text(), self.edits + 1);
        if !before.has_logic_of(&self.document) {
            (self.needs_check, self.revision) = (true, self.revision + 1);
        }
    }
}
