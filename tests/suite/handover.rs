//! Workers that take several parcels at a time keep their order, their errors and their bounds.

use std::{
    sync::{
        Arc, Mutex,
        atomic::{AtomicUsize, Ordering},
    },
    time::Duration,
};

use schemars::JsonSchema;
use serde::Deserialize;
use trapline::{
    engine::{Options, Outcome},
    error::{Code, Error, Result},
    format::Records,
    node::{Build, Category, Feed, Info, Inputs, Node, Parcel, Registry, Shape, Size, Source},
    session,
    tuple::{Batch, Faults, Type, cell::collect},
};

use crate::common::{Folder, eventually};

const PARCELS: i64 = 3000;
/// How often a worker wanted more than one parcel.
static ASKED: AtomicUsize = AtomicUsize::new(0);
/// Each parcel holds a share of this until it is made or dropped.
static TOKEN: Mutex<Option<Arc<()>>> = Mutex::new(None);

/// One number in each parcel, with slow stretches among them.
#[derive(Clone, Deserialize, JsonSchema)]
struct Counter {
    broken: i64,
    #[serde(default)]
    next: i64,
}

impl Feed for Counter {
    fn next(&mut self, _: Size) -> Result<Option<Parcel>> {
        let (number, is_broken, token) = (self.next, self.next == self.broken, TOKEN.lock().unwrap().clone());
        self.next += 1;
        Ok((number < PARCELS).then(|| -> Parcel {
            Box::new(move || {
                drop(token);
                if is_broken {
                    return Err(Error::backend(Code::InputUnreadable, "broken"));
                }
                if number % 500 > 480 {
                    std::thread::sleep(Duration::from_millis(3));
                }
                let batch = Batch::new(vec![collect([number]).into()], 1);
                Ok(Records::numbered(batch, Faults::default(), number as u64 + 1))
            })
        }))
    }

    fn continues(&self) -> bool {
        ASKED.fetch_add(1, Ordering::Relaxed);
        self.next < PARCELS
    }
}

impl Source for Counter {
    fn open(&self) -> Box<dyn Feed> {
        Box::new(self.clone())
    }
}

impl Node for Counter {
    const INFO: Info =
        Info { name: "counter", label: "", category: Category::Read, inputs: Inputs::None, about: "", example: "{}" };

    fn summary(&self) -> String {
        String::new()
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        build.output([("n", Type::Int)].into_iter().collect());
        Some(Shape::Source(Arc::new(self)))
    }
}

fn run(folder: &Folder, broken: i64, threads: usize) -> Outcome {
    let nodes = format!(
        r#"{{"id": "in", "kind": "counter", "broken": {broken}}}
           {{"id": "out", "kind": "write_csv", "from": "in", "path": "out.csv"}}"#
    );
    session::run(
        folder.flow("", &nodes).plan(&Registry::default().with::<Counter>()),
        Options { threads, ..Options::default() },
    )
}

#[test]
fn runs_of_parcels_arrive_in_order_up_to_an_error_and_leave_no_worker_waiting() {
    let token = Arc::clone(TOKEN.lock().unwrap().insert(Arc::default()));
    let expected: String = (0..PARCELS).map(|number| format!("{number}\n")).collect();
    for threads in [1, 2, 5] {
        let folder = Folder::new();
        for broken in [470, 1490] {
            let outcome = run(&folder, broken, threads);
            assert_eq!(outcome.error().map(|error| error.code), Some(Code::InputUnreadable));
            assert_eq!(outcome.nodes["in"].output, broken as u64);
        }
        assert!(run(&folder, -1, threads).error().is_none());
        assert_eq!(folder.read("out.csv"), format!("n\n{expected}"));
    }
    assert!(ASKED.load(Ordering::Relaxed) > 0);
    eventually(|| Arc::strong_count(&token) == 2);
}
