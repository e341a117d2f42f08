//! A write was refused. Two refusals of one field in one superstep mean that the step failed.

use foldhash::HashMap;

use super::{Explanation, Hit, Rule, Step, Teller};
use crate::record::{Kind, Level, Op, Outcome};
use crate::run::index::slot;
use crate::run::{FieldId, NOBODY, Pos, WriterId};

#[derive(Clone, Default)]
pub struct Refusal {
    first_in_superstep: HashMap<(FieldId, u64), Pos>,
    /// A base above a refused one shows that its writer read again. These need no rewinding, as order plays no part.
    highest_base_on_field: HashMap<(WriterId, FieldId), u64>,
    highest_base: Vec<u64>,
    last_version: (u64, u64),
    versions_are_per_field: bool,
}

impl Refusal {
    fn read_again(&self, teller: &Teller) -> Option<bool> {
        let (row, index) = (&teller.row, &teller.run.index);
        if row.writer == NOBODY {
            return None;
        }
        let read = index.last_read(row.writer, row.field, index.len());
        if read.is_some_and(|read| read > teller.finding.pos) {
            return Some(true);
        }
        let Some(base) = row.base else { return read.map(|_| false) };
        let on_field = self.highest_base_on_field.get(&(row.writer, row.field));
        let anywhere = self.highest_base.get(row.writer as usize).filter(|_| !self.versions_are_per_field);
        Some(on_field.max(anywhere).is_some_and(|&highest| highest > base.get()))
    }
}

impl Rule for Refusal {
    #[inline(always)]
    fn check(&mut self, step: &mut Step) -> Option<Hit> {
        let row = step.row;
        row.op()?;
        let refused = row.outcome == Outcome::Refused;
        if row.takes_version() {
            self.versions_are_per_field |= row.seq > self.last_version.0 && row.version <= self.last_version.1;
            self.last_version = (row.seq, row.version);
        }
        if let Some(base) = row.base.filter(|_| refused || !self.highest_base.is_empty()) {
            let key = (row.writer, row.field);
            let anywhere = slot(&mut self.highest_base, row.writer);
            *anywhere = base.get().max(*anywhere);
            if refused || self.highest_base_on_field.contains_key(&key) {
                let on_field = self.highest_base_on_field.entry(key).or_default();
                *on_field = base.get().max(*on_field);
            }
        }
        if !refused {
            return None;
        }
        let first = row.superstep.map(|at| *self.first_in_superstep.entry((row.field, at.get())).or_insert(step.pos));
        let (level, related) = match first {
            Some(first) if first != step.pos => (Level::Error, Some(first)),
            _ => (Level::Note, step.race.and_then(|race| race.unseen)),
        };
        Some(Hit { kind: Kind::Conflict, level, case: 0, related: related.into_iter().collect() })
    }

    fn rewind(&mut self, len: Pos) {
        self.first_in_superstep.retain(|_, pos| *pos < len);
        self.last_version = (u64::MAX, 0);
    }

    fn explain(&self, teller: &mut Teller) -> Explanation {
        let (row, other) = (teller.row, teller.other());
        let (writer, rival, field) = (teller.writer(), teller.writer_of(&other), teller.field());
        if teller.finding.level == Level::Error {
            let (theirs, ours) = (teller.value_of(&other), teller.value());
            return teller.say(
                format!(
                    "{rival} wrote {theirs} and {writer} wrote {ours} to {field} in one superstep, so the step failed."
                ),
                "Give the field a reducer, or let only one writer set it in each step.",
            );
        }
        let mut message = format!("{writer} tried to {} and was refused", teller.deed(&row));
        if !teller.related.is_empty() {
            let cause = match other.op() {
                Some(Op::Set) => format!("{rival} had changed it to {}", teller.value_of(&other)),
                _ => format!("it had not seen {rival} {}", teller.deed(&other)),
            };
            message += &format!(", because {cause} at #{}", other.seq);
        }
        let (ending, cure) = match self.read_again(teller) {
            None if row.superstep.is_some() => {
                (".", "A step fails as a whole. Look for another write to one of its fields in the same superstep.")
            }
            Some(true) => ("; it read again.", "None is needed: the check kept the earlier write safe."),
            Some(false) => {
                ("; it has not read again.", "After a refusal, read the field again and decide before retrying.")
            }
            None => (".", "After a refusal, read the field again and decide before retrying."),
        };
        teller.say(message + ending, cure)
    }
}
