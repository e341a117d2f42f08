//! The audit: walks the history once, in order, and keeps what the rules find.

mod blindness;
mod changes;
mod coverage;
mod race;
mod rules;
mod step;
mod teller;

use foldhash::HashMap;

pub use blindness::{Blindness, Proof};
use rules::Rules;
pub use rules::repeated_seq;
use step::{FieldState, Step};
pub use teller::{Explanation, explain_damage};

use super::index::{STRETCH, slot};
use super::{Declaration, Index, Pos, Row, Run, Schema, Values, WriterId};
use crate::record::{Kind, Level, Reader};

/// A finding names at most this many related entries, the latest.
const MAX_RELATED: usize = 20;

/// Words are made on demand by [`Run::explain`], since a run may have millions of findings.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Finding {
    pub pos: Pos,
    pub kind: Kind,
    pub level: Level,
    rule: u8,
    /// Which of its rule's cases this is.
    case: u8,
    related_start: u32,
    /// May be more than are named.
    pub related_count: u32,
}

impl Finding {
    /// Equal for findings of one rule, case and level.
    pub fn sort(&self) -> (u8, u8, Level) {
        (self.rule, self.case, self.level)
    }
}

/// What a rule reports.
struct Hit {
    kind: Kind,
    level: Level,
    case: u8,
    related: Vec<Pos>,
}

#[derive(Clone, Default)]
pub struct Audit {
    len: Pos,
    fields: Vec<FieldState>,
    races: race::Races,
    rules: Rules,
    record: FindingRecord,
    /// Checks that needed a value which was no longer in the source.
    unverified: usize,
}

/// The findings, and the lookups over them.
#[derive(Clone, Default)]
struct FindingRecord {
    findings: Vec<Finding>,
    related: Vec<Pos>,
    counts: [[usize; Level::ALL.len()]; Kind::ALL.len()],
    /// Each lost write, and the write that erased it.
    erased_by: HashMap<Pos, Pos>,
    /// For each writer, the stretches with a finding of theirs, and its level. A stretch repeats as its level rises.
    marks: Vec<Vec<(Pos, Level)>>,
    /// The keys of `erased_by` in the order they were found, for going back.
    erased: Vec<Pos>,
}

impl FindingRecord {
    #[cold]
    fn add(&mut self, pos: Pos, row: &Row, rule: u8, hit: Hit) {
        let Hit { kind, level, case, related } = hit;
        let (related_start, related_count) = (self.related.len() as u32, related.len() as u32);
        self.findings.push(Finding { pos, kind, level, rule, case, related_start, related_count });
        self.related.extend(&related[related.len().saturating_sub(MAX_RELATED)..]);
        self.counts[kind as usize][level as usize] += 1;
        let marks = slot(&mut self.marks, row.writer);
        if marks.last().is_none_or(|&(at, worst)| at / STRETCH != pos / STRETCH || worst < level) {
            marks.push((pos, level));
        }
        if kind == Kind::LostWrite {
            self.erased.extend(&related);
            self.erased_by.extend(related.iter().map(|&lost| (lost, pos)));
        }
    }

    fn rewind(&mut self, len: Pos) {
        while let Some(finding) = self.findings.pop_if(|finding| finding.pos >= len) {
            self.related.truncate(finding.related_start as usize);
            self.counts[finding.kind as usize][finding.level as usize] -= 1;
        }
        for marks in &mut self.marks {
            marks.truncate(marks.partition_point(|mark| mark.0 < len));
        }
        while let Some(lost) = self.erased.pop_if(|lost| self.erased_by.get(lost).is_none_or(|&by| by >= len)) {
            self.erased_by.remove(&lost);
        }
    }
}

impl Audit {
    /// How many entries have been audited.
    pub fn audited(&self) -> Pos {
        self.len
    }

    /// In the order of their entries.
    pub fn findings(&self) -> &[Finding] {
        &self.record.findings
    }

    pub fn findings_in(&self, entries: std::ops::Range<Pos>) -> &[Finding] {
        let from = &self.findings()[self.findings().partition_point(|finding| finding.pos < entries.start)..];
        &from[..from.partition_point(|finding| finding.pos < entries.end)]
    }

    /// The worst finding on an entry.
    pub fn worst_at(&self, pos: Pos) -> Option<&Finding> {
        self.findings_in(pos..pos + 1).iter().rev().max_by_key(|finding| finding.level)
    }

    pub fn related(&self, finding: &Finding) -> &[Pos] {
        &self.record.related[finding.related_start as usize..][..MAX_RELATED.min(finding.related_count as usize)]
    }

    pub fn count(&self, kind: Kind, level: Level) -> usize {
        self.record.counts[kind as usize][level as usize]
    }

    pub fn erased_by(&self, pos: Pos) -> Option<Pos> {
        self.record.erased_by.get(&pos).copied()
    }

    /// Enough of a writer's findings to give the worst level in each stretch.
    pub fn marks(&self, writer: WriterId) -> &[(Pos, Level)] {
        self.record.marks.get(writer as usize).map_or(&[], Vec::as_slice)
    }

    pub(super) fn advance(&mut self, index: &Index, schema: &Schema, reader: &mut dyn Reader, until: Pos) {
        let mut values = Values::new(index, reader);
        let mut spare = None;
        for pos in self.len..until {
            let row = index.row_in(pos, &mut spare);
            self.check(&mut values, pos, row, schema.at(row.place.offset));
        }
        self.len = self.len.max(until);
    }

    #[inline(always)]
    fn check(&mut self, values: &mut Values, pos: Pos, row: &Row, declaration: &Declaration) {
        let field = slot(&mut self.fields, row.field);
        let race = self.races.examine(values, pos, row, field);
        self.unverified += usize::from(race.is_err());
        let mut race = race.unwrap_or_default();
        if let Some(race) = &mut race {
            // A number that was lost to an equal one is still there, so a replay of the field finds it again.
            race.lost.retain(|lost| !self.record.erased_by.contains_key(&lost.0));
        }
        let rule = declaration.rule(row.field, values.index);
        let mut step = Step { pos, row, field, declaration, rule, race: race.as_deref(), values };
        self.rules.check(&mut step, |rule, hit| self.record.add(pos, row, rule, hit));
        field.pass(values.index, pos, row);
    }

    /// Forgets the entries from `len` on, which the index must still have.
    pub(super) fn rewind(&mut self, index: &Index, len: Pos) {
        if len >= self.len {
            return;
        }
        for row in (len..self.len).map(|pos| index.row(pos)).filter(|row| row.applied().is_some()) {
            let field = &mut self.fields[row.field as usize];
            if field.last.is_some_and(|last| last.pos >= len) {
                field.rewind(index, row.field, len);
                self.races.forget(row.field);
            }
        }
        self.rules.rewind(len);
        self.record.rewind(len);
        self.len = len;
    }
}

impl Run {
    pub fn explain(&self, finding: &Finding, reader: &mut dyn Reader) -> Explanation {
        self.audit.rules.explain(finding.rule, &mut teller::Teller::new(self, finding, reader))
    }
}
