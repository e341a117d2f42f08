//! Dumps of `graph.stream()`.

use std::fs;

use boardwatch::record::Op;
use boardwatch::source::Options;
use boardwatch::source::langgraph::DUMP;

use crate::{Records, fixture, is_dump};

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
