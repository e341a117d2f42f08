//! How the cursor moves by itself, and what stops it.

use std::ops::Range;
use std::time::{Duration, Instant};

use crate::describe;
use crate::run::audit::Finding;
use crate::run::{FieldId, Log, Pos, Run};
use crate::screen::keys::Way;
use crate::screen::scene::Revision;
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
    /// The run when it was last looked at for late lines, and the offset of its latest line then.
    seen: (Revision, u64),
    damage_seen: usize,
}

impl Playback {
    pub fn new(motion: Motion, is_lesson: bool) -> Playback {
        let (watched, seen, speed) = (Vec::new(), Default::default(), if is_lesson { 0 } else { 2 });
        Playback { motion, speed, watched, stops_on_findings: false, seen, damage_seen: 0 }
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
        let finding = run.audit.findings_in(entries.clone()).first();
        self.earliest(run, finding, |field| first_change(run, field, &entries))
    }

    /// A reason to stop that has turned up behind the cursor, through a late or damaged line, and the cursor for it.
    pub fn stop_behind(&mut self, log: &Log, run: &Run, cursor: Pos) -> Option<(Pos, String)> {
        let known = std::mem::replace(&mut self.damage_seen, log.damaged.len());
        if let Some(damage) = log.damaged.get(known).filter(|_| self.stops_on_findings) {
            return Some((cursor, format!("line {} is damaged", damage.line)));
        }
        let now = run.is_settled().then(|| (Revision::of(log, run), run.latest_offset()))?;
        let (then, offset) = std::mem::replace(&mut self.seen, now);
        let moved =
            Some(then.still_valid(log, run)..cursor).filter(|moved| then.is_of(log, run) && !moved.is_empty())?;
        let is_new = |pos: &Pos| run.index.place(*pos).offset > offset;
        let findings = if self.stops_on_findings { run.audit.findings_in(moved.clone()) } else { &[] };
        let finding = findings.iter().find(|it| is_new(&it.pos) || run.audit.related(it).iter().any(is_new));
        let late_change = |field| {
            let writes = &run.index.writes_before(field, cursor)[run.index.write_count(field, moved.start) as usize..];
            writes.iter().copied().filter(is_new).find_map(|pos| first_change(run, field, &(pos..pos + 1)))
        };
        self.earliest(run, finding, late_change).map(|(pos, reason)| (pos + 1, reason))
    }

    fn earliest(
        &self,
        run: &Run,
        finding: Option<&Finding>,
        change_of: impl Fn(FieldId) -> Option<Pos>,
    ) -> Option<(Pos, String)> {
        let finding = finding.filter(|_| self.stops_on_findings).map(|it| (it.pos, describe::heading(run, it, None)));
        let changes = self.watched_fields(run).into_iter().filter_map(|field| {
            let (pos, name) = (change_of(field)?, describe::name(run.index.fields.get(field)));
            Some((pos, format!("{name} changed at #{}", run.index.row(pos).seq)))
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
