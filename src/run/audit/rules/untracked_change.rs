//! The producer's snapshot disagrees with the replay.

use super::{Explanation, Hit, Rule, Step, Teller};
use crate::record::{Kind, Level};
use crate::run::Pos;

#[derive(Clone, Default)]
pub struct UntrackedChange {
    /// Snapshots before this are the initial state.
    first_write: Option<Pos>,
}

impl Rule for UntrackedChange {
    #[inline(always)]
    fn check(&mut self, step: &mut Step) -> Option<Hit> {
        step.row.applied()?;
        if !step.row.is_snapshot() {
            self.first_write.get_or_insert(step.pos);
            return None;
        }
        self.first_write.map(|_| Hit {
            kind: Kind::UntrackedChange,
            level: Level::Warning,
            case: 0,
            related: Vec::new(),
        })
    }

    fn rewind(&mut self, len: Pos) {
        self.first_write.take_if(|pos| *pos >= len);
    }

    fn explain(&self, teller: &mut Teller) -> Explanation {
        let (field, stored, replayed) = (teller.field(), teller.value(), teller.value_before());
        teller.say(
            format!("The snapshot has {stored} for {field}, but the logged writes leave {replayed}: it changed with no write."),
            "Look for code that changes the value in place, or writes without logging.",
        )
    }
}
