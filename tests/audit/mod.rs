//! Asks the binary what it makes of a source.

use std::path::{Path, PathBuf};
use std::process::{Command, Output};

use serde_json::Value;

pub fn in_project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// Runs a command, given as words, on a source.
pub fn boardwatch(command: &str, source: &Path) -> Output {
    Command::new(env!("CARGO_BIN_EXE_boardwatch")).args(command.split(' ')).arg(source).output().unwrap()
}

pub fn rows(command: &str, source: &Path) -> Vec<Value> {
    let output = boardwatch(&format!("{command} --json"), source);
    assert!(matches!(output.status.code(), Some(0 | 1)), "{}", String::from_utf8_lossy(&output.stderr));
    let parse = |line| boardwatch::value::literal::parse(line).unwrap();
    String::from_utf8(output.stdout).unwrap().lines().map(parse).collect()
}

/// Each finding as "level kind field writer".
pub fn findings(source: &Path) -> Vec<String> {
    let words =
        |found: &Value| ["level", "kind", "field", "writer"].map(|key| found[key].as_str().unwrap_or("-")).join(" ");
    rows("check", source).iter().map(words).collect()
}
