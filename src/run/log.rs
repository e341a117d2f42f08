//! A log: all that a source has sent, sorted into runs.

use std::sync::Arc;

use anyhow::{Result, bail};
use foldhash::HashMap;

use super::{Declaration, Run, Settings, nearest};
use crate::record::{Batch, Damage, Declared, Head, Item, ListedRun, Place, SourceNote, Span, Store, Update};
use crate::text::{clip, grouped};

/// The most entries that one log may hold.
pub const MAX_ENTRIES: usize = 200_000_000;

#[derive(Default)]
pub struct Log {
    pub runs: Vec<Run>,
    /// Every run of a source that reads them one at a time.
    pub listing: Vec<ListedRun>,
    pub damaged: Vec<Damage>,
    /// The numbers and places of lines that are no records.
    pub other_lines: Vec<(u64, Place)>,
    /// The number of a last line that is still being written.
    pub unfinished: Option<u64>,
    /// How often a run was taken to start again.
    pub splits: usize,
    /// Rises whenever the runs are replaced, which makes positions in the old ones meaningless.
    pub generation: u64,
    settings: Arc<Settings>,
    store: Option<Arc<dyn Store>>,
    by_id: HashMap<String, usize>,
    /// Where the lines with each `run` key now go, and how often that run has started.
    open: HashMap<Box<[u8]>, (usize, usize)>,
    open_unnamed: Option<usize>,
    unnamed_count: usize,
    /// The latest declaration that names no run.
    shared_declaration: Option<Arc<Declaration>>,
    /// What holds before any: only what the user has said.
    users_declaration: Arc<Declaration>,
    latest: Option<usize>,
    /// Runs with entries from the batch that is being taken.
    touched: Vec<usize>,
    /// Runs that [`Log::audit_more`] has still to finish.
    unsettled: Vec<usize>,
    /// Runs that wait for [`Log::reordered`].
    disordered: Vec<usize>,
    entries: usize,
    unfinished_in_import: Option<u64>,
    /// What was read before a break, until the next entry shows whether it goes on.
    before_break: Option<Box<Log>>,
}

impl Log {
    pub fn new(settings: Settings) -> Log {
        let users_declaration = Declaration::new(0, None, &settings);
        Log { settings: Arc::new(settings), users_declaration, ..Log::default() }
    }

    /// An empty log to take this one's place.
    pub fn successor(&self) -> Log {
        let (settings, store) = (self.settings.clone(), self.store.clone());
        let users_declaration = self.users_declaration.clone();
        Log { settings, store, users_declaration, generation: self.generation + 1, ..Log::default() }
    }

    pub fn store(&self) -> Option<&Arc<dyn Store>> {
        self.store.as_ref()
    }

    /// How many runs the source has, read or only listed.
    pub fn run_count(&self) -> usize {
        self.runs.len().max(self.listing.len())
    }

    /// The run of the last entry.
    pub fn latest(&self) -> Option<&Run> {
        self.runs.get(self.latest.unwrap_or(0))
    }

    pub fn find(&self, id: &str) -> Option<&Run> {
        self.by_id.get(id).map(|&run| &self.runs[run])
    }

    /// The run that a user asked for, or by default the latest.
    pub fn choose(&self, id: Option<&str>) -> Result<Option<&Run>> {
        let Some(id) = id else { return Ok(self.latest()) };
        if let Some(run) = self.find(id) {
            return Ok(Some(run));
        }
        let ids = || self.listing.iter().map(|run| run.id.as_str()).chain(self.runs.iter().map(|run| run.id.as_str()));
        let guess = nearest(id, ids()).map(|near| format!("did you mean \"{}\"? ", clip(near, 60)));
        bail!("there is no run \"{id}\"; {}`boardwatch runs` lists them", guess.unwrap_or_default())
    }

