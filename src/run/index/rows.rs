//! The history, at about 13 bytes an entry: older rows are packed in blocks, keeping only the bytes that vary.

use std::sync::Arc;

use super::row::{Pos, Row, WORDS};

const BLOCK: usize = 256;
/// The newest rows stay unpacked, since the audit and late lines work there.
const LOOSE: usize = 2048;

#[derive(Clone, Default)]
pub struct Rows {
    blocks: Vec<Block>,
    tail: Vec<Row>,
}

#[derive(Clone)]
struct Block {
    first: [u64; WORDS],
    /// How many low bytes of each word differ from `first` anywhere in the block.
    widths: [u8; WORDS],
    /// One word of every row, then the next. A copy of the run shares them.
    bytes: Arc<[u8]>,
}

impl Block {
    fn pack(rows: &[Row], start: usize, columns: &mut [[u64; BLOCK]; WORDS]) -> Block {
        for (nth, row) in rows[..BLOCK].iter().enumerate() {
            columns.iter_mut().zip(row.to_words((start + nth) as u64)).for_each(|(column, word)| column[nth] = word);
        }
        let varying = |column: &[u64; BLOCK]| column.iter().fold(0, |bits, word| bits | (word ^ column[0]));
        let widths = columns.each_ref().map(|column| (u64::BITS - varying(column).leading_zeros()).div_ceil(8) as u8);
        // Words are read eight bytes at a time, hence the spare ones.
        let mut bytes = Vec::with_capacity(BLOCK * widths.iter().map(|&width| usize::from(width)).sum::<usize>() + 8);
        for (column, width) in columns.iter().zip(widths) {
            match width {
                0 => {}
                1 => bytes.extend_from_slice(&column.map(|word| word as u8)),
                2 => bytes.extend_from_slice(column.map(|word| (word as u16).to_le_bytes()).as_flattened()),
                3 => bytes.extend_from_slice(
                    column.map(|word| [word as u8, (word >> 8) as u8, (word >> 16) as u8]).as_flattened(),
                ),
                _ => column.iter().for_each(|word| bytes.extend_from_slice(&word.to_le_bytes()[..width.into()])),
            }
        }
        bytes.extend([0; 8]);
        Block { first: columns.each_ref().map(|column| column[0]), widths, bytes: bytes.into() }
    }

    /// Word `nth` of a row, whose column starts so many bytes a row into the block.
    #[inline(always)]
    fn word(&self, pos: usize, nth: usize, preceding: usize) -> u64 {
        let width = usize::from(self.widths[nth]);
        if width == 0 {
            return self.first[nth];
        }
        let at = BLOCK * preceding + pos % BLOCK * width;
        let stored = self.bytes[at..].first_chunk().map_or(0, |bytes| u64::from_le_bytes(*bytes));
        let kept = u64::MAX.unbounded_shl(8 * width as u32);
        self.first[nth] & kept | stored & !kept
    }

    #[inline(never)]
    fn row(&self, pos: usize) -> Row {
        let (mut words, mut preceding) = ([0; WORDS], 0);
        for (nth, word) in words.iter_mut().enumerate() {
            *word = self.word(pos, nth, preceding);
            preceding += usize::from(self.widths[nth]);
        }
        Row::from_words(words, pos as u64)
    }
}

impl Rows {
    #[inline]
    pub fn len(&self) -> Pos {
        (self.blocks.len() * BLOCK + self.tail.len()) as Pos
    }

    #[inline]
    pub fn get(&self, pos: Pos) -> Row {
        let pos = pos as usize;
        match self.blocks.get(pos / BLOCK) {
            Some(block) => block.row(pos),
            None => self.tail[pos - self.blocks.len() * BLOCK],
        }
    }

    /// One word of a row, which takes one trip to memory where the whole row takes several.
    #[inline(always)]
    pub fn word(&self, pos: Pos, nth: usize) -> u64 {
        match self.blocks.get(pos as usize / BLOCK) {
            Some(block) => {
                block.word(pos as usize, nth, block.widths[..nth].iter().map(|&width| usize::from(width)).sum())
            }
            None => self.get(pos).to_words(pos.into())[nth],
        }
    }

