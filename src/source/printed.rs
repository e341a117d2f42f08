//! Home-made logs that are not one record a line: arrays, pretty-printed objects, and boards printed with their log.

use anyhow::Result;
use foldhash::HashSet;
use serde_json::json;

use super::Options;
use super::documents::{Content, Document, pieces};
use super::import::Sink;
use super::jsonl::pattern::Pattern;
use crate::value::literal::Call;
use crate::value::{Map, Value, fingerprint};

const LOG_KEYS: [&str; 6] = ["log", "write_log", "history", "entries", "records", "writes"];

/// The name and entries of a board's log, if this object is such a board.
pub fn log_of(object: &Map) -> Option<(&str, &[Value])> {
    let is_log = |name: &str| LOG_KEYS.iter().any(|key| name.trim_start_matches('_').eq_ignore_ascii_case(key));
    let is_record = object.contains_key("writer") && (object.contains_key("field") || object.contains_key("updates"));
    let mut logs = object.iter().filter(|(name, _)| is_log(name) && !is_record);
    logs.find_map(|(name, log)| Some((name.as_str(), entries_of(log)?)))
}

/// The entries of a value that could be a log.
pub fn entries_of(log: &Value) -> Option<&[Value]> {
    log.as_array().map(Vec::as_slice).filter(|log| log.iter().all(Value::is_object))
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
        if nth != self.repeated.len() || nth >= self.order.len() {
            return self.entry(&entry, sink);
        }
        let is_repeat = self.order[nth] == identity(&entry);
        self.repeated.push(entry);
        if !is_repeat {
            return self.start_again(sink);
        }
        if self.repeated.len() == self.order.len() {
            self.repeated.clear();
        }
        Ok(())
    }

    /// Takes an array that is not the log again after all as new entries.
    fn start_again(&mut self, sink: &mut Sink) -> Result<()> {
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
        log.iter().skip(self.order.len()).try_for_each(|entry| self.add(entry, sink))
    }
}

pub fn import(text: &str, options: &Options, sink: &mut Sink) -> Result<()> {
    let pattern = options.pattern.as_ref().map(Pattern::new).transpose()?.or_else(|| Pattern::built_in(text));
    let mut board = Board::default();
    for mut piece in pieces(text, Call::plain) {
        if !matches!(piece.content, Content::Document(Document { nth: Some(1..), .. })) {
            board.start_again(sink)?;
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
            (_, Content::Document(found)) if let Some(log @ [_, ..]) = entries_of(&found.value) => {
                board.printed(&Map::new(), "", log, sink)?
            }
            _ => sink.pass_over(&piece)?,
        }
    }
    board.start_again(sink)
}
