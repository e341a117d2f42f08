//! Reads a growing file of text: decodes it, works out its format, and sends its records.

use std::fs::File;
use std::io::{BufWriter, Write};
use std::sync::Arc;
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};

use super::Options;
use super::bytes::decoded::Decoded;
use super::bytes::{Bytes, SPOOL_ADVICE, past_hole, read_range, spool};
use super::documents::{Content, Piece};
use super::feed::Outlet;
use super::formats::{Plan, SAMPLE, plan_for};
use super::import::Sink;
use super::jsonl::chunks::{Cursor, Stretch};
use super::jsonl::dialect::Dialect;
use super::jsonl::store::{Files, Segment};
use crate::record::{Batch, Damage, Gone, Item, Place, Update};

/// The most text that a format which is not read line by line may have.
pub const MAX_IMPORT: u64 = 1 << 30;
/// gzip around UTF-16, or gzip twice.
const MAX_LAYERS: usize = 3;

#[derive(Default)]
pub struct TextReader {
    layers: Vec<Decoded>,
    plan: Option<Plan>,
    /// The length at the last detection, and at the last reading.
    detected_at: u64,
    read_at: Option<(u64, bool)>,
    pub files: Files,
    /// Where the present file starts in `files`.
    origin: u64,
    cursor: Cursor,
    /// Whether records from an earlier file of this log have been sent.
    continues: bool,
    next_import: Option<Instant>,
}

impl TextReader {
    /// Whether all is read anew at each change, so that the log cannot go on in another file.
    pub fn is_imported(&self) -> bool {
        self.plan.as_ref().is_some_and(|plan| plan.import.is_some())
    }

    /// Says where the bytes of the present file are now. That matters only if records point straight into it.
    pub fn move_to(&self, file: Option<Arc<File>>) {
        if self.layers.is_empty() && self.plan.is_some() && !self.is_imported() {
            self.files.move_last(file);
        }
    }

    /// Goes on in a new file. What was left unfinished in the old one never will be.
    pub fn next_file(&mut self, outlet: &mut Outlet) -> Result<()> {
        if self.cursor.unfinished {
            let damage = Damage { line: 1, place: Place::default(), reason: "its file ended inside it".into() };
            let batch = Batch { items: vec![Item::Damaged(damage)], names: Vec::new(), first_line: self.cursor.lines };
            outlet.send(Update::Records(&batch))?;
        }
        let continues = !self.is_imported() && (self.continues || self.plan.is_some());
        let files = if continues { self.files.clone() } else { Files::default() };
        *self = TextReader { files, origin: self.past_end(), continues, ..TextReader::default() };
        Ok(())
    }

    /// Far enough on that no reader's window reaches from one file into the next.
    fn past_end(&self) -> u64 {
        self.origin + self.cursor.offset + (1 << 32)
    }

    /// Sends what is new in `raw`.
    pub fn read(&mut self, raw: &Bytes, options: &Options, outlet: &mut Outlet) -> Result<()> {
        loop {
            let (text, is_whole) = self.decode(raw)?;
            let state = Some((text.len, text.is_final || text.is_quiet));
            if self.read_at == state {
                return Ok(());
            }
            self.choose_plan(&text, options, outlet)?;
            let Some(plan) = self.plan.clone() else { return Ok(()) };
            outlet.status(|status| (status.format, status.is_imported) = (plan.name, plan.import.is_some()));
            if plan.import.is_none() {
                let decoded = self.layers.first().map(|layer| layer.consumed);
                self.read_lines(&text, &plan, decoded, outlet)?;
            } else if text.len > MAX_IMPORT {
                let limit = MAX_IMPORT >> 30;
                bail!(
                    "it is past the limit of {limit} GiB for the {} format; JSON lines have no such limit",
                    plan.name
                );
            } else if is_whole && plan.doubt.is_none() {
                // Each import covers the whole source, so a busy one gets at most a third of the time.
                std::thread::sleep(
                    self.next_import.map_or(Duration::ZERO, |next| next.saturating_duration_since(Instant::now())),
                );
                let started = Instant::now();
                self.import(&text, &plan, options, outlet)?;
                self.next_import = Some(Instant::now() + started.elapsed().min(Duration::from_secs(2)) * 2);
            }
            if is_whole {
                self.read_at = state;
                let misnamed = || format!("it holds nothing in the {} format; try without --format-in", plan.name);
                let doubt = plan.doubt.clone().or_else(|| options.format.is_some().then(misnamed));
                let doubt = doubt.filter(|_| self.cursor.records == 0 && !self.holds_nothing_yet(&text));
                outlet.status(|status| status.doubt = doubt);
                return outlet.caught_up(self.cursor.unfinished.then_some(self.cursor.lines + 1));
            }
        }
    }

    /// A source that is blank, or has only begun its first record, is awaited rather than unrecognised.
    fn holds_nothing_yet(&self, text: &Bytes) -> bool {
        let start = read_range(&text.file, 0..text.len.min(SAMPLE)).unwrap_or_default();
        let is_blank = matches!(String::from_utf8_lossy(&start).trim_start_matches('\u{feff}').trim(), "" | "[]");
        is_blank && text.len <= SAMPLE || self.cursor.unfinished && self.cursor.offset == 0
    }

