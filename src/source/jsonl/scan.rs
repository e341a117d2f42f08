//! The one place where a line of JSON is checked and split into its members. It builds nothing.
//!
//! It accepts exactly JSON on one line, plus Python's `NaN` and `Infinity`. UTF-8 is checked by the caller.

use std::hash::{BuildHasher, Hasher};

use wide::u8x16;

use crate::record::{Outline, Shape};
use crate::value::MAX_DEPTH;
use crate::value::literal::Error;

type Result<T> = std::result::Result<T, Error>;

/// For checksums that never leave the process.
#[inline(always)]
pub fn quick_hash(bytes: &[u8]) -> u64 {
    let mut hasher = foldhash::fast::FixedState::default().build_hasher();
    hasher.write(bytes);
    hasher.finish()
}

/// A value in the scanned bytes.
#[derive(Clone, Copy, Debug, Default)]
pub struct Token {
    pub start: u32,
    pub end: u32,
    pub outline: Outline,
    /// A string with no escapes, or a number of digits alone.
    pub is_plain: bool,
}

impl Token {
    #[inline]
    pub fn of<'a>(&self, bytes: &'a [u8]) -> &'a [u8] {
        &bytes[self.start as usize..self.end as usize]
    }

    #[inline]
    pub fn is(&self, shape: Shape) -> bool {
        self.outline.shape == shape
    }
}

const ONES: u64 = u64::from_ne_bytes([1; 8]);

/// The next bytes, if there are so many.
#[inline(always)]
pub fn ahead<const N: usize>(bytes: &[u8], at: usize) -> Option<[u8; N]> {
    // Lines are far shorter than 2^32 bytes, and saying so saves a check for overflow.
    let at = at as u32 as usize;
    bytes.get(at..at + N)?.try_into().ok()
}

/// The first byte from `at` that is among the `stops`, which must include the zeros that stand past the end.
#[inline(always)]
fn find(bytes: &[u8], mut at: usize, stops: impl Fn(u8x16) -> u8x16) -> usize {
    #[cold]
    #[inline(never)]
    fn near_end(bytes: &[u8], at: usize, stops: impl Fn(u8x16) -> u8x16) -> usize {
        let (mut padded, rest) = ([0; 16], bytes.get(at..).unwrap_or_default());
        padded[..rest.len()].copy_from_slice(rest);
        at + stops(u8x16::from_array(padded)).to_bitmask().trailing_zeros() as usize
    }
    while let Some(next) = ahead(bytes, at) {
        match stops(u8x16::from_array(next)).to_bitmask() {
            0 => at += 16,
            found => return at + found.trailing_zeros() as usize,
        }
    }
    near_end(bytes, at, stops)
}

/// Which bytes are at most `limit`.
#[inline(always)]
fn up_to(bytes: u8x16, limit: u8) -> u8x16 {
    bytes.min(u8x16::splat(limit)).simd_eq(bytes)
}

#[inline(always)]
fn byte(bytes: &[u8], at: usize) -> u8 {
    bytes.get(at).copied().unwrap_or(0)
}

#[cold]
fn failure(bytes: &[u8], at: usize) -> Error {
    if matches!(bytes.get(at), None | Some(b'\n' | b'\r')) { Error::Unfinished } else { Error::Unexpected }
}

#[inline(always)]
pub fn skip_space(bytes: &[u8], mut at: usize) -> usize {
    while let found @ ..=b' ' = byte(bytes, at)
        && matches!(found, b' ' | b'\t' | b'\r')
    {
        at += 1;
    }
    at
}

