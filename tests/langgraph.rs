//! LangGraph databases and stream dumps, recorded from real graphs, as the records that they give.

use std::fs;
use std::path::{Path, PathBuf};

use boardwatch::record::Op;
use boardwatch::source::documents::{Content, pieces};
use boardwatch::source::import::{Database, Sink};
use boardwatch::source::langgraph::DUMP;
use boardwatch::source::{Options, sqlite};
use boardwatch::value::literal::Call;
use rusqlite::Connection;
use serde_json::{Value, json};
use tempfile::TempDir;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/langgraph").join(name)
}

fn open(path: &Path) -> Box<dyn Database> {
    sqlite::open(path, &Options::default()).unwrap()
}

/// A copy of a fixture, changed by `sql`.
fn altered(name: &str, sql: &str) -> (TempDir, PathBuf) {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join(if cfg!(windows) { "a graph#%.sqlite" } else { "a graph?#%.sqlite" });
    fs::copy(fixture(name), &path).unwrap();
    Connection::open(&path).unwrap().execute_batch(sql).unwrap();
    (folder, path)
}

struct Records(Vec<Value>);

impl Records {
    fn collect(import: impl FnOnce(&mut Sink) -> anyhow::Result<()>) -> Records {
        let mut out = Vec::new();
        import(&mut Sink::new(&mut out)).unwrap();
        Records(String::from_utf8(out).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect())
    }

    fn of(database: &mut dyn Database, run: &str) -> Records {
        Records::collect(|sink| database.import(run, sink))
    }

    fn of_fixture(name: &str, run: &str) -> Records {
        Records::of(&mut *open(&fixture(name)), run)
    }

    fn of_dump(text: &str) -> Records {
        assert!(is_dump(text), "{text}");
        Records::collect(|sink| (DUMP.import)(text, &Options::default(), sink))
    }

    fn writes<'a>(&'a self, field: &'a str) -> impl Iterator<Item = &'a Value> {
        self.0.iter().filter(move |record| record["field"] == field)
    }

    /// `writer op value` for each write to a field, and its outcome unless it was accepted.
    fn outline(&self, field: &str) -> Vec<String> {
        let line = |write: &Value| {
            let (writer, op) = (write["writer"].as_str().unwrap_or("?"), write["op"].as_str().unwrap());
            let outcome = write.get("accepted").map(|outcome| format!(" {outcome}")).unwrap_or_default();
            format!("{writer} {op} {}{outcome}", write.get("result").unwrap_or(&write["value"])).replace('"', "")
        };
        self.writes(field).map(line).collect()
    }

    fn findings(&self) -> Vec<String> {
        let found = self.0.iter().filter_map(|record| record.get("source_finding"));
        found.map(|found| format!("{} {} {}", found["level"], found["kind"], found["field"]).replace('"', "")).collect()
    }

    fn note(&self, words: &str) -> &Value {
        let found =
            self.0.iter().find(|record| record["source_note"].as_str().is_some_and(|note| note.contains(words)));
        found.unwrap_or_else(|| panic!("no note says {words:?} in {:#?}", self.0))
    }
}