    /// Runs each decoder one step. Returns the text so far, and whether that is all of it.
    fn decode(&mut self, raw: &Bytes) -> Result<(Bytes, bool)> {
        let (mut bytes, mut is_whole) = (raw.clone(), true);
        for depth in 0..MAX_LAYERS {
            if depth == self.layers.len() && self.plan.is_none() {
                self.layers.extend(Decoded::for_start(&read_range(&bytes.file, 0..bytes.len.min(4))?)?);
            }
            let Some(layer) = self.layers.get_mut(depth) else { break };
            layer.step(&bytes.file, bytes.len, bytes.is_final)?;
            is_whole &= layer.consumed >= bytes.len;
            let (is_final, is_quiet) = (raw.is_final && is_whole, raw.is_quiet && is_whole);
            bytes = Bytes { file: layer.spool.clone(), len: layer.len, is_final, is_quiet };
        }
        Ok((bytes, is_whole))
    }

    /// Detects the format, again as a young source grows, and starts over if the answer changes.
    fn choose_plan(&mut self, text: &Bytes, options: &Options, outlet: &mut Outlet) -> Result<()> {
        let is_due = match &self.plan {
            // Two bytes are needed to tell an encoding.
            None => text.len >= 2 || text.is_final,
            Some(_) if self.detected_at < SAMPLE => text.len > self.detected_at,
            Some(plan) => plan.doubt.is_some() && (text.len >= 2 * self.detected_at || text.is_quiet || text.is_final),
        };
        if !is_due {
            return if self.plan.is_none() { outlet.caught_up(None) } else { Ok(()) };
        }
        let start = past_hole(&text.file, text.len)?;
        let plan = plan_for(&text.file, start..text.len, options)?;
        self.detected_at = text.len - start;
        if self.plan.as_ref().is_none_or(|old| !old.reads_like(&plan)) {
            // Earlier files cannot be read again, so after one a new dialect holds only from here on.
            let goes_on = self.continues && plan.import.is_none();
            if goes_on {
                self.origin = self.past_end();
            } else {
                (self.files, self.continues) = (Files::default(), false);
                outlet.send(Update::Begin(Arc::new(self.files.clone())))?;
            }
            if !goes_on || self.cursor.records == 0 {
                self.cursor = Cursor { offset: start, ..Cursor::default() };
            }
            let (file, dialect) = (Some(text.file.clone()), plan.dialect.clone());
            self.files.push(Segment { origin: self.origin, file, dialect });
        }
        self.plan = Some(plan);
        Ok(())
    }

    fn read_lines(&mut self, text: &Bytes, plan: &Plan, decoded: Option<u64>, outlet: &mut Outlet) -> Result<()> {
        // Only its newline shows that a line of text is whole, so one without is taken once the source is quiet.
        let is_text = plan.dialect.pattern.is_some();
        let next = if is_text && self.cursor.mid_line {
            read_range(&text.file, self.cursor.offset..self.cursor.offset + 1)?
        } else {
            Vec::new()
        };
        if !matches!(next[..], [] | [b'\r' | b'\n']) && !self.continues {
            self.cursor = Cursor::default();
            outlet.send(Update::Begin(Arc::new(self.files.clone())))?;
        }
        let is_final = text.is_final || is_text && text.is_quiet;
        let stretch =
            Stretch { file: &text.file, dialect: &plan.dialect, origin: self.origin, end: text.len, is_final };
        stretch.read(&mut self.cursor, &mut |batch, cursor| {
            outlet.status(|status| status.done = decoded.unwrap_or(cursor.offset));
            outlet.send(Update::Records(batch))
        })?;
        // While following, the next poll sees this and starts over.
        if text.is_final && text.file.metadata()?.len() < text.len { Err(Gone.into()) } else { Ok(()) }
    }

    fn import(&mut self, text: &Bytes, plan: &Plan, options: &Options, outlet: &mut Outlet) -> Result<()> {
        let Some(format) = plan.import else { return Ok(()) };
        let bytes = read_range(&text.file, 0..text.len)?;
        let records = send_import(&plan.dialect, outlet, |sink| {
            report_invalid_lines(&bytes, sink)?;
            (format.import)(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}'), options, sink)
        })?;
        self.cursor = Cursor { records, ..Cursor::default() };
        Ok(())
    }
}

fn report_invalid_lines(bytes: &[u8], sink: &mut Sink) -> Result<()> {
    if simdutf8::basic::from_utf8(bytes).is_ok() {
        return Ok(());
    }
    for (line, number) in bytes.split(|&byte| byte == b'\n').zip(1..) {
        let is_cut_short = |error: std::str::Utf8Error| {
            error.error_len().is_none() && line.as_ptr_range().end == bytes.as_ptr_range().end
        };
        if str::from_utf8(line).is_err_and(|error| !is_cut_short(error)) {
            let content =
                Content::Damaged("it is not UTF-8, so � stands in for some of it; save the log as UTF-8".into());
            sink.pass_over(&Piece { line: number, text: &String::from_utf8_lossy(line), content })?;
        }
    }
    Ok(())
}

/// Spools what an importer gives, and sends it as a whole new log. Returns how many records that has.
pub fn send_import(
    dialect: &Arc<Dialect>,
    outlet: &mut Outlet,
    import: impl FnOnce(&mut Sink) -> Result<()>,
) -> Result<u64> {
    let file = Arc::new(spool()?);
    let mut out = BufWriter::with_capacity(64 << 10, &*file);
    import(&mut Sink::new(&mut out))?;
    out.flush().context(SPOOL_ADVICE)?;
    let files = Files::default();
    files.push(Segment { origin: 0, file: Some(file.clone()), dialect: dialect.clone() });
    outlet.send(Update::Begin(Arc::new(files)))?;
    let stretch = Stretch { file: &file, dialect, origin: 0, end: file.metadata()?.len(), is_final: true };
    let mut cursor = Cursor::default();
    stretch.read(&mut cursor, &mut |batch, _| outlet.send(Update::Records(batch)))?;
    Ok(cursor.records)
}
