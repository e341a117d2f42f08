//! The rows that hang on a checkpoint, as named tasks in the order that LangGraph applies them.

use anyhow::{Context, Result};
use rusqlite::Connection;

use super::checkpoint::{Checkpoint, is_field, target};
use super::task_id::{self, PULL, PUSH, UPDATE};
use super::{Scope, blob};
use crate::source::langgraph::step::{COMMAND, EDIT, Task, items, writer_of};
use crate::value::Value;

const CALLER: &str = "00000000-0000-0000-0000-000000000000";

#[derive(Default)]
pub struct StoredTask {
    id: String,
    path: String,
    /// The step that it ran in, if that step's checkpoint was not stored.
    pub unstored_step: Option<i64>,
    pub last_row: i64,
    pub task: Task,
}

pub struct Rows<'a> {
    connection: &'a Connection,
    scope: &'a Scope,
    query: String,
    joins: Vec<String>,
}

impl<'a> Rows<'a> {
    pub fn new(connection: &'a Connection, scope: &'a Scope, has_paths: bool) -> Result<Self> {
        let filter = "FROM writes WHERE thread_id = ? AND checkpoint_ns = ?";
        let query = format!("SELECT DISTINCT channel {filter} AND channel GLOB 'join:*' ORDER BY channel");
        let mut joins = connection.prepare_cached(&query)?;
        let joins = joins.query_map([&scope.thread, &scope.namespace], |row| row.get(0))?.collect::<Result<_, _>>()?;
        let path = if has_paths { "ifnull(task_path, '')" } else { "''" };
        let columns = format!("task_id, {path}, channel, ifnull(type, 'json'), value, rowid");
        let query = format!("SELECT {columns} {filter} AND checkpoint_id = ? ORDER BY task_id, idx");
        Ok(Rows { connection, scope, query, joins })
    }

    pub fn tasks(&self, id: &str, checkpoint: &Checkpoint) -> Result<Vec<StoredTask>> {
        let mut statement = self.connection.prepare_cached(&self.query)?;
        let mut rows = statement.query([&self.scope.thread, &self.scope.namespace, id])?;
        let mut tasks: Vec<StoredTask> = Vec::new();
        while let Some(row) = rows.next()? {
            let (task_id, path, channel, encoding): (String, String, String, String) =
                (row.get(0)?, row.get(1)?, row.get(2)?, row.get(3)?);
            let mut stored =
                tasks.pop_if(|last| last.id == task_id).unwrap_or(StoredTask { id: task_id, ..Default::default() });
            stored.path = stored.path.max(path);
            stored.last_row = stored.last_row.max(row.get(5)?);
            let bytes = row.get_ref(4)?.as_bytes_or_null()?.unwrap_or_default();
            let value = || {
                blob::decode(&encoding, bytes)
                    .with_context(|| format!("a write to {channel} at checkpoint {id} is damaged"))
            };
            add_row(&mut stored.task, &channel, value)?;
            tasks.push(stored);
        }
        if tasks.iter().any(|stored| stored.path.is_empty()) {
            self.recover_paths(id, checkpoint, &mut tasks);
        }
        tasks.sort_by(|a, b| (a.id != CALLER, &a.path).cmp(&(b.id != CALLER, &b.path)));
        tasks.iter_mut().for_each(|stored| stored.name(checkpoint));
        place_answers(&mut tasks);
        Ok(tasks)
    }

    fn recover_paths(&self, id: &str, checkpoint: &Checkpoint, tasks: &mut [StoredTask]) {
        let mut paths = task_id::paths(id, &self.scope.namespace, checkpoint, &self.joins);
        for stored in tasks.iter_mut().filter(|stored| stored.path.is_empty()) {
            stored.path = paths.remove(&stored.id).unwrap_or_default();
            let writes = &mut stored.task.writes;
            let signature = writes.iter().rposition(|(channel, value)| value == channel);
            let is_node = stored.id != CALLER && stored.path != task_id::pull_path("__start__");
            if let Some(at) = signature.filter(|_| checkpoint.has_node_channels && is_node) {
                let (node, _) = writes.remove(at);
                if stored.path.is_empty() {
                    stored.path = task_id::pull_path(&node);
                }
            }
        }
        // One task and one node left over belong together.
        let mut unmatched: Vec<_> = waiting_nodes(checkpoint).into_iter().map(task_id::pull_path).collect();
        unmatched.retain(|path| tasks.iter().all(|stored| stored.path != *path));
        let mut unnamed: Vec<_> =
            tasks.iter_mut().filter(|stored| stored.path.is_empty() && stored.id != CALLER).collect();
        if let ([stored], [path]) = (&mut unnamed[..], &mut unmatched[..]) {
            stored.path = std::mem::take(path);
        }
    }
}

