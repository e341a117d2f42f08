//! Follows which writes' changes still hold on one field.
//!
//! A value is a bag of *facts*: list items, lines, keys, and the facts under each key. A write's change is the facts
//! whose count it moved, and it ends when any of them moves back. Each write costs its own size, however large the field.

use foldhash::{HashMap, HashSet};
use smallvec::SmallVec;
use xxhash_rust::xxh3::{Xxh3, xxh3_64_with_seed as hash};

use crate::record::{Gone, Op, Outline, Shape};
use crate::run::{FieldId, NOBODY, Pos, Row, Values, WriterId, fold};
use crate::value::{Value, fingerprint};

type Fact = u64;

/// The fact that a field is unset. It counts only for deleting a value that has no parts.
const UNSET: Fact = 0;
/// Seeds that keep the kinds of fact apart. The seed of a line is its path alone.
const ROOT: u64 = 0;
const ITEM: u64 = 1;
const KEY: u64 = 2;
const WHOLE: u64 = 3;

#[derive(Clone, Default)]
pub(super) struct Changes {
    /// The field's writes `start..next` have been followed.
    start: u32,
    next: u32,
    /// The most writes that anybody has needed to look back over.
    depth: u32,
    value: Option<Value>,
    facts: HashMap<Fact, Watched>,
    holding: HashSet<Pos>,
    /// Additions to a number, which hold until it is set or deleted.
    additions: Vec<Pos>,
    /// What gave the field its value, which may be a snapshot.
    last_change: Option<Pos>,
    /// The latest change by a writer, and the latest before it by somebody else.
    latest: [Option<(Pos, WriterId)>; 2],
    /// The hash so far of a text's last line, while text is being added to it.
    open_line: Option<Box<Xxh3>>,
    moves: Vec<(Fact, i32)>,
    watchers_added: usize,
    sweep_at: usize,
}

#[derive(Clone, Default)]
struct Watched {
    count: u32,
    /// Writes that raised the count, and to what. The bounds rise along it.
    raised: SmallVec<[(Pos, u32); 2]>,
    /// Writes that lowered it. The bounds fall along it.
    lowered: SmallVec<[(Pos, u32); 2]>,
}

pub(super) struct Step {
    pub changed: bool,
    /// Writes whose change stopped holding.
    pub ended: Vec<Pos>,
}

fn facts_of(value: &Value, path: u64, out: &mut impl FnMut(Fact)) {
    let within = |kind: u64, part: &Value| hash(&fingerprint(part).to_le_bytes(), path ^ kind);
    match value {
        Value::Array(items) => items.iter().for_each(|item| out(within(ITEM, item))),
        Value::String(text) => text.split_terminator('\n').for_each(|line| out(hash(line.as_bytes(), path))),
        Value::Object(members) => members.iter().for_each(|(key, value)| facts_under(key, value, path, out)),
        _ => out(within(WHOLE, value)),
    }
}

fn facts_under(key: &str, value: &Value, path: u64, out: &mut impl FnMut(Fact)) {
    let key = hash(key.as_bytes(), path ^ KEY);
    out(key);
    facts_of(value, key, out);
}

impl Changes {
    /// Follows the field through its first `until` writes, knowing the changes of those from `from` on.
    pub fn follow(&mut self, values: &mut Values, field: FieldId, from: u32, until: u32) -> Result<(), Gone> {
        let index = values.index;
        let replay_start = from.checked_sub(1).map_or(0, |nth| index.held(field, nth).anchor);
        let looks_further_back = from < self.start;
        // Skipping ahead forgets what is known, so it must save more than finding that again could cost.
        if looks_further_back || self.next == 0 || replay_start > self.next + self.depth {
            let from = if looks_further_back { from.saturating_sub(until - from) } else { from };
            self.restart(values.after_writes(field, from)?, from);
        }
        self.depth = self.depth.max(until - replay_start);
        for &pos in &index.writes(field)[self.next as usize..until as usize] {
            let row = index.row(pos);
            self.step(&row, pos, values.operand(&row)?);
        }
        Ok(())
    }

    /// Makes it ready for another field.
    pub fn forget(&mut self) -> &mut Changes {
        (self.start, self.next) = (0, 0);
        self.facts.shrink_to(64);
        self
    }

    fn restart(&mut self, value: Option<Value>, at: u32) {
        self.facts.clear();
        self.holding.clear();
        self.additions.clear();
        if let Some(value) = &value {
            facts_of(value, ROOT, &mut |fact| self.facts.entry(fact).or_default().count += 1);
        }
        (self.value, self.open_line, self.last_change, self.latest) = (value, None, None, [None; 2]);
        (self.start, self.next, self.depth) = (at, at, 0);
        (self.watchers_added, self.sweep_at) = (0, self.facts.len());
    }

    pub fn holds_number(&self) -> bool {
        self.value.as_ref().is_some_and(Value::is_number)
    }

    pub fn latest_not_by(&self, writer: WriterId) -> Option<Pos> {
        self.latest.into_iter().flatten().find(|change| change.1 != writer || writer == NOBODY).map(|change| change.0)
    }

    pub fn end_latest_if(&mut self, condition: impl Fn(&Pos) -> bool) -> Option<Pos> {
        self.last_change.filter(|pos| condition(pos) && self.holding.remove(pos))
    }

