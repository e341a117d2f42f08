//! Text from a log stays text, in a terminal and in Markdown.

use serde_json::json;

use crate::{among, lines, on};

/// A log with `text` wherever a log can have text, and findings of most kinds to quote it.
fn log_of(text: &str) -> String {
    let [other, unknown] = ["other", "unknown"].map(|name| format!("{name}{text}"));
    let finding = json!({"kind": "conflict", "level": "note", "field": text, "message": text, "cure": text});
    let records = [
        json!({"fields": {text: {"owner": text}}}),
        json!({"source_note": text}),
        json!({"writer": text, "field": text, "value": {text: [text]}, "ts": text, "note": text, text: text}),
        json!({"writer": other, "field": text, "value": {text: text.repeat(9)}, "base": 0}),
        json!({"writer": other, "field": text, "value": text, "base": 0, "accepted": false}),
        json!({"writer": text, "field": unknown, "value": [text], "source_finding": finding}),
        json!({"writer": text, "to": text, "message": text}),
        json!({"writer": text, "op": "event", "event": text, "value": text}),
        json!({"state": {text: {text: text}}, "ts": text}),
        json!({"writer": text, "field": text, "value": 1, "seq": text}),
        json!({"fields": {text: {"reducer": text}}}),
    ];
    let in_run = |run: &str| {
        lines(records.clone().map(|mut record| {
            record["run"] = run.into();
            record
        }))
    };
    format!("{}{}banner {}\n", in_run(&other), in_run(text), text.replace('\n', ""))
}

#[test]
fn nothing_printed_can_act_on_a_terminal() {
    let text = "x\u{1b}]52;c;aGk=\u{7}\u{9b}2J\u{202e}\u{2066}\r\u{7f}\nforged";
    let log = log_of(text);
    let name = if cfg!(unix) { "b\u{1b}[2J\u{202e}.jsonl" } else { "b.jsonl" };
    let files = [("run.jsonl", &*log), (name, &log.replace("unknown", "new"))];
    let compare = format!("diff run.jsonl {name}");
    let both = ["state .", "log .", "check .", "blame .", "diff . 1 4", "runs .", "runs run.jsonl", &compare];
    let text_only =
        ["run.jsonl", "log . --other", "check . --format markdown", "state . --run other", "blame . unknown"];
    let with_json = both.iter().map(|args| format!("{args} --json"));
    for args in with_json.chain(both.into_iter().chain(text_only).map(String::from)) {
        let output = among(&files, &args);
        let printed = output.out + &output.err;
        // Only on Unix can a file's name have an escape.
        assert!(printed.contains("\\u001b") || !cfg!(unix) && args.starts_with("runs ."), "{args} printed\n{printed}");
        let acts = |c: char| c.is_control() && c != '\n' || matches!(c, '\u{202e}' | '\u{2066}');
        assert!(!printed.contains(acts) && !printed.contains("\nforged"), "{args} printed {printed:?}");
    }
    assert_eq!(on(&log, "state run.jsonl --json").json(), [json!({text: {text: text}})]);
}

/// Markdown without its code spans: a span opens at a run of backticks and closes at the next run of that length.
fn outside_code(line: &str) -> String {
    let (mut outside, mut fence) = (String::new(), None);
    for run in line.as_bytes().chunk_by(|a, b| (*a == b'`') == (*b == b'`')) {
        match (run[0] == b'`', fence) {
            (true, None) => fence = Some(run.len()),
            (true, Some(length)) if length == run.len() => fence = None,
            (false, None) => outside += str::from_utf8(run).unwrap(),
            _ => {}
        }
    }
    assert_eq!(fence, None, "a span is left open in {line}");
    outside
}

#[test]
fn a_report_keeps_log_text_in_code_spans() {
    for text in ["`<EVIL>[a](b)`` @EVIL`", "EVIL\n\n# EVIL\n```", "\\`EVIL\\"] {
        let report = on(&log_of(text), "check run.jsonl --format markdown").out;
        assert!(report.matches("EVIL").count() > 20);
        for line in report.lines() {
            assert!(!outside_code(line).contains("EVIL"), "{line}");
        }
    }
}
