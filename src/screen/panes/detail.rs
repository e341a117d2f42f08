//! Explains the entry under the cursor: its findings, else what it changed. With a mark, what has changed since that.

use ratatui::layout::Rect;
use ratatui::style::Style;

use super::history::overwritten;
use super::{Canvas, race};
use crate::describe;
use crate::record::{Act, Body, Kind, Level, Op, Outcome, Record};
use crate::run::audit::Finding;
use crate::run::{Pos, Row, Run, Values};
use crate::screen::layout::Pane;
use crate::screen::line::{Border, Line, draw_lines, paragraph};
use crate::screen::scene::place_of;
use crate::screen::theme::{self, ADDED, BOLD, DIM, PLAIN, REMOVED};
use crate::text::{counted, listed};
use crate::value::diff::{Change, diff};
use crate::value::show;

/// The rest is in the diff view and the value view.
const MOST_CHANGES: usize = 50;
/// The longest entry that is read whole for a frame.
const LONGEST_RECORD: u32 = 256 << 10;

struct Detail {
    title: String,
    style: Option<Style>,
    /// The entry's base, version and time.
    facts: String,
    lines: Vec<Line>,
}

pub fn draw(canvas: &mut Canvas, area: Rect, run: &Run) {
    if area.is_empty() {
        return;
    }
    let (scene, state, inside) = (canvas.scene, canvas.state, Border::inside(area));
    let inside = Rect { x: inside.x + 1, width: inside.width.saturating_sub(2), ..inside };
    let columns = usize::from(inside.width);
    let mut detail = match (scene.mark.filter(|&mark| mark != scene.cursor), state.explained(run, scene.cursor)) {
        (Some(mark), _) => since_mark(canvas, run, mark, columns),
        (_, Some((pos, row))) => run.read(|values| entry(run, values, pos, &row, columns, !state.is_lesson)),
        _ => before_start(run, columns),
    };
    if let Some(alternative) = &state.alternative {
        detail.lines.splice(0..0, paragraph(alternative.rule().caveat(run), columns, BOLD));
    }
    canvas.memory.detail_overflow = detail.lines.len().saturating_sub(inside.height.into());
    let scroll = state.detail_scroll.min(canvas.memory.detail_overflow);
    let more =
        (scroll < canvas.memory.detail_overflow).then(|| format!("↓ {} more", canvas.memory.detail_overflow - scroll));
    let remark: Vec<String> = Some(detail.facts).filter(|facts| !facts.is_empty()).into_iter().chain(more).collect();
    let style = detail.style.unwrap_or(Border::style_for(state.focus == Pane::Detail));
    Border { title: &detail.title, remark: &remark.join("  "), style }.draw(canvas.buffer, area);
    draw_lines(&detail.lines[scroll..], canvas.buffer, inside);
}

fn before_start(run: &Run, columns: usize) -> Detail {
    let text = if run.index.is_empty() {
        "Nothing has been written yet."
    } else {
        "Nothing has happened yet. → steps forward, and Space plays."
    };
    let mut lines = paragraph(text, columns, PLAIN);
    lines.extend(run.notes.iter().flat_map(|note| paragraph(&note.text, columns, DIM)));
    Detail { title: "The start".into(), style: None, facts: String::new(), lines }
}

pub fn change_line(change: &Change, line: Line) -> Line {
    let text = describe::change(change, line.room());
    line.text(text, if change.removed { REMOVED } else { ADDED })
}

fn since_mark(canvas: &Canvas, run: &Run, mark: Pos, columns: usize) -> Detail {
    let derived = &canvas.memory.since_mark;
    let (cursor, diffs) = derived.get().map_or((canvas.scene.cursor, &[][..]), |(cursor, diffs)| (*cursor, &diffs[..]));
    let changes = diffs.iter().flat_map(|diff| diff.changes.iter().map(move |change| (diff, change)));
    let mut lines: Vec<Line> = changes
        .take(MOST_CHANGES)
        .map(|(diff, change)| {
            change_line(
                change,
                Line::new(columns).cell(describe::name(&diff.field), (columns / 4).min(20), BOLD).gap(1),
            )
        })
        .collect();
    if lines.is_empty() {
        lines = paragraph(&derived.remark().unwrap_or("No difference.".into()), columns, DIM);
    }
    let title = format!("From the mark at {} to {}", place_of(run, mark), place_of(run, cursor));
    Detail { title, style: None, facts: format!("{} changed", counted(diffs.len(), "field")), lines }
}

pub fn finding_text(run: &Run, finding: &Finding) -> String {
    let told = run.explain(finding, &mut *run.reader());
    format!(
        "{} ({}): {} Cure: {}",
        describe::heading(run, finding, None),
        finding.level.name(),
        told.message,
        told.cure
    )
}

