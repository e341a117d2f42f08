//! Checkpoint databases, recorded from real graphs.

use std::fs;
use std::path::{Path, PathBuf};

use boardwatch::record::Op;
use boardwatch::source::import::Database;
use boardwatch::source::{Options, sqlite};
use rusqlite::Connection;
use serde_json::json;
use tempfile::TempDir;

use crate::{Records, fixture, open};

/// A copy of a fixture, changed by `sql`.
fn altered(name: &str, sql: &str) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(if cfg!(windows) { "a graph#%.sqlite" } else { "a graph?#%.sqlite" });
    fs::copy(fixture(name), &path).unwrap();
    Connection::open(&path).unwrap().execute_batch(sql).unwrap();
    (folder, path)
}

fn run_ids(database: &mut dyn Database) -> Vec<String> {
    database.runs().unwrap().into_iter().map(|run| run.id).collect()
}

fn refusal(path: &Path) -> String {
    format!("{:#}", sqlite::open(path, &Options::default()).err().unwrap())
}

#[test]
fn the_sample_has_two_writes_to_the_budget_in_one_superstep() {
    let records =
        Records::of(&mut *open(&Path::new(env!("CARGO_MANIFEST_DIR")).join("sample-runs/langgraph.sqlite")), "porto");
    assert_eq!(records.outline("budget"), ["planner set 900", "flights set 480", "hotels set 615"]);
    assert_eq!(records.writes("budget").map(|write| &write["superstep"]).collect::<Vec<_>>(), [1, 2, 2]);
    records.note("budget (last write wins)");
}

#[test]
fn tasks_with_no_stored_path_are_named_and_ordered() {
    let python = [
        "Mid append [Mid]",
        "alpha append [alpha]",
        "zeta append [zeta]",
        "beta append [beta 0]",
        "beta append [beta 1]",
    ];
    assert_eq!(Records::of_fixture("sends-0.2.sqlite", "t1").outline("knowledge"), python);
    assert_eq!(Records::of_fixture("sends-1.0.sqlite", "t1").outline("knowledge"), python);
    let javascript = Records::of_fixture("sends-js.sqlite", "t1").outline("knowledge");
    assert_eq!(
        javascript[..4],
        ["alpha append [alpha]", "zeta append [zeta]", "scout append [site 0]", "scout append [site 1]"]
    );
    assert_eq!(javascript[13], "scout append [site 11]");
}

#[test]
fn reducers_are_inferred_and_a_possible_maximum_is_only_suspected() {
    let records = Records::of_fixture("reducers.sqlite", "t1");
    assert_eq!(records.outline("total"), ["(input) add 1", "one add 2", "two add 5"]);
    assert_eq!(records.outline("tags"), ["one reduce [a,b]", "two reduce [a,b,c]"]);
    assert_eq!(records.findings(), ["warning lost_write best"]);
}

#[test]
fn a_given_reducer_is_used_but_the_stored_board_still_holds() {
    let options = Options { reducers: vec![("best".into(), Op::Set), ("total".into(), Op::Set)], ..Options::default() };
    let records = Records::of(&mut *sqlite::open(&fixture("reducers.sqlite"), &options).unwrap(), "t1");
    assert_eq!(records.outline("best"), ["one set 3", "two set 9"]);
    assert_eq!(records.outline("total").last().unwrap(), "two reduce 8");
    records.note("total (last write wins, except in 1 step)");
}

#[test]
fn channels_that_empty_themselves_raise_nothing() {
    let records = Records::of_fixture("channels.sqlite", "t1");
    assert_eq!(records.outline("events"), ["first reduce [e1]", "second reduce [e2,e3]", "(LangGraph) set []"]);
    assert_eq!(records.outline("flash"), ["first reduce now", "(LangGraph) delete null"]);
    assert!(records.findings().is_empty());
}

#[test]
fn a_delta_channel_is_rebuilt_between_snapshots() {
    let outline = Records::of_fixture("delta.sqlite", "t1").outline("knowledge");
    assert_eq!(outline[2..], ["(update_state) append [edit]", "critic append [[doubt] high upkeep]"]);
}

