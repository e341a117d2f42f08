//! Replay: the value of a field at any cursor, from its last whole value and the writes folded in since.

use super::{FieldId, Index, NO_FIELD, Pos, Row};
use crate::record::{Act, Body, Gone, Op, Part, Reader, Record};
use crate::run::fold;
use crate::value::Value;

/// Reads the values behind an index.
pub struct Values<'a> {
    pub index: &'a Index,
    pub reader: &'a mut dyn Reader,
}

impl<'a> Values<'a> {
    pub fn new(index: &'a Index, reader: &'a mut dyn Reader) -> Self {
        Values { index, reader }
    }

    /// What the writer sent, cut after about `budget` bytes.
    pub fn written(&mut self, row: &Row, budget: usize) -> Result<Option<Value>, Gone> {
        self.read(row, Part::Written, budget)
    }

    /// What [`fold::apply`] takes: the written value or, for a `reduce`, its result.
    pub fn operand(&mut self, row: &Row) -> Result<Option<Value>, Gone> {
        self.operand_start(row, usize::MAX)
    }

    pub fn operand_start(&mut self, row: &Row, budget: usize) -> Result<Option<Value>, Gone> {
        self.read(row, if row.op() == Some(Op::Reduce) { Part::Result } else { Part::Written }, budget)
    }

    fn read(&mut self, row: &Row, part: Part, budget: usize) -> Result<Option<Value>, Gone> {
        match row.op() {
            Some(Op::Delete) => Ok(None),
            _ => self.reader.value(row.place, self.index.fields.get(row.field), part, budget),
        }
    }

    pub fn at(&mut self, field: FieldId, cursor: Pos) -> Result<Option<Value>, Gone> {
        self.after_writes(field, self.index.write_count(field, cursor))
    }

    /// The value after a field's first `count` writes.
    pub fn after_writes(&mut self, field: FieldId, count: u32) -> Result<Option<Value>, Gone> {
        let Some(last) = count.checked_sub(1) else { return Ok(None) };
        let held = self.index.held(field, last);
        let total = self.index.chain(field).and_then(|chain| chain.total_for(last, held));
        let mut value = total.map(|total| total.1.clone());
        for nth in total.map_or(held.anchor, |total| total.0 + 1)..count {
            let row = self.index.row(self.index.writes(field)[nth as usize]);
            // A write whose types did not fit replaced the value, which a replay that starts there cannot tell.
            let op = row.op().filter(|op| !(op.folds() && self.index.held(field, nth).misfit));
            fold::apply(&mut value, op.unwrap_or(Op::Set), self.operand(&row)?);
        }
        Ok(value)
    }

    /// The entry as a record of its own, with the seq, op and version that the replay gave it.
    pub fn record(&mut self, pos: Pos) -> Result<Record, Gone> {
        let row = self.index.row(pos);
        let field = (row.field != NO_FIELD).then(|| self.index.fields.get(row.field));
        let mut record = self.reader.record(row.place, field)?;
        record.seq = Some(row.seq);
        if row.takes_version() {
            record.version = Some(row.version);
        }
        if !row.has(Row::HAS_FINDING) {
            record.source_finding = None;
        }
        match (&mut record.body, row.act, field) {
            (Body::Write { op, .. }, ..) => *op = row.op(),
            (Body::State(board), Act::Write(op), Some(field)) if !row.is_snapshot() => {
                let value = board.swap_remove(field);
                record.body = Body::Write { field: field.into(), op: Some(op), value, result: None };
            }
            _ => {}
        }
        Ok(record)
    }
}
