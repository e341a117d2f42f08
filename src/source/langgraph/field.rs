//! Follows one field through a run, and words each write so that replaying it gives the stored value.

use super::reducer::{Basis, Reducer, Verdict};
use super::step::{After, Change, Task, beyond, items, quoted, size};
use super::{messages, objects};
use crate::record::{Body, Kind, Level, Op, Outcome, Record, SourceFinding};
use crate::text::listed;
use crate::value::{Value, same};

/// Where each task of the functional API leaves its own result, so that two never clash.
const RETURN: &str = "__return__";

pub struct Field<'a> {
    pub name: &'a str,
    pub verdict: Verdict,
    pub value: Option<Value>,
}

impl Field<'_> {
    pub fn write(&self, op: Op, value: Option<Value>) -> Record {
        let result = self.value.as_ref().filter(|_| op == Op::Reduce).cloned();
        let result = result.or((op == Op::Reduce).then_some(Value::Null));
        Record { body: Body::Write { field: self.name.into(), op: Some(op), value, result }, ..Record::default() }
    }

    pub fn finding(&self, kind: Kind, level: Level, message: String, cure: &str) -> Option<SourceFinding> {
        let field = Some(self.name.into());
        Some(SourceFinding { kind, level, field, related: Vec::new(), message, cure: Some(cure.into()) })
    }

    /// One record for each of a step's writes.
    pub fn apply(&mut self, writes: &[(&Task, &Value)], after: After) -> Vec<Record> {
        let values: Vec<&Value> = writes.iter().map(|(_, value)| *value).collect();
        let may_clash = self.verdict.reducer == Reducer::Messages && values.len() > 1;
        let replaced = may_clash.then(|| messages::replaced(self.value.as_ref().map_or(&[], items), &values));
        let mut records = self.records(writes, values, after);
        for (earlier, later, texts) in replaced.into_iter().flatten() {
            let (loser, winner, [lost, kept]) = (writes[earlier].0, writes[later].0, texts.each_ref().map(quoted));
            let message = format!(
                "{} wrote {lost} and {} wrote {kept} to {} in one step under one message id, so only the second was kept.",
                loser.writer, winner.writer, self.name
            );
            let finding = self.finding(Kind::LostWrite, Level::Error, message, "Give each message an id of its own.");
            if loser.is_parallel() && !std::ptr::eq(loser, winner) {
                records[later].source_finding = finding;
            }
        }
        records
    }

    fn records(&mut self, writes: &[(&Task, &Value)], values: Vec<&Value>, after: After) -> Vec<Record> {
        if let Some(at) = values.iter().position(|value| objects::overwrite(value).is_some()) {
            return self.overwritten(writes, at, after);
        }
        let Verdict { reducer, basis, may_be_extreme, .. } = self.verdict;
        if let Some(records) = self.appended_messages(&values, after) {
            return records;
        }
        if matches!(after, After::Unknown) {
            return self.unconfirmed(writes, &values);
        }
        let fits = reducer.fits(self.value.as_ref(), &values, after);
        let is_kept = |value: &Value| values.last().is_some_and(|last| same(value, last));
        let losers = || writes.iter().filter(|(task, value)| task.is_parallel() && !is_kept(value));
        // A reducer that passes over `None` looks just like one that keeps the last.
        let may_skip_none =
            reducer == Reducer::Replace && basis != Basis::Given && losers().all(|write| write.1.is_null());
        let is_doubted = losers().next().is_some() && (may_be_extreme || may_skip_none);
        let was_empty = self.value.as_ref().is_none_or(|old| size(old) == 0);
        let loser = losers().find(|write| is_doubted && !(was_empty && write.1.is_null()));
        if fits && !is_doubted && reducer.op().is_some() {
            return self.replayed(&values, false);
        }
        let mut stored = after.value(self.value.as_ref());
        let mut records = Vec::new();
        for (at, &value) in values.iter().enumerate() {
            if at + 1 == values.len() {
                self.value = stored.take();
            } else if fits {
                reducer.fold(&mut self.value, value, at == 0);
            }
            let expanded = messages::of_write(value).filter(|_| reducer == Reducer::Messages);
            records.push(self.write(Op::Reduce, Some(expanded.map_or_else(|| value.clone(), Value::Array))));
        }
        if !fits {
            let note = "No known reducer gives the stored value, so it is shown at the step's last write to the field.";
            records.iter_mut().for_each(|record| record.note = Some(note.into()));
        } else if let (Some((loser, lost)), Some((winner, kept)), Some(last)) =
            (loser, writes.last(), records.last_mut())
        {
            let (name, lost, kept) = (self.name, quoted(lost), quoted(kept));
            let message = format!(
                "{} wrote {lost} and {} wrote {kept} to {name} in one step, and only {kept} was kept.",
                loser.writer, winner.writer
            );
            let cure = "If the reducer is meant to choose one, say so with --reducer FIELD=reduce. Otherwise combine the writes.";
            last.source_finding = self.finding(Kind::LostWrite, Level::Warning, message, cure);
        }
        records
    }

    /// Writes whose outcome was not stored. Where the reducer is in doubt, a clash is only a suspected loss.
    fn unconfirmed(&mut self, writes: &[(&Task, &Value)], values: &[&Value]) -> Vec<Record> {
        let Verdict { reducer, basis, misses, may_be_extreme, .. } = self.verdict;
        let is_doubted = values.len() > 1
            && matches!(reducer, Reducer::Replace | Reducer::Merge)
            && (basis == Basis::Assumed || basis == Basis::Inferred && (misses > 0 || may_be_extreme));
        let mut records = self.replayed(values, is_doubted);
        let erases = |later: &Value, earlier: &Value| match earlier.as_object().filter(|_| reducer == Reducer::Merge) {
            Some(members) => members.iter().any(|(key, old)| later.get(key).is_some_and(|new| !same(old, new))),
            None => !same(earlier, later) && !objects::is_opaque(earlier),
        };
        if let Some(end) = self.value.as_ref().filter(|_| is_doubted && self.name != RETURN)
            && let Some((loser, lost)) = writes.iter().find(|(task, value)| task.is_parallel() && erases(end, value))
            && let Some(((winner, kept), record)) =
                writes.iter().zip(&mut records).rfind(|((_, value), _)| erases(value, lost))
            && !std::ptr::eq(*loser, *winner)
        {
            let (name, lost, kept) = (self.name, quoted(lost), quoted(kept));
            let message = format!(
                "{} wrote {lost} and {} wrote {kept} to {name} in one step whose result was not stored, so one may have erased the other.",
                loser.writer, winner.writer
            );
            let cure = "If the reducer keeps both, name it with --reducer FIELD=OP. Otherwise combine the writes.";
            record.source_finding = self.finding(Kind::LostWrite, Level::Warning, message, cure);
        }
        records
    }

    /// Writes whose outcome is the reducer's. Doubted ones are worded so that they prove nothing.
    fn replayed(&mut self, values: &[&Value], is_doubted: bool) -> Vec<Record> {
        let Verdict { reducer, basis, .. } = self.verdict;
        let replay = |(at, &value): (usize, &&Value)| {
            if reducer == Reducer::Messages
                && let Some(new) = messages::of_write(value)
                && let Value::Array(list) = self.value.get_or_insert_with(|| Value::Array(Vec::new()))
            {
                let op = if messages::add(list, new.clone()) { Op::Append } else { Op::Reduce };
                return self.write(op, Some(new.into()));
            }
            // A mere assumption must not be able to raise a finding.
            let could_alarm = self.value.is_some() && (value.is_array() || value.is_object()) || values.len() > 1;
            let doubted = is_doubted || basis == Basis::Assumed && reducer == Reducer::Replace && could_alarm;
            let fits = reducer.fold(&mut self.value, value, at == 0);
            if !fits {
                self.value = Some(value.clone());
            }
            self.write(reducer.op().filter(|_| fits && !doubted).unwrap_or(Op::Reduce), Some(value.clone()))
        };
        values.iter().enumerate().map(replay).collect()
    }

    /// Messages that went on the end are shown as stored, with the ids that the reducer gave them.
    fn appended_messages(&mut self, values: &[&Value], after: After) -> Option<Vec<Record>> {
        let mut tail = (self.verdict.reducer == Reducer::Messages).then(|| after.appended(self.value.as_ref()))??;
        let mut records = Vec::new();
        for value in values {
            let written = messages::of_write(value)?;
            let stored = tail.split_off(..written.len()).filter(|stored| messages::alike(&written, stored))?;
            records.push(self.write(Op::Append, Some(stored.into())));
        }
        tail.is_empty().then(|| {
            after.apply(&mut self.value);
            self.value.get_or_insert_with(|| Value::Array(Vec::new()));
            records
        })
    }

    /// A step in which the write at `at` is an `Overwrite`, which discards all the others.
    fn overwritten(&mut self, writes: &[(&Task, &Value)], at: usize, after: After) -> Vec<Record> {
        let (overwriter, write) = writes[at];
        let written = objects::overwrite(write).cloned();
        let stored = if matches!(after, After::Unknown) { written.clone() } else { after.value(self.value.as_ref()) };
        let mut records = self.replayed(&writes[..at].iter().map(|(_, value)| *value).collect::<Vec<_>>(), false);
        self.value = stored;
        // Alone it replaces on purpose, and a `set` would pass for a forgotten reducer.
        let record = if at == 0 { self.write(Op::Reduce, written) } else { self.write(Op::Set, self.value.clone()) };
        records.push(Record { note: Some("An Overwrite, which bypasses the reducer.".into()), ..record });
        for (task, value) in &writes[at + 1..] {
            let message = format!(
                "{} wrote {} to {}, but {}'s Overwrite in the same step discarded it.",
                task.writer,
                quoted(value),
                self.name,
                overwriter.writer
            );
            let finding =
                self.finding(Kind::LostWrite, Level::Error, message, "Run the Overwrite in a step of its own.");
            let source_finding = finding.filter(|_| !std::ptr::eq(*task, overwriter));
            records.push(Record { source_finding, ..self.unapplied(value, Outcome::Pending) });
        }
        records
    }

    pub fn unapplied(&self, value: &Value, outcome: Outcome) -> Record {
        let Verdict { reducer, .. } = self.verdict;
        let op = if reducer == Reducer::Messages { Some(Op::Append) } else { reducer.op() };
        Record { outcome, ..self.write(op.unwrap_or(Op::Set), Some(value.clone())) }
    }

    /// A stored change that no write accounts for. It is worded so that it raises no finding by itself.
    pub fn adopt(&mut self, after: After) -> Option<Record> {
        let before = self.value.as_ref();
        let old = before.map_or(&[][..], items);
        if let Some(tail) = after.appended(before).filter(|tail| !old.is_empty() && beyond(old, tail).is_none()) {
            after.apply(&mut self.value);
            return (!tail.is_empty()).then(|| self.write(Op::Append, Some(tail.into())));
        }
        let new = after.value(before);
        if before.zip(new.as_ref()).map_or(before.is_none() && new.is_none(), |(old, new)| same(old, new)) {
            return None;
        }
        let replaces_parts = before.is_some_and(|old| size(old) > 0 && (old.is_array() || old.is_object()));
        self.value = new;
        Some(match &self.value {
            None => self.write(Op::Delete, None),
            Some(new) => {
                self.write(if replaces_parts && size(new) > 0 { Op::Reduce } else { Op::Set }, Some(new.clone()))
            }
        })
    }

    /// The trace of a node that grew the list in place and also returned it: the list ends as that write, twice.
    pub fn mutation_before(&mut self, writes: &[(&Task, &Value)], after: After) -> Option<(Record, Record)> {
        let [(task, write @ Value::Array(list))] = writes else { return None };
        let old = self.value.as_ref()?.as_array()?;
        let gained = beyond(old, list).filter(|gained| !gained.is_empty())?;
        if !beyond(list, beyond(gained, after.appended(self.value.as_ref())?)?)?.is_empty() {
            return None;
        }
        let mutation = self.appended_in_place(gained, std::slice::from_ref(task));
        Reducer::Append.fold(&mut self.value, write, false);
        Some((mutation, self.write(Op::Append, Some((*write).clone()))))
    }

    /// See [`Reducer::surplus`].
    pub fn surplus(&self, writes: &[(&Task, &Value)], after: After) -> Option<(Change, Vec<Value>)> {
        let (reducer, before) = (self.verdict.reducer, self.value.as_ref());
        let values: Vec<&Value> = writes.iter().map(|(_, value)| *value).collect();
        let is_plain =
            !matches!(after, After::Unknown) && values.iter().all(|value| objects::overwrite(value).is_none());
        (is_plain && !reducer.fits(before, &values, after)).then(|| reducer.surplus(before, &values, after))?
    }

    /// The record of items that one of the `suspects` appended in place.
    pub fn appended_in_place(&mut self, more: &[Value], suspects: &[Task]) -> Record {
        Reducer::Append.fold(&mut self.value, &more.into(), false);
        Record { source_finding: self.mutated(suspects), ..self.write(Op::Append, Some(more.into())) }
    }

    pub fn mutated(&self, suspects: &[Task]) -> Option<SourceFinding> {
        let mut names: Vec<String> = suspects.iter().map(|task| task.writer.clone()).collect();
        names.dedup();
        let when = if names.is_empty() { String::new() } else { format!(" around the time {} ran", listed(&names)) };
        let message = format!("{} changed without a write{when}: it was mutated in place.", self.name);
        self.finding(
            Kind::UntrackedChange,
            Level::Warning,
            message,
            "Leave the state as it is given, and return the change.",
        )
    }
}
