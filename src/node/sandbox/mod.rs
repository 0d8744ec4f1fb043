//! Running a Rhai script on one record, with nothing to reach and only so much to spend.

mod values;

use std::cell::RefCell;

use rhai::{AST, Dynamic, Engine, EvalAltResult, Map, Scope};

use super::custom::{Collector, Function, Tuple};
use crate::error::{Code, Error, Failure, Result, words::grouped};

const MAX_OPERATIONS: u64 = 1_000_000;
const MAX_TEXT_BYTES: usize = 4 << 20;
const MAX_ELEMENTS: usize = 100_000;
const MAX_VARIABLES: usize = 200;
const MAX_CALL_DEPTH: usize = 32;
/// For all that one record emits and warns.
const MAX_EMITTED_BYTES: usize = 64 << 20;
const ROW: &str = "row";

/// What the running script has given so far.
#[derive(Default)]
struct Given {
    rows: Vec<Map>,
    warnings: Vec<String>,
    bytes: usize,
}

thread_local! {
    static GIVEN: RefCell<Given> = RefCell::default();
}

pub struct Sandbox {
    engine: Engine,
    script: AST,
}

impl Sandbox {
    pub fn compile(code: &str) -> Result<Self> {
        // Modules and the clock are left out of the build. What remains that could reach out or stall is replaced here.
        let mut engine = Engine::new();
        let no_sleep = || -> Result<(), Box<EvalAltResult>> { Err("A script cannot sleep".into()) };
        engine.register_fn("sleep", move |_: i64| no_sleep()).register_fn("sleep", move |_: f64| no_sleep());
        engine.disable_symbol("eval").on_print(warn).on_debug(|text, _, _| warn(text));
        engine
            .set_max_operations(MAX_OPERATIONS)
            .set_max_string_size(MAX_TEXT_BYTES)
            .set_max_array_size(MAX_ELEMENTS)
            .set_max_map_size(MAX_ELEMENTS);
        engine.set_max_variables(MAX_VARIABLES).set_max_call_levels(MAX_CALL_DEPTH).set_max_expr_depths(64, 64);
        engine.set_strict_variables(true).set_fail_on_invalid_map_property(true);
        engine.register_fn("warn", |text: Dynamic| warn(&text.to_string())).register_fn("emit", emit);
        let mut scope = Scope::new();
        scope.push(ROW, Map::new());
        let script = engine
            .compile_with_scope(&scope, code)
            .map_err(|error| Error::frontend(Code::Script, error.to_string()))?;
        Ok(Self { engine, script })
    }
}

fn warn(text: &str) {
    GIVEN.with_borrow_mut(|given| {
        given.bytes += text.len();
        given.warnings.extend((given.bytes <= MAX_EMITTED_BYTES).then(|| text.to_owned()));
    });
}

fn emit(row: Map) -> Result<(), Box<EvalAltResult>> {
    GIVEN.with_borrow_mut(|given| {
        given.bytes += row.values().map(values::weight).sum::<usize>();
        given.rows.push(row);
        let excess = || format!("The script emitted more than {} MB for one record", MAX_EMITTED_BYTES >> 20).into();
        if given.bytes > MAX_EMITTED_BYTES { Err(excess()) } else { Ok(()) }
    })
}

impl Function for Sandbox {
    fn operate(&self, input: Tuple, output: &mut Collector) -> Result<(), Failure> {
        let mut scope = Scope::new();
        scope.push_constant(
            ROW,
            input.entries().map(|(name, value)| (name.into(), values::to_script(value))).collect::<Map>(),
        );
        GIVEN.take();
        let outcome = self.engine.run_ast_with_scope(&mut scope, &self.script);
        let given = GIVEN.take();
        outcome.map_err(|error| explain(*error))?;
        given.warnings.into_iter().for_each(|text| output.warn(text));
        for row in given.rows {
            let values = row
                .iter()
                .map(|(name, value)| values::from_script(value.clone(), name, output.declared()))
                .collect::<Result<Vec<_>, _>>()?;
            output.add_entry(row.keys().map(|name| name.as_str()).zip(values));
        }
        Ok(())
    }
}

fn explain(mut error: EvalAltResult) -> Failure {
    let line = error.take_position().line().map(|line| format!("code:{line}"));
    let failure = match error {
        EvalAltResult::ErrorInFunctionCall(name, _, inner, _) => {
            return explain(*inner).in_frame(format!("call of {name}"), line);
        }
        EvalAltResult::ErrorRuntime(thrown, _) => Failure::new("Thrown", thrown.to_string()),
        EvalAltResult::ErrorTooManyOperations(_) => {
            Failure::new("ScriptLimit", format!("The script did not end within {} operations", grouped(MAX_OPERATIONS)))
        }
        EvalAltResult::ErrorDataTooLarge(..)
        | EvalAltResult::ErrorStackOverflow(_)
        | EvalAltResult::ErrorTooManyVariables(_) => {
            Failure::new("ScriptLimit", format!("The script went past a limit: {error}"))
        }
        EvalAltResult::ErrorAssignmentToConstant(..) | EvalAltResult::ErrorNonPureMethodCallOnConstant(..) => {
            Failure::new("ScriptError", format!("{error}. To change `row`, copy it first: `let out = row;`"))
        }
        other => Failure::new("ScriptError", other.to_string()),
    };
    failure.in_frame("script", line)
}
