use super::{Arguments, Function, text::written};
use crate::{
    error::{Failure, Result},
    expr::{
        cast::{cast, to_json},
        tree::Tree,
        type_error,
    },
    tuple::{
        Type::{Bool, Int, Json, Text},
        Value,
        json::{self, elements, member, unquoted},
    },
};

pub const FUNCTIONS: &[Function] = &[
    Function::new(
        "json_extract(json, path)",
        "The JSON at a key, an index, a path such as `$.a[0].b` or a pointer such as `/a/0`; also `json -> path`",
        [r#"json_extract('{"a":["x"]}', '$.a[0]')"#, r#""x""#],
        extract,
    ),
    Function::new(
        "json_extract_string(json, path)",
        "The same as plain text; also `json ->> path`",
        [r#"json_extract_string('{"a":"x"}', 'a')"#, "x"],
        |args| {
            let (document, path) = located(args)?;
            Ok(Tree::call(Text, vec![document], move |call| {
                call.map(|document: &str| follow(document, &path).map_or(Ok(None), unquoted))
            }))
        },
    ),
    Function::new(
        "json_exists(json, path)",
        "Whether there is anything at the path",
        [r#"json_exists('{"a":null}', 'a')"#, "true"],
        |args| {
            let (document, path) = located(args)?;
            Ok(Tree::call(Bool, vec![document], move |call| {
                call.map(|document: &str| follow(document, &path).is_some())
            }))
        },
    ),
    Function::new("json_valid(text)", "Whether the text is JSON", ["json_valid('{a}')", "false"], |args| {
        args.call(&[Text], Bool, |call| call.map(|text: &str| json::validate(text).is_ok()))
    }),
    Function::new(
        "json_array_length(json[, path])",
        "The number of elements; 0 unless it is an array",
        ["json_array_length('[1,2]')", "2"],
        |args| {
            let length = |value: &str| elements(value).map_or(0, |elements| elements.len() as i64);
            Ok(Tree::call(Int, vec![extract(whole_by_default(args))?], move |call| call.map(length)))
        },
    ),
    Function::new(
        "json_keys(json[, path])",
        "An object's keys, as a JSON array",
        [r#"json_keys('{"a":1,"b":2}')"#, r#"["a","b"]"#],
        |args| {
            Ok(Tree::call(Json, vec![extract(whole_by_default(args))?], |call| {
                call.map(|value: &str| {
                    let mut keys = Vec::with_capacity(value.len());
                    keys.push(b'[');
                    // Anything but an object has no keys.
                    let _: Result<(), Failure> = json::for_each_member(value, |key, _| {
                        json::write_string(&key, &mut keys);
                        keys.push(b',');
                    });
                    keys.pop_if(|last| *last == b',');
                    keys.push(b']');
                    String::from_utf8(keys).ok()
                })
            }))
        },
    ),
    Function::new(
        "json_type(json[, path])",
        "OBJECT, ARRAY, VARCHAR, UBIGINT, BIGINT, DOUBLE, BOOLEAN or NULL",
        ["json_type('[1]')", "ARRAY"],
        |args| Ok(Tree::call(Text, vec![extract(whole_by_default(args))?], |call| call.map(type_name))),
    ),
    Function::new("to_json(value)", "The value as JSON", ["to_json('a')", r#""a""#], |mut args| {
        args.count(1).map(|()| to_json(args.trees.remove(0)))
    }),
    Function::new(
        "json_object(key, value, …)",
        "An object of those members",
        ["json_object('a', 1, 'b', NULL)", r#"{"a":1,"b":null}"#],
        |args| {
            if args.trees.len() % 2 == 1 {
                return Err(args.misused());
            }
            let as_member =
                |(index, tree)| if index % 2 == 0 { cast(tree, Text).map(to_json) } else { Ok(to_json(tree)) };
            Ok(Tree::call(Json, args.trees.into_iter().enumerate().map(as_member).collect::<Result<_>>()?, |call| {
                let parts = call.all::<&str>();
                written(call.len, |row, out| {
                    out.push('{');
                    for (index, pair) in parts.chunks(2).enumerate() {
                        out.extend([
                            if index == 0 { "" } else { "," },
                            pair[0](row)?,
                            ":",
                            pair[1](row).unwrap_or("null"),
                        ]);
                    }
                    out.push('}');
                    Some(())
                })
            }))
        },
    ),
];

enum Step {
    Key(String),
    /// Negative counts from the end.
    Index(i64),
    /// A pointer's step, which is whichever fits.
    Either(String),
}

fn whole_by_default(args: Arguments) -> Arguments {
    args.or(1, Value::Text("$".into()))
}

fn extract(args: Arguments) -> Result<Tree> {
    let (document, path) = located(args)?;
    if path.is_empty() {
        return Ok(document);
    }
    Ok(Tree::call(Json, vec![document], move |call| call.map(|document: &str| follow(document, &path))))
}

fn located(mut args: Arguments) -> Result<(Tree, Vec<Step>)> {
    args.count(2)?;
    let path = match args.constant(1, if args.ty(1) == Int { Int } else { Text })? {
        Value::Int(index) => vec![Step::Index(index)],
        path => {
            let path = path.to_string();
            steps(&path).ok_or_else(|| type_error(format!("`{path}` is not a JSON path such as $.a[0].b")))?
        }
    };
    Ok((cast(args.typed(&[Text])?.remove(0), Json)?, path))
}

fn steps(path: &str) -> Option<Vec<Step>> {
    if let Some(pointer) = path.strip_prefix('/') {
        return Some(pointer.split('/').map(|step| Step::Either(step.replace("~1", "/").replace("~0", "~"))).collect());
    }
    let Some(mut rest) = path.strip_prefix('$') else { return Some(vec![Step::Key(path.to_owned())]) };
    let mut steps = Vec::new();
    while !rest.is_empty() {
        let (step, after) = if let Some(inside) = rest.strip_prefix('[') {
            let (index, after) = inside.split_once(']')?;
            (Step::Index(index.trim_start_matches('#').parse().ok()?), after)
        } else if let Some(inside) = rest.strip_prefix(".\"") {
            inside.split_once('"').map(|(key, after)| (Step::Key(key.to_owned()), after))?
        } else {
            let name = rest.strip_prefix('.')?;
            let (key, after) = name.split_at(name.find(['.', '[']).unwrap_or(name.len()));
            (Step::Key(Some(key).filter(|key| !matches!(*key, "" | "*"))?.to_owned()), after)
        };
        steps.push(step);
        rest = after;
    }
    Some(steps)
}

fn follow<'a>(document: &'a str, path: &[Step]) -> Option<&'a str> {
    let element = |array: &'a str, index: i64| {
        let elements = elements(array)?;
        elements.get(usize::try_from(if index < 0 { elements.len() as i64 + index } else { index }).ok()?).copied()
    };
    path.iter().try_fold(document, |value, step| match step {
        Step::Key(key) => member(value, key),
        Step::Index(index) => element(value, *index),
        Step::Either(step) => member(value, step).or_else(|| element(value, step.parse::<u32>().ok()?.into())),
    })
}

fn type_name(value: &str) -> &'static str {
    match value.as_bytes().first() {
        Some(b'{') => "OBJECT",
        Some(b'[') => "ARRAY",
        Some(b'"') => "VARCHAR",
        Some(b't' | b'f') => "BOOLEAN",
        Some(b'n') => "NULL",
        _ if value.parse::<u64>().is_ok() => "UBIGINT",
        _ if value.parse::<i64>().is_ok() => "BIGINT",
        _ => "DOUBLE",
    }
}
