//! Reads records back from the files that they were indexed in.

use std::fs::File;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use foldhash::HashMap;
use parking_lot::RwLock;
use regex::bytes::Regex;

use super::decode::{overlaps, place, source_finding};
use super::dialect::Dialect;
use super::keys::Key;
use super::locate::{Located, Locator};
use super::meaning::Line;
use super::members::{self, Members};
use super::scan::{Token, quick_hash};
use super::window::{Lookahead, Window};
use crate::record::{Act, Body, Gone, Op, Part, Place, Reader, Record, Shape, Store};
use crate::value::{Map, Value};

/// The files that a log has been through, laid end to end. There is more than one after a rotation.
#[derive(Clone, Default)]
pub struct Files(Arc<Shared>);

#[derive(Default)]
struct Shared {
    segments: RwLock<Vec<Segment>>,
    /// A record of the last file failed its checksum.
    was_altered: AtomicBool,
}

#[derive(Clone)]
pub struct Segment {
    pub origin: u64,
    /// `None` once its bytes are gone.
    pub file: Option<Arc<File>>,
    pub dialect: Arc<Dialect>,
}

impl Files {
    pub fn push(&self, segment: Segment) {
        self.0.segments.write().push(segment);
    }

    /// Says where the last file's bytes are now.
    pub fn move_last(&self, file: Option<Arc<File>>) {
        let mut segments = self.0.segments.write();
        if let Some(last) = segments.last().and_then(|segment| segment.file.clone()) {
            let is_in_it = |segment: &&mut Segment| segment.file.as_ref().is_some_and(|it| Arc::ptr_eq(it, &last));
            segments.iter_mut().rev().take_while(is_in_it).for_each(|segment| segment.file = file.clone());
        }
        self.0.was_altered.store(false, Ordering::Relaxed);
    }

    pub fn was_altered(&self) -> bool {
        self.0.was_altered.load(Ordering::Relaxed)
    }
}

impl Store for Files {
    fn reader(&self) -> Box<dyn Reader> {
        Box::new(LineReader { files: self.clone(), ..LineReader::default() })
    }
}

#[derive(Default)]
struct LineReader {
    files: Files,
    window: Window,
    dialect: Arc<Dialect>,
    locator: Locator,
    /// The record that is split now, and whether it was rewritten as JSON.
    current: Option<(Place, bool)>,
    /// The members of its `updates` or `state`, once asked for.
    inner: Inner,
    /// Where each field is in the long lines that have been split, by line and hashed name. A replay goes from line to
    /// line for one field, and splitting each again for every field would take quadratic time.
    in_long_lines: HashMap<(u64, u64), Place>,
    times_of_long_lines: HashMap<u64, Option<Value>>,
    next_escape: Lookahead,
    next_match: Lookahead,
}

const LONG_LINE: u32 = 2 << 10;

type Inner = HashMap<String, Token>;

impl LineReader {
    fn load(&mut self, wanted: Place) -> Result<&[u8], Gone> {
        let is_there = |window: &Window| window.get(wanted).is_some_and(|bytes| place(bytes, wanted.offset) == wanted);
        if !is_there(&self.window) {
            self.current = None;
            let segments = self.files.0.segments.read();
            let (count, nth) = (segments.len(), segments.partition_point(|segment| segment.origin <= wanted.offset));
            let segment = segments.get(nth.wrapping_sub(1)).ok_or(Gone)?;
            if !Arc::ptr_eq(&self.dialect, &segment.dialect) {
                (self.dialect, self.locator) = (segment.dialect.clone(), Locator::default());
            }
            self.window.fill(wanted, segment.file.as_ref().ok_or(Gone)?, segment.origin);
            if !is_there(&self.window) {
                self.files.0.was_altered.fetch_or(nth == count, Ordering::Relaxed);
                return Err(Gone);
            }
        }
        self.window.get(wanted).ok_or(Gone)
    }

    fn remember_members(&mut self, line: Place) {
        let Some(json) = self.window.get(line).filter(|_| self.current == Some((line, false))) else { return };
        let member = |(name, token): (&String, &Token)| {
            ((line.offset, quick_hash(name.as_bytes())), place(token.of(json), line.offset + u64::from(token.start)))
        };
        self.in_long_lines.extend(self.inner.iter().map(member));
    }

