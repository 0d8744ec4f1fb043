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
];

#[derive(Clone, Debug)]
pub struct RandomFlow {
    pub nodes: Vec<String>,
    pub lines: Vec<String>,
    pub has_trap: bool,
}

pub fn flows() -> impl Strategy<Value = RandomFlow> {
    let line = prop_oneof![8 => "(a|b|é|7|a long key that is not inline) [0-9]", 1 => "[a-c] (x|-)", 1 => "[a-c]{0,3}"];
    let middles = prop::collection::vec((0..MIDDLES.len(), any::<prop::sample::Index>()), 0..6);
    (middles, prop::collection::vec(line, 0..40), prop::bool::weighted(0.85)).prop_map(|(middles, lines, has_trap)| {
        let mut nodes = vec![
            r#"{"id": "log", "kind": "read_lines", "path": "a.log"}"#.to_owned(),
            r#"{"id": "parse", "kind": "regex", "from": "log", "field": "line", "pattern": "^(?<k>.+) (?<n>\\S+)$"}"#
                .into(),
            r#"{"id": "m", "kind": "convert", "from": "parse", "types": {"n": "int"}, "null": "-"}"#.into(),
        ];
        let mut wires = vec!["m".to_owned()];
        for (index, (choice, from)) in middles.into_iter().enumerate() {
            let (settings, rejects) = MIDDLES[choice];
            nodes.push(format!(r#"{{"id": "m{index}", "from": "{}", {settings}}}"#, from.get(&wires)));
            wires.push(format!("m{index}"));
            wires.extend(rejects.then(|| format!("m{index}.rejected")));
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
