//! Reads one branch of a thread as steps, deciding which rows each checkpoint applied.

use std::sync::Arc;

use anyhow::Result;
use indexmap::{IndexMap, IndexSet};
use jiff::{SignedDuration, Timestamp};
use rusqlite::Connection;

use super::checkpoint::{Checkpoint, Reader};
use super::tasks::{Rows, StoredTask, waiting_nodes};
use super::tree::Tree;
use crate::source::langgraph::history::History;
use crate::source::langgraph::step::{After, Change, EDIT, Fate, Step, Task, items, writer_of};
use crate::source::sqlite::Activity;
use crate::text::listed;
use crate::value::same;

/// In a database that others keep busy, a step this old is taken to have had its chance to commit.
const LONG_AGO: SignedDuration = SignedDuration::from_secs(60);
/// A step this young is left out until it commits, since its writes change places as their siblings arrive.
const JUST_NOW: SignedDuration = SignedDuration::from_secs(1);

pub struct Branch<'a> {
    pub connection: &'a Connection,
    pub tree: &'a Tree,
    pub rows: Rows<'a>,
    pub reader: &'a mut Reader,
    pub activity: Activity,
}

impl Branch<'_> {
    pub fn history(&mut self, tip: usize) -> Result<History> {
        let mut history = History::default();
        let mut path: Vec<usize> = self.tree.ancestry(tip).collect();
        path.reverse();
        let mut overlaps = IndexMap::<usize, Vec<_>>::new();
        for (place, &at) in path.iter().enumerate() {
            let shared = self.tree.nodes[at].tip != tip;
            if !shared {
                for (landing, finding) in self.overlaps(&path[place..])? {
                    overlaps.entry(landing).or_default().push(("overlapping run", finding));
                }
            }
            let mut steps = self.steps_into(at)?;
            if let Some(last) = steps.last_mut() {
                last.findings = overlaps.swap_remove(&at).unwrap_or_default();
            }
            history.steps.extend(steps.into_iter().map(|step| Step { shared, ..step }));
            annotate(&mut history, &*self.checkpoint(at)?);
        }
        let last = self.checkpoint(tip)?;
        let is_fresh = self.activity == Activity::Busy && age(&last).is_some_and(|age| age.abs() < JUST_NOW);
        let tasks = if is_fresh { Vec::new() } else { self.tasks(tip)? };
        let stopped = all_finished(&last, &tasks) && self.is_settled(&last, &tasks)?;
        history.steps.push(uncommitted(&last, tasks, if stopped { Fate::Stopped } else { Fate::Pending }));
        let next: Vec<_> = due(&last).into_iter().map(str::to_owned).collect();
        if !next.is_empty() {
            history.note(format!("The newest step, of {}, is not committed.", listed(&next)), false);
        }
        if history.steps.iter().any(|step| step.fate == Fate::Stopped) {
            history.note(STOPPED, false);
        }
        if history
            .steps
            .iter()
            .flat_map(|step| &step.tasks)
            .flat_map(|task| &task.events)
            .any(|(name, _)| *name == "return")
        {
            history.note(
                "The functional API stores return values only: it has no fields, and no names for its tasks.",
                false,
            );
        }
        if history.steps.iter().any(|step| step.unexplained == Some(NOT_STORED)) {
            history.note("Some steps were not stored, so their writers and any lost writes cannot be shown.", false);
        }
        Ok(history)
    }

    pub(super) fn checkpoint(&mut self, at: usize) -> Result<Arc<Checkpoint>> {
        let node = &self.tree.nodes[at];
        self.reader.read(self.connection, &node.id, node.row, node.parent.map(|parent| self.tree.nodes[parent].row))
    }

    fn tasks(&mut self, at: usize) -> Result<Vec<StoredTask>> {
        let checkpoint = self.checkpoint(at)?;
        self.rows.tasks(&self.tree.nodes[at].id, &checkpoint)
    }

    /// Rows are stored for the first child of each kind only: a replay reuses their ids, and its own are ignored.
    pub(super) fn first_child(&mut self, parent: usize, source: &str) -> Result<Option<usize>> {
        for &child in &self.tree.nodes[parent].children {
            if self.checkpoint(child)?.source == source {
                return Ok(Some(child));
            }
        }
        Ok(None)
    }

    /// The steps that lead from a checkpoint's parent to it.
    pub(super) fn steps_into(&mut self, at: usize) -> Result<Vec<Step>> {
        let child = self.checkpoint(at)?;
        let mut step =
            Step { number: Some(child.step), ts: child.ts.clone(), stored: child.stored.clone(), ..Step::default() };
        let Some(from) = self.tree.nodes[at].parent else {
            step.unexplained =
                Some(if child.source == "loop" && child.step >= 0 { NOT_STORED } else { "The first stored state." });
            return Ok(vec![step]);
        };
        let parent = self.checkpoint(from)?;
        let (edits, tasks): (Vec<_>, Vec<_>) =
            self.tasks(from)?.into_iter().partition(|stored| stored.task.writer == EDIT);
        let ran = self.first_child(from, "loop")?;
        let mut steps = Vec::new();
        let left = match child.source.as_str() {
            "loop" if ran != Some(at) => {
                step.credit = Task::names(tasks.iter().map(|stored| stored.task.writer.as_str()));
                step.unexplained = Some("This step was replayed, and only its first attempt's writes were stored.");
                Vec::new()
            }
            "loop"
                if child.step > parent.step.saturating_add(1)
                    || tasks.iter().any(|task| task.unstored_step.is_some()) =>
            {
                let (deltas, tasks): (Vec<_>, Vec<_>) =
                    tasks.into_iter().partition(|task| task.unstored_step.is_some());
                steps.push(uncommitted(&parent, tasks, Fate::Unknown));
                steps.extend(deltas.chunk_by(|a, b| a.unstored_step == b.unstored_step).map(|tasks| Step {
                    number: tasks[0].unstored_step,
                    tasks: tasks.iter().map(|stored| stored.task.clone()).collect(),
                    ..Step::default()
                }));
                step.unexplained = Some(NOT_STORED);
                Vec::new()
            }
            "loop" => {
                step.all_finished = all_finished(&parent, &tasks);
                step.tasks = unwrapped(tasks);
                // A live checkpoint can be saved before the rows that made it.
                if step.tasks.is_empty() {
                    step.credit = Task::names(due(&parent).into_iter());
                    step.unexplained = Some("No write was stored for this change.");
                }
                Vec::new()
            }
            "update" => {
                let edits = if self.first_child(from, "update")? == Some(at) { unwrapped(edits) } else { Vec::new() };
                let name = child.as_node.as_ref().map_or(EDIT.into(), |node| format!("{EDIT} as {node}"));
                let (mut folded, left): (Vec<_>, Vec<_>) = tasks.into_iter().partition(|stored| {
                    is_evident(&stored.task, &step, &edits) && (ran.is_none() || !edits.is_empty())
                });
                // An edit made as a waiting node is stored under that node's task id.
                if let ([stored], []) = (&mut folded[..], &edits[..]) {
                    stored.task.writer = format!("{EDIT} as {}", stored.task.writer);
                }
                step.tasks = unwrapped(folded);
                step.tasks.extend(edits.into_iter().map(|edit| Task { writer: name.clone(), ..edit }));
                (step.credit, step.unexplained) =
                    (Some(name), Some("Edits to a past checkpoint store only their result."));
                left
            }
            _ => tasks,
        };
        if ran.is_none() && !left.is_empty() {
            let fate = match child.source.as_str() {
                "fork" => Fate::Pending,
                _ if all_finished(&parent, &left) => Fate::Stopped,
                _ => Fate::Abandoned,
            };
            steps.push(uncommitted(&parent, left, fate));
        }
        steps.push(step);
        Ok(steps)
    }

    /// Whether the newest step would have been committed by now.
    fn is_settled(&self, checkpoint: &Checkpoint, tasks: &[StoredTask]) -> Result<bool> {
        // Old versions do not say how many tasks a step has, so silence may mean that a slow one is still running.
        if self.activity == Activity::Closed || self.activity == Activity::Quiet && !checkpoint.has_node_channels {
            return Ok(true);
        }

        let newest_row: i64 =
            self.connection.query_row("SELECT ifnull(max(rowid), 0) FROM writes", [], |row| row.get(0))?;
        let overtaken = self.activity == Activity::Quiet || tasks.iter().all(|stored| stored.last_row < newest_row);
        Ok(overtaken && age(checkpoint).is_some_and(|age| age > LONG_AGO))
    }
}

