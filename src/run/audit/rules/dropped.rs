//! A list or an object was replaced by one that keeps nothing of it: the mark of a forgotten reducer.

use foldhash::HashSet;

use super::{Explanation, Hit, Rule, Step, Teller};
use crate::record::{Kind, Level, Op, Shape};
use crate::value::{Value, fingerprint};

#[derive(Clone, Default)]
pub struct Dropped;

impl Rule for Dropped {
    #[inline(always)]
    fn check(&mut self, step: &mut Step) -> Option<Hit> {
        let (old, new) = (step.field.holds, step.row.value);
        // Not short-circuited: the outcome is nearly always false, but each part is hard to predict.
        let may_share_nothing = (old.count > 0) & (new.count > 0) & (old.shape == new.shape);
        if may_share_nothing & ((old.lead != new.lead) | (new.lead == 0)) {
            compare(Step { values: step.values, ..*step })
        } else {
            None
        }
    }

    fn explain(&self, teller: &mut Teller) -> Explanation {
        let (earlier, old, new) = (teller.other(), teller.value_before(), teller.value());
        let (writer, field, other) = (teller.writer(), teller.field(), teller.writer_of(&earlier));
        let (parts, reducer) =
            if teller.row.value.shape == Shape::List { ("items", "append") } else { ("keys", "merge") };
        teller.say(
            format!("{writer} replaced {field} with {new}, which keeps none of the {parts} in {old}, left by {other} at #{}.", earlier.seq),
            format!("Give the field the {reducer} reducer; or, if replacing is meant, declare its reducer as \"set\"."),
        )
    }
}

#[cold]
fn compare(step: Step) -> Option<Hit> {
    let (row, last) = (step.row, step.field.last?);
    let is_explained = step.race.is_some_and(|race| !race.lost.is_empty() || race.unseen.is_some());
    let is_meant = step.rule.reducer == Some(Op::Set);
    // A list must be another writer's, and a snapshot is nobody's write.
    let is_own_list =
        row.value.shape == Shape::List && (row.is_by(last.writer) || step.values.index.row(last.pos).is_snapshot());
    if step.accepted()? != Op::Set || is_explained || is_meant || is_own_list {
        return None;
    }
    let keeps_some =
        match (step.values.after_writes(row.field, step.field.count).ok()??, step.values.operand(row).ok()??) {
            (Value::Array(old), Value::Array(new)) => {
                let new: HashSet<u64> = new.iter().map(fingerprint).collect();
                old.iter().any(|item| new.contains(&fingerprint(item)))
            }
            (Value::Object(old), Value::Object(new)) => new.keys().any(|key| old.contains_key(key)),
            _ => true,
        };
    (!keeps_some).then(|| Hit { kind: Kind::Dropped, level: Level::Warning, case: 0, related: vec![last.pos] })
}
