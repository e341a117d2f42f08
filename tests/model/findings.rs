//! A naive audit: each row of the reference's table, checked against every earlier entry.

use std::collections::HashMap;

use serde_json::Value;

use crate::replay::{Entry, Run};
use crate::values::{holds, is_change, items, keys};

/// Seq, field, kind, level and related seqs.
pub type Finding = (u64, Option<String>, &'static str, &'static str, Vec<u64>);

#[derive(Default)]
struct History {
    /// Positions of accepted writes, snapshots' differences included.
    writes: Vec<usize>,
    /// Those that changed something, and those of them whose change still holds.
    changes: Vec<usize>,
    holding: Vec<usize>,
    refused: Vec<usize>,
    version: u64,
    recount: usize,
}

/// An entry, and all that came before it.
struct Scene<'a> {
    earlier: &'a [Entry],
    entry: &'a Entry,
    /// The writer's latest read of the field or of the board.
    read: Option<usize>,
    /// The latest write to the field whose version is below the one before it.
    recount: usize,
    found: Vec<Finding>,
}

fn same_writer(a: &Entry, b: &Entry) -> bool {
    a.writer.is_some() && a.writer == b.writer
}

/// Enough for the names that the generator uses.
fn skeleton(name: &str) -> Vec<char> {
    let mut letters: Vec<char> = name.to_lowercase().chars().filter(|c| !"-_ ".contains(*c)).collect();
    letters.dedup();
    letters
}

impl Scene<'_> {
    fn report(&mut self, kind: &'static str, level: &'static str, related: &[usize]) {
        let seqs = related[related.len().saturating_sub(20)..].iter().map(|&pos| self.earlier[pos].seq).collect();
        self.found.push((self.entry.seq, self.entry.field.clone(), kind, level, seqs));
    }

    /// The number of the rule by which the entry had not seen an earlier write.
    fn unseen_by_rule(&self, pos: usize) -> Option<u8> {
        let (w, p) = (self.entry, &self.earlier[pos]);
        match w.base {
            _ if p.is_snapshot => None,
            Some(base) => (p.version > Some(base) && pos >= self.recount && !same_writer(w, p)).then_some(1),
            None if w.superstep.is_some() && w.superstep == p.superstep => Some(2),
            None if self.read.is_some_and(|read| read < pos) && !same_writer(w, p) => Some(3),
            None => w.overlaps.contains(&p.seq).then_some(4),
        }
    }

    fn latest_unseen(&self, among: &[usize]) -> Option<usize> {
        among.iter().rev().copied().find(|&pos| self.unseen_by_rule(pos).is_some())
    }

    fn refusal(&mut self, history: &History) {
        let step = self.entry.superstep;
        match history.refused.iter().find(|&&pos| step.is_some() && self.earlier[pos].superstep == step) {
            Some(&first) => self.report("conflict", "error", &[first]),
            None => self.report("conflict", "note", self.latest_unseen(&history.writes).as_slice()),
        }
    }

    fn race(&mut self, history: &mut History) {
        let w = self.entry;
        let equal_numbers = w.is_op(&["set"]) && w.before == w.after && w.after.as_ref().is_some_and(Value::is_number);
        let can_lose = w.is_op(&["set", "delete", "merge"]) && !w.is_snapshot;
        let mut lost = Vec::new();
        history.holding.retain(|&pos| {
            let p = &self.earlier[pos];
            let is_unseen = can_lose && self.unseen_by_rule(pos).is_some();
            let still_holds = if p.is_op(&["add"]) && !p.is_misfit && p.after.as_ref().is_some_and(Value::is_number) {
                !w.is_op(&["set", "delete"])
            } else {
                holds(p.before.as_ref(), p.after.as_ref(), w.after.as_ref())
                    && !(equal_numbers && is_unseen && p.after == w.after)
            };
            lost.extend((is_unseen && !still_holds).then_some(pos));
            still_holds
        });
        if !lost.is_empty() {
            let only_overlaps = lost.iter().all(|&pos| self.unseen_by_rule(pos) == Some(4));
            let is_suspected = only_overlaps || equal_numbers && w.base.is_none();
            self.report("lost_write", if is_suspected { "warning" } else { "error" }, &lost);
        } else if w.base.is_some() && w.is_op(&["set", "delete"]) {
            self.latest_unseen(&history.changes).into_iter().for_each(|pos| self.report("conflict", "note", &[pos]));
        }
    }

    fn reducers(&mut self, previous: usize) {
        let w = self.entry;
        let (old, new) = (items(w.before.as_ref()), items(w.written.as_ref()));
        let drops_items =
            shares_nothing(old, new) && !same_writer(w, &self.earlier[previous]) && !self.earlier[previous].is_snapshot;
        let drops_keys = shares_nothing(&keys(w.before.as_ref()), &keys(w.written.as_ref()));
        let is_meant = w.rule().is_some_and(|rule| rule["reducer"] == "set");
        if w.is_op(&["set"]) && self.found.is_empty() && !is_meant && (drops_items || drops_keys) {
            self.report("dropped", "warning", &[previous]);
        }
        if w.is_op(&["append", "add"]) && !old.is_empty() && new.starts_with(old) {
            self.report("duplicated", if new.len() == 1 { "note" } else { "warning" }, &[previous]);
        }
    }

    fn declaration(&mut self, history: &History) {
        let w = self.entry;
        let is_unknown = |entry: &Entry| entry.declared.is_some() && entry.rule().is_none();
        let is_outsider = |entry: &Entry| {
            let writer = Value::from(entry.writer.clone());
            let owner = entry.rule().and_then(|rule| rule.get("owner"));
            owner.is_some_and(|owner| *owner != writer && !items(Some(owner)).contains(&writer))
        };
        let writes = || history.writes.iter().map(|&pos| &self.earlier[pos]).filter(|entry| !entry.is_snapshot);
        let is_first_unknown = is_unknown(w) && !writes().any(is_unknown);
        let is_first_outsider = is_outsider(w) && !writes().any(|p| p.writer == w.writer && is_outsider(p));
        if is_first_unknown {
            self.report("unknown_field", "error", &[]);
        }
        if is_first_outsider {
            self.report("wrong_writer", "warning", &[]);
        }
        let is_alike =
            |p: &Entry| p.is_applied() && p.field.as_deref().map(skeleton) == w.field.as_deref().map(skeleton);
        if w.declared.is_none() && history.writes.is_empty() && self.earlier.iter().any(is_alike) {
            self.report("unknown_field", "warning", &[]);
        }
    }

    fn write(&mut self, history: &mut History) {
        let (pos, w) = (self.earlier.len(), self.entry);
        self.race(history);
        if !w.is_snapshot {
            history.writes.last().into_iter().for_each(|&previous| self.reducers(previous));
            if w.is_misfit {
                self.report("log_fault", "warning", &[]);
            }
            self.declaration(history);
        } else if self.earlier.iter().any(|entry| entry.is_applied() && !entry.is_snapshot) {
            self.report("untracked_change", "warning", &[]);
        }
        history.writes.push(pos);
        if w.version.is_some_and(|version| version < std::mem::replace(&mut history.version, version)) {
            history.recount = pos;
        }
        if is_change(w.before.as_ref(), w.after.as_ref()) {
            history.changes.push(pos);
            history.holding.push(pos);
        }
    }
}

