//! A seq was used twice, or seqs are missing.

use super::{Explanation, Hit, Rule, Step, Teller};
use crate::record::{Kind, Level, SourceFinding};
use crate::run::audit::teller::writer_name;
use crate::run::{Index, Pos, Row};

#[derive(Clone, Default)]
pub struct SeqOrder {
    previous: Option<u64>,
    first_gap: Option<Pos>,
}

impl Rule for SeqOrder {
    #[inline(always)]
    fn check(&mut self, step: &mut Step) -> Option<Hit> {
        let (seq, index) = (step.row.seq, step.values.index);
        let previous = self.previous.replace(seq).or_else(|| Some(index.row(step.pos.checked_sub(1)?).seq))?;
        let level = if seq == previous && step.row.has(Row::OPENS_SEQ) {
            Level::Warning
        } else if seq > previous + 1 && self.first_gap.is_none() && Some(seq) != index.first_seq {
            self.first_gap = Some(step.pos);
            Level::Note
        } else {
            return None;
        };
        Some(Hit { kind: Kind::LogFault, level, case: 0, related: Vec::new() })
    }

    fn rewind(&mut self, len: Pos) {
        self.previous = None;
        self.first_gap.take_if(|pos| *pos >= len);
    }

    fn explain(&self, teller: &mut Teller) -> Explanation {
        let (seq, previous) = (teller.row.seq, teller.run.index.row(teller.finding.pos - 1));
        if teller.finding.level == Level::Note {
            return teller.say(
                format!(
                    "The seq jumps from {} to {seq}, so entries may be missing. Later gaps are not listed.",
                    previous.seq
                ),
                "None is needed if the counter is shared with other output. Otherwise look for the missing lines.",
            );
        }
        teller.say(tell_repeat(&teller.run.index, &teller.row, &previous), REPEAT_CURE)
    }
}

const REPEAT_CURE: &str = "Take each seq from one counter, under the lock that guards the write.";

fn tell_repeat(index: &Index, row: &Row, previous: &Row) -> String {
    let [writer, other] = [row, previous].map(|row| writer_name(index, row));
    format!("{writer} used seq {}, which {other} had already used; both entries apply.", row.seq)
}

/// The finding on an entry whose seq was used before. An export has to state it, since sorted lines do not show it.
pub fn repeated_seq(index: &Index, pos: Pos, row: &Row) -> Option<SourceFinding> {
    let previous = index.row(pos.checked_sub(1).filter(|_| row.has(Row::OPENS_SEQ))?);
    (previous.seq == row.seq).then(|| SourceFinding {
        kind: Kind::LogFault,
        level: Level::Warning,
        field: None,
        related: Vec::new(),
        message: tell_repeat(index, row, &previous),
        cure: Some(REPEAT_CURE.into()),
    })
}
