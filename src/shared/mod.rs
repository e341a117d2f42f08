//! A board that threads and processes share through one log, with the version check and the write in one step.
//!
//! ```
//! use boardwatch::shared::{Board, Verdict, Write};
//!
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("run.jsonl");
//! let board = Board::at(path);
//! let seen = board.read("cost", Some("pricing"))?;
//! let write = |writer, value: &str| Write { base: Some(seen.version), ..Write::new(writer, "cost", value) };
//!
//! assert_eq!(board.write(write("pricing", "108 euros"))?, Verdict::Accepted { version: 1 });
//! let Verdict::Refused(newer) = board.write(write("reader", "120 euros"))? else { panic!("its base is stale") };
//! assert_eq!(newer.value, Some("108 euros".into()));
//! assert_eq!(newer.writer.as_deref(), Some("pricing"));
//! # anyhow::Ok(())
//! ```

mod file;
mod load;
mod saved;
mod summary;
mod turn;

use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use parking_lot::Mutex;

use crate::record::{Body, Outcome, Record};
pub use crate::record::{Declared, Op};
use crate::run::fold::changed_since;
pub use crate::value::{Map, Value};
use file::Access;
use saved::Stamped;
use turn::Turn;

/// The latest run of a log. Each call locks the file, so any number of threads and processes may share one log.
pub struct Board {
    path: PathBuf,
    checks: bool,
    syncs: bool,
    /// What the last call knew, which holds while nobody else touches the file.
    known: Mutex<Option<Stamped>>,
}

/// What a field holds.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Seen {
    /// `None` if it is unset.
    pub value: Option<Value>,
    /// The base for a write that depends on this value; 0 if nobody has written the field.
    pub version: u64,
    /// Who wrote it last.
    pub writer: Option<String>,
}

/// One change to one field.
#[derive(Clone, Debug)]
pub struct Write<'a> {
    pub writer: &'a str,
    pub field: &'a str,
    /// Not used by [`Op::Delete`].
    pub value: Value,
    /// The version that the writer read. With none, the write is not checked.
    pub base: Option<u64>,
    /// With none, the field's declared reducer, else [`Op::Set`].
    pub op: Option<Op>,
}

impl<'a> Write<'a> {
    pub fn new(writer: &'a str, field: &'a str, value: impl Into<Value>) -> Self {
        Write { writer, field, value: value.into(), base: None, op: None }
    }
}

/// What became of a write. Either way it is in the log.
#[must_use]
#[derive(Clone, Debug, PartialEq)]
pub enum Verdict {
    Accepted {
        version: u64,
    },
    /// The field changed after the base, and now holds this.
    Refused(Seen),
}

/// The error for a base that no read of this log gave, as when the log was replaced in between.
#[derive(Debug)]
pub struct BaseAhead {
    base: u64,
    latest: u64,
}

impl std::fmt::Display for BaseAhead {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        write!(f, "base {} is above the board's version, {}; read the field again", self.base, self.latest)
    }
}

impl std::error::Error for BaseAhead {}

impl Board {
    /// Touches nothing yet. The log is created by the first entry.
    pub fn at(path: impl Into<PathBuf>) -> Board {
        Board { path: path.into(), checks: true, syncs: true, known: Mutex::default() }
    }

    /// Logs each base but accepts stale ones, so that writes get lost.
    pub fn without_check(mut self) -> Board {
        self.checks = false;
        self
    }

    /// Does not wait for the disk, so a power cut may take the latest entries.
    pub fn without_sync(mut self) -> Board {
        self.syncs = false;
        self
    }

    /// Declares the fields, unless the run has entries or a declaration already. Returns whether it did.
    pub fn declare(&self, fields: &[Declared]) -> Result<bool> {
        self.take_turn(Access::Append, |turn| {
            let is_blank = turn.summary.is_blank;
            if is_blank {
                turn.append(Record { body: Body::Declare(fields.to_vec()), ..Record::default() })?;
            }
            Ok(is_blank)
        })
    }

    /// Reads one field. With a `reader`, the read is logged.
    pub fn read(&self, field: &str, reader: Option<&str>) -> Result<Seen> {
        self.look(Some(field), reader, |turn| {
            let seen = turn.seen(field)?;
            if seen.value.is_none() {
                turn.summary.reducer(field)?;
            }
            Ok(seen)
        })
    }

    /// Reads every field that is set, and a version that is a base for any field.
    pub fn read_all(&self, reader: Option<&str>) -> Result<(Map, u64)> {
        self.look(None, reader, |turn| Ok((turn.board()?, turn.summary.version)))
    }

    /// Checks the base and appends the write, or its refusal. After an error the log is as it was.
    pub fn write(&self, write: Write) -> Result<Verdict> {
        let Write { writer, field, value, base, op } = write;
        self.take_turn(Access::Append, |turn| {
            ensure!(op != Some(Op::Reduce), "`reduce` needs your own reducer; work out its result and set that");
            let applied = op.or(turn.summary.reducer(field)?).unwrap_or(Op::Set);
            let latest = turn.summary.version;
            if let Some(base) = base.filter(|&base| base > latest) {
                return Err(BaseAhead { base, latest }.into());
            }
            let is_stale = match base.filter(|_| self.checks) {
                Some(base) => changed_since(base, turn.version_since(field, base)?),
                None => false,
            };
            let (verdict, outcome, version) = if is_stale {
                (Verdict::Refused(turn.seen(field)?), Outcome::Refused, None)
            } else {
                turn.check_fit(field, applied, &value)?;
                (Verdict::Accepted { version: latest + 1 }, Outcome::Accepted, Some(latest + 1))
            };
            let value = (applied != Op::Delete).then_some(value);
            let op = op.or((applied == Op::Delete).then_some(applied));
            let body = Body::Write { field: field.into(), op, value, result: None };
            turn.append(Record { writer: Some(writer.into()), body, base, version, outcome, ..Record::default() })?;
            Ok(verdict)
        })
    }

    fn look<T>(&self, field: Option<&str>, reader: Option<&str>, at: impl FnOnce(&mut Turn) -> Result<T>) -> Result<T> {
        self.take_turn(if reader.is_some() { Access::Append } else { Access::Look }, |turn| {
            let seen = at(turn)?;
            if let Some(reader) = reader {
                let body = Body::Read { field: field.map(String::from) };
                turn.append(Record { writer: Some(reader.into()), body, ..Record::default() })?;
            }
            Ok(seen)
        })
    }

    fn take_turn<T>(&self, access: Access, act: impl FnOnce(&mut Turn) -> Result<T>) -> Result<T> {
        let mut known = self.known.lock();
        let outcome = Turn::begin(&self.path, access, self.syncs, known.take()).and_then(|mut turn| {
            let outcome = act(&mut turn);
            *known = turn.end();
            outcome
        });
        outcome.with_context(|| self.path.display().to_string())
    }
}

impl Drop for Board {
    /// A board that does not sync saves its summary only here. A late one is harmless: its stamp will not match.
    fn drop(&mut self) {
        if let Some(known) = self.known.get_mut().as_ref().filter(|_| !self.syncs) {
            known.save(&self.path);
        }
    }
}
