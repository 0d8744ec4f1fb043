//! Answers from other systems. They need `TRAPLINE_CORPUS` to name the folder that holds them.

use std::{fs, path::PathBuf};

use serde_json::Value;
use trapline::time::{TimeFormat, Zone};

use crate::common::Folder;

fn corpus(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("TRAPLINE_CORPUS").expect("TRAPLINE_CORPUS is set")).join(name)
}

#[test]
#[ignore = "needs TRAPLINE_CORPUS"]
fn s4_times_read_as_java_reads_them() {
    let table = fs::read_to_string(corpus("timestamps.tsv")).unwrap();
    assert!(table.lines().count() > 300);
    for line in table.lines().skip(1) {
        let [pattern, zone, text, expected] = line.split('\t').collect::<Vec<_>>()[..] else { panic!("{line}") };
        let parsed = TimeFormat::compile(&[pattern]).unwrap().parser(&Zone::parse(zone).unwrap(), 0).parse(text);
        assert_eq!(
            parsed.as_ref().map_or("error".into(), |micros| micros.div_euclid(1000).to_string()),
            expected,
            "{line}: {parsed:?}"
        );
    }
}

#[test]
#[ignore = "needs TRAPLINE_CORPUS"]
fn csv_spectrum_reads_as_expected() {
    let tables =
        glob::glob(&corpus("csv-spectrum/**/*.csv").to_string_lossy()).unwrap().map(Result::unwrap).collect::<Vec<_>>();
    assert!(tables.len() > 10);
    for table in tables {
        let name = table.with_extension("json").file_name().unwrap().to_string_lossy().into_owned();
        let expected =
            glob::glob(&corpus(&format!("csv-spectrum/**/{name}")).to_string_lossy()).unwrap().next().unwrap().unwrap();
        let nodes = format!(
            r#"{{"id": "in", "kind": "read_csv", "path": {table:?}}}
               {{"id": "out", "kind": "write_json", "from": "in", "path": "-"}}"#
        );
        for options in ["", "--batch 1"] {
            let rows: Value = Folder::new()
                .flow("", &nodes)
                .run(options)
                .succeeded()
                .stdout
                .lines()
                .map(|row| row.parse::<Value>().unwrap())
                .collect();
            assert_eq!(rows, fs::read_to_string(&expected).unwrap().parse::<Value>().unwrap(), "{name}");
        }
    }
}
