//! The log's file under its lock: whole lines go in, or nothing does.

use std::fs::{self, File, Metadata};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::Path;
use std::time::SystemTime;

use anyhow::{Context, Result, ensure};
use same_file::Handle;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, PartialEq)]
pub enum Access {
    Look,
    Append,
}

/// Differs after any change to a file, and between a file and its copy.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Stamp {
    pub len: u64,
    modified: SystemTime,
    /// The inode and its time of change, which no program can set back.
    inode: Option<(u64, i64, i64)>,
}

impl Stamp {
    fn of(file: &Metadata) -> io::Result<Stamp> {
        #[cfg(unix)]
        let inode = {
            use std::os::unix::fs::MetadataExt;
            Some((file.ino(), file.ctime(), file.ctime_nsec()))
        };
        #[cfg(not(unix))]
        let inode = None;
        Ok(Stamp { len: file.len(), modified: file.modified()?, inode })
    }
}

/// Closing the file, or the death of the process, lets go of the lock.
pub struct Locked<'a> {
    path: &'a Path,
    handle: Handle,
    /// Windows' locks keep readers out too, so there the lock is on a hidden file beside the log.
    _stand_in: Option<File>,
}

fn open_stand_in(log: &Path) -> io::Result<File> {
    let log = log.canonicalize()?;
    let name = format!(".{}.lock", log.file_name().unwrap_or_default().display());
    File::options().write(true).create(true).truncate(false).open(log.with_file_name(name))
}

impl<'a> Locked<'a> {
    /// Waits for the lock. There is nothing to look at in a log that does not exist yet.
    pub fn open(path: &'a Path, access: Access) -> Result<Option<Locked<'a>>> {
        let appends = access == Access::Append;
        loop {
            // Before opening, which would wait for ever on a pipe.
            let is_file = fs::metadata(path).map_or(true, |found| found.is_file());
            ensure!(is_file, "it is not a regular file; name a log, or a new file");
            let file = match File::options().read(true).append(appends).create(appends).open(path) {
                Err(error) if error.kind() == ErrorKind::NotFound && !appends => return Ok(None),
                opened => opened.context("cannot open it")?,
            };
            let stand_in =
                cfg!(windows).then(|| open_stand_in(path)).transpose().context("cannot make its lock file")?;
            let locked = stand_in.as_ref().unwrap_or(&file);
            if appends { locked.lock() } else { locked.lock_shared() }.context("cannot lock it")?;
            // While we waited, the log may have been deleted or replaced.
            let handle = Handle::from_file(file)?;
            if Handle::from_path(path).is_ok_and(|at_path| at_path == handle) {
                return Ok(Some(Locked { path, handle, _stand_in: stand_in }));
            }
        }
    }

    pub fn stamp(&self) -> io::Result<Stamp> {
        Stamp::of(&self.handle.as_file().metadata()?)
    }

    pub fn bytes_at(&self, offset: u64, most: u64) -> io::Result<Vec<u8>> {
        let (mut file, mut bytes) = (self.handle.as_file(), Vec::new());
        file.seek(SeekFrom::Start(offset))?;
        file.take(most).read_to_end(&mut bytes)?;
        Ok(bytes)
    }

    /// Appends a line, on a fresh one if the last was left unfinished.
    pub fn append(&self, line: &[u8], syncs: bool) -> Result<()> {
        let mut file = self.handle.as_file();
        let start = file.metadata()?.len();
        let fresh: &[u8] = match self.bytes_at(start.saturating_sub(8), 8)?.as_slice() {
            [] | [.., b'\n'] => b"",
            // Left open, it would make the lines after it look like a printed list of records.
            torn if torn.trim_ascii_end().ends_with(b"[") => b"...\n",
            _ => b"\n",
        };
        let bytes = [fresh, line].concat();
        let written = file.write_all(&bytes).and_then(|()| if syncs { self.sync(start == 0) } else { Ok(()) });
        // Only our own bytes are taken back: a recorder appends without the lock.
        if written.is_err() && bytes.starts_with(&self.bytes_at(start, bytes.len() as u64 + 1)?) {
            // Windows cannot truncate through a handle that appends.
            let writable = if cfg!(windows) { File::options().write(true).open(self.path) } else { file.try_clone() };
            writable
                .and_then(|file| file.set_len(start))
                .context("cannot append to it, nor take back the part that was written")?;
        }
        written.context("cannot append to it")
    }

    fn sync(&self, is_new: bool) -> io::Result<()> {
        self.handle.as_file().sync_data()?;
        if is_new
            && cfg!(unix)
            && let Some(folder) = self.path.canonicalize()?.parent()
        {
            File::open(folder)?.sync_all()?;
        }
        Ok(())
    }
}
