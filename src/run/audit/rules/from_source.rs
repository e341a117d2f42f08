//! Passes on a finding that a source made from evidence of its own.

use super::{Explanation, Hit, Rule, Step, Teller};
use crate::record::Gone;
use crate::run::{Pos, Row};
use crate::text::inert;

#[derive(Clone, Default)]
pub struct FromSource;

impl Rule for FromSource {
    #[inline(always)]
    fn check(&mut self, step: &mut Step) -> Option<Hit> {
        if !step.row.has(Row::HAS_FINDING) {
            return None;
        }
        let (index, found) = (step.values.index, step.values.record(step.pos).ok()?.source_finding?);
        let field = found.field.and_then(|name| index.fields.find(name.as_bytes())).unwrap_or(step.row.field);
        let entry = |&seq: &u64| -> Option<Pos> {
            let entries = index.entries_at(seq);
            entries.clone().find(|&pos| index.row(pos).field == field).or(entries.min())
        };
        let related = found.related.iter().filter_map(entry).filter(|&pos| pos <= step.pos).collect();
        Some(Hit { kind: found.kind, level: found.level, case: 0, related })
    }

    fn explain(&self, teller: &mut Teller) -> Explanation {
        let Some(found) = teller.values.record(teller.finding.pos).ok().and_then(|record| record.source_finding) else {
            return teller.say(Gone.to_string(), "");
        };
        let told = teller.say(inert(&found.message).into(), inert(&found.cure.unwrap_or_default()).into_owned());
        Explanation { field: found.field.or(told.field), ..told }
    }
}
