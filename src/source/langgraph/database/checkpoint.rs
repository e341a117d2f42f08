//! Reads checkpoints, keeping of each only how it differs from its parent.

use std::sync::Arc;

use anyhow::{Context, Result, bail};
use foldhash::HashMap;
use rusqlite::Connection;

use super::blob::{self, Blob};
use crate::source::langgraph::step::{Change, Stored, items};
use crate::value::Value;

const NEWEST_VERSION: u64 = 4;

#[derive(Default)]
pub struct Checkpoint {
    pub ts: Option<Value>,
    /// `input`, `loop`, `update` or `fork`.
    pub source: String,
    pub step: i64,
    /// Before version 4, each node has a channel of its own name.
    pub has_node_channels: bool,
    /// `None` if it is pickled or encrypted, as `sealed` then says.
    pub stored: Option<Arc<Stored>>,
    pub sealed: Option<String>,
    /// The channels that start the next step's nodes.
    pub triggers: Vec<String>,
    /// The node of each `Send`.
    pub sends: Vec<String>,
    /// Nodes that have run. Only old versions need them.
    pub nodes: Vec<String>,
    /// The node that an edit stood in for.
    pub as_node: Option<String>,
}

/// Whether a channel holds state, as opposed to routing or events.
pub fn is_field(channel: &str) -> bool {
    let is_reserved = channel.starts_with("__") && (channel.ends_with("__") || channel.starts_with("__pregel"));
    channel == "__root__" || !is_reserved && target(channel).is_none()
}

/// The node that a routing channel starts.
pub fn target(channel: &str) -> Option<&str> {
    match channel.split_once(':') {
        Some(("branch" | "join" | "start", _)) => channel.rsplit(':').next(),
        _ => (channel == "__start__").then_some(channel),
    }
}

/// Remembers the checkpoints of one thread, so that following it costs only what is new.
#[derive(Default)]
pub struct Reader {
    /// By id, row and parent's row. A checkpoint that is stored again gets a new row.
    known: HashMap<(String, i64, Option<i64>), Arc<Checkpoint>>,
    /// The checkpoint that was read last, which is usually the next one's parent.
    latest: (Option<i64>, Blob),
    spare: Blob,
}

impl Reader {
    /// Rows can be reused between transactions.
    pub fn begin(&mut self) {
        self.latest.0 = None;
    }

    pub fn read(
        &mut self,
        connection: &Connection,
        id: &str,
        row: i64,
        parent: Option<i64>,
    ) -> Result<Arc<Checkpoint>> {
        let key = (id.to_owned(), row, parent);
        if let Some(known) = self.known.get(&key) {
            return Ok(known.clone());
        }
        match parent {
            Some(parent) if self.latest.0 != Some(parent) => drop(self.load(connection, parent)?),
            Some(_) => {}
            None => self.latest.1 = Blob::default(),
        }
        let metadata = self.load(connection, row)?;
        let checkpoint = describe(&self.latest.1, &self.spare, &metadata);
        let checkpoint = Arc::new(checkpoint.with_context(|| format!("checkpoint {id} holds a damaged value"))?);
        self.known.insert(key, checkpoint.clone());
        Ok(checkpoint)
    }

    /// Makes a row the latest, and the one that was latest the spare. Returns its metadata.
    fn load(&mut self, connection: &Connection, row: i64) -> Result<Value> {
        let query = "SELECT checkpoint_id, type, checkpoint, metadata FROM checkpoints WHERE rowid = ?";
        let mut statement = connection.prepare_cached(query)?;
        let mut rows = statement.query([row])?;
        let found = rows.next()?.context("a checkpoint is missing")?;
        let (id, encoding): (String, Option<String>) = (found.get(0)?, found.get(1)?);
        let encoding = encoding.as_deref().unwrap_or("json");
        let damaged = || format!("checkpoint {id} is damaged");
        self.spare
            .load(encoding, found.get_ref(2)?.as_bytes().with_context(damaged)?, &self.latest.1)
            .with_context(damaged)?;
        let version = self.spare.header.get("v").unwrap_or(&Value::Null);
        if blob::is_readable(encoding)
            && !version.as_u64().is_some_and(|version| (1..=NEWEST_VERSION).contains(&version))
        {
            bail!("checkpoint {id} has format version {version}, and only 1 to {NEWEST_VERSION} are known");
        }
        std::mem::swap(&mut self.latest.1, &mut self.spare);
        self.latest.0 = Some(row);
        blob::decode("json", found.get_ref(3)?.as_bytes_or_null()?.unwrap_or(b"{}")).with_context(damaged)
    }
}

