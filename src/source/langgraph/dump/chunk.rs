//! Tells what one printed chunk of a stream is, through any of the wrappers that LangGraph puts around it.

use crate::source::langgraph::messages::is_message;
use crate::source::langgraph::step::items;
use crate::value::{Map, Value, literal};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Mode {
    Values,
    Updates,
    TaskStart,
    TaskResult,
    Checkpoint,
    /// An object with no wrapper. Only the whole dump can show whether it is `values` or `updates`.
    Bare,
}

pub struct Chunk {
    /// Empty for the outermost graph.
    pub namespace: String,
    pub mode: Mode,
    pub data: Map,
    pub step: Option<i64>,
    pub ts: Option<Value>,
    /// Its wrapper or its shape is LangGraph's own.
    pub is_marked: bool,
}

const MODES: [&str; 7] = ["values", "updates", "debug", "tasks", "checkpoints", "messages", "custom"];

fn mode_name(text: &str) -> Option<&'static str> {
    MODES.into_iter().find(|mode| *mode == text)
}

fn namespace(parts: &Value) -> Option<String> {
    let parts: Vec<&str> = parts.as_array()?.iter().map(Value::as_str).collect::<Option<_>>()?;
    parts.first().is_none_or(|outermost| outermost.contains(':')).then(|| parts.join("|"))
}

/// `None` for anything that holds no state, such as tokens and custom events.
pub fn read(prefix: &str, value: Value) -> Option<Chunk> {
    // `print_mode` and `print(ns, mode, chunk)` put the wrapper in front.
    let mut mode = prefix.split(|c: char| c.is_whitespace() || "[]:".contains(c)).find_map(mode_name);
    let printed = prefix.find('(').and_then(|at| literal::parse_leading(&prefix[at..], literal::Call::plain).ok());
    let mut scope = printed.and_then(|(parts, _)| namespace(&parts));
    let data = match value {
        Value::Array(mut parts) if (2..=3).contains(&parts.len()) => {
            let data = parts.pop()?;
            for part in &parts {
                match part.as_str() {
                    Some(name) => mode = Some(mode_name(name)?),
                    None => scope = Some(namespace(part)?),
                }
            }
            data
        }
        mut wrapper if ["type", "ns", "data"].iter().all(|key| wrapper.get(key).is_some()) => {
            (mode, scope) = (Some(mode_name(wrapper["type"].as_str()?)?), Some(namespace(&wrapper["ns"])?));
            wrapper.get_mut("data")?.take()
        }
        bare => bare,
    };
    let Value::Object(mut data) = data else { return None };
    let (mut step, mut ts) = (None, None);
    if mode != Some("values")
        && ["step", "timestamp", "type"].iter().all(|key| data.contains_key(*key))
        && let Some(Value::Object(payload)) =
            data.get_mut("payload").filter(|payload| payload.as_object().and_then(event).is_some()).map(Value::take)
    {
        (step, ts) = (data["step"].as_i64(), data.remove("timestamp"));
        data = payload;
    }
    let mode = match mode {
        Some("values") => Mode::Values,
        Some("updates") => Mode::Updates,
        Some("messages" | "custom") => return None,
        Some(_) => event(&data)?,
        None => event(&data).unwrap_or(Mode::Bare),
    };
    let is_marked = mode != Mode::Bare || scope.is_some() && is_update(&data) || data.contains_key("__interrupt__");
    Some(Chunk { namespace: scope.unwrap_or_default(), mode, data, step, ts, is_marked })
}

fn event(data: &Map) -> Option<Mode> {
    let shapes = [
        (Mode::TaskStart, ["id", "name", "input", "triggers"]),
        (Mode::TaskResult, ["id", "name", "result", "interrupts"]),
        (Mode::Checkpoint, ["config", "values", "next", "tasks"]),
    ];
    shapes.into_iter().find(|(_, keys)| keys.iter().all(|key| data.contains_key(*key))).map(|(mode, _)| mode)
}

/// The members of an `updates` or `values` chunk that are nodes or fields.
pub fn own_members(data: &Map) -> impl Iterator<Item = (&String, &Value)> {
    data.iter().filter(|(key, _)| !matches!(key.as_str(), "__interrupt__" | "__metadata__"))
}

/// Whether a chunk has the shape of one node's update.
pub fn is_update(data: &Map) -> bool {
    let is_writes = |value: &Value| value.is_null() || value.is_object() && !is_message(value);
    match own_members(data).collect::<Vec<_>>()[..] {
        [] => data.contains_key("__interrupt__"),
        [(_, update)] => !items(update).is_empty() && items(update).iter().all(is_writes),
        _ => false,
    }
}
