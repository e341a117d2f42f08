//! Home-made logs that are not one record a line: arrays, pretty-printed objects, and boards printed with their log.

use anyhow::Result;
use foldhash::HashSet;
use serde_json::json;

use super::Options;
use super::documents::{Content, Document, pieces};
use super::import::Sink;
use super::jsonl::keys::Key;
use super::jsonl::pattern::Pattern;
use crate::record::{Body, Record, SourceNote};
use crate::text::{clip, listed};
use crate::value::literal::Call;
use crate::value::{Map, Value, fingerprint, same};

/// So many of a printed board's keys are compared with its log.
const MOST_NAMED: usize = 32;
const LOG_KEYS: [&str; 6] = ["log", "write_log", "history", "entries", "records", "writes"];

/// The name and entries of a board's log, if this object is such a board.
pub fn log_of(object: &Map) -> Option<(&str, &[Value])> {
    let is_log = |name: &str| LOG_KEYS.iter().any(|key| name.trim_start_matches('_').eq_ignore_ascii_case(key));
    let is_record = object.contains_key("writer") && (object.contains_key("field") || object.contains_key("updates"));
    let mut logs = object.iter().filter(|(name, _)| is_log(name) && !is_record);
    logs.find_map(|(name, log)| {
        Some((name.as_str(), log.as_array().filter(|log| log.iter().all(Value::is_object))?.as_slice()))
    })
}

/// The entries of a list that is printed behind a label. Programs print all sorts of lists, so they must plainly be writes.
pub fn labelled_log(list: &Value) -> Option<&[Value]> {
    list.as_array().map(Vec::as_slice).filter(|list| list.iter().any(is_plainly_write))
}

pub fn is_plainly_write(entry: &Value) -> bool {
    has_key(entry, Key::Writer) && (has_key(entry, Key::Field) || has_key(entry, Key::Updates))
}

fn has_key(entry: &Value, key: Key) -> bool {
    entry.as_object().is_some_and(|members| members.keys().any(|name| key.is_plainly(name)))
}

/// The same for an entry printed in full and as a line of text.
fn identity(entry: &Value) -> u64 {
    match entry.get("field") {
        Some(field) => fingerprint(&json!([entry["seq"], entry["writer"], field, entry["value"]])),
        None => fingerprint(entry),
    }
}

/// The entries of the board that is being printed, each of which counts once.
#[derive(Default)]
struct Board {
    order: Vec<u64>,
    seen: HashSet<u64>,
    is_printed: bool,
    is_declared: bool,
    /// The start of an array, for as long as it only repeats the log.
    repeated: Vec<Value>,
    /// An array has repeated the log and gone on.
    grows: bool,
    /// The keys of the latest printed board whose values its log does not give.
    passed_over: Vec<String>,
}

impl Board {
    fn add(&mut self, entry: &Value, sink: &mut Sink) -> Result<()> {
        let identity = identity(entry);
        self.order.push(identity);
        self.seen.insert(identity);
        Ok(sink.push_object(entry)?)
    }

    fn entry(&mut self, entry: &Value, sink: &mut Sink) -> Result<()> {
        let is_repeat = self.is_printed && self.seen.contains(&identity(entry));
        if is_repeat { Ok(()) } else { self.add(entry, sink) }
    }

    /// An entry of an array, which may be the log printed again with more at its end.
    fn element(&mut self, nth: usize, entry: Value, sink: &mut Sink) -> Result<()> {
        if nth == 0 {
            self.end_array(sink)?;
        }
        if nth > 0 && nth == self.repeated.len() && nth == self.order.len() {
            self.repeated.clear();
            self.grows = true;
        }
        if nth != self.repeated.len() || nth >= self.order.len() {
            return self.entry(&entry, sink);
        }
        let is_repeat = self.order[nth] == identity(&entry);
        self.repeated.push(entry);
        if is_repeat { Ok(()) } else { self.take_as_new(sink) }
    }

