//! A base is above every version so far, so it counts something other than accepted writes.

use super::{Explanation, Hit, Rule, Step, Teller};
use crate::record::{Kind, Level};
use crate::run::{Pos, Row};

#[derive(Clone, Default)]
pub struct AlienBase {
    pub found: Option<Pos>,
    highest: u64,
    /// The audit went back, so `highest` has to be found again.
    is_stale: bool,
}

impl Rule for AlienBase {
    #[inline(always)]
    fn check(&mut self, step: &mut Step) -> Option<Hit> {
        let (row, index) = (step.row, step.values.index);
        let before = self.highest;
        if row.takes_version() {
            self.highest = before.max(row.version);
        }
        // A log may begin in the middle of a run, after versions that it never shows.
        let unlogged = if row.takes_version() { row.version } else { index.first_version() }.saturating_sub(1);
        let base =
            row.base.map(|base| base.get()).filter(|&base| base > before.max(unlogged) && self.found.is_none())?;
        if self.is_stale {
            let mut earlier = (0..step.pos).rev().map(|pos| index.row(pos)).filter(Row::takes_version);
            if let Some(high) = earlier.find(|row| row.version >= base) {
                self.highest = self.highest.max(high.version);
                return None;
            }
        }
        self.found = Some(step.pos);
        Some(Hit { kind: Kind::LogFault, level: Level::Warning, case: 0, related: Vec::new() })
    }

    fn rewind(&mut self, len: Pos) {
        self.found.take_if(|pos| *pos >= len);
        (self.highest, self.is_stale) = (0, true);
    }

    fn explain(&self, teller: &mut Teller) -> Explanation {
        let (writer, base) = (teller.writer(), teller.row.base.unwrap_or_default());
        teller.say(
            format!("{writer} gives base {base}, above every version so far, so bases count something else and lost writes may be missed."),
            "Log `version` with each accepted write, in the same count as `base`.",
        )
    }
}
