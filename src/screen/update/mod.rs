//! What each action does to the state.

mod mouse;
mod navigate;
mod prompt;

use std::time::Instant;

use crossterm::event::Event;

use super::app::{App, Asking, Request, State};
use super::keys::{self, Action, Way};
use super::layout::Pane;
use super::panes;
use super::scene::{Scene, place_of};
use super::state::{Alternative, Bookmark, Motion, Selection};
use super::views::{self, Choice};
use crate::describe;
use crate::run::query::Filter;
use crate::run::{FieldId, Run};
use crate::text::{acts_on_terminal, counted};
use crate::value::{Value, json};

/// Terminals drop or truncate longer texts without a word.
const MOST_COPIED: usize = 100_000;
const TOO_LONG: &str = "That is too long to copy; `boardwatch state --json` prints it.";

impl App {
    pub fn handle(&mut self, event: &Event) -> Option<Request> {
        let action = if let Event::Key(key) = event { keys::action(key) } else { None };
        let is_typed = self.state.prompt.is_some()
            && !matches!(event, Event::Key(key) if key.modifiers.contains(crossterm::event::KeyModifiers::CONTROL));
        match action.filter(|_| !is_typed) {
            Some(Action::Quit) => return Some(Request::Quit),
            Some(Action::Suspend) => return Some(Request::Suspend),
            Some(Action::Redraw) => return Some(Request::Redraw),
            _ if matches!(event, Event::Resize(..)) => return None,
            _ => {}
        }
        self.with_scene(|app, scene| {
            app.state.message = None;
            app.state.refresh(scene);
            match (event, action) {
                (Event::Mouse(mouse), _) => app.mouse(*mouse, scene),
                _ if app.state.prompt.is_some() => app.state.type_into_prompt(event, scene),
                (_, Some(Action::Copy)) => return app.state.copy(scene),
                (_, Some(action)) => app.act(action, scene),
                _ => {}
            }
            None
        })
    }

    fn act(&mut self, action: Action, scene: &Scene) {
        let page = self.page();
        let state = &mut self.state;
        if let (Action::Step(way), Some(opened)) = (action, state.views.last_mut())
            && opened.view.shift(way)
        {
            return;
        }
        match (action, state.views.last_mut()) {
            (Action::Move(way), Some(opened)) => opened.move_by(way, 1, scene),
            (Action::Page(way), Some(opened)) => opened.move_by(way, page, scene),
            (Action::Start, Some(opened)) => opened.move_by(Way::Back, usize::MAX, scene),
            (Action::Live, Some(opened)) => opened.move_by(Way::Forward, usize::MAX, scene),
            (Action::Open, Some(_)) => self.choose(scene),

            (Action::Close, _) => self.close(),
            (Action::StopOnFindings, _) => {
                state.playback.stops_on_findings ^= true;
                state.message = Some(
                    if state.playback.stops_on_findings {
                        "Stops on any finding."
                    } else {
                        "No longer stops on findings."
                    }
                    .into(),
                );
            }
            (Action::Show(kind), opened) if opened.as_ref().is_some_and(|opened| opened.kind == Some(kind)) => {
                self.close()
            }
            (Action::Show(kind), _) if self.live.is_some() || kind == views::help::HELP => state.show(kind, scene),
            _ => scene.run.into_iter().for_each(|run| state.act_on_run(action, run, scene, page)),
        }
    }

    /// How many rows a page is in what has the focus.
    fn page(&self) -> usize {
        let area = match self.state.focus {
            _ if !self.state.views.is_empty() => self.layout.body,
            Pane::Board => self.layout.board,
            Pane::History => self.layout.history,
            Pane::Detail => self.layout.detail,
        };
        usize::from(area.height.saturating_sub(3)).max(1)
    }

