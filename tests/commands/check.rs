//! `check`: its three formats, its gate, and what it says it could not check.

use serde_json::json;

use crate::{RACE, fed, lines, on};

#[test]
fn json_has_one_finding_a_line() {
    let found = on(RACE, "check run.jsonl --json");
    assert_eq!(found.status, 1);
    for (key, expected) in [
        ("kind", json!(["lost_write", "conflict"])),
        ("level", json!(["error", "note"])),
        ("run", json!(["1", "1"])),
        ("seq", json!([3, 5])),
        ("field", json!(["cost", "cost"])),
        ("writer", json!(["bo", "cy"])),
        ("related", json!([[1], [3]])),
    ] {
        assert_eq!(found.column(key), expected);
    }
    assert_eq!(on(RACE, "check run.jsonl --summary --json").json(), [json!({"lost_write": 1, "conflict": 1})]);
    assert_eq!(on(RACE, "check run.jsonl --summary").out, "1 lost write and 1 conflict in 5 entries.\n");
}

#[test]
fn flags_move_the_gate() {
    let warned = lines([json!({"writer": "a", "field": "f", "value": [1]}), json!({"field": "f", "value": [2]})]);
    for (log, flags, status) in [
        (RACE, "--strict", 1),
        (RACE, "--allow lost_write", 0),
        (RACE, "--allow lost_write --strict", 0),
        (RACE, "--allow lost-write --deny conflict", 1),
        (RACE, "--allow conflict --deny conflict", 2),
        (RACE, "--allow lost", 2),
        (&warned, "--summary", 0),
        (&warned, "--strict", 1),
        (&warned, "--strict --allow dropped,conflict", 0),
        (&warned, "--deny dropped", 1),
        (&warned, "--deny conflict", 0),
    ] {
        assert_eq!(on(log, &format!("check run.jsonl {flags}")).status, status, "{flags}");
    }
    assert!(on(RACE, "check run.jsonl --allow lost_write").out.contains("Lost write at #3"));
}

#[test]
fn a_retry_storm_is_one_row_that_says_whether_it_read_again() {
    let retry = json!({"writer": "bo", "field": "f", "value": 2, "base": 0, "accepted": false});
    let first = json!({"writer": "ann", "field": "f", "op": "append", "value": 1});
    let storm = lines([first].into_iter().chain(vec![retry; 100]));
    let out = on(&storm, "check run.jsonl").out;
    assert!(out.starts_with("note: Conflict at #2 to #101, 100 times\n"), "{out}");
    assert!(out.contains("because it had not seen ann append 1 to f at #1; it has not read again.\n"), "{out}");
    assert_eq!(out.matches("Cure:").count(), 1);
    assert_eq!(on(&storm, "check run.jsonl --json").json().len(), 100);
    let mended = storm + r#"{"writer": "bo", "field": "f", "value": [1, 2], "base": 1}"#;
    assert!(on(&mended, "check run.jsonl").out.contains("; it read again.\n"));
}

#[test]
fn a_forgotten_reducer_is_one_row_for_each_writer_after_any_error() {
    let turns = (0..40).map(|n| json!({"writer": format!("w{}", n % 2), "field": "pool", "value": [n]}));
    let log = lines(turns.chain([json!({"writer": "x", "field": "pool", "value": [], "base": 39})]));
    let out = on(&log, "check run.jsonl").out;
    assert_eq!(
        out.lines().filter(|line| line.starts_with(['e', 'w'])).collect::<Vec<_>>(),
        [
            "error: Lost write at #41",
            "warning: Dropped value at #2 to #40, 20 times",
            "warning: Dropped value at #3 to #39, 19 times"
        ]
    );
}

