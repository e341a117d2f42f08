//! Input at and past the limits, under caps on memory and processor time that runaway work would break.

use std::fs::OpenOptions;

use serde_json::json;

use crate::harness::*;

fn capped(log: &Scratch, args: &[&str]) -> Outcome {
    Outcome::of(binary_after("ulimit -d 1000000; ulimit -t 60").args(args).arg(&log.path))
}

fn state(content: impl AsRef<[u8]>) -> Outcome {
    capped(&Scratch::with(content), &["state", "--json"])
}

fn write_of(value: &str) -> String {
    format!("{{\"value\": {value}, \"agent\": \"w\", \"key\": \"f\"}}\n")
}

/// Makes a log longer without using the disk.
fn padded(start: &str, length: u64) -> Scratch {
    let log = Scratch::with(start);
    OpenOptions::new().write(true).open(&log.path).unwrap().set_len(length).unwrap();
    log
}

#[test]
fn a_line_of_64_mib_is_read_and_a_far_longer_one_refused() {
    let start = writes("old", 1..=1000);
    let log = padded(&start, 65 << 20);
    log.append(format!("\n{}", writes("new", 1001..=1001)));
    assert_eq!(capped(&log, &["state", "--json"]).json(), json!({"f": "new1001"}));
    capped(&padded(&start, 20 << 30), &["state"]).assert_refused("longer than the limit of 128 MiB");
}

#[test]
fn a_huge_first_line_costs_only_itself() {
    let text = "x".repeat(10 << 20);
    let firsts = [write_of(&format!("\"{text}\"")), write_of(&format!("[{}0]", "[0],".repeat(2 << 20))), text + "\n"];
    for first in firsts {
        assert_eq!(state(first + &write_of("2")).json(), json!({"f": 2}));
    }
}

#[test]
fn invalid_utf8_costs_only_its_line() {
    let good = write_of("1").replace("\"f\"", "\"g\"");
    let bad = b"{\"value\": \"caf\xe9\", \"agent\": \"w\", \"key\": \"f\"}\n";
    for (content, line) in [([bad, good.as_bytes()], 1), ([good.as_bytes(), bad], 2)] {
        let outcome = state(content.concat());
        assert_eq!(outcome.json(), json!({"g": 1}));
        assert!(outcome.err.contains(&format!("line {line} was not read: it is not UTF-8")), "{}", outcome.err);
    }
}

#[test]
fn nesting_is_read_to_128_and_refused_far_past_it() {
    let nested = |depth| "[".repeat(depth) + &"]".repeat(depth);
    assert_eq!(state(write_of(&nested(128))).out.trim(), format!("{{\"f\":{}}}", nested(128)));
    for quote in ["\"", "'"] {
        let outcome = state((write_of("1") + &write_of(&nested(1_000_000))).replace('"', quote));
        assert_eq!(outcome.json(), json!({"f": 1}));
        assert!(outcome.err.contains("line 2 was not read: it is nested deeper"), "{}", outcome.err);
    }
}

#[test]
fn a_bomb_is_refused_long_before_it_is_unpacked() {
    state(gzip(vec![0; 1 << 20]).repeat(10_000)).assert_refused("binary");
}

#[test]
fn an_import_past_its_limit_is_refused_unread() {
    let start = format!("[{}", writes("old", 1..=1000).replace('\n', ",\n"));
    capped(&padded(&start, 2 << 30), &["state"]).assert_refused("limit of 1 GiB");
}

#[test]
fn keys_nested_in_keys_do_not_multiply() {
    let key = "{".repeat(100) + "'a': 1" + &"}: 1".repeat(99) + "}";
    assert!(state(write_of(&key).replace('"', "'")).json()["f"].is_object());
}

#[test]
fn endless_spellings_of_a_key_are_not_all_compared() {
    let spelling = |n: usize| format!(", \"agent{}{}\": \"w\"", "_".repeat(n / 100), "-".repeat(n % 100));
    let log = write_of("1").replace('}', &((1..10_000).map(spelling).collect::<String>() + "}"));
    assert_eq!(state(log).json(), json!({"f": 1}));
}

#[test]
fn many_records_on_one_line_are_read_once_each() {
    let padding = "é".repeat(100);
    let line: String =
        (1..=30_000).map(|n| format!("{{'writer':'w','field':'f','value':{n},'p':'{padding}'}} ")).collect();
    assert_eq!(state(line).json(), json!({"f": 30_000}));
}

#[test]
fn brackets_that_never_close_are_not_read_over_and_over() {
    let tangle = "[\n".repeat(120) + &"1,\n".repeat(100_000) + "oops\n";
    let outcome = state(format!("[{}]\n{tangle}", write_of("1")));
    assert_eq!(outcome.json(), json!({"f": 1}));
    assert!(outcome.err.contains("brackets never close"), "{}", outcome.err);
}

#[test]
fn many_runs_share_one_large_declaration() {
    let declaration = json!({"fields": (0..5000).map(|n| format!("f{n}")).collect::<Vec<_>>()});
    let run =
        |n| json!({"run": n, "writer": "w", "field": format!("f{}", n * 5000 / 9999), "value": n}).to_string() + "\n";
    let log = Scratch::with(format!("{declaration}\n{}", (0..10_000).map(run).collect::<String>()));
    assert_eq!(
        capped(&log, &["check", "--summary", "--json", "--allow", "unknown_field"]).json(),
        json!({"unknown_field": 1})
    );
    assert_eq!(capped(&log, &["state", "--run", "7"]).out.lines().count(), 5000);
}
