//! Answers from other systems. They need `TRAPLINE_CORPUS` to name the folder that holds them.

use std::{fs, path::PathBuf};

use trapline::time::{TimeFormat, Zone};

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
