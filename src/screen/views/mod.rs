//! Views: lists that cover the panes until Esc. Each says what its rows are; scrolling and drawing are shared.

pub mod diff;
pub mod findings;
pub mod help;
pub mod picker;
pub mod source;
pub mod touches;
mod tree;
pub mod value;

use std::sync::Arc;
use std::time::Instant;

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;

use super::app::Start;
use super::keys::Way;
use super::line::{Border, Line, draw_lines};
use super::panes::scrolled;
use super::scene::Scene;
use super::theme::BOLD;
use crate::run::query::Filter;
use crate::run::{FieldId, Pos};
use crate::text::grouped;

pub const NO_FIELD_SELECTED: &str = "Select a field first: Tab goes to the board.";

/// A view that a key opens.
#[derive(Clone, Copy, Debug)]
pub struct Kind {
    name: &'static str,
    /// It is about the entry under the cursor, which should then not run away.
    pub holds_the_cursor: bool,
    /// Gives the view, or why there is none.
    open: fn(&Opening) -> Result<Box<dyn View>, &'static str>,
}

impl PartialEq for Kind {
    fn eq(&self, other: &Kind) -> bool {
        self.name == other.name
    }
}

pub struct Opening<'a> {
    pub scene: &'a Scene<'a>,
    pub board_has_focus: bool,
    pub filter: Option<Arc<Filter>>,
}

impl Kind {
    pub fn open(self, opening: &Opening) -> Result<Opened, &'static str> {
        let view = (self.open)(opening)?;
        Ok(Opened { kind: Some(self), selected: view.first_selected(opening.scene), view, top: 0 })
    }
}

/// Where Enter on a row leads.
pub enum Choice {
    Entry(Pos),
    Field(FieldId),
    Run(String),
    Open(Start),
}

pub trait View {
    fn title(&self, scene: &Scene) -> String;

    fn len(&self, scene: &Scene) -> usize;

    fn row(&self, nth: usize, scene: &Scene) -> Option<Line>;

    /// Lines that stay above the rows.
    fn head(&self, _scene: &Scene) -> Vec<Line> {
        Vec::new()
    }

    /// Lines that stay below the rows, about the selected one.
    fn foot(&self, _selected: usize, _scene: &Scene) -> Vec<Line> {
        Vec::new()
    }

    /// Called before each frame and each key.
    fn refresh(&mut self, _scene: &Scene) {}

    /// Progress or a failure.
    fn remark(&self) -> Option<String> {
        None
    }

    fn is_busy(&self) -> bool {
        false
    }

    fn next_poll(&self) -> Option<Instant> {
        None
    }

    fn choose(&mut self, _nth: usize, _scene: &Scene) -> Option<Choice> {
        None
    }

    /// Scrolls sideways, and returns true, if the view can. Otherwise the keys step the cursor.
    fn shift(&mut self, _way: Way) -> bool {
        false
    }

    fn first_selected(&self, _scene: &Scene) -> usize {
        0
    }

    /// The row to select, said once, when that is known only after a wait.
    fn take_found_row(&mut self) -> Option<usize> {
        None
    }

    fn copy(&self, nth: usize, scene: &Scene) -> Option<String> {
        self.row(nth, scene).map(|row| row.plain_text().trim().into())
    }
}

pub struct Opened {
    /// `None` for the list that the program started with.
    pub kind: Option<Kind>,
    pub view: Box<dyn View>,
    pub selected: usize,
    top: usize,
}

pub fn picker(start: Start) -> Opened {
    Opened { kind: None, view: Box::new(picker::Picker::sources(start)), selected: 0, top: 0 }
}

impl Opened {
    pub fn move_by(&mut self, way: Way, rows: usize, scene: &Scene) {
        self.selected = way.apply(self.selected, rows, self.view.len(scene).saturating_sub(1));
    }

    /// Selects the row at a line of the view. Returns whether it was selected already.
    pub fn click(&mut self, line: usize, scene: &Scene) -> bool {
        let nth = line.checked_sub(self.view.head(scene).len()).map(|row| self.top + row);
        nth.filter(|&nth| nth < self.view.len(scene))
            .is_some_and(|nth| std::mem::replace(&mut self.selected, nth) == nth)
    }

    pub fn draw(&mut self, buffer: &mut Buffer, area: Rect, scene: &Scene) {
        let (inside, len) = (Border::inside(area), self.view.len(scene));
        self.selected = self.view.take_found_row().unwrap_or(self.selected);
        self.selected =
            self.selected.min(if self.view.is_busy() && len == 0 { usize::MAX } else { len.saturating_sub(1) });
        let (mut lines, mut foot) = (self.view.head(scene), self.view.foot(self.selected, scene));
        foot.truncate(usize::from(inside.height) / 2);
        let rows = usize::from(inside.height).saturating_sub(lines.len() + foot.len());
        self.top = scrolled(self.top, self.selected, rows, len);
        let position = (len > rows).then(|| format!("{} of {}", grouped(self.selected + 1), grouped(len)));
        let remark = self.view.remark().or(position).unwrap_or_default();
        Border { title: &self.view.title(scene), remark: &remark, style: BOLD }.draw(buffer, area);
        for nth in self.top..self.top + rows {
            let row = (nth < len).then(|| self.view.row(nth, scene)).flatten();
            lines.push(row.map(|row| if nth == self.selected { row.selected() } else { row }).unwrap_or_default());
        }
        draw_lines(lines.iter().chain(&foot), buffer, inside);
    }
}
