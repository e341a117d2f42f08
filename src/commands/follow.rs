//! `log --follow`: prints each entry once, as it arrives, whatever happens to the file.

use std::io::Write;

use anyhow::Result;
use foldhash::{HashMap, HashSet};

use super::args::Input;
use super::load::{Loaded, Need, newest_at, tell_damage};
use super::log::{Printer, name_columns};
use super::output::{Out, in_parallel, tell};
use crate::describe;
use crate::record::Gone;
use crate::run::{Log, Pos, Run, Values};
use crate::text::counted;
use crate::value::fingerprint;

/// What has been printed of one run while following.
#[derive(Default)]
struct Printed {
    /// The log's generation and the run's rewinds when `len` was taken.
    as_of: (u64, usize),
    len: Pos,
    /// Entries further on in the source than this are new, wherever a late line has put them.
    offset: Option<u64>,
    /// For a source that is imported anew at each change, every entry printed.
    imported: HashSet<(u64, u8, String, u64)>,
    /// Offsets of entries that left the file before they were printed. A rotation may bring them back.
    missed: HashSet<u64>,
    missed_from: Option<Pos>,
}

impl Printed {
    fn take_new(&mut self, log: &Log, run: &Run, printer: &Printer, is_imported: bool) -> Result<Vec<Pos>> {
        if self.as_of.0 != log.generation {
            (self.as_of.1, self.len) = (0, 0);
            self.offset.take_if(|_| is_imported);
        }
        let from = run.rewinds[self.as_of.1..]
            .iter()
            .fold(self.missed_from.take().unwrap_or(Pos::MAX).min(self.len), |from, &rewind| from.min(rewind));
        let mut entries = printer.select(run, from..run.index.len())?;
        let mut reader = run.reader();
        entries.retain(|&pos| {
            let row = run.index.row(pos);
            // Not by its line, which changes when a later step shows what the field's reducer is.
            let mut identity = || {
                let value = Values::new(&run.index, &mut *reader).written(&row, usize::MAX).ok().flatten();
                let names = format!("{} {}", describe::writer(run, &row), describe::field(run, &row));
                (row.seq, row.outcome as u8, names, value.as_ref().map_or(0, fingerprint))
            };
            (Some(row.place.offset) > self.offset || self.missed.contains(&row.place.offset))
                && (!is_imported || self.imported.insert(identity()))
        });
        self.offset = self.offset.max((from..run.index.len()).map(|pos| run.index.row(pos).place.offset).max());
        (self.as_of, self.len) = ((log.generation, run.rewinds.len()), run.index.len());
        Ok(entries)
    }

    /// An entry that cannot be read gets one more try, after the next poll has found where its bytes went.
    fn print(&mut self, run: &Run, entries: &[Pos], printer: &Printer, out: &mut Out) -> Result<()> {
        let columns = if entries.is_empty() { [0; 3] } else { name_columns(run) };
        let unread = parking_lot::Mutex::new(Vec::new());
        in_parallel(out, 0..entries.len(), |range, text| {
            if printer.entries(run, &entries[range.clone()], columns, text).is_ok() {
                return Ok(());
            }
            text.clear();
            entries[range].iter().try_for_each(|&pos| match printer.entries(run, &[pos], columns, text) {
                Err(error) if error.is::<Gone>() => {
                    unread.lock().push(pos);
                    Ok(())
                }
                printed => printed,
            })
        })?;
        let offset = |&pos: &Pos| run.index.row(pos).place.offset;
        let (lost, missed): (Vec<Pos>, Vec<Pos>) =
            unread.into_inner().into_iter().partition(|pos| self.missed.contains(&offset(pos)));
        (self.missed, self.missed_from) = (missed.iter().map(offset).collect(), missed.into_iter().min());
        if !lost.is_empty() {
            tell(format!("{} left the file too soon to be printed", counted(lost.len(), "entry")));
        }
        Ok(())
    }
}

/// What has been said on standard error, so that it is said once.
#[derive(Default)]
struct Told {
    notice: Option<(usize, String)>,
    doubt: Option<String>,
    is_missing: bool,
    /// The run of the entries printed last.
    run: Option<String>,
    damage: HashSet<(u64, u16)>,
    /// The log's generation, and how much of its damage has been gone through.
    damage_seen: (u64, usize),
}

impl Told {
    fn update(&mut self, Loaded { name, log, status, .. }: &Loaded) {
        if status.notice != self.notice {
            self.notice.clone_from(&status.notice);
            self.notice.iter().for_each(|notice| tell(&notice.1));
        }
        if status.doubt != self.doubt && !status.has_ended {
            self.doubt.clone_from(&status.doubt);
            self.doubt.iter().for_each(|doubt| tell(format!("so far, {doubt}")));
        }
        if !std::mem::replace(&mut self.is_missing, status.is_missing) && status.is_missing {
            tell(format!("waiting for {name}"));
        }
        let (generation, seen) = std::mem::replace(&mut self.damage_seen, (log.generation, log.damaged.len()));
        for damage in log.damaged.iter().skip(if generation == log.generation { seen } else { 0 }) {
            if self.damage.insert((damage.line, damage.place.check)) {
                tell_damage(damage);
            }
        }
    }
}

pub fn run(input: &Input, printer: &Printer, need: Need, out: &mut Out) -> Result<()> {
    let (mut loaded, mut feed) = Loaded::open(newest_at(&input.source)?, &input.reading, need, true);
    let (mut printed, mut told, mut passed_runs) = (HashMap::<String, Printed>::default(), Told::default(), None);
    loop {
        loaded.catch_up(&mut feed)?;
        told.update(&loaded);
        let Loaded { log, status, .. } = &loaded;
        // Of the runs that were there at the start, only the latest is printed from its beginning.
        let passed = *passed_runs.get_or_insert(if input.reading.run.is_some() { 0 } else { log.runs.len() });
        for (nth, run) in loaded.runs().unwrap_or_default().iter().enumerate().filter(|(_, run)| !run.index.is_empty())
        {
            let is_first_sight = !printed.contains_key(&run.id);
            let printed = printed.entry(run.id.clone()).or_default();
            let entries = printed.take_new(log, run, printer, status.is_imported)?;
            if is_first_sight && nth < passed && log.latest().is_some_and(|latest| latest.id != run.id) {
                continue;
            }
            if is_first_sight {
                printer.opening(run, !status.has_ended, out)?;
            }
            if !entries.is_empty()
                && told.run.replace(run.id.clone()).map_or(log.run_count() > 1, |last| last != run.id)
            {
                out.flush()?;
                tell(format!("run {}", run.id));
            }
            printed.print(run, &entries, printer, out)?;
        }
        out.flush()?;
        if status.has_ended {
            return if log.runs.is_empty() { loaded.announce(need) } else { loaded.run().map(drop) };
        }
        feed.wait();
    }
}