#[test]
fn messages_read_as_a_conversation() {
    let records = Records::of_fixture("messages.sqlite", "t1");
    let writes: Vec<_> = records.writes("messages").collect();
    assert_eq!(writes[1]["value"], json!([{"role": "ai", "content": "first draft", "id": "draft"}]));
    let ops: Vec<_> = writes.iter().map(|write| &write["op"]).collect();
    assert_eq!(ops, ["append", "append", "append", "reduce", "reduce", "reduce"]);
    let trimmed: Vec<_> = writes[4]["result"].as_array().unwrap().iter().map(|message| &message["content"]).collect();
    assert_eq!(trimmed, ["second draft", "a tuple", "a dict", "a string"]);
}

#[test]
fn python_objects_become_plain_data_and_secrets_are_masked() {
    let records = Records::of_fixture("value-types.sqlite", "t1");
    for (field, value) in [
        ("model", json!({"room": {"name": "A", "free_from": "2025-03-01T12:00:00+00:00"}, "tier": "gold"})),
        ("day", json!("2025-03-01")),
        ("ident", json!("00000000-0000-0000-0000-000000000007")),
        ("file", json!("notes/a.txt")),
        ("blob", json!(r"b'\x00\xffraw'")),
        ("int_keys", json!({"1": "a"})),
        ("floats", json!([0.1, "NaN", "Infinity"])),
        ("big", json!(u64::MAX)),
        ("secret", json!("**********")),
    ] {
        assert_eq!(records.writes(field).map(|write| &write["value"]).collect::<Vec<_>>(), [&value]);
    }
    assert!(!json!(records.0).to_string().contains("not-a-real-secret"));
}

#[test]
fn sealed_values_are_named_and_the_board_is_uncertain() {
    let (_folder, path) =
        altered("reducers.sqlite", "UPDATE checkpoints SET type = 'pickle'; UPDATE writes SET type = 'msgpack+aes'");
    let records = Records::of(&mut *open(&path), "t1");
    assert!(records.outline("best")[1].starts_with("two reduce <encrypted value, 1 byte"));
    assert_eq!(records.note("pickled")["uncertain"], true);
}

#[test]
fn silent_faults_are_found() {
    for (name, run, finding) in [
        ("mutation.sqlite", "t1", "warning untracked_change knowledge"),
        ("mutation-while-saving.sqlite", "t1", "warning untracked_change knowledge"),
        ("overlap.sqlite", "t1", "error lost_write knowledge"),
        ("overwrite.sqlite", "t1", "error lost_write knowledge"),
        ("node-raises.sqlite", "abandoned", "error lost_write knowledge"),
    ] {
        let mut database = open(&fixture(name));
        for id in run_ids(&mut *database) {
            let wanted = if id == run { vec![finding] } else { Vec::new() };
            assert_eq!(Records::of(&mut *database, &id).findings(), wanted, "{name}, {id}");
        }
    }
}

#[test]
fn forks_and_subgraphs_are_runs_and_the_newest_branch_comes_last() {
    let mut forks = open(&fixture("fork-1.0.sqlite"));
    let ids = run_ids(&mut *forks);
    let newest_note = |id: &String| Records::of(&mut *forks, id).outline("knowledge").pop().unwrap();
    assert_eq!(
        ids.iter().map(newest_note).collect::<Vec<_>>(),
        [
            "critic append [doubt 1]",
            "critic append [doubt 2]",
            "critic append [doubt 3]",
            "(update_state) append [edit two]"
        ]
    );
    assert!(ids[0].starts_with("t1@") && ids[3] == "t1");
    let ids = run_ids(&mut *open(&fixture("subgraph.sqlite")));
    assert!(ids[0].starts_with("t1/team:") && ids[1] == "t1");
}

#[test]
fn a_failed_step_is_blamed_on_the_field_with_no_reducer() {
    let records = Records::of_fixture("invalid-update.sqlite", "t1");
    assert_eq!(records.outline("answer"), ["optimist set build it false", "skeptic set do not build false"]);
    assert!(records.writes("knowledge").all(|write| write["accepted"] == "pending"));
}

