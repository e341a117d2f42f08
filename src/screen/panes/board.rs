//! The board: each field's value, its writer and its seq, with lists and objects unfolded as far as there is room.

use std::rc::Rc;

use ratatui::layout::Rect;

use super::{Canvas, Target, scrolled};
use crate::describe;
use crate::record::Shape;
use crate::run::query::{Label, Peek};
use crate::run::{FieldId, Pos, Row, Run, Values};
use crate::screen::layout::Pane;
use crate::screen::line::{Border, Line, draw_lines, paragraph};
use crate::screen::scene::place_of;
use crate::screen::state::{Alternative, Motion};
use crate::screen::theme::{self, ADDED, BOLD, DIM, PLAIN};
use crate::text::{grouped, width};
use crate::value::{fingerprint, show};

/// A field, how many writes it has had, and how many of its parts are wanted.
pub type PeekKey = (FieldId, u32, usize);

/// The fields in the order shown: watched ones first.
pub fn order(run: &Run, cursor: Pos, watched: &[FieldId]) -> Vec<FieldId> {
    watched.iter().copied().chain(run.board_fields(cursor).filter(|field| !watched.contains(field))).collect()
}

/// One field on show.
struct Shown {
    field: FieldId,
    last: Option<(Pos, Row)>,
    /// `None` if the value can no longer be read.
    peek: Option<Rc<Peek>>,
}

/// Which fields fit in `rows`, and how many parts of each.
fn window(canvas: &mut Canvas, run: &Run, fields: &[FieldId], rows: usize) -> Vec<(FieldId, usize)> {
    let (scene, state) = (canvas.scene, canvas.state);
    let size = |field: FieldId| run.index.held_at(field, scene.cursor).outline.count as usize;
    if fields.len() <= rows {
        let sizes: Vec<usize> = fields.iter().map(|&field| size(field)).collect();
        let (mut parts, mut spare) = (vec![0; fields.len()], rows - fields.len());
        // The selected field unfolds first. The others get rows only where they can show more than one part.
        let mut turns: Vec<usize> = (0..fields.len()).collect();
        turns.sort_by_key(|&nth| Some(fields[nth]) != scene.field);
        for round in [3, 8, usize::MAX] {
            for &nth in &turns {
                let more = (sizes[nth].min(round) - parts[nth].min(sizes[nth].min(round))).min(spare);
                if parts[nth] + more >= sizes[nth].min(2) {
                    (parts[nth], spare) = (parts[nth] + more, spare - more);
                }
            }
        }
        return fields.iter().copied().zip(parts).collect();
    }
    let pinned = state.playback.watched_fields(run).len().min(rows / 2);
    let (pinned, rest, rows) = (&fields[..pinned], &fields[pinned..], rows - pinned);
    // While following, the board stays still instead of chasing each write.
    let chases = state.focus == Pane::Board || state.playback.motion != Motion::Following;
    let selected = rest.iter().position(|&field| chases && Some(field) == scene.field);
    let top = &mut canvas.memory.board_top;
    *top = scrolled(*top, selected.unwrap_or(*top), rows, rest.len());
    pinned.iter().chain(&rest[*top..][..rows]).map(|&field| (field, 0)).collect()
}

fn look(values: &mut Values, field: FieldId, cursor: Pos, parts: usize) -> Option<Rc<Peek>> {
    values.peek(field, cursor, parts).ok().map(Rc::new)
}

fn last_write(run: &Run, field: FieldId, cursor: Pos) -> Option<(Pos, Row)> {
    run.index.last_write(field, cursor).map(|pos| (pos, run.index.row(pos)))
}

fn look_at(canvas: &mut Canvas, run: &Run, window: &[(FieldId, usize)]) -> Vec<Shown> {
    let (cursor, peeks) = (canvas.scene.cursor, &mut canvas.memory.peeks);
    run.read(|values| {
        let show = |&(field, parts): &(FieldId, usize)| {
            let key = (field, run.index.write_count(field, cursor), parts);
            let peek = peeks.entry(key).or_insert_with(|| look(values, field, cursor, parts)).clone();
            Shown { field, last: last_write(run, field, cursor), peek }
        };
        window.iter().map(show).collect()
    })
}

