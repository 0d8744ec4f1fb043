//! A plan in which a case's records take the place of the input.

use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::json;

use super::{
    Replayer,
    case::{Case, Entry, impossible},
};
use crate::{
    error::{Error, Result},
    flow::{Document, NodeEntry, Overrides, Plan, StandIn, Wire, compile, split_wire},
    format::{Excerpt, Fingerprint, InputFile, Original, Records, TypedColumn},
    node::{Shape, Size},
    trap::RunInfo,
    tuple::{Batch, Faults, Schema},
};

pub struct Staged {
    pub plan: Plan,
    /// The nodes where passing proves nothing, each with the reason.
    pub out_of_reach: IndexMap<String, String>,
}

impl Replayer {
    pub(super) fn stage(&self, case: &Case) -> Result<Staged> {
        let mut document = self.document.clone();
        document.nodes.iter_mut().for_each(|node| drop(node.settings.shift_remove("follow")));
        let id = entry_node(&document, case)?;
        let mut overrides = Overrides {
            forbids_standard_input: true,
            clock: case.header.run.started.parse().ok(),
            ..self.overrides.clone()
        };
        if let Some(node) = document.find_mut(&id).filter(|_| case.has_bytes) {
            read_as_text(node, case);
            overrides.stand_ins.insert(id.clone(), StandIn::Files(excerpts(case, node.kind == "read_json").into()));
        }
        let (overrides, missing) = self.without_inputs(&document, overrides, &case.header.run);
        let mut plan = compile(&document, &overrides, &self.registry).runnable().map_err(|problems| {
            let others = problems[1..].iter().map(|problem| problem.to_error().to_string());
            problems[0].to_error().with_details(others.collect())
        })?;
        // A spool goes by the id of the node before it.
        let spool = plan.nodes.iter().rposition(|node| node.is_spool && node.id == id && !case.has_bytes);
        let reaches_failure = |spool: &usize| {
            plan.stages.iter().any(|stage| {
                stage.steps[0].node == *spool
                    && stage.steps.iter().any(|step| plan.nodes[step.node].id == case.entries[0].note.node)
            })
        };
        let node = spool.filter(reaches_failure).map_or_else(|| plan.find(&id), Ok)?;
        let (ports, wanted) = (&plan.nodes[node].ports, split_wire(&case.wire).1);
        let port = ports.iter().position(|port| port.name == wanted || plan.nodes[node].is_spool);
        let port = port.ok_or_else(|| impossible(&format!("`{id}` has no output `{wanted}` any more")))?;
        let records = match case.has_bytes {
            true => plan.nodes[node].shape.clone(),
            false => Shape::batches(tuples(case, &ports[port].schema, self.options.batch)?),
        };
        let all: Vec<String> = plan.visible().map(|(_, node)| node.id.clone()).collect();
        plan.enter_at(Wire { node, port }, records);
        if let Some(error) = (0..plan.stages.len() - 1).find_map(|stage| missing.get(&plan.root(stage).id)) {
            return Err(Error {
                message: format!("{}; a replay reads each lookup in full", error.message),
                ..error.clone()
            });
        }
        let out_of_reach =
            all.into_iter().filter_map(|node| Some((node.clone(), doubt(&plan, &document, &id, &node)?)));
        Ok(Staged { out_of_reach: out_of_reach.collect(), plan })
    }

    /// A source whose input is gone is given the fields that it had. What was wrong with each comes back too.
    pub(super) fn without_inputs(
        &self,
        document: &Document,
        mut overrides: Overrides,
        run: &RunInfo,
    ) -> (Overrides, IndexMap<String, Error>) {
        let (compiled, mut missing) = (compile(document, &overrides, &self.registry), IndexMap::new());
        for problem in compiled.problems.iter().filter(|problem| problem.setting.as_deref() == Some("path")) {
            let Some((id, fields)) = problem.node.as_ref().and_then(|id| run.sources.get_key_value(id)) else {
                continue;
            };
            let schema = fields.iter().filter_map(|(name, ty)| Some((name, ty.parse().ok()?))).collect();
            overrides.stand_ins.entry(id.clone()).or_insert(StandIn::Fields(schema));
            missing.insert(id.clone(), problem.to_error());
        }
        (overrides, missing)
    }
}

/// The node's id now. A flow's only source may have been renamed.
fn entry_node(document: &Document, case: &Case) -> Result<String> {
    let sources: Vec<&NodeEntry> = document.nodes.iter().filter(|node| node.from.is_empty()).collect();
    match (document.find(case.node()), sources.as_slice()) {
        (Some(node), _) => Ok(node.id.clone()),
        (None, [only]) if case.enters_at_source() => Ok(only.id.clone()),
        _ => Err(impossible(&format!("they came from `{}`, and the flow has no such node any more", case.wire))),
    }
}

fn doubt(plan: &Plan, document: &Document, entry: &str, id: &str) -> Option<String> {
    let steps = &plan.stages.last()?.steps;
    match steps.iter().map(|step| &plan.nodes[step.node]).find(|node| node.id == id).map(|node| &node.shape) {
        Some(Shape::Ordered(_)) => Some(format!("what `{id}` does depends on the records before")),
        None if document.feeds(entry, id) => {
            Some(format!("`{id}` now comes after a node that waits for all of its input"))
        }
        _ => None,
    }
}

