//! Home-made logs that must open, and other files that must not.

use serde_json::{Value, json};

use crate::harness::*;

/// Each entry as `writer op field=value`, with a mark if it was refused.
#[track_caller]
fn entries(content: impl AsRef<[u8]>, flags: &[&str]) -> Vec<String> {
    let outcome = run_on(content, &[&["log", "--json"], flags].concat());
    assert_eq!(outcome.code, Some(0), "{}", outcome.err);
    let describe = |line: &str| {
        let record: Value = serde_json::from_str(line).unwrap();
        assert!(record.get("source_line").is_none(), "{line}");
        let text = |key: &str, absent| record[key].as_str().unwrap_or(absent).to_owned();
        let value = record.get("value").map(|value| format!("={value}")).unwrap_or_default();
        let mark = if record["accepted"] == false { " refused" } else { "" };
        record
            .get("seq")
            .map(|_| format!("{} {} {}{value}{mark}", text("writer", "?"), text("op", "set"), text("field", "")))
    };
    outcome.out.lines().filter_map(describe).collect()
}

/// Lines of JSON, from objects written without quotes around their keys.
fn lines(objects: &[&str]) -> String {
    objects.iter().map(|object| format!("{}\n", boardwatch::value::literal::parse(object).unwrap())).collect()
}

#[test]
fn logs_shaped_like_real_emitters_open_with_no_flags() {
    let cases: &[(&[&str], &[&str])] = &[
        (&["{agent_id: 'a', key: 'x', delta: 1, version: 1, ts: 5}"], &["a set x=1"]),
        (&["{author_agent: 'a', key: 'x', value: 1, version: 1, created_at: 5}"], &["a set x=1"]),
        (&["{author_agent_id: 'a', key: 'x', payload_inline: 1, version: 1}"], &["a set x=1"]),
        (
            &[
                "{id: 1, agent_id: 'a', key: 'x', data: 1, event_type: 'write'}",
                "{id: 2, agent_id: 'b', key: 'x', event_type: 'delete'}",
            ],
            &["a set x=1", "b delete x"],
        ),
        (
            &[
                "{sequence: 1, agent: 'a', key: 'x', value: 1, expectedVersion: 0, accepted: true}",
                "{sequence: 2, agent: 'b', key: 'x', value: 2, expectedVersion: 0, accepted: false, reason: 'not_owner'}",
            ],
            &["a set x=1", "b set x=2 refused"],
        ),
        (
            &[
                "{seq: 1, writer: 'a', key: 'x', value: 1}",
                "{seq: 2, reader: 'b', key: 'x'}",
                "{seq: 3, reader: 'c', key: 'x', value: 1}",
            ],
            &["a set x=1", "b read x", "c read x=1"],
        ),
        (
            &["{writer: 'a', key: 'x', value: 1}", "{writer: 'b', key: 'x', outcome: 'rejected'}"],
            &["a set x=1", "b set x refused"],
        ),
        (
            &[
                "{client_name: 'a', key: '/x', activity_type: 'INITIALISED', previous_value: null, current_value: 1}",
                "{client_name: 'b', key: '/x', activity_type: 'NO_OVERWRITE', previous_value: null, current_value: 1}",
                "{client_name: 'b', key: '/y', activity_type: 'ACCESS_DENIED', previous_value: null, current_value: null}",
                "{client_name: 'b', key: '/x', activity_type: 'READ', previous_value: null, current_value: 1}",
                "{client_name: 'a', key: '/x', activity_type: 'UNSET', previous_value: null, current_value: null}",
            ],
            &["a set /x=1", "b read /x", "a delete /x=null"],
        ),
    ];
    for (log, expected) in cases {
        assert_eq!(entries(lines(log), &[]), *expected);
    }
}

#[test]
fn a_removal_with_no_value_deletes() {
    for removal in ["'remove'", "'REMOVED'", "'deleted'", "'drop', new_value: null"] {
        let removal = format!("{{agent_name: 'b', key: 'k', action: {removal}}}");
        let log = lines(&["{agent_name: 'a', key: 'k', new_value: 1}", &removal]);
        assert_eq!(run_on(log, &["state", "--json"]).json(), json!({}), "{removal}");
    }
}

