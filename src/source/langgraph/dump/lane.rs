//! Gathers the chunks of one graph or subgraph into steps.

use std::sync::Arc;

use indexmap::IndexMap;

use super::chunk::{Chunk, Mode, own_members};
use crate::source::langgraph::history::History;
use crate::source::langgraph::step::{
    After, Change, EDIT, FRAMEWORK, Fate, Step, Stored, Task, beyond, items, size, writer_of,
};
use crate::value::{Map, Value, same};

/// Reads a lane's chunks. `failed` says that the dump ends in an `InvalidUpdateError`.
pub fn history(chunks: Vec<Chunk>, failed: bool) -> History {
    // Modes repeat each other, so only the most telling source of states and of writes is read.
    let best = |modes: [Mode; 2]| modes.into_iter().find(|&mode| chunks.iter().any(|chunk| chunk.mode == mode));
    let (states, writes) = (best([Mode::Checkpoint, Mode::Values]), best([Mode::TaskResult, Mode::Updates]));
    let mut lane = Lane { states, writes, ..Lane::default() };
    for chunk in chunks {
        match chunk.mode {
            Mode::Checkpoint => lane.checkpoint(chunk),
            Mode::Values if states == Some(Mode::Values) => lane.values(chunk.data),
            Mode::TaskStart if writes != Some(Mode::Updates) => lane.start(chunk),
            Mode::TaskResult => lane.result(chunk),
            Mode::Updates if writes == Some(Mode::Updates) => lane.update(&chunk.data),
            _ => {}
        }
    }
    let fate = match (lane.all_finished(), failed, states) {
        (true, true, _) => Fate::Stopped,
        (true, false, None) => Fate::Applied,
        _ => Fate::Pending,
    };
    if fate == Fate::Pending && !lane.open.is_empty() {
        lane.history
            .note("The dump ends before its last step was committed, as when a step fails or is interrupted.", false);
    }
    lane.close(Step { fate, ..Step::default() });
    let limit = match (states, writes) {
        (None, Some(Mode::Updates)) => Some(
            "An updates stream has no input, reducers or supersteps, and comes in finishing order, not the order applied. \
             The board may differ from the real one, and lost writes cannot be shown. Dump stream_mode=\"debug\" for both.",
        ),
        (None, _) => Some(
            "This stream has tasks but no states, so boards come from what the next nodes read. Where none read a field, \
             as after the last step, its value is worked out and lost writes may go unproved.",
        ),
        (Some(Mode::Values), None) => {
            Some("A values stream has only states: it names no writers and cannot show lost writes.")
        }
        (_, None) => Some(
            "A checkpoints stream has no writes: a change is credited to the nodes that were due, and lost writes cannot be shown.",
        ),
        _ => None,
    };
    limit.into_iter().for_each(|limit| lane.history.note(limit, states.is_none()));
    lane.history
}

#[derive(Default)]
struct Lane {
    states: Option<Mode>,
    writes: Option<Mode>,
    history: History,
    /// The current step's tasks by id, each with whether a `Send` started it.
    open: IndexMap<String, (Task, bool)>,
    number: Option<i64>,
    board: Map,
    /// The latest checkpoint's id, and the nodes that were due after it.
    checkpoint: Option<(Value, Option<String>)>,
    /// The current step was taken up again, perhaps with writes from the caller.
    resumed: bool,
    interrupted: bool,
    /// What the current step's nodes were given. A stream with no states has no other sight of the board.
    read: Map,
    /// The current step comes straight after the last one in the history, so it read that one's result.
    continues: bool,
}

/// Values that LangGraph gives to nodes beside the state.
const MANAGED: [&str; 2] = ["remaining_steps", "is_last_step"];

fn text(data: &Map, key: &str) -> String {
    data.get(key).and_then(Value::as_str).unwrap_or_default().into()
}

fn checkpoint_id(data: &Map, key: &str) -> Option<Value> {
    data.get(key)?.pointer("/configurable/checkpoint_id").cloned()
}

impl Lane {
    fn all_finished(&self) -> bool {
        self.open.values().all(|(task, _)| task.finished)
    }

    fn start(&mut self, mut chunk: Chunk) {
        let id = text(&chunk.data, "id");
        let sent = chunk.data.get("triggers").is_some_and(|triggers| triggers[0] == "__pregel_push");
        // A step's tasks all start before any ends, and the next run of the graph may use its number again.
        let is_next_step = match chunk.step {
            Some(step) => self.number != Some(step) || !sent && self.all_finished(),
            None => self.open.values().any(|(task, _)| task.finished || !task.events.is_empty()),
        };
        if self.states.is_none() && is_next_step && !self.open.contains_key(&id) {
            let is_applied = !self.open.is_empty() && self.all_finished();
            let is_consecutive = chunk.step == self.number.and_then(|number| number.checked_add(1));
            self.close(Step { fate: if is_applied { Fate::Applied } else { Fate::Unknown }, ..Step::default() });
            self.continues = is_applied && is_consecutive;
        }
        self.number = chunk.step;
        // A `Send` brings an input of its own, and a resumed task may see the caller's changes.
        if self.states.is_none()
            && !sent
            && !self.open.contains_key(&id)
            && let Some(Value::Object(input)) = chunk.data.remove("input")
        {
            self.read.extend(input.into_iter().filter(|(field, _)| !MANAGED.contains(&field.as_str())));
        }
        self.open.entry(id).or_insert((Task { writer: text(&chunk.data, "name"), ..Task::default() }, sent));
    }

