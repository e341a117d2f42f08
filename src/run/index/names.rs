//! Gives each distinct name a small number.

use std::hash::BuildHasher;
use std::sync::Arc;

use foldhash::fast::RandomState;
use hashbrown::HashTable;

/// Id 0 stands for "absent", and is shown as `?`.
#[derive(Clone)]
pub struct Names {
    text: String,
    ends: Vec<usize>,
    ids: HashTable<(Gist, u32)>,
    hasher: RandomState,
    /// Tables that other runs share, each after its first id here. A name gets an id of its own once it is used.
    borrowed: Vec<(u32, Arc<Names>)>,
}

const FIRST_BORROWED: u32 = 1 << 31;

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
        let (ids, hasher, borrowed) = Default::default();
        Names { text: "?".into(), ends: vec![0, 1], ids, hasher, borrowed }
    }
}

impl Names {
    /// One more than the highest id of a name that has been used.
    pub fn id_limit(&self) -> u32 {
        self.ends.len() as u32 - 1
    }

    /// Makes the names of another table known, at no cost for those that are never used.
    pub fn borrow(&mut self, other: &Arc<Names>) {
        let first = self.borrowed.last().map_or(FIRST_BORROWED, |(first, last)| first + last.id_limit());
        self.borrowed.extend((other.id_limit() > 1).then(|| (first, other.clone())));
    }

    /// The table that holds a name, and its id there.
    #[inline]
    fn home(&self, id: u32) -> (&Names, u32) {
        let table = self.borrowed[..self.borrowed.partition_point(|table| table.0 <= id)].last();
        table.map_or((self, id), |(first, names)| (names, id - first))
    }

    pub fn has(&self, id: u32) -> bool {
        let (names, id) = self.home(id);
        id < names.id_limit()
    }

    #[inline]
    pub fn get(&self, id: u32) -> &str {
        let (names, id) = if id < FIRST_BORROWED { (self, id) } else { self.home(id) };
        &names.text[names.ends[id as usize]..names.ends[id as usize + 1]]
    }

    pub fn used(&self) -> impl Iterator<Item = &str> {
        (1..self.id_limit()).map(|id| self.get(id))
    }

    /// Every name, some perhaps twice.
    pub fn iter(&self) -> impl Iterator<Item = &str> {
        self.used().chain(self.borrowed.iter().flat_map(|table| table.1.used()))
    }

    /// The names in a list such as `a,b`, unless that is itself a name.
    pub fn listed<'a>(&self, list: &'a str) -> impl Iterator<Item = &'a str> + use<'a> {
        list.splitn(if self.find(list.as_bytes()).is_some() { 1 } else { usize::MAX }, ',')
    }

    #[inline]
    pub fn find(&self, name: &[u8]) -> Option<u32> {
        let in_borrowed = || self.borrowed.iter().rev().find_map(|(first, names)| Some(first + names.find_used(name)?));
        self.find_used(name).or_else(in_borrowed)
    }

    #[inline(always)]
    fn find_used(&self, name: &[u8]) -> Option<u32> {
        let gist = Gist::of(name, &self.hasher);
        let matches = |&(other, id): &(Gist, u32)| {
            other == gist && (name.len() <= Gist::WHOLE || self.get(id).as_bytes() == name)
        };
        self.ids.find(gist.hash(&self.hasher), matches).map(|found| found.1)
    }

    #[inline(always)]
    pub fn intern(&mut self, name: Option<&[u8]>) -> u32 {
        let Some(name) = name else { return 0 };
        self.find_used(name).unwrap_or_else(|| self.add(name))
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
