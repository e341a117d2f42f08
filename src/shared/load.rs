//! Loads a whole log through the core, to find the run that the next line will join.

use std::path::Path;

use anyhow::{Result, ensure};

use super::file::Locked;
use crate::record::{Act, Batch, Head, Item, Outcome, Outline, Place, Span, Update};
use crate::run::{Log, Run, Settings};
use crate::source::formats::{NATIVE, is_binary};
use crate::source::jsonl::keys::Key;
use crate::source::{Feed, Options, Source, Wanted};
use crate::value::Map;

const FOREIGN: &str = "it is not a log in boardwatch's own format, so it is left alone; name such a log, or a new file";

pub struct Loaded {
    log: Log,
    /// The `run` that a line must carry to go on with the latest run.
    pub run_key: Option<String>,
}

impl Loaded {
    pub fn read(path: &Path, file: &Locked) -> Result<Loaded> {
        let start = file.bytes_at(0, 8 << 10)?;
        // The feed would unpack gzip and UTF-16, but a plain line cannot be added to either.
        let is_packed = str::from_utf8(&start).is_err_and(|error| error.valid_up_to() < 2);
        ensure!(!is_packed && !is_binary(&start[..start.len().min(16)]), FOREIGN);

        let mut log = Log::new(Settings { skip_audit: true, ..Settings::default() });
        let mut feed = Feed::new(Source::Path(path.into()), Options::default(), Wanted::Latest, false);
        feed.poll(&mut |update| log.apply(update))?;
        let is_native = feed.status().lock().format == NATIVE;
        ensure!(is_native && is_a_log(&log, start.trim_ascii()), FOREIGN);

        let run_key = log.latest().filter(|run| run.is_named).map(key_of).transpose()?;
        rehearse(&mut log, run_key.as_deref(), file.stamp()?.len)?;
        Ok(Loaded { log, run_key })
    }

    /// Its last entry stands for the line to come.
    pub fn run(&self) -> Option<&Run> {
        self.log.latest()
    }
}

/// Tells a log from prose or a program that quotes a record, and an unfinished first line from other broken JSON.
fn is_a_log(log: &Log, start: &[u8]) -> bool {
    let opens_with = |key: &(Key, &str)| start.iter().zip(format!("{{\"{}\"", key.1).bytes()).all(|(a, b)| *a == b);
    let opens_like_ours = Key::ALL.iter().any(opens_with);
    if log.runs.is_empty() {
        return start.is_empty() || opens_like_ours && log.unfinished.is_some() && log.other_lines.is_empty();
    }
    let entries: usize = log.runs.iter().map(|run| run.index.len() as usize).sum();
    // Any JSON file may have a list of `fields`.
    let has_other_keys = |object: Map| object.keys().any(|key| Key::named(key).is_none());
    if entries == 0 && serde_json::from_slice(start).is_ok_and(has_other_keys) {
        return false;
    }
    opens_like_ours || entries >= log.other_lines.len()
}

/// A run that started again has an id such as `nightly#2`, so its key is taken from a line.
fn key_of(run: &Run) -> Result<String> {
    let last = run.index.len().checked_sub(1).map(|pos| run.read(|values| values.record(pos))).transpose()?;
    Ok(last.and_then(|record| record.run).unwrap_or_else(|| run.id.clone()))
}

/// Sends a read by nobody, since a declaration at the end of a log takes effect only with the next entry.
fn rehearse(log: &mut Log, run_key: Option<&str>, offset: u64) -> Result<()> {
    let head = Head {
        place: Place { offset, ..Place::default() },
        seq: None,
        base: None,
        version: None,
        superstep: None,
        run: run_key.map_or(Span::ABSENT, |key| Span { start: 0, end: key.len() as u32 }),
        writer: Span::ABSENT,
        field: Span::ABSENT,
        value: Outline::default(),
        result: Outline::default(),
        act: Act::Read,
        op_is_given: true,
        outcome: Outcome::Accepted,
        has_overlaps: false,
        has_finding: false,
    };
    let batch = Batch { items: vec![Item::Entry(head)], names: run_key.unwrap_or_default().into(), first_line: 0 };
    log.apply(Update::Records(&batch))?;
    log.apply(Update::CaughtUp { unfinished: None })
}
