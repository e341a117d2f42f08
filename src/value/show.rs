//! Values as one line of inert text. Unset, `null` and `""` all look different.

use std::fmt::Write;

use super::Value;
use crate::text::{clip, inert};

/// Stands for a value whose bytes have left the source.
pub const GONE: &str = "(no longer in the file)";

/// A value in at most `columns`. The work is bounded by `columns`, not by the value.
pub fn brief(value: &Value, columns: usize) -> String {
    let mut line = Line { text: String::new(), room: columns.saturating_mul(4).saturating_add(8) };
    line.value(value);
    if line.is_full() {
        line.text.push('…');
    }
    clip(&line.text, columns).into_owned()
}

/// The outcome of reading a value, for a sentence.
pub fn read<E>(value: Result<Option<Value>, E>, columns: usize) -> String {
    match value {
        Ok(Some(value)) => brief(&value, columns),
        Ok(None) => "nothing".into(),
        Err(_) => GONE.into(),
    }
}

/// The role of an object that is a chat message.
pub fn role(value: &Value) -> Option<&str> {
    const MESSAGE_KEYS: [&str; 4] = ["role", "content", "id", "tool_calls"];
    let members = value.as_object()?;
    let is_only_a_message = members.len() <= 3 && members.keys().all(|key| MESSAGE_KEYS.contains(&key.as_str()));
    let role = members.get("role")?.as_str()?;
    let is_chat_role = ["human", "user", "ai", "assistant", "model", "system", "tool", "remove"].contains(&role);
    (members.contains_key("content") && (is_chat_role || is_only_a_message)).then_some(role)
}

struct Line {
    text: String,
    /// In bytes.
    room: usize,
}

impl Line {
    fn is_full(&self) -> bool {
        self.text.len() >= self.room
    }

    fn words(&mut self, text: &str) {
        let room = self.room.saturating_sub(self.text.len());
        self.text.push_str(&inert(&text[..text.ceil_char_boundary(room)]));
    }

    fn each<T>(&mut self, parts: impl IntoIterator<Item = T>, mut show: impl FnMut(&mut Line, T)) {
        for (number, part) in parts.into_iter().enumerate() {
            if self.is_full() {
                break;
            }
            self.text.push_str(if number == 0 { "" } else { ", " });
            show(self, part);
        }
    }

    fn value(&mut self, value: &Value) {
        match (value, role(value)) {
            (_, Some(role)) => self.message(role, value),
            (Value::String(text), _) => {
                self.text.push('"');
                self.words(text);
                self.text.push('"');
            }
            (Value::Array(items), _) => {
                self.text.push('[');
                self.each(items, Line::value);
                self.text.push(']');
            }
            (Value::Object(members), _) => {
                self.text.push('{');
                self.each(members, |line, (key, value)| {
                    line.words(key);
                    line.text.push_str(": ");
                    line.value(value);
                });
                self.text.push('}');
            }
            (Value::Number(number), _) => self.words(number.as_str()),
            _ => drop(write!(self.text, "{value}")),
        }
    }

    fn message(&mut self, role: &str, message: &Value) {
        self.words(role);
        self.text.push(':');
        let content = &message["content"];
        for block in content.as_array().map_or(std::slice::from_ref(content), Vec::as_slice) {
            match block.get("text").unwrap_or(block) {
                Value::Null => {}
                text if text == "" || self.is_full() => {}
                text => {
                    self.text.push(' ');
                    self.value(text);
                }
            }
        }
        if let Some(calls) = message["tool_calls"].as_array().filter(|calls| !calls.is_empty()) {
            self.text.push_str(" calls ");
            self.each(calls, |line, call| match (call["name"].as_str(), call.get("args")) {
                (Some(name), Some(arguments)) => {
                    line.words(name);
                    line.value(arguments);
                }
                _ => line.value(call),
            });
        }
        if role == "remove" {
            self.text.push(' ');
            self.value(&message["id"]);
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn values_and_messages_read_plainly() {
        assert_eq!(brief(&json!({"a": [1, null, ""], "b": "x\ny"}), 80), r#"{a: [1, null, ""], b: "x\ny"}"#);
        assert_eq!(brief(&json!("潮汐可预测".repeat(1000)), 8), "\"潮汐可…");
        let message = json!({"role": "ai", "content": "", "tool_calls": [{"name": "tide", "args": {"port": "Cork"}}]});
        assert_eq!(brief(&message, 80), r#"ai: calls tide{port: "Cork"}"#);
    }
}
