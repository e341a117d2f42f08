//! Runs both recorders for real, and opens what they write.

mod audit;

use std::fs;
use std::path::Path;
use std::process::Command;

use audit::{findings, in_project, rows};
use boardwatch::samples::SAMPLES;
use serde_json::json;
use tempfile::tempdir;

const EXERCISES: [&str; 2] = ["tests/fixtures/recorders/exercise.py", "tests/fixtures/recorders/exercise.mjs"];

/// Runs a script to a clean exit, and gives its standard error.
fn run(script: &str, arguments: &[&str], folder: &Path) -> String {
    let mut command = Command::new(if script.ends_with(".py") { "python3" } else { "node" });
    command.env("PYTHONPATH", in_project("sample-runs/programs")).env("PYTHONDONTWRITEBYTECODE", "1");
    let output = command.arg(in_project(script)).args(arguments).current_dir(folder).output().unwrap();
    let errors = String::from_utf8(output.stderr).unwrap();
    assert!(output.status.success(), "{script}: {errors}");
    errors
}

/// Has a script do each of `uses` in turn, onto a log that starts with `before`.
fn record(script: &str, before: &str, uses: &[&str]) -> tempfile::TempPath {
    let log = tempfile::NamedTempFile::new().unwrap().into_temp_path();
    fs::write(&log, before).unwrap();
    for name in uses {
        assert_eq!(run(script, &[name, log.to_str().unwrap()], log.parent().unwrap()), "");
    }
    log
}

#[test]
#[ignore = "needs python3 and node"]
fn every_kind_of_record_is_understood() {
    for script in EXERCISES {
        let log = record(script, "", &["calls"]);
        assert_eq!(rows("state", &log), [json!({"n": 1, "list": [1, 2]})]);
        assert_eq!(findings(&log), ["note conflict n b"]);
        let history = rows("log --writer a", &log);
        assert_eq!(history.last().unwrap()["message"], "done");
    }
}

#[test]
#[ignore = "needs python3 and node"]
fn odd_values_are_recorded_as_they_were() {
    let native = [
        json!(["b'\\xff'", {"since": "2026-03-09"}]),
        json!(["Symbol(s)", "1970-01-01T00:00:00.000Z", "Error: no", "<function>"]),
    ];
    for (script, native) in EXERCISES.into_iter().zip(native) {
        let log = record(script, "", &["odd"]);
        assert_eq!(findings(&log), [""; 0]);
        let board = &rows("state", &log)[0];
        assert_eq!(board["cycle"], json!([1, "<cycle>"]));
        assert_eq!(board["deep"].to_string().trim_matches(['[', ']']), r#""<nested too deeply>""#);
        assert_eq!(board["set"], json!([1, 2]));
        assert_eq!(board["nan"], "NaN");
        assert_eq!(board["big"].to_string(), format!("1{}", "0".repeat(5000)));
        assert_eq!(board.get("nothing"), Some(&json!(null)));
        assert_eq!(board["surrogate"], "a\u{fffd}\n海");
        assert_eq!(board["keys"], json!({"1": "number", "1'": "text", "[1, 2]": "pair"}));
        assert!(board["unreadable"][0].as_str().unwrap().starts_with("<unreadable"));
        assert_eq!(board["unreadable"][1], "kept");
        assert_eq!(board["native"], native);
    }
}

#[test]
#[ignore = "needs python3"]
fn threads_write_whole_lines_in_seq_order() {
    let log = record(EXERCISES[0], "", &["threads"]);
    let seq = |line: &str| serde_json::from_str::<serde_json::Value>(line).unwrap()["seq"].as_u64().unwrap();
    assert!(fs::read_to_string(&log).unwrap().lines().map(seq).eq(1..=2000));
    assert_eq!(rows("state", &log), [json!({"n": 2000})]);
}

#[test]
#[cfg(unix)]
#[ignore = "needs python3"]
fn forked_processes_go_on_with_one_run() {
    let log = record(EXERCISES[0], "", &["once", "processes"]);
    assert_eq!(rows("runs", &log).len(), 2);
    assert_eq!(rows("state", &log), [json!({"n": 6001})]);
    assert_eq!(findings(&log), [""; 0]);
}

#[test]
#[ignore = "needs python3 and node"]
fn running_again_starts_a_new_run() {
    for script in EXERCISES {
        let log = record(script, "", &["once", "once", "calls", "calls", "once"]);
        assert_eq!(rows("runs", &log).len(), 5);
        assert_eq!(rows("state", &log), [json!({"n": 1})]);
        assert_eq!(findings(&log), ["note conflict n b"; 2]);
    }
}

#[test]
#[ignore = "needs python3 and node"]
fn a_torn_line_costs_only_itself() {
    for script in EXERCISES {
        let log = record(script, r#"{"seq": 1, "writer": "a", "fie"#, &["once"]);
        assert_eq!(rows("state", &log), [json!({"n": 1})]);
        assert_eq!(findings(&log), ["error log_fault - -"]);
    }
}

#[test]
#[ignore = "needs python3 and node"]
fn an_unwritable_log_is_reported_once() {
    for script in EXERCISES {
        let errors = run(script, &["calls", "missing/run.jsonl"], tempdir().unwrap().path());
        assert_eq!(errors.lines().count(), 1, "{errors}");
        assert!(errors.contains("entries are missing from") && errors.contains("run.jsonl"), "{errors}");
    }
}

#[test]
#[ignore = "needs python3 and node"]
fn the_programs_reproduce_the_samples() {
    let folder = tempdir().unwrap();
    for program in ["booking.py", "race.py", "pool.py", "task.py", "newsroom.mjs"] {
        run(&format!("sample-runs/programs/{program}"), &[], folder.path());
    }
    assert_eq!(fs::read_dir(&folder).unwrap().count(), SAMPLES.len());
    for sample in SAMPLES {
        assert_eq!(fs::read_to_string(folder.path().join(format!("{}.jsonl", sample.name))).unwrap(), sample.log);
    }
}
