//! What a rule is shown for each entry.

use super::race::Race;
use crate::record::{Op, Outline};
use crate::run::{Declaration, FieldId, FieldRule, Index, Pos, Row, Values, WriterId};

pub(super) struct Step<'a, 'v> {
    pub pos: Pos,
    pub row: &'a Row,
    /// The entry's field before the entry.
    pub field: &'a FieldState,
    pub declaration: &'a Declaration,
    /// What the declaration says of the field.
    pub rule: FieldRule<'a>,
    /// Present only if the entry may not have seen an earlier write.
    pub race: Option<&'a Race>,
    pub values: &'a mut Values<'v>,
}

impl Step<'_, '_> {
    /// The op, if this is a writer's accepted write.
    #[inline(always)]
    pub fn accepted(&self) -> Option<Op> {
        self.row.applied().filter(|_| !self.row.is_snapshot())
    }
}

/// Kept beside the index so that most entries are audited with no lookup.
#[derive(Clone, Default)]
pub(super) struct FieldState {
    /// How many accepted writes have been passed.
    pub count: u32,
    pub last: Option<Written>,
    /// The latest write that is not by the last one's writer.
    pub last_foreign: Option<Pos>,
    pub holds: Outline,
    /// The latest write whose version is below the one before it, as when a field is deleted and made anew; or 0.
    pub recount: Pos,
}

#[derive(Clone, Copy)]
pub(super) struct Written {
    pub pos: Pos,
    pub writer: WriterId,
    pub version: u64,
}

impl FieldState {
    #[inline(always)]
    pub fn pass(&mut self, index: &Index, pos: Pos, row: &Row) {
        let Some(op) = row.applied() else { return };
        if let Some(last) = self.last.filter(|last| !row.is_by(last.writer)) {
            self.last_foreign = Some(last.pos);
        }
        if self.last.is_some_and(|last| row.version < last.version) {
            self.recount = pos;
        }
        self.last = Some(Written { pos, writer: row.writer, version: row.version });
        self.holds = if op.folds() { index.held(row.field, self.count).outline } else { row.value };
        self.count += 1;
    }

    pub fn rewind(&mut self, index: &Index, field: FieldId, len: Pos) {
        let writes = index.writes_before(field, len);
        let falls = |pair: &&[Pos]| index.row(pair[1]).version < index.row(pair[0]).version;
        let earlier_recount = || writes.windows(2).rfind(falls).map_or(0, |pair| pair[1]);
        *self = FieldState {
            recount: if self.recount < len { self.recount } else { earlier_recount() },
            ..FieldState::default()
        };
        if let [earlier @ .., last] = writes {
            let row = index.row(*last);
            self.count = earlier.len() as u32;
            self.pass(index, *last, &row);
            self.last_foreign = earlier.iter().rev().copied().find(|&pos| !index.row(pos).is_by(row.writer));
        }
    }
}
