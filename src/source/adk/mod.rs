//! Google ADK sessions: from its databases, its exports and the output of `adk run --jsonl`.

mod database;
mod event;
mod lanes;
mod session;
mod text;

pub use database::open;
pub use text::SESSION;

const NAME: &str = "adk";
