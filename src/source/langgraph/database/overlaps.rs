//! Finds work that was done on a thread while a run was going, and that the run's next checkpoint hid.

use anyhow::Result;
use indexmap::IndexMap;

use super::branch::Branch;
use crate::record::{Kind, Level, SourceFinding};
use crate::source::langgraph::step::{Change, Fate, INPUT, quoted};

impl Branch<'_> {
    /// Looks at the branches that parted from this one just before `onward`, and ended while it was still going. Gives a
    /// finding for each field that they wrote, with the checkpoint that hid their work.
    pub(super) fn overlaps(&mut self, onward: &[usize]) -> Result<Vec<(usize, SourceFinding)>> {
        let (tree, mut found) = (self.tree, Vec::new());
        let Some(&own) = onward.first() else { return Ok(found) };
        let fork = tree.nodes[own].parent;
        // Runs that both find a thread empty have no checkpoint in common.
        let roots = || (0..tree.nodes.len()).filter(|&at| tree.nodes[at].parent.is_none()).collect();
        let siblings: Vec<usize> = fork.map_or_else(roots, |fork| tree.nodes[fork].children.clone());
        for other in siblings.into_iter().filter(|&other| other != own) {
            let end = tree.nodes[other].tip;
            let Some(&landing) = onward.iter().find(|&&at| at > end) else { continue };
            let Some(before) = tree.nodes[landing].parent else { continue };
            let (ours, theirs) = (self.checkpoint(own)?, self.checkpoint(other)?);
            // Time travel begins with a checkpoint of another kind, or repeats a step that has run.
            let in_flight = self.first_child(before, "loop")? == Some(landing);
            let are_first = [&ours, &theirs].iter().all(|first| first.source == "input" && first.step == -1);
            let (level, opening, cure) = match (ours.source.as_str(), theirs.source.as_str()) {
                _ if !in_flight || fork.is_none() && !are_first => continue,
                ("input" | "loop", "input" | "loop") => (
                    Level::Error,
                    "Two runs overlapped on this thread. In the other",
                    "Let one run on a thread end before the next starts.",
                ),
                // An edit that was run on from is a fork. Even one that was not may have been left on purpose.
                ("loop", "update") if self.checkpoint(end)?.source == "update" => (
                    Level::Warning,
                    "This run went on from before an edit to its thread. On the edit's branch",
                    "Edit a thread only while it is paused, and resume it from its newest checkpoint.",
                ),
                _ => continue,
            };
            for (field, (writer, value)) in self.written_between(end, fork)? {
                let message = format!(
                    "{opening}, which ends at checkpoint {}, {writer} wrote {value} to {field}; this one never saw it and became the thread's state.",
                    tree.nodes[end].id
                );
                let (field, related, cure) = (Some(field), Vec::new(), Some(cure.into()));
                found.push((landing, SourceFinding { kind: Kind::LostWrite, level, field, related, message, cure }));
            }
        }
        Ok(found)
    }

    /// For each field written from `fork` to `end`, a writer and its value.
    fn written_between(&mut self, end: usize, fork: Option<usize>) -> Result<IndexMap<String, (String, String)>> {
        let mut written = IndexMap::new();
        for at in self.tree.ancestry(end).take_while(|&at| Some(at) != fork) {
            for step in self.steps_into(at)?.into_iter().filter(|step| step.fate == Fate::Applied) {
                let mut note = |field: &str, writer: &str, value| {
                    written.entry(field.into()).or_insert_with(|| (writer.into(), quoted(value)));
                };
                for task in step.tasks.iter().filter(|task| task.writer != INPUT) {
                    task.writes.iter().for_each(|(field, value)| note(field, &task.writer, value));
                }
                let Some(credit) = step.credit.as_ref().filter(|_| step.tasks.is_empty()) else { continue };
                for (field, change) in step.changes() {
                    if let Change::Is(value) | Change::Grown(value) = change {
                        note(field, credit, value);
                    }
                }
            }
        }
        Ok(written)
    }
}
