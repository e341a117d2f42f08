//! Records in the compact form that a run indexes: everything but their values.

use std::sync::Arc;

use nonmax::NonMaxU64;

use super::{Declared, ListedRun, Op, Outcome, SourceNote, Store};
use crate::value::Value;
use crate::value::number::NOT_FINITE;

/// What a source tells a log.
pub enum Update<'a> {
    /// Forget everything. Values are now read from this store.
    Begin(Arc<dyn Store>),
    Records(&'a Batch),
    /// The file was truncated or replaced. What came before stays only if the next record continues it.
    Break,
    /// Runs that the source holds, read or not.
    Listing(Vec<ListedRun>),
    /// Everything that the source holds now has been sent. An unfinished last line has this number.
    CaughtUp {
        unfinished: Option<u64>,
    },
}

#[derive(Default)]
pub struct Batch {
    pub items: Vec<Item>,
    /// The bytes that spans refer to.
    pub names: Vec<u8>,
    /// Added to the line numbers of items.
    pub first_line: u64,
}

impl Batch {
    /// The UTF-8 of a name.
    #[inline]
    pub fn name(&self, span: Span) -> Option<&[u8]> {
        self.names.get(span.start as usize..span.end as usize)
    }
}

pub enum Item {
    Entry(Head),
    Declare {
        run: Span,
        place: Place,
        fields: Vec<Declared>,
    },
    Note {
        run: Span,
        note: SourceNote,
    },
    /// Output that is no record.
    Other {
        line: u64,
        place: Place,
    },
    Damaged(Damage),
    /// A line of an imported source that gave no record, under its number there.
    Passed {
        line: u64,
        place: Place,
        damaged: Option<String>,
        unfinished: bool,
    },
}

/// A line that should have been a record.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Damage {
    pub line: u64,
    pub place: Place,
    pub reason: String,
}

/// Where a name is in its batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub const ABSENT: Span = Span { start: u32::MAX, end: u32::MAX };
}

/// Where a record is in its store. Offsets rise in the order of arrival.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub offset: u64,
    pub len: u32,
    /// A checksum, so that bytes which changed since are never taken for this record's.
    pub check: u16,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Head {
    pub place: Place,
    pub seq: Option<NonMaxU64>,
    pub base: Option<NonMaxU64>,
    pub version: Option<NonMaxU64>,
    pub superstep: Option<NonMaxU64>,
    pub run: Span,
    pub writer: Span,
    pub field: Span,
    pub value: Outline,
    pub result: Outline,
    pub act: Act,
    /// False where the field's declared reducer decides.
    pub op_is_given: bool,
    pub outcome: Outcome,
    pub has_overlaps: bool,
    pub has_finding: bool,
}

impl Head {
    /// The limit on seqs, bases and versions, which leaves room to count on from any of them.
    pub const MAX_COUNT: u64 = (1 << 62) - 1;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Act {
    Write(Op),
    Read,
    Message,
    State,
    Event,
    Nothing,
}

/// Enough of a value to apply most rules without reading it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Outline {
    pub shape: Shape,
    /// Items in a list, or keys in an object.
    pub count: u32,
    /// A hash of the first item or key as it was written; 0 if unknown.
    pub lead: u32,
}

impl Outline {
    pub fn of(value: Option<&Value>) -> Outline {
        let (shape, count) = match value {
            None => (Shape::Unset, 0),
            Some(Value::Null) => (Shape::Null, 0),
            Some(Value::Bool(_)) => (Shape::Bool, 0),
            Some(Value::Number(_)) => (Shape::Number, 0),
            Some(Value::String(word)) if NOT_FINITE.contains(&word.as_str()) => (Shape::NotFinite, 0),
            Some(Value::String(_)) => (Shape::Text, 0),
            Some(Value::Array(items)) => (Shape::List, items.len()),
            Some(Value::Object(members)) => (Shape::Object, members.len()),
        };
        Outline { shape, count: count as u32, lead: 0 }
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Shape {
    #[default]
    Unset,
    Null,
    Bool,
    Number,
    /// `NaN` or an infinity, which JSON can only hold as text.
    NotFinite,
    Text,
    List,
    Object,
}

impl Shape {
    pub const ALL: [Shape; 8] = [
        Shape::Unset,
        Shape::Null,
        Shape::Bool,
        Shape::Number,
        Shape::NotFinite,
        Shape::Text,
        Shape::List,
        Shape::Object,
    ];

    pub fn noun(self) -> &'static str {
        ["nothing", "null", "true or false", "a number", "a number", "text", "a list", "an object"][self as usize]
    }
}
