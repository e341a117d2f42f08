//! `read`, `write` and `simulate`, and the API under them, on real files with real processes.

use std::fs::{self, File};
use std::io::Write as _;
use std::path::PathBuf;
use std::process::Command;

use boardwatch::shared::{Board, Op, Verdict, Write};
use serde_json::{Value, json};
use tempfile::TempDir;

const BINARY: &str = env!("CARGO_BIN_EXE_boardwatch");

struct Log {
    path: PathBuf,
    folder: TempDir,
}

impl Log {
    fn missing() -> Log {
        let folder = tempfile::tempdir().unwrap();
        Log { path: folder.path().join("run.jsonl"), folder }
    }

    fn holding(bytes: impl AsRef<[u8]>) -> Log {
        let log = Log::missing();
        log.add(bytes);
        log
    }

    /// Long enough to get a saved summary. Its versions run from 1 to 1000, over `fields` fields.
    fn long(fields: usize) -> Log {
        let line =
            |n| format!("{}\n", json!({"seq": n, "writer": "w", "field": format!("f{}", n % fields), "value": n}));
        Log::holding((1..=1000).map(line).collect::<String>())
    }

    fn add(&self, bytes: impl AsRef<[u8]>) {
        File::options().append(true).create(true).open(&self.path).unwrap().write_all(bytes.as_ref()).unwrap();
    }

    fn text(&self) -> String {
        fs::read_to_string(&self.path).unwrap()
    }

    /// The exit status, and standard output or, for an error, standard error.
    fn run(&self, command: &str, args: &[&str]) -> (i32, String) {
        let output = Command::new(BINARY).arg(command).arg(&self.path).args(args).output().unwrap();
        let status = output.status.code().unwrap();
        (status, String::from_utf8(if status == 2 { output.stderr } else { output.stdout }).unwrap())
    }

    fn say(&self, line: &str) -> (i32, String) {
        let words: Vec<&str> = line.split(' ').collect();
        self.run(words[0], &words[1..])
    }

    fn status(&self, line: &str) -> i32 {
        self.say(line).0
    }

    fn json(&self, line: &str) -> Value {
        let (_, text) = self.say(&format!("{line} --json"));
        serde_json::from_str(&text).expect(&text)
    }

    fn findings(&self) -> Value {
        self.json("check --summary")
    }

    fn entries(&self) -> Vec<Value> {
        self.text().lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }
}

#[test]
fn eight_processes_count_to_two_hundred() {
    let log = Log::missing();
    let count = |writer: usize| {
        let (mut done, mut refused) = (0, 0);
        while done < 25 {
            let seen = log.json("read n");
            let (next, base) = (seen["value"].as_u64().unwrap_or(0) + 1, &seen["version"]);
            match log.say(&format!("write n {next} --as w{writer} --base {base}")) {
                (0, _) => done += 1,
                (1, _) => refused += 1,
                failed => panic!("{failed:?}"),
            }
        }
        refused
    };
    let refused: usize = std::thread::scope(|scope| {
        let writers: Vec<_> = (0..8).map(|writer| scope.spawn(move || count(writer))).collect();
        writers.into_iter().map(|writer| writer.join().unwrap()).sum()
    });
    assert_eq!(log.json("state"), json!({"n": 200}));
    assert_eq!(log.entries().iter().filter(|entry| entry["accepted"] == false).count(), refused);
    assert_eq!(log.findings(), if refused == 0 { json!({}) } else { json!({"conflict": refused}) });
}

#[test]
fn a_stale_write_is_refused_and_logged_even_under_the_same_name() {
    let log = Log::missing();
    assert_eq!(log.json("read cost"), json!({"value": null, "version": 0, "unset": true}));
    assert_eq!(log.json("read"), json!({"value": {}, "version": 0}));
    assert!(!log.path.exists());
    assert_eq!(log.status("read cost --as ana"), 0);
    assert_eq!(log.json("write cost 108 --as ana --base 0"), json!({"accepted": true, "version": 1}));
    assert_eq!(log.status("write room 4 --as ben --base 0"), 0);
    let refusal = "refused: ana changed cost to 108 at version 1; read again and decide\n";
    assert_eq!(log.say("write cost 120 --as ana --base 0"), (1, refusal.into()));
    let newer = json!({"accepted": false, "value": 108, "version": 1, "writer": "ana"});
    assert_eq!(log.json("write cost 120 --as ben --base 0"), newer);
    assert_eq!(log.json("read --as ben"), json!({"value": {"cost": 108, "room": 4}, "version": 2}));
    assert_eq!(log.status("write cost --op delete --as ben --base 2"), 0);
    assert_eq!(log.json("read cost"), json!({"value": null, "version": 3, "unset": true}));
    assert_eq!(log.entries().len(), 7);
    assert_eq!(log.findings(), json!({"conflict": 2}));
    assert_eq!(fs::read_dir(log.folder.path()).unwrap().count(), if cfg!(windows) { 2 } else { 1 });
}

