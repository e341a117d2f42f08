//! Text for people: made inert, measured in terminal columns, and cut or wrapped to fit.

use std::borrow::Cow;
use std::fmt::Write;

use unicode_segmentation::UnicodeSegmentation;
use unicode_width::UnicodeWidthStr;

/// Controls, and the invisible characters that reorder or hide the text around them.
pub fn acts_on_terminal(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{ad}' | '\u{61c}' | '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{feff}')
        || matches!(c, '\u{2028}'..='\u{202e}' | '\u{2060}'..='\u{206f}' | '\u{fff9}'..='\u{fffb}')
}

/// Spells out every character that would act on a terminal.
pub fn inert(text: &str) -> Cow<'_, str> {
    if is_plain_ascii(text) || !text.contains(acts_on_terminal) {
        return text.into();
    }
    let mut out = String::with_capacity(text.len() + 8);
    for c in text.chars() {
        match c {
            '\n' | '\r' | '\t' => out.extend(c.escape_default()),
            _ if acts_on_terminal(c) => drop(write!(out, "\\u{:04x}", c as u32)),
            _ => out.push(c),
        }
    }
    out.into()
}

fn is_plain_ascii(text: &str) -> bool {
    text.bytes().fold(true, |plain, byte| plain & (b' '..=b'~').contains(&byte))
}

pub fn width(text: &str) -> usize {
    if text.is_ascii() { text.len() } else { text.graphemes(true).map(UnicodeWidthStr::width).sum() }
}

/// The longest start of `text` that fits in `columns`.
pub fn fitting(text: &str, columns: usize) -> &str {
    if let Some(start) = text.get(..text.len().min(columns + 1)).filter(|start| start.is_ascii()) {
        return &start[..start.len().min(columns)];
    }
    let mut used = 0;
    let overflow = text.grapheme_indices(true).find(|(_, grapheme)| {
        used += grapheme.width();
        used > columns
    });
    overflow.map_or(text, |(at, _)| &text[..at])
}

/// Cuts `text` to `columns`, ending in an ellipsis if anything is left out.
pub fn clip(text: &str, columns: usize) -> Cow<'_, str> {
    match fitting(text, columns) {
        whole if whole.len() == text.len() || columns == 0 => whole.into(),
        _ => format!("{}…", fitting(text, columns - 1)).into(),
    }
}

/// Fills `text` with spaces up to `columns`.
pub fn pad(text: &str, columns: usize) -> String {
    let mut padded = text.to_owned();
    padded.extend(std::iter::repeat_n(' ', columns.saturating_sub(width(text))));
    padded
}

/// Breaks inert text into lines of at most `columns`, at spaces where there are any.
pub fn wrap(text: &str, columns: usize) -> impl Iterator<Item = &str> {
    let mut rest = Some(text);
    std::iter::from_fn(move || {
        let text = rest?;
        let fits = fitting(text, columns).len().max(text.graphemes(true).next().map_or(0, str::len));
        let end = match text[..fits].rfind(' ') {
            Some(space) if space > 0 && fits < text.len() && !text[fits..].starts_with(' ') => space,
            _ => fits,
        };
        rest = Some(text[end..].strip_prefix(' ').unwrap_or(&text[end..])).filter(|rest| !rest.is_empty());
        Some(&text[..end])
    })
}

/// `1234567` as `1,234,567`.
pub fn grouped(number: usize) -> String {
    let digits = number.to_string();
    let groups: Vec<_> = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// `1 write`, `2 writes`, `2 entries`.
pub fn counted(count: usize, noun: &str) -> String {
    match (count, noun.strip_suffix("ry")) {
        (1, _) => format!("1 {noun}"),
        (_, Some(stem)) => format!("{} {stem}ries", grouped(count)),
        (_, None) => format!("{} {noun}s", grouped(count)),
    }
}

/// `a`, `a and b`, `a, b and c`.
pub fn listed(parts: &[String]) -> String {
    match parts {
        [most @ .., last] if !most.is_empty() => format!("{} and {last}", most.join(", ")),
        _ => parts.concat(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn escapes_and_overrides_become_text() {
        assert_eq!(inert("a\x1b[31m\n\u{202e}\u{9b}é海"), r"a\u001b[31m\n\u202e\u009bé海");
    }

    #[test]
    fn cuts_count_columns_not_characters() {
        assert_eq!(clip("潮汐可预测", 6), "潮汐…");
        assert_eq!(clip("sen\u{303}al", 5), "sen\u{303}al");
        assert_eq!(pad("潮", 4), "潮  ");
        assert_eq!(wrap("one two 潮汐可预测", 7).collect::<Vec<_>>(), ["one two", "潮汐可", "预测"]);
    }

    #[test]
    fn counts_read_as_english() {
        assert_eq!(
            [counted(1, "entry"), counted(1234, "entry"), counted(0, "key")],
            ["1 entry", "1,234 entries", "0 keys"]
        );
    }
}
