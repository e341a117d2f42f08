//! Results go to standard output, and all else to standard error.

use std::io::{self, BufWriter, StdoutLock, Write};
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use anyhow::Result;

use crate::text::{inert, pad, width};

pub type Out = BufWriter<StdoutLock<'static>>;

/// How many columns a value may take in text output. JSON has it whole.
pub const VALUE_COLUMNS: usize = 200;

pub fn tell(message: impl AsRef<str>) {
    // There is nowhere left to report a closed standard error.
    let _ = writeln!(io::stderr(), "boardwatch: {}", inert(message.as_ref()));
}

/// Rewrites the terminal's current line.
pub fn status_line(text: &str) {
    let _ = write!(io::stderr(), "\r{text:16}\r");
}

/// Prints rows with their columns aligned. One very wide cell does not widen the rest.
pub fn table(out: &mut impl Write, rows: &[Vec<String>]) -> io::Result<()> {
    const WIDEST: usize = 48;
    let mut widths = Vec::new();
    for row in rows {
        widths.resize(widths.len().max(row.len()), 0);
        widths.iter_mut().zip(row).for_each(|(column, cell)| *column = width(cell).min(WIDEST).max(*column));
    }
    for row in rows {
        let cells: Vec<String> = row.iter().zip(&widths).map(|(cell, &columns)| pad(cell, columns)).collect();
        writeln!(out, "{}", cells.join("  ").trim_end())?;
    }
    Ok(())
}

/// Formats `range` in pieces on every core, and prints the pieces in order.
pub fn in_parallel(
    out: &mut Out,
    range: Range<usize>,
    format: impl Fn(Range<usize>, &mut Vec<u8>) -> Result<()> + Sync,
) -> Result<()> {
    const PIECE: usize = 4096;
    let pieces = range.len().div_ceil(PIECE);
    // Pieces are much alike, so the last one's length saves growing the next.
    let length = AtomicUsize::new(0);
    let piece = |nth: usize| {
        let (start, mut text) = (range.start + nth * PIECE, Vec::with_capacity(length.load(Relaxed) / 8 * 9));
        format(start..range.end.min(start + PIECE), &mut text)?;
        length.store(text.len(), Relaxed);
        anyhow::Ok(text)
    };
    if pieces <= 1 {
        return (0..pieces).try_for_each(|nth| Ok(out.write_all(&piece(nth)?)?));
    }
    let threads = std::thread::available_parallelism().map_or(1, usize::from).min(pieces);
    std::thread::scope(|scope| {
        let start = |first: usize| {
            let (send, receive) = std::sync::mpsc::sync_channel(4);
            let piece = &piece;
            scope.spawn(move || (first..pieces).step_by(threads).try_for_each(|nth| send.send(piece(nth))));
            receive
        };
        let workers: Vec<_> = (0..threads).map(start).collect();
        (0..pieces).try_for_each(|nth| Ok(out.write_all(&workers[nth % threads].recv()??)?))
    })
}