fn keys(object: Option<&Value>) -> impl Iterator<Item = &String> {
    object.and_then(Value::as_object).into_iter().flat_map(|members| members.keys())
}

fn has_node_channels(blob: &Blob) -> bool {
    blob.header.get("v").and_then(Value::as_u64).is_some_and(|version| version < 4)
}

/// A node's own channel holds its name, and lasts one step.
fn is_node_channel(blob: &Blob, name: &str) -> bool {
    has_node_channels(blob)
        && blob.channel(name).is_some_and(|raw| raw.len() <= name.len() * 6 + 5)
        && blob.value(name).is_some_and(|value| value == name)
}

fn describe(blob: &Blob, parent: &Blob, metadata: &Value) -> Option<Checkpoint> {
    let mut checkpoint = Checkpoint {
        ts: blob.header.get("ts").cloned(),
        source: metadata["source"].as_str().unwrap_or("loop").into(),
        step: metadata["step"].as_i64().unwrap_or_default(),
        has_node_channels: has_node_channels(blob),
        as_node: keys(metadata.get("writes")).next().cloned(),
        ..Checkpoint::default()
    };
    if !blob::is_readable(&blob.encoding) {
        return Some(Checkpoint { sealed: Some(blob::sealed_as(&blob.encoding)), ..checkpoint });
    }
    let sends = blob.value("__pregel_tasks").or_else(|| blob.header.get("pending_sends").cloned()).unwrap_or_default();
    checkpoint.sends = items(&sends).iter().filter_map(|send| send["node"].as_str().map(str::to_owned)).collect();
    checkpoint.nodes.extend(keys(blob.header.get("versions_seen")).filter(|_| checkpoint.has_node_channels).cloned());
    let triggers = blob.channels.keys().filter(|name| is_ready(blob, name) || is_node_channel(blob, name));
    checkpoint.triggers = triggers.cloned().collect();
    let omitted = keys(metadata.get("counters_since_delta_snapshot")).filter(|name| blob.channel(name).is_none());
    let mut stored = differences(blob, parent, omitted.cloned().collect())?;
    // Any other checkpoint is made from a state that was loaded again, which can change its form.
    stored.mutated.retain(|_| checkpoint.source == "loop");
    checkpoint.stored = Some(Arc::new(stored));
    Some(checkpoint)
}

/// Whether a channel will start its node. A join waits for all its sources, and a deferred node for the run's end.
fn is_ready(blob: &Blob, channel: &str) -> bool {
    if target(channel).is_none() || channel == "__start__" {
        return channel == "__start__";
    }
    let value = blob.value(channel).unwrap_or_default();
    let (arrived, released) = match items(&value) {
        [arrived, Value::Bool(released)] => (arrived, *released),
        _ => (&value, true),
    };
    released && channel.strip_prefix("join:").is_none_or(|sources| items(arrived).len() >= sources.split('+').count())
}

fn differences(blob: &Blob, parent: &Blob, omitted: Vec<String>) -> Option<Stored> {
    let mut stored = Stored { omitted, ..Stored::default() };
    let version = |blob: &Blob, name: &str| blob.header.get("channel_versions")?.get(name).cloned();
    for name in blob.channels.keys().filter(|name| is_field(name) && !is_node_channel(blob, name)) {
        if parent.channel(name) == blob.channel(name) {
            continue;
        }
        let change = blob.growth(parent, name).map(Change::Grown).or_else(|| blob.value(name).map(Change::Is))?;
        stored.changes.insert(name.clone(), change);
        if parent.channel(name).is_some() && version(parent, name) == version(blob, name) {
            stored.mutated.push(name.clone());
        }
    }
    for name in parent.channels.keys().filter(|name| is_field(name) && !is_node_channel(parent, name)) {
        if blob.channel(name).is_none() && !stored.omitted.contains(name) {
            stored.changes.insert(name.clone(), Change::Gone);
        }
    }
    Some(stored)
}
