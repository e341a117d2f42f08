//! The timeline: a lane for each writer, and the scrubber.

use ratatui::layout::Rect;

use super::Canvas;
use super::sparkline::BARS;
use crate::describe;
use crate::record::{Act, Level};
use crate::run::index::STRETCH;
use crate::run::{NOBODY, Pos, Run, WriterId};
use crate::screen::line::Line;
use crate::screen::theme::{self, BOLD, DIM, PLAIN};

/// Up to this many entries are placed one by one. Longer runs are drawn from their counts by stretch.
const EXACT: Pos = 1 << 16;

/// Where entries fall along the timeline.
pub struct Track {
    x: u16,
    label: usize,
    cells: usize,
    len: Pos,
}

impl Track {
    pub fn new(area: Rect, run: &Run) -> Track {
        let digits = run.index.last_seq().max(1).ilog10() as usize + 1;
        let label = (2 * digits + 7).max(if area.width >= 72 { 14 } else { 0 }).min(area.width.into());
        Track {
            x: area.x + label as u16,
            label,
            cells: usize::from(area.width).saturating_sub(label + 1).max(1),
            len: run.index.len(),
        }
    }

    /// The start has the first cell, and the last entry the last.
    fn cell(&self, cursor: Pos) -> usize {
        ((u64::from(cursor.min(self.len)) * (self.cells as u64 - 1)).div_ceil(u64::from(self.len.max(1)))) as usize
    }

    pub fn cursor_at(&self, x: u16) -> Pos {
        let (cell, steps) = (u64::from(x.saturating_sub(self.x)), (self.cells as u64 - 1).max(1));
        // With fewer entries than cells, the nearest one; with more, the cell's last.
        let rounding = if u64::from(self.len) < steps { steps / 2 } else { 0 };
        ((cell * u64::from(self.len) + rounding) / steps).min(self.len.into()) as Pos
    }
}

#[derive(Clone, Copy, Default)]
struct Cell {
    entries: u32,
    has_write: bool,
    worst: Option<Level>,
}

#[derive(Default)]
pub struct Lanes {
    /// The run's length, findings, cells and rows that they were made for.
    made_for: (Pos, usize, usize, usize),
    /// `None` for the lane that the quiet writers share.
    lanes: Vec<(Option<WriterId>, Vec<Cell>)>,
    sharing: usize,
    worst: Vec<Option<Level>>,
}

pub fn lanes_wanted(run: &Run) -> u16 {
    run.index.active_writers().take(16).count() as u16
}

impl Lanes {
    fn is_current(&self, wanted: (Pos, usize, usize, usize)) -> bool {
        let (made, (len, findings, cells, rows)) = (self.made_for, wanted);
        // On a long run, growth by a small part of a cell changes nothing that can be seen.
        let is_near =
            len > EXACT && len.abs_diff(made.0) < len / cells as Pos / 8 && (findings == made.1 || findings > 1000);
        (made.2, made.3) == (cells, rows) && (made == wanted || is_near)
    }

