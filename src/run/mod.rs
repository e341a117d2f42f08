//! The core: records become runs, which are indexed, replayed and audited. No formats and no terminal here.

mod arrival;
pub mod audit;
pub mod fold;
pub mod index;
mod log;
pub mod query;
mod schema;
mod settle;

use std::sync::Arc;

use arrival::Arrivals;
use audit::Audit;
pub use index::{FieldId, Index, NO_FIELD, NOBODY, Pos, Row, Values, WriterId};
pub use log::{Log, MAX_ENTRIES};
pub use schema::{Declaration, FieldRule, Schema, Settings, nearest};

use crate::record::{Reader, SourceNote, Store};

#[derive(Clone)]
pub struct Run {
    pub id: String,
    /// Whether the id comes from the log, rather than from counting.
    pub is_named: bool,
    pub index: Index,
    pub schema: Schema,
    pub audit: Audit,
    pub notes: Vec<SourceNote>,
    /// Each length that the history was cut back to for a late line. Positions from there on have moved.
    pub rewinds: Vec<Pos>,
    store: Arc<dyn Store>,
    arrivals: Arrivals,
    late: settle::Late,
    skip_audit: bool,
    is_shared: bool,
    until: u64,
    touched: bool,
}

impl Run {
    fn new(id: String, is_named: bool, store: Arc<dyn Store>, first: Arc<Declaration>, settings: &Settings) -> Run {
        let mut index = Index::default();
        index.fields.borrow(&first.names);
        Run {
            id,
            is_named,
            schema: Schema::new(first),
            index,
            audit: Audit::default(),
            notes: Vec::new(),
            rewinds: Vec::new(),
            store,
            arrivals: Arrivals::default(),
            late: Default::default(),
            skip_audit: settings.skip_audit,
            is_shared: settings.is_shared,
            until: settings.until.unwrap_or(u64::MAX),
            touched: false,
        }
    }

    pub fn reader(&self) -> Box<dyn Reader> {
        self.store.reader()
    }

    /// Lends a way to read this run's values.
    pub fn read<T>(&self, with: impl FnOnce(&mut Values) -> T) -> T {
        with(&mut Values::new(&self.index, &mut *self.reader()))
    }

    fn declare(&mut self, declaration: Arc<Declaration>) {
        self.index.fields.borrow(&declaration.names);
        self.schema.push(declaration);
    }

    /// The field that a user named.
    pub fn field_named(&self, name: &str) -> anyhow::Result<FieldId> {
        id_named(&self.index.fields, "field", name)
    }

    /// The writer that a user named. `?` is the unknown one.
    pub fn writer_named(&self, name: &str) -> anyhow::Result<WriterId> {
        id_named(&self.index.writers, "writer", name).or_else(|error| if name == "?" { Ok(NOBODY) } else { Err(error) })
    }

    /// Whether fields are declared at a cursor, and this is not one of them.
    pub fn excludes(&self, field: FieldId, cursor: Pos) -> bool {
        self.declaration_at(cursor).rule(field, &self.index).is_excluded
    }

    /// The declaration in force at a cursor.
    pub fn declaration_at(&self, cursor: Pos) -> &Declaration {
        match self.index.len() {
            0 => self.schema.latest(),
            len => self.schema.at(self.index.row(cursor.clamp(1, len) - 1).place.offset),
        }
    }
}

fn id_named(names: &index::Names, noun: &str, name: &str) -> anyhow::Result<u32> {
    names.find(name.as_bytes()).ok_or_else(|| {
        let guess = nearest(name, names.iter());
        let guess = guess.map(|near| format!("; did you mean \"{near}\"?"));
        anyhow::anyhow!("there is no {noun} \"{name}\"{}", guess.unwrap_or_default())
    })
}
