//! Logs with one record a line. Every other format is imported as such a log.

pub mod chunks;
mod decode;
pub mod dialect;
pub mod encode;
pub mod keys;
mod locate;
mod meaning;
mod members;
pub mod pattern;
mod scan;
pub mod store;
mod window;

use decode::{Decoder, Lines};
use dialect::Dialect;

/// Whether a dialect finds any record in some whole lines.
pub fn has_records(text: &[u8], dialect: &Dialect) -> bool {
    let lines = Lines { text, from: 0, offset: 0, mid_line: false, is_final: true };
    Decoder::default().decode(&lines, dialect, &mut Default::default()).records > 0
}