    fn make(run: &Run, track: &Track, rows: usize) -> Lanes {
        let index = &run.index;
        let mut writers: Vec<WriterId> = index.active_writers().collect();
        let own = if writers.len() <= rows { writers.len() } else { rows.saturating_sub(1) };
        let sharing = writers.len() - own;
        writers.sort_by_cached_key(|&writer| {
            std::cmp::Reverse(index.activity(writer).iter().map(|stretch| stretch.1).sum::<u32>())
        });
        writers[..own].sort_unstable();
        let mut lane_of = vec![own; index.writers.id_limit() as usize];
        writers[..own].iter().enumerate().for_each(|(lane, &writer)| lane_of[writer as usize] = lane);
        let names = writers[..own].iter().map(|&writer| Some(writer)).chain((sharing > 0).then_some(None));
        let mut lanes: Vec<_> = names.map(|name| (name, vec![Cell::default(); track.cells])).collect();
        let mut note = |writer: WriterId, cell: usize, entries: u32, is_write: bool, level: Option<Level>| {
            let cell = &mut lanes[lane_of[writer as usize]].1[cell];
            *cell = Cell {
                entries: cell.entries + entries,
                has_write: cell.has_write || is_write,
                worst: cell.worst.max(level),
            };
        };
        if index.len() <= EXACT {
            for (pos, row) in (0..index.len()).map(|pos| (pos, index.row(pos))) {
                note(row.writer, track.cell(pos + 1), 1, matches!(row.act, Act::Write(_)), None);
            }
            run.audit.findings().iter().for_each(|found| {
                note(index.writer(found.pos), track.cell(found.pos + 1), 0, false, Some(found.level))
            });
        } else {
            let cells: Vec<usize> =
                (0..=index.len() / STRETCH).map(|stretch| track.cell(stretch * STRETCH + STRETCH / 2)).collect();
            for &writer in &writers {
                index
                    .activity(writer)
                    .iter()
                    .for_each(|&(stretch, count)| note(writer, cells[stretch as usize], count, true, None));
                run.audit
                    .marks(writer)
                    .iter()
                    .for_each(|&(pos, level)| note(writer, track.cell(pos + 1), 0, false, Some(level)));
            }
        }
        let worst = (0..track.cells).map(|cell| lanes.iter().filter_map(|lane| lane.1[cell].worst).max()).collect();
        Lanes { made_for: (index.len(), run.audit.findings().len(), track.cells, rows), lanes, sharing, worst }
    }
}

pub fn draw(canvas: &mut Canvas, area: Rect, run: &Run) {
    if area.is_empty() {
        return;
    }
    let (scene, track, rows) = (canvas.scene, Track::new(area, run), usize::from(area.height) - 1);
    if !canvas.memory.lanes.is_current((run.index.len(), run.audit.findings().len(), track.cells, rows)) {
        canvas.memory.lanes = Lanes::make(run, &track, rows);
    }
    let (made, here) = (&canvas.memory.lanes, track.cell(scene.cursor));
    let busiest = made.lanes.iter().flat_map(|lane| &lane.1).map(|cell| cell.entries).max().unwrap_or(0);
    for (row, (writer, cells)) in made.lanes.iter().take(rows).enumerate() {
        let name = writer
            .map_or_else(|| format!("{} others", made.sharing), |writer| describe::name(run.index.writers.get(writer)));
        let colour = theme::writer(writer.unwrap_or(NOBODY));
        let mut line = Line::new(area.width.into()).gap(1).cell(name, track.label.saturating_sub(2), colour).gap(1);
        for (nth, cell) in cells.iter().enumerate() {
            let (glyph, style) = match (cell.worst, cell.entries) {
                (Some(level), _) => (theme::mark(level), theme::level(level)),
                (_, 0) => (if nth == here { "│" } else { " " }, DIM),
                (_, entries) if busiest > 3 => (BARS[(u64::from(entries) * 6 / u64::from(busiest)) as usize], colour),
                _ => (if cell.has_write { "•" } else { "◦" }, colour),
            };
            line = line.text(glyph, if nth > here { style.patch(DIM) } else { style });
        }
        line.draw(canvas.buffer, area, row);
    }
    let seq = scene.entry().map_or(0, |(_, row)| row.seq);
    let mut line = Line::new(area.width.into()).cell(format!("#{seq} of {}", run.index.last_seq()), track.label, BOLD);
    for nth in 0..track.cells {
        let (glyph, style) = match made.worst[nth].filter(|_| rows == 0) {
            _ if nth == here => ("●", BOLD),
            _ if scene.mark.is_some_and(|mark| track.cell(mark) == nth) => ("◆", BOLD),
            Some(level) => (theme::mark(level), theme::level(level)),
            None if nth < here => ("━", PLAIN),
            None => ("─", DIM),
        };
        line = line.text(glyph, style);
    }
    line.draw(canvas.buffer, area, rows);
}
