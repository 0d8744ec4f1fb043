//! The manual's reference tables come from the code. `TRAPLINE_WRITE_MANUAL=1 cargo test manual` rewrites them.

use serde_json::{Map, Value};
use trapline::{
    debug::Command,
    error::Code,
    expr::{aggregate, function},
    node::{Category, Kind, Registry, settings},
};

const START: &str = "<!-- generated from the code -->\n";
const END: &str = "<!-- end of generated text -->\n";

fn table<const N: usize>(heading: [&str; N], rows: impl Iterator<Item = [String; N]>) -> String {
    let line = |cells: [String; N]| format!("| {} |\n", cells.map(|cell| cell.replace('|', "\\|")).join(" | "));
    format!("{}|{}\n{}", line(heading.map(String::from)), "---|".repeat(N), rows.map(line).collect::<String>())
}

fn entry(kind: &Kind) -> String {
    let example: Map<String, Value> = serde_json::from_str(kind.info.example).unwrap();
    assert_eq!(settings::check(kind.settings(), &example), [], "the example of {}", kind.info.name);
    let row = |setting: &settings::Setting| {
        let default = match &setting.default {
            _ if setting.required => "required".into(),
            Some(default) if *default != setting.control.blank() || default.is_string() => format!("`{default}`"),
            _ => String::new(),
        };
        [format!("`{}`", setting.key), setting.control.expects(), default, setting.help.clone()]
    };
    let settings = match kind.settings() {
        [] => String::new(),
        settings => table(["Setting", "Takes", "Default", "Meaning"], settings.iter().map(row)) + "\n",
    };
    format!("### `{}`\n\n{}\n\n{settings}```json\n{}\n```\n", kind.info.name, kind.info.about, kind.info.example)
}

fn nodes() -> String {
    let registry = Registry::default();
    let section = |category: Category| {
        let entries: Vec<String> = registry.kinds().filter(|kind| kind.info.category == category).map(entry).collect();
        format!("## {category:?}\n\n{}", entries.join("\n"))
    };
    Category::ALL.map(section).join("\n")
}

fn functions() -> String {
    let call = |usage: &str, aliases: &[&str]| {
        [usage].iter().chain(aliases).map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ")
    };
    let row = |it: &function::Function| {
        [call(it.usage, it.aliases), it.summary.into(), format!("`{}` is `{}`", it.example[0], it.example[1])]
    };
    let families = function::FAMILIES.map(|(family, functions)| {
        format!("## {family}\n\n{}\n", table(["Function", "Gives", "Example"], functions.iter().map(row)))
    });
    let aggregates = aggregate::FUNCTIONS.iter().map(|it| [call(it.usage, it.aliases), it.summary.into()]);
    format!("{}## Aggregates\n\n{}", families.concat(), table(["Function", "Gives"], aggregates))
}

fn errors() -> String {
    let row = |code: &Code| {
        let source = serde_json::json!(code.source()).as_str().unwrap().replace('_', " ");
        let status = format!("{}{}", code.exit_status(), if code.is_retriable() { ", retry" } else { "" });
        [code.number().to_string(), status, source, code.meaning().into()]
    };
    table(["Code", "Exit status", "Source", "Meaning"], Code::ALL.iter().map(row))
}

fn commands() -> String {
    table(["Command", "Does"], Command::HELP.iter().map(|(form, does)| [format!("`{form}`"), (*does).into()]))
}

#[test]
fn the_manual_matches_the_code() {
    for (page, generated) in
        [("nodes", nodes()), ("expressions", functions()), ("errors", errors()), ("debugger", commands())]
    {
        let path = format!("{}/docs/{page}.md", env!("CARGO_MANIFEST_DIR"));
        let text = std::fs::read_to_string(&path).unwrap();
        let (before, after) = (text.split_once(START).unwrap().0, text.split_once(END).unwrap().1);
        let wanted = format!("{before}{START}\n{generated}\n{END}{after}");
        match std::env::var_os("TRAPLINE_WRITE_MANUAL") {
            Some(_) => std::fs::write(&path, wanted).unwrap(),
            None => assert!(text == wanted, "docs/{page}.md is out of date; see the top of this file"),
        }
    }
}

#[test]
fn its_links_lead_somewhere_and_its_flow_runs() {
    let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR"));
    let link = regex::Regex::new(r"\]\(([\w./]+)#?([\w-]*)\)").unwrap();
    for page in
        std::fs::read_dir(root.join("docs")).unwrap().map(|entry| entry.unwrap().path()).chain([root.join("README.md")])
    {
        for (whole, [file, heading]) in
            link.captures_iter(&std::fs::read_to_string(&page).unwrap()).map(|found| found.extract())
        {
            let text = std::fs::read(page.with_file_name(file))
                .map(|bytes| String::from_utf8_lossy(&bytes).to_lowercase().replace(' ', "-").replace('`', ""));
            assert!(
                text.is_ok_and(|text| heading.is_empty() || text.contains(&format!("#-{heading}\n"))),
                "{whole} in {}",
                page.display()
            );
        }
    }
    let flow = include_str!("../../docs/flows.md").split("```").nth(1).unwrap().trim_start_matches("json");
    let folder = crate::common::Folder::new();
    folder.write(crate::common::FLOW, flow).write("orders-2026-03-01.csv", "total\n250\n3\n").run("").succeeded();
    assert_eq!(folder.read("out/2026-03-01.csv"), "total\n250.00\n");
}
