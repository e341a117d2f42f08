//! Reads exported sessions, and the events that `adk run --jsonl` prints.

use anyhow::Result;
use indexmap::IndexMap;

use super::event::{Event, into_object, snake_case};
use super::session::{Key, Session, run_names};
use crate::source::Options;
use crate::source::documents::{Content, Document, pieces};
use crate::source::import::{Sink, TextFormat};
use crate::value::Value;
use crate::value::literal::Call;

pub const SESSION: TextFormat = TextFormat { name: super::NAME, recognises, import };

fn recognises(documents: &[Document]) -> bool {
    documents.iter().any(|document| is_export(&document.value) || is_event(&document.value))
}

fn member<'a>(value: &'a Value, name: &str) -> Option<&'a Value> {
    value.as_object()?.iter().find(|(key, _)| snake_case(key) == name).map(|(_, found)| found)
}

fn text(value: &Value, name: &str) -> Option<String> {
    member(value, name)?.as_str().map(str::to_owned)
}

/// The start of an export is enough, since a large state can come before its events.
fn is_export(value: &Value) -> bool {
    let has = |name| member(value, name).is_some();
    has("app_name") && (value["events"].is_array() || has("id") && has("user_id") && value["state"].is_object())
}

fn is_event(value: &Value) -> bool {
    let has_object = |name| member(value, name).is_some_and(Value::is_object);
    value["author"].is_string()
        && member(value, "invocation_id").is_some()
        && (value["id"].is_string() || ["actions", "content", "node_info"].into_iter().any(has_object))
        && value.get("value").is_none()
}

fn import(input: &str, _: &Options, sink: &mut Sink) -> Result<()> {
    // Each session with the line it was last seen on, since the latest is the one to show.
    let mut sessions: Vec<(u64, Key, Session)> = Vec::new();
    let mut streams: IndexMap<String, (u64, Session)> = IndexMap::new();
    let id = |value: &Value, name| text(value, name).unwrap_or_else(|| "session".into());
    for piece in pieces(input, Call::plain) {
        match piece.content {
            Content::Document(Document { value, .. }) if is_export(&value) => {
                let [app, user] = ["app_name", "user_id"].map(|name| text(&value, name).unwrap_or_default());
                sessions.push((piece.line, Key { app, user, id: id(&value, "id") }, exported(value)));
            }
            Content::Document(Document { value, .. }) if is_event(&value) => {
                let (line, session) = streams.entry(id(&value, "session_id")).or_default();
                *line = piece.line;
                session.events.push(Event::new(into_object(Some(value))));
            }
            _ => sink.pass_over(&piece)?,
        }
    }
    sessions.extend(streams.into_iter().map(|(id, (line, session))| (line, Key { id, ..Key::default() }, session)));
    sessions.sort_by_key(|(line, ..)| *line);
    let names = run_names(sessions.iter().map(|(_, key, _)| key));
    for (name, (.., session)) in names.iter().zip(sessions) {
        session.import(name, sink)?;
    }
    Ok(())
}

fn exported(export: Value) -> Session {
    let mut export = into_object(Some(export));
    let events = match export.swap_remove("events") {
        Some(Value::Array(events)) => events.into_iter().map(|event| Event::new(into_object(Some(event)))).collect(),
        _ => Vec::new(),
    };
    let stored = export.swap_remove("state").filter(Value::is_object).map(|state| into_object(Some(state)));
    let mut session = Session { events, stored };
    session.restore_order();
    session
}