    pub fn apply(&mut self, update: Update) -> Result<()> {
        match update {
            Update::Begin(store) => *self = Log { store: Some(store), ..self.successor() },
            Update::Records(batch) => self.take(batch)?,
            Update::Break => {
                self.settle(true);
                let mut before = std::mem::replace(self, self.successor());
                self.before_break = before.before_break.take().or(Some(Box::new(before)));
            }
            Update::Listing(runs) => self.listing = runs,
            Update::CaughtUp { unfinished } => {
                self.unfinished = unfinished.or(self.unfinished_in_import);
                self.unsettled = (0..self.runs.len()).filter(|&run| !self.runs[run].is_settled()).collect();
                while self.audit_more() && !self.settings.is_shared {}
            }
        }
        Ok(())
    }

    /// Whether late lines or findings are still to be worked in.
    pub fn is_behind(&self) -> bool {
        !self.runs.iter().all(Run::is_settled)
    }

    /// Goes on with the runs that were behind when the source caught up. Returns whether any still is.
    pub fn audit_more(&mut self) -> bool {
        if let Some(&run) = self.unsettled.last() {
            self.disordered.extend(self.runs[run].settle(true).then_some(run));
            self.unsettled.pop_if(|_| self.runs[run].is_settled());
        }
        !self.unsettled.is_empty()
    }

    /// A copy of a run that has a very late line, with that in its place. Others can read the log while it is made.
    pub fn reordered(&self) -> Option<Run> {
        self.disordered.last().map(|&run| self.runs[run].settled_copy())
    }

    /// Puts what [`Log::reordered`] gave in place of its run, and returns that.
    pub fn replace_reordered(&mut self, copy: Run) -> Option<Run> {
        self.disordered.pop().map(|run| std::mem::replace(&mut self.runs[run], copy))
    }

    fn settle(&mut self, caught_up: bool) {
        for run in self.touched.drain(..) {
            self.disordered.extend(self.runs[run].settle(caught_up).then_some(run));
        }
    }

    fn take(&mut self, batch: &Batch) -> Result<()> {
        let Some(store) = self.store.clone() else { bail!("records came before their store") };
        let mut reader = store.reader();
        let mut items = &batch.items[..];
        while let [item, rest @ ..] = items {
            items = rest;
            match item {
                Item::Entry(head) => {
                    if self.before_break.is_some() {
                        self.resume(head, batch);
                    }
                    let run = self.route(head, batch, &store);
                    self.runs[run].arrive_any(head, batch, &mut *reader);
                    let taken = if head.run == Span::ABSENT {
                        self.runs[run].arrive_usual(rest, batch, &mut *reader)
                    } else {
                        0
                    };
                    (items, self.entries) = (&rest[taken..], self.entries + 1 + taken);
                }
                Item::Declare { run, place, fields } => self.declare(batch.name(*run), place.offset, fields, &store),
                Item::Note { run, note } => self.note(batch.name(*run), note, &store),
                Item::Other { line, place } => self.other_lines.push((batch.first_line + line, *place)),
                Item::Damaged(damage) => {
                    self.damaged.push(Damage { line: batch.first_line + damage.line, ..damage.clone() })
                }
                Item::Passed { line, unfinished: true, .. } => self.unfinished_in_import = Some(*line),
                Item::Passed { line, place, damaged: None, .. } => self.other_lines.push((*line, *place)),
                &Item::Passed { line, place, damaged: Some(ref reason), .. } => {
                    self.damaged.push(Damage { line, place, reason: reason.clone() });
                }
            }
        }
        if self.entries > MAX_ENTRIES {
            bail!("it has more than the limit of {} entries; split it by run", grouped(MAX_ENTRIES));
        }
        self.settle(false);
        Ok(())
    }

    /// After a break, the earlier history comes back if this entry's seq follows on from it.
    fn resume(&mut self, head: &Head, batch: &Batch) {
        let Some(before) = self.before_break.take() else { return };
        let last_seq = before.open_run(batch.name(head.run)).map(|run| before.runs[run].index.last_seq());
        if head.seq.zip(last_seq).is_some_and(|(seq, last)| seq.get() > last) {
            let since = std::mem::replace(self, Log { generation: self.generation + 1, ..*before });
            self.damaged.extend(since.damaged);
            self.other_lines.extend(since.other_lines);
        }
    }

