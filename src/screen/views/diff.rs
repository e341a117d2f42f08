//! The whole diff of the entry under the cursor, or from the mark to the cursor.

use super::{Choice, Kind, View};
use crate::describe;
use crate::run::Pos;
use crate::run::query::FieldDiff;
use crate::screen::job::Derived;
use crate::screen::line::{Line, paragraph};
use crate::screen::panes::change_line;
use crate::screen::scene::{Scene, place_of};
use crate::screen::theme::{BOLD, DIM};
use crate::screen::update::pasteable;
use crate::text::listed;
use crate::value::diff::Change;

pub const DIFF: Kind = Kind { name: "diff", holds_the_cursor: true, open: |_| Ok(Box::<Diff>::default()) };

const COPIED_COLUMNS: usize = 1000;

#[derive(Default)]
pub struct Diff(Derived<(Pos, Pos), Made>);

struct Made {
    title: String,
    diffs: Vec<FieldDiff>,
    /// The row of each field's heading, and the number of rows last.
    starts: Vec<usize>,
}

impl Diff {
    fn at(&self, nth: usize) -> Option<(&FieldDiff, Option<&Change>)> {
        let Made { diffs, starts, .. } = self.0.get()?;
        let field = starts.partition_point(|&start| start <= nth) - 1;
        let diff = diffs.get(field)?;
        Some((diff, (nth - starts[field]).checked_sub(1).and_then(|change| diff.changes.get(change))))
    }
}

impl View for Diff {
    fn title(&self, _: &Scene) -> String {
        self.0.get().map_or("Diff".into(), |made| made.title.clone())
    }

    fn refresh(&mut self, scene: &Scene) {
        let (from, to) = (scene.mark.unwrap_or(scene.cursor.saturating_sub(1)), scene.cursor);
        self.0.ask(scene, (from, to), move |run, progress| {
            let diffs = run.diff(from, to, progress)?;
            let mut starts = vec![0];
            diffs.iter().for_each(|diff| starts.push(starts[starts.len() - 1] + 1 + diff.changes.len()));
            Ok(Made { title: format!("Diff from {} to {}", place_of(run, from), place_of(run, to)), diffs, starts })
        });
    }

    fn len(&self, _: &Scene) -> usize {
        self.0.get().and_then(|made| made.starts.last().copied()).unwrap_or(0)
    }

    fn head(&self, scene: &Scene) -> Vec<Line> {
        if self.0.get().is_some_and(|made| made.diffs.is_empty()) {
            paragraph("No difference.", scene.columns, DIM)
        } else {
            Vec::new()
        }
    }

    fn row(&self, nth: usize, scene: &Scene) -> Option<Line> {
        let line = Line::new(scene.columns);
        Some(match self.at(nth)? {
            (_, Some(change)) => change_line(change, line.gap(2)),
            (diff, None) => {
                line.text(describe::name(&diff.field), BOLD).text(format!("  by {}", listed(&diff.writers)), DIM)
            }
        })
    }

    fn remark(&self) -> Option<String> {
        self.0.remark()
    }

    fn is_busy(&self) -> bool {
        self.0.is_busy()
    }

    fn choose(&mut self, nth: usize, scene: &Scene) -> Option<Choice> {
        scene.run?.index.fields.find(self.at(nth)?.0.field.as_bytes()).map(Choice::Field)
    }

    /// On a field's heading, its whole diff.
    fn copy(&self, nth: usize, _: &Scene) -> Option<String> {
        let (diff, change) = self.at(nth)?;
        let whole = || {
            let changes = diff.changes.iter().map(|change| describe::change(change, COPIED_COLUMNS));
            std::iter::once(describe::name(&diff.field)).chain(changes).collect::<Vec<_>>().join("\n")
        };
        Some(change.map_or_else(whole, |change| pasteable(&change.value)))
    }
}
