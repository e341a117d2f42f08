//! Awkward shapes of log and the other commands, at a tenth and at full size.

use std::fs::{self, File};

use anyhow::{Result, ensure};

use crate::logs::{self, Layout, Log, REFERENCE, Shape};
use crate::process::{self, Finished, LIMIT, Measured, PEER_LIMIT, Spread, median, seconds};
use crate::reference::SUMMARY;
use crate::table::{Tables, Target};
use crate::{Bench, Case, langgraph, screen, stream};

const NEEDLE: &str = "draft.42";

/// A command on the reference log. `HALF` stands for the middle seq.
#[derive(Clone, Copy)]
struct Question {
    name: &'static str,
    words: &'static str,
    rival: Option<Rival>,
}

/// The same question for a peer, which must answer in as many lines.
#[derive(Clone, Copy)]
enum Rival {
    Ripgrep,
    DuckDb(&'static str),
}

const QUESTIONS: [Question; 7] = [
    Question { name: "search", words: "log --search NEEDLE --json", rival: Some(Rival::Ripgrep) },
    Question {
        name: "filter",
        words: "log --writer agent07 --json",
        rival: Some(Rival::DuckDb("FROM SRC WHERE writer = 'agent07'")),
    },
    Question {
        name: "diff",
        words: "diff HALF --json",
        rival: Some(Rival::DuckDb(
            "SELECT field, arg_max(value, seq) FILTER (seq <= HALF), arg_max(value, seq), \
             list(DISTINCT writer) FILTER (seq > HALF) FROM SRC GROUP BY field HAVING max(seq) > HALF",
        )),
    },
    Question {
        name: "blame",
        words: "blame --json",
        rival: Some(Rival::DuckDb(
            "SELECT *, unnest([NULL] || json_keys(value)) AS key FROM \
             (SELECT field, arg_max(value, seq) AS value, arg_max(writer, seq), max(seq) FROM SRC GROUP BY field)",
        )),
    },
    Question { name: "what-if", words: "state --what-if version-check", rival: None },
    Question { name: "report", words: "check --format markdown", rival: None },
    Question { name: "export", words: "log --json", rival: Some(Rival::DuckDb("FROM SRC")) },
];

pub fn cases() -> Vec<Case> {
    let shapes = logs::WIDE.map(|it| Case::new(it.name, move |bench, tables| shape(bench, &it, tables)));
    let questions = QUESTIONS.map(|it| Case::new(it.name, move |bench, tables| question(bench, &it, tables)));
    let others = [
        Case::new("stream-file", stream::from_file),
        Case::new("stream-pipe", stream::from_pipe),
        Case::new("write", write),
        Case::new("langgraph-steps", langgraph::steps),
        Case::new("langgraph-threads", langgraph::threads),
    ];
    shapes.into_iter().chain(questions).chain(others).collect()
}

fn fill_in(text: &str, log: &Log) -> String {
    text.replace("HALF", &(log.writes / 2).to_string()).replace("NEEDLE", NEEDLE)
}

/// The full log, and the runs at a tenth and at full size.
fn at_both_sizes(bench: &Bench, shape: &Shape, words: &str) -> Result<(Log, [Measured<Finished>; 2])> {
    let (tenth, full) = (shape.log(&bench.folder, bench.scaled(shape.writes / 10))?, bench.log(shape)?);
    let run = |log: &Log| process::best_run(&mut bench.boardwatch(&fill_in(words, log), &log.path), LIMIT);
    let runs = [&tenth, &full].map(run);
    Ok((full, runs))
}

fn shape(bench: &Bench, shape: &Shape, tables: &mut Tables) -> Result<()> {
    let (log, runs) = at_both_sizes(bench, shape, SUMMARY)?;
    if let [_, Ok(found)] = &runs
        && shape.layout != Layout::Plain
    {
        let plain = REFERENCE.log(&bench.folder, log.writes)?;
        let expected = process::run(&mut bench.boardwatch(SUMMARY, &plain.path), LIMIT)?.text;
        ensure!(found.text == expected, "found {}, but {} in the plain log", found.text.trim(), expected.trim());
    }
    let work = format!("{}: `check --summary` on {} writes", shape.about, log.writes);
    tables.growth(&work, &runs, Some(screen::keys_when_loaded(bench, &log)));
    Ok(())
}

fn question(bench: &Bench, question: &Question, tables: &mut Tables) -> Result<()> {
    let (log, runs) = at_both_sizes(bench, &REFERENCE, question.words)?;
    let work = format!("`{}` on {} writes", fill_in(question.words, &log), log.writes);
    tables.growth(&work, &runs, None);
    let (peer, theirs) = match question.rival {
        None => return Ok(()),
        Some(Rival::DuckDb(sql)) => (&bench.peers.duckdb, bench.peers.query(&log, &fill_in(sql, &log))),
        Some(Rival::Ripgrep) => {
            let search = |mut rg: std::process::Command| {
                process::best_run(rg.args(["--no-config", "--smart-case", NEEDLE]).arg(&log.path), PEER_LIMIT)
            };
            (&bench.peers.ripgrep, bench.peers.ripgrep.command().and_then(search))
        }
    };
    let [_, ours] = &runs;
    if let (Ok(ours), Ok(theirs)) = (ours, &theirs) {
        ensure!(
            ours.lines == theirs.lines,
            "boardwatch prints {} lines and {} {}",
            ours.lines,
            peer.name,
            theirs.lines
        );
    }
    tables.beside(&work, seconds(ours), peer.name, seconds(&theirs), Target::Ratio(2.0));
    Ok(())
}

fn write(bench: &Bench, tables: &mut Tables) -> Result<()> {
    let time = |writes: u64| -> Result<Measured> {
        let folder = tempfile::tempdir_in(&bench.folder)?;
        let copy = folder.path().join("board.jsonl");
        fs::copy(REFERENCE.log(&bench.folder, writes)?.path, &copy)?;
        File::open(&copy)?.sync_all()?;
        Ok(median(&Spread::of((writes..writes + 9).map(|base| {
            let words = format!("write field007 {base} --as agent07 --base {base}");
            seconds(&process::run(&mut bench.boardwatch(&words, &copy), LIMIT))
        }))))
    };
    let writes = bench.scaled(1_000_000);
    let work = format!("`write --base` on {writes} lines (median)");
    tables.beside(&work, time(writes)?, "on ten lines", time(10)?, Target::Ratio(0.5));
    Ok(())
}