    /// Splits the record at a place, and returns the JSON that its members refer to.
    fn open(&mut self, place: Place) -> Result<(&Members, &[u8], &mut Inner), Gone> {
        if self.current.is_none_or(|current| current.0 != place) {
            self.load(place)?;
            self.inner.clear();
            let onward = self.window.onward(place).ok_or(Gone)?;
            self.current = match self.locator.locate_again(onward, place.len as usize, &self.dialect) {
                Located::Object { rewritten, .. } => Some((place, rewritten)),
                _ => None,
            };
        }
        let json =
            if self.current.ok_or(Gone)?.1 { &self.locator.rewritten } else { self.window.get(place).ok_or(Gone)? };
        Ok((&self.locator.members, json, &mut self.inner))
    }
}

impl Reader for LineReader {
    fn value(&mut self, place: Place, field: &str, part: Part, budget: usize) -> Result<Option<Value>, Gone> {
        if let Some(&member) = self.in_long_lines.get(&(place.offset, quick_hash(field.as_bytes()))) {
            let json = self.load(member)?;
            return Ok(Some(members::value(json, &Token { end: member.len, ..Token::default() }, budget)));
        }
        let (members, json, inner) = self.open(place)?;
        let holder = match members.line(json).map_err(|_| Gone)? {
            Line::Updates(..) => members.get(Key::Updates),
            Line::Entry(Act::State, _) => members.get(Key::State),
            line => {
                let key = if matches!(line, Line::Entry(Act::Message, _)) { Key::Message } else { Key::Value };
                let token = members.get(Key::Result).filter(|_| part == Part::Result).or(members.get(key));
                return Ok(token.map(|token| members::value(json, token, budget)));
            }
        };
        let is_new = inner.is_empty();
        if let Some(holder) = holder.filter(|_| is_new) {
            members::each_member(json, holder, |name, member| _ = inner.insert(name.into(), member));
        }
        let value = inner.get(field).map(|token| members::value(json, token, budget));
        if is_new && place.len > LONG_LINE {
            self.remember_members(place);
        }
        Ok(value)
    }

    fn record(&mut self, place: Place, field: Option<&str>) -> Result<Record, Gone> {
        let value = self.value(place, field.unwrap_or_default(), Part::Written, usize::MAX)?;
        let dialect = self.dialect.clone();
        let (members, json, _) = self.open(place)?;
        let text = |key| members.text(json, key).map(String::from);
        let count = |key| members.count(json, key).ok().flatten().map(|count| count.get());
        let line = members.line(json).map_err(|_| Gone)?;
        let (body, used): (Body, &[Key]) = match (line, field) {
            (Line::Updates(op, is_given), Some(field)) => {
                let result = value.clone().filter(|_| op == Op::Reduce);
                let used: &[Key] = if op == Op::Reduce { &[Key::Updates, Key::Result] } else { &[Key::Updates] };
                (Body::Write { field: field.into(), op: is_given.then_some(op), value, result }, used)
            }
            (Line::Entry(Act::Write(op), is_given), _) => {
                let (field, result) = (text(Key::Field).unwrap_or_default(), members.value(json, Key::Result));
                (
                    Body::Write { field, op: is_given.then_some(op), value, result },
                    &[Key::Field, Key::Value, Key::Result],
                )
            }
            (Line::Entry(Act::Read, _), _) => (Body::Read { field: text(Key::Field) }, &[Key::Field]),
            (Line::Entry(Act::Message, _), _) => (
                Body::Message { to: text(Key::To).unwrap_or_default(), message: value.unwrap_or_default() },
                &[Key::To, Key::Message],
            ),
            (Line::Entry(Act::Event, _), _) => {
                (Body::Event { name: text(Key::Event).unwrap_or_default(), detail: value }, &[Key::Event, Key::Value])
            }
            (Line::Entry(Act::State, _), Some(field)) if members.has(Key::Writer) => {
                (Body::State(value.map(|value| (field.to_owned(), value)).into_iter().collect()), &[Key::State])
            }
            (Line::Entry(Act::State, _), _) => match members.value(json, Key::State) {
                Some(Value::Object(board)) => (Body::State(board), &[Key::State]),
                _ => return Err(Gone),
            },
            _ => (Body::Nothing, &[Key::Updates]),
        };
        Ok(Record {
            seq: count(Key::Seq),
            run: text(Key::Run),
            writer: text(Key::Writer),
            body,
            base: count(Key::Base),
            version: count(Key::Version),
            outcome: members.outcome(json).unwrap_or_default(),
            superstep: members.value(json, Key::Superstep),
            overlaps: overlaps(members, json).unwrap_or_default(),
            ts: members.value(json, Key::Ts),
            note: text(Key::Note),
            source_finding: source_finding(members, json).unwrap_or_default(),
            extra: extra(members, json, used, &dialect),
        })
    }

