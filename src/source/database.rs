//! Reads the wanted runs of a database, again whenever it changes.

use std::fs::Metadata;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use anyhow::{Result, bail};
use foldhash::HashSet;

use super::feed::Outlet;
use super::import::Database;
use super::jsonl::dialect::Dialect;
use super::text::send_import;
use super::{Options, sqlite};
use crate::record::Update;

/// Which runs to read, of a source that can read them one at a time.
#[derive(Clone, Debug, PartialEq)]
pub enum Wanted {
    ListOnly,
    Latest,
    One(String),
    All,
}

pub struct DatabaseReader {
    database: Box<dyn Database>,
    path: PathBuf,
    identity: Option<u64>,
    forced: Option<String>,
    /// The runs listed so far, and the last of them that was the default when it first appeared.
    known: HashSet<String>,
    latest: Option<String>,
    /// What was last sent, and when the next import may start.
    sent: Option<(Wanted, Instant)>,
}

/// Tells one file from another without opening it.
fn identity(metadata: &Metadata) -> Option<u64> {
    #[cfg(unix)]
    return Some(std::os::unix::fs::MetadataExt::ino(metadata));
    #[cfg(not(unix))]
    return Some(metadata.created().ok()?.duration_since(std::time::UNIX_EPOCH).ok()?.as_nanos() as u64);
}

impl DatabaseReader {
    pub fn open(path: &Path, options: &Options) -> Result<DatabaseReader> {
        let (identity, database) = (identity(&path.metadata()?), sqlite::open(path, options)?);
        Ok(DatabaseReader {
            database,
            path: path.into(),
            identity,
            forced: options.format.clone(),
            known: HashSet::default(),
            latest: None,
            sent: None,
        })
    }

    pub fn is_replaced(&self) -> bool {
        self.path.metadata().is_ok_and(|metadata| identity(&metadata) != self.identity)
    }

    pub fn read(&mut self, wanted: &Wanted, outlet: &mut Outlet) -> Result<()> {
        let size = self.path.metadata().map(|metadata| metadata.len()).ok();
        outlet.status(|status| (status.is_missing, status.total) = (size.is_none(), size.unwrap_or(status.total)));
        if let Some((_, next)) = self.sent.as_ref().filter(|sent| sent.0 == *wanted) {
            if size.is_none() || !self.database.changed()? {
                return Ok(());
            }
            std::thread::sleep(next.saturating_duration_since(Instant::now()));
        }
        let started = Instant::now();
        let runs = self.database.runs()?;
        let name = self.database.name();
        if let Some(forced) = self.forced.as_ref().filter(|forced| *forced != name && !runs.is_empty()) {
            bail!("it is a {name} database, not {forced}; leave out --format-in");
        }
        // Threads that run side by side take turns at being the default, which a watcher should not have to do.
        let is_listed = runs.iter().any(|run| Some(&run.id) == self.latest.as_ref());
        if let Some(default) = runs.last().filter(|run| !is_listed || !self.known.contains(&run.id)) {
            self.latest = Some(default.id.clone());
        }
        self.known.extend(runs.iter().map(|run| run.id.clone()));
        let chosen: Vec<&str> = match wanted {
            Wanted::ListOnly => Vec::new(),
            Wanted::Latest => {
                runs.iter().map(|run| run.id.as_str()).filter(|id| Some(*id) == self.latest.as_deref()).collect()
            }
            Wanted::One(id) => runs.iter().map(|run| run.id.as_str()).filter(|listed| listed == id).collect(),
            Wanted::All => runs.iter().map(|run| run.id.as_str()).collect(),
        };
        outlet.status(|status| (status.format, status.is_imported) = (name, true));
        send_import(&Arc::new(Dialect::native()), outlet, |sink| {
            chosen.iter().try_for_each(|id| self.database.import(id, sink))
        })?;
        outlet.send(Update::Listing(runs))?;
        // A busy database gets at most half of the time.
        self.sent = Some((wanted.clone(), Instant::now() + started.elapsed()));
        outlet.caught_up(None)
    }
}
