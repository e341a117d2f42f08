//! A writer sent a whole list back through a reducer that appends.

use super::{Explanation, Hit, Rule, Step, Teller};
use crate::record::{Kind, Level, Op, Shape};
use crate::text::counted;
use crate::value::{Value, same};

#[derive(Clone, Default)]
pub struct Duplicated;

impl Rule for Duplicated {
    #[inline(always)]
    fn check(&mut self, step: &mut Step) -> Option<Hit> {
        let (old, new) = (step.field.holds, step.row.value);
        let extends = matches!(step.row.applied()?, Op::Append | Op::Add);
        if !(extends && old.shape == Shape::List && new.shape == Shape::List && (1..=new.count).contains(&old.count)) {
            return None;
        }
        let old = step.values.after_writes(step.row.field, step.field.count).ok()??;
        let (Value::Array(old), Value::Array(new)) = (old, step.values.operand(step.row).ok()??) else { return None };
        let level = if new.len() == 1 { Level::Note } else { Level::Warning };
        let related = vec![step.field.last?.pos];
        old.iter().zip(&new).all(|(old, new)| same(old, new)).then_some(Hit {
            kind: Kind::Duplicated,
            level,
            case: 0,
            related,
        })
    }

    fn explain(&self, teller: &mut Teller) -> Explanation {
        let held = teller.run.index.held_at(teller.row.field, teller.finding.pos).outline.count;
        let (writer, value, field, items) =
            (teller.writer(), teller.value(), teller.field(), counted(held as usize, "item"));
        teller.say(
            format!("{writer} appended {value} to {field}, which repeats the {items} already there."),
            "Send only the new items to a field that appends. A subgraph needs a key of its own for its output.",
        )
    }
}
