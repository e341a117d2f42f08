//! Runs, folders, pipes, and input that is not all records.

use std::io::Read;
use std::path::Path;
use std::process::Stdio;

use serde_json::json;

use crate::{RACE, among, command, fed, folder, lines, on};

const CLEAN: &str = "{\"seq\": 1, \"writer\": \"ann\", \"field\": \"cost\", \"value\": 1}\n";
const COMMANDS: [&str; 6] =
    ["state SOURCE", "log SOURCE", "check SOURCE", "blame SOURCE", "diff SOURCE 0 3", "runs SOURCE"];

#[test]
fn a_script_run_twice_makes_two_runs() {
    let twice = format!("{RACE}{CLEAN}");
    let runs = on(&twice, "runs run.jsonl --json");
    assert_eq!([runs.column("run"), runs.column("entries")], [json!(["1", "2"]), json!([5, 1])]);
    assert_eq!(runs.column("default"), json!([false, true]));
    let latest = on(&twice, "state run.jsonl --json");
    assert_eq!(latest.json(), [json!({"cost": 1})]);
    assert!(latest.err.contains("--no-split") && latest.err.contains("--run"), "{}", latest.err);
    assert_eq!(on(&twice, "state run.jsonl --json --run 1").json()[0]["cost"], 120);
    assert_eq!([on(&twice, "check run.jsonl").status, on(&twice, "check run.jsonl --run 2").status], [1, 0]);
    assert_eq!(on(&twice, "runs run.jsonl --json --no-split").column("entries"), json!([6]));
    on(&twice, "state run.jsonl --run 7").assert_refused("no run \"7\"");
}

#[test]
fn a_late_line_before_a_restart_stays_in_its_run() {
    let write = |seq: u64| json!({"seq": seq, "writer": "ann", "field": format!("f{seq}"), "value": seq});
    let read = || json!({"writer": "ann", "op": "read"});
    let log = lines([read(), write(0), write(2), write(1), read(), write(0)]);
    assert_eq!(on(&log, "state run.jsonl --json --run 1").json(), [json!({"f0": 0, "f1": 1, "f2": 2})]);
    assert_eq!(on(&log, "log run.jsonl --json").column("op"), json!(["read", null]));
    assert_eq!(on(&log, "check run.jsonl --json").out, "");
}

#[test]
fn a_folder_is_listed_checked_whole_and_read_by_its_newest_log() {
    let files = [("old.jsonl", RACE), ("new.jsonl", CLEAN)];
    assert_eq!(
        among(&files, "runs . --json").column("source"),
        json!(["new.jsonl", "old.jsonl"].map(|name| Path::new(".").join(name)))
    );
    let state = among(&files, "state . --json");
    assert_eq!(state.json(), [json!({"cost": 1})]);
    assert!(state.err.contains("new.jsonl"));
    let found = among(&files, "check . --json");
    assert_eq!((found.status, found.column("source")), (1, json!(vec![Path::new(".").join("old.jsonl"); 2])));
    assert_eq!(among(&[files[1], ("odd.jsonl", "{\"a\": 1}\n")], "check .").status, 2);
    among(&[], "check .").assert_refused("no logs");
}

#[test]
fn standard_input_reads_like_a_file() {
    for args in COMMANDS {
        let (piped, file) = (fed(RACE, &args.replace("SOURCE", "-")), on(RACE, &args.replace("SOURCE", "run.jsonl")));
        assert!(!file.out.is_empty());
        assert_eq!((piped.status, piped.out), (file.status, file.out), "{args}");
    }
    assert_eq!(fed(RACE, "log - --follow").out, on(RACE, "log run.jsonl").out);
}

#[test]
fn a_source_that_gives_nothing_is_refused_in_one_line() {
    for args in COMMANDS {
        for (source, reason) in [("gone.jsonl", "no such file"), ("run.jsonl", "run.jsonl: ")] {
            let output = on("Dear diary,\nnothing happened.\n", &args.replace("SOURCE", source));
            output.assert_refused(reason);
            assert_eq!(output.err.lines().count(), 1, "{}", output.err);
        }
    }
}