    /// Takes what the current step read as the state before it. A node may read only some fields, so none is gone.
    fn settle_read(&mut self) {
        let read = std::mem::take(&mut self.read);
        let mut stored = Stored { changes: self.changes_to(&read), ..Stored::default() };
        let previous = self.history.steps.last_mut().filter(|_| self.continues);
        let written = previous.iter().flat_map(|step| step.writes().into_keys());
        stored.omitted = written.filter(|field| !read.contains_key(*field)).map(str::to_owned).collect();
        stored.omitted.iter().for_each(|field| _ = self.board.remove(field));
        let unexplained = Some("The next nodes read this, and the stream does not say who wrote it.");
        match previous {
            Some(step) => (step.stored, step.unexplained) = (Some(Arc::new(stored)), unexplained),
            None if read.is_empty() => self.board.clear(),
            None => {
                self.board.clear();
                stored.changes = self.changes_to(&read);
                self.history.steps.push(Step { stored: Some(Arc::new(stored)), unexplained, ..Step::default() });
            }
        }
        self.board.extend(read);
    }

    fn result(&mut self, mut chunk: Chunk) {
        let (task, _) = self.open.entry(text(&chunk.data, "id")).or_default();
        (task.writer, task.ts) = (text(&chunk.data, "name"), chunk.ts);
        let earlier_events = task.events.len();
        task.events.extend(chunk.data.remove("error").filter(|error| !error.is_null()).map(|error| ("error", error)));
        let failed = task.events.len() > earlier_events;
        task.events.extend(
            chunk.data.get("interrupts").filter(|raised| raised.is_array()).into_iter().flat_map(Task::interrupts),
        );
        let written: Vec<(String, Value)> = match chunk.data.remove("result") {
            Some(Value::Object(fields)) => fields.into_iter().collect(),
            Some(Value::Array(pairs)) => {
                pairs.iter().filter_map(|pair| Some((pair[0].as_str()?.into(), pair[1].clone()))).collect()
            }
            _ => Vec::new(),
        };
        task.finished = !failed && (task.events.len() == earlier_events || !written.is_empty());
        task.writes.clear();
        for (field, value) in written {
            match value.get("$writes") {
                Some(several) => task.writes.extend(items(several).iter().map(|value| (field.clone(), value.clone()))),
                None => task.writes.push((field, value)),
            }
        }
    }

    fn update(&mut self, data: &Map) {
        self.interrupt(data);
        let cached = data.get("__metadata__").is_some_and(|metadata| metadata["cached"] == true);
        for (node, update) in own_members(data) {
            let writes = items(update).iter().filter_map(Value::as_object).flat_map(Map::clone).collect();
            let task = Task { writer: node.clone(), writes, finished: true, ..Task::default() };
            if cached && self.repeats(&task) {
                continue;
            }
            self.open.insert(self.open.len().to_string(), (task, false));
            if self.states.is_none() {
                self.close(Step::default());
            }
        }
    }

    /// Whether a cached update is one that the stream gave before a pause.
    fn repeats(&self, task: &Task) -> bool {
        let is_same = |other: &Task| other.writer == task.writer && other.writes == task.writes;
        let closed = self.history.steps.iter().rev().flat_map(|step| &step.tasks);
        self.open.values().any(|(other, _)| is_same(other))
            || self.states.is_none()
                && self.interrupted
                && closed.into_iter().find(|other| other.writer == task.writer).is_some_and(is_same)
    }

    fn interrupt(&mut self, data: &Map) {
        let Some(raised) = data.get("__interrupt__") else { return };
        let mut events: Vec<_> = Task::interrupts(raised).collect();
        // A breakpoint asks no question.
        events.resize(events.len().max(1), ("interrupt", Value::Null));
        let tasks = vec![Task { writer: FRAMEWORK.into(), events, ..Task::default() }];
        self.history.steps.push(Step { tasks, ..Step::default() });
        self.interrupted = true;
    }

    fn values(&mut self, state: Map) {
        if state.contains_key("__interrupt__") {
            // It repeats the state, and the step goes on.
            if self.writes.is_none() {
                self.interrupt(&state);
            }
            return;
        }
        if !self.all_finished() {
            self.close(Step { fate: Fate::Unknown, ..Step::default() });
        }
        let stored = Some(Arc::new(self.advance(state, false)));
        let unexplained = self.open.is_empty().then_some("The stream does not say who made this change.");
        self.close(Step { stored, unexplained, ..Step::default() });
    }

