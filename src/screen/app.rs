//! The state of the screen, and how it keeps up with the log.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Instant;

use tui_input::Input;

use super::layout::{Layout, Pane};
use super::panes::Memory;
use super::scene::Scene;
use super::state::{Alternative, Bookmark, Motion, Playback, Selection};
use super::theme::Theme;
use super::views::{self, Opened};
use crate::live::{Live, Notify, SharedLog};
use crate::run::{FieldId, Log, NO_FIELD, Pos, Row, Run, Settings};
use crate::source::{Options, Source, Status, Wanted};
use crate::text::{clip, inert};

/// Enough for most tracebacks.
const LAST_WORDS: usize = 30;

#[derive(Clone)]
pub enum Start {
    Source(Source),
    Folder(PathBuf),
    Demos,
}

#[derive(Clone, Default)]
pub struct Setup {
    pub options: Options,
    pub settings: Settings,
    pub run: Option<String>,
    pub at: Option<u64>,
    pub theme: Theme,
}

/// What only the terminal can do.
#[derive(Debug, PartialEq, Eq)]
pub enum Request {
    Quit,
    Suspend,
    Redraw,
    Copy(String),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Asking {
    Seq,
    Search,
    Filter,
}

pub(super) struct Prompt {
    pub asking: Asking,
    pub input: Input,
    pub error: Option<String>,
    /// Where to go back to if it is cancelled.
    pub origin: (Bookmark, Motion),
}

pub struct App {
    pub(super) setup: Setup,
    /// The list that the source was chosen from, which Esc goes back to.
    pub(super) home: Option<Start>,
    pub(super) live: Option<Live>,
    pub(super) notify: Notify,
    pub(super) state: State,
    pub(super) layout: Layout,
}

/// All that belongs to one opened source.
pub(super) struct State {
    pub is_lesson: bool,
    /// The run on show, and whether the user chose it.
    pub run: Option<String>,
    pub is_run_chosen: bool,
    runs_seen: usize,
    pub position: Bookmark,
    /// The user named a seq and not one of its entries.
    pub is_at_whole_seq: bool,
    pub playback: Playback,
    pub focus: Pane,
    /// The field selected on the board, by name.
    pub board_field: Option<String>,
    pub detail_scroll: usize,
    pub mark: Option<Bookmark>,
    pub filter: Option<Selection>,
    pub search: Option<Selection>,
    /// The cursor that a search looks for a match from, until it has found one.
    pub seeks_from: Option<Pos>,
    pub alternative: Option<Alternative>,
    pub views: Vec<Opened>,
    pub prompt: Option<Prompt>,
    /// Shown until the next key.
    pub message: Option<String>,
    pub notices_dismissed: usize,
    pub memory: Memory,
    pub is_dragging: bool,
    /// The source has been read to its end once, or has given a run.
    has_opened: bool,
    /// A seq from the command line, to be checked once the run is read.
    wanted_seq: Option<u64>,
}

impl State {
    fn new(is_lesson: bool, run: Option<String>, at: Option<u64>) -> State {
        State {
            is_lesson,
            is_run_chosen: run.is_some(),
            run,
            runs_seen: 0,
            position: at.map(Bookmark::seq).unwrap_or_default(),
            is_at_whole_seq: at.is_some(),
            playback: Playback::new(
                if is_lesson || at.is_some() { Motion::Paused } else { Motion::Following },
                is_lesson,
            ),
            focus: Pane::default(),
            board_field: None,
            detail_scroll: 0,
            mark: None,
            filter: None,
            search: None,
            seeks_from: None,
            alternative: None,
            views: Vec::new(),
            prompt: None,
            message: None,
            notices_dismissed: 0,
            memory: Memory::default(),
            is_dragging: false,
            has_opened: false,
            wanted_seq: at,
        }
    }

    /// Moves the cursor, which then stays put.
    pub fn go(&mut self, run: &Run, cursor: Pos) {
        self.position = Bookmark::at(run, cursor.min(run.index.len()));
        (self.playback.motion, self.detail_scroll, self.is_at_whole_seq) = (Motion::Paused, 0, false);
    }

    /// Moves the cursor forward by itself, as far as `cursor` or the first reason to stop.
    pub fn advance(&mut self, run: &Run, cursor: Pos) {
        let from = self.position.cursor(run);
        match self.playback.first_stop(run, from..cursor.max(from)) {
            Some((pos, reason)) => self.stop(run, pos + 1, &reason),
            None => (self.position, self.is_at_whole_seq) = (Bookmark::at(run, cursor), false),
        }
    }

    fn stop(&mut self, run: &Run, cursor: Pos, reason: &str) {
        self.go(run, cursor);
        self.message = Some(format!("Stopped: {reason}. Space plays on, End follows live."));
    }