#[test]
fn a_live_step_is_pending_until_its_checkpoint_arrives() {
    let newest = "FROM checkpoints WHERE checkpoint_id = (SELECT max(checkpoint_id) FROM checkpoints)";
    let (_folder, path) =
        altered("reducers.sqlite", &format!("CREATE TABLE later AS SELECT * {newest}; DELETE {newest}"));
    let mut database = open(&path);
    let writer = Connection::open(&path).unwrap();
    writer.execute_batch("DELETE FROM writes WHERE task_path LIKE '%two' AND channel = 'tags'").unwrap();
    // A time ahead of the clock keeps the writer busy however slowly the test runs.
    let log = fs::File::options().append(true).open(format!("{}-wal", path.display())).unwrap();
    log.set_modified(std::time::SystemTime::now() + std::time::Duration::from_secs(600)).unwrap();
    drop(log);
    assert!(database.changed().unwrap());
    assert_eq!(Records::of(&mut *database, "t1").outline("total")[1..], ["one set 2 pending", "two set 5 pending"]);
    assert!(!database.changed().unwrap());

    writer.execute_batch("INSERT INTO checkpoints SELECT * FROM later").unwrap();
    assert!(database.changed().unwrap());
    assert_eq!(Records::of(&mut *database, "t1").outline("total")[1..], ["one add 2", "two add 5"]);
    drop(writer);
    assert_eq!(fs::read_dir(path.parent().unwrap()).unwrap().count(), 1);
}

#[test]
fn reading_leaves_the_files_as_they_were() {
    let (folder, path) = altered("reducers.sqlite", "");
    let writer = Connection::open(&path).unwrap();
    writer.execute_batch("UPDATE checkpoints SET thread_id = 'only in the log'").unwrap();
    let copies = tempfile::tempdir().unwrap();
    fs::copy(&path, copies.path().join("copy")).unwrap();
    fs::copy(format!("{}-wal", path.display()), copies.path().join("copy-wal")).unwrap();
    drop(writer);

    for (folder, path) in [(&folder, path), (&copies, copies.path().join("copy"))] {
        let contents = || {
            let files = fs::read_dir(folder).unwrap().map(|file| file.unwrap().path());
            files.map(|file| (fs::read(&file).unwrap(), file)).collect::<std::collections::BTreeSet<_>>()
        };
        let before = contents();
        assert_eq!(run_ids(&mut *open(&path)), ["only in the log"]);
        assert!(before == contents());
    }
}

#[test]
fn a_database_with_no_tables_is_awaited() {
    let file = tempfile::NamedTempFile::new().unwrap();
    let mut database = open(file.path());
    assert!(run_ids(&mut *database).is_empty());
    fs::copy(fixture("reducers.sqlite"), file.path()).unwrap();
    assert!(database.changed().unwrap());
    assert_eq!((database.name(), run_ids(&mut *database)), ("langgraph", vec!["t1".into()]));
}