/// The end of the string that opens at `at`, and whether it is free of escapes.
#[inline(always)]
fn string(bytes: &[u8], mut at: usize) -> Result<(usize, bool)> {
    let mut is_plain = true;
    at += 1;
    loop {
        // Flipping bit 1 turns the quote into 0x20 and leaves the controls below it.
        at = find(bytes, at, |next| up_to(next ^ u8x16::splat(2), 0x20) | next.simd_eq(u8x16::splat(b'\\')));
        match byte(bytes, at) {
            b'"' => return Ok((at + 1, is_plain)),
            b'\\' => (at, is_plain) = (escape(bytes, at + 1)?, false),
            _ => return Err(failure(bytes, at)),
        }
    }
}

#[inline(never)]
fn escape(bytes: &[u8], at: usize) -> Result<usize> {
    match byte(bytes, at) {
        b'"' | b'\\' | b'/' | b'b' | b'f' | b'n' | b'r' | b't' => Ok(at + 1),
        b'u' => match (at + 1..at + 5).find(|&digit| !byte(bytes, digit).is_ascii_hexdigit()) {
            Some(bad) => Err(failure(bytes, bad)),
            None => Ok(at + 5),
        },
        _ => Err(failure(bytes, at)),
    }
}

/// Whether JSON can be printed as it is: with no escapes, nothing beyond ASCII, and none of Python's words for numbers.
pub fn is_plain_ascii(json: &[u8]) -> bool {
    let is = |next: u8x16, wanted| next.simd_eq(u8x16::splat(wanted));
    let stops =
        |next| !up_to(next - u8x16::splat(b' '), b'~' - b' ') | is(next, b'\\') | is(next, b'N') | is(next, b'I');
    let mut at = 0;
    loop {
        at = find(json, at, stops);
        match json[at..] {
            [] => return true,
            [b'N', b'a', b'N', ..] | [b'I', b'n', b'f', ..] => return false,
            [b'N' | b'I', ..] => at += 1,
            _ => return false,
        }
    }
}

/// The end of one or more digits.
#[inline(always)]
fn digits(bytes: &[u8], start: usize) -> Result<usize> {
    let end = find(bytes, start, |next| !up_to(next ^ u8x16::splat(b'0'), 9));
    if end > start { Ok(end) } else { Err(failure(bytes, end)) }
}

/// The value of a plain number, if it fits.
#[inline(always)]
pub fn whole_number(bytes: &[u8], token: &Token) -> Option<u64> {
    let length = token.end - token.start;
    let Some(eight) = ahead(bytes, token.start as usize).filter(|_| length <= 8) else {
        return token
            .of(bytes)
            .iter()
            .try_fold(0u64, |sum, digit| sum.checked_mul(10)?.checked_add((digit - b'0').into()));
    };
    // Neighbouring digits are joined in pairs, then fours, then all eight.
    let digits = (u64::from_le_bytes(eight) << (64 - 8 * length)) & (ONES * 0x0f);
    let pairs = (digits * 10 + (digits >> 8)) & 0x00ff_00ff_00ff_00ff;
    let fours = (pairs * 100 + (pairs >> 16)) & 0x0000_ffff_0000_ffff;
    Some((fours.wrapping_mul(10_000) + (fours >> 32)) & 0xffff_ffff)
}

#[inline(always)]
fn number(bytes: &[u8], start: usize) -> Result<(usize, bool)> {
    let first = start + usize::from(byte(bytes, start) == b'-');
    let whole = if byte(bytes, first) == b'0' { first + 1 } else { digits(bytes, first)? };
    let mut at = whole;
    if byte(bytes, at) == b'.' {
        at = digits(bytes, at + 1)?;
    }
    if byte(bytes, at) | 0x20 == b'e' {
        at = digits(bytes, at + 1 + usize::from(matches!(byte(bytes, at + 1), b'+' | b'-')))?;
    }
    Ok((at, first == start && at == whole))
}

