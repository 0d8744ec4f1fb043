use std::fs;

use proptest::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;
use trapline::{
    engine::Options,
    flow::{Document, Overrides, compile},
    node::{Build, Category, Info, Inputs, Node, Output, Registry, Shape},
    session,
    trap::{Failed, Note, TrapBook, TrapProps, TrapRecord, TrapWriter},
    tuple::{Faults, Type, Value},
};

use crate::{common::Folder, seeded};

const TRAP: &str = r#""trap": {"path": "t.trap"},"#;
const NUMBERS: &str = r#"
    {"id": "in", "kind": "read_lines", "path": "a.log"}
    {"id": "c", "kind": "convert", "from": "in", "types": {"line": "int"}}
    {"id": "out", "kind": "write_csv", "from": "c", "path": "out.csv"}"#;

pub fn records(path: &std::path::Path) -> Vec<TrapRecord> {
    let book = TrapBook::read(&[path.to_owned()], &Default::default()).unwrap();
    book.records(&(0..book.count()).collect::<Vec<_>>()).unwrap()
}

#[derive(Deserialize, JsonSchema)]
struct Touchy {}

impl Node for Touchy {
    const INFO: Info = Info {
        name: "touchy",
        label: "Touchy",
        category: Category::Shape,
        inputs: Inputs::One,
        about: "",
        example: "{}",
    };

    fn summary(&self) -> String {
        String::new()
    }

    fn build(self, build: &mut Build) -> Option<Shape> {
        build.output(build.input().clone());
        build.reads_fields([0]);
        Some(Shape::map(|input, _| {
            (0..input.len()).for_each(|row| {
                assert!(input.columns[0].value(Type::Text, row) != Value::Text("boom".into()), "too loud")
            });
            Output::surviving(input.clone(), Faults::default())
        }))
    }
}

#[test]
fn t1_t5_t6_a_panic_fails_its_record_alone_and_code_is_named_by_its_line() {
    let folder = Folder::new();
    folder.write("a.log", "a\nboom\nb\nc\nboom\n");
    let flow = Document::with_trap(folder.path("t.trap").to_str().unwrap()).node(
        "in",
        "read_lines",
        &[],
        json!({"path": folder.path("a.log")}),
    );
    let (flow, line) = (flow.node("touchy", "touchy", &["in"], json!({})), line!());
    let flow = flow.node("out", "write_csv", &["touchy"], json!({"path": folder.path("out.csv")}));
    let plan = compile(&flow, &Overrides::default(), &Registry::default().with::<Touchy>()).runnable().unwrap();
    assert_eq!(session::run(plan, Options::default()).trapped(), 2);
    assert_eq!(folder.read("out.csv"), "line\na\nb\nc\n");
    let record = &records(&folder.path("t.trap"))[1];
    assert_eq!(record.element_trace, Some(format!("touchy({}:{line})", file!())));
    let stack = record.stack();
    assert_eq!((stack[0], stack[stack.len() - 1]), ("trapline.Panic: too loud", "at in(a.log:5)"));
    assert!(stack[1].starts_with(&format!("at panic({}:", file!())), "{stack:?}");
}

#[test]
fn t4_the_log_gets_a_hundred_stacks_of_each_cause_and_then_a_count() {
    let folder = Folder::new();
    folder
        .flow(TRAP, NUMBERS)
        .write("a.log", (0..130).map(|n| format!("x{n}\n1\n2\n")).collect::<String>())
        .run("")
        .succeeded();
    assert_eq!(folder.logs().matches("at c(test.flow.json:4)").count(), 100);
    assert!(folder.logs().contains("30 more"));
}

#[test]
fn t7_notes_follow_their_lines_when_a_trap_is_cut_or_reordered() {
    let folder = Folder::new();
    folder.flow(TRAP, NUMBERS).write("a.log", "1\na\nb\na\nc\n").run("").succeeded();
    folder.write("t.trap", "c\nnew\na\na\n");
    let found = records(&folder.path("t.trap"));
    let lines: Vec<_> = found.iter().map(|record| record.note.as_ref().map(|note| note.line)).collect();
    assert_eq!(lines, [Some(5), None, Some(2), Some(4)]);
    assert_eq!(found[0].note.as_ref().unwrap().raw_bytes().unwrap(), b"c");
    assert!(found[0].stack().contains(&"\tat in(a.log:5)"));
}

#[test]
fn t7_our_trap_opens_without_its_companion_and_a_foreign_one_is_not_unescaped() {
    let folder = Folder::new();
    folder
        .flow(TRAP, NUMBERS)
        .write("a.log", "1\na\\t\t|\n")
        .run("-D cascading.trap.throwable.stacktrace.record=true")
        .succeeded();
    fs::remove_file(folder.path("t.trap.trapline")).unwrap();
    let ours = &records(&folder.path("t.trap"))[0];
    assert_eq!((ours.stack().len(), &ours.arguments), (5, &vec![Some(b"a\\t\t|".to_vec())]));
    folder.write(
        "java.trap",
        "a.B.c(B.java:1)\tbad\ta.Oops: bad|at a.B.c(B.java:1)|Caused by: a.Root: C:\\temp|... 1 more\tC:\\new\n",
    );
    let theirs = &records(&folder.path("java.trap"))[0];
    assert_eq!((theirs.message.as_deref(), theirs.stack()[2]), (Some("bad"), "Caused by: a.Root: C:\\temp"));
    assert_eq!(theirs.arguments, [Some(b"C:\\new".to_vec())]);
}

