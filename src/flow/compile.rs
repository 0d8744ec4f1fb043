//! From a document to a plan, finding every problem on the way.

use std::{path::PathBuf, sync::Arc};

use indexmap::IndexMap;

use super::{
    Document, NodeEntry, Plan, PlanNode, Port, Problem, TrapPlan, Wire, clash::Writer, properties, stages,
    trap_settings, wiring,
};
use crate::{
    error::{Code, Error, Result, words::suggestion},
    format::{InputFile, Listing, identity},
    node::{Build, Built, Changes, Kind, Paths, Registry, Shape, settings},
    trap::{RunInfo, TrapProps},
    tuple::Schema,
};

const MAX_NODES: usize = 1000;
const TOP_KEYS: [&str; 7] = ["version", "parameters", "properties", "trap", "nodes", "positions", "breakpoints"];

/// What `-p` and `-D` give.
#[derive(Clone, Debug, Default)]
pub struct Overrides {
    pub parameters: IndexMap<String, String>,
    pub properties: IndexMap<String, String>,
    /// Where relative paths in `parameters` start. Empty for the process's own folder.
    pub working_folder: PathBuf,
    /// Standard input is taken or absent, so a flow may not read it.
    pub forbids_standard_input: bool,
    /// What some sources read in place of their own inputs, by id.
    pub stand_ins: IndexMap<String, StandIn>,
    /// The time that the run takes for now.
    pub clock: Option<jiff::Timestamp>,
}

impl Overrides {
    /// What resolves the paths that `document` names.
    pub(crate) fn paths<'a>(&'a self, document: &'a Document) -> Paths<'a> {
        Paths {
            folder: document.folder(),
            defaults: &document.parameters,
            overrides: &self.parameters,
            working_folder: &self.working_folder,
        }
    }
}

#[derive(Clone, Debug)]
pub enum StandIn {
    Files(Listing),
    /// No records, of these fields.
    Fields(Schema),
}

pub struct Compiled {
    /// The part of the flow that works.
    pub plan: Plan,
    pub problems: Vec<Problem>,
    /// The fields that come into each node, where they are known.
    pub inputs: IndexMap<String, Vec<Schema>>,
    /// The same for what leaves it.
    pub outputs: IndexMap<String, Vec<Schema>>,
}

impl Compiled {
    /// The plan, if it is of the whole flow.
    pub fn runnable(self) -> Result<Plan, Vec<Problem>> {
        if self.problems.is_empty() { Ok(self.plan) } else { Err(self.problems) }
    }
}

/// Looks at the flow's input files, so it belongs off the window's thread. It writes nothing.
pub fn compile(document: &Document, overrides: &Overrides, registry: &Registry) -> Compiled {
    let mut properties = document.properties.clone();
    properties.extend(overrides.properties.clone());
    let paths = overrides.paths(document);
    let clock = overrides.clock.unwrap_or_else(jiff::Timestamp::now);
    let run = RunInfo {
        started: clock.strftime("%Y-%m-%dT%H:%M:%SZ").to_string(),
        flow_path: document.path.as_deref().map(|path| identity(path).to_string_lossy().into_owned()),
        flow: document.to_text(),
        parameters: overrides.parameters.clone(),
        properties: overrides.properties.clone(),
        working_folder: identity(&overrides.working_folder).to_string_lossy().into_owned(),
        ..RunInfo::default()
    };
    let (nodes, stages, traps, notices) = Default::default();
    let plan = Plan { nodes, stages, traps, run: Arc::new(run), now: clock.as_microsecond(), notices };
    let compiled = Compiled { plan, problems: Vec::new(), inputs: IndexMap::new(), outputs: IndexMap::new() };
    let mut compiler = Compiler {
        document,
        paths,
        properties,
        props: TrapProps::default(),
        overrides,
        trap_owners: Vec::new(),
        compiled,
    };
    compiler.check_top();
    if document.nodes.len() <= MAX_NODES {
        compiler.add_nodes(registry);
    }
    compiler.finish()
}

