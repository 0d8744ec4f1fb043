//! Times flows that are run from Rust: `cargo bench --bench library -- DATA`, with DATA from `generate.py`.
#![allow(clippy::unwrap_used, reason = "a benchmark should stop at the first surprise")]

use std::{fs, path::PathBuf, time::Instant};

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use trapline::{
    engine::Options,
    error::Failure,
    flow::{Document, Overrides, compile},
    node::{
        Build, Category, Info, Inputs, Node, Registry, Shape,
        custom::{Collector, Function, Tuple},
    },
    session,
    tuple::{Type, Value},
};

/// It does next to nothing, so that what is timed is the call for each row.
#[derive(Deserialize, JsonSchema)]
struct Measure {}

impl Function for Measure {
    fn operate(&self, input: Tuple, output: &mut Collector) -> Result<(), Failure> {
        output.add([Value::Int(input.text("line")?.map_or(0, str::len) as i64)]);
        Ok(())
    }
}

impl Node for Measure {
    const INFO: Info = Info {
        name: "measure",
        label: "Measure",
        category: Category::Shape,
        inputs: Inputs::One,
        about: "Counts a line's bytes.",
        example: "{}",
    };

    fn summary(&self) -> String {
        "bytes in line".into()
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        build.function([("bytes", Type::Int)].into_iter().collect(), self)
    }
}

/// The median of five, compiling included.
fn milliseconds(flow: &Document, options: &Options) -> f64 {
    let once = |_| {
        let began = Instant::now();
        let plan = compile(flow, &Overrides::default(), &Registry::default().with::<Measure>()).runnable().unwrap();
        assert_eq!(session::run(plan, options.clone()).error(), None);
        began.elapsed().as_secs_f64() * 1000.0
    };
    let mut times = [(); 5].map(once);
    times.sort_by(f64::total_cmp);
    times[2]
}

fn main() {
    let Some(data) = std::env::args().skip(1).find(|argument| !argument.starts_with('-')).map(PathBuf::from) else {
        return;
    };
    let home = tempfile::tempdir().unwrap();
    let (large, small) = (data.join("access.log"), home.path().join("small.log"));
    fs::write(&small, fs::read_to_string(&large).unwrap().split_inclusive('\n').take(100).collect::<String>()).unwrap();
    let options = Options { log_folder: Some(home.path().to_owned()), ..Options::default() };
    for (size, log) in [("100 lines", small), ("the whole log", large)] {
        let mut weblog = Document::parse(include_str!("flows/weblog.flow.json")).unwrap();
        weblog.parameters.insert("out".into(), home.path().display().to_string());
        weblog.find_mut("log").unwrap().settings.insert("path".into(), json!(log));
        let own = Document::default().node("log", "read_lines", &[], json!({"path": log})).node(
            "own",
            "measure",
            &["log"],
            json!({}),
        );
        let [weblog, own] = [weblog, own].map(|flow| milliseconds(&flow, &options));
        println!("{size}: the weblog job {weblog:.1} ms, a function of one's own {own:.1} ms");
    }
}

// As in the program.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;
