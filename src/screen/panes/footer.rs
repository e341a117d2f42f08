//! The bottom line: a prompt, a message, or the keys that matter now.

use ratatui::layout::{Position, Rect};

use super::Canvas;
use crate::screen::app::{Asking, Prompt, State};
use crate::screen::keys::{self, Action, Way};
use crate::screen::layout::Pane;
use crate::screen::line::Line;
use crate::screen::state::Selection;
use crate::screen::theme::{BOLD, DIM, PLAIN, REMOVED};
use crate::screen::views;
use crate::text::{grouped, width};

/// Most wanted first, since those that do not fit are left out.
fn actions(state: &State, has_home: bool) -> Vec<Action> {
    use Action::*;
    let on = Way::Forward;
    match state.views.last() {
        Some(opened) if opened.kind.is_none() => vec![Move(on), Open],
        Some(_) => vec![Move(on), Open, Close, Copy],
        None if state.alternative.is_some() => vec![Step(on), WhatIf, Close],
        None if state.search.is_some() => vec![Next(on), Close, Step(on), Open, Copy],
        None if state.focus == Pane::Board => {
            vec![
                Move(on),
                Open,
                Show(views::value::BLAME),
                Write(on),
                Watch,
                Focus(on),
                Show(views::value::VALUE),
                Copy,
            ]
        }
        None if state.filter.is_some() => vec![Step(on), Write(on), Open, Close, Filter, Show(views::value::BLAME)],
        None if state.is_lesson => {
            [Step(on), Play, Next(on), WhatIf, Start].into_iter().chain(has_home.then_some(Close)).collect()
        }
        None => vec![
            Step(on),
            Play,
            Live,
            Next(on),
            Search,
            Focus(on),
            GoTo,
            Filter,
            Open,
            Show(views::findings::FINDINGS),
            WhatIf,
            Show(views::picker::RUNS),
        ],
    }
}

fn tally(selection: &Selection, canvas: &Canvas) -> String {
    let (found, scanning) = (selection.entries.len(), selection.percent(canvas.scene.len()));
    let progress = scanning.map(|percent| format!(" in {percent}%")).unwrap_or_default();
    format!("{} {}{progress}", grouped(found), if found == 1 { "match" } else { "matches" })
}

fn draw_prompt(canvas: &mut Canvas, area: Rect, prompt: &Prompt) -> Position {
    let (label, selection, hint) = match prompt.asking {
        Asking::Seq => (" Go to seq: ", None, ""),
        Asking::Search => (" Search: ", canvas.state.search.as_ref(), "a regular expression"),
        Asking::Filter => (" Filter: ", canvas.state.filter.as_ref(), "writer:a field:x kind:lost seq:5..9 [tag] text"),
    };
    let line = Line::new(area.width.into()).text(label, BOLD);
    let scroll = prompt.input.visual_scroll((line.room() * 2 / 3).max(1));
    let typed = prompt.input.value();
    let typed = &typed[crate::text::fitting(typed, scroll).len()..];
    let (remark, style) = match (&prompt.error, selection) {
        (Some(error), _) => (error.clone(), REMOVED),
        (_, Some(selection)) => (tally(selection, canvas), DIM),
        _ => (hint.into(), DIM),
    };
    line.text(typed, PLAIN).gap(3).text(remark, style).draw(canvas.buffer, area, 0);
    let caret = (label.len() + prompt.input.visual_cursor().saturating_sub(scroll))
        .min(usize::from(area.width.saturating_sub(1)));
    Position::new(area.x + caret as u16, area.y)
}

/// Returns where the caret is, if the user is typing.
pub fn draw(canvas: &mut Canvas, area: Rect, has_home: bool) -> Option<Position> {
    let state = canvas.state;
    if let Some(prompt) = &state.prompt {
        return Some(draw_prompt(canvas, area, prompt));
    }
    let mut line = Line::new(area.width.into());
    if let Some(message) = &state.message {
        line.gap(1).text(message, BOLD).draw(canvas.buffer, area, 0);
        return None;
    }
    if let Some(search) = state.search.as_ref().filter(|_| state.views.is_empty()) {
        line = line
            .text(format!(" /{} ", crate::text::clip(&search.query, 20)), BOLD)
            .text(tally(search, canvas), PLAIN)
            .gap(1);
    }
    let hint = |action| {
        keys::hint(action).map(|(key, word)| {
            (key, if state.search.is_some() && matches!(action, Action::Next(_)) { "match" } else { word })
        })
    };
    let size = |hint: &(String, &str)| width(&hint.0) + hint.1.len() + 3;
    let always: Vec<_> = [Action::Show(views::help::HELP), Action::Quit].into_iter().filter_map(hint).collect();
    let mut room = (line.room() + 1).saturating_sub(always.iter().map(size).sum());
    let fits = |hint: &(String, &str)| room.checked_sub(size(hint)).map(|left| room = left).is_some();
    for (key, word) in actions(state, has_home).into_iter().filter_map(hint).take_while(fits).chain(always) {
        line = line.gap(1).text(key, BOLD).gap(1).text(word, DIM).gap(1);
    }
    line.draw(canvas.buffer, area, 0);
    None
}
