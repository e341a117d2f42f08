//! Turns lines into the items of a batch.

use std::borrow::Cow;
use std::ops::Range;

use foldhash::fast::RandomState;
use indexmap::IndexMap;

use super::dialect::Dialect;
use super::encode::SourceLine;
use super::keys::Key;
use super::locate::{Located, Locator, restart_in};
use super::meaning::Line;
use super::members::{self, Flaw, Members};
use super::scan::{self, Token};
use crate::record::{Act, Batch, Damage, Head, Item, Outline, Place, Shape, SourceFinding, SourceNote, Span};
use crate::source::documents::reason;
use crate::value::literal::Error;

#[inline(always)]
pub fn place(bytes: &[u8], offset: u64) -> Place {
    Place { offset, len: bytes.len() as u32, check: scan::quick_hash(bytes) as u16 }
}

/// Some lines of a log, and how to take them.
pub struct Lines<'a> {
    pub text: &'a [u8],
    /// Where the first line to read starts in `text`.
    pub from: usize,
    /// The offset of `text` in the store.
    pub offset: u64,
    /// The first line's start has been read already.
    pub mid_line: bool,
    /// No more will be added to a last line that has no newline.
    pub is_final: bool,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Decoded {
    /// How far into the text everything has been read.
    pub end: usize,
    pub newlines: u64,
    pub records: u64,
    /// The text ends inside what looks like a record.
    pub unfinished: bool,
}

#[derive(Default)]
pub struct Decoder {
    locator: Locator,
}

/// Where one call of the decoder puts its items.
struct Out<'a> {
    items: &'a mut Vec<Item>,
    names: &'a mut Vec<u8>,

    line: u64,
    records: u64,
}

impl Decoder {
    pub fn decode(&mut self, lines: &Lines, dialect: &Dialect, batch: &mut Batch) -> Decoded {
        let text = lines.text;
        batch.items.clear();
        batch.names.clear();
        let mut out = Out { items: &mut batch.items, names: &mut batch.names, line: 1, records: 0 };
        let is_usual = dialect.pattern.is_none() && simdutf8::basic::from_utf8(&text[lines.from..]).is_ok();
        let (mut at, mut unfinished) = (lines.from, false);
        while at < text.len() {
            let mid_line = lines.mid_line && at == lines.from;
            if is_usual
                && !mid_line
                && let Some(start) = opening(text, at)
                && let Ok(end) = self.locator.members.split(text, start, dialect)
                && let newline = scan::skip_space(text, end)
                && text.get(newline) == Some(&b'\n')
            {
                out.object(&self.locator.members, text, place(&text[start..end], lines.offset + start as u64));
                at = newline + 1;
            } else if let Some(length) = memchr::memchr(b'\n', &text[at..]) {
                out.line(&mut self.locator, lines, at..at + length, mid_line, dialect);
                at += length + 1;
            } else {
                (at, unfinished) = out.last_line(&mut self.locator, lines, at, mid_line, dialect);
                break;
            }
            out.line += 1;
        }
        Decoded { end: at, newlines: out.line - 1, records: out.records, unfinished }
    }
}

/// Where the line at `at` opens an object, if that is its first bracket of any kind.
#[inline(always)]
fn opening(text: &[u8], at: usize) -> Option<usize> {
    if text[at] == b'{' {
        return Some(at);
    }
    memchr::memchr3(b'{', b'(', b'\n', &text[at..])
        .map(|length| at + length)
        .filter(|&start| text[start..].starts_with(b"{\""))
}

/// Whether nothing is left but what may follow a record: a comma, or a logger's colour reset.
fn is_spent(rest: &[u8]) -> bool {
    matches!(rest.trim_ascii(), b"" | b"," | b"\x1b[0m" | b"\x1b[m")
}

