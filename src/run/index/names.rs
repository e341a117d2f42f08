//! Gives each distinct name a small number.

use std::hash::BuildHasher;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// Id 0 stands for "absent", and is shown as `?`.
#[derive(Clone)]
pub struct Names {
    text: String,
    ends: Vec<usize>,
    ids: HashTable<(Gist, u32)>,
    hasher: RandomState,
}

/// A name's length and two words that hold all of a short one, so that most lookups never compare text.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Gist {
    words: [u64; 2],
    len: u32,
}

impl Gist {
    const WHOLE: usize = 16;

    #[inline(always)]
    fn of(name: &[u8], hasher: &RandomState) -> Gist {
        let words = match (name.first_chunk().zip(name.last_chunk()), name.first_chunk().zip(name.last_chunk())) {
            _ if name.len() > Gist::WHOLE => [hasher.hash_one(name), 0],
            (Some((first, last)), _) => [u64::from_le_bytes(*first), u64::from_le_bytes(*last)],
            (_, Some((first, last))) => [u32::from_le_bytes(*first).into(), u32::from_le_bytes(*last).into()],
            _ => [name.iter().fold(0, |word, &byte| word << 8 | u64::from(byte)), 0],
        };
        Gist { words, len: name.len() as u32 }
    }

    #[inline(always)]
    fn hash(self, hasher: &RandomState) -> u64 {
        hasher.hash_one((self.words[0], self.words[1]))
    }
}

impl Default for Names {
    fn default() -> Self {
        Names { text: "?".into(), ends: vec![0, 1], ids: HashTable::new(), hasher: RandomState::default() }
    }
}

impl Names {
    /// One more than the highest id.
    pub fn id_limit(&self) -> u32 {
        self.ends.len() as u32 - 1
    }

    pub fn get(&self, id: u32) -> &str {
        &self.text[self.ends[id as usize]..self.ends[id as usize + 1]]
    }

    #[inline(always)]
    pub fn find(&self, name: &[u8]) -> Option<u32> {
        let gist = Gist::of(name, &self.hasher);
        let matches = |&(other, id): &(Gist, u32)| {
            other == gist && (name.len() <= Gist::WHOLE || self.get(id).as_bytes() == name)
        };
        self.ids.find(gist.hash(&self.hasher), matches).map(|found| found.1)
    }

    #[inline(always)]
    pub fn intern(&mut self, name: Option<&[u8]>) -> u32 {
        let Some(name) = name else { return 0 };
        self.find(name).unwrap_or_else(|| self.add(name))
    }

    #[cold]
    fn add(&mut self, name: &[u8]) -> u32 {
        let (id, gist) = (self.id_limit(), Gist::of(name, &self.hasher));
        self.text.push_str(&String::from_utf8_lossy(name));
        self.ends.push(self.text.len());
        self.ids.insert_unique(gist.hash(&self.hasher), (gist, id), |known| known.0.hash(&self.hasher));
        id
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_that_differ_in_one_byte_or_only_in_length_are_told_apart() {
        let variants =
            |len: usize| (0..=len).map(move |odd| (0..len).map(|at| if at == odd { 'b' } else { 'a' }).collect());
        let all: Vec<String> = (0..40).flat_map(variants).collect();
        let mut names = Names::default();
        for _ in 0..2 {
            assert!(all.iter().map(|name| names.intern(Some(name.as_bytes()))).eq(1..=all.len() as u32));
        }
    }
}
