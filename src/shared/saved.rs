//! Keeps a long log's summary in a hidden file beside it. That only saves time, so failing to is no error.

use std::ffi::OsString;
use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::file::Stamp;
use super::summary::Summary;

/// A shorter log loads at once, and gets no second file.
const LONG: u64 = 32 << 10;
/// Another release may replay differently.
const RELEASE: &str = env!("CARGO_PKG_VERSION");

/// A summary, which holds for as long as the log has this stamp.
#[derive(Serialize, Deserialize)]
pub struct Stamped {
    pub stamp: Stamp,
    pub summary: Summary,
}

impl Stamped {
    pub fn find(log: &Path) -> Option<Stamped> {
        let (release, saved): (String, Stamped) = serde_json::from_slice(&fs::read(beside(log).ok()?).ok()?).ok()?;
        (release == RELEASE).then_some(saved)
    }

    pub fn save(&self, log: &Path) {
        if self.stamp.len >= LONG {
            let _ = self.replace_beside(log);
        }
    }

    /// By renaming, so that nobody reads half of one.
    fn replace_beside(&self, log: &Path) -> io::Result<()> {
        let path = beside(log)?;
        let mut file = tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path))?;
        // It holds values, so it is as private as the log.
        file.as_file().set_permissions(log.metadata()?.permissions())?;
        file.write_all(&serde_json::to_vec(&(RELEASE, self))?)?;
        file.persist(path)?;
        Ok(())
    }
}

fn beside(log: &Path) -> io::Result<PathBuf> {
    let log = log.canonicalize()?;
    let name: OsString = [".".as_ref(), log.file_name().unwrap_or_default(), ".summary".as_ref()].into_iter().collect();
    Ok(log.with_file_name(name))
}