    /// Acts on the selected row of the open view.
    fn choose(&mut self, scene: &Scene) {
        let state = &mut self.state;
        let Some(choice) = state.views.last_mut().and_then(|opened| opened.view.choose(opened.selected, scene)) else {
            return;
        };
        state.views.clear();
        match (choice, scene.run) {
            (Choice::Open(start), _) => self.open(start),
            (Choice::Run(id), _) => {
                state.show_run(id, true);
                (state.position, state.playback.motion) = (Bookmark::seq(u64::MAX), Motion::Following);
            }
            (Choice::Entry(pos), Some(run)) => {
                state.go(run, pos + 1);
                state.focus = Pane::History;
            }
            (Choice::Field(field), Some(run)) => state.open_field(run, field, scene),
            _ => {}
        }
    }

    /// Undoes the latest thing that is open, and at last goes back to the list that the source came from.
    fn close(&mut self) {
        let state = &mut self.state;
        let notices = self.live.as_ref().and_then(|live| live.status().notice).map_or(0, |notice| notice.0);
        let has_closed = state.views.pop_if(|opened| opened.kind.is_some()).is_some()
            || state.alternative.take().is_some()
            || state.search.take().is_some()
            || state.filter.take().is_some()
            || state.mark.take().is_some()
            || std::mem::replace(&mut state.notices_dismissed, notices) < notices;
        if let Some(home) = self.home.clone().filter(|_| !has_closed && self.live.is_some()) {
            self.open(home);
        }
    }
}

impl State {
    fn act_on_run(&mut self, action: Action, run: &Run, scene: &Scene, page: usize) {
        match action {
            Action::Step(way) => self.step(run, scene, way, 1),
            Action::Move(way) => self.move_in_pane(run, scene, way, 1),
            Action::Page(way) => self.move_in_pane(run, scene, way, page),
            Action::Start => self.go(run, 0),
            Action::Live => {
                self.go(run, scene.len());
                self.playback.motion = Motion::Following;
            }
            Action::Play => self.play(run, scene),
            Action::Speed(way) => {
                self.playback.change_speed(way);
                self.message = Some(format!("Plays {} entries a second.", self.playback.speed()));
            }
            Action::Next(way) => self.next(run, scene, way),
            Action::Write(way) => self.next_write(run, scene, way),
            Action::Focus(way) => {
                let order = [Pane::History, Pane::Board, Pane::Detail];
                let at = order.iter().position(|&pane| pane == self.focus).unwrap_or(0);
                self.focus = order[(at + if way == Way::Forward { 1 } else { 2 }) % order.len()];
                self.select(run, scene.field.or(run.board_fields(scene.cursor).next()));
            }
            Action::Open => match scene.field.filter(|_| self.focus == Pane::Board) {
                Some(field) => self.open_field(run, field, scene),
                None => self.show(views::value::VALUE, scene),
            },
            Action::GoTo => self.ask(Asking::Seq),
            Action::Search => self.ask(Asking::Search),
            Action::Filter => self.ask(Asking::Filter),
            Action::WhatIf => {
                self.views.clear();
                self.alternative =
                    self.alternative.take().map_or_else(|| Some(Alternative::new(run, scene)), Alternative::next);
            }
            Action::Mark => {
                self.mark = (scene.mark != Some(scene.cursor)).then(|| Bookmark::at(run, scene.cursor));
                self.message = self.mark.map(|_| {
                    format!("Marked {}. Move away to see what changes; d lists it all.", place_of(run, scene.cursor))
                });
            }
            Action::Watch => self.watch(run, scene),

            // These need no run, and have been dealt with.
            Action::Close | Action::Show(_) | Action::StopOnFindings | Action::Copy => {}
            Action::Redraw | Action::Suspend | Action::Quit => {}
        }
    }

    pub(super) fn select(&mut self, run: &Run, field: Option<FieldId>) {
        self.board_field = field.map(|field| run.index.fields.get(field).into());
    }

