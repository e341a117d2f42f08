//! Chat messages: their one plain shape, and the `add_messages` reducer.

use foldhash::{HashMap, HashSet};
use serde_json::json;

use super::step::{items, size};
use crate::value::{Map, Value, same};

const REMOVE: &str = "remove";
const REMOVE_ALL: &str = "__remove_all__";

pub fn role_of_class(class: &str) -> Option<&'static str> {
    let name = class.trim_end_matches("Chunk").strip_suffix("Message")?;
    let roles = ["human", "ai", "tool", "system", "function", "chat", REMOVE];
    // JavaScript prints a removal under the name of its base class.
    roles.into_iter().find(|role| role.eq_ignore_ascii_case(name)).or((name == "Base").then_some(REMOVE))
}

/// A message with its role and content first, and none of the envelope's empty members.
pub fn from_envelope(role: Option<&str>, mut members: Map) -> Value {
    let said = [members.shift_remove("role"), members.shift_remove("type")];
    let role = match said.iter().flatten().find_map(Value::as_str).or(role) {
        Some("user") => "human",
        Some("assistant") => "ai",
        Some(role) => role_of_class(role).unwrap_or(role),
        // The text form of a message has no class, so only its members can tell.
        None if members.contains_key("tool_call_id") => "tool",
        None if members.contains_key("tool_calls") => "ai",
        None if members.get("content").is_some_and(|content| size(content) == 0) => REMOVE,
        None => "human",
    };
    let content = members.shift_remove("content").unwrap_or_else(|| "".into());
    let mut message = Map::from_iter([("role".into(), role.into()), ("content".into(), content)]);
    let calls = members.get_mut("tool_calls").and_then(Value::as_array_mut);
    calls.into_iter().flatten().filter_map(Value::as_object_mut).for_each(|call| drop(call.shift_remove("type")));
    let is_default =
        |key: &str, value: &Value| size(value) == 0 || key == "status" && value == "success" || value == false;
    message.extend(members.into_iter().filter(|(key, value)| !is_default(key, value)));
    Value::Object(message)
}

pub fn is_message(value: &Value) -> bool {
    value.get("content").is_some() && value.get("role").is_some_and(Value::is_string)
}

/// Whether a value holds a message that LangGraph could tell from others.
pub fn has_identified(value: &Value) -> bool {
    items(value).iter().any(|item| is_message(item) && id(item).is_some())
}

/// Whether a user's message has a UUID, which hardly anything but `add_messages` gives it.
pub fn has_passed_reducer(held: &Value) -> bool {
    let is_uuid = |id: &str| id.split('-').map(str::len).eq([8, 4, 4, 4, 12]);
    items(held).iter().any(|item| is_message(item) && item["role"] == "human" && id(item).is_some_and(is_uuid))
}

/// Each message that a later write of the same step replaced by its id: the places of the two writes, and the two texts.
pub fn replaced(before: &[Value], writes: &[&Value]) -> Vec<(usize, usize, [Value; 2])> {
    let (mut latest, mut found) = (HashMap::<String, (usize, Value)>::default(), Vec::new());
    for (at, write) in writes.iter().enumerate() {
        for mut message in of_write(write).unwrap_or_default().into_iter().filter(|it| it["role"] != REMOVE) {
            let Some(key) = id(&message).map(String::from) else { continue };
            let text = message["content"].take();
            let Some((earlier, old)) = latest.insert(key.clone(), (at, text.clone())) else { continue };
            let was_there = || before.iter().any(|held| id(held) == Some(&key) && same(&held["content"], &old));
            found.extend((earlier != at && !same(&old, &text) && !was_there()).then_some((earlier, at, [old, text])));
        }
    }
    found
}

fn id(message: &Value) -> Option<&str> {
    message.get("id")?.as_str()
}

/// The messages of a write, which may use any of LangChain's shorthands.
pub fn of_write(write: &Value) -> Option<Vec<Value>> {
    let pair = |pair: &[Value]| match pair {
        [Value::String(role), content] => {
            Some(from_envelope(Some(role), Map::from_iter([("content".into(), content.clone())])))
        }
        _ => None,
    };
    // A bare `("ai", "text")` is stored just like a list of two strings.
    let roles = ["human", "user", "ai", "assistant", "system"];
    if roles.iter().any(|role| write[0] == *role)
        && let Some(message) = pair(items(write))
    {
        return Some(vec![message]);
    }
    let expand = |item: &Value| match item {
        Value::String(text) => Some(json!({ "role": "human", "content": text })),
        Value::Array(parts) => pair(parts),
        Value::Object(members) if members.contains_key("content") => Some(from_envelope(None, members.clone())),
        _ => None,
    };
    items(write).iter().map(expand).collect()
}

/// Whether `stored` are the `written` messages, given that the reducer adds ids and tidies envelopes.
pub fn alike(written: &[Value], stored: &[Value]) -> bool {
    let matches = |(written, stored): (&Value, &Value)| {
        id(stored).is_some_and(|stored| id(written).is_none_or(|written| written == stored))
            && same(&written["content"], &stored["content"])
    };
    written.len() == stored.len() && written.iter().zip(stored).all(matches)
}

/// Adds messages as `add_messages` does. Returns whether they all simply went on the end.
pub fn add(list: &mut Vec<Value>, messages: Vec<Value>) -> bool {
    let expected = list.len() + messages.len();
    let named: HashSet<&str> = messages.iter().filter_map(id).collect();
    let known = list.iter().enumerate().filter_map(|(at, message)| Some((id(message)?, at)));
    let mut places: HashMap<String, usize> =
        known.filter(|(id, _)| named.contains(id)).map(|(id, at)| (id.to_owned(), at)).collect();
    let mut removes = false;
    for message in messages {
        removes |= message["role"] == REMOVE;
        if id(&message) == Some(REMOVE_ALL) {
            list.clear();
            places.clear();
            continue;
        }
        let place = id(&message).map(|id| *places.entry(id.to_owned()).or_insert(list.len()));
        match place.and_then(|at| list.get_mut(at)) {
            Some(earlier) => *earlier = message,
            None => list.push(message),
        }
    }
    if removes {
        list.retain(|message| message["role"] != REMOVE);
    }
    !removes && list.len() == expected
}