#[test]
fn a_value_is_json_only_if_it_is_strict_json() {
    let log = Log::missing();
    let json = ["-5", "null", " {\n\"a\": [1,\n2]}\n", "\"x\"", "123456789012345678901234567890"];
    let text = ["None", "'x'", "True", "NaN", "[1,]", "007", "", "-x", "two\nlines"];
    let cases = json.map(|given| (given, serde_json::from_str(given).unwrap()));
    for (given, value) in cases.into_iter().chain(text.map(|given| (given, json!(given)))) {
        assert_eq!(log.run("write", &["v", given, "--as", "w"]).0, 0, "{given}");
        assert_eq!(log.json("read v")["value"], value);
    }
    assert_eq!(log.status("write v 12 --text --as w"), 0);
    assert_eq!(log.json("state"), json!({"v": "12"}));
    assert_eq!(log.entries().len(), json.len() + text.len() + 1);
}

#[test]
fn a_write_that_would_harm_the_board_is_an_error() {
    let log = Log::holding("{\"fields\":{\"room\":{},\"notes\":{\"reducer\":\"append\"}}}\n");
    for line in ["write notes a --as w", "write notes b --as w", "write room 4 --as w"] {
        assert_eq!(log.status(line), 0);
    }
    let before = log.text();
    let too_deep = format!("write room {}{} --as w", "[".repeat(256), "]".repeat(256));
    for (line, reason) in [
        ("write rooom 4 --as w", "did you mean \"room\""),
        ("read rooom --as w", "not declared"),
        ("write room 5 --as w --base 4", "above the board's version"),
        ("write room five --as w --op add", "holds a number"),
        ("write room --as w", "give a VALUE"),
        (&too_deep, "256"),
        ("simulate --writes 1", "not declared"),
    ] {
        let (status, message) = log.say(line);
        assert!(status == 2 && message.contains(reason), "{line}: {message}");
    }
    assert_eq!(log.text(), before);
    assert_eq!(log.json("read notes"), json!({"value": ["a", "b"], "version": 2}));
}

#[test]
fn a_file_that_is_not_our_log_is_left_alone() {
    let record = r#"{"seq":1,"writer":"a","field":"x","value":1}"#;
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(record.as_bytes()).unwrap();
    let files: [Vec<u8>; _] = [
        "buy milk\n".into(),
        "x".into(),
        "[]".into(),
        "{}".into(),
        "{\"name\": \"package\"}\n".into(),
        "{\"name\": \"pack".into(),
        "{\"agent\":\"a\",\"key\":\"x\",\"value\":1}\n".into(),
        format!("[{record}]").into(),
        format!("# Notes\nA record looks like this:\n{record}\nand so on.\n").into(),
        gzip.finish().unwrap(),
        format!("\u{feff}{record}\n").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        include_bytes!("../sample-runs/langgraph.sqlite").into(),
    ];
    for bytes in files {
        let log = Log::holding(&bytes);
        for line in ["write x 2 --as w", "read x --as w", "simulate --writes 1"] {
            assert_eq!(log.status(line), 2, "{line} on {}", String::from_utf8_lossy(&bytes));
        }
        assert_eq!(fs::read(&log.path).unwrap(), bytes);
    }
}

