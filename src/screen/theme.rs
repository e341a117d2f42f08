//! Styles and marks. They use the terminal's own palette and background, and colour is never the only signal.

use ratatui::buffer::Buffer;
use ratatui::style::{Color, Modifier, Style};

use crate::record::Level;
use crate::run::{NOBODY, WriterId};

pub const PLAIN: Style = Style::new();
pub const BOLD: Style = PLAIN.add_modifier(Modifier::BOLD);
pub const DIM: Style = PLAIN.add_modifier(Modifier::DIM);
pub const SELECTED: Style = PLAIN.add_modifier(Modifier::REVERSED);
pub const ERASED: Style = PLAIN.fg(Color::Red).add_modifier(Modifier::CROSSED_OUT);
pub const REMOVED: Style = BOLD.fg(Color::Red);
pub const ADDED: Style = PLAIN.fg(Color::Green);
pub const MATCH: Style = BOLD.add_modifier(Modifier::UNDERLINED);

/// Red and yellow are kept for findings.
pub fn writer(writer: WriterId) -> Style {
    const COLOURS: [Color; 6] =
        [Color::Cyan, Color::Magenta, Color::Green, Color::Blue, Color::LightMagenta, Color::LightBlue];
    if writer == NOBODY { DIM } else { PLAIN.fg(COLOURS[(writer as usize - 1) % COLOURS.len()]) }
}

/// Yellow text is unreadable on a light background, so yellow goes behind it.
pub fn level(level: Level) -> Style {
    if level == Level::Error { REMOVED } else { PLAIN.fg(Color::Black).bg(Color::Yellow) }
}

pub fn mark(level: Level) -> &'static str {
    ["!", "▲", "✗"][level as usize]
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Theme {
    pub ascii: bool,
    pub no_color: bool,
}

const ASCII: [(&str, &str); 19] = [
    ("╭╮╰╯┼", "+"),
    ("─┄╌", "-"),
    ("│", "|"),
    ("━", "="),
    ("✗", "X"),
    ("▲↑", "^"),
    ("↓", "v"),
    ("▶→▸", ">"),
    ("←", "<"),
    ("▾", "v"),
    ("●◆", "@"),
    ("•★", "*"),
    ("◦", "o"),
    ("·▁", "."),
    ("…", "~"),
    ("≠▇█", "#"),
    ("▂▃", ":"),
    ("▄", "+"),
    ("▅▆", "%"),
];

impl Theme {
    /// Brings a drawn frame down to what the terminal can show.
    pub(super) fn apply(self, buffer: &mut Buffer) {
        for cell in buffer.content.iter_mut().filter(|_| self.ascii || self.no_color) {
            if self.no_color {
                // crossterm would drop the colours itself, but with a reset that takes bold and reverse too.
                cell.modifier |= if cell.bg == Color::Reset { Modifier::empty() } else { Modifier::BOLD };
                (cell.fg, cell.bg) = (Color::Reset, Color::Reset);
            }
            let is_ours =
                |glyphs: &&(&str, &str)| self.ascii && !cell.symbol().is_ascii() && glyphs.0.contains(cell.symbol());
            if let Some((_, plain)) = ASCII.iter().find(is_ours) {
                cell.set_symbol(plain);
            }
        }
    }
}