#[inline(never)]
fn keyword(bytes: &[u8], at: usize) -> Result<(usize, Shape)> {
    let (spelling, shape) = match byte(bytes, at) {
        b'n' => ("null", Shape::Null),
        b't' => ("true", Shape::Bool),
        b'f' => ("false", Shape::Bool),
        b'N' => ("NaN", Shape::NotFinite),
        b'I' => ("Infinity", Shape::NotFinite),
        b'-' => ("-Infinity", Shape::NotFinite),
        _ => return Err(failure(bytes, at)),
    };
    match spelling.bytes().zip(at..).find(|&(expected, at)| byte(bytes, at) != expected) {
        Some((_, bad)) => Err(failure(bytes, bad)),
        None => Ok((at + spelling.len(), shape)),
    }
}

/// The value that starts at `at`, inside `depth` others.
#[inline(always)]
pub fn value(bytes: &[u8], at: usize, depth: usize) -> Result<Token> {
    let mut token = Token::default();
    value_into(bytes, at, depth, &mut token).map(|_| token)
}

/// The same, returning its end. The token is filled in place, since copying a fresh one stalls the processor.
#[inline(always)]
pub fn value_into(bytes: &[u8], at: usize, depth: usize, token: &mut Token) -> Result<usize> {
    let (end, shape, is_plain) = match byte(bytes, at) {
        b'"' => {
            let (end, is_plain) = string(bytes, at)?;
            let is_number = matches!(bytes[at + 1], b'N' | b'I' | b'-')
                && matches!(&bytes[at + 1..end - 1], b"NaN" | b"Infinity" | b"-Infinity");
            (end, if is_number { Shape::NotFinite } else { Shape::Text }, is_plain)
        }
        first @ (b'0'..=b'9' | b'-') if first != b'-' || byte(bytes, at + 1) != b'I' => {
            let (end, is_plain) = number(bytes, at)?;
            (end, Shape::Number, is_plain)
        }
        b'{' | b'[' => return nested(bytes, at, depth, token),
        _ => keyword(bytes, at).map(|(end, shape)| (end, shape, false))?,
    };
    *token = Token { start: at as u32, end: end as u32, outline: Outline { shape, count: 0, lead: 0 }, is_plain };
    Ok(end)
}

#[inline(never)]
fn nested(bytes: &[u8], start: usize, depth: usize, token: &mut Token) -> Result<usize> {
    *token = container(bytes, start, depth, |_, _| {})?;
    Ok(token.end as usize)
}

/// A member's key, and where its value starts.
#[inline(always)]
pub fn key(bytes: &[u8], at: usize) -> Result<(Token, usize)> {
    if byte(bytes, at) != b'"' {
        return Err(failure(bytes, at));
    }
    let (end, is_plain) = string(bytes, at)?;
    let colon = skip_space(bytes, end);
    if byte(bytes, colon) != b':' {
        return Err(failure(bytes, colon));
    }
    let outline = Outline { shape: Shape::Text, count: 0, lead: 0 };
    Ok((Token { start: at as u32, end: end as u32, outline, is_plain }, skip_space(bytes, colon + 1)))
}

/// After a member or an opening bracket at `at`: where the next member starts, or `Err` with the end after `close`.
#[inline(always)]
pub fn next_member(bytes: &[u8], at: usize, is_first: bool, close: u8) -> Result<std::result::Result<usize, usize>> {
    let at = skip_space(bytes, at);
    match byte(bytes, at) {
        found if found == close => Ok(Err(at + 1)),
        _ if is_first => Ok(Ok(at)),
        b',' => Ok(Ok(skip_space(bytes, at + 1))),
        _ => Err(failure(bytes, at)),
    }
}

