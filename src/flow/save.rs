//! From a [`Document`] to text. Each node has a line of its own, which keeps diffs small and stack traces exact.

use serde_json::{Map, Value, json};

use super::{Declared, Document, NodeEntry, VERSION};

impl Document {
    pub fn to_text(&self) -> String {
        let nodes = self.nodes.iter().map(|node| inline(&node_value(node)));
        let positions =
            self.positions.iter().map(|(id, [x, y])| format!("{}: [{}, {}]", json!(id), x.round(), y.round()));
        let mut parts = self.head();
        parts.push(block("nodes", "[]", nodes));
        parts.extend((!self.positions.is_empty()).then(|| block("positions", "{}", positions)));
        let breakpoints = self.breakpoints.iter().map(|breakpoint| inline(&json!(breakpoint)));
        parts.extend((!self.breakpoints.is_empty()).then(|| block("breakpoints", "[]", breakpoints)));
        parts.extend(self.unknown.iter().map(|(key, value)| member(key, value)));
        format!("{{\n  {}\n}}\n", parts.join(",\n  "))
    }

    /// Gives each node the line that [`Self::to_text`] puts it on.
    pub fn renumber(&mut self) {
        let first = 3 + self.head().iter().map(|part| part.lines().count()).sum::<usize>();
        for (node, line) in self.nodes.iter_mut().zip(first..) {
            node.declared = Declared::Line(line);
        }
    }

    fn head(&self) -> Vec<String> {
        let mut parts = vec![member("version", &json!(VERSION))];
        parts.extend((!self.parameters.is_empty()).then(|| member("parameters", &json!(self.parameters))));
        let properties = self.properties.iter().map(|(key, value)| member(key, &json!(value)));
        parts.extend((!self.properties.is_empty()).then(|| block("properties", "{}", properties)));
        parts.extend(self.trap.as_ref().map(|trap| member("trap", trap)));
        parts
    }
}

fn node_value(node: &NodeEntry) -> Value {
    let mut object = Map::from_iter([("id".to_owned(), json!(node.id)), ("kind".to_owned(), json!(node.kind))]);
    match node.from.as_slice() {
        [] => {}
        [wire] => drop(object.insert("from".into(), json!(wire))),
        wires => drop(object.insert("from".into(), json!(wires))),
    }
    object.extend(node.settings.clone());
    object.extend(node.trap.clone().map(|trap| ("trap".into(), trap)));
    Value::Object(object)
}

fn block(key: &str, brackets: &str, lines: impl Iterator<Item = String>) -> String {
    let (open, close) = brackets.split_at(1);
    let lines: Vec<String> = lines.map(|line| format!("\n    {line}")).collect();
    format!("\"{key}\": {open}{}\n  {close}", lines.join(","))
}

fn member(key: &str, value: &Value) -> String {
    format!("{}: {}", json!(key), inline(value))
}

fn inline(value: &Value) -> String {
    match value {
        Value::Array(items) => format!("[{}]", items.iter().map(inline).collect::<Vec<_>>().join(", ")),
        Value::Object(members) => {
            format!("{{{}}}", members.iter().map(|(key, value)| member(key, value)).collect::<Vec<_>>().join(", "))
        }
        _ => value.to_string(),
    }
}
