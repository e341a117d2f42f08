//! Puts late entries in their place, and keeps the audit up with the history.

use super::{Pos, Row, Run};

/// While a log with late lines loads, the audit stays this far behind, so that it seldom has to go back.
const AUDIT_LAG: Pos = 1024;
/// A few milliseconds' work at worst. While loading it is more, so as to keep up with batches of short lines.
const AUDIT_SLICE: Pos = 1024;
/// Putting back more entries than this takes too long for those who share the log to wait.
const FAR_BACK: Pos = 16_384;
/// Copying so many entries costs about as much as putting one back.
const COPIES_PER_ENTRY: Pos = 16;

/// Entries whose seq is below that of one already in the history.
#[derive(Clone, Default)]
pub(super) struct Late {
    rows: Vec<Row>,
    earliest: Option<u64>,
    has_had_any: bool,
    pub arrivals_since_merge: usize,
}

impl Late {
    pub fn push(&mut self, row: Row) {
        self.earliest = Some(self.earliest.map_or(row.seq, |seq| seq.min(row.seq)));
        self.has_had_any = true;
        self.rows.push(row);
    }
}

impl Run {
    /// Whether every entry is in its place and audited.
    pub fn is_settled(&self) -> bool {
        self.late.rows.is_empty() && (self.skip_audit || self.audit.audited() == self.index.len())
    }

    /// Brings the order and the findings up to date: wholly when caught up, else as far as is cheap.
    /// Returns whether that is left to [`Run::settled_copy`].
    pub(super) fn settle(&mut self, caught_up: bool) -> bool {
        self.touched = false;
        let mut needs_copy = false;
        if let Some(earliest) = self.late.earliest {
            let moved = self.index.len() - self.index.cursor_at(earliest);
            let is_far = self.is_shared && moved > FAR_BACK;
            let cost = moved + if is_far { self.index.len() / COPIES_PER_ENTRY } else { 0 };
            // Going back is paid for by the entries that have come since, which keeps loading linear.
            let is_due = caught_up || cost as usize <= 2 * self.late.arrivals_since_merge + AUDIT_LAG as usize;
            needs_copy = is_due && is_far;
            if is_due && !is_far {
                self.merge_late();
            }
        }
        let lag = if self.late.has_had_any && !caught_up { AUDIT_LAG } else { 0 };
        let slice = if self.is_shared { if caught_up { AUDIT_SLICE } else { 4 * AUDIT_SLICE } } else { Pos::MAX };
        self.audit_until(self.index.len().saturating_sub(lag).min(self.audit.audited().saturating_add(slice)));
        needs_copy
    }

    /// The run with its late entries in place, made without changing this one.
    pub(super) fn settled_copy(&self) -> Run {
        let mut copy = self.clone();
        copy.merge_late();
        copy.audit_until(copy.index.len());
        copy
    }

    fn audit_until(&mut self, until: Pos) {
        if !self.skip_audit && self.late.rows.is_empty() {
            self.audit.advance(&self.index, &self.schema, &mut *self.store.reader(), until);
        }
        self.index.pack();
    }

    pub(super) fn merge_late(&mut self) {
        let Some(earliest) = self.late.earliest.take() else { return };
        let order = |row: &Row| (row.seq, row.place.offset);
        self.late.rows.sort_by_key(order);
        let mut late = std::mem::take(&mut self.late.rows).into_iter().peekable();
        let mut moved = self.rewind(self.index.cursor_at(earliest)).peekable();
        self.index.first_seq = self.index.first_seq.map(|first| first.min(earliest));
        let mut next = || {
            late.next_if(|late| moved.peek().is_none_or(|moved| order(late) < order(moved))).or_else(|| moved.next())
        };
        let mut reader = self.reader();
        for (row, count) in std::iter::from_fn(&mut next).zip(1u32..) {
            self.index.push(row, &mut *reader);
            if count % FAR_BACK == 0 {
                self.index.pack();
            }
        }
        self.late.arrivals_since_merge = 0;
    }

    /// Cuts the history back to `len` entries, and returns the rest.
    pub(super) fn rewind(&mut self, len: Pos) -> impl Iterator<Item = Row> + use<> {
        self.rewinds.push(len);
        self.audit.rewind(&self.index, len);
        self.index.split_off(len)
    }
}
