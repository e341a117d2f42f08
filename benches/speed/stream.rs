//! Feeds the screen 100,000 writes a second, and times its lag and then its keys.

use std::fs::File;
use std::io::{self, Write};
use std::process::Command;
use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Result;
use fastrand::Rng;

use crate::Bench;
use crate::logs::{Entry, Layout};
use crate::process::{self, LIMIT, Measured, Spread, figure, median, worst};
use crate::screen::{self, Keys};
use crate::table::{FRAME, Tables, Unit};
use crate::terminal::Terminal;

const BATCHES_A_SECOND: u32 = 100;
/// The lag is timed on these, and the keys on those that follow.
const WATCHED_BATCHES: u32 = 2 * BATCHES_A_SECOND;
/// More than the keys can need.
const BATCHES: u32 = 6 * BATCHES_A_SECOND;

pub fn from_file(bench: &Bench, tables: &mut Tables) -> Result<()> {
    let file = tempfile::Builder::new().suffix(".jsonl").tempfile_in(&bench.folder)?;
    let terminal = Terminal::open(Command::new(&bench.binary).arg(file.path()), LIMIT)?;
    report(bench, "file", terminal, file.as_file(), tables);
    Ok(())
}

pub fn from_pipe(bench: &Bench, tables: &mut Tables) -> Result<()> {
    let folder = tempfile::tempdir()?;
    let pipe = folder.path().join("pipe");
    process::run(Command::new("mkfifo").arg(&pipe), LIMIT)?;
    let mut shell = Command::new("sh");
    let terminal = Terminal::open(shell.args(["-c", r#"exec "$0" - <"$1""#]).arg(&bench.binary).arg(&pipe), LIMIT)?;
    report(bench, "pipe", terminal, &File::options().write(true).open(&pipe)?, tables);
    Ok(())
}

fn report(bench: &Bench, through: &str, terminal: Terminal, sink: &File, tables: &mut Tables) {
    let batch_size = bench.scaled(100_000 / u64::from(BATCHES_A_SECOND));
    let (lag, keys) = match follow(terminal, sink, batch_size) {
        Ok((lag, keys)) => (Ok(lag), keys),
        Err(failure) => (Err(failure.clone()), Err(failure)),
    };
    let stream = format!("{} writes a second from a {through}", batch_size * u64::from(BATCHES_A_SECOND));
    tables.alone(&format!("{stream}: median lag"), median(&lag), Unit::Seconds, 0.050);
    tables.alone(&format!("{stream}: longest lag"), worst(&lag), Unit::Seconds, 0.100);
    let slowest = figure(&keys, |keys| keys.go_to.worst.max(keys.step.worst));
    tables.alone(&format!("{stream}: slowest key"), slowest, Unit::Seconds, FRAME);
}

fn follow(mut terminal: Terminal, mut sink: &File, batch_size: u64) -> Measured<(Spread, Measured<Keys>)> {
    let mut rng = Rng::with_seed(5);
    let mut lines = (1..).map(|seq| Entry::random(&mut rng, seq).line(Layout::Plain));
    let mut take = |count: u64| lines.by_ref().take(count as usize).collect::<String>();
    sink.write_all(take(1).as_bytes())?;
    let batches: Vec<String> = (0..BATCHES).map(|_| take(batch_size)).collect();
    let last_seq_after = |nth: u32| 1 + u64::from(nth + 1) * batch_size;
    let is_done = AtomicBool::new(false);
    terminal.time_until(terminal.started, |text| screen::is_live_at(text, 1))?;

    // Lag counts from when a batch was due, so a full pipe cannot hide it.
    let started = Instant::now();
    let due = |nth: u32| started + Duration::from_secs(1) * nth / BATCHES_A_SECOND;
    thread::scope(|scope| {
        scope.spawn(|| -> io::Result<()> {
            for (nth, batch) in (0..).zip(&batches).take_while(|_| !is_done.load(Ordering::Relaxed)) {
                thread::sleep(due(nth).saturating_duration_since(Instant::now()));
                sink.write_all(batch.as_bytes())?;
            }
            Ok(())
        });
        let lag = Spread::of((0..WATCHED_BATCHES).map(|nth| {
            process::within_limits(started, LIMIT, 0.0)?;
            terminal.time_until(due(nth), |text| {
                screen::position(text).is_some_and(|(_, last)| last >= last_seq_after(nth))
            })
        }));
        let measured = lag.map(|lag| (lag, screen::keys(&mut terminal, last_seq_after(WATCHED_BATCHES - 1))));
        is_done.store(true, Ordering::Relaxed);
        // This frees the producer if it waits on a full pipe.
        drop(terminal);
        measured
    })
}