#[test]
fn other_databases_are_refused_by_name() {
    for (sql, words) in [
        ("ALTER TABLE writes RENAME TO orders", "its tables are checkpoints and orders"),
        ("ALTER TABLE writes RENAME value TO blob", "the table writes lacks value"),
        (r#"UPDATE checkpoints SET type = 'json', checkpoint = '{"v":9,"channel_values":{}}'"#, "format version 9"),
        ("UPDATE checkpoints SET checkpoint = substr(checkpoint, 1, 90)", "is damaged"),
    ] {
        let (_folder, path) = altered("reducers.sqlite", sql);
        assert!(refusal(&path).contains(words), "{}", refusal(&path));
    }
    let (_folder, path) = altered("reducers.sqlite", "");
    fs::write(&path, &fs::read(&path).unwrap()[..1500]).unwrap();
    assert!(refusal(&path).contains("is damaged"), "{}", refusal(&path));
}

#[test]
fn an_answer_comes_once_and_after_its_question() {
    const TASK: &str = "FROM writes WHERE task_path LIKE '%two' AND channel = 'total'";
    let row = |task: &str, idx: i32, channel: &str, value: &str| {
        format!(
            "INSERT INTO writes (thread_id, checkpoint_ns, checkpoint_id, task_id, idx, channel, type, value)
             SELECT thread_id, checkpoint_ns, checkpoint_id, {task}, {idx}, '{channel}', 'json', '{value}' {TASK};"
        )
    };
    let asked = row("task_id", -3, "__interrupt__", r#"[{"value": "ok?"}]"#)
        + &row("'00000000-0000-0000-0000-000000000000'", -4, "__resume__", r#""yes""#);
    for (taken, earlier) in [(None, None), (Some(r#"["yes"]"#), None), (Some(r#"["a", "yes"]"#), Some("two resume a"))]
    {
        let taken = taken.map(|answers| row("task_id", -4, "__resume__", answers)).unwrap_or_default();
        let (_folder, path) = altered("reducers.sqlite", &format!("{asked}{taken}"));
        let records = Records::of(&mut *open(&path), "t1");
        let events = records.0.iter().filter(|record| record["op"] == "event");
        let told =
            events.map(|event| format!("{} {} {}", event["writer"], event["event"], event["value"]).replace('"', ""));
        let wanted: Vec<_> = earlier.into_iter().chain(["two interrupt ok?", "two resume yes"]).collect();
        assert_eq!(told.collect::<Vec<_>>(), wanted);
    }
}

#[test]
fn work_hidden_by_a_run_in_flight_is_found_on_a_new_thread_and_after_an_edit() {
    assert_eq!(Records::of_fixture("overlap-at-start.sqlite", "t").findings(), ["error lost_write l"]);
    assert_eq!(Records::of_fixture("edit-while-running.sqlite", "t").findings(), ["warning lost_write l"]);
}

#[test]
fn a_callers_update_and_a_stream_left_early_raise_nothing() {
    assert!(Records::of_fixture("command-goto.sqlite", "t").findings().is_empty());
    let left = Records::of_fixture("stream-left-early.sqlite", "t");
    assert_eq!(left.writes("messages").filter(|write| write["accepted"] == "pending").count(), 2);
    left.note("stops reading stream()");
}

#[test]
fn a_subclass_of_secret_str_is_masked_and_an_enum_is_not() {
    assert_eq!(Records::of_fixture("secret-subclass.sqlite", "t").outline("k"), ["a set {key:**********}"]);
    assert_eq!(Records::of_dump("('updates', {'a': {'k': SortKey('name')}})").outline("k"), ["a set name"]);
}

#[test]
fn a_secret_with_a_neutral_class_name_is_masked_by_its_value() {
    let shown = |module: &str, class: &str, held: &str| {
        let text = |text: &str| [&[0xd9, text.len() as u8], text.as_bytes()].concat();
        let object = [vec![0x93], text(module), text(class), text(held)].concat();
        let packed = [vec![0xc7, object.len() as u8, 0], object].concat();
        let path: Vec<&str> = module.split('.').chain([class]).collect();
        let older = json!({"lc": 2, "type": "constructor", "id": path, "args": [held]}).to_string().into_bytes();
        let [from_packed, from_older] = [("msgpack", packed), ("json", older)].map(|(kind, stored)| {
            let (_folder, path) =
                altered("secret-subclass.sqlite", "DELETE FROM checkpoints WHERE metadata LIKE '%\"step\": 1%'");
            let sql = "UPDATE writes SET type = ?, value = ? WHERE channel = 'k'";
            Connection::open(&path).unwrap().execute(sql, (kind, stored)).unwrap();
            Records::of(&mut *open(&path), "t").writes("k").next().unwrap()["value"].clone()
        });
        assert_eq!(from_packed, from_older);
        from_packed
    };
    for secret in ["postgres://app:hunter@db/shop", "redis://:hunter@cache", "sk-proj-4fT9xQ2mLp7Zr1Vb8KdA"] {
        assert_eq!(shown("app.settings", "Connection", secret), "**********");
    }
    for member in ["gpt-4o-mini-2024-07-18", "internationalisation", "https://example.com:8080/v1", "ssh://git@host"] {
        assert_eq!(shown("app.settings", "Choice", member), member);
    }
    assert_eq!(shown("uuid", "UUID", "0123456789abcdef0123456789abcdef"), "01234567-89ab-cdef-0123-456789abcdef");
    assert_eq!(shown("pathlib._local", "PosixPath", "0123456789abcdef"), "0123456789abcdef");
    let printed = Records::of_dump("('updates', {'a': {'k': ObjectId('65a1b2c3d4e5f6a7b8c9d0e1')}})");
    assert_eq!(printed.outline("k"), ["a set 65a1b2c3d4e5f6a7b8c9d0e1"]);
}

#[test]
fn a_database_with_only_some_of_its_tables_yet_is_awaited() {
    let (_folder, path) = altered("reducers.sqlite", "ALTER TABLE writes RENAME TO later");
    let program = Connection::open(&path).unwrap();
    std::thread::scope(|scope| {
        let reader = scope.spawn(|| run_ids(&mut *open(&path)));
        std::thread::sleep(std::time::Duration::from_millis(30));
        program.execute_batch("ALTER TABLE later RENAME TO writes").unwrap();
        assert_eq!(reader.join().unwrap(), ["t1"]);
    });
}