    /// The entry to explain: the one under the cursor or, for a whole seq, the one with its worst finding.
    pub fn explained(&self, run: &Run, cursor: Pos) -> Option<(Pos, Row)> {
        let last = cursor.checked_sub(1)?;
        let first = if self.is_at_whole_seq { run.index.entries_at(run.index.row(last).seq).start } else { last };
        let worst = run.audit.findings_in(first..cursor).iter().max_by_key(|finding| finding.level);
        let pos = worst.map_or(last, |finding| finding.pos);
        Some((pos, run.index.row(pos)))
    }

    pub fn show_run(&mut self, id: String, is_chosen: bool) {
        (self.run, self.is_run_chosen) = (Some(id), is_chosen);
        (self.mark, self.alternative) = (None, None);
    }

    fn choose_run<'a>(&mut self, log: &'a Log, status: &Status) -> Option<&'a Run> {
        let shown = self.run.as_ref().and_then(|id| log.find(id));
        let follows = self.playback.motion == Motion::Following || self.wanted_seq.is_some();
        // A run that starts during a pause stays new until following goes on.
        let has_new_run = self.runs_seen < log.runs.len();
        self.runs_seen = if follows { log.runs.len() } else { self.runs_seen.min(log.runs.len()) };
        // Only for a new run: runs that interleave would otherwise take turns on the screen.
        let moves_on = follows && (has_new_run || !self.has_opened || !status.is_caught_up);
        if self.is_run_chosen || shown.is_some() && !moves_on {
            return shown;
        }
        let latest = log.latest()?;
        if self.run.as_ref() != Some(&latest.id) {
            self.show_run(latest.id.clone(), false);
            if self.playback.motion == Motion::Following {
                self.position = Bookmark::default();
            }
        }
        Some(latest)
    }

    fn selected_field(&self, run: &Run, cursor: Pos) -> Option<FieldId> {
        let named = |name: &String| run.index.fields.find(name.as_bytes());
        let of_entry = self.explained(run, cursor).map(|(_, row)| row.field).filter(|&field| field != NO_FIELD);
        let on_board = self.board_field.as_ref().and_then(named);
        if self.focus == Pane::Board { on_board.or(of_entry) } else { of_entry.or(on_board) }
    }

    /// Gives every background question its turn.
    pub fn refresh(&mut self, scene: &Scene) {
        [&mut self.filter, &mut self.search].into_iter().flatten().for_each(|selection| selection.refresh(scene));
        self.alternative.iter_mut().for_each(|alternative| alternative.refresh(scene));
        self.views.last_mut().into_iter().for_each(|opened| opened.view.refresh(scene));
        self.memory.refresh(scene);
    }
}

impl App {
    pub fn new(start: Start, setup: Setup, notify: Notify) -> App {
        let home = Some(start.clone()).filter(|start| !matches!(start, Start::Source(_)));
        let mut app =
            App { setup, home, live: None, notify, state: State::new(false, None, None), layout: Layout::default() };
        app.open(start);
        app
    }

    pub(super) fn open(&mut self, start: Start) {
        let Setup { options, settings, run, at, .. } = self.setup.clone();
        self.state = State::new(matches!(start, Start::Source(Source::Text(..))), run.clone(), at);
        self.live = match start {
            Start::Source(source) => Some(Live::start(
                source,
                options,
                settings,
                run.map_or(Wanted::Latest, Wanted::One),
                self.notify.clone(),
            )),
            list => {
                self.state.views.push(views::picker(list));
                None
            }
        };
    }

    /// Locks the log, brings the cursor up to date with it, and lends both.
    pub(super) fn with_scene<T>(&mut self, with: impl FnOnce(&mut App, &Scene) -> T) -> T {
        // The status first: if it says that the log is whole, then the log that is locked after it is.
        let status = self.live.as_ref().map(Live::status).unwrap_or_default();
        let shared: SharedLog = self.live.as_ref().map_or_else(Arc::default, |live| live.log.clone());
        let (log, notify) = (shared.read_recursive(), self.notify.clone());
        let run = self.state.choose_run(&log, &status);
        let state = &mut self.state;
        if let Some(run) = run {
            if state.playback.motion == Motion::Following {
                // A stop on findings must not run ahead of the audit.
                let audited = run.audit.audited().max(state.position.cursor(run));
                state.advance(run, if state.playback.stops_on_findings { audited } else { run.index.len() });
            }
            let cursor = state.position.cursor(run);
            let late = state.playback.stop_behind(&log, run, cursor);
            if let Some((cursor, reason)) = late.filter(|_| state.playback.motion != Motion::Paused) {
                state.stop(run, cursor, &reason);
            }
            let is_absent =
                state.wanted_seq.take_if(|_| status.is_caught_up).filter(|&seq| run.index.entries_at(seq).is_empty());
            state.message = is_absent.map(|seq| format!("There is no #{seq} in this run.")).or(state.message.take());
        }
        state.has_opened |= status.is_caught_up && (run.is_some() || status.doubt.is_none());
        let cursor = run.map_or(0, |run| state.position.cursor(run));
        let scene = Scene {
            log: &log,
            run,
            status: &status,
            cursor,
            field: run.and_then(|run| state.selected_field(run, cursor)),
            mark: run.zip(state.mark).map(|(run, mark)| mark.cursor(run)),
            columns: usize::from(self.layout.body.width.saturating_sub(2)),
            shared: &shared,
            notify: &notify,
        };
        if let Some(live) = self.live.as_ref().filter(|_| !log.listing.is_empty()) {
            let stays = state.is_run_chosen || state.playback.motion != Motion::Following;
            live.want(state.run.clone().filter(|_| stays).map_or(Wanted::Latest, Wanted::One));
        }
        with(self, &scene)
    }

