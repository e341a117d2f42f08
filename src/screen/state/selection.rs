//! The entries that pass a search or a filter, found a slice at a time and kept up with the log.

use std::sync::Arc;

use crate::record::Kind;
use crate::run::Pos;
use crate::run::query::Filter;
use crate::screen::job::Job;
use crate::screen::keys::Way;
use crate::screen::scene::{Revision, Scene};

/// Short enough that the loader, which waits meanwhile, is not held up.
const SLICE: Pos = 250_000;

pub struct Selection {
    /// As it was typed.
    pub query: String,
    pub filter: Arc<Filter>,
    pub entries: Vec<Pos>,
    scanned: Pos,
    revision: Revision,
    findings_seen: usize,
    /// With where its slice ends.
    job: Option<(Job<Vec<Pos>>, Pos)>,
}

impl Selection {
    pub fn new(query: &str, filter: Filter) -> Selection {
        let (entries, revision) = Default::default();
        Selection {
            query: query.into(),
            filter: Arc::new(filter),
            entries,
            scanned: 0,
            revision,
            findings_seen: 0,
            job: None,
        }
    }

    pub fn refresh(&mut self, scene: &Scene) {
        let mut valid = scene.run.map_or(0, |run| self.revision.still_valid(scene.log, run));
        if valid < Pos::MAX {
            (self.revision, self.job, self.findings_seen) = (scene.revision(), None, 0);
        }
        self.collect();
        // A new loss makes an old entry pass a filter on lost writes.
        if let Some(run) = scene.run.filter(|_| self.job.is_none() && self.filter.kinds.contains(&Kind::LostWrite)) {
            let new = run.audit.findings().get(self.findings_seen..).unwrap_or_default();
            valid = new
                .iter()
                .filter_map(|finding| run.audit.related(finding).first())
                .fold(valid, |valid, &pos| valid.min(pos));
            self.findings_seen = run.audit.findings().len();
        }
        self.scanned = self.scanned.min(valid);
        self.entries.truncate(self.count_before(self.scanned));
        let ready = scene.run.filter(|_| !self.filter.kinds.is_empty()).map_or(scene.len(), |run| run.audit.audited());
        if self.job.is_none() && self.scanned < ready {
            let (filter, slice) = (self.filter.clone(), self.scanned..ready.min(self.scanned + SLICE));
            let end = slice.end;
            self.job = Some((Job::start(scene, move |run, progress| filter.select(run, slice, progress)), end));
            self.collect();
        }
    }

    fn collect(&mut self) {
        if let Some((answer, end)) = self.job.as_mut().and_then(|(job, end)| Some((job.poll()?, *end))) {
            self.job = None;
            if let Ok(found) = answer {
                self.entries.extend(found);
                self.scanned = end;
            }
        }
    }

    /// How far the scan is, while it is under way.
    pub fn percent(&self, len: Pos) -> Option<u64> {
        (self.scanned < len).then(|| u64::from(self.scanned) * 100 / u64::from(len))
    }

    pub fn count_before(&self, cursor: Pos) -> usize {
        self.entries.partition_point(|&pos| pos < cursor)
    }

    pub fn contains(&self, pos: Pos) -> bool {
        self.entries.binary_search(&pos).is_ok()
    }

    /// The cursor so many passing entries away, or as far as there are any.
    pub fn step(&self, cursor: Pos, way: Way, steps: usize) -> Option<Pos> {
        let nth = match way {
            Way::Forward => self
                .entries
                .get(self.count_before(cursor))
                .map(|_| (self.count_before(cursor) + steps).min(self.entries.len()) - 1),
            Way::Back => {
                self.count_before(cursor.checked_sub(1)?).checked_sub(1).map(|last| last.saturating_sub(steps - 1))
            }
        };
        nth.map(|nth| self.entries[nth] + 1)
    }
}