#[test]
fn a_loss_in_a_long_value_names_the_part_that_is_gone() {
    let long = "a line that is long enough to fill the whole of a quotation on its own";
    for (shared, first, second, gone) in [
        (json!([long, 0]), json!([long, 0, "mine"]), json!([long, "yours"]), r#""mine""#),
        (json!(long), json!(format!("{long}\nmine")), json!(format!("{long}\nyours")), r#""mine""#),
        (json!({"a": long}), json!({"a": long, "b": 1}), json!({"a": long, "c": 1}), "b: 1"),
    ] {
        let write = |(writer, value, base)| json!({"writer": writer, "field": "f", "value": value, "base": base});
        let log = lines([("x", shared, 0), ("ann", first, 1), ("bo", second, 1)].map(write));
        let out = on(&log, "check run.jsonl").out;
        assert!(out.contains(&format!(", which lacks {gone}.\n")), "{out}");
    }
}

#[test]
fn a_write_lost_to_an_equal_number_is_not_lost_again() {
    let write = |(writer, value, base)| json!({"writer": writer, "field": "n", "value": value, "base": base});
    let log = lines([("a", 10, 0), ("b", 11, 1), ("c", 11, 1), ("d", 12, 0)].map(write));
    let found = on(&log, "check run.jsonl --json");
    assert_eq!(found.column("kind"), json!(["lost_write", "conflict"]));
}

#[test]
fn it_says_what_it_could_not_check() {
    let write = |writer| json!({"writer": writer, "field": "f", "value": writer});
    let bare = lines(["ann", "bo"].map(write));
    let (text, as_json) = (on(&bare, "check run.jsonl"), on(&bare, "check run.jsonl --json"));
    assert_eq!((text.status, as_json.out.as_str()), (0, ""));
    for said in [text.out, as_json.err, on(&bare, "check run.jsonl --format markdown").out] {
        assert!(
            said.contains("Lost writes cannot be proved") && said.contains("Field names were not checked"),
            "{said}"
        );
    }
    assert!(!on(&bare, "check run.jsonl --fields f").out.contains("Field names"));

    let one_reads = lines([json!({"writer": "ann", "op": "read"})]) + &bare;
    assert!(on(&one_reads, "check run.jsonl").out.contains("Losses caused by 1 of 2 writes cannot be proved"));

    let out = on(&format!("{RACE}{{\"fields\": [\"f\"]}}\n{bare}"), "check run.jsonl").out;
    assert!(out.contains("Lost write at #3 in run 1\n") && out.contains("\nRun 2: Lost writes cannot be"), "{out}");
}

#[test]
fn the_report_has_both_values_the_board_and_a_way_back() {
    let report = on(RACE, "check run.jsonl --format markdown");
    assert_eq!(report.status, 1);
    for part in [
        "# Audit of `run.jsonl`\n",
        &format!("{} bytes", RACE.len()),
        "## Checked\n",
        "### Lost write at seq 3 (error)\n",
        "- Seq 1, `ann`: `cost = 108`\n- Seq 3, `bo`: `cost = 120`\n",
        "- Open it: `boardwatch run.jsonl --at 3`\n",
        "- `cost`: `120`, by `bo` at seq 3\n",
        "- `hotel`: unset\n",
    ] {
        assert!(report.out.contains(part), "{part} is not in\n{}", report.out);
    }
    assert!(fed(RACE, "check - --format markdown").out.contains("`boardwatch - --at 3`"));
}

fn kinds_in(log: &str) -> serde_json::Value {
    let folder = crate::folder(&[("run.jsonl", log)]);
    crate::finish(&mut crate::command(folder.path(), "check run.jsonl --json")).column("kind")
}

#[test]
fn a_refused_whole_board_is_a_conflict_on_each_difference() {
    let log = r#"{"writer": "a", "state": {"x": 1, "y": 1}}
{"writer": "b", "state": {"x": 2, "y": 1}, "accepted": false}
{"writer": "b", "state": {"x": 2, "y": 1}}"#;
    assert_eq!(kinds_in(log), serde_json::json!(["conflict"]));
    let folder = crate::folder(&[("run.jsonl", log)]);
    let board = |args| crate::finish(&mut crate::command(folder.path(), args)).out;
    assert_eq!(board("state run.jsonl --json --at 2"), "{\"x\":1,\"y\":1}\n");
    assert_eq!(board("state run.jsonl --json"), "{\"x\":2,\"y\":1}\n");
}

#[test]
fn replacing_the_initial_list_is_no_forgotten_reducer() {
    let log = r#"{"state": {"plan": ["seed"]}}
{"writer": "a", "field": "plan", "value": ["real"]}"#;
    assert_eq!(kinds_in(log), serde_json::json!([]));
}

#[test]
fn races_on_very_wide_lines_are_all_found() {
    let line = |writer: &str| {
        let updates: serde_json::Map<_, _> =
            (0..3000).map(|nth| (format!("f{nth}"), format!("{writer}{nth}").into())).collect();
        format!("{}\n", serde_json::json!({"writer": writer, "base": 0, "updates": updates}))
    };
    let folder = crate::folder(&[("run.jsonl", &(line("a") + &line("b")))]);
    let found = crate::finish(&mut crate::command(folder.path(), "check run.jsonl --json")).json();
    assert_eq!(found.len(), 3000);
    assert!(
        found[2999]["message"]
            .as_str()
            .unwrap()
            .contains(r#"write "a2999" to f2999 at #1, and erased it with "b2999""#)
    );
}

#[test]
fn the_reports_command_reads_the_source_the_same_way() {
    let report =
        on(&RACE.replace("writer", "z"), "check run.jsonl --format markdown --map writer=z --fields cost --no-split");
    assert!(
        report.out.contains("`boardwatch run.jsonl --fields=cost --map=writer=z --no-split --at 3`"),
        "{}",
        report.out
    );
}

#[test]
fn bases_that_count_something_else_leave_lost_writes_unchecked() {
    let report =
        on(r#"{"seq": 1, "writer": "a", "field": "x", "value": 1, "base": 17}"#, "check run.jsonl --format markdown");
    let (checked, unchecked) = report.out.split_once("## Not checked").unwrap();
    assert!(!checked.contains("Lost writes") && unchecked.contains("Lost writes may be missed"), "{}", report.out);
}

#[test]
fn a_reducer_for_a_misspelt_field_is_pointed_out() {
    assert!(on(RACE, "state run.jsonl --reducer cots=add").err.contains("did you mean \"cost\"?"));
    assert_eq!(on(RACE, "state run.jsonl --reducer cost=add").err, "");
}

#[test]
fn an_export_keeps_the_board_despite_spare_keys_and_late_declarations() {
    for log in [
        r#"{"writer": "a", "field": null, "value": null, "updates": {"x": 1, "y": 2}}"#,
        r#"{"writer": "a", "value": 7, "state": {"x": 1, "y": 2}}"#,
        r#"{"seq": 1, "writer": "a", "field": "x", "value": 1}
{"seq": 3, "writer": "a", "field": "y", "value": 2}
{"fields": {"x": {}, "y": {"reducer": "append"}}}
{"seq": 2, "writer": "a", "field": "x", "value": 1}"#,
    ] {
        let export = on(log, "log run.jsonl --json --no-split").out;
        assert_eq!(on(&export, "state run.jsonl --json").json(), [json!({"x": 1, "y": 2})], "{export}");
    }
}

#[test]
fn one_result_for_several_updates_is_a_fault() {
    let reduce = r#"{"seq": 6, "writer": "a", "op": "reduce", "updates": {"cost": 2}, "result": {"cost": 3}}"#;
    assert!(on(&format!("{RACE}{reduce}\n"), "check run.jsonl").out.contains("one `result` for its `updates`"));
}

#[test]
fn letter_case_and_spaces_are_those_of_any_script() {
    for names in [["ΟΔΟΣ", "οδος"], ["Größe", "GRÖSSE"], ["会议室", "会议\u{3000}室"]] {
        let log = lines(names.map(|field| json!({"writer": "a", "field": field, "value": 1})));
        assert_eq!(kinds_in(&log), json!(["unknown_field"]), "{names:?}");
    }
}
