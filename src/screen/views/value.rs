//! A value in full: an entry with what it wrote and what resulted, or a field with the author of each part.

use std::sync::Arc;

use anyhow::Result;

use super::tree::{Node, Tree};
use super::{Choice, Kind, NO_FIELD_SELECTED, Opening, View};
use crate::describe;
use crate::record::{Body, Op};
use crate::run::query::{Filter, Progress};
use crate::run::{Pos, Run, Values};
use crate::screen::job::Derived;
use crate::screen::line::Line;
use crate::screen::scene::{Scene, place_of};
use crate::screen::theme::{self, BOLD, DIM, PLAIN};
use crate::screen::update::pasteable;
use crate::source::jsonl::encode;
use crate::text::{counted, width};
use crate::value::literal;

pub const VALUE: Kind = Kind {
    name: "value",
    holds_the_cursor: true,
    open: |opening| {
        Ok(Full::of(field_name(opening).filter(|_| opening.board_has_focus).map_or(Subject::Entry, Subject::Field)))
    },
};

pub const BLAME: Kind = Kind {
    name: "blame",
    holds_the_cursor: true,
    open: |opening| Ok(Full::of(Subject::Blame(field_name(opening).ok_or(NO_FIELD_SELECTED)?, opening.filter.clone()))),
};

#[derive(Clone)]
enum Subject {
    Entry,
    Field(String),
    /// With the filter whose tags pick the parts.
    Blame(String, Option<Arc<Filter>>),
}

pub struct Full {
    subject: Subject,
    made: Derived<(Pos, usize), Made>,
    has_selected: bool,
}

struct Made {
    title: String,
    cursor: Pos,
    tree: Tree,
}

impl Full {
    fn of(subject: Subject) -> Box<Full> {
        Box::new(Full { subject, made: Derived::default(), has_selected: false })
    }
}

fn field_name(Opening { scene, .. }: &Opening) -> Option<String> {
    Some(scene.run?.index.fields.get(scene.field?).into())
}

fn entry(run: &Run, values: &mut Values, cursor: Pos) -> Result<Vec<Node>> {
    let Some(pos) = cursor.checked_sub(1) else { return Ok(Vec::new()) };
    let (row, mut record) = (run.index.row(pos), values.record(pos)?);
    let mut rows = Vec::new();
    if let Body::Write { value, result, .. } = &mut record.body {
        rows.extend(value.take().map(|value| Node::root("Written", value, None)));
        *result = None;
    }
    if row.applied().is_some_and(|op| op.folds() || op == Op::Reduce) {
        rows.extend(values.at(row.field, cursor)?.map(|value| Node::root("Result", value, None)));
    }
    let mut line = Vec::new();
    encode::record(&record, &mut line);
    rows.extend(literal::parse(&String::from_utf8_lossy(&line)).ok().map(|record| Node::root("Entry", record, None)));
    Ok(rows)
}

fn make(subject: &Subject, run: &Run, cursor: Pos, columns: usize, progress: &Progress) -> Result<Made> {
    let place = place_of(run, cursor);
    let (title, rows) = run.read(|values| match subject {
        Subject::Entry => Ok((format!("Entry {place}"), entry(run, values, cursor)?)),
        Subject::Field(name) => {
            let value = values.at(run.field_named(name)?, cursor)?;
            anyhow::Ok((
                format!("{name} at {place}"),
                value.map(|value| Node::root(describe::name(name), value, None)).into_iter().collect(),
            ))
        }
        Subject::Blame(name, filter) => {
            let field = run.field_named(name)?;
            let blame = values.blame(field, cursor, usize::MAX, progress)?;
            let passes = |value: &_| filter.as_ref().is_none_or(|filter| filter.allows_tags_of(value));
            let parts = blame.parts().filter(|part| passes(part.1));
            let mut rows: Vec<Node> = parts
                .map(|(label, value, author)| Node::root(describe::label(&label), value.clone(), author))
                .collect();
            let hidden = Some(blame.len() - rows.len())
                .filter(|&hidden| hidden > 0)
                .map(|hidden| format!(", {} hidden by the filter", counted(hidden, "item")));
            if blame.is_empty() {
                let author = run.index.last_write(field, cursor);
                rows.extend(blame.value.map(|value| Node::root(describe::name(name), value, author)));
            }
            Ok((format!("Blame for {name} at {place}{}", hidden.unwrap_or_default()), rows))
        }
    })?;
    let mut tree = Tree { rows };
    if !matches!(subject, Subject::Blame(..)) {
        tree.unfold(columns);
    }
    Ok(Made { title, cursor, tree })
}

