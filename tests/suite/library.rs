//! C1 to C6: operations of one's own. That a tuple cannot be changed or kept, nor a collector closed, is in the doctests.

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use trapline::{
    engine::Options,
    error::Failure,
    node::{
        Build, Category, Info, Inputs, Node, Registry, Shape,
        custom::{Aggregator, Buffer, Collector, Filter, Function, Tuple, open_for_write},
        settings::FieldRef,
    },
    session,
    tuple::{Schema, Type, Value},
};

use crate::common::Folder;

#[derive(Deserialize, JsonSchema)]
struct Own {
    role: String,
}

fn number(input: Tuple) -> Result<i64, Failure> {
    Ok(input.text("n")?.unwrap_or_default().parse()?)
}

impl Function for Own {
    fn operate(&self, input: Tuple, output: &mut Collector) -> Result<(), Failure> {
        let mut reused = [Value::Null];
        for step in 0..number(input)? {
            reused[0] = step.into();
            output.add(&reused);
        }
        match number(input)? {
            1 => output.warn("only one"),
            3 => output.add(["text".into()] as [Value; 1]),
            4 => output.add_entry([("other", 1.into())]),
            5 => output.add([Value::Null, Value::Null]),
            _ => {}
        }
        Ok(())
    }
}

impl Filter for Own {
    fn keep(&self, input: Tuple) -> Result<bool, Failure> {
        Ok(number(input)? % 2 == 0)
    }
}

impl Aggregator for Own {
    type State = i64;

    fn arguments(&self, input: Tuple) -> Result<Vec<Value>, Failure> {
        Ok(vec![number(input)?.into()])
    }

    fn add(&self, digits: &mut i64, arguments: Vec<Value>) {
        let [Value::Int(digit)] = arguments[..] else { unreachable!() };
        *digits = *digits * 10 + digit;
    }

    fn complete(&self, digits: i64, output: &mut Collector) -> Result<(), Failure> {
        output.add_entry([("v", digits.into())]);
        Ok(())
    }
}

impl Buffer for Own {
    fn operate(&self, group: &[Tuple], output: &mut Collector) -> Result<(), Failure> {
        group.iter().rev().try_for_each(|tuple| number(*tuple).map(|number| output.add([Value::Int(number)])))
    }
}

impl Node for Own {
    const INFO: Info =
        Info { name: "own", label: "Own", category: Category::Shape, inputs: Inputs::One, about: "", example: "{}" };

    fn summary(&self) -> String {
        self.role.clone()
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        let (declared, by): (Schema, _) = ([("v", Type::Int)].into_iter().collect(), [FieldRef("k".into())]);
        match self.role.as_str() {
            "function" => build.function(declared, self),
            "filter" => build.filter(self),
            "aggregator" => build.aggregator("role", &by, declared, self),
            _ => build.buffer("role", &by, declared, self),
        }
    }
}

/// The output's lines and the trap's, each joined by spaces, and the number of warnings.
fn run(role: &str) -> (String, String, u64) {
    let folder = Folder::new();
    let nodes = format!(
        r#"{{"id": "in", "kind": "read_rows", "rows": "k,n\na,2\nb,x\na,1\nb,3\na,4\na,5\na,0"}}
           {{"id": "own", "kind": "own", "from": "in", "role": "{role}"}}
           {{"id": "out", "kind": "write_csv", "from": "own", "path": "out.csv"}}"#
    );
    let outcome = session::run(
        folder.flow(r#""trap": {"path": "t"},"#, &nodes).plan(&Registry::default().with::<Own>()),
        Options::default(),
    );
    let [output, trap] =
        ["out.csv", "t"].map(|name| folder.read(name).trim_end().replace('\n', " ").replace('\t', ","));
    (output, trap, outcome.warnings.get("UDF_WARNING").copied().unwrap_or(0))
}

#[test]
fn c1_c3_c6_e6_a_function_gives_checked_rows_and_a_failed_record_none() {
    assert_eq!(run("function"), ("v 0 1 0".into(), "b,x b,3 a,4 a,5".into(), 1));
}

#[test]
fn c5_filters_aggregators_and_buffers_trap_as_built_in_kinds_do() {
    assert_eq!(run("filter"), ("k,n a,2 a,4 a,0".into(), "b,x".into(), 0));
    assert_eq!(run("aggregator"), ("k,v a,21450 b,3".into(), "b,x".into(), 0));
    assert_eq!(run("buffer"), ("k,v a,0 a,5 a,4 a,1 a,2".into(), "b,\\N".into(), 0));
}

#[test]
fn c4_a_collector_on_a_sink_writes_its_file_when_it_is_closed() {
    let folder = Folder::new();
    let declared = [("n", Type::Float), ("s", Type::Text)].into_iter().collect();
    let mut collector =
        open_for_write(&Registry::default(), "write_csv", &json!({"path": folder.path("a.csv")}), declared).unwrap();
    collector.add([Value::Int(1), "a".into()]).unwrap();
    assert!(collector.add([Value::Int(1)]).is_err());
    collector.add_entry([("s", Value::Null), ("n", 2.5.into())]).unwrap();
    assert!(!folder.path("a.csv").exists());
    collector.close().unwrap();
    assert_eq!(folder.read("a.csv"), "n,s\n1.0,a\n2.5,\n");
}

#[test]
fn values_of_every_type_survive_being_packed() {
    let interval = trapline::tuple::Interval::new(-1, -2, -3000);
    let row = vec![
        Value::Null,
        "é".into(),
        Value::Json("[]".into()),
        (-1).into(),
        (-0.5).into(),
        true.into(),
        Value::Decimal(-5, 2),
        Value::Date(-1),
        Value::Interval(interval),
    ];
    assert_eq!(
        Value::unpack(&Value::pack([row.clone(), Vec::new()].into_iter())).collect::<Vec<_>>(),
        [row, Vec::new()]
    );
}