struct Compiler<'a> {
    document: &'a Document,
    paths: Paths<'a>,
    properties: IndexMap<String, String>,
    props: TrapProps,
    overrides: &'a Overrides,
    /// The node that declares each of the plan's traps; none for the flow's.
    trap_owners: Vec<Option<&'a NodeEntry>>,
    compiled: Compiled,
}

/// What the nodes below need to know of one.
#[derive(Clone, Default)]
struct Done {
    outputs: Vec<Schema>,
    changes: Changes,
    /// Its number in the plan, if it and all above it work.
    planned: Option<usize>,
    /// The trap of its branch, rather than of the flow.
    trap: Option<usize>,
    newest_file: Option<Arc<InputFile>>,
}

impl Done {
    fn output(&self, port: usize) -> Option<&Schema> {
        self.outputs.get(port).or(self.outputs.last())
    }
}

impl<'a> Compiler<'a> {
    fn check<T>(&mut self, node: Option<&NodeEntry>, setting: Option<&str>, result: Result<T>) -> Option<T> {
        result.map_err(|error| self.report(node, setting, error)).ok()
    }

    fn report(&mut self, node: Option<&NodeEntry>, setting: Option<&str>, error: Error) {
        let problem = Problem::new(self.document, node, setting, error);
        // A check that needs no input is repeated when the node is built.
        let repeats = |old: &Problem| {
            (&old.place, &old.node, &old.setting, old.error.code)
                == (&problem.place, &problem.node, &problem.setting, problem.error.code)
                && old.error.message == problem.error.message
        };
        if !self.compiled.problems.iter().any(repeats) {
            self.compiled.problems.push(problem);
        }
    }

    fn check_top(&mut self) {
        let document = self.document;
        for key in document.unknown.keys() {
            self.report(
                None,
                Some(key),
                Error::frontend(Code::Setting, format!("a flow has no such key{}", suggestion(key, TOP_KEYS))),
            );
        }
        for name in self.paths.overrides.keys() {
            if !document.parameters.contains_key(name) && !self.compiled.plan.run.flow.contains(&format!("${{{name}}}"))
            {
                let hint = suggestion(name, document.parameters.keys().map(String::as_str));
                self.report(
                    None,
                    None,
                    Error::frontend(Code::Parameter, format!("the flow has no parameter `{name}`{hint}")),
                );
            }
        }
        if !(1..=MAX_NODES).contains(&document.nodes.len()) {
            let message =
                format!("a flow needs between 1 and {MAX_NODES} nodes, and this has {}", document.nodes.len());
            self.report(None, Some("nodes"), Error::frontend(Code::Setting, message));
        }
        self.props =
            properties::trap_props(&self.properties.clone(), |error| self.report(None, Some("properties"), error));
    }

    fn add_trap(&mut self, owner: Option<&'a NodeEntry>) -> Option<usize> {
        let settings = owner.map_or(&self.document.trap, |node| &node.trap).as_ref()?;
        let trap = self.check(owner, Some("trap"), trap_settings::read(settings, self.props.clone(), &self.paths))?;
        self.compiled.plan.traps.push(trap);
        self.trap_owners.push(owner);
        Some(self.trap_owners.len() - 1)
    }