    #[inline]
    fn open_run(&self, name: Option<&[u8]>) -> Option<usize> {
        name.map_or(self.open_unnamed, |name| self.open.get(name).map(|open| open.0))
    }

    /// The run that an entry belongs to, started if need be.
    #[inline]
    fn route(&mut self, head: &Head, batch: &Batch, store: &Arc<dyn Store>) -> usize {
        let name = batch.name(head.run);
        let shared = self.shared_declaration.as_ref().map(|shared| shared.offset);
        let run = match self.open_run(name) {
            Some(run) if self.settings.no_split => run,
            Some(run) if name.is_none() && self.runs[run].is_redeclared_at(shared) => self.restart(run, name, store),
            Some(run) if self.runs[run].is_restarted_by(head) => {
                let next = self.restart(run, name, store);
                let [ended, next_run] = self.runs.get_disjoint_mut([run, next]).expect("a new run is another run");
                next_run.take_opening_lines(ended);
                next
            }
            Some(run) => run,
            None => self.start(name, store),
        };
        if shared > self.runs[run].schema.declared_at() {
            self.share_declaration(run);
        }
        self.touch(run);
        self.latest = Some(run);
        run
    }

    #[inline]
    fn touch(&mut self, run: usize) {
        if !std::mem::replace(&mut self.runs[run].touched, true) {
            self.touched.push(run);
        }
    }

    fn share_declaration(&mut self, run: usize) {
        if let Some(shared) = &self.shared_declaration {
            self.runs[run].declare(shared.clone());
        }
    }

    fn restart(&mut self, ended: usize, name: Option<&[u8]>, store: &Arc<dyn Store>) -> usize {
        self.splits += 1;
        self.touch(ended);
        let next = self.start(name, store);
        if self.runs[ended].schema.has_declaration() {
            let declaration = self.runs[ended].schema.latest().clone();
            self.runs[next].declare(declaration);
        }
        next
    }

    #[cold]
    fn start(&mut self, name: Option<&[u8]>, store: &Arc<dyn Store>) -> usize {
        let mut notes = Vec::new();
        // A run that was opened only to show a declaration gives way to the first named one.
        if name.is_some() && self.open_unnamed == Some(0) && self.runs.len() == 1 && !self.runs[0].has_entries() {
            notes = self.runs.remove(0).notes;
            (self.open_unnamed, self.unnamed_count) = (None, 0);
            self.by_id.clear();
        }
        let run = self.runs.len();
        let count = match name {
            Some(name) => {
                let open = self.open.entry(name.into()).or_default();
                open.0 = run;
                &mut open.1
            }
            None => {
                self.open_unnamed = Some(run);
                &mut self.unnamed_count
            }
        };
        let id = loop {
            *count += 1;
            let id = match name.map(String::from_utf8_lossy) {
                None => count.to_string(),
                Some(name) if *count == 1 => name.into_owned(),
                Some(name) => format!("{name}#{count}"),
            };
            if !self.by_id.contains_key(&id) {
                break id;
            }
        };
        self.by_id.insert(id.clone(), run);
        let first = self.users_declaration.clone();
        self.runs.push(Run { notes, ..Run::new(id, name.is_some(), store.clone(), first, &self.settings) });
        run
    }

    fn declare(&mut self, name: Option<&[u8]>, offset: u64, fields: &[Declared], store: &Arc<dyn Store>) {
        let declaration = Declaration::new(offset, Some(fields), &self.settings);
        if name.is_none() {
            self.shared_declaration = Some(declaration.clone());
            if self.entries > 0 {
                return;
            }
        }
        let run = self.open_run(name).unwrap_or_else(|| self.start(name, store));
        self.runs[run].declare(declaration);
    }

    fn note(&mut self, name: Option<&[u8]>, note: &SourceNote, store: &Arc<dyn Store>) {
        let open = self.open_run(name).or(self.latest.filter(|_| name.is_none()));
        let run = open.unwrap_or_else(|| self.start(name, store));
        if !self.runs[run].notes.contains(note) {
            self.runs[run].notes.push(note.clone());
        }
    }
}
