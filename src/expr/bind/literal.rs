//! Constants and type names.

use sqlparser::ast;

use crate::{
    error::Result,
    expr::{from_text, syntax_error, tree::Tree, type_error},
    tuple::{MAX_PRECISION, Type, Value},
};

pub fn value(value: &ast::Value) -> Result<Tree> {
    Ok(Tree::literal(&match value {
        ast::Value::Number(digits, _) => return number(&digits.replace('_', "")),
        ast::Value::SingleQuotedString(text) | ast::Value::EscapedStringLiteral(text) => Value::Text(text.clone()),
        ast::Value::Boolean(truth) => Value::Bool(*truth),
        ast::Value::Null => Value::Null,
        other => return syntax_error(format!("`{other}` is not supported; write text in single quotes")),
    }))
}

/// `7` is an int, `7.5` an exact decimal, and `7e1` a float.
pub fn number(text: &str) -> Result<Tree> {
    if let Ok(whole) = text.parse() {
        return Ok(Tree::literal(&Value::Int(whole)));
    }
    let precision = text.bytes().filter(u8::is_ascii_digit).count();
    if !text.contains(['e', 'E']) && precision <= MAX_PRECISION.into() {
        let (precision, scale) =
            (precision as u8, text.split_once('.').map_or(0, |(_, decimals)| decimals.len() as u8));
        if let Ok(digits) = from_text::exact(text, precision, scale) {
            return Ok(Tree { ty: Type::Decimal(precision, scale), ..Tree::literal(&Value::Decimal(digits, scale)) });
        }
    }
    from_text::float(text)
        .map(|number| Tree::literal(&Value::Float(number)))
        .or_else(|failure| syntax_error(failure.to_string()))
}

/// Our types by their own names or SQL's.
pub fn type_named(data_type: &ast::DataType) -> Result<Type> {
    let name = data_type.to_string().to_lowercase().replace("numeric", "decimal");
    match name.split('(').next().unwrap_or_default() {
        "varchar" | "string" | "char" => Ok(Type::Text),
        "integer" | "bigint" | "smallint" | "tinyint" | "int4" | "int8" | "int64" | "long" => Ok(Type::Int),
        "double" | "double precision" | "real" | "float4" | "float8" => Ok(Type::Float),
        "boolean" => Ok(Type::Bool),
        "datetime" | "timestamptz" | "timestamp with time zone" => Ok(Type::Timestamp),
        _ if name == "decimal" => Ok(Type::Decimal(18, 3)),
        _ => name.parse().map_err(type_error),
    }
}
