//! Records: what every source produces, and all that a run knows of one.

mod batch;
mod kind;
mod store;

pub use batch::{Act, Batch, Damage, Head, Item, Outline, Place, Shape, Span, Update};
pub use kind::{Kind, Level};
use serde::{Deserialize, Serialize};
pub use store::{Gone, Part, Reader, Store};

use crate::value::{Map, Value};

/// One thing that happened, in full. `docs/log-format.md` gives the meaning of each member.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Record {
    pub seq: Option<u64>,
    pub run: Option<String>,
    pub writer: Option<String>,
    pub body: Body,
    pub base: Option<u64>,
    pub version: Option<u64>,
    pub outcome: Outcome,
    pub superstep: Option<Value>,
    pub overlaps: Vec<u64>,
    pub ts: Option<Value>,
    pub note: Option<String>,
    pub source_finding: Option<SourceFinding>,
    /// Keys that mean nothing to the replay, kept for the entry's detail.
    pub extra: Map,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Body {
    /// `op` is `None` where the field's declared reducer decides. `result` goes with [`Op::Reduce`].
    Write {
        field: String,
        op: Option<Op>,
        value: Option<Value>,
        result: Option<Value>,
    },
    /// A read of one field, or of the whole board.
    Read {
        field: Option<String>,
    },
    Message {
        to: String,
        message: Value,
    },
    /// The whole board: after a writer acted or, with no writer, as the producer's own snapshot.
    State(Map),
    /// Something that changes no field, such as an interrupt or an error.
    Event {
        name: String,
        detail: Option<Value>,
    },
    Declare(Vec<Declared>),
    SourceNote(SourceNote),
    /// A call that wrote no field.
    #[default]
    Nothing,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Set,
    Append,
    Add,
    Merge,
    Reduce,
    Delete,
}

impl Op {
    pub const ALL: [Op; 6] = [Op::Set, Op::Append, Op::Add, Op::Merge, Op::Reduce, Op::Delete];

    pub fn name(self) -> &'static str {
        ["set", "append", "add", "merge", "reduce", "delete"][self as usize]
    }

    /// Whether the outcome depends on what the field held before.
    pub fn folds(self) -> bool {
        matches!(self, Op::Append | Op::Add | Op::Merge)
    }

    /// Whether it can erase another write.
    pub fn replaces(self) -> bool {
        matches!(self, Op::Set | Op::Delete | Op::Merge)
    }
}

impl std::str::FromStr for Op {
    type Err = String;

    fn from_str(name: &str) -> Result<Op, String> {
        let found = Op::ALL.into_iter().find(|op| op.name().eq_ignore_ascii_case(name));
        found.ok_or_else(|| format!("\"{name}\" is not one of {}", Op::ALL.map(Op::name).join(", ")))
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Outcome {
    #[default]
    Accepted,
    Refused,
    Pending,
}

/// One field of a declaration.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Declared {
    pub name: String,
    pub reducer: Option<Op>,
    pub owners: Vec<String>,
}

/// What a source has to say about a run: what it inferred, or what it cannot show.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SourceNote {
    pub text: String,
    /// The replayed board may differ from the real one, for the reason in `text`.
    pub uncertain: bool,
}

/// A finding that only a source can make, because the evidence is not in its records.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceFinding {
    pub kind: Kind,
    pub level: Level,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub field: Option<String>,
    /// Seqs in the same run. For a lost write, these are marked as erased.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub related: Vec<u64>,
    pub message: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cure: Option<String>,
}

/// A run that a source can list without reading it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ListedRun {
    pub id: String,
    /// A few words for a picker, such as "thread, 12 steps".
    pub about: String,
}