    /// Equal arrays with no seqs may be one batch of writes made twice, unless the log has been seen to grow.
    fn end_array(&mut self, sink: &mut Sink) -> Result<()> {
        let is_reprint = self.grows || self.repeated.first().is_some_and(|entry| has_key(entry, Key::Seq));
        if is_reprint && self.repeated.len() == self.order.len() {
            self.repeated.clear();
        }
        self.take_as_new(sink)
    }

    fn take_as_new(&mut self, sink: &mut Sink) -> Result<()> {
        let entries = std::mem::take(&mut self.repeated);
        if !entries.is_empty() && !self.is_printed {
            *self = Board::default();
        }
        entries.iter().try_for_each(|entry| self.entry(entry, sink))
    }

    fn printed(&mut self, board: &Map, log_key: &str, log: &[Value], sink: &mut Sink) -> Result<()> {
        if self.order.iter().zip(log).any(|(known, entry)| *known != identity(entry)) {
            *self = Board::default();
        }
        self.is_printed = true;
        let names: Vec<&String> = board.keys().filter(|name| *name != log_key).collect();
        // A wrapper's keys, such as a run's name, are no fields: none is empty, and no entry mentions one.
        let mentions = |entry: &Value| {
            entry
                .as_object()
                .into_iter()
                .flat_map(Map::values)
                .filter_map(Value::as_str)
                .any(|text| board.contains_key(text))
        };
        if !self.is_declared && !names.is_empty() && (board.values().any(Value::is_null) || log.iter().any(mentions)) {
            sink.push_object(&json!({ "fields": names }))?;
            self.is_declared = true;
        }
        let is_logged = |value: &Value| {
            log.iter().flat_map(|entry| entry.as_object()).flat_map(Map::values).any(|logged| same(logged, value))
        };
        // A field's list or object may be built up from parts.
        let is_explained = |value: &Value| match value {
            Value::Null => true,
            Value::Array(_) | Value::Object(_) => self.is_declared,
            _ => is_logged(value),
        };
        let unexplained = names.iter().take(MOST_NAMED).filter(|name| !is_explained(&board[**name]));
        self.passed_over = unexplained.map(|name| clip(name, 40).into()).collect();
        log.iter().skip(self.order.len()).try_for_each(|entry| self.add(entry, sink))
    }
}

pub fn import(text: &str, options: &Options, sink: &mut Sink) -> Result<()> {
    let pattern = options.pattern.as_ref().map(Pattern::new).transpose()?.or_else(|| Pattern::built_in(text));
    let mut board = Board::default();
    for mut piece in pieces(text, Call::plain) {
        if !matches!(piece.content, Content::Document(Document { nth: Some(_), .. })) {
            board.end_array(sink)?;
        }
        match (pattern.as_ref().and_then(|pattern| pattern.read(piece.text)), &mut piece.content) {
            (Some(entry), _) => board.entry(&Value::Object(entry), sink)?,
            (_, Content::Document(Document { value, nth, .. })) if value.is_object() => {
                match (value.as_object().and_then(|it| Some((it, log_of(it)?))), nth) {
                    (Some((printed, (log_key, log))), _) => board.printed(printed, log_key, log, sink)?,
                    (None, Some(nth)) => board.element(*nth, value.take(), sink)?,
                    (None, None) => board.entry(value, sink)?,
                }
            }
            (_, Content::Document(found)) if let Some(log) = labelled_log(&found.value) => {
                log.iter().enumerate().try_for_each(|(nth, entry)| board.element(nth, entry.clone(), sink))?
            }
            _ => sink.pass_over(&piece)?,
        }
    }
    board.end_array(sink)?;
    if !board.passed_over.is_empty() {
        let names = listed(&board.passed_over);
        let text =
            format!("Only the printed log is replayed. No entry of it gives what is printed beside it for {names}.");
        sink.push(&Record { body: Body::SourceNote(SourceNote { text, uncertain: false }), ..Record::default() })?;
    }
    Ok(())
}
