//! The main targets, each beside the best peer, on the reference log.

use anyhow::{Result, ensure};
use serde_json::{Map, Value};

use crate::logs::{Log, REFERENCE};
use crate::process::{self, LIMIT, Spread, figure, median, seconds};
use crate::screen::{self, Viewer};
use crate::table::{MIB, Tables, Target, Unit};
use crate::{Bench, Case};

pub const SUMMARY: &str = "check --summary --json";

type Row = fn(&Bench, &Log, &mut Tables) -> Result<()>;

pub fn cases() -> Vec<Case> {
    let rows: [(_, Row); _] = [
        ("state", state),
        ("check", check),
        ("first-rows", first_rows),
        ("loaded", loaded),
        ("scrub", scrub),
        ("append", append),
        ("memory", memory),
        ("idle", idle),
    ];
    let cases =
        rows.map(|(name, row)| Case::new(name, move |bench, tables| row(bench, &bench.log(&REFERENCE)?, tables)));
    cases.into_iter().chain([Case::new("ten-lines", ten_lines)]).collect()
}

fn state_query(seq: u64) -> String {
    format!("SELECT field, arg_max(value, seq) AS value FROM SRC WHERE seq <= {seq} GROUP BY field")
}

fn state(bench: &Bench, log: &Log, tables: &mut Tables) -> Result<()> {
    let seq = log.writes / 2;
    let ours = process::best_run(&mut bench.boardwatch(&format!("state --at {seq} --json"), &log.path), LIMIT);
    let theirs = bench.peers.query(log, &state_query(seq));
    if let (Ok(ours), Ok(theirs)) = (&ours, &theirs) {
        let mut board = Map::new();
        for line in theirs.text.lines() {
            let mut row: Value = serde_json::from_str(line)?;
            board.insert(serde_json::from_value(row["field"].take())?, row["value"].take());
        }
        ensure!(serde_json::from_str::<Map<_, _>>(&ours.text)? == board, "DuckDB has another board at {seq}");
    }
    let work = format!("`state --at {seq}`, of {} writes", log.writes);
    tables.beside(&work, seconds(&ours), "DuckDB", seconds(&theirs), Target::Ratio(2.0));
    Ok(())
}

fn check(bench: &Bench, log: &Log, tables: &mut Tables) -> Result<()> {
    let ours = process::best_run(&mut bench.boardwatch(SUMMARY, &log.path), LIMIT);
    let theirs = bench.peers.query(
        log,
        "SELECT count(*) AS lost_write FROM (SELECT base, writer, lag(seq) OVER w ps, lag(writer) OVER w pw FROM SRC \
         WINDOW w AS (PARTITION BY field ORDER BY seq)) WHERE base < ps AND writer <> pw",
    );
    if let (Ok(ours), Ok(theirs)) = (&ours, &theirs) {
        let lost = |text| serde_json::from_str::<Value>(text).map(|counts| counts["lost_write"].as_u64().unwrap_or(0));
        let (ours, theirs) = (lost(&ours.text)?, lost(&theirs.text)?);
        ensure!(ours == theirs, "boardwatch counts {ours} lost writes and DuckDB {theirs}");
    }
    let peer = "DuckDB, lost writes alone";
    tables.beside("`check --summary`", seconds(&ours), peer, seconds(&theirs), Target::Ratio(2.0));
    Ok(())
}

fn first_rows(bench: &Bench, log: &Log, tables: &mut Tables) -> Result<()> {
    let [ours, theirs] = [Viewer::Boardwatch, Viewer::Toolong].map(|viewer| viewer.first_rows(bench, log));
    tables.beside("First rows on the screen", ours, "toolong", theirs, Target::Ratio(10.0));
    Ok(())
}

fn loaded(bench: &Bench, log: &Log, tables: &mut Tables) -> Result<()> {
    let [ours, theirs] = [Viewer::Boardwatch, Viewer::Toolong].map(|viewer| viewer.fully_loaded(bench, log));
    tables.beside("Fully loaded and at the live end", ours, "toolong", theirs, Target::Ratio(4.0));
    Ok(())
}

fn scrub(bench: &Bench, log: &Log, tables: &mut Tables) -> Result<()> {
    let ours = screen::keys_when_loaded(bench, log).map(|keys| keys.go_to.median);
    let times = bench.peers.loaded_query_times(log, screen::random_seqs(log.writes).into_iter().map(state_query));
    let theirs = median(&times.and_then(|times| Spread::of(times.into_iter().map(Ok))));
    let work = "Scrub to a random seq, frame included (median)";
    tables.beside(work, ours, "DuckDB, already loaded", theirs, Target::Ratio(10.0));
    Ok(())
}

fn append(bench: &Bench, log: &Log, tables: &mut Tables) -> Result<()> {
    let [ours, theirs] = [Viewer::Boardwatch, Viewer::Toolong].map(|viewer| median(&viewer.appended_line(bench, log)));
    tables.beside("Appended line to screen (median)", ours, "toolong", theirs, Target::Ratio(2.0));
    Ok(())
}

fn memory(bench: &Bench, log: &Log, tables: &mut Tables) -> Result<()> {
    let [ours, theirs] = [Viewer::Boardwatch, Viewer::Lnav].map(|viewer| viewer.peak_bytes(bench, log));
    tables.beside("Peak memory on the screen", ours, "lnav", theirs, Target::AtMost(Unit::Bytes, 130.0 * MIB));
    Ok(())
}

fn idle(bench: &Bench, log: &Log, tables: &mut Tables) -> Result<()> {
    let [ours, theirs] = [Viewer::Boardwatch, Viewer::Toolong].map(|viewer| viewer.idle(bench, log));
    let [our_cpu, their_cpu] = [&ours, &theirs].map(|idle| figure(idle, |idle| idle.cpu_share));
    tables.beside("Idle CPU", our_cpu, "toolong", their_cpu, Target::AtMost(Unit::Share, 0.004));
    tables.alone("Drawn while idle", figure(&ours, |idle| idle.bytes_drawn), Unit::Bytes, 0.0);
    Ok(())
}

fn ten_lines(bench: &Bench, tables: &mut Tables) -> Result<()> {
    let log = REFERENCE.log(&bench.folder, 10)?;
    tables.alone("Open a ten-line log", Viewer::Boardwatch.fully_loaded(bench, &log), Unit::Seconds, 0.010);
    Ok(())
}
