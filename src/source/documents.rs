//! Splits text into the values printed in it, whether each takes a line, part of one or many.

use super::jsonl::keys::Key;
use super::printed::log_of;
use crate::value::literal::{self, Build, Call, Error};
use crate::value::{MAX_DEPTH, Value};

/// How many brackets of one line are tried as the start of a value.
pub(super) const ATTEMPTS: usize = 8;

#[derive(Clone, Debug, PartialEq)]
pub struct Document<'a> {
    /// What stands before the value on its line, such as a logger's prefix.
    pub prefix: &'a str,
    pub value: Value,
    /// Its place in the array that it was taken out of.
    pub nth: Option<usize>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct Piece<'a> {
    /// The line it starts on, from 1.
    pub line: u64,
    pub text: &'a str,
    pub content: Content<'a>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Content<'a> {
    Document(Document<'a>),
    /// Other output.
    Text,
    /// It starts like an object and cannot be read, for this reason.
    Damaged(String),
    /// The input ends inside it.
    Unfinished,
}

/// The pieces of a text, in order. An array of objects gives each object as a document.
pub fn pieces(text: &str, build: Build) -> impl Iterator<Item = Piece<'_>> {
    Pieces::new(text, build)
}

/// The same with very large values thinned out, which is enough to judge a format in little memory.
pub fn abridged_pieces(text: &str) -> impl Iterator<Item = Piece<'_>> {
    Pieces { room: 100_000, ..Pieces::new(text, Call::plain) }
}

struct Pieces<'a> {
    rest: &'a str,
    line: u64,
    /// How many documents the array that is open has given.
    in_array: Option<usize>,
    build: Build,
    /// How many values of one document to keep.
    room: usize,
    /// How many more bytes may be parsed. Brackets that never close would have the same text read over and over.
    effort: usize,
}

impl<'a> Pieces<'a> {
    fn new(text: &'a str, build: Build) -> Self {
        let effort = text.len().saturating_mul(ATTEMPTS + 1).saturating_add(1 << 20);
        Pieces { rest: text, line: 1, in_array: None, build, room: usize::MAX, effort }
    }

    fn advance(&mut self, length: usize) -> &'a str {
        let (taken, rest) = self.rest.split_at(length);
        self.line += memchr::memchr_iter(b'\n', taken.as_bytes()).count() as u64;
        self.rest = rest;
        taken
    }

    /// Skips white space and an enclosing array's punctuation. Returns the indent of what follows.
    fn skip_separators(&mut self) -> usize {
        loop {
            let next = self.rest.trim_start_matches(|c: char| c.is_whitespace() || c == ',');
            let gap = self.advance(self.rest.len() - next.len());
            let opens =
                self.in_array.is_none() && next.strip_prefix('[').is_some_and(|rest| starts_record(rest.trim_start()));
            if !(opens || self.in_array.is_some() && next.starts_with(']')) {
                return gap.rsplit('\n').next().map_or(0, str::len);
            }
            self.in_array = opens.then_some(0);
            self.advance(1);
        }
    }

    fn line_length(&self) -> usize {
        self.rest.find(['\n', '\r']).unwrap_or(self.rest.len())
    }

    /// A damaged value reaches to the next line that starts a value and is indented no further.
    fn damaged_length(&self, indent: usize) -> usize {
        let mut length = self.line_length();
        for line in self.rest[length..].split_inclusive('\n') {
            let content = line.trim_start();
            if !content.is_empty() && line.len() - content.len() <= indent && !content.starts_with('}') {
                break;
            }
            length += line.len();
        }
        length
    }

    /// A line such as `seq=1 writer='ana'`. Other output has that form too, so it must have a writer or a log.
    fn printed_model(&self) -> Option<(usize, Value)> {
        self.rest.trim_start_matches(|c: char| c.is_alphanumeric() || c == '_').strip_prefix('=')?;
        let length = self.line_length();
        let model = literal::parse_keywords(&self.rest[..length], self.build)?;
        (model.keys().any(|name| Key::Writer.is_plainly(name)) || log_of(&model).is_some())
            .then(|| (length, model.into()))
    }

    fn read(&mut self, indent: usize) -> (usize, Content<'a>) {
        let rest = self.rest;
        if let Some((length, value)) = self.printed_model() {
            return (length, Content::Document(Document { prefix: "", value, nth: None }));
        }
        let brackets =
            rest.match_indices(['{', '[', '(', '\n', '\r']).take_while(|(_, found)| !found.trim().is_empty());
        for (bracket, found) in brackets.take(ATTEMPTS) {
            let is_name = |c: char| found == "(" && (c.is_alphanumeric() || "_.".contains(c));
            let (prefix, candidate) = rest.split_at(rest[..bracket].trim_end_matches(is_name).len());
            let (parsed, length) = literal::attempt(candidate, self.build, self.room);
            self.effort = self.effort.saturating_sub(length);
            match parsed {
                _ if self.effort == 0 => {
                    return (rest.len(), Content::Damaged("from here on, too many brackets never close".into()));
                }
                Ok(value) => {
                    let after = candidate[length..].trim_start_matches([' ', '\t', '\r']);
                    if after.is_empty() || after.starts_with('\n') || value.as_object().is_some_and(|o| !o.is_empty()) {
                        let nth = self.in_array;
                        self.in_array = nth.map(|nth| nth + 1);
                        return (prefix.len() + length, Content::Document(Document { prefix, value, nth }));
                    }
                }
                Err(Error::Unfinished) if rest[bracket..].trim() != "(" => return (rest.len(), Content::Unfinished),
                Err(error) if starts_record(candidate) && (prefix.is_empty() || found == "{") => {
                    return (self.damaged_length(indent), Content::Damaged(reason(error)));
                }
                Err(_) => {}
            }
        }
        (self.line_length(), Content::Text)
    }
}