    /// Applies the field's next write.
    pub fn step(&mut self, row: &Row, pos: Pos, written: Option<Value>) -> Step {
        let op = row.op().unwrap_or(Op::Set);
        let folded = fold::fit(Outline::of(self.value.as_ref()).shape, op, row.value.shape);
        let mut moves = std::mem::take(&mut self.moves);
        self.apply(op, folded, written, &mut moves);
        let is_addition = folded == Some(Shape::Number);
        let mut step = Step { changed: false, ended: Vec::new() };
        if matches!(op, Op::Set | Op::Delete) {
            step.ended.extend(self.additions.drain(..).filter(|pos| self.holding.remove(pos)));
        }
        moves.sort_unstable();
        for same_fact in moves.chunk_by(|a, b| a.0 == b.0) {
            let (fact, by) = (same_fact[0].0, same_fact.iter().map(|moved| moved.1).sum());
            if by != 0 {
                let is_change = fact != UNSET || by > 0;
                step.changed |= is_change;
                self.move_count(fact, by, (is_change && !is_addition).then_some(pos), &mut step.ended);
            }
        }
        if step.changed {
            self.holding.insert(pos);
            self.last_change = Some(pos);
            self.additions.extend(is_addition.then_some(pos));
        }
        if step.changed && !row.is_snapshot() {
            let by_another = self.latest[0].filter(|change| !row.is_by(change.1));
            self.latest = [Some((pos, row.writer)), by_another.or(self.latest[1])];
        }
        moves.clear();
        self.moves = moves;
        self.next += 1;
        self.sweep();
        step
    }

    /// Changes the value, and notes each fact that comes or goes.
    fn apply(&mut self, op: Op, folded: Option<Shape>, written: Option<Value>, moves: &mut Vec<(Fact, i32)>) {
        let open_line = self.open_line.take();
        let mut note = |by: i32, value: &Option<Value>| {
            value.iter().for_each(|value| facts_of(value, ROOT, &mut |fact| moves.push((fact, by))));
        };
        match (folded, &self.value, &written) {
            (Some(Shape::List), Some(Value::Array(_)), Some(Value::Array(_))) => note(1, &written),
            (Some(Shape::List), Some(Value::Array(_)), Some(item)) => note(1, &Some(vec![item.clone()].into())),
            (Some(Shape::Object), Some(Value::Object(old)), Some(Value::Object(new))) => {
                note(1, &written);
                for (key, value) in new.keys().filter_map(|key| old.get_key_value(key)) {
                    facts_under(key, value, ROOT, &mut |fact| moves.push((fact, -1)));
                }
            }
            (Some(Shape::Text), Some(Value::String(old)), Some(Value::String(new))) => {
                self.open_line = add_text(old, new, open_line, moves);
            }
            _ => {
                let had_no_parts = matches!(self.value, Some(Value::Null | Value::Bool(_) | Value::Number(_)));
                let was_unset = self.value.is_none();
                note(-1, &self.value);
                fold::apply(&mut self.value, op, written);
                note(1, &self.value);
                match self.value {
                    None if had_no_parts => moves.push((UNSET, 1)),
                    Some(_) if was_unset => moves.push((UNSET, -1)),
                    _ => {}
                }
                return;
            }
        }
        fold::apply(&mut self.value, op, written);
    }

    fn move_count(&mut self, fact: Fact, by: i32, mover: Option<Pos>, ended: &mut Vec<Pos>) {
        let watched = self.facts.entry(fact).or_default();
        watched.count = watched.count.saturating_add_signed(by);
        let count = watched.count;
        let (undone, done) = if by > 0 {
            (&mut watched.lowered, &mut watched.raised)
        } else {
            (&mut watched.raised, &mut watched.lowered)
        };
        while let Some(&(pos, _)) =
            undone.last().filter(|(_, bound)| if by > 0 { *bound < count } else { *bound > count })
        {
            undone.pop();
            if self.holding.remove(&pos) {
                ended.push(pos);
            }
        }
        done.extend(mover.map(|pos| (pos, count)));
        self.watchers_added += 1;
    }

    /// Drops what only ended changes refer to, often enough that memory follows the value and not the history.
    fn sweep(&mut self) {
        if self.watchers_added < self.sweep_at.max(32) {
            return;
        }
        let mut kept = 0;
        self.facts.retain(|_, watched| {
            watched.raised.retain(|(pos, _)| self.holding.contains(pos));
            watched.lowered.retain(|(pos, _)| self.holding.contains(pos));
            kept += watched.raised.len() + watched.lowered.len();
            watched.count > 0 || !watched.lowered.is_empty()
        });
        self.facts.shrink_to(2 * self.facts.len() + 64);
        (self.watchers_added, self.sweep_at) = (0, 4 * (kept + self.facts.len()));
    }
}

/// Notes the lines that adding `new` to `old` ends and begins, and returns the hash of a line left open.
fn add_text(old: &str, new: &str, open_line: Option<Box<Xxh3>>, moves: &mut Vec<(Fact, i32)>) -> Option<Box<Xxh3>> {
    let mut line = open_line.unwrap_or_else(|| {
        let mut line = Box::new(Xxh3::with_seed(ROOT));
        line.update(old.rsplit('\n').next().unwrap_or_default().as_bytes());
        line
    });
    if !(new.is_empty() || old.is_empty() || old.ends_with('\n')) {
        moves.push((line.digest(), -1));
    }
    for piece in new.split_inclusive('\n') {
        line.update(piece.trim_end_matches('\n').as_bytes());
        moves.push((line.digest(), 1));
        if piece.ends_with('\n') {
            line.reset();
        }
    }
    Some(line)
}
