//! An object's members under our keys, and what kind of line they make.

use std::borrow::Cow;

use foldhash::HashMap;
use nonmax::NonMaxU64;
use wide::u8x16;
use xxhash_rust::xxh3::xxh3_64;

use super::dialect::Dialect;
use super::keys::{Key, act_named, is_idle, is_loggers, is_removal, names_refusal, outcome_named};
use super::scan::{self, Token};
use crate::record::{Act, Declared, Head, Op, Outcome, Shape};
use crate::value::literal::{self, Error};
use crate::value::{Value, show};

/// Why a well-formed object is not a sound record.
pub type Flaw = String;

#[derive(Default)]
pub struct Members {
    tokens: [Token; Key::Extra as usize + 1],
    /// A bit for each key that is there and is not null.
    present: u32,
    /// Where the object opens.
    start: u32,
    /// Lines nearly always repeat the previous one's keys, which one comparison can then skip.
    expected: [Glue; 16],
    meanings: HashMap<Box<[u8]>, Key>,
}

/// The bytes between one value and the next, such as `, "writer": `.
#[derive(Clone, Copy)]
struct Glue {
    bytes: u8x16,
    /// A bit for each of `bytes` that counts. At first it has one that nothing can match.
    mask: u32,
    length: u8,
    key: Key,
}

impl Default for Glue {
    fn default() -> Self {
        Glue { bytes: u8x16::default(), mask: 1 << 16, length: 0, key: Key::Extra }
    }
}

#[derive(Debug)]
pub enum Line {
    /// With whether the op was given.
    Entry(Act, bool),
    Updates(Op, bool),
    Declaration(Vec<Declared>),
    SourceNote,
    Passed,
    NoRecord,
}

impl Members {
    /// Scans the object that opens at `start`, and returns its end.
    #[inline(never)]
    pub fn split(&mut self, bytes: &[u8], start: usize, dialect: &Dialect) -> Result<usize, Error> {
        let (mut at, mut present, mut nth) = (start + 1, 0, 0);
        let end = loop {
            let mut key = match (self.expected.get(nth), scan::ahead(bytes, at)) {
                (Some(glue), Some(next))
                    if glue.mask & !glue.bytes.simd_eq(u8x16::from_array(next)).to_bitmask() == 0 =>
                {
                    at = scan::skip_space(bytes, at + usize::from(glue.length));
                    glue.key
                }
                _ if bytes.get(at) == Some(&b'}') => break at + 1,
                _ => match self.learn(bytes, nth, at, dialect)? {
                    (Some(key), value_at) => {
                        at = value_at;
                        key
                    }
                    (None, end) => break end,
                },
            };
            if bytes.get(at) == Some(&b'n') && !matches!(key, Key::Value | Key::Result) {
                present |= u32::from(key == Key::Extra) << Key::Extra as u32;
                key = Key::Extra;
            } else {
                present |= 1 << key as u32;
            }
            at = scan::value_into(bytes, at, 1, &mut self.tokens[key as usize])?;
            nth += 1;
        };
        (self.present, self.start) = (present, start as u32);
        if !dialect.paths.is_empty() {
            self.take_paths(bytes, start, dialect);
        }
        if self.has(Key::Reader) {
            self.take_reader();
        }
        Ok(end)
    }

    #[inline(never)]
    fn take_paths(&mut self, bytes: &[u8], start: usize, dialect: &Dialect) {
        for (key, path) in &dialect.paths {
            let whole = Token { start: start as u32, ..Token::default() };
            let found = path.iter().try_fold(whole, |object, name| member(bytes, &object, name));
            found.into_iter().for_each(|token| self.put(*key, token));
        }
    }

    /// Whether this is a plain write with no key that needs a closer look.
    #[inline(always)]
    pub fn is_usual(&self) -> bool {
        use Key::{Base, Extra, Field, Note, Run, Seq, Ts, Version, Writer};
        let bits = |keys: &[Key]| keys.iter().fold(0, |bits, &key| bits | 1 << key as u32);
        self.present & !bits(&[Seq, Base, Version, Run, Ts, Note, Extra]) == bits(&[Writer, Field, Key::Value])
    }

    /// Beside a writer, `reader` is the user's own key.
    #[cold]
    fn take_reader(&mut self) {
        if self.has(Key::Writer) {
            self.present = self.present & !(1 << Key::Reader as u32) | 1 << Key::Extra as u32;
        } else {
            self.put(Key::Writer, self.tokens[Key::Reader as usize]);
        }
    }

