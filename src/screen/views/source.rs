//! About the source: how it was read, what could not be checked, and the lines that are not records.

use super::{Kind, View};
use crate::describe;
use crate::screen::line::{Line, paragraph};
use crate::screen::scene::Scene;
use crate::screen::theme::{BOLD, DIM, PLAIN, REMOVED};
use crate::text::counted;
use crate::value::show::GONE;

pub const SOURCE: Kind = Kind { name: "source", holds_the_cursor: false, open: |_| Ok(Box::<About>::default()) };

#[derive(Default)]
pub struct About {
    summary: Vec<Line>,
}

impl View for About {
    fn title(&self, _: &Scene) -> String {
        "The source".into()
    }

    fn refresh(&mut self, scene: &Scene) {
        let Scene { log, status, columns, .. } = *scene;
        let mut facts = vec![format!("{}, read as {}.", describe::bytes(status.total), status.format)];
        facts.extend(status.notice.iter().map(|notice| notice.1.clone()));
        let splits =
            format!("The log starts again {}, so it is split into runs; r lists them.", counted(log.splits, "time"));
        facts.extend((log.splits > 0).then_some(splits));
        facts.extend(
            log.unfinished.map(|line| format!("Line {line} is unfinished, and is left out until it is whole.")),
        );
        facts.extend(
            scene.run.iter().flat_map(|run| run.notes.iter().map(|note| note.text.clone()).chain(run.unchecked())),
        );
        self.summary = facts.iter().flat_map(|fact| paragraph(fact, columns, PLAIN)).collect();
        let others = format!(
            "{} and {}",
            counted(log.damaged.len(), "damaged line"),
            counted(log.other_lines.len(), "other line")
        );
        self.summary.extend([Line::new(columns), Line::new(columns).text(others, BOLD)]);
    }

    fn len(&self, scene: &Scene) -> usize {
        self.summary.len() + scene.log.damaged.len() + scene.log.other_lines.len()
    }

    fn row(&self, nth: usize, scene: &Scene) -> Option<Line> {
        let Some(nth) = nth.checked_sub(self.summary.len()) else { return self.summary.get(nth).cloned() };
        let log = scene.log;
        let ((line, place), style) = match log.damaged.get(nth) {
            Some(damage) => ((damage.line, damage.place), REMOVED),
            None => (*log.other_lines.get(nth - log.damaged.len())?, PLAIN),
        };
        let text = log.store()?.reader().text(place).unwrap_or(GONE.into());
        Some(Line::new(scene.columns).right(line.to_string(), 6, DIM).gap(2).text(text, style))
    }
}
