//! The history around the cursor. Later entries stay on show, dimmed.

use ratatui::layout::Rect;

use super::{Canvas, Target, sparkline};
use crate::describe;
use crate::record::{Level, Op, Outcome};
use crate::run::{Pos, Row, Run};
use crate::screen::layout::Pane;
use crate::screen::line::{Border, Line, draw_lines, paragraph};
use crate::screen::theme::{self, BOLD, DIM, ERASED, MATCH, PLAIN, REMOVED};
use crate::text::{grouped, width};

/// The entries to show, and how many of them are not after the cursor.
fn window(canvas: &Canvas, rows: usize) -> (Vec<Pos>, usize) {
    let (scene, filter) = (canvas.scene, canvas.state.filter.as_ref());
    let total = filter.map_or(scene.len() as usize, |filter| filter.entries.len());
    let passed = filter.map_or(scene.cursor as usize, |filter| filter.count_before(scene.cursor));
    let rows = rows - usize::from(passed < total && rows >= 3);
    let later = (total - passed).min((rows / 3).max(rows.saturating_sub(passed)));
    let earlier = passed.min(rows - later);
    let entry = |nth: usize| filter.map_or(nth as Pos, |filter| filter.entries[nth]);
    ((passed - earlier..passed + later).map(entry).collect(), earlier)
}

/// An ordinary overwrite is no finding, but its row says whose value went.
pub(super) fn overwritten(run: &Run, pos: Pos, row: &Row) -> Option<Row> {
    row.applied().filter(|op| matches!(op, Op::Set | Op::Delete))?;
    let previous = run.index.row(run.index.last_write(row.field, pos)?);
    (previous.writer != row.writer && previous.op() != Some(Op::Delete)).then_some(previous)
}

pub fn draw(canvas: &mut Canvas, area: Rect, run: &Run) {
    if area.is_empty() {
        return;
    }
    let (scene, state, mut inside) = (canvas.scene, canvas.state, Border::inside(area));
    let columns = usize::from(inside.width);
    let title = state.filter.as_ref().map_or("History".into(), |filter| format!("History: {}", filter.query.trim()));
    let remark = state.filter.as_ref().map(|filter| match filter.percent(scene.len()) {
        Some(percent) => format!("filtering, {percent}%"),
        None => format!(
            "{} of {} hidden",
            grouped(scene.len() as usize - filter.entries.len()),
            grouped(scene.len() as usize)
        ),
    });
    let style = Border::style_for(state.focus == Pane::History);
    Border { title: &title, remark: &remark.unwrap_or_default(), style }.draw(canvas.buffer, area);
    let only_field = state.filter.as_ref().and_then(|filter| match &filter.filter.fields[..] {
        [name] => run.index.fields.find(name.as_bytes()),
        _ => None,
    });
    if let Some(line) =
        only_field.filter(|_| inside.height > 3).and_then(|field| sparkline::line(run, field, scene.cursor, columns))
    {
        line.draw(canvas.buffer, inside, 0);
        (inside.y, inside.height) = (inside.y + 1, inside.height - 1);
    }
    let (entries, earlier) = window(canvas, inside.height.into());
    if entries.is_empty() {
        let why = if scene.len() == 0 {
            "No writes yet. They will be shown as they come."
        } else {
            "No entry passes the filter."
        };
        return draw_lines(&paragraph(why, columns, DIM), canvas.buffer, inside);
    }
    let rows: Vec<Row> = entries.iter().map(|&pos| run.index.row(pos)).collect();
    let widest = |text: &dyn Fn(&Row) -> String| rows.iter().map(|row| width(&text(row))).max().unwrap_or(0);
    let seq_columns = widest(&|row| row.seq.to_string());
    let writer_columns = widest(&|row| describe::writer(run, row)).min(columns / 5 + 1);
    let field_columns =
        if only_field.is_some() { 0 } else { widest(&|row| describe::field(run, row)).min(columns / 4) };
    let has_divider = earlier < entries.len() && entries.len() < inside.height.into();
    if has_divider {
        let side = columns.saturating_sub(7) / 2;
        Line::new(columns).fill("┄", side, DIM).text(" later ", DIM).fill("┄", columns, DIM).draw(
            canvas.buffer,
            inside,
            earlier,
        );
    }
    let mut reader = run.reader();
    for (nth, (&pos, row)) in entries.iter().zip(&rows).enumerate() {
        let (is_current, is_later) = (pos + 1 == scene.cursor, pos >= scene.cursor);
        let level = run.audit.worst_at(pos).map(|finding| finding.level);
        let is_erased = run.audit.erased_by(pos).is_some_and(|by| by < scene.cursor);
        let is_match = state.search.as_ref().is_some_and(|search| search.contains(pos));
        let pointer = if is_current {
            "▶"
        } else if scene.mark == Some(pos + 1) {
            "◆"
        } else {
            " "
        };
        let mut line = Line::new(columns)
            .text(pointer, BOLD)
            .text(level.map_or(" ", theme::mark), level.map_or(PLAIN, theme::level));
        line = line.right(row.seq.to_string(), seq_columns + 1, if is_match { MATCH } else { DIM }).gap(1);
        line = line.cell(describe::writer(run, row), writer_columns, theme::writer(row.writer)).gap(1);
        if field_columns > 0 && row.field != crate::run::NO_FIELD {
            line = line.cell(describe::field(run, row), field_columns, PLAIN).gap(1);
        }
        let action = canvas.memory.actions.entry((pos, columns));
        let action = action
            .or_insert_with(|| describe::action(&mut crate::run::Values::new(&run.index, &mut *reader), pos, columns));
        let loud = describe::remark_at(run, pos, scene.cursor);
        let loud = loud.map(|text| {
            (text, if is_erased || level == Some(Level::Error) { REMOVED } else { level.map_or(DIM, |_| BOLD) })
        });
        let over = || overwritten(run, pos, row).map(|old| format!("over {}", describe::writer(run, &old)));
        let quiet = || over().filter(|text| width(text) + width(action).min(16) < line.room());
        let (remark, remark_style) = loud.or_else(|| quiet().map(|text| (text, DIM))).unwrap_or_default();
        // Where it would crowd out the value, the remark gives up its seq.
        let is_tight = width(action).min(14) + width(&remark) >= line.room();
        let remark = if is_tight && remark.contains('#') {
            remark.split([' ', ',']).next().unwrap_or_default()
        } else {
            &remark
        };
        let spare = line.room().saturating_sub(width(action)).max(line.room() * 3 / 5);
        let remark_columns = if remark.is_empty() { 0 } else { (width(remark) + 1).min(spare) };
        let action_style = match row.applied() {
            _ if is_erased => ERASED,
            _ if is_match => MATCH,
            None if row.outcome == Outcome::Accepted && row.field != crate::run::NO_FIELD => DIM,
            _ => PLAIN,
        };
        let action_columns = line.room() - remark_columns;
        line = line.cell(action, action_columns, action_style).gap(1).text(remark, remark_style);
        let line = if is_current {
            line.styled(BOLD)
        } else if is_later {
            line.styled(DIM)
        } else {
            line
        };
        let at = nth + usize::from(has_divider && is_later);
        line.draw(canvas.buffer, inside, at);
        canvas.memory.targets.push((Rect { y: inside.y + at as u16, height: 1, ..inside }, Target::Entry(pos)));
    }
}
