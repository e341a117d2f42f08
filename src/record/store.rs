//! How a run gets back to the full record behind an entry.

use regex::bytes::Regex;

use super::{Place, Record};
use crate::value::Value;

pub trait Store: Send + Sync {
    fn reader(&self) -> Box<dyn Reader>;
}

/// Holds a buffer, so one is best used for many reads.
pub trait Reader: Send {
    /// The record at a place. Of several writes made in one call, `field` picks one.
    fn record(&mut self, place: Place, field: Option<&str>) -> Result<Record, Gone>;

    /// One value of a record, cut after about `budget` bytes of its source.
    fn value(&mut self, place: Place, field: &str, part: Part, budget: usize) -> Result<Option<Value>, Gone>;

    /// A record's time, without the cost of its values.
    fn ts(&mut self, place: Place) -> Result<Option<Value>, Gone>;

    /// The text at a place, as the source has it.
    fn text(&mut self, place: Place) -> Result<String, Gone>;

    /// Exports a plain write under this seq and version, if its values can just be copied. Otherwise returns false.
    fn copy_out(&mut self, place: Place, seq: u64, version: u64, out: &mut Vec<u8>) -> bool;

    /// False only if no text in the record can match a pattern that has no anchors. One reader serves one pattern.
    fn may_match(&mut self, place: Place, pattern: &Regex) -> bool;
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Part {
    Written,
    /// A reducer's result where the record has one, else what was written.
    Result,
}

/// The bytes of a record are no longer where they were.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Gone;

impl std::fmt::Display for Gone {
    fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
        f.write_str("the source changed while it was being read; try again, or inspect a copy")
    }
}

impl std::error::Error for Gone {}
