//! Who reads, writes and is refused on which field.

use anyhow::Result;
use foldhash::HashMap;

use super::Progress;
use crate::record::{Act, Outcome};
use crate::run::{FieldId, NO_FIELD, Pos, Run, WriterId};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Touch {
    pub reads: u32,
    pub writes: u32,
    pub refusals: u32,
}

#[derive(Default)]
pub struct Touches {
    /// Busiest first.
    pub writers: Vec<WriterId>,
    /// Each with how many writers tried to write it. [`NO_FIELD`] stands for reads of the whole board.
    pub fields: Vec<(FieldId, u32)>,
    pub cells: HashMap<(WriterId, FieldId), Touch>,
}

impl Run {
    pub fn touches(&self, cursor: Pos, progress: &Progress) -> Result<Touches> {
        let mut cells: HashMap<(WriterId, FieldId), Touch> = HashMap::default();
        for pos in 0..cursor {
            progress.at(pos as usize, cursor as usize)?;
            let row = self.index.row(pos);
            let count: fn(&mut Touch) -> &mut u32 = match (row.act, row.outcome) {
                (Act::Read, _) => |touch| &mut touch.reads,
                (Act::Write(_), Outcome::Accepted) => |touch| &mut touch.writes,
                (Act::Write(_), Outcome::Refused) => |touch| &mut touch.refusals,
                _ => continue,
            };
            *count(cells.entry((row.writer, row.field)).or_default()) += 1;
        }
        let mut totals = vec![0; self.index.writers.id_limit() as usize];
        let mut contenders: Vec<Option<u32>> = vec![None; self.index.fields.id_limit() as usize];
        for (&(writer, field), touch) in &cells {
            totals[writer as usize] += touch.reads + touch.writes + touch.refusals;
            *contenders[field as usize].get_or_insert(0) += u32::from(touch.writes + touch.refusals > 0);
        }
        let mut writers: Vec<WriterId> =
            (0..totals.len() as u32).filter(|&writer| totals[writer as usize] > 0).collect();
        writers.sort_by_key(|&writer| std::cmp::Reverse(totals[writer as usize]));
        let mut take = |field: FieldId| contenders.get_mut(field as usize).and_then(Option::take).unwrap_or(0);
        let mut fields: Vec<_> = self.board_fields(cursor).map(|field| (field, take(field))).collect();
        let others = (1..contenders.len() as u32).chain([NO_FIELD]);
        fields.extend(others.filter_map(|field| Some((field, contenders[field as usize]?))));
        Ok(Touches { writers, fields, cells })
    }
}
