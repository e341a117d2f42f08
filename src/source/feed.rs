//! A feed: one source, opened when it is there, and polled for what is new.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Result, anyhow, bail};
use parking_lot::Mutex;

use super::Options;
use super::bytes::followed::{Change, Followed};
use super::bytes::pipe::{self, Open, Pipe};
use super::bytes::watch::{Alarm, Waker};
use super::bytes::{Bytes, read_range, spool};
use super::database::{DatabaseReader, Wanted};
use super::folder::near_name;
use super::text::TextReader;
use crate::record::Update;

const SQLITE_MAGIC: &[u8] = b"SQLite format 3\0";

#[derive(Clone, Debug)]
pub enum Source {
    Path(PathBuf),
    Stdin,
    /// A log that is built in, with its name.
    Text(&'static str, &'static str),
}

impl Source {
    pub fn name(&self) -> String {
        match self {
            Source::Path(path) => path.display().to_string(),
            Source::Stdin => "standard input".into(),
            Source::Text(name, _) => (*name).into(),
        }
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Status {
    pub format: &'static str,
    /// The whole source is read again at each change.
    pub is_imported: bool,
    /// Bytes of the source read, and in all.
    pub done: u64,
    pub total: u64,
    pub is_caught_up: bool,
    /// There is no file at the path.
    pub is_missing: bool,
    /// A log whose name the missing one may be a slip for.
    pub near_name: Option<String>,
    /// Nothing more can come.
    pub has_ended: bool,
    /// The latest thing that happened to the file, and how many have.
    pub notice: Option<(usize, String)>,
    /// Why a source that is not empty has given no record.
    pub doubt: Option<String>,
}

pub type Apply<'a> = dyn FnMut(Update) -> Result<()> + Send + 'a;

/// Where readers send what they find.
pub struct Outlet<'a, 'f> {
    apply: &'a mut Apply<'f>,
    status: &'a Mutex<Status>,
}

impl Outlet<'_, '_> {
    pub fn send(&mut self, update: Update) -> Result<()> {
        (self.apply)(update)
    }

    pub fn status(&self, change: impl FnOnce(&mut Status)) {
        change(&mut self.status.lock());
    }

    pub fn caught_up(&mut self, unfinished: Option<u64>) -> Result<()> {
        self.send(Update::CaughtUp { unfinished })?;
        self.status(|status| (status.is_caught_up, status.done) = (true, status.total));
        Ok(())
    }

    fn notice(&self, notice: String) {
        self.status(|status| status.notice = Some((status.notice.as_ref().map_or(1, |last| last.0 + 1), notice)));
    }
}

pub struct Feed {
    source: Source,
    options: Options,
    /// Whether to expect more, and so to wait for a file that is not there.
    follows: bool,
    pub wanted: Wanted,
    status: Arc<Mutex<Status>>,
    alarm: Alarm,
    input: Input,
    text: TextReader,
    /// The file that the log has moved on from, as far as it was read. A writer may still have it open.
    left_behind: Option<Bytes>,
}

enum Input {
    Unopened,
    File(Followed),
    Pipe(Pipe),
    Fixed(Bytes),
    Database(DatabaseReader),
}

impl Feed {
    pub fn new(source: Source, options: Options, wanted: Wanted, follows: bool) -> Feed {
        let (status, alarm, text) = Default::default();
        Feed { source, options, follows, wanted, status, alarm, input: Input::Unopened, text, left_behind: None }
    }

    pub fn status(&self) -> Arc<Mutex<Status>> {
        self.status.clone()
    }

    pub fn waker(&self) -> Waker {
        self.alarm.waker.clone()
    }

    /// Waits until there may be something new.
    pub fn wait(&mut self) {
        let path = if let Source::Path(path) = &self.source { Some(path.as_path()) } else { None };
        self.alarm.wait(path.filter(|_| self.follows));
    }

    /// Starts over at the next poll, unless the source is a pipe, which cannot be read twice.
    pub fn reset(&mut self) {
        if !matches!(self.input, Input::Pipe(_)) {
            (self.input, self.text) = (Input::Unopened, TextReader::default());
        }
    }

    /// Sends all that is new.
    pub fn poll(&mut self, apply: &mut Apply) -> Result<()> {
        let status = self.status.clone();
        let outlet = &mut Outlet { apply, status: &status };
        self.poll_into(outlet).map_err(|error| anyhow!("{}: {error:#}", self.source.name()))
    }

    fn poll_into(&mut self, outlet: &mut Outlet) -> Result<()> {
        let has_grown = |old: &mut Bytes| old.file.metadata().is_ok_and(|now| now.len() > old.len);
        if self.left_behind.take_if(has_grown).is_some() {
            outlet.notice("A writer is still adding to the log's old file; those lines are not shown.".into());
        }
        match &mut self.input {
            Input::File(_) => self.check_file(outlet)?,
            Input::Database(database) if database.is_replaced() => {
                outlet.notice("The database was replaced; reading the new one.".into());
                self.reset();
            }
            _ => {}
        }
        if matches!(self.input, Input::Unopened) {
            self.input = self.open()?;
            outlet.status(|status| status.is_missing = matches!(self.input, Input::Unopened));
        }
        let bytes = match &mut self.input {
            Input::Unopened => return outlet.caught_up(None),
            Input::Database(database) => {
                database.read(&self.wanted, outlet)?;
                outlet.status(|status| status.has_ended = !self.follows);
                return Ok(());
            }
            Input::File(file) => {
                Bytes { file: file.file.clone(), len: file.len, is_final: !self.follows, is_quiet: file.is_quiet() }
            }
            Input::Fixed(bytes) => bytes.clone(),
            Input::Pipe(pipe) => pipe.bytes(),
        };
        let is_young = outlet.status.lock().total < SQLITE_MAGIC.len() as u64;
        if is_young && read_range(&bytes.file, 0..SQLITE_MAGIC.len() as u64)? == SQLITE_MAGIC {
            return self.open_database(bytes, outlet);
        }
        outlet.status(|status| status.total = bytes.len);
        self.text.read(&bytes, &self.options, outlet)?;
        outlet.status(|status| status.has_ended = bytes.is_final);
        if let Input::Pipe(pipe) = &self.input { pipe.check() } else { Ok(()) }
    }

    fn open_database(&mut self, bytes: Bytes, outlet: &mut Outlet) -> Result<()> {
        let (Input::File(_), Source::Path(path)) = (&self.input, self.source.clone()) else {
            bail!("a database cannot be read from a pipe; give its path");
        };
        // Closing any other handle on the file later would drop SQLite's locks.
        drop(bytes);
        self.reset();
        self.input = Input::Database(DatabaseReader::open(&path, &self.options)?);
        self.poll_into(outlet)
    }

    fn open(&self) -> Result<Input> {
        self.status.lock().total = 0;
        let pipe = |open: Open| Pipe::start(open, self.waker()).map(Input::Pipe);
        let path = match &self.source {
            Source::Path(path) => path.clone(),
            Source::Stdin => return pipe(Box::new(|| Ok(Box::new(io::stdin())))),
            Source::Text(_, text) => {
                let mut file = spool()?;
                file.write_all(text.as_bytes())?;
                return Ok(Input::Fixed(Bytes {
                    file: Arc::new(file),
                    len: text.len() as u64,
                    is_final: true,
                    is_quiet: true,
                }));
            }
        };
        match fs::metadata(&path).and_then(|found| found.is_file().then(|| Followed::open(&path)).transpose()) {
            Ok(Some(file)) => Ok(Input::File(file)),
            Ok(None) if path.is_dir() => bail!("it is a folder; name a log in it"),
            Ok(None) => {
                let follows = self.follows;
                pipe(Box::new(move || pipe::open_path(&path, follows)))
            }
            Err(error) if error.kind() == ErrorKind::NotFound && self.follows => {
                // Once only and outside the lock, since the folder may be large.
                if !self.status.lock().is_missing {
                    let near_name = near_name(&path);
                    self.status.lock().near_name = near_name;
                }
                Ok(Input::Unopened)
            }
            Err(error) => Err(cannot_open(&path, &error)),
        }
    }

    fn check_file(&mut self, outlet: &mut Outlet) -> Result<()> {
        let Input::File(file) = &mut self.input else { return Ok(()) };
        let change = file.check(self.text.files.was_altered())?;
        outlet.status(|status| status.is_missing = matches!(change, Change::Deleted));
        let rest = Bytes { file: file.file.clone(), len: file.len, is_final: true, is_quiet: true };
        let (notice, goes_on) = match change {
            Change::None | Change::Deleted => return Ok(()),
            Change::Copied => {
                self.text.move_to(Some(rest.file));
                return Ok(());
            }
            Change::Rotated { name, .. } if self.text.is_imported() => {
                (format!("The log was rotated; open {name} for its earlier history."), false)
            }
            Change::Rotated { name, is_whole } => {
                self.text.move_to(Some(rest.file.clone()));
                if is_whole {
                    self.text.read(&rest, &self.options, outlet)?;
                }
                self.left_behind = Some(rest);
                let lost = if is_whole { "" } else { ", except the values written while it was copied" };
                (format!("The log was rotated to {name}; its history is still here{lost}."), true)
            }
            Change::Replaced { how, still_open } => {
                self.text.move_to(still_open.then(|| rest.file.clone()));
                self.left_behind = still_open.then_some(rest);
                let lost = if still_open { "" } else { " Its earlier values are gone." };
                (format!("The log was {how}; showing what it holds now.{lost}"), false)
            }
        };
        self.text.next_file(outlet)?;
        if !goes_on {
            outlet.send(Update::Break)?;
        }
        outlet.status(|status| status.doubt = None);
        outlet.notice(notice);
        self.input = Input::Unopened;
        Ok(())
    }
}

fn cannot_open(path: &Path, error: &io::Error) -> anyhow::Error {
    match error.kind() {
        ErrorKind::NotFound if path.is_symlink() => anyhow!("it is a link to nothing; check where it points"),
        ErrorKind::NotFound => anyhow!("there is no such file; check the path, or try `boardwatch demo`"),
        ErrorKind::PermissionDenied => anyhow!("permission denied; ask for read access, or inspect a copy"),
        _ => anyhow!("cannot open it ({error}); check the path"),
    }
}
