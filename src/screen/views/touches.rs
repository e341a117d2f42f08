//! Who touches what: writers across, fields down.

use super::{Choice, Kind, View};
use crate::describe;
use crate::run::query::{Touch, Touches};
use crate::run::{NO_FIELD, Pos, WriterId};
use crate::screen::job::Derived;
use crate::screen::keys::Way;
use crate::screen::line::Line;
use crate::screen::scene::{Scene, place_of};
use crate::screen::theme::{self, BOLD, DIM, PLAIN};

pub const TOUCHES: Kind = Kind { name: "touches", holds_the_cursor: false, open: |_| Ok(Box::<Matrix>::default()) };

const NAME: usize = 16;
const VERDICT: usize = 11;
const CELL: usize = 11;

#[derive(Default)]
pub struct Matrix {
    touches: Derived<Pos, (String, Touches)>,
    first_writer: usize,
}

impl Matrix {
    fn writers(&self, scene: &Scene) -> &[WriterId] {
        let writers = self.touches.get().map_or(&[][..], |(_, touches)| &touches.writers);
        let from = &writers[self.first_writer.min(writers.len())..];
        &from[..from.len().min((scene.columns.saturating_sub(NAME + VERDICT) / CELL).max(1))]
    }
}

fn cell(touch: &Touch) -> String {
    let short = |count: u32| if count < 1000 { count.to_string() } else { format!("{}k", count / 1000) };
    let counts =
        [(touch.reads, 'r'), (touch.writes, 'w'), (touch.refusals, '!')].into_iter().filter(|count| count.0 > 0);
    counts.map(|(count, sign)| format!("{}{sign}", short(count))).collect::<Vec<_>>().join(" ")
}

impl View for Matrix {
    fn title(&self, _: &Scene) -> String {
        format!(
            "Who touches what{}",
            self.touches.get().map(|(place, _)| format!(", up to {place}")).unwrap_or_default()
        )
    }

    fn refresh(&mut self, scene: &Scene) {
        let cursor = scene.cursor;
        self.touches
            .ask(scene, cursor, move |run, progress| Ok((place_of(run, cursor), run.touches(cursor, progress)?)));
    }

    fn len(&self, _: &Scene) -> usize {
        self.touches.get().map_or(0, |(_, touches)| touches.fields.len())
    }

    fn head(&self, scene: &Scene) -> Vec<Line> {
        let name = |writer| scene.run.map(|run| describe::name(run.index.writers.get(writer))).unwrap_or_default();
        let start = Line::new(scene.columns).gap(NAME + VERDICT);
        vec![
            self.writers(scene)
                .iter()
                .fold(start, |line, &writer| line.cell(name(writer), CELL - 1, theme::writer(writer)).gap(1)),
        ]
    }

    fn row(&self, nth: usize, scene: &Scene) -> Option<Line> {
        let (_, touches) = self.touches.get()?;
        let &(field, writers) = touches.fields.get(nth)?;
        let name =
            if field == NO_FIELD { "(whole board)".into() } else { describe::name(scene.run?.index.fields.get(field)) };
        let (verdict, style) = match writers {
            0 if field != NO_FIELD => ("unwritten", DIM),
            2.. => ("contested", BOLD),
            _ => ("", PLAIN),
        };
        let start = Line::new(scene.columns).cell(name, NAME - 1, style).gap(1).cell(verdict, VERDICT, style);
        Some(self.writers(scene).iter().fold(start, |line, &writer| match touches.cells.get(&(writer, field)) {
            Some(touch) => line.cell(cell(touch), CELL - 1, if touch.refusals > 0 { BOLD } else { PLAIN }).gap(1),
            None => line.cell("·", CELL, DIM),
        }))
    }

    fn foot(&self, _: usize, scene: &Scene) -> Vec<Line> {
        let all = self.touches.get().map_or(0, |(_, touches)| touches.writers.len());
        let hidden = all - self.writers(scene).len();
        let more = if hidden > 0 {
            format!("   ←→ for {}", crate::text::counted(hidden, "more writer"))
        } else {
            String::new()
        };
        vec![Line::new(scene.columns).text(format!("r reads  w writes  ! refusals{more}"), DIM)]
    }

    fn remark(&self) -> Option<String> {
        self.touches.remark()
    }

    fn is_busy(&self) -> bool {
        self.touches.is_busy()
    }

    fn shift(&mut self, way: Way) -> bool {
        let last = self.touches.get().map_or(0, |(_, touches)| touches.writers.len().saturating_sub(1));
        self.first_writer = way.apply(self.first_writer, 1, last);
        true
    }

    fn choose(&mut self, nth: usize, _: &Scene) -> Option<Choice> {
        self.touches.get()?.1.fields.get(nth).map(|field| field.0).filter(|&field| field != NO_FIELD).map(Choice::Field)
    }
}
