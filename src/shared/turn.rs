//! One call's hold on the log. It answers from the summary, and loads the log, once, for what that lacks.

use std::path::Path;

use anyhow::{Context, Result, ensure};

use super::Seen;
use super::file::{Access, Locked, Stamp};
use super::load::Loaded;
use super::saved::Stamped;
use super::summary::{Field, Summary};
use crate::record::{Body, Op, Outline, Record};
use crate::run::fold::{changed_since, fit};
use crate::run::{FieldId, Run};
use crate::source::jsonl::chunks::MAX_LINE;
use crate::source::jsonl::dialect::Dialect;
use crate::source::jsonl::{encode, has_records};
use crate::value::{MAX_DEPTH, Map, Value};

pub struct Turn<'a> {
    path: &'a Path,
    syncs: bool,
    /// `None` for a look at a log that does not exist.
    file: Option<Locked<'a>>,
    pub summary: Summary,
    /// The file that the summary describes. `None` once the two may differ.
    stamp: Option<Stamp>,
    loaded: Option<Loaded>,
    has_appended: bool,
}

impl<'a> Turn<'a> {
    pub fn begin(path: &'a Path, access: Access, syncs: bool, known: Option<Stamped>) -> Result<Turn<'a>> {
        let file = Locked::open(path, access)?;
        let stamp = file.as_ref().map(Locked::stamp).transpose()?;
        let mut turn = Turn { path, syncs, file, summary: Summary::blank(), stamp, loaded: None, has_appended: false };
        let holds = |known: &Stamped| Some(&known.stamp) == turn.stamp.as_ref();
        if let Some(known) = known.filter(holds).or_else(|| Stamped::find(path).filter(holds)) {
            turn.summary = known.summary;
        } else if let Some(loaded) = turn.load()?
            && let Some(run) = loaded.run()
        {
            turn.summary = Summary::of(run, loaded.run_key.clone())?;
        }
        Ok(turn)
    }

    /// Lets go of the lock, and returns what the next turn may start from.
    pub fn end(self) -> Option<Stamped> {
        let known = Stamped { stamp: self.stamp?, summary: self.summary };
        if self.syncs && (self.has_appended || self.loaded.is_some()) {
            known.save(self.path);
        }
        Some(known)
    }

    fn load(&mut self) -> Result<Option<&Loaded>> {
        if let (None, Some(file)) = (&self.loaded, &self.file)
            && file.stamp()?.len > 0
        {
            self.loaded = Some(Loaded::read(self.path, file)?);
        }
        Ok(self.loaded.as_ref())
    }

    fn in_log(&mut self, name: &str) -> Result<Option<(&Run, FieldId)>> {
        let run = self.load()?.and_then(Loaded::run);
        Ok(run.and_then(|run| Some((run, run.index.fields.find(name.as_bytes())?))))
    }

    fn field(&mut self, name: &str) -> Result<Field> {
        if let Some(field) = self.summary.field(name) {
            return Ok(field);
        }
        let field = self.in_log(name)?.map(|(run, id)| Field::of(run, id)).unwrap_or_default();
        self.summary.put(name, field.clone());
        Ok(field)
    }

    /// The field's version or, where that cannot be above `base`, perhaps just a bound on it.
    pub fn version_since(&mut self, name: &str, base: u64) -> Result<u64> {
        match (self.summary.field(name), self.summary.left_out) {
            (None, Some(bound)) if !changed_since(base, bound) => Ok(bound),
            _ => Ok(self.field(name)?.version),
        }
    }

    pub fn seen(&mut self, name: &str) -> Result<Seen> {
        let mut field = self.field(name)?;
        let value = match field.value() {
            Some(value) => value,
            None => {
                let replay = |(run, id): (&Run, FieldId)| run.read(|values| values.at(id, run.index.len()));
                let value = self.in_log(name)?.map(replay).transpose()?.flatten();
                field.keep(value.as_ref());
                self.summary.put(name, field.clone());
                value
            }
        };
        Ok(Seen { value, version: field.version, writer: field.writer })
    }

    pub fn board(&mut self) -> Result<Map> {
        self.load()?.and_then(Loaded::run).map_or(Ok(Map::new()), |run| run.board(run.index.len()))
    }

    /// Where the types do not fit, the replay would let the write replace the field.
    pub fn check_fit(&mut self, name: &str, op: Op, value: &Value) -> Result<()> {
        if op.folds() {
            let (held, written) = (self.field(name)?.shape(), Outline::of(Some(value)).shape);
            let (verb, what, there) = (op.name(), written.noun(), held.noun());
            let fits = fit(held, op, written).is_some();
            ensure!(fits, "cannot {verb} {what}: \"{name}\" holds {there}; use the op `set` to replace it");
        }
        Ok(())
    }

    /// Gives a record its run, seq and time, and appends it.
    pub fn append(&mut self, mut record: Record) -> Result<()> {
        let file = self.file.as_ref().context("it is not open")?;
        let is_entry = !matches!(record.body, Body::Declare(_));
        record.run = self.summary.run_key.clone();
        if is_entry {
            record.seq = Some(self.summary.seq + 1);
            record.ts = Some(format!("{:.3}", jiff::Timestamp::now()).into());
        }
        let mut line = Vec::new();
        encode::record(&record, &mut line);
        ensure!(
            line.len() < MAX_LINE && has_records(&line, &Dialect::native()),
            "the entry could not be read back: a line has at most {} MiB, {MAX_DEPTH} levels and a seq below 2^62",
            MAX_LINE >> 20
        );
        let expected = self.stamp.take().map(|before| before.len + line.len() as u64);
        file.append(&line, self.syncs)?;
        self.has_appended = true;
        // Any other length means a torn line, or a writer that takes no lock: the next turn finds out by loading.
        if is_entry && self.summary.advance(record).is_ok() {
            self.stamp = file.stamp().ok().filter(|after| Some(after.len) == expected);
        }
        Ok(())
    }
}