#[test]
fn t8_a_trap_from_the_same_inputs_is_replaced_and_any_other_is_shelved() {
    let folder = Folder::new();
    let history = || {
        folder
            .files()
            .into_iter()
            .filter(|name| name.starts_with("t.trap.history/") && name.ends_with("t.trap"))
            .collect::<Vec<_>>()
    };
    folder.flow(TRAP, NUMBERS).write("a.log", "1\nfirst\n").run("").succeeded();
    folder.run("").succeeded();
    assert_eq!((folder.read("t.trap").as_str(), history().len()), ("first\n", 0));
    folder.write("a.log", "1\n2\nsecond\n").run("").succeeded();
    assert_eq!((folder.read("t.trap").as_str(), folder.read(&history()[0]).as_str()), ("second\n", "first\n"));
    assert_eq!(records(&folder.path(&history()[0]))[0].note.as_ref().unwrap().line, 2);
    folder.flow(TRAP, &NUMBERS.replace(r#""int"}"#, r#""int"}, "otherwise": "null""#)).run("").succeeded();
    assert_eq!(
        (folder.path("t.trap").exists(), folder.path("t.trap.trapline").exists(), history().len()),
        (false, false, 1)
    );
}

#[test]
fn t8_a_trap_that_cannot_be_written_fails_the_run() {
    let folder = Folder::new();
    folder
        .flow(r#""trap": {"path": "a.log/t.trap"},"#, NUMBERS)
        .write("a.log", "1\nx\n")
        .run("")
        .failed(152, "a.log/t.trap");
    assert!(!folder.path("out.csv").exists());
}

#[test]
fn t9_more_than_half_and_at_least_a_hundred_fails_the_run_unless_the_limit_allows_it() {
    let folder = Folder::new();
    let input = |bad: usize, good: usize| ["x\n".repeat(bad), "1\n".repeat(good)].concat();
    folder.flow(TRAP, NUMBERS).write("a.log", input(99, 1)).run("").succeeded();
    folder.write("a.log", input(100, 100)).run("").succeeded();
    folder.write("a.log", input(100, 99)).run("").failed(21, "100 of 199 records from `in` were trapped");
    assert_eq!((folder.read("out.csv").lines().count(), folder.read("t.trap.partial").lines().count()), (101, 100));
    folder.flow(r#""trap": {"path": "t.trap", "limit": 0.9},"#, NUMBERS).run("").succeeded();
    assert!(!folder.path("t.trap.partial").exists());
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn t7_any_trap_is_one_line_a_record_and_reads_back_exactly(
        flags in any::<[bool; 4]>(),
        delimiter in prop::sample::select(vec!["|", " | ", "||", "\t", "\n", "\\", "n", "x0", "→", "aba"]),
        message in "[ab|\\\\\t\r nx0→\u{1b}]{0,12}",
        lines in prop::collection::vec("[ab|\\\\\t\r nx0→]{0,8}", 1..4),
        arguments in prop::collection::vec(prop::option::of(prop_oneof![any::<Vec<u8>>(), Just(b"\\N".to_vec()), Just(Vec::new())]), 0..4),
    ) {
        let [element, has_message, has_stack, trim] = flags;
        let props = TrapProps::default().record_element_trace(element).record_throwable_message(has_message).record_throwable_stack_trace(has_stack);
        let folder = Folder::new();
        let mut writer = TrapWriter::new(&folder.path("t"), props.stack_trace_trim_line(trim).stack_trace_line_delimiter(delimiter), Default::default());
        let text = |is_given: bool| is_given.then(|| message.clone());
        let note = Note {
            node: message.clone(), source: "s".into(), file: text(element), line: 7, offset: trim.then_some(1 << 40), fields: vec!["f".into(); arguments.len()],
            field: text(trim), span: element.then_some([1, 2]), raw: text(has_message), after: text(!trim), stack: (!has_stack).then(|| lines.join("\n")),
            tuple: (!has_message).then(|| [("a".into(), text(trim))].into()), input: None,
        };
        let failed = Failed { element_trace: message.clone(), message: message.clone(), stack: lines.join("\n"), arguments: arguments.clone(), note: note.clone() };
        (0..2).for_each(|_| writer.write(&failed).unwrap());
        writer.publish().unwrap();
        prop_assert_eq!(fs::read_to_string(folder.path("t")).unwrap().matches(['\n', '\r']).count(), 2);
        let record = records(&folder.path("t")).remove(1);
        let lines: Vec<String> = lines.iter().map(|line| if trim { line.trim() } else { line }.to_owned()).collect();
        prop_assert_eq!(record.element_trace, element.then(|| message.clone()));
        prop_assert_eq!(record.message, has_message.then_some(message));
        prop_assert_eq!(record.stack_lines, has_stack.then_some(lines));
        prop_assert_eq!(record.arguments, arguments);
        prop_assert_eq!(format!("{:?}", record.note), format!("{:?}", Some(note)));
    }
}
