//! The keys, from the key table, and what the marks mean.

use super::{Kind, View};
use crate::record::Level;
use crate::screen::keys::BINDINGS;
use crate::screen::line::Line;
use crate::screen::scene::Scene;
use crate::screen::theme::{self, BOLD, DIM, PLAIN};

pub const HELP: Kind = Kind { name: "help", holds_the_cursor: false, open: |_| Ok(Box::new(Help)) };

pub struct Help;

impl View for Help {
    fn title(&self, _: &Scene) -> String {
        "Keys".into()
    }

    fn len(&self, _: &Scene) -> usize {
        BINDINGS.len()
    }

    fn row(&self, nth: usize, scene: &Scene) -> Option<Line> {
        let binding = BINDINGS.get(nth)?;
        Some(Line::new(scene.columns).gap(1).cell(binding.label(), 15, BOLD).text(binding.help, PLAIN))
    }

    fn foot(&self, _: usize, scene: &Scene) -> Vec<Line> {
        let level = |line: Line, level: Level| {
            line.gap(1).text(theme::mark(level), theme::level(level)).text(format!(" {} ", level.name()), DIM)
        };
        let marks = Level::ALL
            .into_iter()
            .rev()
            .fold(Line::new(scene.columns), level)
            .text(" • write  ◦ read  · unset  ★ watched  ◆ mark", DIM);
        vec![
            marks,
            Line::new(scene.columns).text(" Mouse: click or drag the timeline, click a row, turn the wheel.", DIM),
        ]
    }
}