const STOPPED: &str = "A step whose nodes all finished was not committed. LangGraph does not store why: an \
    InvalidUpdateError looks the same as a caller that stops reading stream() at that step.";
const NOT_STORED: &str = "The steps that led here were not stored, as with durability=\"exit\".";

fn age(checkpoint: &Checkpoint) -> Option<SignedDuration> {
    Some(Timestamp::now().duration_since(checkpoint.ts.as_ref()?.as_str()?.parse().ok()?))
}

/// The nodes that run from a checkpoint.
fn due(checkpoint: &Checkpoint) -> IndexSet<&str> {
    let nodes = waiting_nodes(checkpoint).into_iter().chain(checkpoint.sends.iter().map(String::as_str));
    nodes.map(writer_of).collect()
}

fn unwrapped(tasks: Vec<StoredTask>) -> Vec<Task> {
    tasks.into_iter().map(|stored| stored.task).collect()
}

fn uncommitted(from: &Checkpoint, tasks: Vec<StoredTask>, fate: Fate) -> Step {
    Step { number: from.step.checked_add(1), ts: from.ts.clone(), tasks: unwrapped(tasks), fate, ..Step::default() }
}

fn all_finished(from: &Checkpoint, tasks: &[StoredTask]) -> bool {
    let nodes: Vec<_> = tasks.iter().map(|stored| &stored.task).filter(|task| task.is_parallel()).collect();
    let expected = waiting_nodes(from).len() + from.sends.len();
    from.stored.is_some() && nodes.len() >= expected.max(1) && nodes.iter().all(|task| task.finished)
}

/// Whether an edit's checkpoint shows a node's writes too. Versions differ on that.
fn is_evident(task: &Task, step: &Step, edits: &[Task]) -> bool {
    task.writes.iter().any(|(field, value)| match step.after(field) {
        After::Changed(_) if !edits.iter().flat_map(|edit| &edit.writes).any(|(edited, _)| edited == field) => true,
        After::Changed(Change::Is(new) | Change::Grown(new)) => {
            new.is_array() && items(value).first().is_some_and(|first| items(new).iter().any(|item| same(item, first)))
        }
        _ => false,
    })
}

fn annotate(history: &mut History, checkpoint: &Checkpoint) {
    if let Some(sealed) = &checkpoint.sealed {
        history.note(
            format!("Some checkpoints are {sealed} and were not opened, so the board is rebuilt from the writes and lost writes cannot be proved."),
            true,
        );
    }
    for field in checkpoint.stored.iter().flat_map(|stored| &stored.omitted) {
        if !history.folding.contains(field) {
            history.folding.push(field.clone());
            history.note(
                format!("{field} is a DeltaChannel: between its snapshots it is rebuilt from the writes."),
                false,
            );
        }
    }
}
