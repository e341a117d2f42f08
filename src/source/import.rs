//! What a format implements when its records cannot be read one line at a time.
//!
//! An import always covers its whole input, and is repeated when that input changes.

use std::io::{self, Write};

use anyhow::Result;

use super::Options;
use super::bytes::SPOOL_ADVICE;
use super::documents::{Document, Piece};
use super::jsonl::encode;
use crate::record::{ListedRun, Record};

/// A format made of JSON or printed values.
pub struct TextFormat {
    /// For `--format-in` and the header.
    pub name: &'static str,
    /// Judges the first documents of a source.
    pub recognises: fn(&[Document]) -> bool,
    pub import: fn(&str, &Options, &mut Sink) -> Result<()>,
}

/// An open database. Runs are imported one at a time, so that thousands can be listed at once.
pub trait Database: Send {
    /// For `--format-in` and the header.
    fn name(&self) -> &'static str;

    /// Whether an import would now give other records. This is polled, so it must be cheap.
    fn changed(&mut self) -> Result<bool>;

    /// Every run. The last is the one to show by default.
    fn runs(&mut self) -> Result<Vec<ListedRun>>;

    /// Gives the records of one listed run, each with that `run` and with a `seq`.
    fn import(&mut self, run: &str, sink: &mut Sink) -> Result<()>;
}

/// Takes an import's records, and keeps them as lines of our own format.
pub struct Sink<'a> {
    out: &'a mut dyn Write,
    line: Vec<u8>,
}

impl<'a> Sink<'a> {
    pub fn new(out: &'a mut dyn Write) -> Self {
        Sink { out, line: Vec::new() }
    }

    fn send(&mut self) -> io::Result<()> {
        self.out.write_all(&self.line).map_err(|error| io::Error::other(format!("{SPOOL_ADVICE}: {error}")))
    }

    pub fn push(&mut self, record: &Record) -> io::Result<()> {
        self.line.clear();
        encode::record(record, &mut self.line);
        self.send()
    }

    /// Takes a record that is still under the source's own key names.
    pub fn push_object(&mut self, object: &impl serde::Serialize) -> io::Result<()> {
        self.line.clear();
        crate::value::json::write(object, &mut self.line);
        self.line.push(b'\n');
        self.send()
    }

    /// Accounts for a piece of the input that is no record, so that it is counted and can be shown.
    pub fn pass_over(&mut self, piece: &Piece) -> io::Result<()> {
        self.line.clear();
        encode::passed_over(piece, &mut self.line);
        self.send()
    }
}
