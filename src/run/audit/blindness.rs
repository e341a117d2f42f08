//! The four ways to know that a write had not seen an earlier one.

use crate::record::Gone;
use crate::run::fold::changed_since;
use crate::run::{Index, Pos, Row, Values};

/// Strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Proof {
    Base,
    Superstep,
    Read,
    /// Only a suspicion: they ran alongside each other.
    Overlap,
}

/// What is known of the board that one write's writer had seen.
pub struct Blindness {
    write: Row,
    /// The writer's latest read of the field.
    pub read: Option<Pos>,
    /// Sorted seqs.
    overlaps: Vec<u64>,
}

impl Blindness {
    pub fn of(values: &mut Values, pos: Pos, write: &Row) -> Result<Blindness, Gone> {
        let mut blindness = Blindness { write: *write, read: None, overlaps: Vec::new() };
        if write.base.is_none() {
            blindness.read = values.index.last_read(write.writer, write.field, pos);
            if write.has(Row::HAS_OVERLAPS) {
                blindness.overlaps = values.record(pos)?.overlaps;
                blindness.overlaps.sort_unstable();
            }
        }
        Ok(blindness)
    }

    /// How it is known that the write had not seen the earlier accepted write at `pos`.
    pub fn missed(&self, index: &Index, pos: Pos) -> Option<Proof> {
        let earlier = index.row(pos);
        let foreign = !earlier.is_by(self.write.writer);
        match self.write.base {
            _ if earlier.is_snapshot() => None,
            Some(base) => (foreign && changed_since(base.get(), earlier.version)).then_some(Proof::Base),
            None if earlier.superstep.is_some() && earlier.superstep == self.write.superstep => Some(Proof::Superstep),
            None if foreign && self.read.is_some_and(|read| read < pos) => Some(Proof::Read),
            None => self.overlaps.binary_search(&earlier.seq).is_ok().then_some(Proof::Overlap),
        }
    }

    /// How many of the field's earlier `writes` come before any that may have been missed.
    pub fn seen_count(&self, index: &Index, writes: &[Pos]) -> usize {
        let Some(base) = self.write.base else {
            let superstep = self.write.superstep.and_then(|step| index.superstep_start(step.get()));
            let overlap = self.overlaps.first().map(|&seq| index.entries_at(seq).start);
            let from = [self.read, superstep, overlap].into_iter().flatten().min().unwrap_or(Pos::MAX);
            return count_from_end(writes, |pos| pos < from);
        };
        count_from_end(writes, |pos| !changed_since(base.get(), index.row(pos).version))
    }
}

/// A partition point, sought from the end: it is nearly always there.
fn count_from_end(writes: &[Pos], is_seen: impl Fn(Pos) -> bool) -> usize {
    let (mut end, mut stride) = (writes.len(), 1);
    while end > 0 {
        let start = end.saturating_sub(stride);
        // A race that reaches this far back may well reach the start, as with a base that is always 0.
        if stride == 4 && !is_seen(writes[0]) {
            return 0;
        }
        if is_seen(writes[start]) {
            return start + 1 + writes[start + 1..end].partition_point(|&pos| is_seen(pos));
        }
        (end, stride) = (start, stride * 2);
    }
    0
}
