//! Every log in the reference pages gives the output shown under it.

use boardwatch::record::Kind;

use crate::on;

/// Runs each `jsonl` block through the `console` block after it. A last line of `...` stands for the closing remarks.
fn run_examples(page: &str) -> Vec<&str> {
    fn run(example: &str) -> &str {
        let (log, rest) = example.split_once("```\n\n```console\n$ boardwatch ").expect("a log has its output");
        let (args, shown) = rest.split_once("```").unwrap().0.split_once('\n').unwrap();
        let out = on(log, args).out;
        let cut = || out.rsplit_once("\n\n").map(|(findings, _)| format!("{findings}\n...\n")).unwrap_or_default();
        assert_eq!(if shown.ends_with("...\n") { cut() } else { out.clone() }, shown, "{log}");
        log
    }
    page.split("```jsonl\n").skip(1).map(run).collect()
}

#[test]
fn each_kind_of_finding_has_logs_that_give_it_alone() {
    let page = include_str!("../../docs/findings.md");
    for kind in Kind::ALL.map(Kind::name) {
        let section = page.split("\n## ").find(|section| section.starts_with(kind)).expect(kind);
        let logs = run_examples(section);
        assert!(!logs.is_empty(), "{kind} has no example");
        for log in logs {
            let kinds = on(log, "check run.jsonl --json").column("kind");
            assert!(kinds.as_array().unwrap().iter().all(|found| found == kind), "{log}");
        }
    }
}

#[test]
fn the_format_page_opens_with_a_true_example() {
    assert_eq!(run_examples(include_str!("../../docs/log-format.md")).len(), 1);
}

#[test]
fn the_keys_for_importers_work_as_described() {
    let log = r#"{"source_note": "Reducers were guessed.", "uncertain": true}
{"seq": 1, "writer": "ann", "field": "f", "value": 1}
{"seq": 2, "writer": "bo", "op": "event", "event": "interrupt", "value": "approve?", "source_finding": {"kind": "lost_write", "level": "warning", "field": "f", "related": [1], "message": "It went."}}
{"source_line": {"line": 9, "text": "{oops", "damaged": "it is cut"}}
{"source_line": {"line": 12, "text": "a banner"}}
"#;
    for log in [log, &on(log, "log run.jsonl --json").out] {
        let found = on(log, "check run.jsonl --json");
        assert_eq!(found.column("line"), serde_json::json!([9, null]));
        assert_eq!(found.column("related"), serde_json::json!([[], [1]]));
        assert!(found.err.contains("Reducers were guessed."));
        assert!(on(log, "log run.jsonl").out.contains(r#"interrupt "approve?""#));
    }
}
