//! The panes of the main screen. Each builds only the rows that are on show.

mod board;
pub mod caption;
mod detail;
pub mod footer;
pub mod header;
mod history;
mod race;
mod sparkline;
pub mod timeline;
pub mod waiting;

use std::rc::Rc;

pub use board::order as board_order;
pub use detail::{change_line, finding_text};
use foldhash::HashMap;
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
pub use timeline::Track;

use super::app::State;
use super::job::Derived;
use super::layout::Layout;
use super::scene::{Revision, Scene};
use crate::run::query::{FieldDiff, Peek};
use crate::run::{FieldId, Pos, Run};
use crate::value::show::GONE;

pub struct Canvas<'a> {
    pub buffer: &'a mut Buffer,
    pub scene: &'a Scene<'a>,
    pub(super) state: &'a State,
    pub memory: &'a mut Memory,
}

/// What a click on a row means.
#[derive(Clone, Copy)]
pub enum Target {
    Entry(Pos),
    Field(FieldId),
}

/// What the panes keep from one frame to the next.
#[derive(Default)]
pub struct Memory {
    revision: Revision,
    pub targets: Vec<(Rect, Target)>,
    pub detail_overflow: usize,
    board_top: usize,
    /// Reading a row can cost a megabyte, and most rows of a frame were in the last.
    actions: HashMap<(Pos, usize), String>,
    peeks: HashMap<board::PeekKey, Option<Rc<Peek>>>,
    lanes: timeline::Lanes,
    since_mark: Derived<(Pos, Pos), (Pos, Vec<FieldDiff>)>,
}

impl Memory {
    pub fn refresh(&mut self, scene: &Scene) {
        // Bytes that have gone come back once a rotated copy is found, so a failed read is never kept.
        self.actions.retain(|_, action| !action.ends_with(GONE));
        self.peeks.retain(|_, peek| peek.is_some());
        if self.revision != scene.revision() || self.actions.len() + self.peeks.len() > 1000 {
            self.actions.clear();
            self.peeks.clear();
        }
        if self.revision != scene.revision() {
            (self.revision, self.lanes) = (scene.revision(), timeline::Lanes::default());
            self.targets.clear();
        }
        match (scene.mark, scene.cursor) {
            (Some(mark), cursor) => self
                .since_mark
                .ask(scene, (mark, cursor), move |run, progress| Ok((cursor, run.diff(mark, cursor, progress)?))),
            (None, _) => self.since_mark = Derived::default(),
        }
    }

    pub fn is_busy(&self) -> bool {
        self.since_mark.is_busy()
    }
}

pub fn draw_body(canvas: &mut Canvas, layout: &Layout, run: &Run, name: &str) {
    caption::draw(canvas, layout.caption, run, name);
    board::draw(canvas, layout.board, run);
    match &canvas.state.alternative {
        Some(alternative) => board::draw_alternative(canvas, layout.history, run, alternative),
        None => history::draw(canvas, layout.history, run),
    }
    detail::draw(canvas, layout.detail, run);
}

/// The first row to show so that `selected` is among `rows` rows, scrolling no more than it must.
pub fn scrolled(top: usize, selected: usize, rows: usize, len: usize) -> usize {
    top.min(selected).max((selected + 1).saturating_sub(rows.max(1))).min(len.saturating_sub(rows))
}
