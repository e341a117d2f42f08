//! What a read or a write needs to know of a run, in a size that does not grow with it.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use crate::record::{Body, Op, Outcome, Outline, Record, Shape};
use crate::run::{FieldId, NOBODY, Run, fold, nearest};
use crate::value::{Value, json, literal};

const MOST_FIELDS: usize = 256;
const LONGEST_VALUE: usize = 4 << 10;

#[derive(Default, Serialize, Deserialize)]
pub struct Summary {
    pub run_key: Option<String>,
    pub seq: u64,
    /// The highest of any field. Counting on from it suits logs that count by field too.
    pub version: u64,
    /// The run has no entries and no declaration.
    pub is_blank: bool,
    /// Each declared field, with the name of its reducer.
    declared: Option<BTreeMap<String, Option<String>>>,
    /// The fields that were used last.
    fields: BTreeMap<String, Field>,
    /// The highest version among written fields that are not in `fields`, if there are any.
    pub left_out: Option<u64>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Field {
    pub version: u64,
    pub writer: Option<String>,
    /// A position in [`Shape::ALL`].
    shape: usize,
    /// The value, if it is short and has been worked out.
    json: Option<String>,
    used_at: u64,
}

impl Field {
    pub fn of(run: &Run, field: FieldId) -> Field {
        let index = &run.index;
        let rows = index.writes(field).iter().map(|&pos| index.row(pos));
        let Some(last) = rows.clone().next_back() else { return Field::default() };
        Field {
            version: rows.map(|row| row.version).max().unwrap_or(0),
            writer: (last.writer != NOBODY).then(|| index.writers.get(last.writer).into()),
            shape: index.held_at(field, index.len()).outline.shape as usize,
            json: None,
            used_at: last.seq,
        }
    }

    pub fn shape(&self) -> Shape {
        Shape::ALL.get(self.shape).copied().unwrap_or_default()
    }

    /// `None` if only the log has it, and `Some(None)` if the field is unset.
    pub fn value(&self) -> Option<Option<Value>> {
        if self.shape() == Shape::Unset { Some(None) } else { literal::parse(self.json.as_ref()?).ok().map(Some) }
    }

    pub fn keep(&mut self, value: Option<&Value>) {
        self.shape = Outline::of(value).shape as usize;
        self.json = value.map(json::to_string).filter(|json| json.len() <= LONGEST_VALUE);
    }

    fn apply(&mut self, op: Op, written: Option<Value>) {
        match if op.folds() { self.value() } else { Some(None) } {
            Some(mut value) => {
                fold::apply(&mut value, op, written);
                self.keep(value.as_ref());
            }
            None => {
                let written = Outline::of(written.as_ref()).shape;
                self.shape = fold::fit(self.shape(), op, written).unwrap_or(written) as usize;
            }
        }
    }
}

impl Summary {
    pub fn blank() -> Summary {
        Summary { is_blank: true, ..Summary::default() }
    }

    /// The run's last entry stands for the line to come.
    pub fn of(run: &Run, run_key: Option<String>) -> Result<Summary> {
        let index = &run.index;
        let declared = run.schema.latest().fields().map(Vec::from);
        let mut summary = Summary {
            run_key,
            seq: index.last_seq(),
            version: index.last_version(),
            is_blank: index.len() == 1 && declared.is_none(),
            declared: declared.map(|fields| {
                fields.into_iter().map(|field| (field.name, field.reducer.map(|op| op.name().into()))).collect()
            }),
            ..Summary::default()
        };
        let mut written = index.fields_written_before(index.len()).to_vec();
        written.sort_by_key(|&id| std::cmp::Reverse(index.writes(id).last()));
        for id in written {
            let mut field = Field::of(run, id);
            summary.version = summary.version.max(field.version);
            if summary.fields.len() == MOST_FIELDS {
                summary.left_out = summary.left_out.max(Some(field.version));
                continue;
            }
            if is_quick_to_replay(run, id) {
                field.keep(run.read(|values| values.at(id, index.len()))?.as_ref());
            }
            summary.fields.insert(index.fields.get(id).into(), field);
        }
        Ok(summary)
    }

    /// The field's declared reducer. It is an error if fields are declared and this one is not.
    pub fn reducer(&self, field: &str) -> Result<Option<Op>> {
        let Some(declared) = &self.declared else { return Ok(None) };
        let Some(reducer) = declared.get(field) else {
            let guess = nearest(field, declared.keys().map(String::as_str));
            let advice =
                guess.map_or("use a name from its `fields` line".into(), |near| format!("did you mean \"{near}\"?"));
            bail!("the field \"{field}\" is not declared; {advice}");
        };
        Ok(reducer.as_ref().and_then(|name| name.parse().ok()))
    }

    /// `None` if only the log can tell.
    pub fn field(&self, name: &str) -> Option<Field> {
        self.fields.get(name).cloned().or_else(|| self.left_out.is_none().then(Field::default))
    }

    pub fn put(&mut self, name: &str, field: Field) {
        if self.fields.len() >= MOST_FIELDS && !self.fields.contains_key(name) {
            let oldest = self.fields.iter().min_by_key(|(_, field)| field.used_at).map(|(name, _)| name.clone());
            let oldest = oldest.and_then(|name| self.fields.remove(&name));
            self.left_out = self.left_out.max(oldest.map(|field| field.version));
        }
        self.fields.insert(name.into(), Field { used_at: self.seq, ..field });
    }

    /// Takes in an entry that was just appended. A field that it folds into must be known.
    pub fn advance(&mut self, entry: Record) -> Result<()> {
        (self.seq, self.is_blank) = (self.seq + 1, false);
        if let (Body::Write { field: name, op, value, .. }, Outcome::Accepted) = (entry.body, entry.outcome) {
            self.version += 1;
            let mut field =
                Field { version: self.version, writer: entry.writer, ..self.field(&name).unwrap_or_default() };
            field.apply(op.or(self.reducer(&name)?).unwrap_or(Op::Set), value);
            self.put(&name, field);
        }
        Ok(())
    }
}

/// Whether a field's value comes from few bytes of the log. The index keeps running totals of numbers.
fn is_quick_to_replay(run: &Run, field: FieldId) -> bool {
    let held = run.index.held_at(field, run.index.len());
    let parts = run.index.writes(field).iter().skip(held.anchor as usize);
    let bytes: usize = parts.take(LONGEST_VALUE).map(|&pos| run.index.row(pos).place.len as usize).sum();
    held.outline.shape == Shape::Number || bytes <= 16 * LONGEST_VALUE
}
