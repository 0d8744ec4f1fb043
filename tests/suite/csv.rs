//! Our scanner against `csv-core` on valid input, and against itself on any.

use proptest::prelude::*;
use trapline::{
    engine::Options,
    format::csv::scan::{Dialect, rows},
    node::{Registry, Size},
    session,
};

use crate::{common::Folder, seeded};

fn by_csv_core(mut bytes: &[u8]) -> Vec<Vec<String>> {
    let (mut reader, mut records, mut record, mut cell) = (csv_core::Reader::new(), Vec::new(), Vec::new(), Vec::new());
    loop {
        let mut buffer = [0; 512];
        let (result, read, written) = reader.read_field(bytes, &mut buffer);
        cell.extend_from_slice(&buffer[..written]);
        bytes = &bytes[read..];
        match result {
            csv_core::ReadFieldResult::End => return records,
            csv_core::ReadFieldResult::Field { record_end } => {
                record.push(String::from_utf8(std::mem::take(&mut cell)).unwrap());
                records.extend(record_end.then(|| std::mem::take(&mut record)));
            }
            _ => {}
        }
    }
}

proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn valid_input_reads_as_csv_core_reads_it(text in r#"(x(,(|[aé ][a" ]{0,40}|"([a,\r\né]{0,30}|""){0,4}")){0,4}\r?\n){0,8}(y,"?"?z?)?"#) {
        let ours = rows(text.as_bytes(), Dialect { separator: b',', quote: Some(b'"') }, true, usize::MAX);
        if ours.iter().all(|row| !row.is_broken) {
            prop_assert_eq!(ours.into_iter().map(|row| row.cells).collect::<Vec<_>>(), by_csv_core(text.as_bytes()));
        } else {
            prop_assert!(text.ends_with("\"") || text.ends_with("\"z"));
        }
    }

    #[test]
    fn a_run_reads_valid_input_as_csv_core_does(body in r#"(x{1,70}(,(|[aé]{1,30}|"([a,\r\né]{0,30}|""){0,4}")){2}\r?\n){1,9}(y,,"?"?)?"#) {
        prop_assume!(!body.ends_with(",\""));
        let folder = Folder::new();
        folder.write("a.csv", format!("a,b,c\n{body}")).flow(
            "",
            r#"{"id": "in", "kind": "read_csv", "path": "a.csv", "separator": ","}
               {"id": "out", "kind": "write_csv", "from": "in", "path": "out"}"#,
        );
        prop_assert_eq!(session::run(folder.plan(&Registry::default()), Options::default()).error().cloned(), None);
        prop_assert_eq!(&by_csv_core(folder.read("out").as_bytes())[1..], by_csv_core(body.as_bytes()));
    }

    #[test]
    fn any_input_gives_the_same_at_any_batch_size(header in "a|a,b", body in "[a,\"\n]{0,60}|(\"|,|\r\n|\n|é|\"\"){0,40}", size in 1..20_usize) {
        let result = |bytes| {
            let folder = Folder::new();
            folder.write("a.csv", format!("{header}\n{body}")).flow(
                r#""trap": {"path": "t"}, "properties": {"cascading.trap.throwable.stacktrace.record": "true"},"#,
                r#"{"id": "in", "kind": "read_csv", "path": "a.csv", "separator": ",", "skip": 0, "line_field": "n"}
                   {"id": "out", "kind": "write_json", "from": "in", "path": "out"}"#,
            );
            let outcome = session::run(folder.plan(&Registry::default()), Options { batch: Size { bytes, rows: 1 }, ..Options::default() });
            assert_eq!(outcome.error(), None);
            (outcome.report(), folder.read("out"), outcome.traps.first().map(|_| folder.read("t")))
        };
        prop_assert_eq!(result(size), result(1 << 16));
    }
}

#[test]
fn one_bad_value_after_thirty_thousand_good_ones_is_trapped_with_its_line() {
    let folder = Folder::new();
    folder.write("a.csv", format!("n\n{}2.5\n", "1\n".repeat(30_000)));
    folder
        .flow(
            r#""trap": {"path": "t"},"#,
            r#"{"id": "in", "kind": "read_csv", "path": "a.csv", "types": {"n": "int"}}"#,
        )
        .run("")
        .succeeded();
    assert!(folder.read("t") == "2.5\n" && folder.logs().contains("a.csv:30002"));
}

#[test]
fn a_bad_cell_with_doubled_quotes_is_marked_within_its_record() {
    let folder = Folder::new();
    folder.write("a.csv", "a,b\nx,\"1\"\"2\"\ny,3\nz,4\n").flow(
        r#""trap": {"path": "t.trap"},"#,
        r#"{"id": "in", "kind": "read_csv", "path": "a.csv", "types": {"b": "int"}}"#,
    );
    folder.run("").succeeded();
    assert!(folder.read("t.trap.trapline").contains(r#""span":[2,8]"#));
}