    fn add_nodes(&mut self, registry: &Registry) {
        let document = self.document;
        let flow_trap = self.add_trap(None);
        let kinds: Vec<_> =
            document.nodes.iter().map(|node| self.check(Some(node), Some("kind"), registry.find(&node.kind))).collect();
        let ports: Vec<_> = kinds
            .iter()
            .zip(&document.nodes)
            .map(|(kind, node)| kind.map(|kind| kind.outline(&node.settings).1))
            .collect();
        let mut inputs = Vec::new();
        for (index, (node, kind)) in document.nodes.iter().zip(&kinds).enumerate() {
            self.check(Some(node), Some("id"), wiring::check_id(&node.id));
            if document.nodes[..index].iter().any(|earlier| earlier.id == node.id) {
                self.report(Some(node), Some("id"), Error::frontend(Code::Wiring, "an earlier node has the same id"));
            }
            for (key, error) in kind.map(|kind| settings::check(kind.settings(), &node.settings)).unwrap_or_default() {
                self.report(Some(node), Some(&key), error);
            }
            inputs.push(kind.and_then(|kind| {
                self.check(Some(node), Some("from"), wiring::wires(document, node, kind.info.inputs, &ports))
            }));
        }
        let order = wiring::order(&inputs.iter().map(|wires| wires.clone().unwrap_or_default()).collect::<Vec<_>>());
        for (_, node) in
            document.nodes.iter().enumerate().filter(|(index, _)| order.len() < inputs.len() && !order.contains(index))
        {
            self.check(Some(node), Some("from"), wiring::check_no_loop(document, node));
        }
        let mut done = vec![Done::default(); inputs.len()];
        for index in order {
            let node = &document.nodes[index];
            let own_trap = self.add_trap(Some(node));
            if let (Some(kind), Some(wires), Some(ports)) = (kinds[index], &inputs[index], &ports[index]) {
                let trap = own_trap.or_else(|| wires.iter().find_map(|wire| done[wire.node].trap));
                done[index] = Done { trap, ..self.add_node(node, kind, wires, ports, trap.or(flow_trap), &done) };
            }
        }
    }

    fn add_node(
        &mut self,
        node: &NodeEntry,
        kind: &Kind,
        wires: &[Wire],
        ports: &[String],
        trap: Option<usize>,
        done: &[Done],
    ) -> Done {
        let schemas = wires.iter().map(|wire| done[wire.node].output(wire.port).cloned()).collect::<Option<Vec<_>>>();
        let Some(schemas) = schemas else { return Done::default() };
        self.compiled.inputs.insert(node.id.clone(), schemas.clone());
        let upstream = newest(wires.iter().filter_map(|wire| done[wire.node].newest_file.as_ref()));
        let incoming: Vec<Changes> = wires.iter().map(|wire| done[wire.node].changes).collect();
        let built = self.build(node, kind, schemas.clone(), incoming.clone(), upstream.clone());
        let passed_on = incoming.into_iter().max().filter(|changes| *changes <= built.takes);
        let changes = built.gives.or(passed_on).unwrap_or_default();
        let newest_file = upstream.or_else(|| newest(built.reads.iter().flat_map(|listing| &listing.files)));
        self.compiled.outputs.insert(node.id.clone(), built.outputs.clone());
        let mut result = Done { outputs: built.outputs, changes, newest_file, ..Done::default() };
        if let (Some(trap), Some(schema)) = (trap, schemas.first().or(result.outputs.first())) {
            self.check(Some(node), Some("trap"), check_kept_fields(&self.compiled.plan.traps[trap], schema));
        }
        let plan = &mut self.compiled.plan;
        let inputs =
            wires.iter().map(|wire| Some(Wire { node: done[wire.node].planned?, ..*wire })).collect::<Option<Vec<_>>>();
        if let (Some(shape), Some(inputs)) = (built.shape, inputs) {
            inputs.iter().for_each(|wire| plan.nodes[wire.node].ports[wire.port].is_wired = true);
            let port = |(index, name): (usize, &String)| Port {
                name: name.clone(),
                schema: result.output(index).cloned().unwrap_or_default(),
                is_wired: false,
            };
            plan.notices.extend(built.notices.iter().map(|notice| format!("node `{}`: {notice}", node.id)));
            plan.nodes.push(PlanNode {
                id: node.id.clone(),
                declared: self.document.place_of(node),
                shape,
                changes,
                inputs,
                ports: ports.iter().enumerate().map(port).collect(),
                arguments: built.arguments,
                reads: built.reads,
                follows: built.follows,
                writes: built.writes,
                trap,
                is_spool: false,
            });
            result.planned = Some(plan.nodes.len() - 1);
        }
        result
    }