#[test]
fn a_line_that_is_nearly_a_record_is_a_fault_and_a_loggers_is_not() {
    let (ours, theirs) = ("{writer: 'a', field: 'x', value: 1}", "{agent: 'a', action: 'write', key: 'x', value: 1}");
    for (first, line, reason) in [
        (ours, "{writer: 'a', feild: 'x', value: 2}", "names no field"),
        (ours, "{agent: 'a', key: 'x', value: 3}", "`key`"),
        (ours, "{writer: 'a', field: 'x', op: 'wipe'}", "wipe"),
        (theirs, "{agent: 'a', action: 'archive', key: 'x'}", "archive"),
        (theirs, "{agent: 'a', action: 'remove', key: 'x', value: 1}", "remove"),
        (theirs, "{agent: 'a', action: 'write', value: 1}", "names no field"),
        (theirs, "{agent: 'a', action: 'score', value: 1}", "No findings"),
        (theirs, "{level: 'info', agent: 'a', action: 'lookup', key: 'x'}", "No findings"),
        (ours, "{msg: 'latency', writer: 'a', value: 3}", "No findings"),
        (ours, "{agent: 'a', status: 'started'}", "No findings"),
        (ours, "{metric: 'latency', value: 3}", "No findings"),
    ] {
        let outcome = run_on(lines(&[first, line]), &["check"]);
        assert!(outcome.out.contains(reason), "{line}: {}", outcome.out);
        assert_eq!(outcome.code, Some(i32::from(reason != "No findings")), "{line}");
    }
}

#[test]
fn whole_state_logs_give_their_last_board() {
    let burr = lines(&[
        "{type: 'begin_entry', action: 'a', inputs: {}, sequence_id: 0}",
        "{type: 'end_entry', action: 'a', result: {}, state: {x: 1}, sequence_id: 0, end_time: 5}",
        "{type: 'end_entry', action: 'b', result: {}, state: {x: 1, y: 2}, sequence_id: 1, end_time: 6}",
    ]);
    assert_eq!(run_on(burr, &["state", "--json"]).json(), json!({"x": 1, "y": 2}));
}

#[test]
fn the_map_that_a_refusal_suggests_reads_the_log() {
    for log in [
        "{id: 'i1', kind: 'field_change', actor: 'a', issue_id: 'b1', extra: {field: 'x', old_value: 0, new_value: 1}}",
        "{type: 'blackboard_write', agent: 'a', data: {key: 'x', value: 1, version: 1}}",
    ] {
        let refusal = run_on(lines(&[log]), &["state"]);
        refusal.assert_refused("--map ");
        let map = refusal.err.trim().rsplit(' ').next().unwrap();
        assert_eq!(entries(lines(&[log]), &["--map", map]), ["a set x=1"]);
    }
}

#[test]
fn keys_are_known_in_any_style() {
    for [writer, field, value] in
        [["agentName", "fieldName", "newValue"], ["WRITER", "FIELD", "VALUE"], ["Agent-Id", "field-name", "new-value"]]
    {
        assert_eq!(entries(json!({writer: "a", field: "x", value: 1}).to_string(), &[]), ["a set x=1"]);
    }
}

#[test]
fn two_possible_writers_are_left_to_the_user() {
    let log = lines(&["{agent: 'a', author: 'b', key: 'x', value: 1}"]);
    run_on(&log, &["state"]).assert_refused("--map writer=agent or --map writer=author");
    assert_eq!(entries(&log, &["--map", "writer=author"]), ["b set x=1"]);
}

#[test]
fn a_key_counts_when_it_first_comes_after_the_sample() {
    let start = lines(&["{Agent: 'a', Key: 'x', Value: 1}"]).repeat(2000);
    for (more, expected) in [
        ("Accepted: false", "b set x=2 refused"),
        ("outcome: 'rejected'", "b set x=2 refused"),
        ("status: 'conflict'", "b set x=2 refused"),
        ("status: 'thinking'", "b set x=2"),
        ("OP: 'add'", "b add x=2"),
        ("operation: 'add'", "b add x=2"),
    ] {
        let log = start.clone() + &lines(&[&format!("{{Agent: 'b', Key: 'x', Value: 2, {more}}}")]);
        assert_eq!(entries(log, &[])[2000..], [expected]);
    }
}

