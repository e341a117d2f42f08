//! Questions about a run. None of them changes it.

mod blame;
mod board;
mod compare;
mod filter;
mod folded;
mod touches;
mod what_if;

use std::sync::atomic::{AtomicBool, AtomicU32, Ordering};

use anyhow::{Result, bail};
pub use blame::{Blame, Label, Part};
pub use board::{FieldDiff, Peek, diff_parts};
pub use compare::{Parting, compare_boards, first_parting};
pub use filter::{Filter, SeqRange, parse_seq, smart_case};
pub use folded::Folded;
pub use touches::{Touch, Touches};
pub use what_if::WhatIf;

/// Lets a long question say how far it is, and be told to stop.
#[derive(Default)]
pub struct Progress {
    percent: AtomicU32,
    cancelled: AtomicBool,
}

impl Progress {
    #[inline]
    pub fn at(&self, done: usize, total: usize) -> Result<()> {
        if done.is_multiple_of(256) {
            self.percent.store((done * 100 / total.max(1)) as u32, Ordering::Relaxed);
            if self.cancelled.load(Ordering::Relaxed) {
                bail!("cancelled");
            }
        }
        Ok(())
    }

    pub fn percent(&self) -> u32 {
        self.percent.load(Ordering::Relaxed)
    }

    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }
}
