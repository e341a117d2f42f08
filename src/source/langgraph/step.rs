//! A superstep as a database or a dump shows it: what its tasks wrote, and how the stored state then differed.

use std::sync::Arc;

use indexmap::{IndexMap, IndexSet};

use crate::record::SourceFinding;
use crate::text::clip;
use crate::value::{Value, same};

/// Writers that are not nodes.
pub const INPUT: &str = "(input)";
pub const EDIT: &str = "(update_state)";
pub const COMMAND: &str = "(Command)";
pub const FRAMEWORK: &str = "(LangGraph)";

pub fn writer_of(node: &str) -> &str {
    if node == "__start__" { INPUT } else { node }
}

#[derive(Default)]
pub struct Step {
    pub number: Option<i64>,
    pub ts: Option<Value>,
    /// In the order that LangGraph applies them.
    pub tasks: Vec<Task>,
    pub fate: Fate,
    /// Every task that was due has stored its writes.
    pub all_finished: bool,
    /// `None` where the state after the step is not known.
    pub stored: Option<Arc<Stored>>,
    /// Who made the changes that no task accounts for.
    pub credit: Option<String>,
    /// Why no task accounts for them.
    pub unexplained: Option<&'static str>,
    /// Findings about the run as a whole, each with the name of the event that carries it.
    pub findings: Vec<(&'static str, SourceFinding)>,
    /// A newer branch has this step too, and reports its findings.
    pub shared: bool,
}

/// What became of a step's writes.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Fate {
    #[default]
    Applied,
    /// They may yet be applied.
    Pending,
    /// Every task finished, and the step was never committed.
    Stopped,
    /// The thread went on without them.
    Abandoned,
    /// The steps that would show it were not stored.
    Unknown,
}

#[derive(Clone, Default)]
pub struct Task {
    pub writer: String,
    pub ts: Option<Value>,
    pub events: Vec<(&'static str, Value)>,
    pub writes: Vec<(String, Value)>,
    pub finished: bool,
}

impl Task {
    /// An event for each question in an `__interrupt__` value.
    pub fn interrupts(raised: &Value) -> impl Iterator<Item = (&'static str, Value)> {
        items(raised).iter().map(|interrupt| ("interrupt", interrupt.get("value").unwrap_or(interrupt).clone()))
    }

    /// One writer's name for work that any of these nodes may have done.
    pub fn names<'a>(nodes: impl Iterator<Item = &'a str>) -> Option<String> {
        let nodes: Vec<_> = nodes.collect::<IndexSet<_>>().into_iter().collect();
        (!nodes.is_empty()).then(|| nodes.join(" or "))
    }

    /// The caller's writes land before the nodes of their step read the state.
    pub fn is_parallel(&self) -> bool {
        self.writer != COMMAND && !self.writer.starts_with(EDIT)
    }
}

/// How a stored state differs from the one before.
#[derive(Default)]
pub struct Stored {
    pub changes: IndexMap<String, Change>,
    /// Fields that exist but are left out of this state.
    pub omitted: Vec<String>,
    /// Changed fields that LangGraph itself took to be untouched.
    pub mutated: Vec<String>,
}

pub enum Change {
    Is(Value),
    /// The items, members or text that came after the old ones. This keeps a growing field's history linear.
    Grown(Value),
    Gone,
}

/// What is known of one field after a step.
#[derive(Clone, Copy)]
pub enum After<'a> {
    Unknown,
    Same,
    Changed(&'a Change),
}

impl Step {
    pub fn after(&self, field: &str) -> After<'_> {
        match &self.stored {
            Some(stored) if !stored.omitted.iter().any(|name| name == field) => {
                stored.changes.get(field).map_or(After::Same, After::Changed)
            }
            _ => After::Unknown,
        }
    }

    /// Each written field's writes, in order, with their tasks.
    pub fn writes(&self) -> IndexMap<&str, Vec<(&Task, &Value)>> {
        let mut writes: IndexMap<&str, Vec<_>> = IndexMap::new();
        for task in &self.tasks {
            task.writes.iter().for_each(|(field, value)| writes.entry(field).or_default().push((task, value)));
        }
        writes
    }

    pub fn changes(&self) -> impl Iterator<Item = (&str, &Change)> {
        self.stored.iter().flat_map(|stored| &stored.changes).map(|(field, change)| (field.as_str(), change))
    }
}

impl<'a> After<'a> {
    pub fn apply(self, value: &mut Option<Value>) {
        let After::Changed(change) = self else { return };
        match (change, value.as_mut()) {
            (Change::Grown(Value::Array(more)), Some(Value::Array(items))) => items.extend_from_slice(more),
            (Change::Grown(Value::Object(more)), Some(Value::Object(members))) => members.extend(more.clone()),
            (Change::Grown(Value::String(more)), Some(Value::String(text))) => text.push_str(more),
            (Change::Is(new) | Change::Grown(new), _) => *value = Some(new.clone()),
            (Change::Gone, _) => *value = None,
        }
    }

    pub fn value(self, before: Option<&Value>) -> Option<Value> {
        let mut value = before.cloned();
        self.apply(&mut value);
        value
    }

    /// Whether the field ends as `wanted`. It takes no longer than `wanted` is large.
    pub fn is(self, before: Option<&Value>, wanted: &Value) -> bool {
        match self {
            After::Changed(Change::Is(new)) => same(new, wanted),
            After::Changed(Change::Grown(more)) => {
                before.map_or(0, size) + size(more) == size(wanted)
                    && self.value(before).is_some_and(|new| same(&new, wanted))
            }
            After::Same => before.is_some_and(|old| same(old, wanted)),
            After::Unknown | After::Changed(Change::Gone) => false,
        }
    }

    /// The items that a list gained at its end, if that is all that happened to it.
    pub fn appended(self, before: Option<&Value>) -> Option<&'a [Value]> {
        let old = before.map_or(Some(&[][..]), |old| old.as_array().map(Vec::as_slice))?;
        match self {
            After::Same => Some(&[]),
            After::Changed(Change::Grown(Value::Array(more))) => Some(more),
            After::Changed(Change::Is(Value::Array(new))) => beyond(old, new),
            _ => None,
        }
    }
}

/// The rest of `list`, if it begins with `start`.
pub fn beyond<'a>(start: &[Value], list: &'a [Value]) -> Option<&'a [Value]> {
    list.get(start.len()..).filter(|_| start.iter().zip(list).all(|(a, b)| same(a, b)))
}

/// How many items, members or bytes a value has. Any other value but null counts as one.
pub fn size(value: &Value) -> usize {
    match value {
        Value::Array(items) => items.len(),
        Value::Object(members) => members.len(),
        Value::String(text) => text.len(),
        Value::Null => 0,
        _ => 1,
    }
}

/// A list's items, or any other value as one item.
pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}

/// A value as a finding quotes it.
pub fn quoted(value: &Value) -> String {
    clip(&value.to_string(), 60).into_owned()
}
