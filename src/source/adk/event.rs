//! One ADK event, whichever way its keys are spelt.

use serde_json::json;

use crate::record::Body;
use crate::value::{Map, Value};

/// Stands for what ADK's sign-in flow passes around: client secrets and tokens.
const HIDDEN: &str = "<credentials hidden>";

pub struct Event {
    pub writer: Option<String>,
    pub invocation: String,
    pub branch: String,
    pub ts: Option<Value>,
    pub delta: Map,
    /// A piece of a streamed answer, which ADK does not apply.
    pub partial: bool,
    pub rewind: bool,
    /// It was moved from where an export had it.
    pub moved: bool,
    /// What was said, and the tools that were called or answered.
    parts: Vec<Value>,
    /// All else that it holds.
    rest: Map,
}

impl Event {
    pub fn new(object: Map) -> Event {
        let mut rest = members(Some(Value::Object(object)));
        let mut actions = members(rest.shift_remove("actions"));
        let (temporary, delta): (Map, Map) =
            into_object(actions.shift_remove("state_delta")).into_iter().partition(|(key, _)| key.starts_with("temp:"));
        if !temporary.is_empty() {
            rest.insert("not_stored".into(), temporary.into());
        }
        if let Some(configs) = actions.get_mut("requested_auth_configs") {
            *configs = HIDDEN.into();
        }
        rest.extend(actions);
        if let Some(path) = members(rest.shift_remove("node_info")).shift_remove("path") {
            rest.insert("node_path".into(), path);
        }
        let parts = match members(rest.shift_remove("content")).shift_remove("parts") {
            Some(Value::Array(parts)) => parts.into_iter().map(part).collect(),
            _ => Vec::new(),
        };
        let text = |key| rest.get(key).and_then(Value::as_str);
        Event {
            writer: text("author").map(|author| writer(author, text("node_path").unwrap_or_default()).to_owned()),
            invocation: text("invocation_id").unwrap_or_default().to_owned(),
            branch: text("branch").unwrap_or_default().to_owned(),
            partial: rest.get("partial") == Some(&Value::Bool(true)),
            rewind: rest.contains_key("rewind_before_invocation_id"),
            moved: false,
            ts: rest.shift_remove("timestamp"),
            delta,
            parts,
            rest,
        }
    }

    /// The writes that ADK applied.
    pub fn applied(&self) -> impl Iterator<Item = (&String, &Value)> {
        self.delta.iter().filter(|_| !self.partial)
    }

    /// Whether its writes are those of several tools, which ADK merged.
    pub fn merges_tools(&self) -> bool {
        !self.delta.is_empty() && self.parts.iter().filter(|part| part.get("result").is_some()).count() > 1
    }

    /// What to show in the history for an event that writes nothing.
    pub fn take_body(&mut self) -> Body {
        let has = |key| self.parts.iter().any(|part| part.get(key).is_some());
        let (calls, results) = (has("args"), has("result"));
        let said = self.take_said();
        let marks = [
            ("error_message", "error"),
            ("error_code", "error"),
            ("rewind_before_invocation_id", "rewind"),
            ("transfer_to_agent", "transfer"),
            ("output", "output"),
            ("escalate", "escalate"),
        ];
        let (name, detail) = match said {
            Some(_) if calls => ("tool call", said),
            Some(_) if results => ("tool result", said),
            Some(message) => return Body::Message { to: "session".into(), message },
            None => match marks.into_iter().find(|(key, _)| self.rest.contains_key(*key)) {
                Some((key, name)) => (name, self.rest.shift_remove(key)),
                None => ("no change", None),
            },
        };
        Body::Event { name: name.into(), detail }
    }

    /// Whatever has not been taken, under one key so that no name of ADK's is read as one of ours.
    pub fn take_extra(&mut self) -> Map {
        let said = self.take_said().map(|said| ("content".to_owned(), said));
        let all: Map = std::mem::take(&mut self.rest).into_iter().chain(said).collect();
        (!all.is_empty()).then(|| (super::NAME.to_owned(), all.into())).into_iter().collect()
    }

    fn take_said(&mut self) -> Option<Value> {
        if self.parts.len() > 1 { Some(std::mem::take(&mut self.parts).into()) } else { self.parts.pop() }
    }
}

/// A workflow signs for its function nodes, whose names are only in the path: `flow@1/slow@1`.
fn writer<'a>(author: &'a str, path: &'a str) -> &'a str {
    let mut names = path.rsplit('/').map(|step| step.split_once('@').map_or(step, |(name, _)| name));
    names.next().filter(|_| names.any(|outer| outer == author)).unwrap_or(author)
}

/// One part of a message, without its envelope.
fn part(part: Value) -> Value {
    let mut part = members(Some(part));
    for (envelope, payload, shown) in [("function_call", "args", "args"), ("function_response", "response", "result")] {
        if let Some(tool) = part.shift_remove(envelope) {
            let value = if tool["name"] == "adk_request_credential" { &HIDDEN.into() } else { &tool[payload] };
            return json!({"tool": tool["name"], shown: value});
        }
    }
    part.shift_remove("text").unwrap_or_else(|| part.into())
}

pub fn into_object(value: Option<Value>) -> Map {
    if let Some(Value::Object(object)) = value { object } else { Map::new() }
}

/// The members of one of ADK's own objects that say something, named in snake_case.
fn members(value: Option<Value>) -> Map {
    let is_blank = |value: &Value| match value {
        Value::Null => true,
        Value::String(text) => text.is_empty(),
        Value::Array(items) => items.is_empty(),
        Value::Object(object) => object.is_empty(),
        _ => false,
    };
    let said = into_object(value).into_iter().filter(|(_, value)| !is_blank(value));
    said.map(|(key, value)| (snake_case(&key), value)).collect()
}

pub fn snake_case(key: &str) -> String {
    let letters = key.chars().flat_map(|c| [c.is_ascii_uppercase().then_some('_'), Some(c.to_ascii_lowercase())]);
    letters.flatten().collect()
}
