use trapline::{
    expr::{Binder, Scope, function},
    tuple::{Batch, Faults, Schema, Type, Value, cell::collect_nullable},
};

/// The expression's value for each `n`, where `fails` stands for a failed row.
fn on_rows(text: &str, numbers: &[Option<i64>]) -> Result<String, String> {
    let schema: Schema =
        [("n", Type::Int), ("user", Type::Int), ("time", Type::Int), ("key", Type::Int)].into_iter().collect();
    let now = jiff::Timestamp::now().as_microsecond();
    let expression = Binder::new(Scope::Row(&schema), now).expression(text).map_err(|error| error.message)?;
    let batch = Batch::new(vec![collect_nullable(numbers.iter().copied()).into(); 4], numbers.len());
    let mut faults = Faults::default();
    let values = expression.evaluate(&batch, &mut faults);
    let has_failed = |row: usize| faults.failures.iter().any(|(failed, _)| *failed as usize == row);
    let shown =
        |row| if has_failed(row) { "fails".into() } else { Value::at(&values, expression.ty(), row).to_string() };
    Ok((0..numbers.len()).map(shown).collect::<Vec<_>>().join(" "))
}

pub fn value_of(text: &str) -> String {
    on_rows(text, &[None]).unwrap_or_else(|why| format!("refused: {why}"))
}

#[test]
fn every_documented_example_holds() {
    for [text, expected] in function::all().map(|function| function.example) {
        assert_eq!(value_of(text), expected, "{text}");
    }
}

#[test]
fn only_the_branch_that_a_row_takes_can_fail_it() {
    for (text, expected) in [
        ("6 // n", "fails 3 null"),
        ("CASE WHEN n = 0 THEN -1 ELSE 6 // n END", "-1 3 null"),
        ("CASE WHEN n = 2 THEN 1 // 0 WHEN 6 // (n - 2) < 0 THEN 5 END", "5 fails null"),
        ("n <> 0 AND 6 // n = 3", "false true null"),
        ("n = 0 OR 6 // n = 2", "true false null"),
        ("n > 0 AND false", "false false false"),
        ("n > 0 OR true", "true true true"),
        ("coalesce(n, 1 // 0)", "0 2 fails"),
        ("if(n = 0, 0, 4 % n)", "0 0 null"),
        ("try_cast(6 // n AS int)", "fails 3 null"),
        ("user + time + key", "0 6 null"),
        ("n IN (2, 7)", "false true null"),
        ("n NOT IN (2, NULL)", "null false null"),
    ] {
        assert_eq!(on_rows(text, &[Some(0), Some(2), None]).unwrap(), expected, "{text}");
    }
}

#[test]
fn e7_bad_arithmetic_and_conversions_fail_the_record() {
    for text in [
        "1 / 0",
        "1.5 % 0",
        "1e0 / 0",
        "9223372036854775807 + 1",
        "-9223372036854775808 // -1",
        "1e308 * 10",
        "CAST('2.5' AS int)",
        "CAST('1.000' AS int)",
        "CAST(1e19 AS int)",
        "CAST('1000' AS decimal(3,1))",
        "DATE '9999-12-31' + 1",
        "sqrt(-1)",
        "repeat('ab', 1000000000)",
    ] {
        assert_eq!(value_of(text), "fails", "{text}");
    }
}

#[test]
fn mistakes_are_refused_with_their_cause() {
    let deep = format!("1{}", " + n".repeat(300));
    let nested = format!("{}1{}", "(".repeat(500), ")".repeat(500));
    for (text, cause) in [
        ("n > 1 adn n", "unexpected `adn` at column 7"),
        ("n +", "found the end"),
        ("lenght('a')", "did you mean `length`?"),
        ("upper(n)", "`n` is int where text is needed"),
        ("left('a')", "write left(text, count)"),
        ("n = \"a\"", "text goes in single quotes"),
        ("n = 'a'", "\"a\" is not a valid int"),
        ("sum(n)", "use it in an aggregate node"),
        ("date_trunc('huor', now())", "did you mean `hour`?"),
        ("regexp_matches('a', '(')", "unclosed group"),
        (&deep, "deep"),
        (&nested, "nested too deeply"),
    ] {
        let text = text.to_owned();
        let refusal = std::thread::Builder::new()
            .stack_size(trapline::engine::STACK_BYTES)
            .spawn(move || value_of(&text))
            .unwrap()
            .join()
            .unwrap();
        assert!(refusal.starts_with("refused") && refusal.contains(cause), "{refusal}");
    }
}

#[test]
fn results_are_those_of_duckdb() {
    for (text, expected) in include_str!("duckdb.tsv").lines().filter_map(|line| line.split_once('\t')) {
        assert_eq!(value_of(&format!("CAST(({text}) AS text)")), expected, "{text}");
    }
}
