//! A naive replay: lines become runs, and runs become entries that each keep their field's whole value.

use std::rc::Rc;

use serde_json::{Map, Value};

use crate::values::{fold, items, plain};

#[derive(Clone)]
struct Line {
    json: Value,
    seq: u64,
    repeats_seq: bool,
    declared: Option<Rc<Value>>,
}

impl Line {
    /// A read or a snapshot with no seq of its own.
    fn only_looks(&self) -> bool {
        self.json["seq"].is_null()
            && (self.json["op"] == "read" || self.json["state"].is_object() && self.json["writer"].is_null())
    }
}

#[derive(Default)]
struct Lines {
    name: Option<String>,
    lines: Vec<Line>,
    declared: Option<Rc<Value>>,
    is_redeclared: bool,
}

impl Lines {
    fn seqs(&self) -> impl Iterator<Item = u64> {
        self.lines.iter().filter(|line| !line.only_looks()).map(|line| line.seq)
    }

    fn is_ended_by(&self, json: &Value) -> bool {
        let goes_back = |first| json["seq"].as_u64().is_some_and(|seq| seq <= first);
        self.is_redeclared
            || self.seqs().next().is_some_and(|first| goes_back(first) && self.seqs().any(|seq| seq != first))
    }

    /// The reads and snapshots that the run opened with, if it now ends with as many.
    fn take_opening_lines(&mut self) -> Vec<Line> {
        let opening = self.lines.iter().take_while(|line| line.only_looks()).count();
        let closing = self.lines.iter().rev().take_while(|line| line.only_looks()).count();
        let count = if closing >= opening && !self.is_redeclared { opening } else { 0 };
        self.lines.drain(self.lines.len() - count..).map(|line| Line { seq: 0, ..line }).collect()
    }

    fn push(&mut self, json: &Value) {
        let previous = self.lines.last().map(|line| line.seq);
        let mut line = Line { json: json.clone(), seq: 0, repeats_seq: false, declared: self.declared.clone() };
        line.seq = json["seq"].as_u64().unwrap_or_else(|| {
            let shares = line.only_looks() || self.lines.iter().rev().any(|line| line.json["seq"].is_u64());
            previous.unwrap_or(0) + u64::from(!shares)
        });
        line.repeats_seq = previous != Some(line.seq) && self.lines.iter().any(|other| other.seq == line.seq);
        self.lines.push(line);
    }
}

#[derive(Clone, Default)]
pub struct Entry {
    pub seq: u64,
    pub repeats_seq: bool,
    pub writer: Option<String>,
    pub field: Option<String>,
    /// `None` for anything but a write or a snapshot's difference.
    pub op: Option<String>,
    pub is_read: bool,
    pub is_snapshot: bool,
    pub is_accepted: bool,
    pub is_refused: bool,
    pub is_misfit: bool,
    pub base: Option<u64>,
    pub version: Option<u64>,
    pub superstep: Option<u64>,
    pub overlaps: Vec<u64>,
    pub declared: Option<Rc<Value>>,
    pub written: Option<Value>,
    pub before: Option<Value>,
    pub after: Option<Value>,
}

impl Entry {
    pub fn is_applied(&self) -> bool {
        self.op.is_some() && self.is_accepted
    }

    pub fn is_op(&self, ops: &[&str]) -> bool {
        self.op.as_deref().is_some_and(|op| ops.contains(&op))
    }

    /// What is declared about the entry's field.
    pub fn rule(&self) -> Option<&Value> {
        self.declared.as_ref()?.get(self.field.as_ref()?)
    }

    fn apply(&mut self, board: &mut Map<String, Value>) {
        let Some(field) = self.field.clone().filter(|_| self.is_applied()) else { return };
        self.before = board.remove(&field);
        self.after = self.written.clone().filter(|_| !self.is_op(&["delete"]));
        if self.is_op(&["append", "add", "merge"]) {
            let folded = fold(self.op.as_ref().unwrap(), self.before.as_ref(), self.written.as_ref().unwrap());
            self.is_misfit = folded.is_none();
            self.after = folded.or(self.written.clone());
        }
        board.extend(self.after.clone().map(|value| (field, value)));
    }
}

pub struct Run {
    pub id: String,
    pub first_seq: u64,
    pub entries: Vec<Entry>,
}

impl Run {
    /// The board after the entries up to a seq.
    pub fn board(&self, seq: u64) -> Map<String, Value> {
        let mut latest = std::collections::BTreeMap::new();
        for entry in self.entries.iter().filter(|entry| entry.seq <= seq && entry.is_applied()) {
            latest.insert(entry.field.as_ref().unwrap(), &entry.after);
        }
        latest.into_iter().filter_map(|(field, value)| Some((field.clone(), value.clone()?))).collect()
    }

