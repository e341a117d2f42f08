//! Who put each list item and object key where it is.

use anyhow::Result;
use foldhash::HashMap;
use xxhash_rust::xxh3::xxh3_64_with_seed;

use super::Progress;
use crate::record::{Op, Outline};
use crate::run::{FieldId, Pos, Values, fold};
use crate::value::{Value, fingerprint, same};

#[derive(Clone, Debug, PartialEq)]
pub enum Label {
    Item(usize),
    Key(String),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    pub label: Label,
    pub value: Value,
    /// The write since which it has been there without a break. `None` if that is further back than was looked.
    pub author: Option<Pos>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Blame {
    pub value: Option<Value>,
    /// In the order of the value's items or keys.
    authors: Vec<Option<Pos>>,
}

impl Blame {
    pub fn len(&self) -> usize {
        self.authors.len()
    }

    pub fn is_empty(&self) -> bool {
        self.authors.is_empty()
    }

    pub fn author(&self, nth: usize) -> Option<Pos> {
        self.authors.get(nth).copied().flatten()
    }

    pub fn parts(&self) -> impl Iterator<Item = (Label, &Value, Option<Pos>)> {
        let label = |(nth, (key, value)): (usize, (Option<&String>, _))| {
            (key.map_or(Label::Item(nth), |key| Label::Key(key.clone())), value, self.author(nth))
        };
        members(&self.value).enumerate().map(label)
    }

    /// An identity for each part, under which an earlier value's parts can be matched to it.
    fn identities(&self) -> impl Iterator<Item = u64> {
        members(&self.value).map(|(key, value)| match key {
            Some(key) => xxh3_64_with_seed(key.as_bytes(), fingerprint(value)),
            None => fingerprint(value),
        })
    }
}

fn members(value: &Option<Value>) -> impl Iterator<Item = (Option<&String>, &Value)> {
    let items = value.iter().filter_map(Value::as_array).flatten().map(|item| (None, item));
    items.chain(value.iter().filter_map(Value::as_object).flatten().map(|(key, value)| (Some(key), value)))
}

impl Values<'_> {
    /// A field's value with the author of each part, reading about `budget` bytes of earlier values at most.
    pub fn blame(&mut self, field: FieldId, cursor: Pos, mut budget: usize, progress: &Progress) -> Result<Blame> {
        let writes = self.index.writes_before(field, cursor);
        let (mut blame, mut anchor) = self.fold_with_authors(field, writes, progress)?;
        // Parts that came with a whole value may have been in the value before it too.
        let came_whole = |nth: &usize| blame.authors[*nth] == writes.get(anchor).copied();
        let mut open: Vec<(usize, u64)> = match anchor {
            0 => Vec::new(),
            _ => blame.identities().enumerate().filter(|(nth, _)| came_whole(nth)).collect(),
        };
        while !open.is_empty() && anchor > 0 {
            progress.at(writes.len() - anchor, writes.len())?;
            let Some(left) = budget.checked_sub(self.replay_size(field, anchor as u32, budget)) else {
                open.iter().for_each(|&(nth, _)| blame.authors[nth] = None);
                break;
            };
            let (earlier, earlier_anchor) = self.fold_with_authors(field, &writes[..anchor], progress)?;
            let mut authors: HashMap<u64, std::collections::VecDeque<Option<Pos>>> = HashMap::default();
            earlier
                .identities()
                .zip(&earlier.authors)
                .for_each(|(identity, author)| authors.entry(identity).or_default().push_back(*author));
            open.retain(|(nth, identity)| {
                let Some(author) = authors.get_mut(identity).and_then(|authors| authors.pop_front()) else {
                    return false;
                };
                blame.authors[*nth] = author;
                author == Some(writes[earlier_anchor])
            });
            (anchor, budget) = (earlier_anchor, left);
        }
        Ok(blame)
    }

    /// About how many bytes a replay of the field's first `count` writes would read. It stops counting past `limit`.
    pub(super) fn replay_size(&self, field: FieldId, count: u32, limit: usize) -> usize {
        const COST_OF_A_READ: usize = 512;
        let anchor = self.index.held(field, count - 1).anchor;
        let mut size = 0usize;
        for &pos in &self.index.writes(field)[anchor as usize..count as usize] {
            size += self.index.row(pos).place.len as usize + COST_OF_A_READ;
            if size > limit {
                break;
            }
        }
        size
    }

    /// Replays from the last whole value, and returns which of `writes` that is.
    fn fold_with_authors(&mut self, field: FieldId, writes: &[Pos], progress: &Progress) -> Result<(Blame, usize)> {
        let Some(last) = writes.len().checked_sub(1) else { return Ok(Default::default()) };
        let held = self.index.held(field, last as u32);
        let anchor = held.anchor as usize;
        let whole = if held.outline.count == 0 { last } else { anchor };
        let mut value = self.after_writes(field, whole as u32 + 1)?;
        let mut authors = vec![Some(writes[whole]); members(&value).count()];
        let mut merged: HashMap<String, Pos> = HashMap::default();
        for (done, &pos) in writes[whole + 1..].iter().enumerate() {
            progress.at(done, last - whole)?;
            let row = self.index.row(pos);
            let written = self.operand(&row)?;
            if let (Some(Value::Object(old)), Some(Value::Object(new))) = (&value, &written) {
                let changed = new.iter().filter(|(key, new)| !old.get(*key).is_some_and(|old| same(old, new)));
                merged.extend(changed.map(|(key, _)| (key.clone(), pos)));
            }
            fold::apply(&mut value, row.op().unwrap_or(Op::Set), written);
            authors.resize(Outline::of(value.as_ref()).count as usize, Some(pos));
        }
        for (author, (key, _)) in authors.iter_mut().zip(members(&value)) {
            *author = key.and_then(|key| merged.get(key)).copied().or(*author);
        }
        Ok((Blame { value, authors }, anchor))
    }
}
