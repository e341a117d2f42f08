//! Numbers keep their digits. Those that JSON cannot spell are held as the words Python writes.

use std::borrow::Cow;

use num_bigint::BigInt;
use serde_json::Number;

use super::Value;

pub const NOT_FINITE: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

pub fn from_f64(number: f64) -> Value {
    match Number::from_f64(number) {
        Some(number) => Value::Number(number),
        None if number.is_nan() => "NaN".into(),
        None if number > 0.0 => "Infinity".into(),
        None => "-Infinity".into(),
    }
}

pub fn to_f64(value: &Value) -> Option<f64> {
    spelling(value)?.parse().ok()
}

/// Integers add exactly at any size, fractions as `f64`.
pub fn sum(a: &Value, b: &Value) -> Option<Value> {
    let (x, y) = (spelling(a)?, spelling(b)?);
    if let (Ok(x), Ok(y)) = (x.parse::<i64>(), y.parse::<i64>())
        && let Some(total) = x.checked_add(y)
    {
        return Some(total.into());
    }
    match (x.parse::<BigInt>(), y.parse::<BigInt>()) {
        (Ok(x), Ok(y)) => (x + y).to_string().parse().ok().map(Value::Number),
        _ => Some(from_f64(to_f64(a)? + to_f64(b)?)),
    }
}

fn spelling(value: &Value) -> Option<&str> {
    match value {
        Value::Number(number) => Some(number.as_str()),
        Value::String(word) if NOT_FINITE.contains(&word.as_str()) => Some(word),
        _ => None,
    }
}

/// One spelling for each quantity: its significant digits, then any power of ten.
pub(super) fn canonical(number: &Number) -> Cow<'_, str> {
    let text = number.as_str();
    if !text.ends_with('0') && text.bytes().all(|byte| byte.is_ascii_digit()) {
        return text.into();
    }
    let (sign, unsigned) = text.strip_prefix('-').map_or(("", text), |rest| ("-", rest));
    let (mantissa, power) = unsigned.split_once(['e', 'E']).unwrap_or((unsigned, "0"));
    let (whole, fraction) = mantissa.split_once('.').unwrap_or((mantissa, ""));
    let Ok(power) = power.parse::<i64>() else { return text.into() };
    let digits = [whole, fraction].concat();
    let significant = digits.trim_end_matches('0');
    let power = i128::from(power) + (digits.len() - significant.len()) as i128 - fraction.len() as i128;
    match (significant.trim_start_matches('0'), power) {
        ("", _) => "0".into(),
        (digits, 0) => [sign, digits].concat().into(),
        (digits, power) => format!("{sign}{digits}e{power}").into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::value::literal::parse;

    #[test]
    fn sums_are_exact_for_integers_and_float_otherwise() {
        for (a, b, total) in [
            ("2", "3", "5"),
            ("9223372036854775807", "1", "9223372036854775808"),
            ("1000000000000000000000000000000000000000001", "-1", "1000000000000000000000000000000000000000000"),
            ("0.1", "0.2", "0.30000000000000004"),
            ("1", "NaN", "\"NaN\""),
            ("1e308", "1e308", "\"Infinity\""),
        ] {
            assert_eq!(sum(&parse(a).unwrap(), &parse(b).unwrap()).unwrap().to_string(), total);
        }
    }
}