fn shares_nothing<T: PartialEq>(old: &[T], new: &[T]) -> bool {
    !old.is_empty() && !new.is_empty() && !old.iter().any(|part| new.contains(part))
}

pub fn findings(run: &Run) -> Vec<Finding> {
    let (mut found, mut fields, mut reads) = (Vec::new(), HashMap::<_, History>::new(), HashMap::new());
    let (mut highest, mut has_odd_base, mut has_gap) = (0, false, false);
    for (pos, entry) in run.entries.iter().enumerate() {
        let read = [&entry.field, &None].map(|of| reads.get(&(&entry.writer, of)).copied()).into_iter().max().flatten();
        let history = fields.entry(&entry.field).or_default();
        let mut scene =
            Scene { earlier: &run.entries[..pos], entry, read, recount: history.recount, found: Vec::new() };
        if entry.is_applied() {
            scene.write(history);
        } else if entry.op.is_some() && entry.is_refused {
            scene.refusal(history);
            history.refused.push(pos);
        } else if entry.is_read && entry.writer.is_some() {
            reads.insert((&entry.writer, &entry.field), pos);
        }
        // Every version below the entry's own is taken to have existed, logged or not.
        let so_far = highest.max(entry.version.unwrap_or(run.first_seq).saturating_sub(1));
        if entry.base > Some(so_far) && !std::mem::replace(&mut has_odd_base, true) {
            scene.report("log_fault", "warning", &[]);
        }
        highest = highest.max(entry.version.unwrap_or(0));
        if entry.repeats_seq {
            scene.report("log_fault", "warning", &[]);
        }
        let jumps = scene.earlier.last().is_some_and(|last| entry.seq > last.seq + 1) && entry.seq != run.first_seq;
        if jumps && !std::mem::replace(&mut has_gap, true) {
            scene.report("log_fault", "note", &[]);
        }
        found.extend(scene.found);
    }
    found
}
