//! Finds the record in a line: bare, behind a logger's prefix, in Python's printed form, or through a pattern.

use std::cell::OnceCell;
use std::ops::Range;

use super::dialect::Dialect;
use super::keys::Key;
use super::members::Members;
use super::scan;
use crate::source::documents::{ATTEMPTS, starts_record};
use crate::value::literal::{self, Call, Error};
use crate::value::{Value, json};

pub enum Located {
    /// An object, now split. If it is `rewritten`, the members refer to the JSON made from it.
    Object {
        span: Range<usize>,
        rewritten: bool,
    },
    Damaged(Error),
    Nothing,
}

/// Splits objects in one dialect, keeping what it learns from one for the next.
#[derive(Default)]
pub struct Locator {
    pub members: Members,
    pub rewritten: Vec<u8>,
}

impl Locator {
    /// The record in a whole line, which is valid UTF-8.
    pub fn locate_in_line(&mut self, text: &[u8], dialect: &Dialect) -> Located {
        let line = OnceCell::new();
        self.locate(text, 0, || line.get_or_init(|| str::from_utf8(text).unwrap_or_default()), true, dialect)
    }

    /// The record that is the first `len` bytes of `onward`. With those after it in reach, its end is split as fast as
    /// the rest.
    pub fn locate_again(&mut self, onward: &[u8], len: usize, dialect: &Dialect) -> Located {
        if dialect.pattern.is_none() && onward.starts_with(b"{\"") && self.members.split(onward, 0, dialect) == Ok(len)
        {
            return Located::Object { span: 0..len, rewritten: false };
        }
        self.locate_in_line(&onward[..len], dialect)
    }

    /// The first object in `text[from..]`, which ends where its line does, and which `line` gives as text.
    /// A pattern is tried only if this `starts_line`.
    pub fn locate<'t>(
        &mut self,
        text: &[u8],
        from: usize,
        line: impl Fn() -> &'t str,
        starts_line: bool,
        dialect: &Dialect,
    ) -> Located {
        let pattern = dialect.pattern.as_ref().filter(|_| starts_line);
        if let Some(record) = pattern.and_then(|pattern| pattern.read(line())) {
            return self.rewrite(&Value::Object(record), from..text.len(), dialect);
        }
        let first = scan::skip_space(text, from);
        for bracket in memchr::memchr2_iter(b'{', b'(', &text[from..]).map(|at| from + at).take(ATTEMPTS) {
            let next = text.get(scan::skip_space(text, bracket + 1));
            let (start, error) = if text[bracket] == b'{' && next == Some(&b'"') {
                match self.members.split(text, bracket, dialect) {
                    Ok(end) => return Located::Object { span: bracket..end, rewritten: false },
                    Err(error) if bracket == first => return Located::Damaged(error),
                    Err(error) => (bracket, error),
                }
            } else {
                let is_name = |c: char| text[bracket] == b'(' && (c.is_alphanumeric() || c == '_');
                let start = line()[..bracket - from].trim_end_matches(is_name).len();
                if !starts_record(&line()[start..]) {
                    continue;
                }
                match literal::parse_leading(&line()[start..], Call::plain) {
                    Ok((value, length)) => return self.rewrite(&value, from + start..from + start + length, dialect),
                    Err(error) => (from + start, error),
                }
            };
            if opens_with_our_key(&text[bracket + 1..], dialect) || start == first && error == Error::TooDeep {
                return Located::Damaged(error);
            }
        }
        Located::Nothing
    }

    fn rewrite(&mut self, value: &Value, span: Range<usize>, dialect: &Dialect) -> Located {
        self.rewritten.clear();
        json::write(value, &mut self.rewritten);
        match value.is_object().then(|| self.members.split(&self.rewritten, 0, dialect)) {
            Some(Ok(_)) => Located::Object { span, rewritten: true },
            Some(Err(error)) => Located::Damaged(error),
            None => Located::Nothing,
        }
    }
}

/// Broken text that opens like this was meant as a record, and is not just some other program's output.
fn opens_with_our_key(inside: &[u8], dialect: &Dialect) -> bool {
    let inside = String::from_utf8_lossy(&inside[..inside.len().min(80)]);
    let name = inside.trim_start_matches([' ', '"', '\'']).split(['"', '\'', '=', ':']).next().unwrap_or_default();
    !matches!(dialect.key(name), Key::Extra | Key::Message | Key::Event | Key::Result | Key::Note)
}

/// Where a whole record starts inside a damaged line, as when a writer died and the next one carried on.
pub fn restart_in(text: &[u8], from: usize) -> Option<usize> {
    let (first_key, _) = scan::key(text, scan::skip_space(text, scan::skip_space(text, from) + 1)).ok()?;
    let opening = &text[scan::skip_space(text, from)..first_key.end as usize];
    let mut restarts = memchr::memmem::rfind_iter(&text[from + 1..], opening).map(|at| from + 1 + at).take(ATTEMPTS);
    restarts.find(|&at| {
        scan::value(text, at, 0).is_ok_and(|token| scan::skip_space(text, token.end as usize) == text.len())
    })
}
