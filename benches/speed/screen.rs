//! Reads and drives the screens of boardwatch, toolong and lnav.

use std::io::Write;
use std::process::Command;
use std::sync::LazyLock;
use std::time::{Duration, Instant};

use fastrand::Rng;
use regex::Regex;

use crate::Bench;
use crate::logs::{Entry, Extension, Layout, Log};
use crate::process::{self, LIMIT, Measured, PEER_LIMIT, Spread};
use crate::terminal::{Idle, Terminal};

const SAMPLES: u64 = 15;
/// Long enough for the last key's frame to be over.
const BETWEEN_KEYS: Duration = Duration::from_millis(20);

static ROW: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"agent\d.*field\d").expect("a valid pattern"));
static POSITION: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"(?m)^\W*#(\d+) of (\d+)").expect("a valid pattern"));

#[derive(Clone, Copy)]
pub enum Viewer {
    Boardwatch,
    Toolong,
    Lnav,
}

impl Viewer {
    fn open(self, bench: &Bench, log: &Log) -> Measured<Terminal> {
        let (mut command, limit) = match self {
            Viewer::Boardwatch => (Command::new(&bench.binary), LIMIT),
            Viewer::Toolong => (bench.peers.toolong.command()?, PEER_LIMIT),
            Viewer::Lnav => (bench.peers.lnav_for_plain_text(&bench.folder)?, PEER_LIMIT),
        };
        Terminal::open(command.arg(&log.path), limit)
    }

    /// The screen at the live end, and the seconds it took to get there.
    pub fn load(self, bench: &Bench, log: &Log) -> Measured<(Terminal, f64)> {
        let mut terminal = self.open(bench, log)?;
        let last_line = format!("\"seq\":{},", log.writes);
        let seconds = terminal.time_until(terminal.started, |text| match self {
            Viewer::Boardwatch => is_live_at(text, log.writes),
            // It shows the end of the file while it still scans the rest.
            Viewer::Toolong => text.contains(&last_line) && text.contains("TAIL") && !text.contains("Scanning"),
            Viewer::Lnav => ROW.is_match(text) && !text.contains("Loading"),
        })?;
        Ok((terminal, seconds))
    }

    fn settled(self, bench: &Bench, log: &Log) -> Measured<Terminal> {
        let (mut terminal, _) = self.load(bench, log)?;
        terminal.settle()?;
        Ok(terminal)
    }

    pub fn first_rows(self, bench: &Bench, log: &Log) -> Measured {
        process::best_time(|| {
            let mut terminal = self.open(bench, log)?;
            terminal.time_until(terminal.started, |text| ROW.is_match(text))
        })
    }

    pub fn fully_loaded(self, bench: &Bench, log: &Log) -> Measured {
        process::best_time(|| Ok(self.load(bench, log)?.1))
    }

    pub fn peak_bytes(self, bench: &Bench, log: &Log) -> Measured {
        let terminal = self.settled(bench, log)?;
        Ok(process::peak_bytes(terminal.pid)?)
    }

    pub fn idle(self, bench: &Bench, log: &Log) -> Measured<Idle> {
        self.settled(bench, log)?.idle(Duration::from_secs(5))
    }

    pub fn appended_line(self, bench: &Bench, log: &Log) -> Measured<Spread> {
        let mut extension = Extension::of(log)?;
        let mut terminal = self.settled(bench, log)?;
        let mut rng = Rng::with_seed(3);
        Spread::of((1..=SAMPLES).map(|nth| {
            // Uneven pauses, so as not to keep in step with a viewer that polls.
            terminal.pause(Duration::from_millis(rng.u64(30..130)))?;
            let mark = format!("mark{nth:02}");
            let line = Entry::text(log.writes + nth, &mark).line(Layout::Plain);
            let written = Instant::now();
            extension.file.write_all(line.as_bytes())?;
            terminal.time_until(written, |text| text.contains(&mark))
        }))
    }
}

/// The cursor's seq and the last seq, from the timeline. It is drawn after the board and the history.
pub fn position(text: &str) -> Option<(u64, u64)> {
    let found = POSITION.captures_iter(text).last()?;
    Some((found[1].parse().ok()?, found[2].parse().ok()?))
}

pub fn is_live_at(text: &str, seq: u64) -> bool {
    text.lines().next().is_some_and(|top| top.contains("LIVE")) && position(text) == Some((seq, seq))
}

/// Seqs with room for a step either way.
pub fn random_seqs(writes: u64) -> Vec<u64> {
    let mut rng = Rng::with_seed(4);
    let mut seqs: Vec<u64> = (0..SAMPLES).map(|_| rng.u64(2..writes)).collect();
    seqs.dedup();
    seqs
}

fn time_key(terminal: &mut Terminal, key: &str, lands_on: u64) -> Measured {
    terminal.pause(BETWEEN_KEYS)?;
    let pressed = Instant::now();
    terminal.press(key)?;
    terminal.time_until(pressed, |text| position(text).is_some_and(|(cursor, _)| cursor == lands_on))
}

pub struct Keys {
    /// From the Enter after `:` and a seq.
    pub go_to: Spread,
    pub step: Spread,
}

/// Goes to random seqs up to `writes`, then steps back and forth at the last of them. Slow keys get fewer samples.
pub fn keys(terminal: &mut Terminal, writes: u64) -> Measured<Keys> {
    let started = Instant::now();
    let in_time = |nth: usize| nth == 0 || started.elapsed() < Duration::from_secs(3);
    let mut cursor = writes;
    let go_to = Spread::of(random_seqs(writes).into_iter().enumerate().take_while(|(nth, _)| in_time(*nth)).map(
        |(_, seq)| {
            cursor = seq;
            terminal.press(&format!(":{seq}"))?;
            time_key(terminal, "\r", seq)
        },
    ))?;
    let steps = [("\x1b[D", cursor - 1), ("\x1b[C", cursor), ("\x1b[C", cursor + 1), ("\x1b[D", cursor)];
    let step = Spread::of((0..8).take_while(|nth| in_time(*nth)).map(|nth| {
        let (key, seq) = steps[nth % steps.len()];
        time_key(terminal, key, seq)
    }))?;
    Ok(Keys { go_to, step })
}

pub fn keys_when_loaded(bench: &Bench, log: &Log) -> Measured<Keys> {
    keys(&mut Viewer::Boardwatch.load(bench, log)?.0, log.writes)
}
