//! Search passes over most lines unread. It must find what reading every entry would.

use boardwatch::run::NO_FIELD;
use boardwatch::run::query::{Filter, Progress, smart_case};
use serde_json::Value;

use crate::generate::Generator;
use crate::subject::{read, text_of};

fn texts(value: &Value) -> Vec<String> {
    match value {
        Value::String(text) => vec![text.clone()],
        Value::Array(items) => items.iter().flat_map(texts).collect(),
        Value::Object(members) => members.keys().cloned().chain(members.values().flat_map(texts)).collect(),
        other => vec![other.to_string()],
    }
}

#[test]
fn search_finds_what_reading_every_entry_does() {
    let plain = text_of(&Generator::long_log(1, 3000));
    let respelt = |(nth, line): (usize, &str)| match nth % 50 {
        0 => line.replace('海', "\\u6d77").replace("ann", "\\u0061nn"),
        1 => line.replace('"', "'").replace("null", "None"),
        2 => format!("INFO cost {line}"),
        _ => line.into(),
    };
    let log = read(&plain.split_inclusive('\n').enumerate().map(respelt).collect::<String>());
    let run = &log.runs[0];
    let mut sizes = std::collections::BTreeSet::new();
    for pattern in ["海", "ann", "null", "cost", "No_", r"\bbo\b", "[^海]*海", r"\w\s\w", "3", "^1$", "absent"] {
        let pattern = smart_case(pattern).unwrap();
        let matches = |&pos: &u32| {
            let row = run.index.row(pos);
            let value = run.read(|values| values.written(&row, usize::MAX)).unwrap();
            let mut all = value.iter().flat_map(texts).collect::<Vec<_>>();
            all.push(run.index.writers.get(row.writer).into());
            all.extend((row.field != NO_FIELD).then(|| run.index.fields.get(row.field).into()));
            all.iter().any(|text| pattern.is_match(text.as_bytes()))
        };
        let expected: Vec<u32> = (0..run.index.len()).filter(matches).collect();
        let filter = Filter { pattern: Some(pattern.clone()), ..Filter::default() };
        assert_eq!(filter.select(run, 0..run.index.len(), &Progress::default()).unwrap(), expected, "{pattern}");
        sizes.insert(expected.len());
    }
    assert!(sizes.len() > 7, "{sizes:?}");
}
