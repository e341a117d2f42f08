//! Reads SQLite files without disturbing them, and picks the importer that knows their tables.

use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use anyhow::{Context, Result, bail};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, OpenFlags};

use super::Options;
use super::import::{Database, Sink};
use crate::record::ListedRun;
use crate::text::listed;

/// Checks the columns, and refuses a version that it does not know.
type Opener = fn(Sqlite, &Options) -> Result<Box<dyn Database>>;

/// Each format's name, the tables that mark it, and its importer.
const FORMATS: &[(&str, &[&str], Opener)] = &[
    ("langgraph", &["checkpoints", "writes"], super::langgraph::database::open),
    ("adk", &["sessions", "events", "app_states", "user_states"], super::adk::open),
];

/// A commit can show later than its file's time, and two commits can share one time.
const SETTLING: Duration = Duration::from_secs(1);

/// How long a writer is given to finish, and how many times over, before a change is reported.
const PAUSE: Duration = Duration::from_millis(20);
const PAUSES: usize = 4;

pub fn open(path: &Path, options: &Options) -> Result<Box<dyn Database>> {
    let mut file = Sqlite::new(path)?;
    Ok(match pick(&mut file, options)? {
        Some(database) => database,
        None => Box::new(Awaited { file, options: options.clone(), found: None }),
    })
}

/// The importer for a file, or `None` while it has no tables.
fn pick(file: &mut Sqlite, options: &Options) -> Result<Option<Box<dyn Database>>> {
    let tables = tables_of(file)?;
    if tables.is_empty() {
        return Ok(None);
    }
    let wanted = options.format.as_deref().filter(|&format| format != "sqlite");
    let mut formats = FORMATS.iter().filter(|(name, ..)| wanted.is_none_or(|wanted| wanted == *name));
    let has = |mark: &&str| tables.iter().any(|table| table == mark);
    let (path, seen) = (file.path.display(), listed(&tables));
    let Some((name, _, open)) = formats.find(|(_, marks, _)| marks.iter().all(has)) else {
        let known: Vec<_> = FORMATS.iter().map(|(name, ..)| *name).collect();
        let known = wanted.map_or_else(|| known.join(" or "), str::to_owned);
        bail!("{path} is a SQLite database, but not one from {known}: its tables are {seen}");
    };
    let refusal = || format!("{path} has the tables {seen}, but is no {name} database of a known version");
    open(Sqlite::new(&file.path)?, options).map(Some).with_context(refusal)
}

/// A program makes its tables one at a time, so it gets a moment to finish a format that it has begun.
fn tables_of(file: &mut Sqlite) -> Result<Vec<String>> {
    let query = "SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT GLOB 'sqlite_*' ORDER BY name";
    let started = Instant::now();
    loop {
        let tables = file.read(|connection| names(connection, query, []))?;
        let made = |marks: &[&str]| tables.iter().filter(|table| marks.contains(&table.as_str())).count();
        let is_begun = FORMATS.iter().any(|(_, marks, _)| (1..marks.len()).contains(&made(marks)))
            && FORMATS.iter().all(|(_, marks, _)| made(marks) < marks.len());
        if !is_begun || Stamp::of(&file.path).is_settled() || started.elapsed() > SETTLING {
            return Ok(tables);
        }
        std::thread::sleep(PAUSE);
    }
}

/// The names of a table's columns; none if there is no such table.
pub fn columns(connection: &Connection, table: &str) -> Result<Vec<String>> {
    names(connection, "SELECT name FROM pragma_table_info(?)", [table])
}

/// Fails, naming them, if a table lacks any of the `wanted` columns.
pub fn require_columns(connection: &Connection, table: &str, wanted: &[&str]) -> Result<()> {
    let present = columns(connection, table)?;
    let missing: Vec<_> = wanted.iter().map(|&name| name.to_owned()).filter(|name| !present.contains(name)).collect();
    if !missing.is_empty() {
        bail!("the table {table} lacks {}", listed(&missing));
    }
    Ok(())
}

fn names(connection: &Connection, query: &str, parameters: impl rusqlite::Params) -> Result<Vec<String>> {
    Ok(connection.prepare(query)?.query_map(parameters, |row| row.get(0))?.collect::<Result<_, _>>()?)
}

/// A database file that is only ever read.
///
/// A reader that takes locks creates `-wal` and `-shm` files, and keeps the writer from removing them. So locks are
/// taken only while a writer is about, and only for the length of one read.
pub struct Sqlite {
    path: PathBuf,
    /// A connection without locks, good for as long as the files keep this stamp.
    unlocked: Option<(Stamp, Connection)>,
    /// The files when `changed` last looked, and whether they had settled by then.
    seen: (Stamp, bool),
}

impl Sqlite {
    fn new(path: &Path) -> Result<Sqlite> {
        // SQLite keeps its other files beside a link's target.
        let path = fs::canonicalize(path).with_context(|| format!("cannot open {}", path.display()))?;
        let stamp = Stamp::of(&path);
        Ok(Sqlite { path, unlocked: None, seen: (stamp, stamp.is_settled()) })
    }

