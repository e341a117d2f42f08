//! Makes seeded logs of each shape, and keeps them between runs.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::Result;
use fastrand::Rng;
use flate2::{Compression, write::GzEncoder};
use xxhash_rust::xxh3::xxh3_64;

pub struct Entry {
    seq: u64,
    writer: u64,
    field: u64,
    op: Option<&'static str>,
    /// As JSON.
    value: String,
    base: Option<u64>,
}

impl Entry {
    /// A write of the reference log. Each value holds its seq, so that no two are equal.
    pub fn random(rng: &mut Rng, seq: u64) -> Entry {
        let value = match rng.u8(..10) {
            0..4 => seq.to_string(),
            4..7 => format!("\"draft {seq} is ready\""),
            7..9 => format!(r#"{{"id":{seq},"score":{},"status":"open"}}"#, rng.u8(..100)),
            _ => prose(seq, 300),
        };
        let missed = if rng.u8(..100) < 2 { rng.u64(1..2000) } else { 0 };
        let base = Some((seq - 1).saturating_sub(missed));
        Entry { seq, writer: rng.u64(..16), field: rng.u64(..1000), op: None, value, base }
    }

    pub fn text(seq: u64, text: &str) -> Entry {
        Entry { seq, writer: 0, field: 0, op: None, value: format!("\"{text}\""), base: Some(seq - 1) }
    }

    pub fn line(&self, layout: Layout) -> String {
        let Entry { seq, writer, field, op, value, base } = self;
        let [seq_key, ts_key, writer_key, field_key, value_key, base_key] = match layout {
            Layout::OtherKeys => ["sequence", "timestamp", "agent", "key", "new_value", "base_version"],
            _ => ["seq", "ts", "writer", "field", "value", "base"],
        };
        let (hour, minute, second) = (seq / 3_600_000, seq / 60_000 % 60, seq / 1000 % 60);
        let ts = format!("2026-01-01T{hour:02}:{minute:02}:{second:02}.{:03}Z", seq % 1000);
        let prefix = if layout == Layout::Prefixed { format!("{ts} INFO board: ") } else { String::new() };
        let op = op.map(|op| format!(r#","op":"{op}""#)).unwrap_or_default();
        let base = base.map(|base| format!(r#","{base_key}":{base}"#)).unwrap_or_default();
        format!(
            "{prefix}{{\"{seq_key}\":{seq},\"{ts_key}\":\"{ts}\",\"{writer_key}\":\"agent{writer:02}\",\
             \"{field_key}\":\"field{field:03}\"{op},\"{value_key}\":{value}{base}}}\n"
        )
    }
}

fn prose(seq: u64, length: usize) -> String {
    const SENTENCE: &str = "the agents read the board and then add what they found; ";
    let mut text = format!("note {seq}: {}", SENTENCE.repeat(length / SENTENCE.len() + 1));
    text.truncate(length);
    format!("\"{text}\"")
}

#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    Plain,
    Shuffled,
    OtherKeys,
    Prefixed,
    Gzip,
}

#[derive(Clone, Copy)]
pub struct Shape {
    pub name: &'static str,
    pub about: &'static str,
    /// At full size.
    pub writes: u64,
    pub layout: Layout,
    /// Turns a write of the reference log into one of this shape, in a log of so many writes.
    vary: fn(Entry, u64) -> Entry,
}

pub const REFERENCE: Shape = Shape { writes: 5_000_000, ..shape("reference", "The reference log", |entry, _| entry) };

const fn shape(name: &'static str, about: &'static str, vary: fn(Entry, u64) -> Entry) -> Shape {
    Shape { name, about, writes: 1_000_000, layout: Layout::Plain, vary }
}

/// The writes of the reference log, put on disk in another way.
const fn laid_out(name: &'static str, about: &'static str, layout: Layout) -> Shape {
    Shape { layout, ..shape(name, about, REFERENCE.vary) }
}

pub const WIDE: [Shape; 11] = [
    shape("appends", "Appends to one list", |entry, _| Entry { field: 0, op: Some("append"), ..entry }),
    shape("fields", "A new field in each write", |entry, _| Entry { field: entry.seq, ..entry }),
    shape("writers", "A writer for each 100 writes", |entry, writes| Entry {
        writer: xxh3_64(&entry.seq.to_le_bytes()) % writes.div_ceil(100),
        ..entry
    }),
    shape("merges", "Stale merges into one growing object", |entry, _| Entry {
        field: 0,
        op: Some("merge"),
        value: format!(r#"{{"key{0}":{0},"latest":{0}}}"#, entry.seq),
        base: Some(entry.seq.saturating_sub(10)),
        ..entry
    }),
    shape("base-zero", "Base 0 in every write", |entry, _| Entry { base: Some(0), ..entry }),
    shape("no-base", "No base", |entry, _| Entry { base: None, ..entry }),
    Shape {
        writes: 300,
        ..shape("big-values", "Values of 1 MB", |entry, _| Entry {
            field: entry.field % 10,
            value: prose(entry.seq, 1_000_000),
            ..entry
        })
    },
    laid_out("out-of-order", "Lines shuffled in eights", Layout::Shuffled),
    laid_out("other-keys", "Other key names", Layout::OtherKeys),
    laid_out("prefixed", "Prefixed lines", Layout::Prefixed),
    laid_out("gzip", "Gzip", Layout::Gzip),
];

/// Its seqs run from 1 to `writes`.
pub struct Log {
    pub path: PathBuf,
    pub writes: u64,
}

impl Shape {
    pub fn log(&self, folder: &Path, writes: u64) -> Result<Log> {
        let extension = if self.layout == Layout::Gzip { "jsonl.gz" } else { "jsonl" };
        let path = folder.join(format!("{}-{writes}.{extension}", self.name));
        keep(&path, include_str!("logs.rs"), || {
            let mut file = BufWriter::with_capacity(1 << 20, File::create(&path)?);
            if self.layout == Layout::Gzip {
                let mut encoder = GzEncoder::new(&mut file, Compression::default());
                self.write(&mut encoder, writes)?;
                encoder.finish()?;
            } else {
                self.write(&mut file, writes)?;
            }
            Ok(file.flush()?)
        })?;
        Ok(Log { path, writes })
    }

    fn write(&self, out: &mut impl Write, writes: u64) -> io::Result<()> {
        let (mut content, mut order) = (Rng::with_seed(1), Rng::with_seed(2));
        for first in (1..=writes).step_by(8) {
            let seqs = first..=writes.min(first + 7);
            let mut entries: Vec<_> = seqs.map(|seq| (self.vary)(Entry::random(&mut content, seq), writes)).collect();
            // A seq below the first would start a new run.
            if self.layout == Layout::Shuffled && first > 1 {
                order.shuffle(&mut entries);
            }
            entries.iter().try_for_each(|entry| out.write_all(entry.line(self.layout).as_bytes()))?;
        }
        Ok(())
    }
}

/// Makes a file unless the same `recipe` already left it whole, then reads it into the page cache.
pub fn keep(path: &Path, recipe: &str, make: impl FnOnce() -> Result<()>) -> Result<()> {
    let stamp_path = path.with_added_extension("stamp");
    let stamp = || fs::metadata(path).map(|file| format!("{:x} {}", xxh3_64(recipe.as_bytes()), file.len()));
    if !matches!((fs::read_to_string(&stamp_path), stamp()), (Ok(kept), Ok(now)) if kept == now) {
        eprintln!("        making {}", path.display());
        make()?;
        // Or the kernel would write it out during a measurement.
        File::open(path)?.sync_all()?;
        fs::write(stamp_path, stamp()?)?;
    }
    io::copy(&mut io::BufReader::with_capacity(1 << 20, File::open(path)?), &mut io::sink())?;
    Ok(())
}

/// Appends to a kept log, and cuts it back when dropped.
pub struct Extension {
    pub file: File,
    length: u64,
}

impl Extension {
    pub fn of(log: &Log) -> io::Result<Extension> {
        let file = File::options().append(true).open(&log.path)?;
        Ok(Extension { length: file.metadata()?.len(), file })
    }
}

impl Drop for Extension {
    fn drop(&mut self) {
        // If this fails, the stamp no longer fits and the log is made again.
        self.file.set_len(self.length).ok();
    }
}
