//! A cursor that stays on its entry when late lines or a new import move the positions.

use crate::run::{Pos, Run};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Bookmark {
    /// The entry's seq, and how many entries before it share that. `None` before the first entry.
    entry: Option<(u64, Pos)>,
}

impl Bookmark {
    pub fn at(run: &Run, cursor: Pos) -> Bookmark {
        let entry = |pos| {
            let seq = run.index.row(pos).seq;
            (seq, pos - run.index.entries_at(seq).start)
        };
        Bookmark { entry: cursor.checked_sub(1).map(entry) }
    }

    /// The last entry at or before a seq, once that has been read.
    pub fn seq(seq: u64) -> Bookmark {
        Bookmark { entry: Some((seq, Pos::MAX)) }
    }

    pub fn cursor(self, run: &Run) -> Pos {
        self.entry.map_or(0, |(seq, earlier)| {
            let entries = run.index.entries_at(seq);
            entries.start.saturating_add(earlier).saturating_add(1).min(entries.end)
        })
    }
}
