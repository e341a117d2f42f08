//! Two runs side by side.

use anyhow::Result;

use super::FieldDiff;
use crate::run::{Pos, Run, Values};
use crate::value::same;

/// The first accepted writes that differ. A side is `None` where that run has no more.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Parting {
    /// How many writes before these are the same.
    pub shared: usize,
    pub sides: [Option<Pos>; 2],
}

pub fn first_parting(a: &Run, b: &Run) -> Result<Option<Parting>> {
    let (mut reader_a, mut reader_b) = (a.reader(), b.reader());
    let mut values = [Values::new(&a.index, &mut *reader_a), Values::new(&b.index, &mut *reader_b)];
    let mut writes = [a, b].map(|run| (0..run.index.len()).filter(|&pos| run.index.row(pos).applied().is_some()));
    for shared in 0.. {
        let sides = [writes[0].next(), writes[1].next()];
        let [Some(x), Some(y)] = sides else { return Ok((sides != [None; 2]).then_some(Parting { shared, sides })) };
        let (x, y) = (a.index.row(x), b.index.row(y));
        let is_same = x.act == y.act
            && a.index.writers.get(x.writer) == b.index.writers.get(y.writer)
            && a.index.fields.get(x.field) == b.index.fields.get(y.field)
            && match (values[0].operand(&x)?, values[1].operand(&y)?) {
                (Some(x), Some(y)) => same(&x, &y),
                (x, y) => x == y,
            };
        if !is_same {
            return Ok(Some(Parting { shared, sides }));
        }
    }
    Ok(None)
}

/// How the second run's final board differs from the first's.
pub fn compare_boards(a: &Run, b: &Run) -> Result<Vec<FieldDiff>> {
    let (before, mut after) = (a.board(a.index.len())?, b.board(b.index.len())?);
    let mut take = |field: &str| after.get_mut(field).map(std::mem::take);
    let pairs: Vec<_> = before.into_iter().map(|(field, old)| (take(&field), field, old)).collect();
    let known: foldhash::HashSet<&str> = pairs.iter().map(|pair| pair.1.as_str()).collect();
    let added: Vec<_> = after.into_iter().filter(|(field, _)| !known.contains(field.as_str())).collect();
    let changed = pairs.into_iter().filter_map(|(new, field, old)| FieldDiff::of(&field, Some(old), new));
    Ok(changed.chain(added.into_iter().filter_map(|(field, new)| FieldDiff::of(&field, None, Some(new)))).collect())
}
