use std::{borrow::Cow, fmt, ops::Deref};

use indexmap::IndexMap;
use schemars::{JsonSchema, Schema, SchemaGenerator, json_schema};
use serde::{
    Deserialize, Deserializer, Serialize,
    de::{DeserializeOwned, Error as _},
};
use serde_json::Value;

use crate::tuple::Type;

macro_rules! schema {
    ($name:ident $(<$($parameter:ident),*>)?, |$generator:pat_param| $schema:tt) => {
        impl$(<$($parameter: JsonSchema),*>)? JsonSchema for $name$(<$($parameter),*>)? {
            fn schema_name() -> Cow<'static, str> {
                std::any::type_name::<Self>().into()
            }

            fn json_schema($generator: &mut SchemaGenerator) -> Schema {
                json_schema!($schema)
            }
        }
    };
}

macro_rules! texts {
    ($($(#[$doc:meta])* $name:ident,)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
        pub struct $name(pub String);

        impl Deref for $name {
            type Target = str;

            fn deref(&self) -> &str {
                &self.0
            }
        }

        impl AsRef<str> for $name {
            fn as_ref(&self) -> &str {
                &self.0
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.write_str(&self.0)
            }
        }

        schema!($name, |_| { "type": "string", "control": stringify!($name) });
    )*};
}

texts! {
    /// A field of the node's input.
    FieldRef,
    /// A name for a field that the node adds or replaces.
    NewField,
    /// An SQL expression.
    Expr,
    /// An expression that is true or false.
    Condition,
    /// An expression over a group's rows.
    Aggregation,
    /// A regular expression.
    Pattern,
    /// A Java date pattern, `iso8601`, `epoch_s` or `epoch_ms`.
    TimePattern,
    /// A time zone.
    ZoneName,
    /// A file, folder or glob to read.
    InPath,
    /// A file to write.
    OutPath,
    /// Several lines of text, such as a script.
    Lines,
    /// A field to sort by, with ` desc` after it for descending order.
    SortKey,
    /// A field that two inputs have, or `first = second` where they name it differently.
    JoinKey,
    /// A text encoding, by any label that browsers know.
    EncodingName,
}

impl EncodingName {
    pub fn encoding(&self) -> Option<crate::format::Encoding> {
        encoding_rs::Encoding::for_label_no_replacement(self.as_bytes())
    }
}

/// A field's type.
#[derive(Clone, Copy, Debug)]
pub struct TypeName(pub Type);

impl<'de> Deserialize<'de> for TypeName {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        String::deserialize(deserializer)?.parse().map(Self).map_err(D::Error::custom)
    }
}

schema!(TypeName, |_| { "type": "string", "control": "TypeName" });

/// A number, or words such as `5 minutes`.
#[derive(Clone, Debug)]
pub struct Amount(pub String);

impl<'de> Deserialize<'de> for Amount {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Value::deserialize(deserializer).map(|value| Self(value.as_str().map_or_else(|| value.to_string(), Into::into)))
    }
}

schema!(Amount, |_| { "control": "Amount" });

/// One character that separates or wraps cells.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Mark(pub char);

impl Mark {
    pub fn parse(text: &str) -> Result<Self, String> {
        match *text.as_bytes() {
            [b'\\', b't'] | [b't', b'a', b'b'] => Ok(Self('\t')),
            [byte] if !b"\r\n".contains(&byte) => Ok(Self(byte.into())),
            _ => Err("expected one ASCII character, or `\\t` for a tab".into()),
        }
    }

    pub fn byte(self) -> u8 {
        self.0 as u8
    }
}

impl<'de> Deserialize<'de> for Mark {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::parse(&String::deserialize(deserializer)?).map_err(D::Error::custom)
    }
}

schema!(Mark, |_| { "type": "string", "control": "Mark" });

/// Values in order. A single one needs no brackets.
#[derive(Clone, Debug, Serialize)]
pub struct List<T>(pub Vec<T>);

impl<T> Default for List<T> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<T> Deref for List<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.0
    }
}

impl<T: AsRef<str>> List<T> {
    pub fn joined(&self) -> String {
        self.iter().map(AsRef::as_ref).collect::<Vec<_>>().join(", ")
    }
}

impl<'de, T: DeserializeOwned> Deserialize<'de> for List<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let values = match Value::deserialize(deserializer)? {
            Value::Array(values) => values,
            single => vec![single],
        };
        values.into_iter().map(serde_json::from_value).collect::<Result<_, _>>().map(Self).map_err(D::Error::custom)
    }
}

schema!(List<T>, |generator| { "type": "array", "control": "List", "items": generator.subschema_for::<T>() });

/// A JSON object, in the order written.
#[derive(Clone, Debug)]
pub struct Pairs<K, V>(pub Vec<(K, V)>);

impl<K, V> Default for Pairs<K, V> {
    fn default() -> Self {
        Self(Vec::new())
    }
}

impl<K, V> Deref for Pairs<K, V> {
    type Target = [(K, V)];

    fn deref(&self) -> &[(K, V)] {
        &self.0
    }
}

impl<K: AsRef<str>, V> Pairs<K, V> {
    pub fn joined_keys(&self) -> String {
        self.iter().map(|(key, _)| key.as_ref()).collect::<Vec<_>>().join(", ")
    }
}

impl<'de, K: Deserialize<'de> + std::hash::Hash + Eq, V: Deserialize<'de>> Deserialize<'de> for Pairs<K, V> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        IndexMap::<K, V>::deserialize(deserializer).map(|pairs| Self(pairs.into_iter().collect()))
    }
}

schema!(Pairs<K, V>, |generator| {
    "type": "object",
    "control": "Pairs",
    "propertyNames": generator.subschema_for::<K>(),
    "additionalProperties": generator.subschema_for::<V>()
});
