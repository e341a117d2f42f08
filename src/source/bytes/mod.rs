//! Bytes that can be read at any offset: from a followed file, a pipe, or a decoder of either.

pub mod decoded;
pub mod followed;
pub mod pipe;
pub mod watch;

use std::fs::File;
use std::io::{self, ErrorKind};
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Context, Result};

/// A source is quiet once nothing has come for this long. File times are coarse, so a later write may hide in it.
const RECENT: Duration = Duration::from_secs(2);

/// The first `len` bytes of a file.
#[derive(Clone)]
pub struct Bytes {
    pub file: Arc<File>,
    pub len: u64,
    /// Nothing more will come.
    pub is_final: bool,
    /// Nothing has come for a while.
    pub is_quiet: bool,
}

/// Fills `buffer` from an offset, or as much of it as the file has. Not a memory map: a log can be truncated under us.
pub fn read_at(file: &File, buffer: &mut [u8], offset: u64) -> io::Result<usize> {
    let mut filled = 0;
    while filled < buffer.len() {
        #[cfg(unix)]
        let read = std::os::unix::fs::FileExt::read_at(file, &mut buffer[filled..], offset + filled as u64);
        #[cfg(windows)]
        let read = std::os::windows::fs::FileExt::seek_read(file, &mut buffer[filled..], offset + filled as u64);
        match read {
            Ok(0) => break,
            Ok(read) => filled += read,
            Err(error) if error.kind() == ErrorKind::Interrupted => {}
            Err(error) => return Err(error),
        }
    }
    Ok(filled)
}

pub fn read_range(file: &File, range: std::ops::Range<u64>) -> io::Result<Vec<u8>> {
    let mut bytes = vec![0; range.end.saturating_sub(range.start) as usize];
    let filled = read_at(file, &mut bytes, range.start)?;
    bytes.truncate(filled);
    Ok(bytes)
}

/// Where the first of `len` bytes that is not zero is. A writer that does not append leaves such a hole when its file is
/// truncated under it.
pub fn past_hole(file: &File, len: u64) -> io::Result<u64> {
    const LONGEST_HOLE: u64 = 1 << 30;
    let (mut start, mut size) = (0, 1);
    while start < len.min(LONGEST_HOLE) {
        let bytes = read_range(file, start..len.min(start + size))?;
        if bytes != vec![0; bytes.len()] {
            let end = start + bytes.iter().take_while(|&&byte| byte == 0).count() as u64;
            // Binary formats start with zeros too, but do not go on with a line of text.
            let next = read_range(file, end..len.min(end + 8192))?;
            return Ok(if next.contains(&0) { 0 } else { end });
        }
        (start, size) = (start + size, 1 << 20);
    }
    Ok(0)
}

pub const SPOOL_ADVICE: &str =
    "cannot write a temporary copy; free some space, or set TMPDIR to a folder that has some";

/// A private file with no name, which goes when the process does. It appends, whatever was last read.
pub fn spool() -> Result<File> {
    let named = tempfile::Builder::new().prefix("boardwatch").append(true).tempfile().context(SPOOL_ADVICE)?;
    Ok(named.into_file())
}