/// The nodes that edges start from a checkpoint, as far as its channels name them.
pub fn waiting_nodes(checkpoint: &Checkpoint) -> Vec<&str> {
    let mut nodes: Vec<_> = checkpoint.triggers.iter().filter_map(|trigger| target(trigger)).collect();
    nodes.sort_unstable();
    nodes.dedup();
    nodes
}

fn add_row(task: &mut Task, channel: &str, value: impl Fn() -> Result<Value>) -> Result<()> {
    match channel {
        "__error__" => task.events.push(("error", value()?)),
        "__interrupt__" => task.events.extend(Task::interrupts(&value()?)),
        "__resume__" => task.events.push(("resume", value()?)),
        "__error_source_node__" => {}
        _ => {
            task.finished = true;
            if is_field(channel) {
                task.writes.push((channel.into(), value()?));
            } else if matches!(channel, "__return__" | "__end__") {
                task.events.push(("return", value()?));
            }
        }
    }
    Ok(())
}

/// Gives each answer once, after its question. The caller's row has the latest answer, and a node's rows have all the
/// answers that it has taken but only its latest question.
fn place_answers(tasks: &mut Vec<StoredTask>) {
    let is_asking = |stored: &StoredTask| stored.task.events.iter().any(|(name, _)| *name == "interrupt");
    let take_resume = |task: &mut Task| task.events.extract_if(.., |(name, _)| *name == "resume").last();
    let mut taken = Vec::new();
    for StoredTask { task, .. } in tasks.iter_mut().filter(|stored| stored.id != CALLER) {
        let Some((resume, answers)) = take_resume(task) else { continue };
        let mut answers = items(&answers).to_vec();
        taken.extend(answers.last().cloned());
        // A node that neither finished nor failed is still waiting on its latest question.
        let went_on = task.finished || task.events.iter().any(|(name, _)| *name == "error");
        let after_question = task.events.iter().take_while(|(name, _)| *name == "interrupt").count();
        if let Some(latest) = answers.pop_if(|_| went_on) {
            task.events.insert(after_question, (resume, latest));
        }
        task.events.splice(..0, answers.into_iter().map(|answer| (resume, answer)));
    }
    let [caller, nodes @ ..] = &mut tasks[..] else { return };
    if caller.id != CALLER {
        return;
    }
    if let Some(answer) = take_resume(&mut caller.task).filter(|(_, answer)| !taken.contains(answer)) {
        nodes.iter_mut().rfind(|stored| is_asking(stored)).unwrap_or(caller).task.events.push(answer);
    }
    tasks.retain(|stored| stored.id != CALLER || stored.task.finished || !stored.task.events.is_empty());
}

impl StoredTask {
    fn name(&mut self, checkpoint: &Checkpoint) {
        let mut path = self.path.as_str();
        if let Some((step, rest)) = path.strip_prefix("~~").and_then(|rest| rest.split_once('~')) {
            (self.unstored_step, path) = (step.parse().ok(), rest);
        }
        let (path, role) = match path.split_once(", node_error_handler") {
            Some((path, _)) => (path, " (error handler)"),
            None => (path, ""),
        };
        let sent = |rest: &str| checkpoint.sends.get(rest.split(',').next()?.parse::<usize>().ok()?);
        let node = match path.trim_start_matches('~').split_once(", ") {
            _ if self.id == CALLER => Some(COMMAND),
            Some((PULL, node)) => Some(writer_of(node)),
            Some((PUSH, rest)) => sent(rest).map(String::as_str),
            Some((UPDATE, _)) => Some(EDIT),
            _ => None,
        };
        self.task.writer = match node {
            Some(node) => format!("{node}{role}"),
            None => format!("task {}", self.id.chars().take(8).collect::<String>()),
        };
    }
}