#[test]
fn a_line_torn_anywhere_harms_no_other() {
    let torn = r#"{"seq":2,"writer":"é","field":"b","value":[{"k": [ 1, 2]},3],"base":0}"#.as_bytes();
    for first in ["", "{\"seq\":1,\"writer\":\"w\",\"field\":\"a\",\"value\":1}\n"] {
        for cut in 1..=torn.len() {
            let log = Log::holding([first.as_bytes(), &torn[..cut]].concat());
            let at = format!("{first}{}", String::from_utf8_lossy(&torn[..cut]));
            let write = |field| Board::at(&log.path).write(Write { base: Some(0), ..Write::new("w", field, 3) });
            assert!(matches!(write("c").expect(&at), Verdict::Accepted { .. }));
            assert!(matches!(write("c").expect(&at), Verdict::Refused(_)), "{at}");
            let (board, _) = Board::at(&log.path).read_all(None).expect(&at);
            let expected = ["a", "b", "c"].into_iter().zip([!first.is_empty(), cut == torn.len(), true]);
            assert!(board.keys().eq(expected.filter(|field| field.1).map(|field| field.0)), "{at}");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_full_disk_leaves_the_log_as_it_was() {
    let log = Log::missing();
    assert_eq!(log.status("write a 1 --as w"), 0);
    let before = log.text();
    let mut limited = Command::new("sh");
    limited.args(["-c", "ulimit -f 1; exec \"$@\"", "sh", BINARY, "write"]).arg(&log.path);
    let output = limited.args(["b", &"x".repeat(5000), "--as", "w"]).output().unwrap();
    assert_eq!(output.status.code(), Some(2));
    assert_eq!(log.text(), before);
    assert_eq!(log.status("write b 2 --as w --base 0"), 0);
    assert_eq!((log.json("state"), log.findings()), (json!({"a": 1, "b": 2}), json!({})));
}

#[test]
fn writes_continue_the_latest_run() {
    let line = |keys: &str, field: &str| format!("{{{keys}\"writer\":\"w\",\"field\":\"{field}\",\"value\":1}}\n");
    let lines =
        |keys: &[&str]| keys.iter().zip(["a", "b"].iter().cycle()).map(|(keys, field)| line(keys, field)).collect();
    let named = [r#""run":"n#1","seq":1,"#, r#""run":"n#1","seq":2,"#];
    let logs: [String; _] = [
        lines(&["", ""]),
        lines(&[r#""seq":0,"#, r#""seq":1,"#]),
        lines(&[r#""seq":70,"#, r#""seq":72,"#, r#""seq":71,"#]),
        lines(&[r#""version":1,"#, r#""version":1,"#, r#""version":9,"#, r#""version":2,"#]),
        lines(&["", "", named[0], named[1], named[0], named[1]]),
        format!("starting up\n{}", lines(&["", ""])),
    ];
    for text in logs {
        let log = Log::holding(&text);
        let runs = log.say("runs --json").1.lines().count();
        for field in ["b", "a", "new"] {
            let write =
                format!("write {field} 2 --as x --base {}", log.json(&format!("read {field} --as x"))["version"]);
            assert_eq!((log.status(&write), log.status(&write)), (0, 1), "{text}");
        }
        assert_eq!(log.json("state"), json!({"a": 2, "b": 2, "new": 2}), "{text}");
        assert_eq!(log.findings(), json!({"conflict": 3}), "{text}");
        assert_eq!(log.say("runs --json").1.lines().count(), runs, "{text}");
    }
}

#[test]
fn a_declaration_at_the_end_holds_for_the_next_write() {
    let log = Log::missing();
    assert_eq!(log.status("write a 1 --as w"), 0);
    log.add("{\"fields\":[\"a\"]}\n");
    assert_eq!((log.status("write b 1 --as w"), log.status("write a 2 --as w --base 1")), (2, 0));
    log.add("{\"fields\":[\"a\",\"b\"]}\n");
    assert_eq!(log.json("write a 3 --as w --base 0"), json!({"accepted": true, "version": 1}));
}

#[test]
fn a_saved_summary_is_used_only_while_the_log_is_untouched() {
    let log = Log::long(2);
    assert_eq!(log.status("write f0 first --as w --base 1000"), 0);
    let saved = log.folder.path().join(".run.jsonl.summary");
    fs::write(&saved, fs::read_to_string(&saved).unwrap().replace("first", "saved")).unwrap();
    assert_eq!(log.json("read f0")["value"], "saved");

    let modified = log.path.metadata().unwrap().modified().unwrap();
    fs::write(&log.path, log.text().replace(r#""f0","value":500"#, r#""zz","value":500"#)).unwrap();
    // Only Unix has a time of change that cannot be set back.
    if cfg!(unix) {
        File::options().write(true).open(&log.path).unwrap().set_modified(modified).unwrap();
    }
    assert_eq!(log.status("write zz 1 --as w --base 0"), 1);

    log.add("{\"writer\":\"other\",\"field\":\"f1\",\"value\":0}\n");
    assert_eq!(log.status("write f1 1 --as w --base 1001"), 1);
    fs::write(&saved, "[").unwrap();
    assert_eq!(log.json("read f0"), json!({"value": "first", "version": 1001}));
    log.add(log.text());
    assert_eq!(log.json("read f1"), json!({"value": 0, "version": 1002}));
}

/// More fields, and longer values, than a summary keeps.
#[test]
fn the_summary_agrees_with_the_replay() {
    let (log, mut random) = (Log::long(300), fastrand::Rng::with_seed(1));
    let board = Board::at(&log.path).without_sync();
    let mut versions: Vec<u64> = (0..300).map(|field| if field > 100 { 600 + field } else { 900 + field }).collect();
    let mut latest = 1000;
    for _ in 0..150 {
        let (field, base) = (random.usize(..300), random.u64(600..=latest));
        let name = format!("f{field}");
        let op = random.choice([Op::Set, Op::Add, Op::Delete]);
        let verdict = board.write(Write { base: Some(base), op, ..Write::new("x", &name, 7) }).unwrap();
        assert_eq!(matches!(verdict, Verdict::Refused(_)), versions[field] > base);
        if let Verdict::Accepted { version } = verdict {
            versions[field] = version;
        }
        let _ = board.write(Write { op: Some(Op::Append), ..Write::new("x", "pool", "n".repeat(40)) }).unwrap();
        latest = latest.max(versions[field]) + 1;
    }
    let state = log.json("state");
    for name in (0..300).step_by(7).map(|field| format!("f{field}")).chain(["pool".into()]) {
        assert_eq!(board.read(&name, None).unwrap().value.as_ref(), state.get(&name), "{name}");
    }
}

#[test]
fn simulated_agents_lose_writes_only_without_the_check() {
    let (checked, unchecked) = (Log::missing(), Log::missing());
    assert_eq!(unchecked.status("simulate --rate 400 --writes 200 --seed 1 --no-check"), 0);
    assert_eq!(unchecked.status("check"), 1);
    assert!(unchecked.findings()["lost_write"].as_u64().unwrap() > 0);

    for _ in 0..2 {
        assert_eq!(checked.status("simulate --rate 0 --writes 200 --agents 9"), 0);
    }
    let entries = checked.entries();
    assert_eq!(entries.len(), 1 + 400);
    assert_eq!(checked.status("check --strict"), 0);
    let counts = entries.iter().filter(|entry| entry["field"] == "tasks_done" && entry["accepted"] != false);
    assert_eq!(checked.json("state")["tasks_done"], counts.count());
}

#[test]
fn a_value_that_looks_like_a_call_for_help_never_passes_for_written() {
    let log = Log::missing();
    assert_eq!(log.status("write opt -h --as a"), 2);
    assert_eq!(log.status("write --as a -- opt -h"), 0);
    assert_eq!(log.json("read opt")["value"], "-h");
}

#[test]
fn a_json_file_with_fields_of_its_own_is_left_alone() {
    assert_eq!(Log::holding(r#"{"fields": ["name"], "title": "form"}"#).status("write name 1 --as a"), 2);
    assert_eq!(Log::holding(r#"{"fields": ["name"]}"#).status("write name 1 --as a"), 0);
}

#[test]
fn simulated_agents_carry_on_when_their_log_is_rotated() {
    let log = Log::missing();
    let mut agents = Command::new(BINARY);
    let mut agents =
        agents.arg("simulate").arg(&log.path).args(["--rate=400", "--writes=300", "--agents=20"]).spawn().unwrap();
    while fs::metadata(&log.path).map_or(0, |file| file.len()) < 8000 && agents.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(1));
    }
    fs::rename(&log.path, log.path.with_extension("1")).unwrap();
    assert!(agents.wait().unwrap().success());
}
