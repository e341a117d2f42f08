//! Printed objects: `Class(argument, keyword=value)`.

use super::unescaped;
use crate::value::{Map, Value};

pub struct Call {
    pub class: String,
    pub arguments: Vec<Value>,
    pub keywords: Map,
}

impl Call {
    /// The data without its class: a dataclass is an object, `deque([1])` a list, `UUID('…')` text.
    pub fn plain(mut self) -> Value {
        let class = self.class.rsplit('.').next().unwrap_or_default();
        match (class, self.arguments.as_slice()) {
            ("SecretStr" | "SecretBytes", _) => "**********".into(),
            ("set" | "frozenset", []) => Value::Array(Vec::new()),
            ("defaultdict", [_, _]) | ("deque" | "array", [_]) => self.arguments.pop().unwrap_or_default(),
            ("OrderedDict", [Value::Array(pairs)]) => {
                let key = |key: &Value| key.as_str().map_or_else(|| unescaped(key), String::from);
                Value::Object(pairs.iter().map(|pair| (key(&pair[0]), pair[1].clone())).collect())
            }
            ("date" | "datetime", _) => self.date().unwrap_or_else(|| self.printed()).into(),
            (_, []) => Value::Object(self.keywords),
            (_, [_]) if self.keywords.is_empty() && !class.ends_with("Error") => self.arguments.remove(0),
            _ => self.printed().into(),
        }
    }

    fn date(&self) -> Option<String> {
        let parts: Vec<u64> = self.arguments.iter().map(Value::as_u64).collect::<Option<_>>()?;
        let [year, month, day, time @ ..] = parts.as_slice() else { return None };
        let date = format!("{year:04}-{month:02}-{day:02}");
        let [hour, minute, finer @ ..] = time else { return Some(date) };
        let second = finer.first().unwrap_or(&0);
        let fraction = finer.get(1).map(|micros| format!(".{micros:06}")).unwrap_or_default();
        let zone = match self.keywords.get("tzinfo") {
            None => "",
            Some(zone) if zone.as_str()?.to_lowercase().ends_with("utc") => "+00:00",
            Some(_) => return None,
        };
        Some(format!("{date}T{hour:02}:{minute:02}:{second:02}{fraction}{zone}"))
    }

    fn printed(&self) -> String {
        let keywords = self.keywords.iter().map(|(name, value)| format!("{name}={}", unescaped(value)));
        let parts: Vec<String> = self.arguments.iter().map(unescaped).chain(keywords).collect();
        format!("{}({})", self.class, parts.join(", "))
    }
}
