//! Reads the databases of ADK's `SqliteSessionService` and `DatabaseSessionService`.

use std::collections::HashMap;

use anyhow::{Context, Result, bail};
use rusqlite::types::ValueRef;
use rusqlite::{Connection, OptionalExtension};

use super::event::Event;
use super::session::{Key, Session, run_names};
use crate::record::ListedRun;
use crate::source::Options;
use crate::source::documents::{Content, Piece, reason};
use crate::source::import::{Database, Sink};
use crate::source::sqlite::{Sqlite, columns, require_columns};
use crate::text::counted;
use crate::value::{Map, Value, literal};

pub fn open(mut file: Sqlite, _: &Options) -> Result<Box<dyn Database>> {
    file.read(check_schema)?;
    Ok(Box::new(Sessions { file, keys: HashMap::new() }))
}

fn check_schema(connection: &Connection) -> Result<()> {
    let events = columns(connection, "events")?;
    let has = |name| events.iter().any(|column| column == name);
    if has("actions") && !has("event_data") {
        bail!(
            "it has ADK's older schema, which keeps state changes as Python pickles, and those are never run; \
             convert it with `adk migrate session`, or export the session as JSON"
        );
    }
    if !columns(connection, "adk_internal_metadata")?.is_empty() {
        let query = "SELECT CAST(value AS TEXT) FROM adk_internal_metadata WHERE key = 'schema_version'";
        let version: Option<String> = connection.query_row(query, [], |row| row.get(0)).optional()?;
        if let Some(version) = version.filter(|version| version != "1") {
            bail!("its schema version is {version}, and only 1 is known; export the session as JSON");
        }
    }
    require_columns(connection, "events", &["app_name", "user_id", "session_id", "event_data"])?;
    require_columns(connection, "sessions", &["app_name", "user_id", "id", "state", "update_time"])?;
    require_columns(connection, "app_states", &["app_name", "state"])?;
    require_columns(connection, "user_states", &["app_name", "user_id", "state"])
}

struct Sessions {
    file: Sqlite,
    /// Every name given so far, so that one in use still works when a new session makes it ambiguous.
    keys: HashMap<String, Key>,
}

impl Database for Sessions {
    fn name(&self) -> &'static str {
        super::NAME
    }

    fn changed(&mut self) -> Result<bool> {
        Ok(self.file.changed())
    }

    fn runs(&mut self) -> Result<Vec<ListedRun>> {
        let listed = self.file.read(list)?;
        let names = run_names(listed.iter().map(|(key, _)| key));
        let run = |(id, (key, events)): (String, (Key, u32))| {
            let about = format!("session of {} in {}, {}", key.user, key.app, counted(events as usize, "event"));
            self.keys.insert(id.clone(), key);
            ListedRun { id, about }
        };
        Ok(names.into_iter().zip(listed).map(run).collect())
    }

    fn import(&mut self, run: &str, sink: &mut Sink) -> Result<()> {
        if !self.keys.contains_key(run) {
            self.runs()?;
        }
        let key = self.keys.get(run).with_context(|| format!("there is no session {run}"))?;
        let (session, damaged) = self.file.read(|connection| load(connection, key))?;
        session.import(run, sink)?;
        for Damaged { row, text, why } in damaged {
            sink.pass_over(&Piece { line: row, text: &text, content: Content::Damaged(why) })?;
        }
        Ok(())
    }
}

/// Each session and how many events it has, the most recently changed last.
fn list(connection: &Connection) -> Result<Vec<(Key, u32)>> {
    let mut query = connection.prepare(
        "SELECT app_name, user_id, id,
             (SELECT count(*) FROM events e WHERE e.app_name = s.app_name AND e.user_id = s.user_id AND e.session_id = s.id)
         FROM sessions s ORDER BY update_time, rowid",
    )?;
    let rows =
        query.query_map([], |row| Ok((Key { app: row.get(0)?, user: row.get(1)?, id: row.get(2)? }, row.get(3)?)));
    Ok(rows?.collect::<Result<_, _>>()?)
}

struct Damaged {
    row: u64,
    text: String,
    why: String,
}

fn load(connection: &Connection, Key { app, user, id }: &Key) -> Result<(Session, Vec<Damaged>)> {
    let mut damaged = Vec::new();
    // The objects that a query gives, and whether they are all of its rows.
    let mut objects = |table: &str, column: &str, filter: &str, values: &[&String]| -> Result<(Vec<Map>, bool)> {
        let mut query =
            connection.prepare(&format!("SELECT rowid, {column} FROM {table} WHERE {filter} ORDER BY 1"))?;
        let mut rows = query.query(rusqlite::params_from_iter(values))?;
        let (mut found, before) = (Vec::new(), damaged.len());
        while let Some(row) = rows.next()? {
            let text = match row.get_ref(1)? {
                ValueRef::Text(bytes) | ValueRef::Blob(bytes) => String::from_utf8_lossy(bytes),
                _ => "null".into(),
            };
            match literal::parse(&text) {
                Ok(Value::Object(object)) => found.push(object),
                other => {
                    let why = other.map_or_else(reason, |_| "it is not an object".into());
                    let (row, why) = (row.get::<_, i64>(0)?.unsigned_abs(), format!("in the table {table}, {why}"));
                    damaged.push(Damaged { row, text: text.into_owned(), why });
                }
            }
        }
        Ok((found, damaged.len() == before))
    };

    let (events, _) =
        objects("events", "event_data", "app_name = ? AND user_id = ? AND session_id = ?", &[app, user, id])?;
    let (mut stored, mut complete) = (Map::new(), true);
    for (prefix, table, filter, values) in [
        ("", "sessions", "app_name = ? AND user_id = ? AND id = ?", &[app, user, id][..]),
        ("app:", "app_states", "app_name = ?", &[app]),
        ("user:", "user_states", "app_name = ? AND user_id = ?", &[app, user]),
    ] {
        let (states, all) = objects(table, "state", filter, values)?;
        complete &= all;
        stored.extend(states.into_iter().flatten().map(|(key, value)| (format!("{prefix}{key}"), value)));
    }
    Ok((Session { events: events.into_iter().map(Event::new).collect(), stored: complete.then_some(stored) }, damaged))
}
