//! LangGraph's checkpoint databases and stream dumps.
//!
//! Both are first read into [`step::Step`]s. `history` then works out each field's reducer and gives the records.

pub mod database;
mod dump;
mod field;
mod history;
mod messages;
mod objects;
mod reducer;
mod secrets;
mod step;
mod uncommitted;

use super::import::TextFormat;

pub const DUMP: TextFormat =
    TextFormat { name: "langgraph-stream", recognises: dump::recognises, import: dump::import };

/// A dump that is known by LangGraph's own wrappers, whatever its fields are called.
pub const WRAPPED_DUMP: TextFormat = TextFormat { recognises: dump::is_wrapped, ..DUMP };