/// The records of a sheet, or of typed-in rows, were kept as CSV.
fn read_as_text(node: &mut NodeEntry, case: &Case) {
    let head = case.entries[0].note.input.as_ref().and_then(|file| file.head.get());
    let has_tabs = node.kind == "read_rows" && head.is_some_and(|head| head.contains(&b'\t'));
    if matches!(node.kind.as_str(), "read_excel" | "read_rows") {
        node.kind = "read_csv".into();
        node.settings.retain(|key, _| key != "sheet" && key != "rows");
        node.settings.entry("path").or_insert(json!("typed-in rows"));
        node.settings.insert("separator".into(), json!(if has_tabs { "\t" } else { "," }));
    }
}

/// The entries by file, each with its number. A run also ends after any entry that `must_end` it.
fn runs(case: &Case, longest: usize, must_end: impl Fn(&Entry) -> bool) -> Vec<(usize, &[Entry])> {
    let runs =
        case.entries.chunk_by(|a, b| a.note.file == b.note.file && !must_end(a)).flat_map(|run| run.chunks(longest));
    runs.scan(0, |next, run| Some((std::mem::replace(next, *next + run.len()), run))).collect()
}

fn stand_in(entry: &Entry, excerpt: Excerpt) -> InputFile {
    let mut file = entry.note.input.as_deref().cloned().unwrap_or_else(|| InputFile::stream("", &entry.note.source));
    file.excerpt = Some(Arc::new(excerpt));
    file
}

fn excerpts(case: &Case, is_json: bool) -> Vec<Arc<InputFile>> {
    let old_flow = Document::parse(&case.header.run.flow).unwrap_or_default();
    let was_decoded = old_flow.find(case.node()).is_some_and(|node| {
        let label = node.settings.get("encoding").and_then(|label| label.as_str()).unwrap_or("utf-8");
        encoding_rs::Encoding::for_label(label.as_bytes()) != Some(encoding_rs::UTF_8)
    });
    // An open quote would swallow the records after it, which were never its neighbours.
    let has_open_quote = |entry: &Entry| {
        let is_odd = |quote| entry.note.raw.as_ref().is_some_and(|raw| raw.matches(quote).count() % 2 == 1);
        !is_json && entry.note.node == entry.note.source && (is_odd('"') || is_odd('\''))
    };
    let excerpt = |(first, entries): (usize, &[Entry])| {
        let mut text = entries[0].note.input.as_ref().and_then(|file| file.head.get().cloned()).unwrap_or_default();
        let mut originals = Vec::new();
        for (Entry { note, .. }, number) in entries.iter().zip(first..) {
            originals.push(Original { at: text.len() as u64, line: note.line, offset: note.offset, number });
            let on_one_line = |byte| if is_json && matches!(byte, b'\r' | b'\n') { b' ' } else { byte };
            text.extend(note.raw_bytes().unwrap_or_default().into_iter().map(on_one_line).chain([b'\n']));
        }
        // The mark keeps the source from decoding them a second time.
        let bytes = [if was_decoded { "\u{feff}".as_bytes() } else { &[] }, &text].concat().into();
        let mut file = stand_in(&entries[0], Excerpt { bytes, originals });
        let modified = case.header.run.started.parse().map_or(0, jiff::Timestamp::as_microsecond);
        file.fingerprint =
            file.fingerprint.clone().or_else(|| Some(Fingerprint { path: file.full_path().into(), size: 0, modified }));
        Arc::new(file)
    };
    runs(case, usize::MAX, has_open_quote).into_iter().map(excerpt).collect()
}

fn tuples(case: &Case, schema: &Schema, size: Size) -> Result<Vec<Records>> {
    let batch = |(first, entries): (usize, &[Entry])| {
        let mut faults = Faults::default();
        let column = |field: &crate::tuple::Field| {
            let value = |row: usize| entries[row].note.tuple.as_ref()?.get(&field.name);
            value(0).ok_or_else(|| {
                impossible(&format!("`{}` now gives `{}`, which they do not have; run the flow", case.wire, field.name))
            })?;
            let texts: Vec<_> = (0..entries.len()).map(|row| value(row)?.as_deref()).collect();
            Ok(TypedColumn::plain(&field.name, field.ty).read(&texts, &mut faults).into())
        };
        let columns = schema.iter().map(column).collect::<Result<_>>()?;
        faults.settle();
        let original = |(row, Entry { note, .. }): (usize, &Entry)| Original {
            at: row as u64,
            line: note.line,
            offset: note.offset,
            number: first + row,
        };
        let excerpt = Excerpt { originals: entries.iter().enumerate().map(original).collect(), ..Excerpt::default() };
        let mut records = Records::numbered(Batch::new(columns, entries.len()), faults, 0);
        records.provenance.file = Some(Arc::new(stand_in(&entries[0], excerpt)));
        Ok(records)
    };
    runs(case, size.rows, |_| false).into_iter().map(batch).collect()
}