    #[inline(always)]
    fn put(&mut self, key: Key, token: Token) {
        if !token.is(Shape::Null) || matches!(key, Key::Value | Key::Result) {
            self.tokens[key as usize] = token;
            self.present |= 1 << key as u32;
        }
    }

    /// The key of the member after `from` and where its value starts, or else the object's end.
    #[inline(never)]
    fn learn(
        &mut self,
        bytes: &[u8],
        nth: usize,
        from: usize,
        dialect: &Dialect,
    ) -> Result<(Option<Key>, usize), Error> {
        let member = match scan::next_member(bytes, from, nth == 0, b'}')? {
            Ok(member) => member,
            Err(end) => return Ok((None, end)),
        };
        let (name, value_at) = scan::key(bytes, member)?;
        let key = self.meanings.get(name.of(bytes)).copied().unwrap_or_else(|| {
            let key = dialect.key(&text(bytes, &name));
            if self.meanings.len() < 1000 {
                self.meanings.insert(name.of(bytes).into(), key);
            }
            key
        });
        let length = value_at - from;
        if let (Some(glue), Some(next), ..=16) = (self.expected.get_mut(nth), scan::ahead(bytes, from), length) {
            *glue = Glue { bytes: u8x16::from_array(next), mask: (1 << length) - 1, length: length as u8, key };
        }
        Ok((Some(key), value_at))
    }

    #[inline(always)]
    pub fn has(&self, key: Key) -> bool {
        self.present & 1 << key as u32 != 0
    }

    #[inline(always)]
    pub fn get(&self, key: Key) -> Option<&Token> {
        self.has(key).then(|| &self.tokens[key as usize])
    }

    pub fn value(&self, bytes: &[u8], key: Key) -> Option<Value> {
        self.get(key).map(|token| value(bytes, token, usize::MAX))
    }

