//! The reducers that can be recognised, and which of them explains a field's stored values.

use foldhash::HashSet;

use super::step::{After, Change, beyond, items, size};
use super::{messages, objects};
use crate::record::Op;
use crate::value::{Value, fingerprint, number, same};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Reducer {
    #[default]
    Replace,
    Messages,
    Append,
    Prepend,
    Add,
    Merge,
    Union,
    Max,
    Min,
    /// Holds one step's writes as a list.
    Topic,
    /// Holds a write for one step.
    Ephemeral,
    Custom,
}

use Reducer::{Add, Append, Custom, Ephemeral, Max, Merge, Messages, Min, Prepend, Replace, Topic, Union};

/// One step in a field's life.
pub struct Moment<'a> {
    pub writes: Vec<&'a Value>,
    /// More than one of them is a node's. The caller's come before the nodes read.
    pub is_parallel: bool,
    pub after: After<'a>,
    /// Every write of the step is known, so a change without one is the channel's own doing.
    pub complete: bool,
}

impl Reducer {
    pub fn description(self) -> &'static str {
        match self {
            Replace => "replace",
            Messages => "add_messages",
            Append => "append",
            Prepend => "prepend",
            Add => "add",
            Merge => "shallow merge",
            Union => "union",
            Max => "maximum",
            Min => "minimum",
            Topic => "Topic",
            Ephemeral => "EphemeralValue",
            Custom => "custom",
        }
    }

    /// The operation that replays it, if the log format has one.
    pub fn op(self) -> Option<Op> {
        Op::ALL.into_iter().find(|&op| self != Custom && Reducer::from(op) == self)
    }

    /// Folds one write in, or leaves the value alone and returns false if the types do not fit.
    pub fn fold(self, held: &mut Option<Value>, write: &Value, first_of_step: bool) -> bool {
        let old = held.as_mut().filter(|old| !(old.is_null() || self == Topic && first_of_step));
        match (self, old, write) {
            (Append | Topic, Some(Value::Array(list)), _) | (Add, Some(Value::Array(list)), Value::Array(_)) => {
                list.extend_from_slice(items(write));
            }
            (Prepend, Some(Value::Array(list)), Value::Array(more)) => drop(list.splice(..0, more.clone())),
            (Add, Some(Value::String(text)), Value::String(more)) => text.push_str(more),
            (Add, Some(old), _) => return number::sum(old, write).map(|total| *old = total).is_some(),
            (Merge, Some(Value::Object(members)), Value::Object(more)) => members.extend(more.clone()),
            (Union, Some(Value::Array(list)), Value::Array(more)) => {
                let mut seen: HashSet<u64> = list.iter().map(fingerprint).collect();
                list.extend(more.iter().filter(|item| seen.insert(fingerprint(item))).cloned());
            }
            (Messages, Some(Value::Array(list)), _) => {
                return messages::of_write(write).map(|new| messages::add(list, new)).is_some();
            }
            (Max | Min, old, _) => match (old.map(|old| rank(old)), rank(write)) {
                (Some(Some(old)), Some(new)) if (new > old) != (self == Max) => {}
                (None | Some(Some(_)), Some(_)) => *held = Some(write.clone()),
                _ => return false,
            },
            (Append | Topic | Messages, None, _) | (Prepend | Union, None, Value::Array(_)) => {
                let mut list = Some(Value::Array(Vec::new()));
                return self.fold(&mut list, write, false).then(|| *held = list).is_some();
            }
            (Replace | Ephemeral, ..)
            | (Add, None, Value::Number(_) | Value::String(_) | Value::Array(_))
            | (Merge, None, Value::Object(_)) => *held = Some(write.clone()),
            _ => return false,
        }
        true
    }

    fn folded(self, mut held: Option<Value>, writes: &[&Value]) -> Option<Value> {
        writes.iter().enumerate().all(|(at, write)| self.fold(&mut held, write, at == 0)).then_some(held)?
    }

    /// Whether these writes, through this reducer, give what was stored.
    pub fn fits(self, before: Option<&Value>, writes: &[&Value], after: After) -> bool {
        // A growing field is judged by what it gained, since copying it at each step would be quadratic.
        let gained = || self.folded(None, writes);
        match (self, after.appended(before), after) {
            (Replace | Ephemeral, ..) => return writes.last().is_some_and(|last| after.is(before, last)),
            (Topic, ..) => return gained().is_some_and(|list| after.is(before, &list)),
            (Append, None, _) if before.is_some_and(Value::is_array) => return false,
            (Append, Some(tail), _) => {
                let written = || writes.iter().flat_map(|write| items(write));
                return written().count() == tail.len() && written().zip(tail).all(|(a, b)| same(a, b));
            }
            (Messages, Some(tail), _) if gained().is_some_and(|new| messages::alike(items(&new), tail)) => return true,
            (Add | Merge | Union, _, After::Changed(Change::Grown(more)))
                if gained().is_some_and(|new| same(&new, more)) =>
            {
                return true;
            }
            _ => {}
        }
        let Some(replayed) = self.folded(before.cloned(), writes) else { return false };
        let stored = || after.value(before).unwrap_or_default();
        match self {
            Messages => messages::alike(items(&replayed), items(&stored())),
            Union => sorted_fingerprints(&replayed) == sorted_fingerprints(&stored()),
            _ => after.is(before, &replayed),
        }
    }

    /// A list that holds more than the writes give, split into their result and the rest. Checkpoints are saved in the
    /// background, so this is how one looks when the next node has already appended to the list in place.
    pub fn surplus(self, before: Option<&Value>, writes: &[&Value], after: After) -> Option<(Change, Vec<Value>)> {
        let start = match self {
            Replace => None,
            Append | Messages => before.cloned(),
            _ => return None,
        };
        let Value::Array(replayed) = self.folded(start, writes)? else { return None };
        if matches!(after, After::Changed(Change::Grown(_))) && replayed.len() < before.map_or(0, size) {
            return None;
        }
        let Value::Array(mut stored) = after.value(before)? else { return None };
        let rest = (1..stored.len()).contains(&replayed.len()).then(|| stored.split_off(replayed.len()))?;
        let fits =
            if self == Messages { messages::alike(&replayed, &stored) } else { beyond(&replayed, &stored).is_some() };
        fits.then_some((Change::Is(stored.into()), rest))
    }

    /// Counts the moments that it fails to explain, giving up when their cost reaches `limit`.
    fn tally(self, moments: &[Moment], limit: usize) -> Tally {
        let (mut held, mut tally) = (None, Tally::default());
        for moment in moments {
            if tally.cost() >= limit {
                break;
            }
            let Moment { writes, after, complete, .. } = moment;
            let overwritten = writes.iter().find_map(|write| objects::overwrite(write));
            match (after, overwritten) {
                (After::Unknown, Some(value)) => held = Some(value.clone()),
                (After::Unknown, None) => {
                    writes.iter().enumerate().for_each(|(at, write)| _ = self.fold(&mut held, write, at == 0));
                }
                (After::Changed(change), _) if writes.is_empty() => {
                    let emptied = matches!(change, Change::Is(Value::Array(list)) if list.is_empty());
                    let gone = matches!(change, Change::Gone);
                    if *complete && held.is_some() && (gone || emptied) {
                        tally.count(true, self == Topic || self == Ephemeral && gone);
                    }
                }
                (_, None) => {
                    let telling = writes.len() > 1 || held.as_ref().is_some_and(|old| size(old) > 0 && *old != 0);
                    let fits = self.fits(held.as_ref(), writes, *after);
                    let has_surplus = !fits && self.surplus(held.as_ref(), writes, *after).is_some();
                    tally.surpluses += usize::from(has_surplus);
                    tally.count(telling, fits || has_surplus);
                }
                _ => {}
            }
            after.apply(&mut held);
        }
        tally
    }
}

