//! `state`, `log`, `blame` and `diff`.

use serde_json::json;

use crate::{RACE, among, lines, on};

#[test]
fn state_shows_the_board_at_a_seq() {
    assert_eq!(
        on(RACE, "state run.jsonl --at 2").out,
        "cost   108                    ann  #1\nnotes  [\"[fact] Tax is due\"]  ann  #2\nhotel  (unset)\n"
    );
    assert_eq!(on(RACE, "state run.jsonl --at 0 --json").out, "{}\n");
    let beyond = on(RACE, "state run.jsonl --at 99 --json");
    assert_eq!(beyond.json(), [json!({"cost": 120, "notes": ["[fact] Tax is due", "【疑问】tips"]})]);
    assert!(beyond.err.contains("the run ends at #5"));
    on(RACE, "state run.jsonl --at soon").assert_refused("is not a seq");
}

#[test]
fn values_keep_their_digits() {
    let log = r#"{"seq": 1, "writer": "a", "updates": {"big": 123456789012345678901234567890, "odd": NaN}}"#;
    assert_eq!(on(log, "state run.jsonl --json").out, "{\"big\":123456789012345678901234567890,\"odd\":\"NaN\"}\n");
}

#[test]
fn what_if_replays_under_another_rule() {
    for (rule, cost) in
        [("last-write-wins", json!(90)), ("version-check", json!(108)), ("append=cost", json!([108, 120]))]
    {
        let state = on(RACE, &format!("state run.jsonl --json --what-if {rule}"));
        assert_eq!(state.json()[0]["cost"], cost);
        assert!(state.err.contains("would have reacted differently"));
    }
    on(RACE, "state run.jsonl --what-if append=cots").assert_refused("did you mean \"cost\"?");
    on(RACE, "state run.jsonl --what-if luck").assert_refused("the rules are");
}

#[test]
fn log_says_what_became_of_each_write() {
    assert_eq!(
        on(RACE, "log run.jsonl --field cost").out,
        "1  ann  cost   = 108  (lost at #3)\n3  bo   cost   = 120  (erased #1)\n5  cy   cost   = 90  (refused)\n"
    );
}

#[test]
fn filters_pick_entries_and_say_how_many_are_hidden() {
    for (filter, seqs) in [
        ("--writer ann --writer cy", &[1, 2, 5][..]),
        ("--writer bo --field notes", &[4]),
        ("--kind lost_write", &[1, 3]),
        ("--seq 2..3", &[2, 3]),
        ("--seq 4..", &[4, 5]),
        ("--tag fact", &[2]),
        ("--tag 【疑问】", &[4]),
        ("--writer ann,cy", &[1, 2, 5]),
        ("--kind lost", &[1, 3]),
        ("--search tax", &[2]),
        ("--search TAX", &[]),
        ("--search ^1\\d+$", &[1, 3]),
    ] {
        let log = on(RACE, &format!("log run.jsonl --json {filter}"));
        assert_eq!(log.column("seq"), json!(seqs), "{filter}");
        assert!(log.err.contains(&format!("{} entries hidden", 5 - seqs.len())), "{}", log.err);
    }
    assert!(on(RACE, "log run.jsonl --writer anne").err.contains("no writer \"anne\"; did you mean \"ann\"?"));
    on(RACE, "log run.jsonl --search (").assert_refused("bad pattern");
    on(RACE, "log run.jsonl --seq 5..2").assert_refused("ends before it starts");
}

#[test]
fn blame_names_the_write_that_first_put_each_part_there() {
    let log = lines([
        json!({"writer": "ann", "updates": {"list": ["a"], "trip": {"to": "Oslo", "nights": 1}}, "ts": 1_700_000_000}),
        json!({"writer": "bo", "field": "list", "value": ["b", "a"]}),
        json!({"writer": "cy", "field": "trip", "op": "merge", "value": {"to": "Oslo", "nights": 2}}),
    ]);
    assert_eq!(
        on(&log, "blame run.jsonl list").out,
        "list   2 items  bo   #2  1 write ago\n  [0]  \"b\"      bo   #2  1 write ago\n  \
         [1]  \"a\"      ann  #1  3 writes ago  2023-11-14T22:13:20Z\n"
    );
    let trip = on(&log, "blame run.jsonl trip --json");
    assert_eq!(trip.column("key"), json!([null, "to", "nights"]));
    assert_eq!(trip.column("writer"), json!(["cy", "ann", "cy"]));
    assert_eq!(on(&log, "blame run.jsonl trip --json --at 2").column("writer"), json!(["ann", "ann", "ann"]));
    assert_eq!(on(&log, "blame run.jsonl --at 0").out, "The board is empty.\n");
    on(&log, "blame run.jsonl trips").assert_refused("did you mean \"trip\"?");
}

#[test]
fn diff_between_seqs_goes_either_way() {
    assert_eq!(
        on(RACE, "diff run.jsonl 1 4").out,
        "cost  (by bo)\n  - 108\n  + 120\nnotes  (by ann and bo)\n  + [0] \"[fact] Tax is due\"\n  + [1] \"【疑问】tips\"\n"
    );
    let back = on(RACE, "diff run.jsonl 3 2 --json");
    assert_eq!([back.column("before"), back.column("after")], [json!([120]), json!([108])]);
    assert_eq!(on(RACE, "diff run.jsonl 4").out, "No difference.\n");
    on(RACE, "diff run.jsonl").assert_refused("needs two seqs");
}

#[test]
fn diff_of_two_runs_names_the_write_where_they_part() {
    let other = RACE.replace("120", "121");
    let expected = "The runs part after 2 shared writes:\n  - #3 bo  cost = 120\n  + #3 bo  cost = 121\n\n\
                    Their final boards:\ncost\n  - 120\n  + 121\n";
    let files = [("a.jsonl", RACE), ("b.jsonl", &other)];
    assert_eq!(among(&files, "diff a.jsonl b.jsonl").out, expected);
    assert_eq!(on(&(RACE.to_owned() + &other), "diff run.jsonl --run 1 --against 2").out, expected);
    assert_eq!(among(&files, "diff a.jsonl b.jsonl --json").json()[0]["parting"][1]["seq"], 3);
    assert_eq!(among(&files, "diff a.jsonl a.jsonl").out, "The runs make the same writes.\nNo difference.\n");
}

#[test]
fn an_export_is_the_same_whether_a_line_is_copied_or_rebuilt() {
    let lines = r#"{"note": "n", "seq": "1", "value": [1.50,{"k":null}], "field": "x", "writer": "a", "base": "0", "ts": 5}
{"seq": 2, "writer": "a", "field": "x", "value": [NaN], "base": null}
{"seq": 3, "writer": 7, "field": "x", "value": "\ud800"}
"#;
    // A letter that is written as an escape forces every line down the slow path, and changes no value.
    let escaped = lines.replace(r#""field": "x""#, r#""field": "\u0078""#);
    let folder = crate::folder(&[("plain.jsonl", lines), ("escaped.jsonl", &escaped)]);
    let export = |args| crate::finish(&mut crate::command(folder.path(), args)).out;
    assert_eq!(export("log plain.jsonl --json"), export("log escaped.jsonl --json"));
    assert_eq!(export("log plain.jsonl --json").lines().count(), 3);
}