    pub fn is_loading(&self) -> bool {
        self.live.as_ref().is_some_and(|live| !live.status().is_caught_up && live.failure().is_none())
    }

    /// Whether a program is still writing into our pipe, and so may be sharing the terminal.
    pub(super) fn has_producer(&self) -> bool {
        self.live.as_ref().is_some_and(|live| live.is_piped && !live.status().has_ended)
    }

    /// Whether a first frame would be worth drawing.
    pub(super) fn has_first_rows(&self) -> bool {
        !self.is_loading() || self.live.as_ref().is_some_and(|live| live.status().done > 1 << 20)
    }

    /// Whether something on show is still being worked out.
    pub fn is_busy(&mut self) -> bool {
        self.is_loading()
            || self.with_scene(|App { state, .. }, scene| {
                state.refresh(scene);
                [&state.filter, &state.search]
                    .into_iter()
                    .flatten()
                    .any(|selection| selection.percent(scene.len()).is_some())
                    || state.alternative.as_ref().is_some_and(|alternative| alternative.run.is_busy())
                    || state.views.last().is_some_and(|opened| opened.view.is_busy())
                    || state.memory.is_busy()
            })
    }

    /// Why a source that was named on the command line cannot be inspected at all.
    pub fn refusal(&self) -> Option<String> {
        let live = self.live.as_ref().filter(|_| self.home.is_none())?;
        let (status, log) = (live.status(), live.log.read_recursive());
        if !log.runs.is_empty() {
            let is_over = status.has_ended || !self.state.has_opened && status.is_caught_up && !live.is_piped;
            return log.choose(self.setup.run.as_deref()).err().filter(|_| is_over).map(|error| error.to_string());
        }
        // A pipe or a growing file may print other things before its first record.
        let is_hopeless = status.has_ended || !self.state.has_opened && !live.is_piped;
        let doubt = status.doubt.filter(|_| is_hopeless).map(|doubt| format!("{}: {doubt}", live.name));
        live.failure().filter(|_| !self.state.has_opened || live.is_piped).or(doubt)
    }

    /// The last lines of a pipe that gave no record. They are likely to say why, and are not kept anywhere else.
    pub(super) fn last_words(&self) -> Vec<String> {
        let Some(live) = self.live.as_ref().filter(|live| live.is_piped) else { return Vec::new() };
        let log = live.log.read_recursive();
        let Some(mut reader) = log.store().filter(|_| log.runs.is_empty()).map(|store| store.reader()) else {
            return Vec::new();
        };
        let last = &log.other_lines[log.other_lines.len().saturating_sub(LAST_WORDS)..];
        last.iter().filter_map(|line| reader.text(line.1).ok()).map(|text| inert(&clip(&text, 300)).into()).collect()
    }

    pub fn next_tick(&self) -> Option<Instant> {
        let state = &self.state;
        let is_working = state.views.last().is_some_and(|opened| opened.view.is_busy())
            || state.alternative.as_ref().is_some_and(|alternative| alternative.run.is_busy());
        let progress = is_working.then(|| Instant::now() + std::time::Duration::from_millis(100));
        let poll = state.views.last().and_then(|opened| opened.view.next_poll());
        [state.playback.next_tick(), progress, poll].into_iter().flatten().min()
    }

    /// Plays the entries that have fallen due.
    pub fn tick(&mut self, now: Instant) {
        let due = self.state.playback.take_due(now);
        if due == 0 {
            return;
        }
        self.with_scene(|App { state, .. }, scene| {
            let Some(run) = scene.run else { return };
            let target = match &state.filter {
                Some(filter) => {
                    filter.step(scene.cursor, super::keys::Way::Forward, due as usize).unwrap_or(scene.len())
                }
                None => scene.cursor.saturating_add(due).min(scene.len()),
            };
            state.advance(run, target);
            if target == scene.len() && state.playback.motion != Motion::Paused {
                state.playback.motion = if state.is_lesson { Motion::Paused } else { Motion::Following };
            }
        });
    }
}
