//! Sources turn files, pipes and databases into records. Only this folder knows about formats.

pub mod adk;
mod bytes;
mod database;
pub mod documents;
mod feed;
pub mod folder;
pub mod formats;
pub mod import;
pub mod jsonl;
pub mod langgraph;
mod options;
mod printed;
pub mod sqlite;
mod text;

pub use bytes::watch::Waker;
pub use database::Wanted;
pub use feed::{Feed, Source, Status};
pub use options::Options;
