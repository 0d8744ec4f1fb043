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

#[test]
#[ignore = "needs TRAPLINE_CORPUS"]
fn cascadings_own_traps_read_as_the_live_objects_were() {
    let names = fs::read_dir(corpus("traps")).unwrap().map(|entry| entry.unwrap().path().to_str().unwrap().to_owned());
    let traps: Vec<String> = names.filter_map(|name| Some(name.strip_suffix(".expected.json")?.to_owned())).collect();
    assert!(traps.len() > 40);
    let (folder, mut wrong) = (Folder::new(), Vec::new());
    for trap in traps {
        let expected: Value = serde_json::from_slice(&fs::read(format!("{trap}.expected.json")).unwrap()).unwrap();
        let (settings, records) = (&expected["settings"], expected["records"].as_array().unwrap());
        let is_evident = settings["record_throwable_stack_trace"] == true || settings["declared_fields"].is_array();
        let message = format!("-D cascading.trap.throwable.message.record={}", settings["record_throwable_message"]);
        let printed = folder
            .trapline(&format!("traps {trap} --json {}", if is_evident { "" } else { &message }), b"")
            .succeeded();
        let found: Vec<Value> = printed.stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
        let is_ambiguous =
            |index: usize, key: &str| settings["ambiguous_records"][index.to_string()].to_string().contains(key);
        let sure = (0..records.len()).find(|&index| is_ambiguous(index, "record_boundary"));
        if sure.is_none() && found.len() != records.len() {
            wrong.push(format!("{trap} has {} records, not {}", records.len(), found.len()));
            continue;
        }
        for (index, (found, record)) in found.iter().zip(records).enumerate().take(sure.unwrap_or(usize::MAX)) {
            let cause = serde_json::json!({"class": settings["root_cause_classes"][index], "message": settings["root_cause_messages"][index]});
            let has_exact_cause = record["stack_lines"].is_array()
                && !is_ambiguous(index, "stack_lines")
                && !cause.to_string().contains("padded");
            let keys = ["element_trace", "message", "stack_lines", "arguments"]
                .into_iter()
                .filter(|key| !is_ambiguous(index, key));
            let pairs = keys.map(|key| (key, &record[key])).chain(has_exact_cause.then_some(("root_cause", &cause)));
            wrong.extend(
                pairs
                    .filter(|(key, value)| found[key] != **value)
                    .map(|(key, value)| format!("{trap} {index} {key}: {} for {value}", found[key])),
            );
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n"));
}
