//! The writes of a step that LangGraph never applied: pending, refused or abandoned.

use super::field::Field;
use super::messages;
use super::reducer::{Basis, Reducer};
use super::step::{Fate, Step, Task, quoted};
use crate::record::{Kind, Level, Outcome, Record};
use crate::value::{Value, same};

/// The fields to blame for an `InvalidUpdateError`, which LangGraph does not record: of those that were written twice
/// and have shown no reducer, the ones least likely to have one.
pub fn collisions<'s, 'f>(step: &'s Step, named: impl Fn(&str) -> &'f Field<'f>) -> Vec<&'s str> {
    let mut suspects = Vec::new();
    for (field, mut writes) in step.writes() {
        writes.retain(|(task, _)| task.is_parallel());
        let Field { verdict, value, .. } = named(field);
        let [(_, first), _, ..] = writes[..] else { continue };
        let folds = verdict.basis != Basis::Given && value.as_ref().is_some_and(messages::has_passed_reducer);
        if !folds && verdict.reducer == Reducer::Replace && verdict.misses == 0 && !verdict.takes_parallel_writes {
            let doubt = match first {
                _ if matches!(verdict.basis, Basis::Given | Basis::Inferred) => 0,
                _ if messages::has_identified(first) => 3,
                Value::Array(_) | Value::Object(_) => 2,
                Value::Number(_) => 1,
                _ => 0,
            };
            suspects.push((doubt, field));
        }
    }
    let least = suspects.iter().map(|(doubt, _)| *doubt).min();
    suspects.into_iter().filter(|(doubt, _)| Some(*doubt) == least).map(|(_, field)| field).collect()
}

/// The record of one write. `later` are the steps that followed.
pub fn record(
    field: &Field,
    (task, value): (&Task, &Value),
    fate: Fate,
    collisions: &[&str],
    later: &[Step],
) -> Record {
    let refused = fate == Fate::Stopped && task.is_parallel() && collisions.contains(&field.name);
    let note = match fate {
        Fate::Stopped if refused => {
            "LangGraph raises InvalidUpdateError when a field with no reducer is written twice in a step."
        }
        Fate::Stopped => "Never applied, because its step failed.",
        Fate::Abandoned => "Never applied: the thread went on without finishing this step.",
        Fate::Unknown => "The steps after this write were not stored, so its own effect cannot be shown.",
        _ if collisions.contains(&field.name) => {
            "Not committed yet. If the field has no reducer, this step fails with InvalidUpdateError."
        }
        _ => "Not committed yet.",
    };
    let mut record = field.unapplied(value, if refused { Outcome::Refused } else { Outcome::Pending });
    record.note = Some(note.into());
    if fate == Fate::Abandoned && !is_repeated(field.name, task, value, later) {
        let message = format!(
            "{} finished and wrote {} to {}, but its step did not complete and the thread went on without it.",
            task.writer,
            quoted(value),
            field.name
        );
        let cure = "Resume the thread with None or a Command before giving it anything new.";
        record.source_finding = field.finding(Kind::LostWrite, Level::Error, message, cure);
    }
    record
}

/// Whether the node's next run made the same write, so that nothing was lost.
fn is_repeated(field: &str, task: &Task, value: &Value, later: &[Step]) -> bool {
    let applied = later.iter().filter(|step| step.fate == Fate::Applied);
    let mut reruns =
        applied.map(|step| step.tasks.iter().filter(|other| other.writer == task.writer).collect::<Vec<_>>());
    let next = reruns.find(|tasks| !tasks.is_empty()).unwrap_or_default();
    next.iter().flat_map(|task| &task.writes).any(|(name, written)| name == field && same(written, value))
}
