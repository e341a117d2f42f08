//! What a field with a reducer holds after each write, kept so that a long fold need not be replayed to be shown.

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use crate::record::{Outline, Shape};
use crate::value::Value;

/// A field's state after one of its writes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Held {
    /// Which of the field's writes a replay must start from.
    pub anchor: u32,
    pub outline: Outline,
    /// A reducer's types did not fit, so the write replaced the value.
    pub misfit: bool,
}

#[derive(Clone, Default)]
pub(super) struct Chain {
    /// The field's first write that has a link.
    pub start: u32,
    /// Each with the length of `keys` before it.
    pub links: Vec<(Held, u32)>,
    /// Hashes of merged keys with their anchor, to count an object's keys.
    pub keys: IndexSet<(u32, u64), RandomState>,
    /// Running sums, each after the write it names. The last may be overwritten by the next.
    pub totals: Vec<(u32, Value)>,
}

impl Chain {
    const TOTAL_EVERY: u32 = 16;

    pub fn held(&self, nth: u32) -> Option<Held> {
        self.links.get(nth.checked_sub(self.start)? as usize).map(|link| link.0)
    }

    /// The latest running sum from which write `nth` can be reached.
    pub fn total_for(&self, nth: u32, held: Held) -> Option<&(u32, Value)> {
        let known = &self.totals[..self.totals.partition_point(|total| total.0 <= nth)];
        known.last().filter(|total| total.0 >= held.anchor && held.outline.shape == Shape::Number)
    }

    pub fn keep_total(&mut self, nth: u32, total: Value) {
        self.totals.pop_if(|last| last.0 % Chain::TOTAL_EVERY != 0);
        self.totals.push((nth, total));
    }

    pub fn pop(&mut self, nth: u32) {
        if let Some((_, keys_before)) = self.links.pop() {
            self.keys.truncate(keys_before as usize);
        }
        self.totals.pop_if(|last| last.0 == nth);
    }
}
