//! JSON output that is also safe to print: characters that would act on a terminal are written as escapes.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::ser::Formatter;

use crate::text::acts_on_terminal;

struct Inert;

impl Formatter for Inert {
    fn write_string_fragment<W: ?Sized + Write>(&mut self, out: &mut W, fragment: &str) -> io::Result<()> {
        if fragment.bytes().fold(true, |plain, byte| plain & (byte < 0x7f)) {
            return out.write_all(fragment.as_bytes());
        }
        let mut written = 0;
        for (at, found) in fragment.match_indices(acts_on_terminal) {
            out.write_all(&fragment.as_bytes()[written..at])?;
            found.encode_utf16().try_for_each(|unit| write!(out, "\\u{unit:04x}"))?;
            written = at + found.len();
        }
        out.write_all(&fragment.as_bytes()[written..])
    }
}

pub fn write(value: &(impl Serialize + ?Sized), out: &mut Vec<u8>) {
    let written = value.serialize(&mut serde_json::Serializer::with_formatter(out, Inert));
    debug_assert!(written.is_ok(), "memory takes any write, and every key of ours is text");
}

pub fn to_string(value: &(impl Serialize + ?Sized)) -> String {
    let mut out = Vec::new();
    write(value, &mut out);
    String::from_utf8(out).unwrap_or_default()
}

/// Writes an object on one line, member by member.
pub struct Object<'a> {
    out: &'a mut Vec<u8>,
    empty: bool,
}

impl<'a> Object<'a> {
    pub fn new(out: &'a mut Vec<u8>) -> Self {
        out.push(b'{');
        Object { out, empty: true }
    }

    #[inline(always)]
    fn key(&mut self, key: &str) {
        if !std::mem::take(&mut self.empty) {
            self.out.push(b',');
        }
        if key.bytes().all(|byte| byte.is_ascii_lowercase()) {
            self.out.push(b'"');
            self.out.extend_from_slice(key.as_bytes());
            self.out.push(b'"');
        } else {
            write(key, self.out);
        }
        self.out.push(b':');
    }

    #[inline(always)]
    pub fn member(&mut self, key: &str, value: &(impl Serialize + ?Sized)) -> &mut Self {
        self.key(key);
        write(value, self.out);
        self
    }

    /// A member whose value, if any, is inert JSON already.
    #[inline(always)]
    pub fn raw(&mut self, key: &str, json: Option<&[u8]>) -> &mut Self {
        if let Some(json) = json {
            self.key(key);
            self.out.extend_from_slice(json);
        }
        self
    }

    #[inline(always)]
    pub fn optional(&mut self, key: &str, value: &Option<impl Serialize>) -> &mut Self {
        match value {
            Some(value) => self.member(key, value),
            None => self,
        }
    }

    pub fn end(&mut self) {
        self.out.extend_from_slice(b"}\n");
    }
}
