//! The checkpoints of one thread or subgraph as a tree, read without touching their contents.

use anyhow::Result;
use foldhash::HashMap;
use rusqlite::Connection;

use super::Scope;

pub struct Node {
    pub id: String,
    pub row: i64,
    pub parent: Option<usize>,
    /// Oldest first.
    pub children: Vec<usize>,
    /// The tip of the newest branch that passes through here.
    pub tip: usize,
}

/// Nodes are oldest first, so their places compare as their times do.
pub struct Tree {
    pub nodes: Vec<Node>,
}

/// A checkpoint's id, row and parent's id.
type Link = (String, i64, Option<String>);

const LINKS: &str = "SELECT checkpoint_id, rowid, parent_checkpoint_id, thread_id, checkpoint_ns FROM checkpoints";

impl Tree {
    pub fn of(connection: &Connection, scope: &Scope) -> Result<Tree> {
        let mut statement = connection.prepare_cached(&format!("{LINKS} WHERE thread_id = ? AND checkpoint_ns = ?"))?;
        let links = statement.query_map([&scope.thread, &scope.namespace], link)?;
        Ok(Tree::new(links.collect::<Result<_, _>>()?))
    }

    pub fn all(connection: &Connection) -> Result<Vec<(Scope, Tree)>> {
        let mut scopes: HashMap<Scope, Vec<Link>> = HashMap::default();
        let mut statement = connection.prepare(LINKS)?;
        let mut rows = statement.query([])?;
        while let Some(row) = rows.next()? {
            scopes.entry(Scope { thread: row.get(3)?, namespace: row.get(4)? }).or_default().push(link(row)?);
        }
        Ok(scopes.into_iter().map(|(scope, links)| (scope, Tree::new(links))).collect())
    }

    fn new(mut links: Vec<Link>) -> Tree {
        links.sort_unstable();
        let place = |id: &String| links.binary_search_by(|(other, ..)| other.cmp(id)).ok();
        let parents: Vec<_> = links.iter().map(|(.., parent)| parent.as_ref().and_then(place)).collect();
        let node = |(id, row, _)| Node { id, row, parent: None, children: Vec::new(), tip: usize::MAX };
        let mut nodes: Vec<Node> = links.into_iter().map(node).collect();
        // Each branch claims its line back to where a newer one has. That also cuts any cycle.
        for tip in (0..nodes.len()).rev() {
            let mut next = Some(tip).filter(|_| nodes[tip].tip == usize::MAX);
            while let Some(at) = next.take() {
                nodes[at].tip = tip;
                let Some(parent) = parents[at].filter(|&parent| nodes[parent].tip != tip) else { break };
                nodes[at].parent = Some(parent);
                nodes[parent].children.push(at);
                next = Some(parent).filter(|_| nodes[parent].tip == usize::MAX);
            }
        }
        nodes.iter_mut().for_each(|node| node.children.sort_unstable());
        Tree { nodes }
    }

    /// The end of each branch, oldest first.
    pub fn tips(&self) -> impl Iterator<Item = usize> {
        (0..self.nodes.len()).filter(|&at| self.nodes[at].tip == at)
    }

    /// From a checkpoint back to the root.
    pub fn ancestry(&self, from: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(from), |&at| self.nodes[at].parent)
    }
}

fn link(row: &rusqlite::Row) -> rusqlite::Result<Link> {
    Ok((row.get(0)?, row.get(1)?, row.get(2)?))
}
