//! Moving the cursor, and moving within a pane.

use crate::run::{Pos, Run};
use crate::screen::app::State;
use crate::screen::keys::Way;
use crate::screen::layout::Pane;
use crate::screen::panes::board_order;
use crate::screen::scene::Scene;
use crate::screen::views::NO_FIELD_SELECTED;

impl Way {
    /// So many steps from `at`, within `0..=last`.
    pub(in crate::screen) fn apply(self, at: usize, steps: usize, last: usize) -> usize {
        if self == Way::Back { at.min(last).saturating_sub(steps) } else { at.saturating_add(steps).min(last) }
    }
}

/// The neighbour of the cursor's entry in a sorted list, and whether it was found by going round the end.
fn neighbour<T>(list: &[T], pos_of: impl Fn(&T) -> Pos, cursor: Pos, way: Way) -> Option<(Pos, bool)> {
    let (near, far) = match way {
        Way::Forward => (list.get(list.partition_point(|item| pos_of(item) < cursor)), list.first()),
        Way::Back => (list[..list.partition_point(|item| pos_of(item) + 1 < cursor)].last(), list.last()),
    };
    near.or(far).map(|item| (pos_of(item), near.is_none()))
}

impl State {
    /// With a filter, steps are over the entries on show.
    pub(super) fn step(&mut self, run: &Run, scene: &Scene, way: Way, steps: usize) {
        let cursor = match &self.filter {
            Some(filter) => filter.step(scene.cursor, way, steps).unwrap_or(scene.cursor),
            None => way.apply(scene.cursor as usize, steps, scene.len() as usize) as Pos,
        };
        if cursor != scene.cursor || way == Way::Back {
            self.go(run, cursor);
        }
    }

    pub(super) fn move_in_pane(&mut self, run: &Run, scene: &Scene, way: Way, steps: usize) {
        match self.focus {
            Pane::History => self.step(run, scene, way, steps),
            Pane::Detail => self.detail_scroll = way.apply(self.detail_scroll, steps, self.memory.detail_overflow),
            Pane::Board => {
                let fields = board_order(run, scene.cursor, &self.playback.watched_fields(run));
                let at = fields.iter().position(|&field| Some(field) == scene.field);
                let nth = at.map_or(0, |at| way.apply(at, steps, fields.len() - 1));
                self.select(run, fields.get(nth).copied());
            }
        }
    }

    pub(super) fn next(&mut self, run: &Run, scene: &Scene, way: Way) {
        let (found, what) = match &self.search {
            Some(search) => (neighbour(&search.entries, |&pos| pos, scene.cursor, way), "matches"),
            None => (neighbour(run.audit.findings(), |finding| finding.pos, scene.cursor, way), "findings"),
        };
        self.message = match found {
            None if self.search.is_none() && !scene.log.damaged.is_empty() => {
                Some("Only damaged lines were found; F lists them.".into())
            }
            None => Some(format!("There are no {what}.")),
            Some((_, has_wrapped)) => has_wrapped
                .then(|| format!("This is the {} of the {what}.", if way == Way::Back { "last" } else { "first" })),
        };
        found.into_iter().for_each(|(pos, _)| self.go(run, pos + 1));
    }

    pub(super) fn next_write(&mut self, run: &Run, scene: &Scene, way: Way) {
        let Some(field) = scene.field else { return self.message = Some(NO_FIELD_SELECTED.into()) };
        self.select(run, Some(field));
        match neighbour(run.index.writes(field), |&pos| pos, scene.cursor, way) {
            Some((pos, false)) => self.go(run, pos + 1),
            _ => {
                let side = if way == Way::Back { "earlier" } else { "later" };
                self.message = Some(format!("There is no {side} write to {}.", run.index.fields.get(field)));
            }
        }
    }

    /// Goes to a search's first match after where it began, or failing that the last before.
    pub(in crate::screen) fn seek_match(&mut self, scene: &Scene) -> bool {
        let (Some(from), Some(search), Some(run)) = (self.seeks_from, &self.search, scene.run) else { return false };
        let is_done = search.percent(scene.len()).is_none();
        let later = search.entries.get(search.count_before(from.saturating_sub(1)));
        let found = later.or(search.entries.last().filter(|_| is_done)).copied();
        self.seeks_from.take_if(|_| is_done || found.is_some());
        found.map(|pos| self.go(run, pos + 1)).is_some()
    }
}
