//! Structural differences: nested keys, list items and lines of text.

use std::time::{Duration, Instant};

use serde::Serialize;
use similar::{Algorithm, DiffOp, capture_diff_slices_deadline};

use super::{Value, fingerprint, same};

/// Past this a diff is still right, but may not be the shortest.
const PATIENCE: Duration = Duration::from_millis(500);

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Change {
    /// Such as `.limits.bags`, `[2]` or `:3` for a line. Empty for the whole value.
    pub path: String,
    pub removed: bool,
    pub value: Value,
}

pub fn diff(before: Option<&Value>, after: Option<&Value>) -> Vec<Change> {
    let mut differ = Differ { changes: Vec::new(), deadline: Instant::now() + PATIENCE };
    differ.values("", before, after);
    differ.changes
}

struct Differ {
    changes: Vec<Change>,
    deadline: Instant,
}

impl Differ {
    fn note(&mut self, path: String, removed: bool, value: &Value) {
        self.changes.push(Change { path, removed, value: value.clone() });
    }

    fn values(&mut self, path: &str, before: Option<&Value>, after: Option<&Value>) {
        match (before, after) {
            (Some(Value::Object(old)), Some(Value::Object(new))) => {
                for key in old.keys().chain(new.keys().filter(|key| !old.contains_key(*key))) {
                    self.values(&format!("{path}.{key}"), old.get(key), new.get(key));
                }
            }
            (Some(Value::Array(old)), Some(Value::Array(new))) => {
                self.sequences(old, new, |nth| format!("{path}[{nth}]"))
            }
            (Some(Value::String(old)), Some(Value::String(new))) if old.contains('\n') || new.contains('\n') => {
                let lines = |text: &str| text.split('\n').map(Value::from).collect::<Vec<_>>();
                self.sequences(&lines(old), &lines(new), |nth| format!("{path}:{}", nth + 1));
            }
            (Some(old), Some(new)) if same(old, new) => {}
            _ => {
                before.into_iter().for_each(|old| self.note(path.into(), true, old));
                after.into_iter().for_each(|new| self.note(path.into(), false, new));
            }
        }
    }

    fn sequences(&mut self, old: &[Value], new: &[Value], path: impl Fn(usize) -> String) {
        let prints = |items: &[Value]| items.iter().map(fingerprint).collect::<Vec<_>>();
        for op in capture_diff_slices_deadline(Algorithm::Myers, &prints(old), &prints(new), Some(self.deadline)) {
            let (gone, come) = (op.old_range(), op.new_range());
            match op {
                DiffOp::Equal { .. } => {}
                DiffOp::Replace { .. }
                    if gone.len() == come.len() && old[gone.clone()].iter().all(Value::is_object) =>
                {
                    gone.zip(come).for_each(|(was, is)| self.values(&path(is), Some(&old[was]), Some(&new[is])));
                }
                _ => {
                    gone.for_each(|nth| self.note(path(nth), true, &old[nth]));
                    come.for_each(|nth| self.note(path(nth), false, &new[nth]));
                }
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn keys_items_and_lines_are_named() {
        let before = json!({"limits": {"bags": 1}, "list": ["a", "b"], "text": "one\ntwo", "n": 1});
        let after = json!({"n": 1.0, "limits": {"guests": 2}, "list": ["b", "c"], "text": "one\n2"});
        let line =
            |change: &Change| format!("{}{} {}", if change.removed { '-' } else { '+' }, change.path, change.value);
        assert_eq!(
            diff(Some(&before), Some(&after)).iter().map(line).collect::<Vec<_>>(),
            [
                "-.limits.bags 1",
                "+.limits.guests 2",
                "-.list[0] \"a\"",
                "+.list[1] \"c\"",
                "-.text:2 \"two\"",
                "+.text:2 \"2\""
            ]
        );
    }
}
