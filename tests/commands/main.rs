//! The commands, through the real binary.

mod check;
mod docs;
mod hostile;
mod queries;
mod sources;

use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;

use serde_json::Value;

const RACE: &str = r#"{"fields": {"cost": {}, "notes": {"reducer": "append"}, "hotel": {}}}
{"seq": 1, "writer": "ann", "field": "cost", "value": 108, "base": 0}
{"seq": 2, "writer": "ann", "field": "notes", "value": "[fact] Tax is due"}
{"seq": 3, "writer": "bo", "field": "cost", "value": 120, "base": 0}
{"seq": 4, "writer": "bo", "field": "notes", "value": "【疑问】tips"}
{"seq": 5, "writer": "cy", "field": "cost", "value": 90, "base": 1, "accepted": false}
"#;

struct Output {
    status: i32,
    out: String,
    err: String,
}

impl Output {
    /// Each line of standard output, as JSON.
    fn json(&self) -> Vec<Value> {
        self.out.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
    }

    /// One key of each line of JSON.
    fn column(&self, key: &str) -> Value {
        self.json().iter().map(|line| line[key].clone()).collect()
    }

    #[track_caller]
    fn assert_refused(&self, reason: &str) {
        assert_eq!((self.status, self.out.as_str()), (2, ""), "{}", self.err);
        assert!(self.err.contains(reason), "{}", self.err);
    }
}

/// The binary, with arguments that are split at spaces.
fn command(folder: &Path, args: &str) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_boardwatch"));
    command.current_dir(folder).args(args.split(' '));
    command
}

fn finish(command: &mut Command) -> Output {
    let output = command.output().unwrap();
    let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Output { status: output.status.code().unwrap(), out, err }
}

/// A folder of files, oldest first.
fn folder(files: &[(&str, &str)]) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (nth, (name, text)) in (1..).zip(files) {
        let mut file = std::fs::File::create(folder.path().join(name)).unwrap();
        file.write_all(text.as_bytes()).unwrap();
        file.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(86_400 * nth)).unwrap();
    }
    folder
}

fn among(files: &[(&str, &str)], args: &str) -> Output {
    finish(&mut command(folder(files).path(), args))
}

/// Runs a command where `run.jsonl` holds a log.
fn on(log: &str, args: &str) -> Output {
    among(&[("run.jsonl", log)], args)
}

/// Runs a command with a log on its standard input.
fn fed(log: &str, args: &str) -> Output {
    let mut input = tempfile::tempfile().unwrap();
    input.write_all(log.as_bytes()).unwrap();
    input.rewind().unwrap();
    finish(command(Path::new("."), args).stdin(input))
}

fn lines(records: impl IntoIterator<Item = Value>) -> String {
    records.into_iter().map(|record| format!("{record}\n")).collect()
}