impl Out<'_> {
    #[cold]
    fn line(
        &mut self,
        locator: &mut Locator,
        lines: &Lines,
        span: Range<usize>,
        mut mid_line: bool,
        dialect: &Dialect,
    ) {
        let text = &lines.text[..span.end];
        let place_of = |span: Range<usize>| place(&text[span.clone()], lines.offset + span.start as u64);
        // Files that were joined together have byte order marks inside.
        let mut at = span.start + if text[span.start..].starts_with("\u{feff}".as_bytes()) { 3 } else { 0 };
        // A pattern would take lines that end in a bare carriage return for one long value.
        if dialect.pattern.is_some() && text[at..].trim_ascii_end().contains(&b'\r') {
            for part in text[at..].split(|&byte| byte == b'\r') {
                if !part.is_empty() {
                    self.line(locator, lines, at..at + part.len(), mid_line, dialect);
                }
                (at, mid_line) = (at + part.len() + 1, false);
            }
            return;
        }
        let (start, line) = (at, text[at..].utf8_chunks().next().map_or("", |chunk| chunk.valid()));
        let valid = &text[..start + line.len()];
        while !(mid_line && is_spent(&text[at..])) {
            let located = locator.locate(valid, at, || &line[at - start..], !mid_line, dialect);
            if valid.len() < text.len() && !(matches!(located, Located::Object { .. }) && dialect.pattern.is_none()) {
                return self.not_utf8(locator, lines, at..span.end, dialect);
            }
            match located {
                Located::Object { span, rewritten } => {
                    let json = if rewritten { &locator.rewritten } else { text };
                    let records = self.records;
                    self.object(&locator.members, json, place_of(span.clone()));
                    (at, mid_line) = (span.end, true);
                    if self.records == records && !text[at..].contains(&b'{') {
                        return;
                    }
                }
                Located::Damaged(error) => {
                    let restart = restart_in(text, at);
                    let error = if restart.is_some() { Error::Unfinished } else { error };
                    let ends_in_comma = text[at..]
                        .trim_ascii_end()
                        .strip_suffix(b"}")
                        .is_some_and(|inside| inside.trim_ascii_end().ends_with(b","));
                    let reason = if ends_in_comma && error == Error::Unexpected {
                        "it has a comma before its closing brace".into()
                    } else {
                        reason(error)
                    };
                    self.damage(place_of(at..restart.unwrap_or(span.end)), reason);
                    (at, mid_line) = (restart.unwrap_or(span.end), true);
                }
                Located::Nothing if mid_line && matches!(text[at..].trim_ascii(), [b',' | b'}' | b']' | b'"', ..]) => {
                    return self.damage(place_of(at..span.end), "it goes on after its record has ended".into());
                }
                Located::Nothing => {
                    return self.items.push(Item::Other { line: self.line, place: place_of(at..span.end) });
                }
            }
        }
    }

    /// Accounts for the rest of a line. Its writer may have died inside a character, and the next one carried on.
    fn not_utf8(&mut self, locator: &mut Locator, lines: &Lines, span: Range<usize>, dialect: &Dialect) {
        let text = &lines.text[..span.end];
        let restart = restart_in(text, span.start).filter(|&restart| str::from_utf8(&text[restart..]).is_ok());
        let bad = &text[span.start..restart.unwrap_or(span.end)];
        let place = place(bad, lines.offset + span.start as u64);
        match (locator.locate_in_line(String::from_utf8_lossy(bad).as_bytes(), dialect), restart) {
            (_, Some(restart)) => {
                self.damage(place, reason(Error::Unfinished));
                self.line(locator, lines, restart..span.end, true, dialect);
            }
            (Located::Nothing, _) => self.items.push(Item::Other { line: self.line, place }),
            _ => self.damage(place, "it is not UTF-8; save the log as UTF-8".into()),
        }
    }

    /// Reads what is certain of a line with no newline. Returns how far that is, and whether a record is unfinished.
    #[cold]
    fn last_line(
        &mut self,
        locator: &mut Locator,
        lines: &Lines,
        mut at: usize,
        mut mid_line: bool,
        dialect: &Dialect,
    ) -> (usize, bool) {
        let whole = lines.text.len();
        let valid = match str::from_utf8(&lines.text[at..]) {
            Err(error) if error.error_len().is_none() || !lines.is_final => at + error.valid_up_to(),
            Err(_) => at,
            Ok(_) => whole,
        };
        let (start, line) = (at, str::from_utf8(&lines.text[at..valid]).unwrap_or_default());
        loop {
            let located = locator.locate(&lines.text[..valid], at, || &line[at - start..], !mid_line, dialect);
            let end = match located {
                Located::Object { span, .. } if dialect.pattern.is_none() || mid_line => span.end,
                Located::Damaged(Error::Unfinished) => return (at, true),
                Located::Nothing if lines.text[at..].trim_ascii() == b"{" => return (at, true),
                _ if lines.is_final && at < whole => whole,
                located => return (at, !matches!(located, Located::Nothing)),
            };
            self.line(locator, lines, at..end, mid_line, dialect);
            (at, mid_line) = (end, true);
            if at >= valid {
                return (at, false);
            }
        }
    }

    fn damage(&mut self, place: Place, reason: String) {
        self.items.push(Item::Damaged(Damage { line: self.line, place, reason }));
    }

    #[inline(always)]
    fn object(&mut self, members: &Members, json: &[u8], place: Place) {
        // Both branches are the same code. The compiler strips the first of all that the condition rules out.
        let is_record =
            if members.is_usual() { self.record(members, json, place) } else { self.any_record(members, json, place) };
        match is_record {
            Ok(is_record) => self.records += u64::from(is_record),
            Err(flaw) => self.damage(place, flaw),
        }
    }

    #[inline(never)]
    fn any_record(&mut self, members: &Members, json: &[u8], place: Place) -> Result<bool, Flaw> {
        self.record(members, json, place)
    }

    #[inline(always)]
    fn record(&mut self, members: &Members, json: &[u8], place: Place) -> Result<bool, Flaw> {
        let line = members.line(json)?;
        let (act, op_is_given) = match line {
            Line::Entry(act, is_given) => (act, is_given),
            Line::Updates(op, is_given) => (Act::Write(op), is_given),
            _ => return self.aside(line, members, json, place),
        };
        let has_field = matches!(line, Line::Entry(Act::Write(_) | Act::Read, _));
        let outline = |key| match members.get(key) {
            Some(&Token { outline: Outline { shape, count, lead }, .. }) => (shape, count, lead),
            None => (Shape::Unset, 0, 0),
        };
        let (seq, base) = (members.count(json, Key::Seq)?, members.count(json, Key::Base)?);
        let (version, superstep) = (members.count(json, Key::Version)?, members.superstep(json));
        let (run, writer) = (members.name(json, Key::Run)?, members.name(json, Key::Writer)?);
        let (field, outcome) = (members.name(json, Key::Field)?.filter(|_| has_field), members.outcome(json)?);
        let has_overlaps = members.has(Key::Overlaps) && !overlaps(members, json)?.is_empty();
        let has_finding = members.has(Key::SourceFinding) && source_finding(members, json)?.is_some();
        let (run, writer, field) = (self.span(json, run), self.span(json, writer), self.span(json, field));
        let (value, result) = (outline(Key::Value), outline(Key::Result));
        // From plain numbers, and only once it has a place, since copying a fresh struct stalls the processor.
        let head = move || {
            let [value, result] = [value, result].map(|(shape, count, lead)| Outline { shape, count, lead });
            Head {
                place,
                seq,
                base,
                version,
                superstep,
                run,
                writer,
                field,
                value,
                result,
                act,
                op_is_given,
                outcome,
                has_overlaps,
                has_finding,
            }
        };
        match members.get(Key::Updates).filter(|_| matches!(line, Line::Updates(..))) {
            Some(updates) => self.updates(head(), json, updates),
            None => self.items.extend(std::iter::once_with(|| Item::Entry(head()))),
        }
        Ok(true)
    }

    fn updates(&mut self, mut head: Head, json: &[u8], updates: &Token) {
        let mut fields: IndexMap<Cow<str>, Outline, RandomState> = IndexMap::default();
        members::each_member(json, updates, |name, member| _ = fields.insert(name, member.outline));
        if fields.is_empty() {
            self.items.push(Item::Entry(Head { act: Act::Nothing, ..head }));
        }
        for (name, value) in fields {
            let field = self.keep(&name);
            self.items.push(Item::Entry(Head { field, value, result: Outline::default(), ..head }));
            head.has_finding = false;
        }
    }

    #[cold]
    fn aside(&mut self, line: Line, members: &Members, json: &[u8], place: Place) -> Result<bool, Flaw> {
        let run = members.text(json, Key::Run).map_or(Span::ABSENT, |run| self.keep(&run));
        let original = members.value(json, Key::SourceLine).and_then(|line| serde_json::from_value(line).ok());
        let item = match (line, original) {
            (Line::Declaration(fields), _) => Item::Declare { run, place, fields },
            (Line::SourceNote, _) => {
                let text = members.text(json, Key::SourceNote).unwrap_or_default().into();
                Item::Note {
                    run,
                    note: SourceNote { text, uncertain: members.value(json, Key::Uncertain) == Some(true.into()) },
                }
            }
            (_, Some(SourceLine { line, damaged, unfinished, .. })) => {
                Item::Passed { line, place, damaged, unfinished }
            }
            _ => Item::Other { line: self.line, place },
        };
        let is_record = matches!(item, Item::Declare { .. } | Item::Note { .. });
        self.items.push(item);
        Ok(is_record)
    }

    /// Copies a name into the batch, where the indexing thread finds it beside the others.
    #[inline(always)]
    fn span(&mut self, json: &[u8], token: Option<&Token>) -> Span {
        let Some(token) = token else { return Span::ABSENT };
        let length = (token.end - token.start).wrapping_sub(2);
        match json[token.start as usize + 1..].first_chunk::<16>() {
            // A copy of fixed length is much quicker than one of the right length.
            Some(ahead) if token.is_plain && token.is(Shape::Text) && length <= 16 => {
                let start = self.names.len() as u32;
                self.names.extend_from_slice(ahead);
                self.names.truncate((start + length) as usize);
                Span { start, end: start + length }
            }
            _ => self.keep_token(json, token),
        }
    }

    #[inline(never)]
    fn keep_token(&mut self, json: &[u8], token: &Token) -> Span {
        self.keep(&members::text(json, token))
    }

    fn keep(&mut self, name: &str) -> Span {
        let start = self.names.len() as u32;
        self.names.extend_from_slice(name.as_bytes());
        Span { start, end: start + name.len() as u32 }
    }
}

pub fn overlaps(members: &Members, json: &[u8]) -> Result<Vec<u64>, Flaw> {
    let Some(given) = members.value(json, Key::Overlaps) else { return Ok(Vec::new()) };
    let seqs = given.as_array().map_or(std::slice::from_ref(&given), Vec::as_slice).iter();
    let seqs: Option<_> = seqs.map(|seq| seq.as_u64().or_else(|| seq.as_str()?.parse().ok())).collect();
    seqs.ok_or_else(|| "its overlaps are not a list of seqs".into())
}

pub fn source_finding(members: &Members, json: &[u8]) -> Result<Option<SourceFinding>, Flaw> {
    let finding = members.value(json, Key::SourceFinding).map(serde_json::from_value).transpose();
    finding.map_err(|error| format!("its source_finding is malformed ({error})"))
}
