//! Writes records as lines of our own format.

use serde::Serialize;
use serde_json::json;

use super::keys::Key;
use super::members::Members;
use super::scan;
use crate::record::{Body, Declared, Outcome, Record, Shape};
use crate::source::documents::{Content, Piece};
use crate::value::json::Object;
use crate::value::{Map, Value};

/// Appends one line.
pub fn record(record: &Record, out: &mut Vec<u8>) {
    let mut line = Object::new(out);
    line.optional("seq", &record.seq).optional("run", &record.run).optional("writer", &record.writer);
    match &record.body {
        Body::Write { field, op, value, result } => {
            line.member("field", field).optional("op", &op.map(|op| op.name()));
            line.optional("value", value).optional("result", result)
        }
        Body::Read { field } => line.member("op", "read").optional("field", field),
        Body::Message { to, message } => line.member("to", to).member("message", message),
        Body::State(board) => line.member("state", board),
        Body::Event { name, detail } => line.member("op", "event").member("event", name).optional("value", detail),
        Body::Declare(fields) => line.member("fields", &fields.iter().map(declared).collect::<Map>()),
        Body::SourceNote(note) => {
            line.member("source_note", &note.text).optional("uncertain", &note.uncertain.then_some(true))
        }
        Body::Nothing => line.member("updates", &Map::new()),
    };
    line.optional("base", &record.base).optional("version", &record.version);
    match record.outcome {
        Outcome::Accepted => &mut line,
        Outcome::Refused => line.member("accepted", &false),
        Outcome::Pending => line.member("accepted", "pending"),
    };
    line.optional("superstep", &record.superstep);
    line.optional("overlaps", &(!record.overlaps.is_empty()).then_some(&record.overlaps));
    line.optional("ts", &record.ts).optional("note", &record.note).optional("source_finding", &record.source_finding);
    for (key, value) in &record.extra {
        line.member(key, value);
    }
    line.end();
}

/// What [`record`] would append for a plain write, without building its values. Most lines of most logs are such.
pub(super) fn copy(members: &Members, json: &[u8], seq: u64, version: u64, out: &mut Vec<u8>) -> Option<()> {
    let is_name = |key| members.get(key).is_none_or(|token| token.is(Shape::Text));
    let is_plain = members.is_usual() && !members.has(Key::Run) && !members.has(Key::Extra);
    (is_plain && [Key::Writer, Key::Field, Key::Note].into_iter().all(is_name) && scan::is_plain_ascii(json))
        .then_some(())?;
    let base = members.count(json, Key::Base).ok()?.map(|base| base.get());
    let raw = |key| members.get(key).map(|token| token.of(json));
    let mut line = Object::new(out);
    line.member("seq", &seq)
        .raw("writer", raw(Key::Writer))
        .raw("field", raw(Key::Field))
        .raw("value", raw(Key::Value));
    line.optional("base", &base).member("version", &version).raw("ts", raw(Key::Ts)).raw("note", raw(Key::Note)).end();
    Some(())
}

fn declared(field: &Declared) -> (String, Value) {
    let reducer = field.reducer.map(|op| ("reducer".to_owned(), op.name().into()));
    let owners = (!field.owners.is_empty()).then(|| ("owner".to_owned(), json!(field.owners)));
    (field.name.clone(), Value::Object(reducer.into_iter().chain(owners).collect()))
}

/// A line of the original input that is no record.
#[derive(Serialize, serde::Deserialize)]
pub struct SourceLine {
    pub line: u64,
    pub text: String,
    /// Why it cannot be read, if it should have been.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub damaged: Option<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unfinished: bool,
}

pub fn source_line(line: &SourceLine, out: &mut Vec<u8>) {
    Object::new(out).member("source_line", line).end();
}

pub fn passed_over(piece: &Piece, out: &mut Vec<u8>) {
    let damaged = if let Content::Damaged(reason) = &piece.content { Some(reason.clone()) } else { None };
    let text = piece.text[..piece.text.floor_char_boundary(1000)].to_owned();
    source_line(&SourceLine { line: piece.line, text, damaged, unfinished: piece.content == Content::Unfinished }, out);
}