    pub fn text<'a>(&self, bytes: &'a [u8], key: Key) -> Option<Cow<'a, str>> {
        self.get(key).map(|token| text(bytes, token))
    }

    #[cold]
    fn flaw(&self, bytes: &[u8], key: Key, wanted: &str) -> Flaw {
        let found = self.get(key).map(|token| show::brief(&value(bytes, token, 200), 40));
        format!("its {} is {}, not {wanted}", key.name(), found.unwrap_or_default())
    }

    /// A seq, a base or a version, which may be written as text or as `1.0`.
    #[inline(always)]
    pub fn count(&self, bytes: &[u8], key: Key) -> Result<Option<NonMaxU64>, Flaw> {
        let Some(token) = self.get(key) else { return Ok(None) };
        match count(bytes, token) {
            None if token.of(bytes) == b"\"\"" => Ok(None),
            None => Err(self.flaw(bytes, key, "a whole number from 0 to 2^62")),
            count => Ok(count),
        }
    }

    /// Any value may name a superstep. Other names than numbers are hashed, clear of the numbers.
    #[inline(always)]
    pub fn superstep(&self, bytes: &[u8]) -> Option<NonMaxU64> {
        let token = self.get(Key::Superstep)?;
        count(bytes, token).or_else(|| NonMaxU64::new(xxh3_64(text(bytes, token).as_bytes()) >> 2 | 1 << 62))
    }

    #[inline(always)]
    pub fn outcome(&self, bytes: &[u8]) -> Result<Outcome, Flaw> {
        let Some(word) = self.text(bytes, Key::Accepted) else {
            let is_flagged = self.get(Key::Refused).is_some_and(|flag| flag.of(bytes) == b"true");
            if is_flagged || self.text(bytes, Key::Op).is_some_and(|op| names_refusal(&op)) {
                return Ok(Outcome::Refused);
            }
            return Ok(self.text(bytes, Key::Verdict).and_then(|word| outcome_named(&word)).unwrap_or_default());
        };
        outcome_named(&word).ok_or_else(|| self.flaw(bytes, Key::Accepted, "true, false or \"pending\""))
    }

    /// A writer, a field or a run, which may be written as a number.
    #[inline(always)]
    pub fn name(&self, bytes: &[u8], key: Key) -> Result<Option<&Token>, Flaw> {
        match self.get(key) {
            Some(token) if token.is(Shape::List) || token.is(Shape::Object) => Err(self.flaw(bytes, key, "a name")),
            token => Ok(token),
        }
    }

    #[inline(always)]
    pub fn line(&self, bytes: &[u8]) -> Result<Line, Flaw> {
        if self.has(Key::Field)
            & self.has(Key::Value)
            & !self.has(Key::Op)
            & !self.has(Key::Updates)
            & !self.has(Key::Reader)
        {
            return Ok(Line::Entry(Act::Write(Op::Set), false));
        }
        self.less_usual_line(bytes)
    }

    fn less_usual_line(&self, bytes: &[u8]) -> Result<Line, Flaw> {
        let is_object = |key| self.get(key).is_some_and(|token| token.is(Shape::Object));
        let writes = is_object(Key::Updates) || self.has(Key::Field);
        let is_addressed = self.has(Key::Seq) || self.has(Key::Writer);
        let has_value = self.get(Key::Value).is_some_and(|token| !token.is(Shape::Null));
        let op = self.text(bytes, Key::Op);
        let (act, is_given) = match op.as_deref().map(act_named) {
            None if self.has(Key::Reader) && self.has(Key::Field) => (Act::Read, true),
            Some(None) if op.as_deref().is_some_and(is_idle) => return Ok(Line::NoRecord),
            Some(None) if self.has(Key::Field) && !has_value && op.as_deref().is_some_and(is_removal) => {
                (Act::Write(Op::Delete), true)
            }
            Some(None)
                if writes
                    && (self.has(Key::Value) || is_object(Key::Updates) || is_addressed && !self.is_logged(bytes)) =>
            {
                return Err(self.flaw(bytes, Key::Op, "set, append, add, merge, reduce, delete or read"));
            }
            Some(None) if writes => return Ok(Line::NoRecord),
            named => named.flatten().unwrap_or((Act::Write(Op::Set), false)),
        };
        let has_operand = |op| match op {
            Op::Delete => true,
            Op::Reduce => self.has(Key::Result),
            _ => self.has(Key::Value),
        };
        Ok(match act {
            Act::Read if is_addressed || self.has(Key::Field) => Line::Entry(act, true),
            Act::Event if self.has(Key::Event) => Line::Entry(act, true),
            Act::Write(_) if is_object(Key::Updates) && self.has(Key::Field) && self.has(Key::Value) => {
                return Err("it has both `updates` and a field with a value".into());
            }
            Act::Write(op) if is_object(Key::Updates) => Line::Updates(op, is_given),
            Act::Write(op) if writes && (has_operand(op) || self.outcome(bytes)? != Outcome::Accepted) => {
                Line::Entry(act, is_given)
            }
            _ if is_object(Key::State) => Line::Entry(Act::State, true),
            _ if self.has(Key::To) && self.has(Key::Message) => Line::Entry(Act::Message, true),
            _ if self.has(Key::SourceNote) => Line::SourceNote,
            _ if self.has(Key::SourceLine) => Line::Passed,
            _ if self.has(Key::Fields) && !self.has(Key::Writer) => self.declaration(bytes)?,
            Act::Write(Op::Reduce) if writes => return Err("it is a `reduce` with no `result`".into()),
            _ if writes && is_addressed => return Err("it names a field but has no value".into()),
            _ if self.has(Key::Seq) && self.has(Key::Writer) && (self.has(Key::Value) || self.has(Key::Updates)) => {
                return Err("it has a value but names no field".into());
            }
            // An op that is not ours, with no field, names some other kind of event.
            Act::Write(_) if op.is_none_or(|word| act_named(&word).is_some() || is_removal(&word)) => {
                return self.near_miss(bytes).map_or(Ok(Line::NoRecord), Err);
            }
            _ => Line::NoRecord,
        })
    }

    fn find_key(&self, bytes: &[u8], wanted: impl Fn(&str) -> bool) -> Option<String> {
        let mut found = None;
        each_member(bytes, &Token { start: self.start, ..Token::default() }, |name, member| {
            if found.is_none() && !member.is(Shape::Null) && wanted(&name) {
                found = Some(name.into_owned());
            }
        });
        found
    }

    fn is_logged(&self, bytes: &[u8]) -> bool {
        self.find_key(bytes, is_loggers).is_some()
    }

    /// What is wrong with a line that gave no record, if it has a writer with a field or a value in any spelling.
    fn near_miss(&self, bytes: &[u8]) -> Option<Flaw> {
        if self.is_logged(bytes) {
            return None;
        }
        let stray = |key: Key| if self.has(key) { None } else { self.find_key(bytes, |name| key.is_plainly(name)) };
        let has = |key| self.has(key) || stray(key).is_some();
        if !(has(Key::Writer) && (has(Key::Field) || has(Key::Value))) {
            return None;
        }
        let respelt = [Key::Field, Key::Writer, Key::Value].into_iter().find_map(|key| Some((stray(key)?, key.name())));
        Some(respelt.map_or(
            "it has a value but names no field (--map field=KEY names another key for it)".into(),
            |(name, key)| format!("it has `{name}`, which is not this log's key for the {key}"),
        ))
    }

    fn declaration(&self, bytes: &[u8]) -> Result<Line, Flaw> {
        let name = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let declare = |(field, about): (&String, &Value)| {
            let reducer = about.get("reducer").unwrap_or(about).as_str().map(str::parse).transpose();
            let owners = about.get("owner").or(about.get("owners")).filter(|owners| !owners.is_null());
            let owners = owners.map_or(&[][..], |one| one.as_array().map_or(std::slice::from_ref(one), Vec::as_slice));
            let reducer = reducer.map_err(|error| format!("the reducer of {field}: {error}"))?;
            Ok(Declared { name: field.clone(), reducer, owners: owners.iter().map(name).collect() })
        };
        // Loggers such as Rust's tracing also write "fields", but with plain values, and beside keys of their own.
        let stands_alone = !self.has(Key::Extra) && !self.has(Key::Verdict);
        Ok(match self.value(bytes, Key::Fields) {
            Some(Value::Array(names)) if names.iter().all(|name| name.is_string() || name.is_number()) => {
                Line::Declaration(
                    names.iter().map(|field| Declared { name: name(field), ..Declared::default() }).collect(),
                )
            }
            Some(Value::Object(fields))
                if stands_alone || fields.values().all(|about| about.is_object() || about.is_null()) =>
            {
                Line::Declaration(fields.iter().map(declare).collect::<Result<_, Flaw>>()?)
            }
            _ if stands_alone => return Err(self.flaw(bytes, Key::Fields, "a list of names or an object")),
            _ => Line::NoRecord,
        })
    }
}

