//! The database of a `SqliteSaver`. Each branch of each thread and subgraph is a run.

mod blob;
mod branch;
mod checkpoint;
mod msgpack;
mod overlaps;
mod task_id;
mod tasks;
mod tree;

use anyhow::{Context, Result};
use foldhash::HashMap;
use rusqlite::OptionalExtension;

use self::branch::Branch;
use self::checkpoint::Reader;
use self::tasks::Rows;
use self::tree::Tree;
use crate::record::ListedRun;
use crate::source::Options;
use crate::source::import::{Database, Sink};
use crate::source::sqlite::{self, Sqlite};
use crate::text::counted;

/// A thread, or one subgraph call in it.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
struct Scope {
    thread: String,
    namespace: String,
}

struct Checkpoints {
    file: Sqlite,
    options: Options,
    /// Each listed run's scope, and the checkpoint that it ends at unless it is the newest branch.
    listed: HashMap<String, (Scope, Option<String>)>,
    reader: (Scope, Reader),
}

pub fn open(mut file: Sqlite, options: &Options) -> Result<Box<dyn Database>> {
    file.read(|connection| {
        let key = ["thread_id", "checkpoint_ns", "checkpoint_id", "type"];
        sqlite::require_columns(
            connection,
            "checkpoints",
            &[&key[..], &["parent_checkpoint_id", "checkpoint", "metadata"]].concat(),
        )?;
        sqlite::require_columns(connection, "writes", &[key, ["task_id", "idx", "channel", "value"]].concat())?;
        let query = "SELECT checkpoint_id, rowid FROM checkpoints ORDER BY rowid DESC LIMIT 1";
        let newest: Option<(String, i64)> = connection.query_row(query, [], |row| row.try_into()).optional()?;
        newest.map_or(Ok(()), |(id, row)| Reader::default().read(connection, &id, row, None).map(drop))
    })?;
    Ok(Box::new(Checkpoints { file, options: options.clone(), listed: HashMap::default(), reader: Default::default() }))
}

impl Database for Checkpoints {
    fn name(&self) -> &'static str {
        "langgraph"
    }

    fn changed(&mut self) -> Result<bool> {
        Ok(self.file.changed())
    }

    fn runs(&mut self) -> Result<Vec<ListedRun>> {
        let trees = self.file.read(Tree::all)?;
        let mut branches = Vec::new();
        for (scope, tree) in &trees {
            branches.extend(tree.tips().map(|tip| (scope, tree, tip, tip + 1 == tree.nodes.len())));
        }
        // Threads come last, and so are first to claim an id when the order is reversed.
        branches.sort_by_key(|&(scope, tree, tip, newest)| {
            (newest && scope.namespace.is_empty(), &tree.nodes[tip].id, &scope.thread)
        });
        self.listed.clear();
        let mut runs = Vec::new();
        for (scope, tree, tip, newest) in branches.into_iter().rev() {
            let (mut id, kind) = match scope.namespace.as_str() {
                "" => (scope.thread.clone(), "thread"),
                namespace => (format!("{}/{namespace}", scope.thread), "subgraph"),
            };
            let end = (!newest).then(|| tree.nodes[tip].id.clone());
            id.extend(end.iter().map(|end| format!("@{end}")));
            while self.listed.contains_key(&id) {
                id.push('+');
            }
            let length = counted(tree.ancestry(tip).count(), "checkpoint");
            let about =
                if newest { format!("{kind}, {length}") } else { format!("older branch of a {kind}, {length}") };
            self.listed.insert(id.clone(), (scope.clone(), end));
            runs.push(ListedRun { id, about });
        }
        runs.reverse();
        Ok(runs)
    }

    fn import(&mut self, run: &str, sink: &mut Sink) -> Result<()> {
        if !self.listed.contains_key(run) {
            self.runs()?;
        }
        let (scope, end) = self.listed.get(run).with_context(|| format!("there is no run \"{run}\""))?;
        if self.reader.0 != *scope {
            self.reader = (scope.clone(), Reader::default());
        }
        let (reader, activity) = (&mut self.reader.1, self.file.activity());
        let history = self.file.read(|connection| {
            let tree = Tree::of(connection, scope)?;
            let tip = tree.nodes.iter().rposition(|node| end.as_ref().is_none_or(|end| node.id == *end));
            // The thread may have been deleted since it was listed.
            let Some(tip) = tip else { return Ok(Default::default()) };
            let has_paths = sqlite::columns(connection, "writes")?.iter().any(|column| column == "task_path");
            reader.begin();
            Branch { connection, tree: &tree, rows: Rows::new(connection, scope, has_paths)?, reader, activity }
                .history(tip)
        });
        Ok(history.with_context(|| format!("cannot read the LangGraph run \"{run}\""))?.tell(
            run,
            &self.options,
            sink,
        )?)
    }
}
