//! A write went to a field that is not declared or, where none are, to one that looks like a misspelling.

use std::hash::BuildHasher;

use foldhash::HashMap;
use foldhash::quality::FixedState;
use smallvec::SmallVec;

use super::{Explanation, Hit, Rule, Step, Teller};
use crate::record::{Kind, Level};
use crate::run::{FieldId, Pos};
use crate::text::inert;

#[derive(Clone, Default)]
pub struct UnknownField {
    reported: HashMap<FieldId, Pos>,
    /// The first entry to set a field with each bare name.
    first_with_name: HashMap<u64, Pos>,
    latest_first: Pos,
}

/// A hash of a name without its letter case, its doubled letters, and separators that stand next to a letter.
fn bare(name: &str) -> u64 {
    let mut bare = SmallVec::<[u32; 32]>::new();
    let is_separator = |c: char| c == '-' || c == '_' || c.is_whitespace();
    let mut last = None;
    let mut rest = name;
    while let Some(first) = rest.chars().next() {
        let (separators, after) = rest.split_at(rest.find(|c| !is_separator(c)).unwrap_or(rest.len()));
        if !separators.is_empty() {
            if !last.is_some_and(char::is_alphabetic) && !after.starts_with(char::is_alphabetic) {
                bare.extend(separators.chars().map(u32::from));
                last = None;
            }
            rest = after;
            continue;
        }
        // A character without case, such as a Chinese one, is a word: doubling it makes another name.
        let is_letter = first.is_lowercase() || first.is_uppercase();
        let mut keep = |lower: char| {
            if last.replace(lower) != Some(lower) || !is_letter {
                bare.push(lower.into());
            }
        };
        if first.is_ascii() {
            keep(first.to_ascii_lowercase())
        } else {
            first.to_uppercase().flat_map(char::to_lowercase).for_each(keep)
        }
        rest = &rest[first.len_utf8()..];
    }
    FixedState::default().hash_one(&bare[..])
}

impl Rule for UnknownField {
    #[inline(always)]
    fn check(&mut self, step: &mut Step) -> Option<Hit> {
        let (row, index) = (step.row, step.values.index);
        let hit = |level, case| Some(Hit { kind: Kind::UnknownField, level, case, related: Vec::new() });
        if step.declaration.fields().is_some() {
            step.accepted().filter(|_| step.rule.is_excluded)?;
            self.latest_first = step.pos;
            return hit(Level::Error, 0).filter(|_| *self.reported.entry(row.field).or_insert(step.pos) == step.pos);
        }
        row.applied().filter(|_| step.field.count == 0)?;
        self.latest_first = step.pos;
        let first = *self.first_with_name.entry(bare(index.fields.get(row.field))).or_insert(step.pos);
        hit(Level::Warning, 0).filter(|_| first != step.pos && !row.is_snapshot())
    }

    fn rewind(&mut self, len: Pos) {
        if self.latest_first >= len {
            self.reported.retain(|_, pos| *pos < len);
            self.first_with_name.retain(|_, pos| *pos < len);
        }
    }

    fn explain(&self, teller: &mut Teller) -> Explanation {
        let (row, index) = (teller.row, &teller.run.index);
        let name = index.fields.get(row.field);
        let start = format!("{} wrote {} to {}", teller.writer(), teller.value(), teller.field());
        if teller.finding.level == Level::Warning {
            let earlier = self.first_with_name.get(&bare(name)).map_or(row, |&pos| index.row(pos));
            return teller.say(
                format!("{start}, a new field that looks like a misspelling of {}.", teller.field_of(&earlier)),
                "Use one spelling, and declare the board's fields so that a typo is an error.",
            );
        }
        let nearest = teller.run.schema.at(row.place.offset).nearest(name);
        let ending = nearest.map_or(".".into(), |nearest| format!("; did it mean {}?", inert(nearest)));
        teller.say(
            format!("{start}, which is not a declared field{ending}"),
            "Correct the name, and make the board refuse fields that it does not declare.",
        )
    }
}
