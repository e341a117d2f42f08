//! Findings for people: worst first, with repeats folded into one.

use std::cmp::Reverse;

use foldhash::HashMap;

use crate::record::{Kind, Outcome};
use crate::run::audit::Finding;
use crate::run::{Pos, Row, Run};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Folded {
    pub first: Finding,
    pub last: Pos,
    pub count: u32,
}

impl Run {
    pub fn folded_findings(&self) -> Vec<Folded> {
        let mut folded: Vec<Folded> = Vec::new();
        let mut places = HashMap::default();
        for finding in self.audit.findings() {
            let row = self.index.row(finding.pos);
            // A retry storm is one mistake however often the field changes meanwhile, but each loss is its own.
            let cause = match row.base {
                _ if row.outcome != Outcome::Refused => None,
                Some(base) => Some(base.get()),
                None => self.audit.related(finding).last().map(|&pos| pos.into()),
            };
            let place = if finding.kind == Kind::LostWrite || row.has(Row::HAS_FINDING) {
                folded.len()
            } else {
                *places.entry((finding.sort(), row.writer, row.field, cause)).or_insert(folded.len())
            };
            match folded.get_mut(place) {
                Some(same) => (same.last, same.count) = (finding.pos, same.count + 1),
                None => folded.push(Folded { first: *finding, last: finding.pos, count: 1 }),
            }
        }
        folded.sort_by_key(|folded| Reverse(folded.first.level));
        folded
    }
}
