//! Values as rows that fold. A row's children are made only when it is unfolded.

use std::sync::Arc;

use crate::describe;
use crate::record::Outline;
use crate::run::Pos;
use crate::run::query::Label;
use crate::text::{inert, width, wrap};
use crate::value::{Value, show};

/// Values unfold by themselves until there are about this many rows.
const UNFOLDED_ROWS: usize = 400;

pub struct Node {
    pub depth: usize,
    pub label: String,
    pub content: Content,
    pub author: Option<Pos>,
}

pub enum Content {
    /// A root, and the members to go down from it.
    Value { root: Arc<Value>, path: Vec<Label> },
    /// One line of a long text.
    Text(String),
}

impl Node {
    pub fn root(label: impl Into<String>, value: Value, author: Option<Pos>) -> Node {
        Node {
            depth: 0,
            label: label.into(),
            content: Content::Value { root: Arc::new(value), path: Vec::new() },
            author,
        }
    }

    pub fn value(&self) -> Option<&Value> {
        let Content::Value { root, path } = &self.content else { return None };
        path.iter().try_fold(&**root, |value, step| match step {
            Label::Item(nth) => value.get(nth),
            Label::Key(key) => value.get(key),
        })
    }

    /// The columns that are left for its value.
    fn room(&self, columns: usize) -> usize {
        columns.saturating_sub(2 * self.depth + width(&self.label) + 4)
    }

    pub fn can_unfold(&self, columns: usize) -> bool {
        match self.value() {
            Some(Value::String(text)) => {
                text.len() > 4 * columns || text.contains('\n') || width(text) + 2 > self.room(columns)
            }
            value => Outline::of(value).count > 0,
        }
    }

    pub fn summary(&self, is_open: bool, columns: usize) -> String {
        match (&self.content, self.value()) {
            (Content::Text(text), _) => text.clone(),
            (_, value) if is_open => {
                describe::size(Outline::of(value).shape, Outline::of(value).count).unwrap_or_default()
            }
            (_, value) => value.map(|value| show::brief(value, self.room(columns))).unwrap_or_default(),
        }
    }

    pub fn children(&self, columns: usize) -> Vec<Node> {
        let Content::Value { root, path } = &self.content else { return Vec::new() };
        let child = |label, content| Node { depth: self.depth + 1, label, content, author: None };
        let member = |step: Label| {
            child(describe::label(&step), Content::Value { root: root.clone(), path: [&path[..], &[step]].concat() })
        };
        match self.value() {
            Some(Value::Array(items)) => (0..items.len()).map(Label::Item).map(member).collect(),
            Some(Value::Object(members)) => members.keys().cloned().map(Label::Key).map(member).collect(),
            Some(Value::String(text)) => {
                let room = columns.saturating_sub(2 * self.depth + 5).max(8);
                let lines = |line| wrap(&inert(line), room).map(String::from).collect::<Vec<_>>();
                text.split('\n').flat_map(lines).map(|line| child(String::new(), Content::Text(line))).collect()
            }
            _ => Vec::new(),
        }
    }
}

#[derive(Default)]
pub struct Tree {
    pub rows: Vec<Node>,
}

impl Tree {
    pub fn is_open(&self, nth: usize) -> bool {
        self.rows.get(nth + 1).is_some_and(|next| next.depth > self.rows[nth].depth)
    }

    pub fn toggle(&mut self, nth: usize, columns: usize) {
        let Some(node) = self.rows.get(nth).filter(|node| node.can_unfold(columns)) else { return };
        let below = self.rows[nth + 1..].iter().take_while(|other| other.depth > node.depth).count();
        let children = if below == 0 { node.children(columns) } else { Vec::new() };
        self.rows.splice(nth + 1..=nth + below, children);
    }

    /// Unfolds the roots, and then level by level while the tree stays short.
    pub fn unfold(&mut self, columns: usize) {
        for depth in 0.. {
            let level: Vec<usize> = (0..self.rows.len()).filter(|&nth| self.rows[nth].depth == depth).collect();
            if level.is_empty() || depth > 0 && self.rows.len() > UNFOLDED_ROWS {
                break;
            }
            // A chat message reads better as its one line.
            let is_message = |node: &Node| depth > 0 && node.value().is_some_and(|value| show::role(value).is_some());
            for nth in level.into_iter().rev() {
                if !is_message(&self.rows[nth]) {
                    self.toggle(nth, columns);
                }
            }
        }
    }
}