fn is_dump(text: &str) -> bool {
    let document = |content| if let Content::Document(document) = content { Some(document) } else { None };
    (DUMP.recognises)(&pieces(text, Call::plain).filter_map(|piece| document(piece.content)).collect::<Vec<_>>())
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
fn a_debug_dump_is_in_the_order_applied_not_the_order_finished() {
    let records = Records::of_dump(&fs::read_to_string(fixture("last-wins-debug.txt")).unwrap());
    assert_eq!(records.outline("verdict"), ["alpha set reject", "zeta set approve"]);
    assert!(records.writes("verdict").all(|write| write["superstep"] == 1 && write["run"] == "t1"));
}

/// A `debug` dump with no checkpoints, from each step's input and the results of its nodes `a` and `b`.
fn tasks_dump(steps: &[(&str, &[&str])]) -> String {
    let mut dump = String::new();
    for (step, (input, results)) in steps.iter().enumerate() {
        let starts = results.iter().map(|_| format!("'input': {input}, 'triggers': ('branch',)"));
        let ends = results.iter().map(|result| format!("'result': {result}, 'interrupts': []"));
        for (rest, name) in starts.zip(["a", "b"]).chain(ends.zip(["a", "b"])) {
            let payload = format!("{{'id': '{name}{step}', 'name': '{name}', {rest}}}");
            dump += &format!("{{'step': {step}, 'timestamp': 't', 'type': 'task', 'payload': {payload}}}\n");
        }
    }
    dump
}

fn tasks_only(steps: &[(&str, &[&str])]) -> Records {
    Records::of_dump(&tasks_dump(steps))
}

#[test]
fn runs_in_turn_and_returned_values_do_not_clash() {
    let run = |result| tasks_dump(&[("{}", &[result])]);
    let twice = Records::of_dump(&(run("{'x': 1}") + &run("{'x': 2}").replace("a0", "again")));
    assert_eq!(twice.outline("x"), ["a set 1", "a set 2"]);
    assert!(twice.findings().is_empty());
    assert!(tasks_only(&[("{}", &["{'__return__': 1}", "{'__return__': 2}"])]).findings().is_empty());
}

#[test]
fn with_no_checkpoints_the_next_input_shows_a_steps_result() {
    let records = tasks_only(&[
        (
            "{'d': {'j': 0}, 'l': [0], 'n': 1}",
            &["{'d': {'k': 1}, 'l': [1], 'n': 2}", "{'d': {'k': 2}, 'l': [2], 'n': 3}"],
        ),
        ("{'d': {'j': 0, 'k': 2}, 'l': [2], 'n': 6, 'key': SecretStr('hush'), 'remaining_steps': 9}", &["{'l': [3]}"]),
    ]);
    assert_eq!(records.outline("d"), ["a merge {k:1}", "b merge {k:2}"]);
    assert_eq!(records.outline("l"), ["a set [1]", "b set [2]", "a set [3]"]);
    assert_eq!(records.outline("n"), ["a add 2", "b add 3"]);
    assert_eq!(records.outline("key"), ["? set **********"]);
    assert!(records.outline("remaining_steps").is_empty() && records.findings().is_empty());
}

#[test]
fn a_clash_whose_result_nobody_read_is_suspected() {
    for (results, is_clash) in [
        (["{'d': {'k': 1}}", "{'d': {'k': 2}}"], true),
        (["{'d': 'yes'}", "{'d': 'no'}"], true),
        (["{'d': {'k': 1}}", "{'d': {'j': 2}}"], false),
        (["{'d': 'yes'}", "{'d': 'yes'}"], false),
        (["{'d': [1]}", "{'d': [2]}"], false),
    ] {
        let steps: [(&str, &[&str]); 2] = [("{}", &results), ("{'other': 1}", &["{}"])];
        for records in [tasks_only(&steps[..1]), tasks_only(&steps)] {
            assert_eq!(records.findings(), &["warning lost_write d"][..usize::from(is_clash)], "{results:?}");
            assert!(records.writes("d").all(|write| write["op"] == "reduce" || write["op"] == "append"));
        }
    }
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
fn wrapped_dumps_give_each_message_once() {
    for name in ["v2.jsonl", "print-mode.txt"] {
        let records = Records::of_dump(&fs::read_to_string(fixture(name)).unwrap());
        let last = records.writes("messages").last().unwrap();
        let roles: Vec<_> = last["result"].as_array().unwrap().iter().map(|message| &message["role"]).collect();
        assert_eq!(roles, ["human", "ai", "ai"], "{name}");
        assert!(last["run"] == "stream" && last["writer"] == "team", "{name}");
    }
}

#[test]
fn messages_dumped_as_text_are_recovered() {
    let dump = r#"{"tools": {"messages": ["content='06:05' name='tide' id='m' tool_call_id='c'"]}}
{"model": {"messages": ["content='Brest' additional_kwargs={} id='n' tool_calls=[]"]}}"#;
    assert_eq!(
        Records::of_dump(dump).outline("messages"),
        [
            "tools append [{role:tool,content:06:05,name:tide,id:m,tool_call_id:c}]",
            "model append [{role:ai,content:Brest,id:n}]"
        ]
    );
}

#[test]
fn updates_between_states_take_the_order_of_the_result() {
    let dump = "('values', {'k': ['x']})\n('updates', {'w': {'k': [2]}})\n('updates', {'w': {'k': [1]}})\n('values', {'k': ['x', 1, 2]})";
    assert_eq!(Records::of_dump(dump).outline("k"), ["w append [1]", "w append [2]"]);
}

#[test]
fn a_list_mutated_and_also_returned_is_reported() {
    let records =
        Records::of_dump("('values', {'k': [1]})\n('updates', {'w': {'k': [1, 2]}})\n('values', {'k': [1, 2, 1, 2]})");
    assert_eq!(records.outline("k"), ["? append [2]", "w append [1,2]"]);
    assert_eq!(records.findings(), ["warning untracked_change k"]);
}

#[test]
fn updates_alone_are_uncertain_and_prove_nothing() {
    let records = Records::of_dump("Starting\n{'a': {'k': ['x']}}\n{'b': {'k': ['y']}}\n");
    assert_eq!(records.outline("k"), ["a set [x]", "b reduce [y]"]);
    assert_eq!(records.note("finishing order")["uncertain"], true);
    assert_eq!(records.0[0]["source_line"]["text"], "Starting");
}

#[test]
fn a_dumped_step_has_failed_only_if_its_error_follows() {
    let dump = "('values', {})\n('updates', {'a': {'k': 'x'}})\n('updates', {'b': {'k': 'y'}})\n";
    assert_eq!(Records::of_dump(dump).outline("k"), ["a set x pending", "b set y pending"]);
    let failed = Records::of_dump(&format!("{dump}langgraph.errors.InvalidUpdateError: At key 'k'\n"));
    assert_eq!(failed.outline("k"), ["a set x false", "b set y false"]);
}

#[test]
fn other_logs_are_not_taken_for_dumps() {
    assert!(is_dump("{'topic': 't'}\n{'topic': 't', 'plan': 'p'}"));
    assert!(is_dump("{'facts': {'a': 1}}\n{'facts': {'a': 1, 'b': 2}}"));
    for log in [
        "{'level': 'info', 'msg': 'x'}\n{'level': 'info', 'msg': 'x', 'port': 80}",
        "{'id': 1, 'city': 'Porto'}\n{'id': 2, 'city': 'Porto'}",
        "{'request': {'path': '/a'}}\n{'request': {'path': '/b'}}",
        "{'web': {'level': 'info'}}\n{'db': {'level': 'warn'}}",
        "{'messages': [{'role': 'user', 'content': 'a'}]}\n{'messages': [{'role': 'user', 'content': 'b'}]}",
        "{'name': 'settings'}",
        "",
    ] {
        assert!(!is_dump(log), "{log}");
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

fn parallel_dump(before: &str, [a, b]: [&str; 2], after: &str) -> String {
    let update = |node, value| format!("('updates', {{'{node}': {{'k': {value}}}}})\n");
    format!("('values', {{'k': {before}}})\n{}{}('values', {{'k': {after}}})", update("a", a), update("b", b))
}

#[test]
fn a_none_that_a_reducer_may_pass_over_proves_no_loss() {
    for (before, findings) in [("None", &[][..]), ("'old'", &["warning lost_write k"])] {
        let records = Records::of_dump(&parallel_dump(before, ["None", "'new'"], "'new'"));
        assert_eq!(records.findings(), findings);
        assert!(records.writes("k").all(|write| write["op"] == "reduce"));
    }
}

#[test]
fn parallel_messages_with_one_id_lose_the_first_unless_it_was_there() {
    let said = |id, text| format!("AIMessage(content='{text}', id='{id}')");
    let (old, a, b) = (said(0, "q"), said(1, "A"), said(1, "B"));
    for (before, findings) in [(format!("[{old}]"), &["error lost_write k"][..]), (format!("[{old}, {a}]"), &[])] {
        let dump = parallel_dump(&before, [&format!("[{a}]"), &format!("[{b}]")], &format!("[{old}, {b}]"));
        assert_eq!(Records::of_dump(&dump).findings(), findings);
    }
}

#[test]
fn a_reducer_that_chooses_is_not_checked_and_can_be_named() {
    Records::of_dump(&parallel_dump("''", ["'A'", "'B'"], "'C'")).note("were not checked for losses");
    let (dump, options) = (
        parallel_dump("0", ["3", "9"], "9"),
        Options { reducers: vec![("k".into(), Op::Reduce)], ..Options::default() },
    );
    assert_eq!(Records::of_dump(&dump).findings(), ["warning lost_write k"]);
    assert!(Records::collect(|sink| (DUMP.import)(&dump, &options, sink)).findings().is_empty());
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
