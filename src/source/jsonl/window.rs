//! Holds a stretch of a file, so that neighbouring records cost one read and one search.

use std::fs::File;
use std::ops::Range;

use crate::record::Place;
use crate::source::bytes::read_at;

/// Bytes of the store. It widens while reads move steadily forward.
#[derive(Default)]
pub struct Window {
    bytes: Vec<u8>,
    offset: u64,
    filled: usize,
    ahead: usize,
}

impl Window {
    const MOST_AHEAD: usize = 128 << 10;

    pub fn get(&self, place: Place) -> Option<&[u8]> {
        self.onward(place).map(|bytes| &bytes[..place.len as usize])
    }

    /// The bytes at a place, and all that are held after them.
    #[inline]
    pub fn onward(&self, place: Place) -> Option<&[u8]> {
        let start = usize::try_from(place.offset.checked_sub(self.offset)?).ok()?;
        self.bytes[..self.filled].get(start..).filter(|bytes| bytes.len() >= place.len as usize)
    }

    pub fn fill(&mut self, place: Place, file: &File, origin: u64) {
        let follows_on = (self.offset..self.offset + self.filled as u64 + 2048).contains(&place.offset);
        self.ahead = if follows_on { (self.ahead * 2).clamp(1024, Window::MOST_AHEAD) } else { 0 };
        let length = place.len as usize + self.ahead;
        if self.bytes.len() < length {
            self.bytes.resize(length, 0);
        }
        self.offset = place.offset;
        self.filled = read_at(file, &mut self.bytes[..length], place.offset - origin).unwrap_or(0);
    }
}

/// The next place at which something occurs, which answers for all the records before it.
#[derive(Default)]
pub struct Lookahead {
    from: u64,
    /// An empty range at the end of what was searched, if it did not occur.
    found: Range<u64>,
}

impl Lookahead {
    /// False only if `find` finds nothing inside the record that starts `onward`.
    #[inline]
    pub fn may_be_in(&mut self, place: Place, onward: &[u8], find: impl Fn(&[u8]) -> Option<Range<usize>>) -> bool {
        if !(self.from..self.found.end).contains(&place.offset) {
            let found = find(onward).unwrap_or(onward.len()..onward.len());
            (self.from, self.found) =
                (place.offset, place.offset + found.start as u64..place.offset + found.end as u64);
        }
        self.found.start < place.offset + u64::from(place.len)
    }
}
