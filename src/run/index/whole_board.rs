//! Turns a line that holds the whole board into one entry for each difference.

use foldhash::HashMap;

use super::{FieldId, Index, Pos, Row, Values};
use crate::record::{Act, Body, Op, Outcome, Outline, Reader, Record};
use crate::value::fingerprint;

/// What earlier whole-board lines showed, so that each costs its own size and not the history's.
#[derive(Clone, Default)]
pub(super) struct Boards {
    /// The fingerprint of each field after so many of its writes.
    fingerprints: HashMap<FieldId, (usize, u64)>,
    /// Where the latest line's entries start, and its fields.
    latest: Option<(Pos, Vec<FieldId>)>,
}

impl Index {
    pub(super) fn push_whole_board(&mut self, line: Row, reader: &mut dyn Reader) {
        let Ok(Record { body: Body::State(board), .. }) = reader.record(line.place, None) else {
            return self.push_as_it_is(line, reader);
        };
        self.has_whole_boards = true;
        let (mut changes, mut present, is_accepted) = (Vec::new(), Vec::new(), line.outcome == Outcome::Accepted);
        for (name, value) in &board {
            let (field, new) = (self.fields.intern(Some(name.as_bytes())), fingerprint(value));
            let count = self.writes(field).len();
            let old = match self.boards.fingerprints.get(&field) {
                Some(&(after, old)) if after == count => Some(old),
                _ => {
                    Values::new(self, reader).after_writes(field, count as u32).ok().flatten().as_ref().map(fingerprint)
                }
            };
            if old != Some(new) {
                changes.push((field, Op::Set, Outline::of(Some(value))));
            }
            present.push(field);
            if is_accepted {
                self.boards.fingerprints.insert(field, (count + usize::from(old != Some(new)), new));
            }
        }
        let latest =
            if is_accepted { self.boards.latest.replace((self.len(), present)) } else { self.boards.latest.clone() };
        let mut may_be_set: Vec<FieldId> = match latest {
            Some((start, fields)) => {
                fields.into_iter().chain((start..self.len()).map(|pos| self.row(pos).field)).collect()
            }
            None => self.written_fields.clone(),
        };
        may_be_set.sort_unstable();
        may_be_set.dedup();
        let is_set = |field| self.writes(field).last().is_some_and(|&pos| self.row(pos).op() != Some(Op::Delete));
        let missing = may_be_set.into_iter().filter(|&field| !board.contains_key(self.fields.get(field)));
        changes.extend(missing.filter(|&field| is_set(field)).map(|field| (field, Op::Delete, Outline::default())));
        if changes.is_empty() {
            return self.push_as_it_is(line, reader);
        }
        let mut flags = line.flags | Row::FROM_STATE;
        for (field, op, value) in changes {
            self.push_as_it_is(Row { act: Act::Write(op), field, value, flags, ..line }, reader);
            flags &= !(Row::OPENS_SEQ | Row::HAS_FINDING);
        }
    }
}
