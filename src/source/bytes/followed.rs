//! Follows a path, and tells growth from rotation, truncation, rewriting, replacement and deletion.

use std::fs::{self, File};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use same_file::Handle;
use xxhash_rust::xxh3::{xxh3_64, xxh3_64_with_seed};

use super::{RECENT, read_range};

/// A file is known by the hash of this much of its start and of its end. The rest is guarded by each record's checksum.
const HEAD: u64 = 256 << 10;
const TAIL: u64 = 4 << 10;

pub struct Followed {
    path: PathBuf,
    target: Option<PathBuf>,
    identity: Handle,
    pub file: Arc<File>,
    pub len: u64,
    modified: Option<SystemTime>,
    digest: Option<u64>,
    /// The time changed and the length did not. An append shows that for an instant too, so it must last.
    touched: Option<SystemTime>,
    /// Its first bytes, by which a copy that lacks the last ones is known.
    start: Vec<u8>,
    /// The path has been seen to name another file, and the last lines of this one were given a turn to be read.
    is_leaving: bool,
}

pub enum Change {
    /// The bytes seen so far still stand. There may be more.
    None,
    Deleted,
    /// They stand in another file now, which has taken the path.
    Copied,
    /// They are in this file, which is now the followed one, and the path has a new file to go on with.
    Rotated {
        name: String,
        /// False for a copy that was made before the last bytes came.
        is_whole: bool,
    },
    /// The path has other bytes, as this says. The old ones may still be open to us.
    Replaced {
        how: &'static str,
        still_open: bool,
    },
}

fn digest(file: &File, len: u64) -> Option<u64> {
    let head = read_range(file, 0..len.min(HEAD)).ok()?;
    let tail = read_range(file, len.saturating_sub(TAIL)..len).ok()?;
    (tail.len() as u64 == len.min(TAIL)).then(|| xxh3_64_with_seed(&tail, xxh3_64(&head)))
}

/// Whether two files agree in all of their first `len` bytes.
fn agree(a: &File, b: &File, len: u64) -> bool {
    (0..len).step_by(HEAD as usize).all(|start| {
        let [a, b] = [a, b].map(|file| read_range(file, start..len.min(start + HEAD)).ok());
        a.is_some() && a == b
    })
}

impl Followed {
    pub fn open(path: &Path) -> io::Result<Followed> {
        let file = File::open(path)?;
        let (identity, metadata) = (Handle::from_file(file.try_clone()?)?, file.metadata()?);
        Ok(Followed {
            path: path.into(),
            target: path.canonicalize().ok(),
            identity,
            digest: digest(&file, metadata.len()),
            start: read_range(&file, 0..TAIL)?,
            is_leaving: false,
            file: Arc::new(file),
            len: metadata.len(),
            modified: metadata.modified().ok(),
            touched: None,
        })
    }

    pub fn is_quiet(&self) -> bool {
        self.modified.is_none_or(|time| time.elapsed().is_ok_and(|age| age > RECENT))
    }

    fn is_start_of(&self, file: &File) -> bool {
        digest(file, self.len) == self.digest
    }

    /// `altered` says that a record has failed its checksum.
    pub fn check(&mut self, altered: bool) -> io::Result<Change> {
        let metadata = self.file.metadata()?;
        let (len, modified) = (metadata.len(), metadata.modified().ok());
        let has_grown = len > self.len;
        if altered || len != self.len || modified != self.modified || !self.is_quiet() {
            // Taken first, so that a rewrite between the two reads shows now or next time.
            let (new_digest, start) = (digest(&self.file, len), read_range(&self.file, 0..TAIL)?);
            let is_touched = len == self.len && len > HEAD && modified != self.modified;
            let stays_touched =
                is_touched && self.touched.is_some_and(|since| since.elapsed().is_ok_and(|age| age.as_millis() > 200));
            if altered || stays_touched || !self.is_start_of(&self.file) {
                let how = if len < self.len { "truncated" } else { "rewritten" };
                return Ok(self.find_rotated().unwrap_or(Change::Replaced { how, still_open: false }));
            }
            if is_touched {
                self.touched.get_or_insert_with(SystemTime::now);
            } else {
                (self.len, self.modified, self.digest, self.touched) = (len, modified, new_digest, None);
                self.start = start;
            }
        }
        let at_path = match fs::metadata(&self.path)
            .and_then(|found| found.is_file().then(|| Handle::from_path(&self.path)).transpose())
        {
            Ok(Some(at_path)) if at_path == self.identity => return Ok(Change::None),
            Ok(Some(at_path)) => at_path,
            Err(error) if error.kind() != ErrorKind::NotFound => return Err(error),
            _ => return Ok(Change::Deleted),
        };
        if has_grown && !std::mem::replace(&mut self.is_leaving, true) {
            return Ok(Change::None);
        }
        if self.len > 0 && self.is_start_of(at_path.as_file()) && agree(&self.file, at_path.as_file(), self.len) {
            *self = Followed::open(&self.path)?;
            return Ok(Change::Copied);
        }
        if self.path.canonicalize().ok() != self.target {
            return Ok(Change::Replaced { how: "repointed", still_open: true });
        }
        // A writer keeps to the renamed file until it reopens the path, so stay there while the new one is empty.
        let is_begun = at_path.as_file().metadata()?.len() > 0;
        Ok(match self.find_rotated() {
            Some(rotated) if is_begun => rotated,
            Some(_) => Change::None,
            None => Change::Replaced { how: "replaced", still_open: true },
        })
    }

    /// Looks for the bytes seen so far under a name such as `run.jsonl.1` or `run-20270102.jsonl`, and moves there.
    fn find_rotated(&mut self) -> Option<Change> {
        let target = self.target.as_ref().filter(|_| self.len > 0)?;
        let stem = target.file_stem()?.to_string_lossy();
        let is_rotation = |name: &str| {
            let suffix = name.strip_prefix(&*stem).filter(|suffix| suffix.starts_with(['.', '-', '_']));
            suffix.is_some_and(|suffix| suffix.contains(|c: char| c.is_ascii_digit()) || suffix.ends_with("old"))
        };
        let siblings = fs::read_dir(target.parent()?).ok()?.flatten().filter(|entry| entry.path() != *target);
        let named =
            siblings.filter(|entry| is_rotation(&entry.file_name().to_string_lossy()) && entry.path().is_file());
        let likely = named.filter_map(|entry| Followed::open(&entry.path()).ok());
        let copy =
            likely.filter(|copy| self.is_start_of(&copy.file) || self.has_outgrown(copy)).max_by_key(|it| it.len)?;
        let is_whole = copy.len >= self.len;
        let name = copy.path.file_name()?.to_string_lossy().into_owned();
        *self = Followed { path: self.path.clone(), target: self.target.clone(), ..copy };
        Some(Change::Rotated { name, is_whole })
    }

    /// Whether a file is a copy of this one that was made just before its latest lines.
    fn has_outgrown(&self, copy: &Followed) -> bool {
        let is_fresh = copy.modified.zip(self.modified).is_some_and(|(copied, written)| copied + RECENT >= written);
        let was_emptied = read_range(&self.file, 0..TAIL).is_ok_and(|now| !now.starts_with(&copy.start));
        is_fresh && was_emptied && copy.len < self.len && self.start.starts_with(&copy.start)
    }
}