    /// Builds even a node with bad settings, to learn its fields, but keeps quiet about settings already reported.
    fn build(
        &mut self,
        node: &NodeEntry,
        kind: &Kind,
        inputs: Vec<Schema>,
        changes: Vec<Changes>,
        newest_file: Option<Arc<InputFile>>,
    ) -> Built {
        let is_ours = |problem: &&Problem| problem.node.as_ref() == Some(&node.id);
        let reported: Vec<_> =
            self.compiled.problems.iter().filter(is_ours).map(|problem| problem.setting.clone()).collect();
        let stand_in = match self.overrides.stand_ins.get(&node.id) {
            Some(StandIn::Fields(schema)) => {
                return Built {
                    shape: Some(Shape::batches(Vec::new())),
                    outputs: vec![schema.clone()],
                    ..Built::default()
                };
            }
            Some(StandIn::Files(listing)) => Some(listing.clone()),
            None => None,
        };
        let (paths, properties, now) = (&self.paths, &self.properties, self.compiled.plan.now);
        let mut build = Build {
            inputs,
            changes,
            paths,
            properties,
            now,
            forbids_standard_input: self.overrides.forbids_standard_input,
            stand_in,
            newest_file,
            built: Built::default(),
        };
        kind.build(&node.settings, &mut build);
        let mut built = build.built;
        for (setting, error) in std::mem::take(&mut built.problems) {
            if reported.is_empty() || (setting.is_some() && !reported.contains(&setting)) {
                self.report(Some(node), setting.as_deref(), error);
            }
        }
        built.shape = built.shape.filter(|_| reported.is_empty());
        built
    }

    fn finish(mut self) -> Compiled {
        for (writer, error) in self.compiled.plan.clashes() {
            match writer {
                Writer::Sink(node) => {
                    self.report(self.document.find(&self.compiled.plan.nodes[node].id), Some("path"), error)
                }
                Writer::Trap(trap) => self.report(self.trap_owners[trap], Some("trap"), error),
            }
        }
        let plan = &mut self.compiled.plan;
        let files = plan
            .nodes
            .iter()
            .flat_map(|node| node.reads.iter().flat_map(|listing| &listing.files).map(|file| (file, node.follows)));
        Arc::make_mut(&mut plan.run).inputs =
            files.map(|(file, follows)| file.fingerprint.clone().filter(|_| !follows)).collect();
        let fields =
            |node: &PlanNode| node.ports[0].schema.iter().map(|it| (it.name.clone(), it.ty.to_string())).collect();
        Arc::make_mut(&mut plan.run).sources =
            plan.nodes.iter().filter(|node| node.is_source()).map(|node| (node.id.clone(), fields(node))).collect();
        plan.stages = stages::schedule(&mut plan.nodes);
        for (node, error) in plan.follow_problems() {
            self.report(self.document.find(&self.compiled.plan.nodes[node].id), None, error);
        }
        let place =
            |problem: &Problem| self.document.nodes.iter().position(|node| Some(&node.id) == problem.node.as_ref());
        self.compiled.problems.sort_by_cached_key(place);
        self.compiled
    }
}

fn newest<'a>(files: impl Iterator<Item = &'a Arc<InputFile>>) -> Option<Arc<InputFile>> {
    files.max_by_key(|file| file.fingerprint.as_ref().map(|fingerprint| fingerprint.modified)).cloned()
}

fn check_kept_fields(trap: &TrapPlan, schema: &Schema) -> Result<()> {
    let explain =
        |error: Error| Error { message: format!("its trap keeps named fields, but here {}", error.message), ..error };
    trap.fields.iter().flatten().try_for_each(|name| schema.find(name).map(drop).map_err(explain))
}
