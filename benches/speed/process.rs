//! Runs a program under limits, and reads its time, memory and CPU use.

use std::io::{self, BufRead, BufReader, Read, Seek};
use std::process::{Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::{Duration, Instant};
use std::{fmt, fs, thread};

use anyhow::Context;

/// How long one of our commands, or one wait for a screen, may take.
pub const LIMIT: Duration = Duration::from_secs(10);
pub const PEER_LIMIT: Duration = Duration::from_secs(40);
const MEMORY_LIMIT: f64 = (6u64 << 30) as f64;
/// Output past this is only counted.
const KEPT_OUTPUT: usize = 4 << 20;

/// Why a measurement has no figure.
#[derive(Clone, Debug)]
pub enum Failure {
    NotInstalled,
    TimedOut(Duration),
    Other(String),
}

pub type Measured<T = f64> = Result<T, Failure>;

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Failure::NotInstalled => write!(f, "not installed"),
            Failure::TimedOut(limit) => write!(f, "over {} s", limit.as_secs()),
            Failure::Other(why) => write!(f, "failed: {why}"),
        }
    }
}

impl std::error::Error for Failure {}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Failure {
        Failure::Other(error.to_string())
    }
}

impl From<anyhow::Error> for Failure {
    fn from(error: anyhow::Error) -> Failure {
        Failure::Other(format!("{error:#}"))
    }
}

pub struct Finished {
    pub seconds: f64,
    /// Sampled while the program ran, so it can miss the last two milliseconds.
    pub peak_bytes: f64,
    pub text: String,
    pub lines: usize,
}

/// One figure of a run that may have failed.
pub fn figure<T>(run: &Measured<T>, pick: impl Fn(&T) -> f64) -> Measured {
    run.as_ref().map(pick).map_err(Failure::clone)
}

pub fn seconds(run: &Measured<Finished>) -> Measured {
    figure(run, |run| run.seconds)
}

pub fn run(command: &mut Command, limit: Duration) -> Measured<Finished> {
    let mut errors = tempfile::tempfile()?;
    command.stdin(Stdio::null()).stdout(Stdio::piped()).stderr(errors.try_clone()?);
    let started = Instant::now();
    let mut child = command.spawn()?;
    let stdout = child.stdout.take().context("no standard output")?;
    let (sender, ended) = mpsc::channel();
    thread::spawn(move || sender.send(drain(stdout)).ok());

    let mut peak = 0.0;
    let output = loop {
        match ended.recv_timeout(Duration::from_millis(2)) {
            Ok(output) => break output.map_err(Failure::from),
            Err(RecvTimeoutError::Disconnected) => break Err(Failure::Other("its output was lost".into())),
            Err(RecvTimeoutError::Timeout) => peak = peak_bytes(child.id()).unwrap_or(peak),
        }
        if let Err(failure) = within_limits(started, limit, peak) {
            child.kill()?;
            break Err(failure);
        }
    };
    let status = child.wait()?;
    let seconds = started.elapsed().as_secs_f64();
    let (kept, lines) = output?;
    // `check` exits with 1 when it finds an error.
    if !(status.success() || status.code() == Some(1) && command.get_args().next().is_some_and(|word| word == "check"))
    {
        errors.rewind()?;
        let errors = io::read_to_string(errors)?;
        return Err(Failure::Other(format!("{status}; {}", errors.lines().next().unwrap_or_default())));
    }
    Ok(Finished { seconds, peak_bytes: peak, text: String::from_utf8_lossy(&kept).into(), lines })
}

pub fn within_limits(started: Instant, limit: Duration, peak_bytes: f64) -> Measured<()> {
    if started.elapsed() > limit {
        Err(Failure::TimedOut(limit))
    } else if peak_bytes > MEMORY_LIMIT {
        Err(Failure::Other(format!("over {} GiB", MEMORY_LIMIT as u64 >> 30)))
    } else {
        Ok(())
    }
}

/// The start of an output, and its count of lines.
fn drain(output: impl Read) -> io::Result<(Vec<u8>, usize)> {
    let mut output = BufReader::with_capacity(64 << 10, output);
    let (mut kept, mut lines) = (Vec::new(), 0);
    loop {
        let chunk = output.fill_buf()?;
        let length = chunk.len();
        if length == 0 {
            return Ok((kept, lines));
        }
        lines += memchr::memchr_iter(b'\n', chunk).count();
        if kept.len() < KEPT_OUTPUT {
            kept.extend_from_slice(chunk);
        }
        output.consume(length);
    }
}

/// Up to five attempts: fewer once they have taken a second and a half.
fn repeat<T>(mut attempt: impl FnMut() -> Measured<T>) -> Measured<Vec<T>> {
    let started = Instant::now();
    let mut results = Vec::new();
    while results.len() < 5 && started.elapsed() < Duration::from_millis(1500) {
        results.push(attempt()?);
    }
    Ok(results)
}

pub fn best_time(attempt: impl FnMut() -> Measured) -> Measured {
    Ok(repeat(attempt)?.into_iter().fold(f64::INFINITY, f64::min))
}

/// The fastest of a few runs, with the highest peak seen in any.
pub fn best_run(command: &mut Command, limit: Duration) -> Measured<Finished> {
    let runs = repeat(|| run(command, limit))?;
    let peak_bytes = runs.iter().map(|run| run.peak_bytes).fold(0.0, f64::max);
    let fastest = runs.into_iter().min_by(|a, b| a.seconds.total_cmp(&b.seconds)).context("no run")?;
    Ok(Finished { peak_bytes, ..fastest })
}

#[derive(Clone, Copy)]
pub struct Spread {
    pub median: f64,
    pub worst: f64,
}

impl Spread {
    pub fn of(samples: impl IntoIterator<Item = Measured>) -> Measured<Spread> {
        let mut samples = samples.into_iter().collect::<Measured<Vec<f64>>>()?;
        samples.sort_by(f64::total_cmp);
        let worst = *samples.last().context("no samples")?;
        Ok(Spread { median: samples[samples.len() / 2], worst })
    }
}

pub fn median(spread: &Measured<Spread>) -> Measured {
    figure(spread, |spread| spread.median)
}

pub fn worst(spread: &Measured<Spread>) -> Measured {
    figure(spread, |spread| spread.worst)
}

pub fn proc_entry(path: &str, key: &str) -> anyhow::Result<String> {
    let text = fs::read_to_string(path)?;
    let entry = text.lines().filter_map(|line| line.split_once(':')).find(|(name, _)| name.trim() == key);
    Ok(entry.with_context(|| format!("{path} has no {key}"))?.1.trim().into())
}

pub fn proc_bytes(path: &str, key: &str) -> anyhow::Result<f64> {
    Ok(proc_entry(path, key)?.trim_end_matches(" kB").parse::<f64>()? * 1024.0)
}

pub fn peak_bytes(pid: u32) -> anyhow::Result<f64> {
    proc_bytes(&format!("/proc/{pid}/status"), "VmHWM")
}

/// User and system time, which Linux counts in hundredths of a second.
pub fn cpu_seconds(pid: u32) -> anyhow::Result<f64> {
    let stat = fs::read_to_string(format!("/proc/{pid}/stat"))?;
    let (_, after_name) = stat.rsplit_once(')').context("no name in stat")?;
    Ok(after_name.split_whitespace().skip(11).take(2).map(str::parse::<f64>).sum::<Result<f64, _>>()? / 100.0)
}
