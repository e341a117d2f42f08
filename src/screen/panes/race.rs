//! A race as two lanes: what each writer read, when each wrote, and what was erased.

use ratatui::style::Style;

use crate::describe;
use crate::record::{Kind, Outcome};
use crate::run::audit::Finding;
use crate::run::{Pos, Row, Run};
use crate::screen::line::Line;
use crate::screen::theme::{self, BOLD, DIM, ERASED, PLAIN, REMOVED};
use crate::text::{clip, width};
use crate::value::show;

/// What a writer had seen, and the position just after it saw that.
fn sight(run: &Run, pos: Pos, row: &Row) -> (String, Pos) {
    let read = run.index.last_read(row.writer, row.field, pos);
    let at = read.map(|read| format!(" #{}", run.index.row(read).seq)).unwrap_or_default();
    let text = match (row.base, read, row.superstep) {
        (Some(base), ..) => format!("◦ read v{base}{at} "),
        (_, Some(_), _) => format!("◦ read{at} "),
        (.., Some(_)) => "◦ step began ".into(),
        _ => String::new(),
    };
    (text, read.map_or(0, |read| read + 1))
}

pub fn lanes(run: &Run, finding: &Finding, columns: usize) -> Option<[Line; 2]> {
    let first = *run
        .audit
        .related(finding)
        .last()
        .filter(|_| matches!(finding.kind, Kind::LostWrite | Kind::Conflict) && columns >= 44)?;
    let positions = [first, finding.pos];
    let rows = positions.map(|pos| run.index.row(pos));
    rows.iter().all(|row| row.op().is_some()).then_some(())?;
    let sights = [0, 1].map(|nth| sight(run, positions[nth], &rows[nth]));
    let names = rows.map(|row| describe::writer(run, &row));
    let name_columns = names.iter().map(|name| width(name)).max()?.min(columns / 6) + 1;
    // Time runs to the right: the later reader starts a little further on.
    let indents = [0, 1].map(|nth| 2 * usize::from(sights[nth].1 > sights[1 - nth].1));
    let first_write = name_columns + (0..2).map(|nth| indents[nth] + width(&sights[nth].0)).max()? + 2;
    let share = (columns.saturating_sub(first_write + 3) / 2).min(48);
    let stamps = rows.map(|row| format!("● #{} ", row.seq));
    let values = [0, 1].map(|nth| {
        let room =
            share.saturating_sub(width(&stamps[nth]) + if rows[nth].outcome == Outcome::Refused { 8 } else { 0 });
        clip(&run.read(|values| show::read(values.written(&rows[nth], 8 * share), room.max(4))), room.max(4))
            .into_owned()
    });
    let second_write =
        first_write + width(&stamps[0]) + width(&values[0]) + if rows[0].outcome == Outcome::Refused { 11 } else { 3 };
    let is_lost = finding.kind == Kind::LostWrite;
    let to = |line: Line, column: usize, glyph: &str, style: Style| {
        let used = columns - line.room();
        line.fill(glyph, column.saturating_sub(used), style)
    };
    let lane = |nth: usize, write_at: usize, value_style: Style| {
        let colour = theme::writer(rows[nth].writer);
        let line = Line::new(columns)
            .cell(&names[nth], name_columns - 1, colour)
            .gap(1 + indents[nth])
            .text(&sights[nth].0, PLAIN);
        let line = to(line, write_at, if sights[nth].0.is_empty() { " " } else { "─" }, colour)
            .text(&stamps[nth], colour)
            .text(&values[nth], value_style);
        if rows[nth].outcome == Outcome::Refused { line.text(" refused", BOLD) } else { line }
    };
    let earlier = lane(0, first_write, if is_lost { ERASED } else { PLAIN });
    let earlier = match rows[0].outcome {
        Outcome::Accepted if is_lost => to(earlier.gap(1), second_write, "╌", DIM).text("✗ erased", REMOVED),
        Outcome::Accepted if rows[1].outcome == Outcome::Refused => {
            to(earlier.gap(1), second_write, "╌", DIM).text("▶ kept", theme::ADDED)
        }
        _ => earlier,
    };
    Some([earlier, lane(1, second_write, BOLD)])
}
