//! The board at a cursor: which fields it has, a cheap look at each, and how two boards differ.

use anyhow::Result;

use super::{Label, Part, Progress};
use crate::record::{Op, Shape};
use crate::run::{FieldId, Pos, Run, Values, WriterId};
use crate::value::diff::{Change, diff};
use crate::value::{Map, Value};

/// How many bytes of the log a look at one field may read.
const GLANCE: usize = 48 << 10;
/// How much of a value that is too long for a glance is read.
const START: usize = 2 << 10;

/// As much of a field as can be had at once, however large it is.
#[derive(Clone, Debug, Default)]
pub struct Peek {
    /// The value; or just the start of a long one; or nothing of one that takes a long replay.
    pub value: Option<Value>,
    pub is_whole: bool,
    /// The last few items or keys. For text that was added to at length, the last pieces.
    pub parts: Vec<Part>,
}

#[derive(Clone, Debug)]
pub struct FieldDiff {
    pub field: String,
    pub before: Option<Value>,
    pub after: Option<Value>,
    pub changes: Vec<Change>,
    pub writers: Vec<String>,
}

/// A diff in which a list or an object that comes or goes is told part by part, as one that changes is.
pub fn diff_parts(before: Option<&Value>, after: Option<&Value>) -> Vec<Change> {
    let empty = match before.xor(after) {
        Some(Value::Array(items)) if !items.is_empty() => Some(Value::Array(Vec::new())),
        Some(Value::Object(members)) if !members.is_empty() => Some(Map::new().into()),
        _ => None,
    };
    diff(before.or(empty.as_ref()), after.or(empty.as_ref()))
}

impl FieldDiff {
    pub(super) fn of(field: &str, before: Option<Value>, after: Option<Value>) -> Option<FieldDiff> {
        let changes = diff_parts(before.as_ref(), after.as_ref());
        (!changes.is_empty()).then(|| FieldDiff { field: field.into(), before, after, changes, writers: Vec::new() })
    }
}

impl Values<'_> {
    /// Whether the value after a field's first `count` writes can be had without a wait.
    pub fn is_at_hand(&self, field: FieldId, count: u32) -> bool {
        count == 0
            || self.index.held(field, count - 1).outline.shape == Shape::Number
            || self.replay_size(field, count, GLANCE) <= GLANCE
    }

    pub fn peek(&mut self, field: FieldId, cursor: Pos, most_parts: usize) -> Result<Peek> {
        let writes = self.index.writes_before(field, cursor);
        let held = self.index.held_at(field, cursor);
        if self.is_at_hand(field, writes.len() as u32) {
            let blame = self.blame(field, cursor, if most_parts > 0 { GLANCE } else { 0 }, &Progress::default())?;
            let latest = blame.parts().skip(blame.len().saturating_sub(most_parts));
            let parts = latest.map(|(label, value, author)| Part { label, value: value.clone(), author }).collect();
            return Ok(Peek { value: blame.value, is_whole: true, parts });
        }
        let folded = &writes[held.anchor as usize + 1..];
        if folded.is_empty() {
            return Ok(Peek {
                value: self.operand_start(&self.index.row(writes[writes.len() - 1]), START)?,
                ..Peek::default()
            });
        }
        let mut parts: Vec<Part> = Vec::new();
        for &pos in folded.iter().rev().take(most_parts) {
            let row = self.index.row(pos);
            let is_cut = row.place.len as usize > GLANCE;
            if is_cut && row.value.count > 1 {
                break;
            }
            let nth = |from_end: usize| Label::Item((held.outline.count as usize).saturating_sub(from_end + 1));
            let newest_first: Vec<(Label, Value)> =
                match self.operand_start(&row, if is_cut { START } else { GLANCE })? {
                    Some(Value::Array(items)) => {
                        items.into_iter().rev().zip(parts.len()..).map(|(item, at)| (nth(at), item)).collect()
                    }
                    Some(Value::Object(new)) if row.op() == Some(Op::Merge) => {
                        new.into_iter().rev().map(|(key, value)| (Label::Key(key), value)).collect()
                    }
                    item => item.map(|item| (nth(parts.len()), item)).into_iter().collect(),
                };
            for (label, value) in newest_first {
                let is_overlaid = matches!(label, Label::Key(_)) && parts.iter().any(|part| part.label == label);
                if parts.len() < most_parts && !is_overlaid {
                    parts.push(Part { label, value, author: Some(pos) });
                }
            }
        }
        parts.reverse();
        Ok(Peek { value: None, is_whole: false, parts })
    }
}

impl Run {
    /// The fields to show at a cursor: the declared ones, then the others that have been written by then.
    pub fn board_fields(&self, cursor: Pos) -> impl Iterator<Item = FieldId> {
        let declaration = self.declaration_at(cursor);
        let declared = declaration.fields().unwrap_or_default().iter();
        let is_other =
            move |&field: &FieldId| declaration.fields().is_none() || declaration.rule(field, &self.index).is_excluded;
        let written = self.index.fields_written_before(cursor).iter().copied();
        declared.filter_map(|field| self.index.fields.find(field.name.as_bytes())).chain(written.filter(is_other))
    }

    /// The state at a cursor. Unset fields are left out.
    pub fn board(&self, cursor: Pos) -> Result<Map> {
        self.read(|values| {
            let mut board = Map::new();
            for field in self.board_fields(cursor) {
                board.extend(values.at(field, cursor)?.map(|value| (self.index.fields.get(field).to_owned(), value)));
            }
            Ok(board)
        })
    }

    /// What changed between two cursors, in either direction, and who wrote those fields in between.
    pub fn diff(&self, from: Pos, to: Pos, progress: &Progress) -> Result<Vec<FieldDiff>> {
        let (index, mut diffs) = (&self.index, Vec::new());
        let active = index.active_writers().count();
        let mut reader = self.reader();
        let mut values = Values::new(index, &mut *reader);
        for (done, field) in self.board_fields(from.max(to)).enumerate() {
            progress.at(done, index.fields.id_limit() as usize)?;
            let between = &index.writes_before(field, from.max(to))[index.writes_before(field, from.min(to)).len()..];
            if !between.is_empty()
                && let Some(diff) =
                    FieldDiff::of(index.fields.get(field), values.at(field, from)?, values.at(field, to)?)
            {
                let mut writers = indexmap::IndexSet::<WriterId, foldhash::fast::RandomState>::default();
                for &pos in between {
                    if writers.insert(index.writer(pos)) && writers.len() == active {
                        break;
                    }
                }
                diffs.push(FieldDiff {
                    writers: writers.iter().map(|&id| index.writers.get(id).into()).collect(),
                    ..diff
                });
            }
        }
        Ok(diffs)
    }
}
