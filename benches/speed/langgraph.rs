//! Large LangGraph databases, which LangGraph itself makes.

use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use anyhow::{Result, ensure};
use serde::Deserialize;
use serde_json::Value;

use crate::process::{self, Failure, LIMIT, Measured, PEER_LIMIT, seconds};
use crate::reference::SUMMARY;
use crate::table::{Tables, Target, Unit};
use crate::{Bench, logs};

const SCRIPT: &str = include_str!("checkpoints.py");
const MAKING_LIMIT: Duration = Duration::from_secs(900);

#[derive(Deserialize)]
struct History {
    seconds: f64,
    /// The text of each message in the last state.
    messages: Vec<String>,
}

fn script(bench: &Bench, action: &str, database: &Path) -> Measured<Command> {
    let mut python = bench.peers.langgraph.command()?;
    python.args(["-c", SCRIPT, action]).arg(database);
    Ok(python)
}

fn database(bench: &Bench, kind: &str, count: u64) -> Result<PathBuf> {
    let path = bench.folder.join(format!("langgraph-{kind}-{count}.sqlite"));
    logs::keep(&path, SCRIPT, || {
        process::run(script(bench, kind, &path)?.arg(count.to_string()), MAKING_LIMIT)?;
        Ok(())
    })?;
    Ok(path)
}

pub fn steps(bench: &Bench, tables: &mut Tables) -> Result<()> {
    if bench.peers.langgraph.command().is_err() {
        return Ok(());
    }
    let count = bench.scaled(2000);
    let path = database(bench, "steps", count)?;
    let ours = process::best_run(&mut bench.boardwatch(SUMMARY, &path), LIMIT);
    let theirs = process::run(&mut script(bench, "history", &path)?, PEER_LIMIT)
        .and_then(|run| serde_json::from_str::<History>(&run.text).map_err(|error| Failure::Other(error.to_string())));
    if let (Ok(_), Ok(theirs)) = (&ours, &theirs) {
        let board: Value =
            serde_json::from_str(&process::run(&mut bench.boardwatch("state --json", &path), LIMIT)?.text)?;
        let texts = board["messages"].as_array().into_iter().flatten().map(|message| &message["content"]);
        ensure!(texts.eq(&theirs.messages), "LangGraph ends with other messages");
    }
    let work = format!("`check --summary` on {count} steps with a growing message list");
    let theirs = theirs.map(|history| history.seconds);
    tables.beside(&work, seconds(&ours), "`get_state_history`", theirs, Target::Ratio(10.0));
    Ok(())
}

pub fn threads(bench: &Bench, tables: &mut Tables) -> Result<()> {
    if bench.peers.langgraph.command().is_err() {
        return Ok(());
    }
    let count = bench.scaled(10_000);
    let paths = [database(bench, "threads", bench.scaled(1000))?, database(bench, "threads", count)?];
    let runs = paths.map(|path| process::best_run(&mut bench.boardwatch("runs --json", &path), LIMIT));
    let [_, full] = &runs;
    if let Ok(listed) = full {
        ensure!(listed.lines as u64 == count, "boardwatch lists {} of {count} threads", listed.lines);
    }
    let work = format!("`runs` on {count} threads");
    tables.alone(&work, seconds(full), Unit::Seconds, 0.100);
    tables.growth(&work, &runs, None);
    Ok(())
}
