//! Equality as the log format defines it: `1` equals `1.0`, and key order does not count.

use xxhash_rust::xxh3::xxh3_64_with_seed as hash;

use super::Value;
use super::number::canonical;

pub fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => canonical(a) == canonical(b),
        (Value::Array(a), Value::Array(b)) => a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b)),
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len() && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same(a, b)))
        }
        _ => a == b,
    }
}

/// A hash that is equal for values that are the [`same`].
pub fn fingerprint(value: &Value) -> u64 {
    match value {
        Value::Null => hash(b"", 0),
        Value::Bool(truth) => hash(&[u8::from(*truth)], 1),
        Value::Number(number) => hash(canonical(number).as_bytes(), 2),
        Value::String(text) => hash(text.as_bytes(), 3),
        Value::Array(items) => items.iter().fold(4, |so_far, item| hash(&fingerprint(item).to_le_bytes(), so_far)),
        Value::Object(members) => {
            members.iter().fold(5, |sum: u64, (key, value)| sum.wrapping_add(hash(key.as_bytes(), fingerprint(value))))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::literal::parse;

    #[test]
    fn spelling_and_key_order_do_not_count_but_every_digit_does() {
        for (a, b, equal) in [
            ("1", "1.0", true),
            ("100", "1e2", true),
            ("-0.0", "0", true),
            ("0.50", "5E-1", true),
            (r#"{"a":1,"b":[2]}"#, r#"{"b":[2.0],"a":1}"#, true),
            ("123456789012345678901234567890", "123456789012345678901234567891", false),
            ("[1,2]", "[2,1]", false),
            ("1", "\"1\"", false),
            ("1", "true", false),
            ("[]", "{}", false),
        ] {
            let (x, y) = (parse(a).unwrap(), parse(b).unwrap());
            assert_eq!(same(&x, &y), equal, "{a} and {b}");
            assert_eq!(fingerprint(&x) == fingerprint(&y), equal, "{a} and {b}");
        }
    }
}
