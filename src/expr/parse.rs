use sqlparser::{
    ast::Expr,
    dialect::DuckDbDialect,
    keywords::Keyword,
    parser::{Parser, ParserError},
    tokenizer::{Token, Tokenizer},
};

use super::syntax_error;
use crate::{error::Result, tuple::Value};

/// Keeps the tree shallow enough to walk by recursion. Lists of values do not count towards it.
const MAX_TERMS: usize = 2000;

/// Words that SQL would take as the start of something else, but that are ordinary names for a field.
const PLAIN_WORDS: [Keyword; 10] = [
    Keyword::USER,
    Keyword::CURRENT_USER,
    Keyword::SESSION_USER,
    Keyword::INSERT,
    Keyword::UPDATE,
    Keyword::DELETE,
    Keyword::KEY,
    Keyword::TEXT,
    Keyword::BYTES,
    Keyword::STRING,
];

pub fn check_syntax(text: &str) -> Result<()> {
    parse(text).map(drop)
}

/// A field's name as an expression, in quotes only if it needs them.
pub fn identifier(name: &str) -> String {
    match parse(name) {
        Ok(Expr::Identifier(ident)) if ident.value == name && ident.quote_style.is_none() => name.to_owned(),
        _ => format!("\"{}\"", name.replace('"', "\"\"")),
    }
}

/// A value as an expression.
pub fn literal(value: &Value) -> String {
    let quoted = || format!("'{}'", value.to_string().replace('\'', "''"));
    match value {
        Value::Null => "NULL".into(),
        Value::Float(number) if !number.is_finite() => format!("CAST({} AS float)", quoted()),
        Value::Int(_) | Value::Float(_) | Value::Decimal(..) | Value::Bool(_) => value.to_string(),
        Value::Text(_) | Value::Json(_) => quoted(),
        Value::Date(_) | Value::Timestamp(_) | Value::Interval(_) => {
            format!("{} {}", value.ty().to_string().to_uppercase(), quoted())
        }
    }
}

pub(super) fn parse(text: &str) -> Result<Expr> {
    if text.trim().is_empty() {
        return syntax_error("the expression is empty");
    }
    let dialect = DuckDbDialect {};
    let mut tokens = match Tokenizer::new(&dialect, text).tokenize_with_location() {
        Ok(tokens) => tokens,
        Err(error) => return syntax_error(reworded(&error.to_string())),
    };
    let mut terms = 0;
    let mut after_cast = false;
    for token in &mut tokens {
        match &mut token.token {
            Token::Whitespace(_) | Token::Comma | Token::Number(..) | Token::SingleQuotedString(_) => continue,
            Token::Word(word) if !after_cast && PLAIN_WORDS.contains(&word.keyword) => {
                word.keyword = Keyword::NoKeyword
            }
            // In a call, DuckDB's dialect would take `a = 1` for a named argument.
            Token::Eq => token.token = Token::DoubleEq,
            // And `a -> 'b'` for a lambda. This operator binds alike.
            Token::Arrow => token.token = Token::HashArrow,
            _ => {}
        }
        after_cast = matches!(
            &token.token,
            Token::DoubleColon | Token::Word(sqlparser::tokenizer::Word { keyword: Keyword::AS, .. })
        );
        terms += 1;
    }
    if terms > MAX_TERMS {
        return syntax_error(format!("the expression has more than {MAX_TERMS} names and operators; split it in two"));
    }
    let mut parser = Parser::new(&dialect).with_tokens_with_locations(tokens);
    let expr = match parser.parse_expr() {
        Ok(expr) => expr,
        Err(ParserError::RecursionLimitExceeded) => return syntax_error("the expression is nested too deeply"),
        Err(ParserError::ParserError(why) | ParserError::TokenizerError(why)) => return syntax_error(reworded(&why)),
    };
    let next = parser.peek_token();
    if next.token != Token::EOF {
        return syntax_error(format!("unexpected `{}` at column {}", next.token, next.span.start.column));
    }
    Ok(expr)
}

fn reworded(message: &str) -> String {
    message
        .replace("Expected: ", "expected ")
        .replace("found: EOF", "found the end")
        .replace("found: ==", "found =")
        .replace("found: ", "found ")
        .replace("at Line: 1, Column: ", "at column ")
}
