//! An object's members under our keys.

use std::borrow::Cow;

use foldhash::HashMap;
use nonmax::NonMaxU64;
use wide::u8x16;
use xxhash_rust::xxh3::xxh3_64;

use super::dialect::Dialect;
use super::keys::Key;
use super::scan::{self, Token};
use crate::record::{Head, Shape};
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
    pub(super) start: u32,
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
        if !self.has(Key::Writer) && dialect.shuns_loggers && self.is_logged(bytes) {
            self.present &= !(1 << Key::Field as u32);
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

    /// Whether it has any key that is the user's and not ours.
    pub fn has_own_keys(&self) -> bool {
        self.has(Key::Extra) || Key::JUDGING.iter().any(|&key| self.has(key))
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
    pub(super) fn flaw(&self, bytes: &[u8], key: Key, wanted: &str) -> Flaw {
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

    /// A writer, a field or a run, which may be written as a number.
    #[inline(always)]
    pub fn name(&self, bytes: &[u8], key: Key) -> Result<Option<&Token>, Flaw> {
        match self.get(key) {
            Some(token) if token.is(Shape::List) || token.is(Shape::Object) => Err(self.flaw(bytes, key, "a name")),
            token => Ok(token),
        }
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
