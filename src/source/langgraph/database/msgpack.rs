//! MessagePack as LangGraph writes it: finding values without decoding them, and decoding the ones that matter.

use rmpv::ValueRef;

use crate::source::langgraph::objects;
use crate::value::literal::Call;
use crate::value::{MAX_DEPTH, Map, Value, number};

/// Leaves room for the record around a value.
const DEEPEST: usize = MAX_DEPTH - 8;

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Array,
    Map,
    Text,
    Other,
}

/// The start of a value: its shape, how many items, members or bytes follow, and what follows.
fn header(bytes: &[u8]) -> Option<(Shape, usize, &[u8])> {
    let (&marker, rest) = bytes.split_first()?;
    let (shape, width, fixed) = match marker {
        0x00..=0x7f | 0xc0 | 0xc2 | 0xc3 | 0xe0..=0xff => (Shape::Other, 0, 0),
        0x80..=0x8f => (Shape::Map, 0, marker & 0x0f),
        0x90..=0x9f => (Shape::Array, 0, marker & 0x0f),
        0xa0..=0xbf => (Shape::Text, 0, marker & 0x1f),
        0xc1 => return None,
        0xc4..=0xc6 => (Shape::Other, 1 << (marker - 0xc4), 0),
        0xc7..=0xc9 => (Shape::Other, 1 << (marker - 0xc7), 1),
        0xca..=0xd3 => (Shape::Other, 0, 1 << (marker & 3)),
        0xd4..=0xd8 => (Shape::Other, 0, 1 + (1 << (marker - 0xd4))),
        0xd9..=0xdb => (Shape::Text, 1 << (marker - 0xd9), 0),
        0xdc | 0xdd => (Shape::Array, 2 << (marker - 0xdc), 0),
        0xde | 0xdf => (Shape::Map, 2 << (marker - 0xde), 0),
    };
    let (length, rest) = rest.split_at_checked(width)?;
    Some((shape, length.iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte)) + usize::from(fixed), rest))
}

/// What is left after `count` values.
fn skip(mut bytes: &[u8], mut count: usize) -> Option<&[u8]> {
    while count > 0 {
        let (shape, length, rest) = header(bytes)?;
        (bytes, count) = match shape {
            Shape::Array => (rest, count.checked_add(length)? - 1),
            Shape::Map => (rest, count.checked_add(length.checked_mul(2)?)? - 1),
            Shape::Text | Shape::Other => (rest.get(length..)?, count - 1),
        };
    }
    Some(bytes)
}

/// If the value at the start of `new` begins with all that `old` holds: its shape, how much more it has, and where.
fn continuation<'a>(old: &[u8], new: &'a [u8]) -> Option<(Shape, usize, &'a [u8])> {
    let ((old_shape, old_length, old_body), (shape, length, body)) = (header(old)?, header(new)?);
    let comparable = shape == old_shape && shape != Shape::Other && old_length > 0;
    comparable.then(|| Some((shape, length.checked_sub(old_length)?, body.strip_prefix(old_body)?)))?
}

/// Takes one value off the front. Comparing it with an `earlier` form is much faster than walking through it.
pub fn take<'a>(bytes: &mut &'a [u8], earlier: Option<&[u8]>) -> Option<&'a [u8]> {
    let rest = match earlier.and_then(|old| continuation(old, bytes)) {
        Some((Shape::Array, more, rest)) => skip(rest, more)?,
        Some((Shape::Map, more, rest)) => skip(rest, more.checked_mul(2)?)?,
        _ => skip(bytes, 1)?,
    };
    bytes.split_off(..bytes.len() - rest.len())
}

/// Goes through the map at the front. `member` must take each key's value off.
pub fn members<'a>(bytes: &mut &'a [u8], mut member: impl FnMut(String, &mut &'a [u8]) -> Option<()>) -> Option<()> {
    let (Shape::Map, count, rest) = header(bytes)? else { return None };
    *bytes = rest;
    (0..count).try_for_each(|_| member(objects::key(&decode(take(bytes, None)?)?), bytes))
}

/// What `new` has after all that `old` holds, as a value of the same shape.
pub fn growth(old: &[u8], new: &[u8]) -> Option<Value> {
    let (shape, more, rest) = continuation(old, new)?;
    let marker = match shape {
        Shape::Array => 0xdd,
        Shape::Map => 0xdf,
        Shape::Text | Shape::Other => 0xdb,
    };
    decode(&[&[marker], &u32::try_from(more).ok()?.to_be_bytes()[..], rest].concat())
}

pub fn decode(bytes: &[u8]) -> Option<Value> {
    decode_at(bytes, 0)
}

fn decode_at(mut bytes: &[u8], depth: usize) -> Option<Value> {
    convert(rmpv::decode::read_value_ref(&mut bytes).ok()?, depth)
}

fn convert(value: ValueRef, depth: usize) -> Option<Value> {
    let inner = |value| convert(value, depth + 1);
    Some(match value {
        _ if depth > DEEPEST => format!("<nested deeper than the limit of {DEEPEST}>").into(),
        ValueRef::Nil => Value::Null,
        ValueRef::Boolean(truth) => truth.into(),
        ValueRef::Integer(whole) => whole.as_i64().map(Value::from).or(whole.as_u64().map(Value::from))?,
        ValueRef::F32(fraction) => number::from_f64(fraction.into()),
        ValueRef::F64(fraction) => number::from_f64(fraction),
        ValueRef::String(text) => String::from_utf8_lossy(text.as_bytes()).into(),
        ValueRef::Binary(data) => objects::bytes(data),
        ValueRef::Array(items) => items.into_iter().map(inner).collect::<Option<_>>()?,
        ValueRef::Map(members) => {
            let member = |(key, value)| Some((objects::key(&inner(key)?), inner(value)?));
            objects::from_members(members.into_iter().map(member).collect::<Option<_>>()?)
        }
        ValueRef::Ext(code @ 0..=5, data) => object(code, decode_at(data, depth + 1)?)?,
        ValueRef::Ext(6, data) => objects::opaque("numpy array", data),
        ValueRef::Ext(7, data) => decode_at(data, depth + 1)?,
        ValueRef::Ext(code, data) => objects::opaque(&format!("value of serialiser type {code}"), data),
    })
}

/// A Python object, from `[module, class, contents, …]`. The code says how the contents are passed to the class.
fn object(code: i8, mut parts: Value) -> Option<Value> {
    let class = parts.get(1)?.as_str()?.to_owned();
    let (arguments, keywords) = match (code, parts.get_mut(2)?.take()) {
        (1, Value::Array(arguments)) => (arguments, Map::new()),
        (2 | 4 | 5, Value::Object(keywords)) => (Vec::new(), keywords),
        (3, text) => return Some(text),
        (_, argument) => (vec![argument], Map::new()),
    };
    Some(objects::build_from(parts[0].as_str()?.split('.').next(), Call { class, arguments, keywords }))
}
