//! Seeded mutations of each text format: nothing panics, and a log fed in pieces equals the log read whole.

use std::collections::BTreeSet;

use boardwatch::value::literal;
use fastrand::Rng;

use crate::harness::*;

const ROUNDS: usize = 50;

const LINES: &str = r#"{"fields": {"cost": {"owner": "a"}, "notes": {"reducer": "append"}}}
{"seq": 1, "writer": "a", "field": "cost", "value": "108 €", "base": 0}
Starting (again)
{"seq": 2, "writer": "b", "updates": {"cost": -1.5e3, "notes": ["海\u00e9"]}, "base": 0}
12:00 INFO {"seq": 3, "writer": "b", "state": {"cost": NaN}}
"#;
const RENAMED: &str = r#"{"Agent": "a", "key": "x", "newValue": [1, {"b": null}], "version": 1}
{"reader": "b", "key": "x"}
{"Agent": "b", "key": "x", "newValue": "é", "expectedVersion": 0, "outcome": "rejected"}
"#;
const ARRAY: &str = r#"[
  {
    "seq": 1, "writer": "a",
    "field": "x", "value": {"é": [1, 2]}
  },
  {"seq": 2, "writer": "b", "field": "y", "value": true}
]
"#;
const PRINTED: &str = "Board(x=None, log=[])
Board(x=(1, 'é'), log=[Entry(seq=1, writer='a', field='x', value=(1, 'é'))])
{'seq': 2, 'writer': 'b', 'field': 'x', 'value': {<T.A: 1>: datetime.date(2025, 3, 1), 'b': b'\\x00'}}
";
const CLASSROOM: &str = "Inicio\n#1 supervisor escribió member='Ana'\n#2 salas escribió room={'n': [1, 2]}\n";
const SESSION: &str = r#"{"id": "1", "author": "a", "invocationId": "i", "actions": {"stateDelta": {"x": "é"}}, "timestamp": 1.5}
{"id": "2", "author": "b", "invocationId": "i", "branch": "p.b", "actions": {"stateDelta": {"x": [2]}}, "timestamp": 2}
"#;
const STREAM: &str = "('updates', {'a': {'notes': ['é']}})\n('values', {'notes': ['é']})\n\
                      ('updates', {'b': {'notes': ['y']}})\n('values', {'notes': ['é', 'y']})\n";
const SEEDS: [&str; 7] = [LINES, RENAMED, ARRAY, PRINTED, CLASSROOM, SESSION, STREAM];

fn mutated(seed: &[u8], rng: &mut Rng) -> Vec<u8> {
    const BYTES: &[u8] = b"{}[]()<>\"'\\,:= \n\r\0\xff\xc3-.09exu";
    let mut bytes = seed.to_vec();
    for _ in 0..rng.usize(1..5) {
        let at = rng.usize(..=bytes.len());
        let span = at..bytes.len().min(at + rng.usize(..30));
        match rng.u8(..4) {
            0 => drop(bytes.drain(span)),
            1 => drop(bytes.splice(at..at, bytes[span].to_vec())),
            _ => bytes.insert(at, BYTES[rng.usize(..BYTES.len())]),
        }
    }
    bytes
}

/// The entries, and the lines that gave none.
fn summary(reading: &Reading) -> (Vec<String>, BTreeSet<u64>) {
    let log = &reading.log;
    let records = log.runs.iter().flat_map(|run| {
        (0..run.index.len()).map(|pos| format!("{:?}", run.read(|values| values.record(pos)).unwrap()))
    });
    let lines = log.damaged.iter().map(|damage| damage.line).chain(log.other_lines.iter().map(|other| other.0));
    (records.collect(), lines.collect())
}

/// Returns whether it held any entry.
fn assert_pieces_equal_whole(bytes: &[u8], rng: &mut Rng) -> bool {
    let log = Scratch::with("");
    let (mut live, mut rest) = (Reading::live(&log.path), bytes);
    while !rest.is_empty() {
        log.append(rest.split_off(..rng.usize(1..=rest.len().min(150))).unwrap());
        if live.poll().is_err() {
            return false;
        }
    }
    let whole = summary(&Reading::live(&log.path));
    assert_eq!(summary(&live), whole, "{}", bytes.escape_ascii());
    !whole.0.is_empty()
}

#[test]
fn every_format_and_encoding_reads_the_same_in_pieces() {
    let mut rng = Rng::with_seed(1);
    for seed in SEEDS {
        for bytes in [seed.into(), seed.replace('\n', "\r\n").into(), utf16(seed), gzip(seed)] {
            assert!((0..5).all(|_| assert_pieces_equal_whole(&bytes, &mut rng)), "{seed}");
        }
    }
}

#[test]
fn damaged_logs_read_the_same_in_pieces() {
    let mut rng = Rng::with_seed(2);
    for seed in SEEDS {
        let mut read = 0;
        for _ in 0..ROUNDS {
            let bytes = [mutated(seed.as_bytes(), &mut rng), b"\n".into()].concat();
            read += usize::from(assert_pieces_equal_whole(&bytes, &mut rng));
        }
        assert!(read > ROUNDS / 2, "{seed}");
    }
}

#[test]
fn a_damaged_log_gives_entries_or_a_reason() {
    let (mut rng, log) = (Rng::with_seed(3), Scratch::absent());
    for seed in SEEDS.into_iter().cycle().take(ROUNDS * 20) {
        let bytes = mutated(seed.as_bytes(), &mut rng);
        log.write(&bytes);
        let mut reading = Reading::new(&log.path, false);
        if reading.poll().is_ok() && reading.status().doubt.is_none() {
            let (records, lines) = summary(&reading);
            let told = records.len() + lines.len() + reading.log.unfinished.iter().len();
            assert!(told > 0, "{}", bytes.escape_ascii());
        }
    }
}

#[test]
fn a_parsed_literal_survives_being_written_as_json() {
    let (mut rng, mut parsed) = (Rng::with_seed(4), 0);
    for line in SEEDS.iter().flat_map(|seed| seed.lines()).cycle().take(ROUNDS * 300) {
        let text = String::from_utf8_lossy(&mutated(line.as_bytes(), &mut rng)).into_owned();
        if let Ok(value) = literal::parse(&text) {
            assert_eq!(literal::parse(&value.to_string()), Ok(value), "{text}");
            parsed += 1;
        }
        let _ = literal::parse_start(&text, rng.usize(..=text.len()));
    }
    assert!(parsed > 500);
}