impl<'a> Iterator for Pieces<'a> {
    type Item = Piece<'a>;

    fn next(&mut self) -> Option<Piece<'a>> {
        let indent = self.skip_separators();
        if self.rest.is_empty() {
            return None;
        }
        let line = self.line;
        let (length, content) = self.read(indent);
        Some(Piece { line, text: self.advance(length).trim_end(), content })
    }
}

/// Whether text opens an object with a quoted key or, as JavaScript prints it, a seq or a writer; or a printed object
/// with a keyword.
pub(super) fn starts_record(text: &str) -> bool {
    let is_name = |c: char| c.is_alphanumeric() || c == '_';
    match text.strip_prefix('{') {
        Some(inside) => {
            let inside = inside.trim_start();
            let (name, after) = inside.split_at(inside.len() - inside.trim_start_matches(is_name).len());
            inside.starts_with(['"', '\''])
                || after.starts_with(": ") && [Key::Seq, Key::Writer].iter().any(|key| key.is_plainly(name))
        }
        None => {
            let arguments = text.trim_start_matches(is_name).strip_prefix('(');
            text.starts_with(char::is_uppercase)
                && arguments.is_some_and(|a| a.trim_start_matches(is_name).starts_with('='))
        }
    }
}

pub(super) fn reason(error: Error) -> String {
    match error {
        Error::TooDeep => format!("it is nested deeper than the limit of {MAX_DEPTH}"),
        Error::Unfinished => "it is cut short".into(),
        Error::Unexpected => "its syntax is broken".into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn outline(text: &str) -> Vec<String> {
        let describe = |piece: Piece| match piece.content {
            Content::Document(found) => format!("{} {}{}", piece.line, found.prefix, found.value),
            Content::Text => format!("{} text", piece.line),
            Content::Damaged(_) => format!("{} damaged", piece.line),
            Content::Unfinished => format!("{} unfinished", piece.line),
        };
        pieces(text, Call::plain).map(describe).collect()
    }

    #[test]
    fn values_are_found_among_other_output() {
        let text = "Starting (now)\n[1] INFO {'a': 1}\n('m', {'b':\n  2})\nP(x=1)\n{\"c\": ";
        assert_eq!(
            outline(text),
            ["1 text", r#"2 [1] INFO {"a":1}"#, r#"3 ["m",{"b":2}]"#, r#"5 {"x":1}"#, "6 unfinished"]
        );
    }

    #[test]
    fn a_damaged_element_costs_only_itself() {
        let text = "[\n  {\n    \"a\": 1\n  },\n  {\n    \"a\": oops,\n    \"v\": {\"z\": 1}\n  },\n  {\"a\": 3}\n]\n";
        assert_eq!(outline(text), [r#"2 {"a":1}"#, "5 damaged", r#"9 {"a":3}"#]);
    }
}
