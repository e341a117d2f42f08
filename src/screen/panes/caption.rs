//! A lesson's caption: the note of the entry under the cursor, as a band across the screen.

use ratatui::layout::Rect;

use super::Canvas;
use crate::run::Run;
use crate::samples;
use crate::screen::line::Line;
use crate::screen::theme::{BOLD, SELECTED};
use crate::text::{inert, wrap};

/// The band keeps its height, so that the panes do not jump from step to step.
const LONGEST_NOTE: u16 = 140;

pub fn rows(screen: Rect) -> u16 {
    LONGEST_NOTE.div_ceil(screen.width.saturating_sub(4).max(1)) + if screen.height >= 32 { 2 } else { 0 }
}

pub fn draw(canvas: &mut Canvas, area: Rect, run: &Run, name: &str) {
    if area.is_empty() {
        return;
    }
    let text = match canvas.scene.entry() {
        Some((pos, _)) => run.read(|values| values.record(pos)).ok().and_then(|record| record.note),
        None => samples::named(name).map(|sample| format!("{}. Press → for each step.", sample.about)),
    };
    let text = inert(text.as_deref().unwrap_or_default()).into_owned();
    let parts: Vec<&str> = wrap(&text, usize::from(area.width.saturating_sub(4))).collect();
    let above = usize::from(area.height).saturating_sub(parts.len()) / 2;
    for row in 0..usize::from(area.height) {
        let part = row.checked_sub(above).and_then(|nth| parts.get(nth)).unwrap_or(&"");
        Line::new(area.width.into()).gap(2).text(part, BOLD).styled(SELECTED).draw(canvas.buffer, area, row);
    }
}
