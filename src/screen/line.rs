//! Builds one line of the screen. All text passes through here, and is made inert and cut to fit.

use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::widgets::{Block, BorderType, Widget};

use super::theme::{BOLD, DIM, PLAIN};
use crate::text::{clip, inert, width, wrap};

#[derive(Clone, Debug, Default)]
pub struct Line {
    pieces: Vec<(String, Style)>,
    /// Columns left.
    room: usize,
}

impl Line {
    pub fn new(columns: usize) -> Line {
        Line { pieces: Vec::new(), room: columns }
    }

    pub fn room(&self) -> usize {
        self.room
    }

    pub fn text(mut self, text: impl AsRef<str>, style: Style) -> Line {
        let text = clip(&inert(&clip(text.as_ref(), self.room + 1)), self.room).into_owned();
        self.room -= width(&text).min(self.room);
        self.pieces.push((text, style));
        self
    }

    pub fn gap(self, columns: usize) -> Line {
        self.fill(" ", columns, PLAIN)
    }

    pub fn fill(self, glyph: &str, columns: usize, style: Style) -> Line {
        let columns = columns.min(self.room);
        self.text(glyph.repeat(columns), style)
    }

    /// Text in exactly so many columns.
    pub fn cell(self, text: impl AsRef<str>, columns: usize, style: Style) -> Line {
        let text = clip(&inert(text.as_ref()), columns).into_owned();
        let spare = columns.saturating_sub(width(&text));
        self.text(text, style).gap(spare)
    }

    /// Text at the right of so many columns.
    pub fn right(self, text: impl AsRef<str>, columns: usize, style: Style) -> Line {
        self.gap(columns.saturating_sub(width(text.as_ref()))).text(text, style)
    }

    /// Lays a style over the whole line, to its end.
    pub fn styled(self, style: Style) -> Line {
        let mut line = self.gap(usize::MAX);
        line.pieces.iter_mut().for_each(|piece| piece.1 = piece.1.patch(style));
        line
    }

    /// Reverses the line in one colour, since reversed colours would make a patchwork.
    pub fn selected(self) -> Line {
        let mut line = self.styled(super::theme::SELECTED);
        for (_, style) in &mut line.pieces {
            (style.fg, style.bg) = (None, None);
            *style = style.remove_modifier(ratatui::style::Modifier::DIM);
        }
        line
    }

    pub fn plain_text(&self) -> String {
        self.pieces.iter().map(|piece| piece.0.as_str()).collect()
    }

    pub fn draw(&self, buffer: &mut Buffer, area: Rect, row: usize) {
        let area = area.intersection(buffer.area);
        if row >= usize::from(area.height) {
            return;
        }
        let mut x = area.x;
        for (text, style) in &self.pieces {
            x = buffer.set_stringn(x, area.y + row as u16, text, usize::from(area.right().saturating_sub(x)), *style).0;
        }
    }
}

pub fn paragraph(text: &str, columns: usize, style: Style) -> Vec<Line> {
    wrap(&inert(text), columns).map(|part| Line::new(columns).text(part, style)).collect()
}

pub fn draw_lines<'a>(lines: impl IntoIterator<Item = &'a Line>, buffer: &mut Buffer, area: Rect) {
    lines.into_iter().enumerate().for_each(|(row, line)| line.draw(buffer, area, row));
}

/// A pane's border. Its title stands top left, and a remark bottom right.
pub struct Border<'a> {
    pub title: &'a str,
    pub remark: &'a str,
    pub style: Style,
}

impl Border<'_> {
    pub fn style_for(is_focused: bool) -> Style {
        if is_focused { BOLD } else { DIM }
    }

    /// What a border leaves of an area. A very small one gets only a title.
    pub fn inside(area: Rect) -> Rect {
        if Border::is_boxed(area) {
            Block::bordered().inner(area)
        } else {
            Rect { y: area.y + area.height.min(1), height: area.height.saturating_sub(1), ..area }
        }
    }

    fn is_boxed(area: Rect) -> bool {
        area.height >= 4 && area.width >= 12
    }

    pub fn draw(&self, buffer: &mut Buffer, area: Rect) {
        let edge = Rect { x: area.x + 1, width: area.width.saturating_sub(2), ..area };
        if Border::is_boxed(area) {
            Block::bordered().border_type(BorderType::Rounded).border_style(self.style).render(area, buffer);
        } else {
            Line::new(area.width.into()).fill("─", usize::MAX, self.style).draw(buffer, area, 0);
        }
        let title_style = self.style.remove_modifier(ratatui::style::Modifier::DIM);
        Line::new(edge.width.into()).text(format!(" {} ", self.title), title_style).draw(buffer, edge, 0);
        if Border::is_boxed(area) && !self.remark.is_empty() {
            let columns = (width(self.remark) + 2).min(edge.width.into());
            let corner = Rect { x: edge.right() - columns as u16, ..edge };
            Line::new(columns).text(format!(" {} ", self.remark), title_style).draw(
                buffer,
                corner,
                usize::from(area.height) - 1,
            );
        }
    }
}