pub fn draw(canvas: &mut Canvas, area: Rect, run: &Run) {
    if area.is_empty() {
        return;
    }
    let (scene, state, inside) = (canvas.scene, canvas.state, Border::inside(area));
    let watched = state.playback.watched_fields(run);
    let fields = order(run, scene.cursor, &watched);
    let window = window(canvas, run, &fields, inside.height.into());
    let shown = look_at(canvas, run, &window);
    let title = format!(
        "{} at {}",
        if run.uncertainty().is_some() { "Uncertain board" } else { "Board" },
        place_of(run, scene.cursor)
    );
    let remark = if shown.len() < fields.len() {
        format!("{} of {} fields", shown.len(), grouped(fields.len()))
    } else {
        String::new()
    };
    Border { title: &title, remark: &remark, style: Border::style_for(state.focus == Pane::Board) }
        .draw(canvas.buffer, area);
    if fields.is_empty() {
        return draw_lines(&paragraph("The board is empty.", inside.width.into(), DIM), canvas.buffer, inside);
    }
    let table = Table::new(run, scene.cursor, &shown, inside.width.into());
    let mut row = 0;
    for field in &shown {
        let finding = field.last.and_then(|(pos, _)| run.audit.worst_at(pos));
        let (mark, style) = match finding {
            Some(finding) => (theme::mark(finding.level), theme::level(finding.level)),
            None if table.is_stray(field) => ("?", theme::REMOVED),
            None if watched.contains(&field.field) => ("★", PLAIN),
            None => (" ", PLAIN),
        };
        for (nth, line) in table.lines(field, mark, style).into_iter().enumerate() {
            let is_selected = nth == 0 && state.focus == Pane::Board && Some(field.field) == scene.field;
            if is_selected { line.selected() } else { line }.draw(canvas.buffer, inside, row);
            canvas
                .memory
                .targets
                .push((Rect { y: inside.y + row as u16, height: 1, ..inside }, Target::Field(field.field)));
            row += 1;
        }
    }
}

/// The board under another rule, with the fields that differ from the real one marked.
pub fn draw_alternative(canvas: &mut Canvas, area: Rect, real: &Run, alternative: &Alternative) {
    if area.is_empty() {
        return;
    }
    let (inside, title) = (Border::inside(area), format!("What if {}", alternative.rule()));
    let Some(run) = alternative.run.get() else {
        Border { title: &title, remark: "", style: BOLD }.draw(canvas.buffer, area);
        return draw_lines(
            &paragraph(&alternative.run.remark().unwrap_or_default(), inside.width.into(), DIM),
            canvas.buffer,
            inside,
        );
    };
    let cursor = canvas.scene.cursor.min(run.index.len());
    let known = |field: &FieldId| run.index.fields.has(*field);
    let mut fields: indexmap::IndexSet<FieldId> =
        order(real, cursor, &canvas.state.playback.watched_fields(real)).into_iter().filter(known).collect();
    fields.extend(run.board_fields(cursor));
    let window = window(canvas, run, &Vec::from_iter(fields), inside.height.into());
    let shown: Vec<Shown> = run.read(|values| {
        window
            .iter()
            .map(|&(field, parts)| Shown {
                field,
                last: last_write(run, field, cursor),
                peek: look(values, field, cursor, parts),
            })
            .collect()
    });
    let summary = |run: &Run, field| {
        let whole = run.read(|values| look(values, field, cursor, 0)).filter(|peek| peek.is_whole);
        whole
            .map(|peek| peek.value.as_ref().map(fingerprint))
            .ok_or((run.index.write_count(field, cursor), run.index.held_at(field, cursor).anchor))
    };
    let differ: Vec<bool> = shown.iter().map(|shown| summary(run, shown.field) != summary(real, shown.field)).collect();
    let remark =
        format!("{} at {}", if differ.contains(&true) { "≠ differs" } else { "the same" }, place_of(run, cursor));
    Border { title: &title, remark: &remark, style: BOLD }.draw(canvas.buffer, area);
    let table = Table::new(run, cursor, &shown, inside.width.into());
    let lines = shown.iter().zip(differ).flat_map(|(field, differs)| {
        table.lines(field, if differs { "≠" } else { " " }, if differs { ADDED.patch(BOLD) } else { PLAIN })
    });
    draw_lines(&lines.collect::<Vec<_>>(), canvas.buffer, inside);
}