    /// Whether the database may have changed since this was last asked. It looks only at sizes and times.
    pub fn changed(&mut self) -> bool {
        let mut stamp = Stamp::of(&self.path);
        // A program often closes right after its last write, and can tidy its log away only if nobody is reading.
        let mut earlier = self.seen.0;
        for _ in 0..PAUSES {
            if stamp == earlier || !stamp.shared {
                break;
            }
            std::thread::sleep(PAUSE);
            earlier = std::mem::replace(&mut stamp, Stamp::of(&self.path));
        }

        let now = (stamp, stamp.is_settled());
        let changed = std::mem::replace(&mut self.seen, now) != now;
        if changed {
            self.unlocked = None;
        }
        changed
    }

    pub fn activity(&self) -> Activity {
        match Stamp::of(&self.path) {
            Stamp { shared: false, journal: false, .. } => Activity::Closed,
            stamp if stamp.is_settled() => Activity::Quiet,
            _ => Activity::Busy,
        }
    }

    /// Runs `work` in one read transaction. It runs a second time if a writer arrives meanwhile.
    pub fn read<T>(&mut self, mut work: impl FnMut(&Connection) -> Result<T>) -> Result<T> {
        let result = self.read_unlocked(&mut work).unwrap_or_else(|| work(&self.connect("")?));
        result.map_err(|error| {
            use rusqlite::ErrorCode::{DatabaseCorrupt, NotADatabase};
            let state = match error.downcast_ref().map(rusqlite::Error::sqlite_error_code) {
                Some(Some(DatabaseCorrupt | NotADatabase)) => "is damaged",
                Some(_) => "cannot be read",
                None => return error,
            };
            anyhow::anyhow!("the SQLite database {} {state}: {error}", self.path.display())
        })
    }

    /// `None` if a writer is about, or turned up during the read.
    fn read_unlocked<T>(&mut self, work: &mut impl FnMut(&Connection) -> Result<T>) -> Option<Result<T>> {
        let stamp = Stamp::of(&self.path);
        let kept = self.unlocked.take().filter(|(then, _)| *then == stamp);
        let connection = match (kept, stamp) {
            (Some((_, connection)), _) => connection,
            (_, Stamp { wal: None, journal: false, .. }) => self.connect("&immutable=1").ok()?,
            // A copy that came with its log.
            (_, Stamp { wal: Some(_), shared: false, .. }) => self.connect(PRIVATE_INDEX).ok()?,
            _ => return None,
        };
        let result = work(&connection);
        (Stamp::of(&self.path) == stamp).then(|| {
            self.unlocked = Some((stamp, connection));
            result
        })
    }

    /// Connects and begins a transaction, which lasts as long as the connection.
    fn connect(&self, parameters: &str) -> Result<Connection> {
        let path: String = self.path.as_os_str().as_encoded_bytes().iter().map(|byte| format!("%{byte:02x}")).collect();
        let flags = OpenFlags::SQLITE_OPEN_READ_ONLY | OpenFlags::SQLITE_OPEN_URI | OpenFlags::SQLITE_OPEN_NO_MUTEX;
        let connection = Connection::open_with_flags(format!("file:{path}?mode=ro{parameters}"), flags)?;
        connection.set_db_config(DbConfig::SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, true)?;
        if parameters == PRIVATE_INDEX {
            connection.pragma_update(None, "locking_mode", "exclusive")?;
        }
        connection.execute_batch("BEGIN")?;
        Ok(connection)
    }
}

/// What the writer of a database in WAL mode is doing.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Activity {
    Closed,
    /// It may be connected, but has not written lately. Becoming quiet counts as a change.
    Quiet,
    Busy,
}

/// With no real locks, an exclusive connection indexes the log in memory and not in a `-shm` file.
const PRIVATE_INDEX: &str = if cfg!(windows) { "&vfs=win32-none" } else { "&vfs=unix-none" };

/// What can be told of a database without opening it.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Stamp {
    main: Option<(u64, SystemTime)>,
    wal: Option<(u64, SystemTime)>,
    shared: bool,
    journal: bool,
}

impl Stamp {
    fn of(path: &Path) -> Stamp {
        let look = |suffix: &str| {
            let mut name = path.as_os_str().to_owned();
            name.push(suffix);
            fs::metadata(name).and_then(|file| Ok((file.len(), file.modified()?))).ok()
        };
        Stamp { main: look(""), wal: look("-wal"), shared: look("-shm").is_some(), journal: look("-journal").is_some() }
    }

    fn is_settled(&self) -> bool {
        [self.main, self.wal].iter().flatten().all(|(_, time)| !time.elapsed().is_ok_and(|age| age < SETTLING))
    }
}

/// A database whose program has not made its tables yet.
struct Awaited {
    file: Sqlite,
    options: Options,
    found: Option<Box<dyn Database>>,
}

impl Database for Awaited {
    fn name(&self) -> &'static str {
        self.found.as_ref().map_or("sqlite", |found| found.name())
    }

    fn changed(&mut self) -> Result<bool> {
        if let Some(found) = &mut self.found {
            return found.changed();
        }
        if self.file.changed() {
            match pick(&mut self.file, &self.options) {
                // Tables are made one at a time.
                Err(_) if !self.file.seen.1 => {}
                picked => self.found = picked?,
            }
        }
        Ok(self.found.is_some())
    }

    fn runs(&mut self) -> Result<Vec<ListedRun>> {
        self.found.as_mut().map_or(Ok(Vec::new()), |found| found.runs())
    }

    fn import(&mut self, run: &str, sink: &mut Sink) -> Result<()> {
        self.found.as_mut().map_or(Ok(()), |found| found.import(run, sink))
    }
}
