//! A write from an old base was accepted, and by luck lost nothing.

use super::{Explanation, Hit, Rule, Step, Teller};
use crate::record::{Kind, Level, Op};

#[derive(Clone, Default)]
pub struct StaleWrite;

impl Rule for StaleWrite {
    #[inline(always)]
    fn check(&mut self, step: &mut Step) -> Option<Hit> {
        let race = step.race.filter(|race| race.lost.is_empty())?;
        let unseen = race.unseen?;
        let hit =
            || Hit { kind: Kind::Conflict, level: Level::Note, case: race.equal_numbers.into(), related: vec![unseen] };
        matches!(step.accepted()?, Op::Set | Op::Delete).then(hit)
    }

    fn explain(&self, teller: &mut Teller) -> Explanation {
        let unseen = teller.other();
        let (writer, other, deed) = (teller.writer(), teller.writer_of(&unseen), teller.deed(&unseen));
        let (base, seq, value) = (teller.row.base.unwrap_or_default(), unseen.seq, teller.value());
        let outcome = match teller.row.op() {
            Some(Op::Delete) => "but deleting it erased nothing".into(),
            _ if teller.finding.case != 0 => {
                format!("and wrote {value} again; if that was an update, it counts for nothing")
            }
            _ => format!("but leaving {value} erased nothing"),
        };
        teller.say(
            format!("{writer} read version {base}, so it never saw {other} {deed} at #{seq}, {outcome}."),
            "Refuse a write whose field changed after its base: next time it may erase something.",
        )
    }
}
