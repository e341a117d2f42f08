//! One entry of the history, without its value.

use nonmax::NonMaxU64;

use crate::record::{Act, Op, Outcome, Outline, Place, Shape};

/// An entry's position in its run, from 0. A cursor is a count of entries, so cursor N shows positions below N.
pub type Pos = u32;
pub type FieldId = u32;
pub type WriterId = u32;

pub const NOBODY: WriterId = 0;
pub const NO_FIELD: FieldId = 0;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Row {
    pub place: Place,
    pub seq: u64,
    /// For an accepted write, the version it gave its field.
    pub version: u64,
    pub base: Option<NonMaxU64>,
    pub superstep: Option<NonMaxU64>,
    pub writer: WriterId,
    pub field: FieldId,
    /// Of what was written or, for a `reduce`, of the result.
    pub value: Outline,
    pub act: Act,
    pub outcome: Outcome,
    pub flags: u8,
}

pub(super) const WORDS: usize = 12;
pub(super) const WRITER_WORD: usize = 7;
pub(super) const FIELD_WORD: usize = 8;

impl Row {
    pub const VERSION_GIVEN: u8 = 1;
    /// A difference found in a whole-board line.
    pub const FROM_STATE: u8 = 2;
    /// Its seq differs from that of the line before it in the file.
    pub const OPENS_SEQ: u8 = 4;
    pub const HAS_OVERLAPS: u8 = 8;
    pub const HAS_FINDING: u8 = 16;

    #[inline]
    pub fn has(&self, flag: u8) -> bool {
        self.flags & flag != 0
    }

    #[inline]
    pub fn op(&self) -> Option<Op> {
        if let Act::Write(op) = self.act { Some(op) } else { None }
    }

    /// The op, if this entry changed the board.
    #[inline]
    pub fn applied(&self) -> Option<Op> {
        self.op().filter(|_| self.outcome == Outcome::Accepted)
    }

    /// Whether this comes from the producer's own snapshot, and so is nobody's write.
    #[inline]
    pub fn is_snapshot(&self) -> bool {
        self.writer == NOBODY && (self.has(Row::FROM_STATE) || self.act == Act::State)
    }

    /// Whether its line counts as an accepted write line, and so has a version.
    #[inline]
    pub fn takes_version(&self) -> bool {
        self.outcome == Outcome::Accepted
            && matches!(self.act, Act::Write(_) | Act::State | Act::Nothing)
            && !self.is_snapshot()
    }

    /// An unknown writer is the same as nobody, another unknown one included.
    #[inline]
    pub fn is_by(&self, writer: WriterId) -> bool {
        self.writer == writer && writer != NOBODY
    }

    /// As numbers that differ little from those of neighbouring rows.
    #[inline]
    pub(super) fn to_words(self, pos: u64) -> [u64; WORDS] {
        let act = match self.act {
            Act::Write(op) => op as u64,
            Act::Read => 6,
            Act::Message => 7,
            Act::State => 8,
            Act::Event => 9,
            Act::Nothing => 10,
        };
        let behind = |base: NonMaxU64| match self.seq.checked_sub(base.get()) {
            Some(distance) => 2 * distance + 1,
            None => 2 * (base.get() - self.seq),
        };
        [
            self.place.offset,
            self.place.len.into(),
            self.place.check.into(),
            self.seq.wrapping_sub(pos),
            self.version.wrapping_sub(self.seq),
            self.base.map_or(0, behind),
            self.superstep.map_or(0, |step| step.get() + 1),
            self.writer.into(),
            self.field.into(),
            self.value.shape as u64 | u64::from(self.value.count) << 3,
            act | (self.outcome as u64) << 4,
            self.flags.into(),
        ]
    }

    #[inline]
    pub(super) fn from_words(words: [u64; WORDS], pos: u64) -> Row {
        let [offset, len, check, seq, version, base, superstep, writer, field, value, act, flags] = words;
        let seq = seq.wrapping_add(pos);
        Row {
            place: Place { offset, len: len as u32, check: check as u16 },
            seq,
            version: version.wrapping_add(seq),
            base: match base {
                0 => None,
                _ if base % 2 == 1 => NonMaxU64::new(seq - base / 2),
                _ => NonMaxU64::new(seq + base / 2),
            },
            superstep: NonMaxU64::new(superstep.wrapping_sub(1)),
            writer: writer as WriterId,
            field: field as FieldId,
            value: Outline { shape: Shape::ALL[value as usize & 7], count: (value >> 3) as u32, lead: 0 },
            act: match act as usize & 15 {
                op @ 0..6 => Act::Write(Op::ALL[op]),
                other => [Act::Read, Act::Message, Act::State, Act::Event, Act::Nothing][other - 6],
            },
            outcome: [Outcome::Accepted, Outcome::Refused, Outcome::Pending][act as usize >> 4],
            flags: flags as u8,
        }
    }
}