    fn ts(&mut self, place: Place) -> Result<Option<Value>, Gone> {
        if let Some(ts) = self.times_of_long_lines.get(&place.offset) {
            return Ok(ts.clone());
        }
        let ts = self.open(place).map(|(members, json, _)| members.value(json, Key::Ts))?;
        self.times_of_long_lines.extend((place.len > LONG_LINE).then(|| (place.offset, ts.clone())));
        Ok(ts)
    }

    fn text(&mut self, place: Place) -> Result<String, Gone> {
        if let Ok((members, json, _)) = self.open(place)
            && let Some(original) = members.value(json, Key::SourceLine)
        {
            return Ok(original["text"].as_str().unwrap_or_default().into());
        }
        self.load(place).map(|bytes| String::from_utf8_lossy(bytes).trim_end().into())
    }

    fn copy_out(&mut self, place: Place, seq: u64, version: u64, out: &mut Vec<u8>) -> bool {
        self.open(place).is_ok_and(|(members, json, _)| super::encode::copy(members, json, seq, version, out).is_some())
    }

    fn may_match(&mut self, place: Place, pattern: &Regex) -> bool {
        if self.window.onward(place).is_none() && self.load(place).is_err() {
            return true;
        }
        let Some(onward) = self.window.onward(place).filter(|json| json.starts_with(b"{\"")) else { return true };
        self.next_escape.may_be_in(place, onward, |bytes| memchr::memchr(b'\\', bytes).map(|at| at..at + 1))
            || self.next_match.may_be_in(place, onward, |bytes| pattern.find(bytes).map(|found| found.range()))
    }
}

/// The members that the record has no place for. One whose name is a key of ours is renamed, so it stays inert.
fn extra(members: &Members, json: &[u8], used: &[Key], dialect: &Dialect) -> Map {
    use Key::{Event, Extra, Field, Fields, Message, SourceLine, SourceNote, State, To, Uncertain, Updates};
    let of_some_lines =
        [Field, Key::Value, Key::Result, Updates, Fields, To, Message, State, Event, SourceNote, Uncertain, SourceLine];
    let is_left = |key: Key| {
        key == Extra
            || Key::JUDGING.contains(&key)
            || key == Key::Reader && !members.has(key)
            || of_some_lines.contains(&key) && !used.contains(&key)
    };
    let mut extra = Map::new();
    if members.has_own_keys() || of_some_lines.iter().any(|&key| members.has(key) && is_left(key)) {
        members::each_member(json, &Token::default(), |name, member| {
            let key = dialect.key(&name);
            if is_left(key) && !(member.is(Shape::Null) && of_some_lines.contains(&key)) {
                // A line of several writes is exported as one for each.
                let is_split = used.iter().any(|key| matches!(key, Updates | State));
                let is_taken = key == Extra && Key::named(&name).is_some_and(|ours| !Key::JUDGING.contains(&ours))
                    || is_split && matches!(key, Field | Key::Value | Key::Result | Updates);
                extra.insert(
                    if is_taken { format!("their_{name}") } else { name.into() },
                    members::value(json, &member, usize::MAX),
                );
            }
        });
    }
    extra
}