/// The widths of the columns.
struct Table<'a> {
    run: &'a Run,
    cursor: Pos,
    columns: usize,
    name: usize,
    writer: usize,
    stamp: usize,
    shows_versions: bool,
}

impl<'a> Table<'a> {
    fn new(run: &'a Run, cursor: Pos, shown: &[Shown], columns: usize) -> Self {
        let mut table = Table { run, cursor, columns, name: 0, writer: 0, stamp: 0, shows_versions: columns >= 42 };
        for Shown { field, last, peek } in shown {
            table.name = table.name.max(width(&describe::name(run.index.fields.get(*field))));
            let authors =
                peek.iter().flat_map(|peek| &peek.parts).filter_map(|part| part.author).map(|pos| run.index.row(pos));
            for row in authors.chain(last.map(|last| last.1)) {
                table.writer = table.writer.max(width(&describe::writer(run, &row)));
                table.stamp = table.stamp.max(table.stamp(&row).len());
            }
        }
        (table.name, table.writer) = (table.name.min(columns / 3), table.writer.min(columns / 5 + 1));
        table
    }

    fn stamp(&self, row: &Row) -> String {
        let has_version = self.shows_versions && row.takes_version() && row.version != row.seq;
        if has_version { format!("v{} #{}", row.version, row.seq) } else { format!("#{}", row.seq) }
    }

    fn is_stray(&self, shown: &Shown) -> bool {
        self.run.excludes(shown.field, self.cursor)
    }

    fn value_columns(&self, line: &Line) -> usize {
        line.room().saturating_sub(self.writer + self.stamp + 2)
    }

    fn signed(&self, line: Line, row: Option<Row>) -> Line {
        let Some(row) = row else { return line };
        line.gap(1).cell(describe::writer(self.run, &row), self.writer, theme::writer(row.writer)).right(
            self.stamp(&row),
            self.stamp + 1,
            DIM,
        )
    }

    fn lines(&self, shown: &Shown, mark: &str, mark_style: ratatui::style::Style) -> Vec<Line> {
        let held = self.run.index.held_at(shown.field, self.cursor).outline;
        let is_fresh = shown.last.is_some_and(|(pos, _)| pos + 1 == self.cursor);
        let emphasis = if is_fresh { BOLD } else { PLAIN };
        let name = describe::name(self.run.index.fields.get(shown.field));
        let line = Line::new(self.columns).text(mark, mark_style).gap(1);
        let line = line.cell(name, self.name, if self.is_stray(shown) { theme::REMOVED } else { emphasis }).gap(1);
        let (columns, size) = (self.value_columns(&line), describe::size(held.shape, held.count));
        let parts = shown.peek.as_ref().map_or(&[][..], |peek| &peek.parts);
        let (text, style) = match (shown.peek.as_ref().map(|peek| &peek.value), size) {
            (None, _) => (show::GONE.into(), DIM),
            (_, Some(size)) if !parts.is_empty() => (size, DIM),
            (Some(Some(value)), size) => {
                let brief = show::brief(value, columns);
                let size = size.filter(|_| brief.ends_with('…') && held.shape == Shape::List);
                (
                    size.map_or(brief.clone(), |size| format!("{size} {brief}")),
                    if mark == " " { emphasis } else { emphasis.patch(mark_style) },
                )
            }
            (_, Some(size)) => (size, emphasis),
            _ if held.shape == Shape::Text => ("long text; v opens it".into(), DIM),
            _ => ("·".into(), DIM),
        };
        let first = self.signed(line.cell(text, columns, style), shown.last.map(|last| last.1));
        let part_lines = parts.iter().enumerate().map(|(nth, part)| {
            let has_earlier = nth == 0 && parts.len() < held.count as usize;
            let line = Line::new(self.columns).text(if has_earlier { "  … " } else { "    " }, DIM);
            let columns = self.value_columns(&line);
            let value = show::brief(&part.value, columns);
            let text = if matches!(part.label, Label::Key(_)) {
                format!("{} {value}", describe::label(&part.label))
            } else {
                value
            };
            let style = if part.author.is_some_and(|pos| pos + 1 == self.cursor) { BOLD } else { PLAIN };
            self.signed(line.cell(text, columns, style), part.author.map(|pos| self.run.index.row(pos)))
        });
        std::iter::once(first).chain(part_lines).collect()
    }
}
