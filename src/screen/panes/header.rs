//! The top line: the source, how the cursor is moving, and what has been found.

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::Canvas;
use crate::describe;
use crate::record::Kind;
use crate::screen::line::Line;
use crate::screen::state::Motion;
use crate::screen::theme::{self, BOLD, DIM, PLAIN, SELECTED};
use crate::source::formats::NATIVE;
use crate::text::{counted, grouped, width};

type Piece = (String, Style);

fn motion(canvas: &Canvas) -> String {
    let (scene, playback) = (canvas.scene, &canvas.state.playback);
    let later = grouped((scene.len() - scene.cursor) as usize);
    match playback.motion {
        _ if !scene.status.is_caught_up => format!("LOADING {}%", scene.status.done * 100 / scene.status.total.max(1)),
        _ if scene.run.is_none() && !scene.status.has_ended => "WAITING".into(),
        Motion::Following if scene.status.has_ended => "ENDED".into(),
        Motion::Following => "LIVE".into(),
        Motion::Playing(_) => format!("PLAYING {}/s, {later} later", playback.speed()),
        Motion::Paused if scene.cursor < scene.len() => format!("PAUSED, {later} later"),
        Motion::Paused => "PAUSED".into(),
    }
}

/// The findings by kind and, for where that does not fit, the worst kind and then only counts by level.
fn findings(canvas: &Canvas) -> [Vec<Piece>; 2] {
    let scene = canvas.scene;
    let tally = describe::tally(scene.log, scene.run.into_iter());
    if tally.is_empty() {
        let verdict = match scene.run.filter(|run| !run.index.is_empty()) {
            Some(run) if !run.can_prove_losses() => "losses cannot be proved",
            Some(_) if scene.status.is_caught_up => "no findings",
            _ => "",
        };
        return [vec![(verdict.into(), DIM)], Vec::new()];
    }
    let piece = |level, text: String| (format!("{} {text}", theme::mark(level)), theme::level(level));
    let in_words = |&(kind, level, count): &(_, _, usize)| piece(level, counted(count, Kind::noun(kind)));
    let by_level = tally[1..].chunk_by(|a, b| a.1 == b.1);
    let others = by_level.map(|kinds| piece(kinds[0].1, grouped(kinds.iter().map(|kind| kind.2).sum())));
    [tally.iter().map(in_words).collect(), tally[..1].iter().map(in_words).chain(others).collect()]
}

fn columns(pieces: &[Piece]) -> usize {
    pieces.iter().map(|piece| width(&piece.0) + 2).sum()
}

pub fn draw(canvas: &mut Canvas, area: Rect, name: Option<&str>) {
    let (scene, line) = (canvas.scene, Line::new(area.width.into()));
    let Some(name) = name else { return line.text(" boardwatch", BOLD).draw(canvas.buffer, area, 0) };
    let mut about: Vec<Piece> = Vec::new();
    let runs = scene.log.run_count();
    about.extend(
        scene
            .run
            .filter(|_| runs > 1)
            .map(|run| (format!("run {} of {}", crate::text::clip(&run.id, 20), grouped(runs)), PLAIN)),
    );
    about.extend((!["", NATIVE].contains(&scene.status.format)).then(|| (scene.status.format.into(), DIM)));
    about.extend(canvas.state.playback.stops_on_findings.then(|| ("stops on findings".into(), DIM)));
    about
        .extend((!scene.log.other_lines.is_empty()).then(|| (counted(scene.log.other_lines.len(), "other line"), DIM)));
    about.extend(scene.log.unfinished.map(|line| (format!("line {line} unfinished"), DIM)));

    let motion = format!(" {} ", motion(canvas));
    let file = describe::name(std::path::Path::new(name).file_name().and_then(|file| file.to_str()).unwrap_or(name));
    let room = line.room().saturating_sub(width(&motion) + 1);
    let [by_kind, by_level] = findings(canvas);
    let essential = width(&file).min(20) + 1 + columns(&about[..about.len().min(2)]);
    let found = if columns(&by_kind) + essential <= room { by_kind } else { by_level };
    let room = room.saturating_sub(columns(&found));
    while columns(&about) + width(&file).min(12) > room && about.pop().is_some() {}
    let room = room.saturating_sub(columns(&about));

    let mut line = line.text(motion, SELECTED.patch(BOLD)).gap(1).cell(&file, width(&file).min(room), BOLD);
    for (text, style) in about {
        line = line.gap(2).text(text, style);
    }
    line = line.clone().gap(line.room().saturating_sub(columns(&found)));
    for (text, style) in found {
        line = line.gap(1).text(text, style).gap(1);
    }
    line.draw(canvas.buffer, area, 0);
}