impl From<Op> for Reducer {
    fn from(op: Op) -> Reducer {
        match op {
            Op::Set => Replace,
            Op::Append => Append,
            Op::Add => Add,
            Op::Merge => Merge,
            Op::Reduce | Op::Delete => Custom,
        }
    }
}

/// Booleans are ranked too, since `or` and `and` are their maximum and minimum.
fn rank(value: &Value) -> Option<f64> {
    value.as_bool().map(f64::from).or_else(|| number::to_f64(value))
}

fn sorted_fingerprints(list: &Value) -> Vec<u64> {
    let mut prints: Vec<u64> = items(list).iter().map(fingerprint).collect();
    prints.sort_unstable();
    prints
}

#[derive(Clone, Copy, Default)]
struct Tally {
    misses: usize,
    surpluses: usize,
    /// Moments explained, other than first writes, which fit almost any reducer.
    proofs: usize,
}

impl Tally {
    fn cost(&self) -> usize {
        self.misses.saturating_mul(2) + self.surpluses
    }

    fn count(&mut self, telling: bool, fits: bool) {
        self.misses += usize::from(!fits);
        self.proofs += usize::from(fits && telling);
    }
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Basis {
    /// The user named it.
    Given,
    /// It explains the stored values.
    Inferred,
    /// The stored values fit, but would fit others too.
    #[default]
    Untested,
    /// It decides values that were not stored, and nothing confirms it.
    Assumed,
}

#[derive(Clone, Copy, Default)]
pub struct Verdict {
    pub reducer: Reducer,
    pub basis: Basis,
    /// Steps whose stored value it does not give.
    pub misses: usize,
    /// Two writes were committed in one step, which a field with no reducer refuses.
    pub takes_parallel_writes: bool,
    /// A maximum or a minimum explains the values as well as replacing does.
    pub may_be_extreme: bool,
}

/// Picks the reducer with the fewest misses. `folds` says that the field is known to have one.
pub fn infer(moments: &[Moment], given: Option<Op>, folds: bool) -> Verdict {
    let writes = || moments.iter().flat_map(|moment| &moment.writes);
    let unstored = moments.iter().any(|moment| matches!(moment.after, After::Unknown));
    let chat = writes().any(|write| messages::has_identified(write))
        || moments
            .iter()
            .any(|moment| matches!(moment.after, After::Changed(Change::Is(new)) if messages::has_identified(new)));
    let takes_parallel_writes = moments.iter().any(|moment| moment.is_parallel);
    let has_parts = writes().all(|write| write.is_array()) || writes().all(|write| write.is_object());
    let surely_folds = folds || writes().any(|write| objects::overwrite(write).is_some());
    let folds = surely_folds || unstored && (chat || takes_parallel_writes && has_parts);
    let plausible = |reducer: &Reducer| match reducer {
        Replace => !surely_folds,
        Messages => chat,
        Append | Prepend => !folds || writes().any(|write| objects::overwrite(write).unwrap_or(write).is_array()),
        Add => !folds || !writes().any(|write| objects::overwrite(write).unwrap_or(write).is_object()),
        _ => true,
    };
    let candidates = match given {
        Some(Op::Append) if chat && !unstored => vec![Append, Messages],
        Some(op) => vec![op.into()],
        None => {
            // The first wins a tie, so a field that is likely to fold replaces only where stored values show it.
            let mut all = vec![Messages, Append, Prepend, Add, Merge, Union, Max, Min, Ephemeral, Topic];
            all.insert(if folds { all.len() - 2 } else { 0 }, Replace);
            all.into_iter().filter(plausible).collect()
        }
    };
    let (mut reducer, mut best) = (Custom, Tally { misses: usize::MAX, ..Tally::default() });
    for candidate in candidates {
        let tally = candidate.tally(moments, best.cost());
        if tally.cost() < best.cost() {
            (reducer, best) = (candidate, tally);
        }
    }
    let basis = match (given, best) {
        // A reducer of the user's own is not replayed, so it misses nothing.
        (Some(Op::Reduce), _) => {
            best.misses = 0;
            Basis::Given
        }
        (Some(_), _) => Basis::Given,
        (_, Tally { proofs: 1.., .. }) => Basis::Inferred,
        _ if unstored => Basis::Assumed,
        (_, Tally { misses: 1.., .. }) => {
            (reducer, best) = (Custom, Tally::default());
            Basis::Inferred
        }
        _ => Basis::Untested,
    };

    let rivals = |extreme: &Reducer| extreme.tally(moments, best.cost() + 1).cost() <= best.cost();
    let may_be_extreme =
        reducer == Replace && given.is_none() && takes_parallel_writes && [Max, Min].iter().any(rivals);
    Verdict { reducer, basis, misses: best.misses, takes_parallel_writes, may_be_extreme }
}
