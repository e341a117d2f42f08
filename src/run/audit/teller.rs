//! The words that rules use to tell a finding.

use std::borrow::Cow;

use super::Finding;
use crate::record::{Damage, Op, Reader};
use crate::run::{Index, NO_FIELD, NOBODY, Pos, Row, Run, Values};
use crate::text::{clip, inert};
use crate::value::show;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Explanation {
    /// One sentence that names the writers and the values.
    pub message: String,
    pub cure: Cow<'static, str>,
    pub field: Option<String>,
}

pub fn explain_damage(damage: &Damage) -> Explanation {
    Explanation {
        message: format!("Line {} cannot be read, so the audit is incomplete: {}.", damage.line, damage.reason),
        cure: "Repair the line, and have each writer append a whole line in one call.".into(),
        field: None,
    }
}

pub(super) struct Teller<'a> {
    pub run: &'a Run,
    pub finding: &'a Finding,
    pub row: Row,
    pub related: &'a [Pos],
    pub values: Values<'a>,
}

/// How many columns a name or a value may take in a sentence.
pub(super) const QUOTE: usize = 60;

pub(super) fn quoted(name: &str) -> String {
    inert(&clip(name, QUOTE)).into_owned()
}

pub(super) fn writer_name(index: &Index, row: &Row) -> String {
    match row.writer {
        NOBODY if row.is_snapshot() => "a snapshot".into(),
        NOBODY => "an unknown writer".into(),
        writer => quoted(index.writers.get(writer)),
    }
}

impl<'a> Teller<'a> {
    pub fn new(run: &'a Run, finding: &'a Finding, reader: &'a mut dyn Reader) -> Self {
        let (row, related) = (run.index.row(finding.pos), run.audit.related(finding));
        Teller { run, finding, row, related, values: Values::new(&run.index, reader) }
    }

    pub fn say(&self, message: String, cure: impl Into<Cow<'static, str>>) -> Explanation {
        let field = (self.row.field != NO_FIELD).then(|| self.run.index.fields.get(self.row.field).into());
        Explanation { message, cure: cure.into(), field }
    }

    pub fn field(&self) -> String {
        self.field_of(&self.row)
    }

    pub fn field_of(&self, row: &Row) -> String {
        quoted(self.run.index.fields.get(row.field))
    }

    pub fn writer(&self) -> String {
        self.writer_of(&self.row)
    }

    pub fn writer_of(&self, row: &Row) -> String {
        writer_name(&self.run.index, row)
    }

    /// The latest related entry, or this one if there is none.
    pub fn other(&self) -> Row {
        self.related.last().map_or(self.row, |&pos| self.run.index.row(pos))
    }

    pub fn value(&mut self) -> String {
        let row = self.row;
        self.value_of(&row)
    }

    pub fn value_of(&mut self, row: &Row) -> String {
        show::read(self.values.written(row, 8 * QUOTE), QUOTE)
    }

    /// What the field held before this entry.
    pub fn value_before(&mut self) -> String {
        show::read(self.values.at(self.row.field, self.finding.pos), QUOTE)
    }

    /// Such as `append "x" to notes`.
    pub fn deed(&mut self, row: &Row) -> String {
        let (value, field) = (self.value_of(row), self.field_of(row));
        match row.op() {
            Some(Op::Delete) => format!("delete {field}"),
            Some(Op::Append) => format!("append {value} to {field}"),
            Some(Op::Add) => format!("add {value} to {field}"),
            Some(Op::Merge) => format!("merge {value} into {field}"),
            _ => format!("write {value} to {field}"),
        }
    }
}
