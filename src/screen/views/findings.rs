//! Every finding, worst first, with repeats folded.

use super::{Choice, Kind, View};
use crate::describe;
use crate::record::Level;
use crate::run::audit::{Explanation, explain_damage};
use crate::run::query::Folded;
use crate::screen::job::Derived;
use crate::screen::line::{Line, paragraph};
use crate::screen::panes::finding_text;
use crate::screen::scene::Scene;
use crate::screen::theme::{self, BOLD, DIM, PLAIN};

pub const FINDINGS: Kind = Kind { name: "findings", holds_the_cursor: false, open: |_| Ok(Box::<Findings>::default()) };

/// The room kept for the selected finding's whole sentence.
const FOOT: usize = 5;

#[derive(Default)]
pub struct Findings(Derived<usize, Vec<Folded>>);

impl Findings {
    /// Damaged lines come first, and have no entry.
    fn folded(&self, nth: usize, scene: &Scene) -> Option<&Folded> {
        self.0.get()?.get(nth.checked_sub(scene.log.damaged.len())?)
    }

    fn tell(&self, nth: usize, scene: &Scene) -> Option<(Level, String, Explanation)> {
        if let Some(damage) = scene.log.damaged.get(nth) {
            return Some((Level::Error, format!("Log fault at line {}", damage.line), explain_damage(damage)));
        }
        let (run, folded) = (scene.run?, self.folded(nth, scene)?);
        Some((
            folded.first.level,
            describe::heading(run, &folded.first, Some(folded)),
            run.explain(&folded.first, &mut *run.reader()),
        ))
    }
}

impl View for Findings {
    fn title(&self, _: &Scene) -> String {
        "Findings, worst first".into()
    }

    fn refresh(&mut self, scene: &Scene) {
        match scene.run {
            Some(run) => self.0.ask(scene, run.audit.findings().len(), |run, _| Ok(run.folded_findings())),
            None => self.0 = Derived::default(),
        }
    }

    fn len(&self, scene: &Scene) -> usize {
        scene.log.damaged.len() + self.0.get().map_or(0, Vec::len)
    }

    fn head(&self, scene: &Scene) -> Vec<Line> {
        if self.len(scene) > 0 || self.is_busy() {
            return Vec::new();
        }
        let caveats =
            scene.run.iter().flat_map(|run| run.unchecked()).flat_map(|caveat| paragraph(&caveat, scene.columns, DIM));
        paragraph("No findings.", scene.columns, PLAIN).into_iter().chain(caveats).collect()
    }

    fn row(&self, nth: usize, scene: &Scene) -> Option<Line> {
        let (level, heading, told) = self.tell(nth, scene)?;
        let line = Line::new(scene.columns).text(theme::mark(level), theme::level(level)).gap(1).text(heading, BOLD);
        Some(line.gap(2).text(told.message, PLAIN))
    }

    fn foot(&self, selected: usize, scene: &Scene) -> Vec<Line> {
        let Some((.., told)) = self.tell(selected, scene) else { return Vec::new() };
        let mut lines = vec![Line::new(scene.columns).fill("─", scene.columns, DIM)];
        lines.extend(paragraph(&told.message, scene.columns, PLAIN));
        lines.extend(paragraph(&format!("Cure: {}", told.cure), scene.columns, DIM));
        lines.resize(lines.len().max(FOOT), Line::default());
        lines
    }

    fn remark(&self) -> Option<String> {
        self.0.remark()
    }

    fn is_busy(&self) -> bool {
        self.0.is_busy()
    }

    fn choose(&mut self, nth: usize, scene: &Scene) -> Option<Choice> {
        self.folded(nth, scene).map(|folded| Choice::Entry(folded.first.pos))
    }

    fn copy(&self, nth: usize, scene: &Scene) -> Option<String> {
        match scene.run.zip(self.folded(nth, scene)) {
            Some((run, folded)) => Some(finding_text(run, &folded.first)),
            None => self.tell(nth, scene).map(|(.., told)| told.message),
        }
    }
}