impl View for Full {
    fn title(&self, _: &Scene) -> String {
        self.made.get().map_or("Value".into(), |made| made.title.clone())
    }

    fn refresh(&mut self, scene: &Scene) {
        let (subject, cursor, columns) = (self.subject.clone(), scene.cursor, scene.columns);
        self.made.ask(scene, (cursor, columns), move |run, progress| make(&subject, run, cursor, columns, progress));
    }

    fn len(&self, _: &Scene) -> usize {
        self.made.get().map_or(0, |made| made.tree.rows.len())
    }

    fn head(&self, scene: &Scene) -> Vec<Line> {
        let is_empty = self.made.get().is_some_and(|made| made.tree.rows.is_empty());
        is_empty.then(|| Line::new(scene.columns).text(" Nothing is here at this point.", DIM)).into_iter().collect()
    }

    fn row(&self, nth: usize, scene: &Scene) -> Option<Line> {
        let (Made { tree, cursor, .. }, run) = (self.made.get()?, scene.run?);
        let node = tree.rows.get(nth)?;
        let mut line = Line::new(scene.columns).gap((2 * node.depth).min(scene.columns / 2));
        if let Some(pos) = node.author {
            let (row, digits) = (run.index.row(pos), run.index.last_seq().to_string().len());
            line =
                line.gap(1).cell(describe::writer(run, &row), (scene.columns / 7).min(16), theme::writer(row.writer));
            line = line
                .right(format!("#{}", row.seq), digits + 2, PLAIN)
                .gap(1)
                .right(describe::age(run, pos, *cursor), digits + 14, DIM)
                .gap(2);
        } else {
            let can_unfold = node.can_unfold(scene.columns);
            line = line.text(
                if tree.is_open(nth) {
                    "▾ "
                } else if can_unfold {
                    "▸ "
                } else {
                    "  "
                },
                DIM,
            );
        }
        let label_style = if node.depth == 0 && node.author.is_none() { BOLD } else { DIM };
        line = line.text(&node.label, label_style).gap(usize::from(width(&node.label) > 0));
        Some(line.text(node.summary(tree.is_open(nth), scene.columns), if tree.is_open(nth) { DIM } else { PLAIN }))
    }

    fn foot(&self, selected: usize, scene: &Scene) -> Vec<Line> {
        let author = self.made.get().and_then(|made| made.tree.rows.get(selected)?.author);
        let told = scene.run.zip(author).map(|(run, pos)| {
            let time = run
                .reader()
                .ts(run.index.row(pos).place)
                .ok()
                .flatten()
                .map(|ts| format!(", made at {}", describe::time(&ts)));
            Line::new(scene.columns).text(format!(" Enter goes to this write{}.", time.unwrap_or_default()), DIM)
        });
        told.into_iter().collect()
    }

    fn remark(&self) -> Option<String> {
        self.made.remark()
    }

    fn is_busy(&self) -> bool {
        self.made.is_busy()
    }

    fn choose(&mut self, nth: usize, scene: &Scene) -> Option<Choice> {
        let tree = &mut self.made.get_mut()?.tree;
        let author = tree.rows.get(nth)?.author;
        if author.is_none() {
            tree.toggle(nth, scene.columns);
        }
        author.map(Choice::Entry)
    }

    /// What the entry under the cursor put there.
    fn take_found_row(&mut self) -> Option<usize> {
        let Made { tree, cursor, .. } = self.made.get().filter(|_| !std::mem::replace(&mut self.has_selected, true))?;
        tree.rows.iter().position(|node| node.author.is_some_and(|pos| pos + 1 == *cursor))
    }

    /// On a line of a long text, the whole text.
    fn copy(&self, nth: usize, _: &Scene) -> Option<String> {
        self.made.get()?.tree.rows.get(..=nth)?.iter().rev().find_map(Node::value).map(pasteable)
    }
}
