//! Works out what a write did to the earlier writes that it had not seen.

use foldhash::HashMap;

use super::blindness::{Blindness, Proof};
use super::changes::Changes;
use super::step::FieldState;
use crate::record::{Gone, Op, Outcome};
use crate::run::fold::changed_since;
use crate::run::{FieldId, Pos, Row, Values};

/// How many of a field's writes are searched for the cause of a refusal, which keeps a retry storm linear.
const CAUSE_DEPTH: usize = 64;
/// A race over no more writes than this is worked out afresh.
const SHALLOW: u32 = 8;

#[derive(Default)]
pub(super) struct Race {
    /// Unseen writes whose change stopped holding here, oldest first.
    pub lost: Vec<(Pos, Proof)>,
    /// The field was a number and still is the same one.
    pub equal_numbers: bool,
    /// The latest unseen write. For an accepted write, the latest that changed something, by its base.
    pub unseen: Option<Pos>,
}

#[derive(Clone, Default)]
pub(super) struct Races {
    /// Fields whose races reach so far back that they are worth following from one to the next.
    followed: HashMap<FieldId, Changes>,
    /// Serves all other races, and so stays in the cache.
    scratch: Changes,
}

impl Races {
    #[inline(always)]
    pub fn examine(
        &mut self,
        values: &mut Values,
        pos: Pos,
        row: &Row,
        field: &FieldState,
    ) -> Result<Option<Box<Race>>, Gone> {
        let (Some(op), Some(last)) = (row.op(), field.last) else { return Ok(None) };
        let may_be_blind = match row.base {
            Some(base) => changed_since(base.get(), last.version),
            None => row.superstep.is_some() || row.has(Row::HAS_OVERLAPS) || values.index.has_reads(),
        };
        let matters = match row.outcome {
            Outcome::Accepted => op.replaces() && !row.is_snapshot(),
            outcome => outcome == Outcome::Refused,
        };
        if may_be_blind && matters { self.examine_closely(values, pos, row, field) } else { Ok(None) }
    }

    #[inline(never)]
    fn examine_closely(
        &mut self,
        values: &mut Values,
        pos: Pos,
        row: &Row,
        field: &FieldState,
    ) -> Result<Option<Box<Race>>, Gone> {
        let index = values.index;
        let blindness = Blindness::of(values, pos, row)?;
        // A base says nothing of versions from before the field's count began again.
        let since = if row.base.is_some() { field.recount } else { 0 };
        let proof = |earlier: Pos| blindness.missed(index, earlier).filter(|_| earlier >= since);
        let missed = |&earlier: &Pos| proof(earlier).is_some();
        let writes = &index.writes(row.field)[..field.count as usize];
        let uncounted = if since == 0 { 0 } else { writes.partition_point(|&pos| pos < since) };
        let seen = uncounted + blindness.seen_count(index, &writes[uncounted..]);
        if row.outcome == Outcome::Refused {
            let recent = writes[seen..].iter().rev().take(CAUSE_DEPTH).copied();
            let unseen = recent.chain(field.last_foreign).find(missed);
            return Ok(Some(Box::new(Race { unseen, ..Race::default() })));
        }
        let last_is_own = field.last.is_some_and(|last| row.is_by(last.writer));
        let is_own_work = row.base.is_some() && last_is_own && field.last_foreign < writes.get(seen).copied();
        if is_own_work || seen == writes.len() {
            return Ok(None);
        }
        let replay_start = seen.checked_sub(1).map_or(0, |nth| index.held(row.field, nth as u32).anchor);
        let changes = if field.count - replay_start > SHALLOW || self.followed.contains_key(&row.field) {
            self.followed.entry(row.field).or_default()
        } else {
            self.scratch.forget()
        };
        changes.follow(values, row.field, seen as u32, field.count)?;
        let unseen = changes.latest_not_by(row.writer).filter(|pos| row.base.is_some() && missed(pos));
        let was_number = changes.holds_number();
        let step = changes.step(row, pos, values.operand(row)?);
        let equal_numbers = was_number && !step.changed && row.op() == Some(Op::Set);
        let mut ended = step.ended;
        if equal_numbers {
            ended.extend(changes.end_latest_if(missed));
        }
        ended.sort_unstable();
        let lost = ended.into_iter().filter_map(|pos| Some((pos, proof(pos)?))).collect();
        Ok(Some(Box::new(Race { lost, equal_numbers, unseen })))
    }

    pub fn forget(&mut self, field: FieldId) {
        self.followed.remove(&field);
    }
}
