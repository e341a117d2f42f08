//! Copies a pipe to a spool as it flows, so that it can be read like a growing file.

use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;
use std::sync::{Arc, Weak};
use std::time::Instant;

use anyhow::{Context, Result, anyhow};
use parking_lot::Mutex;

use super::watch::Waker;
use super::{Bytes, RECENT, SPOOL_ADVICE, spool};

pub struct Pipe {
    spool: Arc<File>,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    len: u64,
    written: Option<Instant>,
    ended: bool,
    failure: Option<String>,
}

/// Opens the pipe. Opening a named one waits for a writer, so it is done on the copying thread.
pub type Open = Box<dyn FnOnce() -> io::Result<Box<dyn Read>> + Send>;

impl Pipe {
    pub fn start(open: Open, waker: Waker) -> Result<Pipe> {
        let pipe = Pipe { spool: Arc::new(spool()?), state: Arc::default() };
        let (spool, state) = (pipe.spool.clone(), Arc::downgrade(&pipe.state));
        std::thread::spawn(move || {
            let copied = open().context("cannot open it").and_then(|input| copy(input, &spool, &state, &waker));
            let Some(state) = state.upgrade() else { return };
            let mut state = state.lock();
            (state.ended, state.failure) = (true, copied.err().map(|error| format!("{error:#}")));
            waker.wake();
        });
        Ok(pipe)
    }

    /// What has been copied so far.
    pub fn bytes(&self) -> Bytes {
        let state = self.state.lock();
        let has_ended = state.ended && state.failure.is_none();
        let is_quiet = has_ended || state.written.is_some_and(|time| time.elapsed() > RECENT);
        Bytes { file: self.spool.clone(), len: state.len, is_final: has_ended, is_quiet }
    }

    pub fn check(&self) -> Result<()> {
        self.state.lock().failure.clone().map_or(Ok(()), |failure| Err(anyhow!(failure)))
    }
}

/// Opens a path that is no regular file. One who `follows` a named pipe reads one writer after another, by counting as a
/// writer too: closing and opening it again could drop what came in between.
pub fn open_path(path: &Path, follows: bool) -> io::Result<Box<dyn Read>> {
    let held_open = (follows && is_named(path)).then(|| File::options().read(true).write(true).open(path).ok());
    Ok(Box::new(held_open.flatten().map_or_else(|| File::open(path), Ok)?))
}

/// Whether a path is a pipe that one writer after another can open, unlike the one that a shell's `<(…)` names.
fn is_named(path: &Path) -> bool {
    #[cfg(unix)]
    let is_pipe = |kind| std::os::unix::fs::FileTypeExt::is_fifo(&kind);
    #[cfg(not(unix))]
    let is_pipe = |_| false;
    let real = path.canonicalize().ok().filter(|real| !real.starts_with("/dev/fd"));
    real.and_then(|real| real.metadata().ok()).is_some_and(|found| is_pipe(found.file_type()))
}

fn copy(mut input: Box<dyn Read>, mut spool: &File, state: &Weak<Mutex<State>>, waker: &Waker) -> Result<()> {
    let mut buffer = vec![0; 256 << 10];
    loop {
        let read = match input.read(&mut buffer) {
            Err(error) if error.kind() == io::ErrorKind::Interrupted => continue,
            read => read.context("cannot read it")?,
        };
        let Some(state) = state.upgrade().filter(|_| read > 0) else { return Ok(()) };
        spool.write_all(&buffer[..read]).context(SPOOL_ADVICE)?;
        let mut state = state.lock();
        (state.len, state.written) = (state.len + read as u64, Some(Instant::now()));
        waker.wake();
    }
}