#[test]
fn an_empty_log_is_no_fault() {
    assert_eq!(on("", "state run.jsonl --json").out, "{}\n");
    let check = on("", "check run.jsonl");
    assert_eq!((check.status, check.out.as_str()), (0, "No findings in 0 entries.\n"));
}

#[test]
fn lines_that_are_no_records_are_told_apart() {
    let log = format!("starting up\n{{\"seq\": 0, \"wri\n{CLEAN}{{\"seq\": 2, \"writer\": ");
    let state = on(&log, "state run.jsonl --json");
    assert_eq!((state.status, state.json()), (0, vec![json!({"cost": 1})]));
    for said in ["1 line of other output", "line 2 was not read", "line 4 is unfinished"] {
        assert!(state.err.contains(said), "{}", state.err);
    }
    assert_eq!(on(&log, "log run.jsonl --other").out, "1: starting up\n");
    for log in [&log, &on(&log, "log run.jsonl --json").out] {
        let found = on(log, "check run.jsonl --json");
        assert_eq!((found.status, found.column("line"), found.column("seq")), (1, json!([2]), json!([null])));
    }
}

#[test]
fn a_closed_pipe_ends_quietly_and_keeps_the_verdict() {
    let writes = (0..5000).map(|n| json!({"writer": n % 2, "field": "f", "value": n, "base": 0}));
    let folder = folder(&[("run.jsonl", &(lines([json!({"fields": ["f"]})]) + &lines(writes)))]);
    for (args, status) in [("log run.jsonl", 0), ("log run.jsonl --json", 0), ("check run.jsonl --json", 1)] {
        let mut child = command(folder.path(), args).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        child.stdout.take().unwrap().read_exact(&mut [0]).unwrap();
        let output = child.wait_with_output().unwrap();
        assert_eq!(
            (output.status.code(), String::from_utf8_lossy(&output.stderr)),
            (Some(status), "".into()),
            "{args}"
        );
    }
}

#[test]
fn flags_may_come_before_the_command_and_a_mistyped_one_is_named() {
    let folder = crate::folder(&[("run.jsonl", crate::RACE)]);
    let run = |args| crate::finish(&mut crate::command(folder.path(), args));
    assert_eq!(run("--fields cost check run.jsonl --summary --json").json()[0]["unknown_field"], 1);
    run("chek run.jsonl").assert_refused("did you mean check?");
    run("run.jsonl run.jsonl").assert_refused("one source is inspected at a time");
}

#[test]
fn following_names_the_run_each_time_it_changes() {
    let line = |run| format!("{{\"run\":\"{run}\",\"writer\":\"w\",\"field\":\"x\",\"value\":1}}\n");
    let mut command = crate::command(Path::new("."), "log - --follow");
    let piped = std::process::Stdio::piped;
    let mut child = command.stdin(piped()).stdout(piped()).stderr(piped()).spawn().unwrap();
    let (mut input, mut entries) = (child.stdin.take().unwrap(), std::io::BufReader::new(child.stdout.take().unwrap()));
    for run in ["a", "b", "a", "a"] {
        std::io::Write::write_all(&mut input, line(run).as_bytes()).unwrap();
        std::io::BufRead::read_line(&mut entries, &mut String::new()).unwrap();
    }
    drop(input);
    assert_eq!(child.wait_with_output().unwrap().stderr, b"boardwatch: run b\nboardwatch: run a\n");
}

#[test]
fn a_trailing_comma_is_named_as_the_cause() {
    let log = format!("{}{}\n", crate::RACE, r#"{"seq": 6, "writer": "a", "field": "cost", "value": 1, }"#);
    let folder = crate::folder(&[("run.jsonl", &log)]);
    let told = crate::finish(&mut crate::command(folder.path(), "state run.jsonl")).err;
    assert_eq!(told, "boardwatch: line 7 was not read: it has a comma before its closing brace\n");
}