#[test]
fn a_key_that_the_sample_shows_to_be_the_users_own_stays_so() {
    let log = lines(&[
        "{writer: 'a', field: 'x', value: 1, status: 'busy'}",
        "{writer: 'a', field: 'x', value: 2, status: 'failed'}",
    ]);
    assert_eq!(entries(log, &[]), ["a set x=1", "a set x=2"]);
}

#[test]
fn other_logger_output_does_not_change_what_keys_mean() {
    let log = lines(&[
        "{level: 'info', msg: 'served', status: 200, type: 'http'}",
        "{agent: 'a', key: 'x', value: 1, status: 'ok'}",
        "{agent: 'b', key: 'x', value: 2, status: 'rejected'}",
    ]);
    assert_eq!(entries(format!("Starting {{now}}\n{log}"), &[]), ["a set x=1", "b set x=2 refused"]);
}

#[test]
fn records_are_found_after_much_other_output() {
    let log = "loading a model, please wait\n".repeat(100_000) + &lines(&["{agent: 'a', key: 'x', value: 1}"]);
    assert_eq!(entries(log, &[]), ["a set x=1"]);
}

#[test]
fn a_long_board_with_an_entry_to_a_line_still_declares_its_fields() {
    let board = format!("{{\"g\": null, \"log\": [\n{}]}}", writes("old", 1..=1000).trim().replace('\n', ",\n"));
    let findings = run_on(board, &["check", "--summary", "--json"]);
    assert_eq!(findings.out.trim(), r#"{"unknown_field":1}"#);
}

#[test]
fn text_lines_are_read_by_a_pattern() {
    let (log, pattern) =
        ("ready\nann set x to [1, 2]\nbo set y to two words\n", r"(?<writer>\S+) set (?<field>\S+) to (?<value>.*)");
    assert_eq!(entries(log, &["--pattern", pattern]), ["ann set x=[1,2]", "bo set y=\"two words\""]);
    assert_eq!(entries(log.replace('\n', "\r"), &["--pattern", pattern]), entries(log, &["--pattern", pattern]));
    run_on("nothing here\n", &["state", "--pattern", pattern]).assert_refused("no line matches");
    run_on(log, &["state", "--pattern", "(.*)"]).assert_refused("named groups");
    run_on(log, &["state", "--format-in", "text"]).assert_refused("--pattern");
}

#[test]
fn a_wrong_format_is_refused_rather_than_shown_as_empty() {
    for format in ["adk", "langgraph", "boardwatch", "documents", "json-lines"] {
        run_on("just some words\n", &["state", "--format-in", format]).assert_refused("");
    }
    run_on(lines(&["{agent: 'a', key: 'x', value: 1}"]), &["state", "--format-in", "boardwatch"])
        .assert_refused("`key`, which is not this log's key for the field");
    run_on(lines(&["{who: 'a', slot: 'x', val: 1}"]), &["state", "--format-in", "boardwatch"])
        .assert_refused("without --format-in");
}

#[test]
fn other_files_are_refused_in_one_line() {
    let package = "{\n  \"name\": \"app\",\n  \"version\": \"1.0.0\",\n  \"author\": \"a\",\n  \"scripts\": {\"test\": \"jest\"},\n  \"form\": {\"fields\": [\"a\"]}\n}\n";
    let served = lines(&[
        "{level: 'info', time: 1, msg: 'served', path: '/', status: 200}",
        "{level: 'warn', time: 2, msg: 'slow'}",
    ]);
    let clustered = lines(&["{level: 'info', node: 'n1', name: 'db', data: {rows: 2}, msg: 'query'}"]);
    let traced = lines(&["{timestamp: 't', level: 'INFO', fields: {message: 'hi'}, target: 'app'}"]);
    for (content, words) in [
        (package.as_bytes(), "among the keys name, version"),
        (served.as_bytes(), "among the keys level, time"),
        (clustered.as_bytes(), "--map"),
        (traced.as_bytes(), "--map"),
        (b"seq,writer,field,value\n1,a,x,1\n", "--pattern"),
        (b"It was a dark night (or so they say).\n[Exit]\n", "no record was found"),
        (b"#1 supervisor escribi\xf3 member='Ana'\n", "not UTF-8"),
        (b"{\n  \"log\": [\n    {\n      \"seq\": 1,\n", "ends inside a value"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR", "binary"),
        (b"\0\0\0\x18ftypmp42\0\0\0\0", "binary"),
        (&gzip(writes("old", 1..=9))[..40], "gzip"),
    ] {
        run_on(content, &["state"]).assert_refused(words);
    }
}

#[test]
fn refusals_and_reads_in_a_programs_own_words_leave_the_board_alone() {
    for (key, plain, odd, meaning) in [
        ("event", "'write'", "'write_rejected'", "b set x=2 refused"),
        ("event", "'write'", "'conflict'", "b set x=2 refused"),
        ("event", "'write'", "'read'", "b read x=2"),
        ("type", "'bb.write'", "'bb.read'", "b read x=2"),
        ("result", "'ok'", "'conflict'", "b set x=2 refused"),
        ("rejected", "false", "true", "b set x=2 refused"),
        ("result", "'ok'", "'failed'", "b set x=2"),
        ("type", "'fact'", "'conflict'", "b set x=2"),
        ("type", "'state_update'", "'observation'", "b set x=2"),
        ("rejected", "['y']", "['z']", "b set x=2"),
    ] {
        let line = |agent, value, word| format!("{{agent: '{agent}', key: 'x', value: {value}, {key}: {word}}}");
        assert_eq!(entries(lines(&[&line("a", 1, plain), &line("b", 2, odd)]), &[]), ["a set x=1", meaning], "{odd}");
    }
    let flagged = lines(&["{agent: 'a', key: 'x', value: 1, conflict: true}"]);
    let flagged_second = lines(&["{agent: 'a', key: 'y', value: 1}"]) + &flagged;
    assert!(run_on(flagged_second, &["check"]).out.contains("--map refused=conflict"));
    assert_eq!(entries(&flagged, &["--map", "refused=conflict"]), ["a set x=1 refused"]);
    assert_eq!(entries(&flagged, &["--map", "note=conflict"]), ["a set x=1"]);
}

#[test]
fn a_log_reads_the_same_however_its_program_printed_it() {
    let forms = [
        "{ writer: 'W', field: 'x', value: V }",
        "{\n  writer: 'W',\n  field: 'x',\n  value: V,\n  ts: 2027-01-02T17:12:25.136Z\n}",
        "{ writer: 'W', field: 'x', value: V, seen: Map(1) { 'k' => Set(2) { 1, 2 } } }",
        "writer='W' field='x' value=V",
        "OrderedDict([('writer', 'W'), ('field', 'x'), ('value', V)])",
        "{'writer': 'W', 'field': 'x', 'value': V, 'scores': array([1., 2.e-03], dtype=float32)}",
    ];
    for form in forms {
        let [a, b] = [("a", "1"), ("b", "2")].map(|(writer, value)| form.replace('W', writer).replace('V', value));
        let mut prints = vec![format!("{a}\n{b}\n"), format!("{a}\n{b}\n").replace('\n', "\r")];
        if form.starts_with('{') {
            prints.extend([
                format!("Write log: [{a}, {b}]\n"),
                format!("Log: [\n{a},\n{b}\n]\n"),
                format!("[{a}]\n[{a}, {b}]\n[{a}, {b}]\n"),
                format!("x=2 log=[{a}, {b}]\n"),
            ]);
        }
        prints.iter().for_each(|print| assert_eq!(entries(print, &[]), ["a set x=1", "b set x=2"], "{print}"));
    }
}

#[test]
fn arrays_that_only_start_alike_are_all_kept() {
    let write = |value| format!("{{'agent': 'a', 'key': 'x', 'value': {value}}}");
    let [one, two, three] = [1, 2, 3].map(write);
    let values =
        |text: String| entries(text, &[]).iter().map(|entry| entry.replace("a set x=", "")).collect::<String>();
    assert_eq!(values(format!("[{one}, {two}]\n[{one}, {three}]\n")), "1213");
    assert_eq!(values(format!("[{one}, {two}]\n[{one}]\n")), "121");
    assert_eq!(values(format!("[{one}]\n").repeat(3)), "111");
}

#[test]
fn langgraphs_wrappers_decide_whatever_the_fields_are_called() {
    let write = "{'writer': 'w', 'field': 'f', 'value': 1}";
    let dump = format!("('values', {{}})\n('updates', {{'a': {write}}})\n('values', {write})\n");
    assert_eq!(run_on(dump, &["state", "--json"]).json(), json!({"writer": "w", "field": "f", "value": 1}));
    run_on("{'q': 'hi', 'n': 0}\n{'q': 'hi', 'n': 1}\n", &["state"]).assert_refused("--format-in langgraph-stream");
}

#[test]
fn other_output_and_a_users_own_keys_do_not_change_a_log_of_ours() {
    let write = |value, more| format!("{{\"writer\": \"a\", \"field\": \"x\", \"value\": {value}{more}}}\n");
    for output in [
        r#"retrieved: [{"author": "Knuth", "name": "TAOCP", "content": "volume 1"}]"#,
        r#"tools: [{"name": "search"}]"#,
        "{ value: 3n, done: false }",
    ] {
        for gap in [" ", "\n"] {
            let own = r#", "rejected": true, "conflict": true, "status": "failed", "ok": false"#;
            let log = format!(
                "{output}\n{}",
                [write(1, ""), write(2, ""), write(1, own)].concat().replace(", ", &format!(",{gap}"))
            );
            assert_eq!(run_on(&log, &["state", "--json"]).json(), json!({"x": 1}), "{log}");
            assert_eq!(run_on(&log, &["check", "--summary", "--json"]).json(), json!({}), "{log}");
        }
    }
    for refusal in [r#", "status": "rejected""#, r#", "base": 0, "ok": false"#] {
        assert_eq!(entries(write(1, refusal), &[]), ["a set x=1 refused"]);
    }
}

#[test]
fn a_key_and_a_value_in_passing_are_no_write_and_a_nested_value_is() {
    for log in [
        [
            "{type: 'end_entry', action: 'a', sequence_id: 0, state: {x: 1}}",
            "{type: 'attribute', key: 'tokens', value: 5}",
        ],
        ["{agent: 'a', key: 'x', value: 1}", "{level: 'info', msg: 'cache hit', key: 'user', value: 3}"],
        ["{op: 'write', key: 'x', entry: {source_agent: 'a', value: 1}}", "{op: 'delete', key: 'y'}"],
    ] {
        assert_eq!(run_on(lines(&log), &["state", "--json"]).json(), json!({"x": 1}), "{log:?}");
    }
    let traced = lines(&["{fields: {writer: 'a', field: 'x', value: 1, base: 0}, target: 'app'}"]);
    run_on(traced, &["state"]).assert_refused("value=fields.value,base=fields.base");
}

#[test]
fn what_is_printed_beside_a_log_and_not_in_it_is_mentioned() {
    let printed = "Board(room='Studio', tier='pro', hours=None, log=[E(writer='a', field='tier', value='pro')])\n";
    assert!(run_on(printed, &["state"]).err.contains("printed beside it for room."));
}

#[test]
fn a_key_that_could_be_an_outcome_is_still_the_users_own() {
    let write = "{writer: 'a', field: 'x', value: 1, refused: 'no'}";
    let log = lines(&[write, "{fields: {n: 1}, status: 'ok'}", write]);
    assert_eq!(run_on(&log, &["check", "--summary", "--json"]).json(), json!({}));
    assert_eq!(run_on(&log, &["log", "--json"]).out.matches(r#""refused":"no""#).count(), 2);
}
