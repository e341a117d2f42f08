//! How the cursor moves by itself, and what stops it.

use std::ops::Range;
use std::time::{Duration, Instant};

use crate::describe;
use crate::run::{FieldId, Pos, Run};
use crate::screen::keys::Way;
use crate::value::fingerprint;

/// Entries a second.
const SPEEDS: [f64; 11] = [0.5, 1.0, 2.0, 5.0, 10.0, 20.0, 50.0, 200.0, 1e3, 1e4, 1e5];
const SHORTEST_TICK: Duration = Duration::from_millis(25);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Motion {
    Following,
    Paused,
    /// Since this tick.
    Playing(Instant),
}

pub struct Playback {
    pub motion: Motion,
    speed: usize,
    /// By name, so that they outlast a new import.
    pub watched: Vec<String>,
    pub stops_on_findings: bool,
}

impl Playback {
    pub fn new(motion: Motion, is_lesson: bool) -> Playback {
        Playback { motion, speed: if is_lesson { 0 } else { 2 }, watched: Vec::new(), stops_on_findings: false }
    }

    pub fn speed(&self) -> f64 {
        SPEEDS[self.speed]
    }

    pub fn change_speed(&mut self, way: Way) {
        self.speed =
            if way == Way::Back { self.speed.saturating_sub(1) } else { (self.speed + 1).min(SPEEDS.len() - 1) };
    }

    pub fn next_tick(&self) -> Option<Instant> {
        let Motion::Playing(since) = self.motion else { return None };
        Some(since + Duration::from_secs_f64(1.0 / self.speed()).max(SHORTEST_TICK))
    }

    /// How many entries have fallen due.
    pub fn take_due(&mut self, now: Instant) -> Pos {
        let Motion::Playing(since) = self.motion else { return 0 };
        let due = ((now - since).as_secs_f64() * self.speed() + 1e-6) as Pos;
        self.motion = Motion::Playing(since + Duration::from_secs_f64(f64::from(due) / self.speed()));
        due
    }

    pub fn watched_fields(&self, run: &Run) -> Vec<FieldId> {
        self.watched.iter().filter_map(|name| run.index.fields.find(name.as_bytes())).collect()
    }

    /// The first of some entries that is a reason to stop, and the reason.
    pub fn first_stop(&self, run: &Run, entries: Range<Pos>) -> Option<(Pos, String)> {
        let finding = run.audit.findings_in(entries.clone()).first().filter(|_| self.stops_on_findings);
        let finding = finding.map(|finding| (finding.pos, describe::heading(run, finding, None)));
        let changes = self.watched_fields(run).into_iter().filter_map(|field| {
            let pos = first_change(run, field, &entries)?;
            Some((
                pos,
                format!("{} changed at #{}", describe::name(run.index.fields.get(field)), run.index.row(pos).seq),
            ))
        });
        finding.into_iter().chain(changes).min()
    }
}

fn first_change(run: &Run, field: FieldId, entries: &Range<Pos>) -> Option<Pos> {
    let writes = run.index.writes_before(field, entries.end);
    let first = run.index.writes_before(field, entries.start).len();
    run.read(|values| {
        // A value too large to compare at once is taken to have changed.
        let mut print = |count: usize| {
            let value =
                values.is_at_hand(field, count as u32).then(|| values.after_writes(field, count as u32).ok())??;
            Some(value.as_ref().map(fingerprint))
        };
        let before = print(first);
        (first..writes.len()).find(|&nth| before.is_none() || print(nth + 1) != before).map(|nth| writes[nth])
    })
}