    fn checkpoint(&mut self, mut chunk: Chunk) {
        let id = checkpoint_id(&chunk.data, "config").unwrap_or_default();
        let parent = checkpoint_id(&chunk.data, "parent_config").or(checkpoint_id(&chunk.data, "parentConfig"));
        let metadata = chunk.data.remove("metadata").unwrap_or_default();
        let due = items(&chunk.data["next"]).iter().filter_map(Value::as_str);
        let due = Task::names(due.map(writer_of));
        let (previous, was_due) = self.checkpoint.replace((id.clone(), due)).unzip();
        let Some(Value::Object(state)) = chunk.data.remove("values") else { return };
        let mut step = Step { number: metadata["step"].as_i64(), ts: chunk.ts, ..Step::default() };
        let follows = previous.is_some() && (parent.is_none() || parent == previous);
        if previous == Some(id) {
            self.resumed = true;
            let open = std::mem::take(&mut self.open);
            step.stored = Some(Arc::new(self.advance(state, false)));
            self.open = open;
            return self.history.steps.push(Step { unexplained: Some("The caller changed this on resuming."), ..step });
        }
        let ran = follows && metadata["source"] == "loop";
        if !ran {
            let fate = match (follows && metadata["source"] == "input", self.all_finished()) {
                (true, true) => Fate::Stopped,
                (true, false) => Fate::Abandoned,
                _ => Fate::Unknown,
            };
            self.close(Step { fate, ..Step::default() });
        }
        if self.open.is_empty() {
            step.credit =
                if metadata["source"] == "update" { Some(EDIT.into()) } else { was_due.flatten().filter(|_| ran) };
            step.unexplained = Some(if ran {
                "The stream has the result, not the write."
            } else {
                "The stream took up the thread here."
            });
        }
        let every_write_is_known = self.writes == Some(Mode::TaskResult) && !self.open.is_empty() && !self.resumed;
        step.stored = Some(Arc::new(self.advance(state, every_write_is_known)));
        self.close(step);
    }

    fn changes_to(&self, state: &Map) -> IndexMap<String, Change> {
        let mut changes = IndexMap::new();
        for (field, new) in state {
            let change = match (self.board.get(field), new) {
                (Some(old), _) if same(old, new) => continue,
                (Some(Value::Array(old)), Value::Array(list)) => {
                    beyond(old, list).map(|more| Change::Grown(more.into()))
                }
                _ => None,
            };
            changes.insert(field.clone(), change.unwrap_or_else(|| Change::Is(new.clone())));
        }
        changes
    }

    /// Moves on to a new state, and says how it differs.
    fn advance(&mut self, state: Map, every_write_is_known: bool) -> Stored {
        let mut stored = Stored { changes: self.changes_to(&state), ..Stored::default() };
        for (field, new) in &state {
            if every_write_is_known
                && stored.changes.contains_key(field)
                && self.board.contains_key(field)
                && size(new) > 0
                && (new.is_array() || new.is_object())
            {
                stored.mutated.push(field.clone());
            }
        }
        let gone = self.board.keys().filter(|field| !state.contains_key(*field));
        stored.changes.extend(gone.map(|field| (field.clone(), Change::Gone)));
        // A graph's output schema can leave out fields that its nodes write.
        let written = self.open.values().flat_map(|(task, _)| &task.writes).map(|(field, _)| field);
        stored.omitted =
            written.filter(|field| !state.contains_key(*field) && !self.board.contains_key(*field)).cloned().collect();
        self.board = state;
        stored
    }

    /// Ends the current step, giving it the open tasks.
    fn close(&mut self, mut step: Step) {
        if self.states.is_none() && self.writes != Some(Mode::Updates) && !self.open.is_empty() {
            self.settle_read();
        }
        let mut open: Vec<_> = self.open.drain(..).map(|(_, open)| open).collect();
        if self.writes == Some(Mode::Updates) {
            open.sort_by_cached_key(|(task, _)| {
                (place_in_list(task, &step), task.writer.clone(), wrote_last(task, &step))
            });
        } else {
            // Nodes go by name, then `Send`s in the order that they started.
            open.sort_by_key(|(task, sent)| (*sent, if *sent { String::new() } else { task.writer.clone() }));
        }
        step.tasks = open.into_iter().map(|(task, _)| task).collect();
        let has_steps = self.states.is_some() || self.writes != Some(Mode::Updates);
        let counted = i64::try_from(self.history.steps.len()).ok().filter(|_| has_steps);
        step.number = step.number.or(self.number.take()).or(counted);
        self.resumed = false;
        if !step.tasks.is_empty() || step.stored.is_some() {
            self.history.steps.push(step);
        }
    }
}

/// Where a task's items landed in a list. Updates come in finishing order, so this is the best sign of the true one.
fn place_in_list(task: &Task, step: &Step) -> Option<usize> {
    task.writes.iter().find_map(|(field, value)| {
        let After::Changed(Change::Is(Value::Array(list)) | Change::Grown(Value::Array(list))) = step.after(field)
        else {
            return None;
        };
        let first = items(value).first()?;
        list.iter().position(|item| same(item, first))
    })
}

fn wrote_last(task: &Task, step: &Step) -> bool {
    task.writes
        .iter()
        .any(|(field, value)| matches!(step.after(field), After::Changed(Change::Is(new)) if same(new, value)))
}