/// The list or object that opens at `start`. Each member of an object is shown to `visit`, with its key.
#[inline(always)]
pub fn container(bytes: &[u8], start: usize, depth: usize, mut visit: impl FnMut(Token, Token)) -> Result<Token> {
    if depth >= MAX_DEPTH {
        return Err(Error::TooDeep);
    }
    let (shape, close) = if byte(bytes, start) == b'{' { (Shape::Object, b'}') } else { (Shape::List, b']') };
    let mut outline = Outline { shape, count: 0, lead: 0 };
    let mut at = start + 1;
    loop {
        at = match next_member(bytes, at, outline.count == 0, close)? {
            Ok(member) => member,
            Err(end) => return Ok(Token { start: start as u32, end: end as u32, outline, is_plain: false }),
        };
        let (name, value_at) = if shape == Shape::Object { key(bytes, at)? } else { (Token::default(), at) };
        let mut member = Token::default();
        let end = value_into(bytes, value_at, depth + 1, &mut member)?;
        if shape == Shape::Object {
            visit(name, member);
        }
        if outline.count == 0 && depth <= 2 {
            outline.lead = quick_hash(&bytes[at..if shape == Shape::Object { name.end as usize } else { end }]) as u32;
        }
        outline.count += 1;
        at = end;
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::literal;

    #[test]
    fn it_agrees_with_serde_json_on_mutated_lines() {
        let seeds = [
            r#"{"seq": 12, "w":"é海\n\u00e9\"", "v": {"a": [1.5e-3, -0, true, null, []], "b": {}}, "n": 1234567890123}"#,
            r#"[0,-10.25E+7 , "long text that spans several words of eight bytes!#", false]"#,
        ];
        let alphabet: Vec<char> = "{}[]\",:\\ \t\r\u{1}\u{7f}!#019.-+eEutrnl/é".chars().collect();
        let mut rng = fastrand::Rng::with_seed(7);
        let mut valid = 0;
        for _ in 0..60_000 {
            let mut chars: Vec<char> = seeds[rng.usize(..seeds.len())].chars().collect();
            for _ in 0..rng.usize(1..4) {
                let at = rng.usize(..chars.len());
                let replacement = rng.bool().then(|| alphabet[rng.usize(..alphabet.len())]);
                chars.splice(at..at + rng.usize(..2), replacement);
            }
            let line: String = chars.into_iter().collect();
            let bytes = line.as_bytes();
            let ours = value(bytes, skip_space(bytes, 0), 0)
                .ok()
                .filter(|token| skip_space(bytes, token.end as usize) == bytes.len());
            assert_eq!(ours.is_some(), serde_json::from_str::<serde::de::IgnoredAny>(&line).is_ok(), "{line}");
            if let (Some(token), Ok(theirs)) = (ours, serde_json::from_str::<serde_json::Value>(&line)) {
                assert_eq!(token.outline.shape, Outline::of(Some(&theirs)).shape, "{line}");
                assert_eq!(literal::parse(&line), Ok(theirs), "{line}");
                valid += 1;
            }
        }
        assert!(valid > 10_000);
    }

    #[test]
    fn anything_but_plain_ascii_is_noticed_wherever_it_stands() {
        for (odd, is_plain) in [
            ("Na", true),
            ("In ~", true),
            ("NaN", false),
            ("Inf", false),
            ("\\", false),
            ("é", false),
            ("\x7f", false),
            ("\0", false),
        ] {
            for before in 0..40 {
                let text = "N".repeat(before) + odd + &"x".repeat(before % 18);
                assert_eq!(is_plain_ascii(text.as_bytes()), is_plain, "{text}");
            }
        }
    }

    #[test]
    fn whole_numbers_of_every_length_are_read() {
        for length in 1..=21 {
            let text = &"918273645091827364509"[..length];
            let bytes = format!("{text}, 55555555").into_bytes();
            assert_eq!(whole_number(&bytes, &value(&bytes, 0, 0).unwrap()), text.parse().ok());
        }
    }

    #[test]
    fn a_line_cut_anywhere_is_unfinished() {
        let line = br#"{"a": [NaN, -Infinity, 1.5e3, true], "b": "\u00e9\n"}"#;
        assert!(value(line, 0, 0).is_ok());
        assert!((0..line.len()).all(|cut| matches!(value(&line[..cut], 0, 0), Err(Error::Unfinished))));
    }
}
