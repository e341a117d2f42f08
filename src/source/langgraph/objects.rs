//! Turns serialised and printed objects into the plain data that they stand for.

use serde_json::json;

use super::{messages, secrets};
use crate::value::literal::{self, Call};
use crate::value::{Map, Value};

const OVERWRITE: &str = "__overwrite__";

/// An object of a named class, as Python prints it.
pub fn build(call: Call) -> Value {
    build_from(None, call)
}

/// An object of a named class, from the Python package that its serialised form names, if any.
pub fn build_from(package: Option<&str>, mut call: Call) -> Value {
    if secrets::is_secret(&call, package) {
        call.class = "SecretStr".into();
    }
    match (call.class.as_str(), call.arguments.as_mut_slice()) {
        ("Overwrite", [value]) => json!({ OVERWRITE: value }),
        ("Overwrite", []) => json!({ OVERWRITE: call.keywords.get("value") }),
        ("Send", [node, args, ..]) => json!({ "node": node, "args": args }),
        ("set" | "frozenset" | "Set", [Value::Array(items)]) => {
            // A set is stored in no fixed order.
            items.sort_by_cached_key(Value::to_string);
            call.plain()
        }
        ("Map", [Value::Array(pairs)]) => {
            Value::Object(pairs.iter().map(|pair| (key(&pair[0]), pair[1].clone())).collect())
        }
        ("Uint8Array", [Value::Array(numbers)]) => {
            bytes(&numbers.iter().filter_map(|number| u8::try_from(number.as_u64()?).ok()).collect::<Vec<_>>())
        }
        ("UUID", [Value::String(hex)]) if hex.len() == 32 => dashed(hex).into(),
        ("PosixPath" | "WindowsPath" | "Path", parts) => {
            // As its own system writes it, whichever this one is. A root such as `/` ends in the separator already.
            let separator = if call.class == "WindowsPath" { "\\" } else { "/" };
            let join = |path: String, part: String| {
                if path.is_empty() || path.ends_with(separator) { path + &part } else { path + separator + &part }
            };
            parts.iter().map(key).fold(String::new(), join).into()
        }
        (class, []) if call.keywords.contains_key("content") && messages::role_of_class(class).is_some() => {
            messages::from_envelope(messages::role_of_class(class), call.keywords)
        }
        _ => call.plain(),
    }
}

/// An object that has no class, but may be the JSON form of one.
pub fn from_members(mut members: Map) -> Value {
    let kind = members.get("type").and_then(Value::as_str);
    if kind == Some(OVERWRITE) && members.contains_key("value") {
        return json!({ OVERWRITE: members.get("value") });
    }
    if kind == Some("undefined") && members.contains_key("lc") {
        return Value::Null;
    }
    if kind.is_some() && members.contains_key("content") && members.contains_key("additional_kwargs") {
        return messages::from_envelope(None, members);
    }
    let class = members.get("id").and_then(|path| path.as_array()?.last()?.as_str());
    let Some(class) = class.filter(|_| kind == Some("constructor") && members.contains_key("lc")) else {
        return Value::Object(members);
    };
    let class = class.to_owned();
    let package = members["id"].get(1).and(members["id"][0].as_str()).map(str::to_owned);
    let arguments = if let Some(Value::Array(arguments)) = members.remove("args") { arguments } else { Vec::new() };
    let keywords = match members.remove("kwargs") {
        // Python's JSON form of a message has been read already, on the way up.
        Some(Value::Object(message)) if message.contains_key("role") && message.contains_key("content") => {
            return message.into();
        }
        Some(Value::Object(keywords)) => keywords,
        _ => Map::new(),
    };
    build_from(package.as_deref(), Call { class, arguments, keywords })
}

/// Applies [`from_members`] throughout a value, and `text` to each string.
pub fn tidy(value: Value, text: fn(&str) -> Option<Value>) -> Value {
    match value {
        Value::Array(items) => items.into_iter().map(|item| tidy(item, text)).collect(),
        Value::Object(members) => {
            from_members(members.into_iter().map(|(key, value)| (key, tidy(value, text))).collect())
        }
        Value::String(string) => text(&string).unwrap_or(Value::String(string)),
        other => other,
    }
}

/// Recovers an object that `json.dumps(default=str)` turned into text.
pub fn from_printed(text: &str) -> Option<Value> {
    if text.starts_with("Overwrite(value=") || text.starts_with("Interrupt(value=") {
        return literal::parse_leading(text, build).ok().map(|(value, _)| value);
    }
    if !text.starts_with("content=") {
        return None;
    }
    let members = literal::parse_keywords(text, build)?;
    let is_message = members.contains_key("additional_kwargs") || members.contains_key("tool_call_id");
    is_message.then(|| messages::from_envelope(None, members))
}

/// The value that a write puts in place of the field's, past its reducer.
pub fn overwrite(write: &Value) -> Option<&Value> {
    write.as_object().filter(|members| members.len() == 1)?.get(OVERWRITE)
}

pub fn key(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), str::to_owned)
}

pub fn bytes(data: &[u8]) -> Value {
    format!("b'{}'", data.escape_ascii()).into()
}

/// Names data that is not decoded. The mark tells one such value from another.
pub fn opaque(what: &str, data: &[u8]) -> Value {
    let mark = xxhash_rust::xxh3::xxh3_64(data) >> 40;
    format!("<{what}, {}, #{mark:06x}>", crate::text::counted(data.len(), "byte")).into()
}

pub fn is_opaque(value: &Value) -> bool {
    value.as_str().is_some_and(|text| text.starts_with('<') && text.ends_with('>') && text.contains(", #"))
}

/// The first 32 hex digits, grouped like a UUID.
pub fn dashed(hex: &str) -> String {
    [0..8, 8..12, 12..16, 16..20, 20..32].map(|digits| hex.get(digits).unwrap_or_default()).join("-")
}
