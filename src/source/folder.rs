//! The logs in a folder.

use std::path::{Path, PathBuf};
use std::time::SystemTime;

use anyhow::{Context, Result};

const ENDINGS: [&str; 11] = ["jsonl", "ndjson", "json", "log", "txt", "out", "gz", "db", "sqlite", "sqlite3", "wal"];

#[derive(Clone, Debug, PartialEq)]
pub struct LogFile {
    pub path: PathBuf,
    pub bytes: u64,
    pub modified: SystemTime,
}

/// The name of a log that lies beside a missing file and is nearly its name.
pub fn near_name(missing: &Path) -> Option<String> {
    let logs = logs_in(&Path::new(".").join(missing.parent()?)).ok()?;
    let mut names = logs.iter().filter_map(|log| log.path.file_name()?.to_str());
    let wanted = missing.file_name()?.to_str()?;
    names.find(|name| name.starts_with(wanted) || strsim::damerau_levenshtein(name, wanted) == 1).map(String::from)
}

/// Newest first. Files are judged by name alone, since opening a live database by other means can harm it.
pub fn logs_in(folder: &Path) -> Result<Vec<LogFile>> {
    let is_log = |path: &PathBuf| {
        path.extension().is_some_and(|ending| ENDINGS.iter().any(|known| ending.eq_ignore_ascii_case(known)))
    };
    let describe = |path: PathBuf| {
        let metadata = path.metadata().ok().filter(|metadata| metadata.is_file())?;
        Some(LogFile { path, bytes: metadata.len(), modified: metadata.modified().ok()? })
    };
    let entries = folder.read_dir().with_context(|| format!("cannot list {}", folder.display()))?;
    let mut logs: Vec<LogFile> =
        entries.flatten().map(|entry| entry.path()).filter(is_log).filter_map(describe).collect();
    logs.sort_by(|a, b| (b.modified, &a.path).cmp(&(a.modified, &b.path)));
    Ok(logs)
}
