//! Recomputes task ids, which is the only way to name a row's node in a database with no `task_path`.

use foldhash::HashMap;
use serde_json::json;
use sha1_smol::Sha1;
use xxhash_rust::xxh3::xxh3_128;

use super::checkpoint::{Checkpoint, target};
use crate::source::langgraph::objects::dashed;

pub const PULL: &str = "__pregel_pull";
pub const PUSH: &str = "__pregel_push";
pub const UPDATE: &str = "__interrupt__";

pub fn pull_path(node: &str) -> String {
    format!("~{PULL}, {node}")
}

/// The path of each task that could have run from a checkpoint, by id. `joins` are the graph's join channels.
pub fn paths(id: &str, namespace: &str, checkpoint: &Checkpoint, joins: &[String]) -> HashMap<String, String> {
    let seed = u128::from_str_radix(&id.replace('-', ""), 16).unwrap_or_default().to_be_bytes();
    let step = checkpoint.step.saturating_add(1).to_string();
    let mut paths = HashMap::from_iter([(uuid5(&seed, UPDATE), format!("~{UPDATE}, 0"))]);
    let mut add = |node: &str, kind: &str, parts: &[&str], path: String| {
        let scope = if namespace.is_empty() { node.to_owned() } else { format!("{namespace}|{node}") };
        let python = [&seed, [&scope, &step, node, kind].concat().as_bytes(), parts.concat().as_bytes()].concat();
        let last = if kind == PULL { json!(parts) } else { json!(parts.concat()) };
        let javascript = uuid5(&seed, &json!([scope, step, node, kind, last]).to_string());
        let (old, new) = (Sha1::from(&python).digest().to_string(), format!("{:032x}", xxh3_128(&python)));
        paths.extend([javascript, dashed(&old), dashed(&new)].map(|id| (id, path.clone())));
    };
    for (index, node) in checkpoint.sends.iter().enumerate() {
        add(node, PUSH, &[&index.to_string()], format!("~{PUSH}, {index:010}"));
    }
    for trigger in &checkpoint.triggers {
        let Some(node) = target(trigger) else {
            // A node's own channel does not say where its edges lead.
            checkpoint.nodes.iter().for_each(|node| add(node, PULL, &[trigger], pull_path(node)));
            continue;
        };
        // Some versions hash the trigger that fired, and others all that the node has.
        let direct = format!("branch:to:{node}");
        let joins = joins.iter().map(String::as_str).filter(|join| target(join) == Some(node));
        add(node, PULL, &[trigger], pull_path(node));
        add(node, PULL, &std::iter::once(direct.as_str()).chain(joins).collect::<Vec<_>>(), pull_path(node));
    }
    paths
}

fn uuid5(namespace: &[u8; 16], name: &str) -> String {
    let mut digest = Sha1::from([namespace, name.as_bytes()].concat()).digest().bytes();
    digest[6] = digest[6] & 0x0f | 0x50;
    digest[8] = digest[8] & 0x3f | 0x80;
    dashed(&digest.map(|byte| format!("{byte:02x}")).concat())
}
