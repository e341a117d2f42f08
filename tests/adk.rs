//! Google ADK's databases, exports and printed events. The fixtures were written by ADK 2.17.

mod audit;

use std::fs;
use std::path::{Path, PathBuf};

use audit::{boardwatch, findings, in_project, rows};
use serde_json::{Value, json};
use tempfile::{NamedTempFile, TempPath};

fn fixture(name: &str) -> PathBuf {
    in_project("tests/fixtures/adk").join(name)
}

fn file(content: impl AsRef<[u8]>) -> TempPath {
    let path = NamedTempFile::new().unwrap().into_temp_path();
    fs::write(&path, content).unwrap();
    path
}

/// A copy of a database, changed by `sql`.
fn altered(name: &str, sql: &str) -> TempPath {
    let copy = file(fs::read(fixture(name)).unwrap());
    rusqlite::Connection::open(&copy).unwrap().execute_batch(sql).unwrap();
    copy
}

fn export(state: Value, events: &[Value]) -> TempPath {
    file(format!("{:#}", json!({"id": "s", "app_name": "app", "user_id": "u", "state": state, "events": events})))
}

fn write(author: &str, delta: Value) -> Value {
    json!({"author": author, "invocation_id": "i", "actions": {"state_delta": delta}})
}

/// All that a command prints.
fn said(command: &str, source: &Path) -> String {
    let output = boardwatch(command, source);
    String::from_utf8([output.stdout, output.stderr].concat()).unwrap()
}

#[test]
fn parallel_lanes_give_a_suspected_loss_between_named_nodes() {
    for name in ["parallel.db", "workflow.jsonl"] {
        assert_eq!(findings(&fixture(name)), ["warning lost_write notes slow"], "{name}");
        assert_eq!(rows("state", &fixture(name)), [json!({"notes": ["slow"], "done": true})]);
    }
}

#[test]
fn an_export_is_put_back_in_the_order_it_was_applied() {
    let path = fixture("out-of-order.session.json");
    assert_eq!(findings(&path), ["warning lost_write winner slow"]);
    assert_eq!(rows("state", &path), [json!({"ready": true, "winner": "slow"})]);
}

#[test]
fn shared_keys_end_as_stored_without_an_alarm() {
    let path = fixture("two-sessions.db");
    let board = |turns| json!({"topic": "rooms", "app:runs": 3, "user:visits": 3, "turns": turns});
    assert_eq!(rows("state", &path), [board(2)]);
    assert_eq!(rows("state --run s2", &path), [board(1)]);
    assert_eq!(findings(&path), [""; 0]);
    let lists = export(json!({"user:seen": ["b"]}), &[write("a", json!({"user:seen": ["a"]}))]);
    assert_eq!(rows("state", &lists), [json!({"user:seen": ["b"]})]);
    assert_eq!(findings(&lists), [""; 0]);
}

#[test]
fn sessions_with_one_id_stay_apart() {
    let path = altered("two-sessions.db", r#"INSERT INTO sessions VALUES ('prefixes', 'bo', 's1', '{"a":1}', 0, 0)"#);
    assert_eq!(rows("state --run prefixes/bo/s1", &path), [json!({"a": 1, "app:runs": 3})]);
    assert_eq!(rows("state --run prefixes/test_user/s1", &path)[0]["turns"], 2);
}

#[test]
fn stored_state_that_no_event_explains_is_initial_or_untracked() {
    let path = export(json!({"tier": "pro", "n": 5}), &[write("a", json!({"n": 1, "temp:scratch": 1}))]);
    assert_eq!(rows("state --at 0", &path), [json!({"tier": "pro"})]);
    assert_eq!(rows("state", &path), [json!({"tier": "pro", "n": 5})]);
    assert_eq!(findings(&path), ["warning untracked_change n -"]);
}

#[test]
fn a_rewind_drops_nothing() {
    let mut rewind = write("user", json!({"notes": ["old"]}));
    rewind["actions"]["rewind_before_invocation_id"] = "i".into();
    let path = export(json!({"notes": ["old"]}), &[write("a", json!({"notes": ["new"]})), rewind]);
    assert_eq!(findings(&path), [""; 0]);
}

#[test]
fn printed_events_may_follow_a_prompt_be_partial_or_be_damaged() {
    let mut partial = write("a", json!({"n": 2}));
    partial["partial"] = true.into();
    let path = file(format!("[user]: {}\n{{\"author\": oops}}\n{partial}\n", write("a", json!({"n": 1}))));
    assert_eq!(rows("state", &path), [json!({"n": 1})]);
    assert_eq!(findings(&path), ["error log_fault - -"]);
}

#[test]
fn a_session_without_writes_says_so_and_keeps_its_credentials() {
    let call = json!({"function_call": {"name": "adk_request_credential", "args": {"client_secret": "hunter2"}}});
    let events = [
        json!({"author": "user", "content": {"parts": [{"text": "hello"}]}}),
        json!({"author": "a", "content": {"parts": [call]}, "actions": {"requested_auth_configs": {"c": "hunter2"}}}),
    ];
    let path = export(json!({}), &events);
    assert!(said("check", &path).contains("wrote no state"));
    let history = said("log --json", &path);
    assert!(history.contains("hello") && history.contains("adk_request_credential") && !history.contains("hunter2"));
}

#[test]
fn a_damaged_row_is_reported_and_the_rest_is_read() {
    let path = altered("parallel.db", "UPDATE events SET event_data = '{\"id' WHERE rowid = 1");
    let mut found = findings(&path);
    found.sort();
    assert_eq!(found, ["error log_fault - -", "warning lost_write notes slow"]);
}

#[test]
fn other_schemas_are_refused_by_name() {
    for (sql, reason) in [
        ("ALTER TABLE events RENAME event_data TO actions", "pickles"),
        ("UPDATE adk_internal_metadata SET value = '2'", "schema version is 2"),
    ] {
        let path = altered("parallel.db", sql);
        assert_eq!(boardwatch("check", &path).status.code(), Some(2));
        assert!(said("check", &path).contains(reason), "{sql}");
    }
}
