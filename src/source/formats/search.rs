//! Chooses the stretches of a source that decide its format: its start, more of that, and then its end.

use std::fs::File;
use std::ops::Range;

use anyhow::{Result, bail};

use super::doubt::is_binary;
use super::{Plan, detect};
use crate::source::Options;
use crate::source::bytes::read_range;
use crate::source::jsonl::chunks::MAX_LINE;

/// The first sample. More is taken while nothing is recognised.
pub const SAMPLE: u64 = 32 << 10;
/// The most that is taken, except to get to the end of one value.
const LONGEST_SAMPLE: u64 = 2 << 20;

pub fn plan_for(file: &File, text: Range<u64>, options: &Options) -> Result<Plan> {
    let mut size = SAMPLE;
    loop {
        let sample = read_range(file, text.start..text.end.min(text.start + size))?;
        let plan = detect(&sample, options)?;
        let Some(doubt) = plan.doubt.as_ref().filter(|_| text.start + size < text.end) else { return Ok(plan) };
        if size < LONGEST_SAMPLE || plan.is_cut && size < MAX_LINE as u64 {
            size *= 8;
            continue;
        }
        return match plan_at_end(file, &text, options) {
            Some(late) => Ok(late),
            None if is_binary(&sample) => bail!("{doubt}"),
            None if plan.is_cut => bail!("it opens with a value longer than the limit of {} MiB", MAX_LINE >> 20),
            None => Ok(plan),
        };
    }
}

/// Records may come only after much other output. Lines alone can be judged from the middle of a file.
fn plan_at_end(file: &File, text: &Range<u64>, options: &Options) -> Option<Plan> {
    let end = read_range(file, text.end - LONGEST_SAMPLE..text.end).ok()?;
    let lines = &end[memchr::memchr(b'\n', &end)?..];
    detect(lines, options).ok().filter(|plan| plan.doubt.is_none() && plan.import.is_none())
}