    fn play(&mut self, run: &Run, scene: &Scene) {
        if self.playback.motion != Motion::Paused {
            return self.go(run, scene.cursor);
        }
        self.playback.motion = Motion::Playing(Instant::now());
    }

    fn show(&mut self, kind: views::Kind, scene: &Scene) {
        let filter = self.filter.as_ref().map(|filter| filter.filter.clone());
        match kind.open(&views::Opening { scene, board_has_focus: self.focus == Pane::Board, filter }) {
            Err(why) => self.message = Some(why.into()),
            Ok(opened) => {
                if let Some(run) = scene.run.filter(|_| kind.holds_the_cursor) {
                    self.go(run, scene.cursor);
                }
                self.views.retain(|other| other.kind != Some(kind));
                self.views.push(opened);
            }
        }
    }

    /// Narrows the history to one field, at its latest write.
    fn open_field(&mut self, run: &Run, field: FieldId, scene: &Scene) {
        let name = run.index.fields.get(field);
        let query = if name.contains([' ', ',']) { format!("field:\"{name}\"") } else { format!("field:{name}") };
        self.filter = Some(Selection::new(&query, Filter { fields: vec![name.into()], ..Filter::default() }));
        self.focus = Pane::History;
        self.select(run, Some(field));
        run.index.last_write(field, scene.cursor).into_iter().for_each(|pos| self.go(run, pos + 1));
    }

    fn watch(&mut self, run: &Run, scene: &Scene) {
        let Some(name) = scene.field.map(|field| run.index.fields.get(field).to_owned()) else {
            return self.message = Some(views::NO_FIELD_SELECTED.into());
        };
        let watched = &mut self.playback.watched;
        self.message = Some(match watched.iter().position(|other| *other == name) {
            Some(nth) => format!("No longer watching {}.", watched.remove(nth)),
            None => format!("Watching {}: playing and following stop when it changes.", watched.push_mut(name)),
        });
    }

    fn copy(&mut self, scene: &Scene) -> Option<Request> {
        // Every item takes two characters at least, so this much is known to be too long without a wait for its replay.
        let size =
            scene.run.zip(scene.field).map_or(0, |(run, field)| run.index.held_at(field, scene.cursor).outline.count);
        if self.views.is_empty() && self.focus == Pane::Board && size as usize > MOST_COPIED / 2 {
            self.message = Some(TOO_LONG.into());
            return None;
        }
        let text = match self.views.last() {
            Some(opened) => opened.view.copy(opened.selected, scene),
            None => scene.run.and_then(|run| self.text_to_copy(run, scene)),
        };
        self.message = Some(match &text {
            None => "There is nothing here to copy.".into(),
            Some(text) if text.len() > MOST_COPIED => TOO_LONG.into(),
            Some(text) => format!("Sent {} to the terminal's clipboard.", counted(text.chars().count(), "character")),
        });
        text.filter(|text| text.len() <= MOST_COPIED).map(Request::Copy)
    }

    fn text_to_copy(&self, run: &Run, scene: &Scene) -> Option<String> {
        if let Some(field) = scene.field.filter(|_| self.focus == Pane::Board) {
            return run.read(|values| values.at(field, scene.cursor)).ok()?.as_ref().map(pasteable);
        }
        let (pos, row) = self.explained(run, scene.cursor)?;
        match run.audit.worst_at(pos) {
            Some(finding) => Some(panes::finding_text(run, finding)),
            None => run
                .read(|values| values.written(&row, usize::MAX))
                .ok()?
                .as_ref()
                .map(pasteable)
                .or_else(|| Some(describe::field(run, &row))),
        }
    }
}

/// Text as itself, unless pasting it could act on a terminal; anything else as JSON.
pub(super) fn pasteable(value: &Value) -> String {
    let is_safe = |text: &&str| !text.contains(|c| acts_on_terminal(c) && c != '\n' && c != '\t');
    value.as_str().filter(is_safe).map_or_else(|| json::to_string(value), String::from)
}
