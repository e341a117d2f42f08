//! What panes and views are given to look at.

use crate::live::{Notify, SharedLog};
use crate::run::{FieldId, Log, Pos, Row, Run};
use crate::source::Status;

/// The log as it is for one frame or one action.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    pub log: &'a Log,
    pub run: Option<&'a Run>,
    pub status: &'a Status,
    pub cursor: Pos,
    /// The field that keys such as `b` and `w` act on.
    pub field: Option<FieldId>,
    pub mark: Option<Pos>,
    /// The columns that a view has.
    pub columns: usize,
    pub shared: &'a SharedLog,
    pub notify: &'a Notify,
}

/// While this stays the same, a position names the same entry.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Revision {
    pub generation: u64,
    pub run: String,
    pub rewinds: usize,
}

impl Revision {
    pub fn of(log: &Log, run: &Run) -> Revision {
        Revision { generation: log.generation, run: run.id.clone(), rewinds: run.rewinds.len() }
    }

    pub fn is_of(&self, log: &Log, run: &Run) -> bool {
        self.generation == log.generation && self.run == run.id
    }

    /// How many of the positions that held at this revision still do.
    pub fn still_valid(&self, log: &Log, run: &Run) -> Pos {
        run.rewinds
            .get(self.rewinds..)
            .filter(|_| self.is_of(log, run))
            .map_or(0, |since| since.iter().copied().min().unwrap_or(Pos::MAX))
    }
}

impl Scene<'_> {
    pub fn revision(&self) -> Revision {
        self.run.map(|run| Revision::of(self.log, run)).unwrap_or_default()
    }

    pub fn len(&self) -> Pos {
        self.run.map_or(0, |run| run.index.len())
    }

    /// The entry under the cursor.
    pub fn entry(&self) -> Option<(Pos, Row)> {
        let pos = self.cursor.checked_sub(1)?;
        Some((pos, self.run?.index.row(pos)))
    }
}

/// `#6`, or `the start` for the cursor before the first entry.
pub fn place_of(run: &Run, cursor: Pos) -> String {
    cursor.checked_sub(1).map_or("the start".into(), |pos| format!("#{}", run.index.row(pos).seq))
}
