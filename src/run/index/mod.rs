//! The history in seq order, with the lookups that replay and the audit need. It grows and shrinks only at its end.

mod chain;
mod names;
mod replay;
mod row;
mod rows;
mod whole_board;

use foldhash::HashMap;
use smallvec::SmallVec;
use xxhash_rust::xxh3::xxh3_64;

use chain::Chain;
pub use chain::Held;
pub use names::Names;
pub use replay::Values;
pub use row::{FieldId, NO_FIELD, NOBODY, Pos, Row, WriterId};
use rows::Rows;

use super::fold;
use crate::record::{Act, Gone, Op, Outcome, Outline, Place, Reader, Shape};
use crate::value::Value;

/// Entries are counted by writer in stretches of this length, for drawing long runs.
pub const STRETCH: Pos = 256;

#[derive(Clone, Default)]
pub struct Index {
    pub writers: Names,
    pub fields: Names,
    rows: Rows,
    by_field: Vec<Field>,
    /// In the order of their first writes.
    written_fields: Vec<FieldId>,
    /// For each writer, the stretches it acted in, and how often.
    activity: Vec<Vec<(u32, u32)>>,
    /// The entries that changed no field, which are usually few.
    not_writes: Vec<Pos>,
    reads: HashMap<(WriterId, FieldId), Vec<Pos>>,
    superstep_starts: HashMap<u64, Pos>,
    /// The seq that the run's first version is taken from.
    pub(super) first_seq: Option<u64>,
    /// The offset and version of the last accepted write line.
    last_version: Option<(u64, u64)>,
    last_seq: u64,
    has_whole_boards: bool,
    boards: whole_board::Boards,
}

#[derive(Clone, Default)]
struct Field {
    /// Accepted writes.
    writes: SmallVec<[Pos; 4]>,
    chain: Option<Box<Chain>>,
}

/// The slot for an id, made if it is new.
#[inline]
pub(super) fn slot<T: Default>(slots: &mut Vec<T>, id: u32) -> &mut T {
    if slots.len() <= id as usize {
        slots.resize_with(id as usize + 1, T::default);
    }
    &mut slots[id as usize]
}

