//! Values as the reference describes them: what an op does, what a change is, and when it holds.

use serde_json::{Map, Value};

/// Spells every number one way, so that `==` is the format's equality.
pub fn plain(value: &Value) -> Value {
    match value {
        Value::Number(number) => number.as_f64().unwrap().into(),
        Value::Array(items) => items.iter().map(plain).collect(),
        Value::Object(members) => members.iter().map(|(key, value)| (key.clone(), plain(value))).collect(),
        other => other.clone(),
    }
}

/// What `append`, `add` or `merge` leaves, or `None` where the types do not fit.
pub fn fold(op: &str, old: Option<&Value>, new: &Value) -> Option<Value> {
    use Value::{Array, Number, Object, String};
    Some(match (op, old.filter(|old| !old.is_null()), new) {
        ("append" | "add", Some(Array(old)), Array(new)) => Array([&old[..], new].concat()),
        ("append", Some(Array(old)), item) => old.iter().chain([item]).cloned().collect(),
        ("append" | "add", None, Array(_)) | ("add", None, Number(_) | String(_)) | ("merge", None, Object(_)) => {
            new.clone()
        }
        ("append", None, item) => Array(vec![item.clone()]),
        ("add", Some(Number(old)), Number(new)) => (old.as_f64()? + new.as_f64()?).into(),
        ("add", Some(String(old)), String(new)) => format!("{old}{new}").into(),
        ("merge", Some(Object(old)), Object(new)) => Object(old.clone().into_iter().chain(new.clone()).collect()),
        _ => return None,
    })
}

pub fn items(value: Option<&Value>) -> &[Value] {
    value.and_then(Value::as_array).map_or(&[], Vec::as_slice)
}

pub fn keys(value: Option<&Value>) -> Vec<&String> {
    value.and_then(Value::as_object).into_iter().flat_map(Map::keys).collect()
}

fn lines(value: Option<&Value>) -> Vec<&str> {
    value.and_then(Value::as_str).unwrap_or("").lines().collect()
}

fn whole(value: Option<&Value>) -> Option<&Value> {
    value.filter(|value| value.is_null() || value.is_boolean() || value.is_number())
}

/// Whether `now` has all that was added between `before` and `after`, and none of what was removed.
fn keeps<T: PartialEq>([before, after, now]: [&[T]; 3]) -> bool {
    before.iter().chain(after).all(|part| {
        let [before, after, now] = [before, after, now].map(|parts| parts.iter().filter(|it| *it == part).count());
        before == after || if after > before { now >= after } else { now <= after }
    })
}

fn parts_hold(values: [Option<&Value>; 3]) -> bool {
    let (lines, keys, wholes) = (values.map(lines), values.map(keys), values.map(whole));
    keeps(values.map(items))
        && keeps(lines.each_ref().map(Vec::as_slice))
        && keeps(keys.each_ref().map(Vec::as_slice))
        && keeps(wholes.each_ref().map(Option::as_slice))
        && keys[0].iter().chain(&keys[1]).all(|key| parts_hold(values.map(|value| value?.get(key))))
}

/// Whether the change from `before` to `after` holds in `now`.
pub fn holds(before: Option<&Value>, after: Option<&Value>, now: Option<&Value>) -> bool {
    if whole(before).is_some() && after.is_none() { now.is_none() } else { parts_hold([before, after, now]) }
}

/// A write changed something if going back would undo it.
pub fn is_change(before: Option<&Value>, after: Option<&Value>) -> bool {
    !holds(before, after, before)
}
