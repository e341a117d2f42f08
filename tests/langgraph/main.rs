//! LangGraph databases and stream dumps, as the records that they give.

mod databases;
mod dumps;

use std::path::{Path, PathBuf};

use boardwatch::source::documents::{Content, pieces};
use boardwatch::source::import::{Database, Sink};
use boardwatch::source::langgraph::DUMP;
use boardwatch::source::{Options, sqlite};
use boardwatch::value::literal::Call;
use serde_json::Value;

fn fixture(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures/langgraph").join(name)
}

fn open(path: &Path) -> Box<dyn Database> {
    sqlite::open(path, &Options::default()).unwrap()
}

struct Records(Vec<Value>);

impl Records {
    fn collect(import: impl FnOnce(&mut Sink) -> anyhow::Result<()>) -> Records {
        let mut out = Vec::new();
        import(&mut Sink::new(&mut out)).unwrap();
        Records(String::from_utf8(out).unwrap().lines().map(|line| serde_json::from_str(line).unwrap()).collect())
    }

    fn of(database: &mut dyn Database, run: &str) -> Records {
        Records::collect(|sink| database.import(run, sink))
    }

    fn of_fixture(name: &str, run: &str) -> Records {
        Records::of(&mut *open(&fixture(name)), run)
    }

    fn of_dump(text: &str) -> Records {
        assert!(is_dump(text), "{text}");
        Records::collect(|sink| (DUMP.import)(text, &Options::default(), sink))
    }

    fn writes<'a>(&'a self, field: &'a str) -> impl Iterator<Item = &'a Value> {
        self.0.iter().filter(move |record| record["field"] == field)
    }

    /// `writer op value` for each write to a field, and its outcome unless it was accepted.
    fn outline(&self, field: &str) -> Vec<String> {
        let line = |write: &Value| {
            let (writer, op) = (write["writer"].as_str().unwrap_or("?"), write["op"].as_str().unwrap());
            let outcome = write.get("accepted").map(|outcome| format!(" {outcome}")).unwrap_or_default();
            format!("{writer} {op} {}{outcome}", write.get("result").unwrap_or(&write["value"])).replace('"', "")
        };
        self.writes(field).map(line).collect()
    }

    fn findings(&self) -> Vec<String> {
        let found = self.0.iter().filter_map(|record| record.get("source_finding"));
        found.map(|found| format!("{} {} {}", found["level"], found["kind"], found["field"]).replace('"', "")).collect()
    }

    fn note(&self, words: &str) -> &Value {
        let found =
            self.0.iter().find(|record| record["source_note"].as_str().is_some_and(|note| note.contains(words)));
        found.unwrap_or_else(|| panic!("no note says {words:?} in {:#?}", self.0))
    }
}

fn is_dump(text: &str) -> bool {
    let document = |content| if let Content::Document(document) = content { Some(document) } else { None };
    (DUMP.recognises)(&pieces(text, Call::plain).filter_map(|piece| document(piece.content)).collect::<Vec<_>>())
}
