//! In place of the panes while there is no run: what is awaited.

use ratatui::layout::Rect;

use super::Canvas;
use crate::live::Live;
use crate::samples;
use crate::screen::line::{Border, Line, draw_lines, paragraph};
use crate::screen::theme::{BOLD, DIM, PLAIN};

pub const EXAMPLE: &str = r#"{"writer": "planner", "field": "goal", "value": "book a room", "base": 0}"#;

pub fn draw(canvas: &mut Canvas, area: Rect, live: Option<&Live>) {
    let (Some(live), status, log) = (live, canvas.scene.status, canvas.scene.log) else { return };
    let name = &live.name;
    let what = match (live.failure(), &status.doubt, canvas.state.run.as_ref().filter(|_| canvas.state.is_run_chosen)) {
        (Some(failure), ..) => failure,
        _ if !status.is_caught_up => format!("Reading {name}."),
        _ if status.is_missing => {
            let demo = samples::named(name).map(|_| format!("`boardwatch demo {name}`"));
            let guess = demo.or(status.near_name.clone()).map(|meant| format!(" Did you mean {meant}?"));
            format!("{name} does not exist yet. It will be shown as soon as it does.{}", guess.unwrap_or_default())
        }
        (_, Some(doubt), _) => format!("So far, {doubt}."),
        (.., Some(run)) if !log.runs.is_empty() || !log.listing.is_empty() => {
            format!("Waiting for run {run}. Press r to choose another.")
        }
        _ if status.has_ended => format!("{name} ended without a record."),
        _ => format!("{name} has no records yet. They will be shown as they come."),
    };
    Border { title: "Waiting", remark: "", style: DIM }.draw(canvas.buffer, area);
    let inside = Border::inside(area);
    let (inside, columns) = (
        Rect { x: inside.x + 1, width: inside.width.saturating_sub(1), ..inside },
        usize::from(inside.width.saturating_sub(2)),
    );
    let mut lines = paragraph(&what, columns, BOLD);
    if status.is_caught_up {
        for text in [
            "A record is one line of JSON, such as:",
            EXAMPLE,
            "To see agents at work, run `boardwatch simulate LOG` in another terminal.",
        ] {
            lines.push(Line::default());
            lines.extend(paragraph(text, columns, PLAIN));
        }
    }
    draw_lines(&lines, canvas.buffer, inside);
}