#[inline(always)]
fn count(bytes: &[u8], token: &Token) -> Option<NonMaxU64> {
    let count = if token.is_plain && token.is(Shape::Number) {
        scan::whole_number(bytes, token)
    } else {
        loose_count(bytes, token)
    };
    count.filter(|&count| count <= Head::MAX_COUNT).and_then(NonMaxU64::new)
}

#[cold]
fn loose_count(bytes: &[u8], token: &Token) -> Option<u64> {
    let text = text(bytes, token);
    let (whole, fraction) = text.trim().split_once('.').unwrap_or((text.trim(), ""));
    whole.parse().ok().filter(|_| fraction.bytes().all(|digit| digit == b'0'))
}

/// Builds a scanned value, from about its first `budget` bytes.
pub fn value(bytes: &[u8], token: &Token, budget: usize) -> Value {
    let json = simdutf8::basic::from_utf8(token.of(bytes)).unwrap_or_default();
    literal::parse_start(json, budget).unwrap_or_default()
}

/// A string's content, or any other value as it is written.
pub fn text<'a>(bytes: &'a [u8], token: &Token) -> Cow<'a, str> {
    match token.of(bytes) {
        [b'"', inside @ .., b'"'] if token.is_plain => String::from_utf8_lossy(inside),
        [b'"', ..] => value(bytes, token, usize::MAX).as_str().unwrap_or_default().to_owned().into(),
        written => String::from_utf8_lossy(written),
    }
}

/// Shows each member of a scanned object to `visit`, with its name.
pub fn each_member<'a>(bytes: &'a [u8], object: &Token, mut visit: impl FnMut(Cow<'a, str>, Token)) {
    if bytes[object.start as usize] == b'{' {
        let scanned =
            scan::container(bytes, object.start as usize, 0, |name, member| visit(text(bytes, &name), member));
        debug_assert!(scanned.is_ok(), "it has been scanned before");
    }
}

fn member(bytes: &[u8], object: &Token, wanted: &str) -> Option<Token> {
    let mut found = None;
    each_member(bytes, object, |name, member| found = if name == wanted { Some(member) } else { found });
    found
}
