//! Somebody wrote a field that has other owners.

use foldhash::HashMap;

use super::{Explanation, Hit, Rule, Step, Teller};
use crate::record::{Kind, Level};
use crate::run::{FieldId, NOBODY, Pos, WriterId};
use crate::text::{inert, listed};

#[derive(Clone, Default)]
pub struct WrongWriter {
    first: HashMap<(FieldId, WriterId), Pos>,
    /// Answers for long lists of owners, by the offset of their declaration.
    is_owner: HashMap<(u64, FieldId, WriterId), bool>,
}

const FEW: usize = 8;

impl Rule for WrongWriter {
    #[inline(always)]
    fn check(&mut self, step: &mut Step) -> Option<Hit> {
        let (row, owners, writers) = (step.row, step.rule.owners, &step.values.index.writers);
        step.accepted().filter(|_| !owners.is_empty())?;
        let is_owner = || row.writer != NOBODY && owners.iter().any(|owner| owner == writers.get(row.writer));
        let key = (step.declaration.offset, row.field, row.writer);
        let may_write =
            if owners.len() > FEW { *self.is_owner.entry(key).or_insert_with(is_owner) } else { is_owner() };
        if may_write {
            return None;
        }
        let is_first = *self.first.entry((row.field, row.writer)).or_insert(step.pos) == step.pos;
        is_first.then(|| Hit { kind: Kind::WrongWriter, level: Level::Warning, case: 0, related: Vec::new() })
    }

    fn rewind(&mut self, len: Pos) {
        self.first.retain(|_, pos| *pos < len);
    }

    fn explain(&self, teller: &mut Teller) -> Explanation {
        let (run, row) = (teller.run, teller.row);
        let owners = run.schema.at(row.place.offset).rule(row.field, &run.index).owners;
        let mut owners: Vec<String> = owners.iter().take(6).map(|owner| inert(owner).into()).collect();
        owners.get_mut(5).into_iter().for_each(|sixth| *sixth = "others".into());
        let (writer, value, field) = (teller.writer(), teller.value(), teller.field());
        teller.say(
            format!("{writer} wrote {value} to {field}, which belongs to {}.", listed(&owners)),
            "Have the owner make this write, or declare this writer as an owner too.",
        )
    }
}