impl Index {
    #[inline]
    pub fn len(&self) -> Pos {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    #[inline]
    pub fn row(&self, pos: Pos) -> Row {
        self.rows.get(pos)
    }

    /// The same without a copy where that is possible; otherwise it is unpacked into `spare`.
    #[inline(always)]
    pub(super) fn row_in<'a>(&'a self, pos: Pos, spare: &'a mut Option<Row>) -> &'a Row {
        self.rows.loose(pos).unwrap_or_else(|| spare.insert(self.row(pos)))
    }

    /// An entry's writer, at a fraction of the cost of its row.
    #[inline]
    pub fn writer(&self, pos: Pos) -> WriterId {
        self.rows.word(pos, row::WRITER_WORD) as WriterId
    }

    #[inline]
    pub fn field(&self, pos: Pos) -> FieldId {
        self.rows.word(pos, row::FIELD_WORD) as FieldId
    }

    #[inline]
    pub fn place(&self, pos: Pos) -> Place {
        Place {
            offset: self.rows.word(pos, 0),
            len: self.rows.word(pos, 1) as u32,
            check: self.rows.word(pos, 2) as u16,
        }
    }

    pub fn has_whole_boards(&self) -> bool {
        self.has_whole_boards
    }

    /// The highest seq, or 0.
    #[inline]
    pub fn last_seq(&self) -> u64 {
        self.last_seq
    }

    /// The version of the last accepted write line, or 0.
    pub fn last_version(&self) -> u64 {
        self.last_version.map_or(0, |last| last.1)
    }

    /// The cursor that shows the state at `seq`.
    pub fn cursor_at(&self, seq: u64) -> Pos {
        let (mut low, mut high) = (0, self.len());
        while low < high {
            let middle = low + (high - low) / 2;
            if self.row(middle).seq <= seq { low = middle + 1 } else { high = middle }
        }
        low
    }

    /// The entries that have a seq.
    pub fn entries_at(&self, seq: u64) -> std::ops::Range<Pos> {
        seq.checked_sub(1).map_or(0, |before| self.cursor_at(before))..self.cursor_at(seq)
    }

    /// A field's accepted writes.
    #[inline]
    pub fn writes(&self, field: FieldId) -> &[Pos] {
        self.by_field.get(field as usize).map_or(&[], |field| &field.writes)
    }

    pub fn writes_before(&self, field: FieldId, cursor: Pos) -> &[Pos] {
        let writes = self.writes(field);
        &writes[..writes.partition_point(|&pos| pos < cursor)]
    }

    /// How many of a field's accepted writes are before a cursor.
    pub fn write_count(&self, field: FieldId, cursor: Pos) -> u32 {
        self.writes_before(field, cursor).len() as u32
    }

    /// A field's latest accepted write before a cursor.
    pub fn last_write(&self, field: FieldId, cursor: Pos) -> Option<Pos> {
        self.writes_before(field, cursor).last().copied()
    }

    /// How many accepted writes there are before a cursor.
    pub fn writes_until(&self, cursor: Pos) -> u32 {
        cursor - self.not_writes.partition_point(|&pos| pos < cursor) as u32
    }

    /// In the order of their first writes.
    pub fn fields_written_before(&self, cursor: Pos) -> &[FieldId] {
        &self.written_fields[..self.written_fields.partition_point(|&field| self.writes(field)[0] < cursor)]
    }

    /// What a field holds at a cursor, without reading it.
    pub fn held_at(&self, field: FieldId, cursor: Pos) -> Held {
        let count = self.write_count(field, cursor);
        count.checked_sub(1).map_or(Held::default(), |nth| self.held(field, nth))
    }

    /// What a field holds after its write number `nth`.
    pub fn held(&self, field: FieldId, nth: u32) -> Held {
        self.chain(field).and_then(|chain| chain.held(nth)).unwrap_or_else(|| Held {
            anchor: nth,
            outline: self.row(self.writes(field)[nth as usize]).value,
            misfit: false,
        })
    }

    fn chain(&self, field: FieldId) -> Option<&Chain> {
        self.by_field.get(field as usize)?.chain.as_deref()
    }

    pub fn activity(&self, writer: WriterId) -> &[(u32, u32)] {
        self.activity.get(writer as usize).map_or(&[], Vec::as_slice)
    }

    pub fn active_writers(&self) -> impl Iterator<Item = WriterId> {
        (0..self.writers.id_limit()).filter(|&writer| !self.activity(writer).is_empty())
    }

    pub fn has_reads(&self) -> bool {
        !self.reads.is_empty()
    }

    /// A writer's latest read, of the field or of the whole board, before a cursor.
    pub fn last_read(&self, writer: WriterId, field: FieldId, cursor: Pos) -> Option<Pos> {
        let latest = |of| {
            let reads = self.reads.get(&(writer, of))?;
            reads[..reads.partition_point(|&pos| pos < cursor)].last().copied()
        };
        latest(field).max(latest(NO_FIELD))
    }

    pub fn superstep_start(&self, superstep: u64) -> Option<Pos> {
        self.superstep_starts.get(&superstep).copied()
    }

    /// Adds an entry whose seq is at least the last one's.
    #[inline(always)]
    pub(super) fn push(&mut self, row: Row, reader: &mut dyn Reader) {
        if row.act == Act::State && (row.outcome == Outcome::Accepted || row.writer != NOBODY) {
            self.push_whole_board(row, reader);
        } else {
            self.push_as_it_is(row, reader);
        }
    }

    #[inline(always)]
    pub(super) fn push_as_it_is(&mut self, mut row: Row, reader: &mut dyn Reader) {
        let pos = self.len();
        self.give_version(&mut row);
        self.last_seq = row.seq;
        self.rows.push(row);
        let stretches = slot(&mut self.activity, row.writer);
        match stretches.last_mut() {
            Some((stretch, count)) if *stretch == pos / STRETCH => *count += 1,
            _ => stretches.push((pos / STRETCH, 1)),
        }
        if let Some(superstep) = row.superstep {
            self.superstep_starts.entry(superstep.get()).or_insert(pos);
        }
        if let Some(op) = row.applied() {
            let field = slot(&mut self.by_field, row.field);
            if field.writes.is_empty() {
                self.written_fields.push(row.field);
            }
            field.writes.push(pos);
            if op.folds() || field.chain.is_some() {
                self.link(pos, op, reader);
            }
            return;
        }
        self.not_writes.push(pos);
        if row.act == Act::Read && row.writer != NOBODY && row.outcome == Outcome::Accepted {
            self.reads.entry((row.writer, row.field)).or_default().push(pos);
        }
    }

    #[inline(always)]
    fn give_version(&mut self, row: &mut Row) {
        if row.takes_version() {
            row.version = match self.last_version {
                _ if row.has(Row::VERSION_GIVEN) => row.version,
                Some((line, version)) => version + u64::from(line != row.place.offset),
                None => self.first_version(),
            };
            self.last_version = Some((row.place.offset, row.version));
        } else if row.applied().is_some() {
            // A snapshot leaves the field's version as it was, so that versions never fall along its writes.
            row.version = self.writes(row.field).last().map_or(0, |&pos| self.row(pos).version);
        } else if !row.has(Row::VERSION_GIVEN) {
            row.version = self.last_version();
        }
    }

    /// The lowest seq, apart from that of the reads and snapshots with none that open the run.
    pub fn first_seq(&self) -> Option<u64> {
        self.first_seq
    }

    pub(super) fn first_version(&self) -> u64 {
        self.first_seq.unwrap_or(1).max(1)
    }

    /// Records what the field holds after the write that was just pushed.
    #[inline(never)]
    fn link(&mut self, pos: Pos, op: Op, reader: &mut dyn Reader) {
        let row = &self.row(pos);
        let nth = self.writes(row.field).len() as u32 - 1;
        let before = nth.checked_sub(1).map_or(Held::default(), |previous| self.held(row.field, previous));
        let fresh = || Box::new(Chain { start: nth, ..Chain::default() });
        let keys_before = self.by_field[row.field as usize].chain.get_or_insert_with(fresh).keys.len() as u32;
        let mut held = Held { anchor: nth, outline: row.value, misfit: false };
        match fold::fit(before.outline.shape, op, row.value.shape) {
            None => held.misfit = op.folds(),
            Some(shape) => {
                let continues = !matches!(before.outline.shape, Shape::Unset | Shape::Null);
                held.anchor = if continues { before.anchor } else { nth };
                // A value that can no longer be read is reported when somebody asks for it.
                let added = match shape {
                    Shape::List if row.value.shape == Shape::List => row.value.count,
                    Shape::List => 1,
                    Shape::Object => self.count_new_keys(row, held.anchor, nth, reader).unwrap_or(0),
                    Shape::Number => self.sum(row, nth, reader).map_or(0, |()| 0),
                    _ => 0,
                };
                held.outline = Outline { shape, count: before.outline.count.saturating_add(added), lead: 0 };
            }
        }
        self.chain_mut(row.field).links.push((held, keys_before));
    }

    fn chain_mut(&mut self, field: FieldId) -> &mut Chain {
        self.by_field[field as usize].chain.get_or_insert_default()
    }

    fn count_new_keys(&mut self, row: &Row, anchor: u32, nth: u32, reader: &mut dyn Reader) -> Result<u32, Gone> {
        let mut add_keys = |index: &mut Index, row: &Row| {
            let Some(Value::Object(members)) = Values::new(index, reader).operand(row)? else { return Ok(0) };
            let keys = &mut index.chain_mut(row.field).keys;
            Ok(members.keys().filter(|key| keys.insert((anchor, xxh3_64(key.as_bytes())))).count() as u32)
        };
        if anchor + 1 == nth {
            let first = self.row(self.writes(row.field)[anchor as usize]);
            add_keys(self, &first)?;
        }
        add_keys(self, row)
    }

    fn sum(&mut self, row: &Row, nth: u32, reader: &mut dyn Reader) -> Result<(), Gone> {
        let mut values = Values::new(self, reader);
        let mut total = values.after_writes(row.field, nth)?;
        fold::apply(&mut total, Op::Add, values.operand(row)?);
        self.chain_mut(row.field).keep_total(nth, total.unwrap_or_default());
        Ok(())
    }

    /// Takes off the entries from `len` on, and returns them in order, as they were pushed.
    pub(super) fn split_off(&mut self, len: Pos) -> impl Iterator<Item = Row> + use<> {
        let mut took_version = false;
        for pos in (len..self.len()).rev() {
            let row = self.row(pos);
            took_version |= row.takes_version();
            self.forget(pos, &row);
        }
        let taken = self.rows.split_off(len);
        self.boards = Default::default();
        let mut latest_first = (0..len).rev().map(|pos| self.rows.get(pos)).peekable();
        self.last_seq = latest_first.peek().map_or(0, |row| row.seq);
        if took_version {
            self.last_version = latest_first.find(Row::takes_version).map(|row| (row.place.offset, row.version));
        }
        let mut whole_board = None;
        taken.filter_map(move |row| {
            if !row.has(Row::FROM_STATE) {
                return Some(row);
            }
            let line = Row { act: Act::State, field: NO_FIELD, flags: row.flags & !Row::FROM_STATE, ..row };
            (whole_board.replace(row.place) != Some(row.place)).then_some(line)
        })
    }

    /// Removes the latest row that they have from every lookup.
    fn forget(&mut self, pos: Pos, row: &Row) {
        self.activity[row.writer as usize].pop_if(|(_, count)| {
            *count -= 1;
            *count == 0
        });
        if let Some(step) = row.superstep.filter(|step| self.superstep_start(step.get()) == Some(pos)) {
            self.superstep_starts.remove(&step.get());
        }
        self.not_writes.pop_if(|other| *other == pos);
        if row.applied().is_some() {
            let field = &mut self.by_field[row.field as usize];
            field.writes.pop();
            self.written_fields.pop_if(|_| field.writes.is_empty());
            field.chain.take_if(|chain| {
                chain.pop(field.writes.len() as u32);
                chain.links.is_empty()
            });
        } else if let Some(reads) = self.reads.get_mut(&(row.writer, row.field)) {
            reads.pop_if(|read| *read == pos);
        }
    }

    pub(super) fn pack(&mut self) {
        self.rows.pack();
    }
}