    /// A row that is not packed.
    #[inline]
    pub fn loose(&self, pos: Pos) -> Option<&Row> {
        self.tail.get((pos as usize).wrapping_sub(self.blocks.len() * BLOCK))
    }

    #[inline]
    pub fn push(&mut self, row: Row) {
        self.tail.push(row);
    }

    /// Takes off the rows from `len` on. They are unpacked one at a time, as there may be millions.
    pub fn split_off(&mut self, len: Pos) -> impl Iterator<Item = Row> + use<> {
        let (len, packed) = (len as usize, self.blocks.len() * BLOCK);
        let blocks = self.blocks.split_off(self.blocks.len().min(len / BLOCK));
        let tail = self.tail.split_off(len.saturating_sub(packed));
        let start = self.blocks.len() * BLOCK;
        if let Some(first) = blocks.first() {
            self.tail.extend((start..len).map(|pos| first.row(pos)));
        }
        (len..packed).map(move |pos| blocks[(pos - start) / BLOCK].row(pos)).chain(tail)
    }

    pub fn pack(&mut self) {
        let ready = self.tail.len().saturating_sub(LOOSE) / BLOCK * BLOCK;
        // The loose rows are moved up each time, which is not worth it for a few.
        if ready < LOOSE {
            return;
        }
        let mut columns = [[0; BLOCK]; WORDS];
        for rows in self.tail[..ready].chunks(BLOCK) {
            self.blocks.push(Block::pack(rows, self.blocks.len() * BLOCK, &mut columns));
        }
        self.tail.drain(..ready);
    }
}

#[cfg(test)]
mod tests {
    use nonmax::NonMaxU64;

    use super::*;
    use crate::record::{Act, Head, Op, Outcome, Outline, Place, Shape};

    #[test]
    fn packed_rows_come_back_the_same() {
        let mut rng = fastrand::Rng::with_seed(1);
        let (mut rows, mut plain) = (Rows::default(), Vec::new());
        for pos in 0..20_000 {
            let shift = pos / BLOCK % 62;
            let mut count = || rng.u64(..=Head::MAX_COUNT) >> shift;
            let (seq, version, base, superstep, offset) = (count(), count(), count(), count(), count());
            let acts =
                [Act::Write(Op::ALL[rng.usize(..6)]), Act::Read, Act::Message, Act::State, Act::Event, Act::Nothing];
            plain.push(Row {
                place: Place { offset, len: rng.u32(..), check: rng.u16(..) },
                seq,
                version,
                base: NonMaxU64::new(base).filter(|_| rng.bool()),
                superstep: NonMaxU64::new(superstep).filter(|_| rng.bool()),
                writer: rng.u32(..),
                field: rng.u32(..3),
                value: Outline { shape: Shape::ALL[rng.usize(..8)], count: rng.u32(..), lead: 0 },
                act: acts[rng.usize(..6)],
                outcome: [Outcome::Accepted, Outcome::Refused, Outcome::Pending][rng.usize(..3)],
                flags: rng.u8(..32),
            });
            rows.push(plain[pos]);
        }
        rows.pack();
        assert!(rows.tail.len() < LOOSE + BLOCK);
        assert!((0..rows.len()).all(|pos| rows.get(pos) == plain[pos as usize]));
        assert!(
            (0..rows.len())
                .all(|pos| rows.word(pos, super::super::row::WRITER_WORD) == u64::from(plain[pos as usize].writer))
        );
        for len in [19_990, 10_000, 10_000, 9_990, 2 * BLOCK, 0] {
            assert!(rows.split_off(len as Pos).eq(plain.split_off(len)));
            assert!((0..rows.len()).map(|pos| rows.get(pos)).eq(plain.iter().copied()));
            rows.pack();
        }
    }
}
