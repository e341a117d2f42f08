//! Runs a program in a 120x40 pseudo-terminal, and notes when things appear on it.

use std::io::{Read, Write};
use std::process::Command;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use anyhow::Context;
use portable_pty::{Child, CommandBuilder, PtySize, native_pty_system};
use tempfile::TempDir;

use crate::process::{self, Failure, Measured};

const SIZE: PtySize = PtySize { rows: 40, cols: 120, pixel_width: 0, pixel_height: 0 };
/// Questions about the cursor and the device, which programs wait to have answered.
const ANSWERS: [(&str, &str); 2] = [("\x1b[6n", "\x1b[1;1R"), ("\x1b[c", "\x1b[?62;22c")];

pub struct Terminal {
    child: Box<dyn Child + Send + Sync>,
    pub pid: u32,
    keyboard: Box<dyn Write + Send>,
    /// Stamped on arrival, so that our own parsing is not timed.
    output: Receiver<(Instant, Vec<u8>)>,
    parser: vt100::Parser,
    limit: Duration,
    pub started: Instant,
    drawn_at: Instant,
    bytes_drawn: usize,
    /// Keeps the user's settings and saved sessions out of it.
    _home: TempDir,
}

pub struct Idle {
    pub cpu_share: f64,
    pub bytes_drawn: f64,
}

impl Terminal {
    /// Each wait may take up to `limit`.
    pub fn open(command: &Command, limit: Duration) -> Measured<Terminal> {
        let pty = native_pty_system().openpty(SIZE)?;
        let home = tempfile::tempdir()?;
        let mut builder = CommandBuilder::new(command.get_program());
        builder.args(command.get_args());
        builder.cwd(std::env::current_dir()?);
        builder.env("TERM", "xterm-256color");
        builder.env("LC_ALL", "C.UTF-8");
        builder.env("XDG_CONFIG_HOME", home.path());
        let (mut reader, keyboard) = (pty.master.try_clone_reader()?, pty.master.take_writer()?);
        let (sender, output) = mpsc::channel();
        thread::spawn(move || {
            let mut buffer = vec![0; 64 << 10];
            while let Ok(length @ 1..) = reader.read(&mut buffer)
                && sender.send((Instant::now(), buffer[..length].to_vec())).is_ok()
            {}
        });
        let started = Instant::now();
        let child = pty.slave.spawn_command(builder)?;
        let pid = child.process_id().context("no process id")?;
        let parser = vt100::Parser::new(
            SIZE.rows.try_into().context("no rows")?,
            SIZE.cols.try_into().context("no columns")?,
            0,
        );
        Ok(Terminal {
            child,
            pid,
            keyboard,
            output,
            parser,
            limit,
            started,
            drawn_at: started,
            bytes_drawn: 0,
            _home: home,
        })
    }

    pub fn press(&mut self, keys: &str) -> Measured<()> {
        Ok(self.keyboard.write_all(keys.as_bytes())?)
    }

    pub fn text(&self) -> String {
        self.parser.screen().contents()
    }

    /// Takes in the next piece of output, if it comes in time.
    fn read(&mut self, patience: Duration) -> Measured<()> {
        let (at, bytes) = match self.output.recv_timeout(patience) {
            Ok(piece) => piece,
            Err(RecvTimeoutError::Timeout) => return Ok(()),
            Err(RecvTimeoutError::Disconnected) => {
                return Err(Failure::Other(format!("it ended: {}", self.text().lines().next().unwrap_or_default())));
            }
        };
        self.parser.process(&bytes);
        self.drawn_at = at;
        self.bytes_drawn += bytes.len();
        for (question, answer) in ANSWERS {
            if memchr::memmem::find(&bytes, question.as_bytes()).is_some() {
                self.press(answer)?;
            }
        }
        Ok(())
    }

    /// The seconds from `since` until the screen's text passed the test.
    pub fn time_until(&mut self, since: Instant, test: impl Fn(&str) -> bool) -> Measured {
        let waiting = Instant::now();
        while !test(&self.text()) {
            self.check_limits(waiting)?;
            self.read(Duration::from_millis(100))?;
        }
        Ok(self.drawn_at.saturating_duration_since(since).as_secs_f64())
    }

    fn check_limits(&self, waiting: Instant) -> Measured<()> {
        process::within_limits(waiting, self.limit, process::peak_bytes(self.pid).unwrap_or_default())
    }

    pub fn pause(&mut self, length: Duration) -> Measured<()> {
        let end = Instant::now() + length;
        while let Some(left) = end.checked_duration_since(Instant::now()) {
            self.read(left)?;
        }
        Ok(())
    }

    /// What the program does when it is left alone for so long.
    pub fn idle(&mut self, length: Duration) -> Measured<Idle> {
        let (cpu, bytes) = (process::cpu_seconds(self.pid)?, self.bytes_drawn);
        self.pause(length)?;
        let cpu_share = (process::cpu_seconds(self.pid)? - cpu) / length.as_secs_f64();
        Ok(Idle { cpu_share, bytes_drawn: (self.bytes_drawn - bytes) as f64 })
    }

    /// Waits for the work that a program does behind a finished screen.
    pub fn settle(&mut self) -> Measured<()> {
        let waiting = Instant::now();
        while self.idle(Duration::from_millis(400))?.cpu_share > 0.1 {
            self.check_limits(waiting)?;
        }
        Ok(())
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        self.child.kill().ok();
        self.child.wait().ok();
    }
}
