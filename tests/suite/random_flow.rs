//! Small random flows over small random inputs. Every wire has an int `n` and a text `k`, so any node fits anywhere.

use proptest::prelude::*;

use crate::common::Folder;

/// Settings for a node with one input, and whether it has a `rejected` port.
const MIDDLES: &[(&str, bool)] = &[
    (r#""kind": "filter", "where": "n % 3 <> 0""#, true),
    (r#""kind": "filter", "where": "k = 'a' OR 12 // n > 2""#, true),
    (r#""kind": "compute", "set": {"n": "CASE WHEN k = 'b' THEN 60 // (n - 4) ELSE n + 1 END"}"#, false),
    (r#""kind": "compute", "set": {"k": "upper(k) || try_cast(k AS int)"}"#, false),
    (r#""kind": "regex", "field": "k", "pattern": "^(?<k>[a-z])", "otherwise": "reject""#, true),
    (r#""kind": "select", "keep": ["n", "k"]"#, false),
    (r#""kind": "aggregate", "by": "k", "set": {"n": "sum(n) // (count(*) - 2)"}"#, false),
    (r#""kind": "aggregate", "by": "n", "set": {"k": "last(k) || sum(n / 7)"}"#, false),
    (r#""kind": "aggregate", "by": "k", "set": {"n": "quantile_disc(n, 0.4) + count(DISTINCT n)"}"#, false),
    (r#""kind": "sort", "by": ["k desc", "n"]"#, false),
    (r#""kind": "sort", "by": "n", "limit": 5"#, false),
    (r#""kind": "distinct", "by": "n""#, true),
    (r#""kind": "limit", "count": 9, "skip": 2"#, false),
    (r#""kind": "sample", "fraction": 0.6"#, false),
    (r#""kind": "assert", "that": "n <> 3""#, false),
    (r#""kind": "explode", "field": "k", "separator": "o""#, false),
    (
        r#""kind": "sequence", "by": "k", "row_number": "i", "lag": {"k": "k || n"}, "running_sum": {"n": "8 // n"}"#,
        false,
    ),
    (
        r#""kind": "script", "code": "for i in 0..row.n % 3 { emit(row); } if row.n == 5 { throw 5; } if row.n == 1 { warn(1); }""#,
        false,
    ),
];

/// The same for nodes that give changes. They come last, since not every node can follow one.
const CHANGING: [&str; 2] = [
    r#""kind": "window", "key": "k", "keep": 2"#,
    r#""kind": "aggregate", "by": "k", "running": true, "set": {"n": "sum(n) // (count(*) - 2)"}"#,
];

/// The same for a node with two inputs.
const JUNCTIONS: &[(&str, bool)] = &[
    (r#""kind": "union""#, false),
    (r#""kind": "join", "on": "n""#, true),
    (r#""kind": "join", "on": ["n", "k"], "how": "full""#, false),
    (r#""kind": "join", "on": "n", "how": "anti""#, true),
];

#[derive(Clone, Debug)]
pub struct RandomFlow {
    pub nodes: Vec<String>,
    pub lines: Vec<String>,
    pub has_trap: bool,
}

pub fn flows() -> impl Strategy<Value = RandomFlow> {
    let line = prop_oneof![8 => "(a|b|é|7|a long key that is not inline) [0-9]", 1 => "[a-c] (x|-)", 1 => "[a-c]{0,3}"];
    let middles =
        prop::collection::vec((0..MIDDLES.len() + 2 * JUNCTIONS.len(), any::<[prop::sample::Index; 2]>()), 0..6);
    (middles, prop::collection::vec(line, 0..40), prop::bool::weighted(0.85)).prop_map(|(middles, lines, has_trap)| {
        let mut nodes = vec![
            r#"{"id": "log", "kind": "read_lines", "path": "a.log"}"#.to_owned(),
            r#"{"id": "parse", "kind": "regex", "from": "log", "field": "line", "pattern": "^(?<k>.+) (?<n>\\S+)$"}"#
                .into(),
            r#"{"id": "m", "kind": "convert", "from": "parse", "types": {"n": "int"}, "null": "-"}"#.into(),
            r#"{"id": "typed", "kind": "read_rows", "rows": "n,k\n1,a\nx,b\n2,\"b\nb\"\n,7\n2,c", "types": {"n": "int"}}"#.into(),
        ];
        let mut wires = ["typed", "m", "m"].map(String::from).to_vec();
        for (index, (choice, from)) in middles.into_iter().enumerate() {
            let (settings, rejects) = MIDDLES.get(choice).copied().unwrap_or(JUNCTIONS[choice % JUNCTIONS.len()]);
            let inputs: Vec<&String> = from.iter().take(if choice < MIDDLES.len() { 1 } else { 2 }).map(|from| from.get(&wires)).collect();
            nodes.push(format!(r#"{{"id": "m{index}", "from": {inputs:?}, {settings}}}"#));
            wires.push(format!("m{index}"));
            wires.extend(rejects.then(|| format!("m{index}.rejected")));
        }
        for (index, settings) in CHANGING.iter().enumerate().filter(|(index, _)| lines.len() >> index & 1 == 1) {
            nodes.push(format!(r#"{{"id": "c{index}", "from": "{}", {settings}}}"#, wires[wires.len() - 1]));
            wires.push(format!("c{index}"));
        }
        for (index, wire) in wires.iter().enumerate().rev().take(3) {
            let kind = ["write_csv", "write_json"][index % 2];
            nodes.push(format!(r#"{{"id": "w{index}", "kind": "{kind}", "from": "{wire}", "path": "out/{index}"}}"#));
        }
        RandomFlow { nodes, lines, has_trap }
    })
}

impl RandomFlow {
    pub fn folder(&self) -> Folder {
        let trap =
            r#""trap": {"path": "out/t.trap"}, "properties": {"cascading.trap.throwable.stacktrace.record": "true"},"#;
        let folder = Folder::new();
        folder
            .flow(if self.has_trap { trap } else { "" }, &self.nodes.join("\n"))
            .write("a.log", self.lines.join("\n"));
        folder
    }
}
