//! Somebody wrote a field that has other owners.

use foldhash::HashMap;

use super::{Explanation, Hit, Rule, Step, Teller};
use crate::record::{Kind, Level};
use crate::run::{FieldId, Pos, WriterId};
use crate::text::{inert, listed};

#[derive(Default)]
pub struct WrongWriter {
    first: HashMap<(FieldId, WriterId), Pos>,
}

impl Rule for WrongWriter {
    #[inline(always)]
    fn check(&mut self, step: &mut Step) -> Option<Hit> {
        let row = step.row;
        let owners = &step.declaration.rule(row.field)?.owners;
        step.accepted().filter(|_| !owners.is_empty() && !owners.contains(&row.writer))?;
        let is_first = *self.first.entry((row.field, row.writer)).or_insert(step.pos) == step.pos;
        is_first.then(|| Hit { kind: Kind::WrongWriter, level: Level::Warning, case: 0, related: Vec::new() })
    }

    fn rewind(&mut self, len: Pos) {
        self.first.retain(|_, pos| *pos < len);
    }

    fn explain(&self, teller: &mut Teller) -> Explanation {
        let (run, row) = (teller.run, teller.row);
        let owners = run.schema.at(row.place.offset).rule(row.field).into_iter().flat_map(|rule| &rule.owners);
        let mut owners: Vec<String> = owners.take(6).map(|&owner| inert(run.index.writers.get(owner)).into()).collect();
        owners.get_mut(5).into_iter().for_each(|sixth| *sixth = "others".into());
        let (writer, value, field) = (teller.writer(), teller.value(), teller.field());
        teller.say(
            format!("{writer} wrote {value} to {field}, which belongs to {}.", listed(&owners)),
            "Have the owner make this write, or declare this writer as an owner too.",
        )
    }
}
