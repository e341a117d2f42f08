//! Reads a stretch of a file on several threads, and delivers its batches in order.

use std::collections::BTreeMap;
use std::fs::File;
use std::ops::Range;

use anyhow::{Result, bail};
use parking_lot::{Condvar, Mutex, MutexGuard};

use super::decode::{Decoded, Decoder, Lines};
use super::dialect::Dialect;
use crate::record::Batch;
use crate::source::bytes::read_at;

pub const MAX_LINE: usize = 128 << 20;
/// Small enough to stay in a core's cache from reading to indexing.
const CHUNK: u64 = 128 << 10;
/// Indexing is done by one thread at a time, so more than these would only wait.
const MAX_THREADS: usize = 4;

/// How far a file has been read.
#[derive(Clone, Copy, Debug, Default)]
pub struct Cursor {
    pub offset: u64,
    pub lines: u64,
    pub records: u64,
    pub mid_line: bool,
    pub unfinished: bool,
}

pub struct Stretch<'a> {
    pub file: &'a File,
    pub dialect: &'a Dialect,
    /// The file's offset in the store.
    pub origin: u64,
    pub end: u64,
    pub is_final: bool,
}

pub type Deliver<'a> = dyn FnMut(&Batch, &Cursor) -> Result<()> + 'a;

#[derive(Default)]
struct Queue {
    claimed: u64,
    delivered: u64,
    ready: BTreeMap<u64, (Batch, Result<Option<Chunk>>)>,
    spare: Vec<Batch>,
    stopped: bool,
}

/// What one thread keeps from chunk to chunk.
#[derive(Default)]
struct Worker {
    decoder: Decoder,
    text: Vec<u8>,
}

struct Chunk {
    /// The file offset that its reading ended at.
    end: u64,
    ends_line: bool,
    decoded: Decoded,
    /// The file is shorter than it was.
    is_cut: bool,
}

impl Stretch<'_> {
    pub fn read(&self, cursor: &mut Cursor, deliver: &mut Deliver) -> Result<()> {
        let first = *cursor;
        let count = self.end.saturating_sub(first.offset).div_ceil(CHUNK);
        let threads = if count > 2 {
            std::thread::available_parallelism().map_or(1, |cores| cores.get().min(MAX_THREADS))
        } else {
            1
        };
        let (queue, progress) = (Mutex::new(Queue::default()), Condvar::new());
        let decode_or_wait = |queue: &mut MutexGuard<Queue>, worker: &mut Worker| {
            if queue.claimed >= count.min(queue.delivered + 8 * threads as u64) {
                return progress.wait(queue);
            }
            let (number, mut batch) = (queue.claimed, queue.spare.pop().unwrap_or_default());
            queue.claimed += 1;
            let start = first.offset + number * CHUNK;
            let chunk = MutexGuard::unlocked(queue, || {
                self.chunk(start..self.end.min(start + CHUNK), &first, worker, &mut batch)
            });
            queue.ready.insert(number, (batch, chunk));
            progress.notify_all();
        };
        let help = || {
            let (mut queue, mut worker) = (queue.lock(), Worker::default());
            while queue.claimed < count && !queue.stopped {
                decode_or_wait(&mut queue, &mut worker);
            }
        };
        std::thread::scope(|scope| {
            (1..threads).for_each(|_| drop(scope.spawn(help)));
            // Only this thread delivers, so that the index stays in one core's cache. It decodes in its spare time.
            let (mut queue, mut worker, mut goes_on) = (queue.lock(), Worker::default(), Ok(true));
            while let next = queue.delivered
                && next < count
                && matches!(goes_on, Ok(true))
            {
                let Some((mut batch, chunk)) = queue.ready.remove(&next) else {
                    decode_or_wait(&mut queue, &mut worker);
                    continue;
                };
                goes_on = MutexGuard::unlocked(&mut queue, || {
                    chunk?.map_or(Ok(true), |chunk| chunk.deliver(&mut batch, cursor, deliver))
                });
                queue.spare.push(batch);
                queue.delivered += 1;
                progress.notify_all();
            }
            queue.stopped = true;
            progress.notify_all();
            goes_on.map(drop)
        })
    }

    /// Decodes the lines that start in `owned`, if any do.
    fn chunk(
        &self,
        owned: Range<u64>,
        first: &Cursor,
        Worker { decoder, text }: &mut Worker,
        batch: &mut Batch,
    ) -> Result<Option<Chunk>> {
        let is_first = owned.start == first.offset;
        let start = owned.start - u64::from(!is_first);
        let (available, owned_length) = ((self.end - start) as usize, (owned.end - start) as usize);

        text.resize(available.min(owned_length + 2048), 0);
        let mut filled = read_at(self.file, text, start)?;
        let newline = || memchr::memchr(b'\n', &text[..filled.min(owned_length - 1)]).map(|newline| newline + 1);
        let Some(from) = is_first.then_some(0).or_else(newline).or((filled < text.len()).then_some(filled)) else {
            return Ok(None);
        };
        let mut searched = filled.min(owned_length - 1);
        let length = loop {
            if let Some(newline) = memchr::memchr(b'\n', &text[searched..filled]) {
                break searched + newline + 1;
            }
            if filled < text.len() || filled == available {
                break filled;
            }
            if filled > MAX_LINE + owned_length {
                bail!(
                    "a line near byte {} is longer than the limit of {} MiB; take it out, or log less in one write",
                    owned.end,
                    MAX_LINE >> 20
                );
            }
            searched = filled;
            text.resize(available.min(filled + filled / 2).min(MAX_LINE + owned_length + 1), 0);
            filled += read_at(self.file, &mut text[searched..], start + searched as u64)?;
        };
        let is_cut = filled < text.len();
        text.truncate(length);

        let (offset, mid_line) = (self.origin + start, is_first && first.mid_line);
        let lines = Lines { text, from, offset, mid_line, is_final: self.is_final };
        let decoded = decoder.decode(&lines, self.dialect, batch);
        let ends_line = text[..decoded.end].last().map_or(!mid_line, |&last| last == b'\n');

        Ok(Some(Chunk { end: start + decoded.end as u64, ends_line, decoded, is_cut }))
    }
}

impl Chunk {
    /// Returns whether reading can go on.
    fn deliver(&self, batch: &mut Batch, cursor: &mut Cursor, deliver: &mut Deliver) -> Result<bool> {
        if self.is_cut {
            return Ok(false);
        }
        batch.first_line = cursor.lines;
        *cursor = Cursor {
            offset: self.end,
            lines: cursor.lines + self.decoded.newlines,
            records: cursor.records + self.decoded.records,
            mid_line: !self.ends_line,
            unfinished: self.decoded.unfinished,
        };
        deliver(batch, cursor).map(|()| true)
    }
}