    pub fn writes_to<'a>(&'a self, field: &'a str, seq: u64) -> impl DoubleEndedIterator<Item = &'a Entry> {
        let entries = self.entries.iter();
        entries.filter(move |entry| entry.seq <= seq && entry.is_applied() && entry.field.as_deref() == Some(field))
    }
}

pub fn runs(log: &[Value]) -> Vec<Run> {
    let (mut runs, mut declared): (Vec<Lines>, _) = (Vec::new(), None);
    for json in log {
        let name = text(&json["run"]);
        if let Some(fields) = json.get("fields") {
            let by_name = items(Some(fields)).iter().map(|name| (text(name).unwrap(), Value::Null)).collect();
            declared = Some(Rc::new(if fields.is_array() { by_name } else { fields.clone() }));
            continue;
        }
        let mut open = runs.iter().rposition(|run| run.name == name);
        let mut lines = Vec::new();
        if let Some(run) = open.map(|nth| &mut runs[nth]) {
            let is_further =
                run.declared.as_ref().zip(declared.as_ref()).is_some_and(|(old, new)| !Rc::ptr_eq(old, new));
            run.is_redeclared = name.is_none() && is_further;
            if run.is_ended_by(json) {
                (lines, open) = (run.take_opening_lines(), None);
            }
        }
        let nth = open.unwrap_or_else(|| {
            runs.push(Lines { name, lines, ..Lines::default() });
            runs.len() - 1
        });
        runs[nth].declared = declared.clone();
        runs[nth].push(json);
    }
    let id = |nth: usize| match (&runs[nth].name, runs[..=nth].iter().filter(|run| run.name == runs[nth].name).count())
    {
        (None, count) => count.to_string(),
        (Some(name), 1) => name.clone(),
        (Some(name), count) => format!("{name}#{count}"),
    };
    (0..runs.len()).map(|nth| replay(id(nth), &runs[nth])).collect()
}

fn text(value: &Value) -> Option<String> {
    value.as_str().map(String::from)
}

fn replay(id: String, run: &Lines) -> Run {
    let mut lines: Vec<&Line> = run.lines.iter().collect();
    lines.sort_by_key(|line| line.seq);
    let first_seq = run.seqs().min().unwrap_or(0);
    let (mut board, mut entries, mut version) = (Map::new(), Vec::new(), first_seq.max(1) - 1);
    for line @ Line { json, .. } in lines {
        let mut entry = Entry {
            seq: line.seq,
            repeats_seq: line.repeats_seq,
            writer: text(&json["writer"]),
            is_read: json["op"] == "read",
            is_snapshot: json["state"].is_object() && json["writer"].is_null(),
            is_accepted: json["accepted"].is_null() || json["accepted"] == true,
            is_refused: json["accepted"] == false,
            base: json["base"].as_u64(),
            superstep: json["superstep"].as_u64(),
            overlaps: items(json.get("overlaps")).iter().filter_map(Value::as_u64).collect(),
            declared: line.declared.clone(),
            ..Entry::default()
        };
        if entry.is_accepted && !entry.is_read && !entry.is_snapshot && json["to"].is_null() {
            version = json["version"].as_u64().unwrap_or(version + 1);
            entry.version = Some(version);
        }
        let writes = writes_of(json, &board, entry.is_accepted);
        if writes.is_empty() {
            entries.push(Entry { field: text(&json["field"]), ..entry.clone() });
        }
        for (field, op, written) in writes {
            let mut write = Entry { field: Some(field), written, ..entry.clone() };
            write.op = op.or_else(|| text(&write.rule()?["reducer"])).or(Some("set".into()));
            write.apply(&mut board);
            entries.push(write);
            entry.repeats_seq = false;
        }
    }
    Run { id, first_seq, entries }
}

/// Each field that a line writes, with any op that the line decides, and the value.
fn writes_of(json: &Value, board: &Map<String, Value>, accepted: bool) -> Vec<(String, Option<String>, Option<Value>)> {
    let op = text(&json["op"]);
    if let Some(state) = json["state"].as_object().filter(|_| accepted || !json["writer"].is_null()) {
        let set = state.iter().map(|(field, value)| (field, Some(plain(value))));
        let deleted = board.keys().filter(|field| !state.contains_key(*field)).map(|field| (field, None));
        let differences = set.chain(deleted).filter(|(field, value)| board.get(*field) != value.as_ref());
        let op = |value: &Option<Value>| Some(if value.is_some() { "set" } else { "delete" }.to_owned());
        return differences.map(|(field, value)| (field.clone(), op(&value), value)).collect();
    }
    if let Some(updates) = json["updates"].as_object() {
        return updates.iter().map(|(field, value)| (field.clone(), op.clone(), Some(plain(value)))).collect();
    }
    let value = json.get("result").or(json.get("value")).map(plain);
    text(&json["field"]).filter(|_| json["op"] != "read").map(|field| (field, op, value)).into_iter().collect()
}