fn entry(run: &Run, values: &mut Values, pos: Pos, row: &Row, columns: usize, shows_note: bool) -> Detail {
    let record = (row.place.len <= LONGEST_RECORD).then(|| values.record(pos).ok()).flatten().unwrap_or_default();
    let mut findings: Vec<&Finding> = run.audit.findings_in(pos..pos + 1).iter().collect();
    findings.sort_by_key(|finding| std::cmp::Reverse(finding.level));
    let changes = changes(values, pos, row);
    // The lanes show whole values, so only a change within one needs a diff as well.
    let (mut lines, mut is_drawn) = (Vec::new(), false);
    for finding in &findings {
        let told = run.explain(finding, values.reader);
        lines.extend(paragraph(&told.message, columns, PLAIN));
        let lanes = race::lanes(run, finding, columns);
        is_drawn |= lanes.is_some() && (row.applied().is_none() || is_whole_value(&changes));
        lines.extend(lanes.into_iter().flatten());
        if matches!(finding.kind, Kind::LostWrite | Kind::Dropped | Kind::UntrackedChange)
            && !std::mem::replace(&mut is_drawn, true)
        {
            lines.extend(effect(values, pos, row, &record, &changes, columns));
        }
        lines.extend(
            paragraph(&format!("Cure: {}", told.cure), columns, DIM).into_iter().filter(|_| !told.cure.is_empty()),
        );
    }
    if !is_drawn {
        lines.extend(effect(values, pos, row, &record, &changes, columns));
    }
    lines.extend(record.note.iter().filter(|_| shows_note).flat_map(|note| paragraph(note, columns, PLAIN)));
    let extra = record.extra.iter().take(MOST_CHANGES);
    lines.extend(
        extra.map(|(key, value)| Line::new(columns).text(format!("{key}: {}", show::brief(value, columns)), DIM)),
    );
    let (title, style) = match findings.first() {
        Some(worst) => {
            let style = if worst.level == Level::Error { REMOVED } else { BOLD };
            (format!("{} {}", theme::mark(worst.level), describe::heading(run, worst, None)), Some(style))
        }
        None => {
            let over =
                overwritten(run, pos, row).map(|old| format!(", over {} at #{}", describe::writer(run, &old), old.seq));
            (
                format!("#{} {} {}{}", row.seq, describe::writer(run, row), deed(run, row), over.unwrap_or_default()),
                None,
            )
        }
    };
    Detail { title, style, facts: facts(row, &record), lines }
}

fn deed(run: &Run, row: &Row) -> String {
    let verb = match row.act {
        Act::Write(_) if row.outcome == Outcome::Pending => "has not yet committed a write to",
        Act::Write(Op::Append) => "appended to",
        Act::Write(Op::Add) => "added to",
        Act::Write(Op::Merge) => "merged into",
        Act::Write(Op::Delete) => "deleted",
        Act::Write(_) => "wrote",
        Act::Read => "read",
        Act::Message => "sent a message",
        Act::Event => "",
        Act::State | Act::Nothing => "changed nothing",
    };
    format!("{verb} {}", describe::field(run, row)).trim_end().into()
}

fn facts(row: &Row, record: &Record) -> String {
    let facts = [
        row.base.map(|base| format!("base {base}")),
        row.takes_version().then(|| format!("version {}", row.version)),
        record.superstep.as_ref().map(|step| format!("superstep {}", show::brief(step, 20))),
        (!record.overlaps.is_empty()).then(|| {
            format!(
                "beside {}",
                listed(&record.overlaps.iter().take(3).map(|seq| format!("#{seq}")).collect::<Vec<_>>())
            )
        }),
        record.ts.as_ref().map(describe::time),
    ];
    facts.into_iter().flatten().collect::<Vec<_>>().join("  ")
}

/// What an accepted write changed, if that can be read at once.
fn changes(values: &mut Values, pos: Pos, row: &Row) -> Option<Vec<Change>> {
    row.applied()?;
    let count = values.index.write_count(row.field, pos);
    let mut after = |count| values.is_at_hand(row.field, count).then(|| values.after_writes(row.field, count).ok())?;
    Some(diff(after(count)?.as_ref(), after(count + 1)?.as_ref()))
}

fn is_whole_value(changes: &Option<Vec<Change>>) -> bool {
    changes.iter().flatten().all(|change| change.path.is_empty())
}

/// What the entry did. A write through a reducer shows what was written beside what resulted.
fn effect(
    values: &mut Values,
    pos: Pos,
    row: &Row,
    record: &Record,
    changes: &Option<Vec<Change>>,
    columns: usize,
) -> Vec<Line> {
    let count = values.index.write_count(row.field, pos);
    let labelled = |label: &str, text: String| Line::new(columns).text(label, DIM).text(text, PLAIN);
    let Some(op) = row.applied() else {
        return match record.body {
            Body::Read { field: Some(_) } if values.is_at_hand(row.field, count) => {
                vec![labelled("It held ", show::read(values.after_writes(row.field, count), columns))]
            }
            _ => paragraph(&describe::action(values, pos, 6 * columns), columns, PLAIN),
        };
    };
    let mut lines = Vec::new();
    if !matches!(op, Op::Set | Op::Delete) || changes.is_none() {
        let held = values.index.held(row.field, count).outline;
        let size = describe::size(held.shape, held.count).map(|size| format!("{size}: ")).unwrap_or_default();
        let result = match changes {
            Some(_) => show::read(values.after_writes(row.field, count + 1), columns),
            None => "Enter opens it, and d shows the diff".into(),
        };
        lines.push(labelled("Written: ", show::read(values.written(row, 8 * columns), columns)));
        lines.push(labelled("Result:  ", size + &result));
    }
    match changes.as_deref() {
        Some([]) => lines.push(Line::new(columns).text("The value is the same as before.", DIM)),
        Some(changes) if !matches!(op, Op::Append | Op::Add) => {
            lines.extend(changes.iter().take(MOST_CHANGES).map(|change| change_line(change, Line::new(columns))));
        }
        _ => {}
    }
    lines
}
