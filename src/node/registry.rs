use std::sync::{Arc, OnceLock};

use serde_json::{Map, Value};

use super::{
    Build, Info, Node, Shape, changes, kind,
    settings::{self, Setting},
};
use crate::error::{Code, Error, Result, words::suggestion};

/// The node kinds that a flow may use.
#[derive(Clone)]
pub struct Registry(Vec<Arc<Kind>>);

impl Default for Registry {
    fn default() -> Self {
        Self(Vec::new())
            .with::<kind::read_lines::ReadLines>()
            .with::<kind::read_csv::ReadCsv>()
            .with::<kind::read_json::ReadJson>()
            .with::<kind::read_parquet::ReadParquet>()
            .with::<kind::read_excel::ReadExcel>()
            .with::<kind::read_trap::ReadTrap>()
            .with::<kind::read_rows::ReadRows>()
            .with::<kind::regex::Regex>()
            .with::<kind::timestamp::Timestamp>()
            .with::<kind::convert::Convert>()
            .with::<kind::parse_json::ParseJson>()
            .with::<kind::key_value::KeyValue>()
            .with::<kind::split::Split>()
            .with::<kind::explode::Explode>()
            .with::<kind::filter::Filter>()
            .with::<kind::compute::Compute>()
            .with::<kind::select::Select>()
            .with::<kind::aggregate::Aggregate>()
            .with::<kind::window::Window>()
            .with::<kind::sort::Sort>()
            .with::<kind::join::Join>()
            .with::<kind::union::Union>()
            .with::<kind::distinct::Distinct>()
            .with::<kind::limit::Limit>()
            .with::<kind::sample::Sample>()
            .with::<kind::route::Route>()
            .with::<kind::assert::Assert>()
            .with::<kind::sequence::Sequence>()
            .with::<kind::script::Script>()
            .with::<kind::write_csv::WriteCsv>()
            .with::<kind::write_json::WriteJson>()
            .with::<kind::write_lines::WriteLines>()
            .with::<kind::write_parquet::WriteParquet>()
            .with::<kind::write_excel::WriteExcel>()
    }
}

impl Registry {
    /// Adds a kind, in place of any with the same name.
    pub fn with<N: Node>(mut self) -> Self {
        self.0.retain(|kind| kind.info.name != N::INFO.name);
        self.0.push(Arc::new(Kind {
            info: N::INFO,
            settings: OnceLock::new(),
            describe: settings::describe::<N>,
            outline: |settings| read::<N>(settings).ok().map(|node| (node.summary(), node.ports())),
            build: |settings, build| match read::<N>(settings) {
                Ok(node) => {
                    build.built.takes = N::TAKES;
                    node.build(build).and_then(|shape| changes::suited(build, shape))
                }
                Err(error) => {
                    build.built.problems.push((None, error));
                    None
                }
            },
        }));
        self
    }

    pub fn kinds(&self) -> impl Iterator<Item = &Kind> {
        self.0.iter().map(AsRef::as_ref)
    }

    pub fn find(&self, name: &str) -> Result<&Kind> {
        self.kinds().find(|kind| kind.info.name == name).ok_or_else(|| {
            let hint = suggestion(name, self.kinds().map(|kind| kind.info.name));
            Error::frontend(Code::UnknownKind, format!("there is no kind `{name}`{hint}"))
        })
    }
}

type Settings = Map<String, Value>;
type SummaryAndPorts = (String, Vec<String>);

/// One kind of node, with its settings type erased.
pub struct Kind {
    pub info: Info,
    settings: OnceLock<Vec<Setting>>,
    describe: fn() -> Vec<Setting>,
    outline: fn(&Settings) -> Option<SummaryAndPorts>,
    build: fn(&Settings, &mut Build) -> Option<Shape>,
}

impl Kind {
    pub fn settings(&self) -> &[Setting] {
        self.settings.get_or_init(self.describe)
    }

    /// The node's summary, if its settings can be read, and its ports.
    pub fn outline(&self, settings: &Settings) -> (Option<String>, Vec<String>) {
        // A node that is still being filled in has ports all the same, so it is read with blanks for what is missing.
        let mut filled = settings.clone();
        let missing = self.settings().iter().filter(|setting| setting.required && !settings.contains_key(&setting.key));
        filled.extend(missing.map(|setting| (setting.key.clone(), setting.control.blank())));
        match (self.outline)(&filled) {
            Some((summary, ports)) => ((filled.len() == settings.len()).then_some(summary), ports),
            None => (None, self.info.category.usual_ports()),
        }
    }

    /// Builds the node from the settings that it knows.
    pub fn build(&self, settings: &Settings, build: &mut Build) {
        let shape = (self.build)(settings, build);
        build.built.shape = shape.filter(|_| build.built.problems.is_empty());
    }
}

fn read<N: Node>(settings: &Settings) -> Result<N> {
    let given = settings.iter().filter(|(_, value)| !value.is_null()).map(|(key, value)| (key.clone(), value.clone()));
    serde_json::from_value(given.collect()).map_err(|error| Error::frontend(Code::Setting, error.to_string()))
}
