//! Exact JSON values: reading, comparing, diffing and showing them.

mod compare;
pub mod diff;
pub mod json;
pub mod literal;
pub mod number;
pub mod show;

pub use compare::{fingerprint, same};
pub use serde_json::Value;

/// A JSON object that keeps its keys in input order.
pub type Map = serde_json::Map<String, Value>;

/// The deepest nesting that is read. Everything that walks a value recurses.
pub const MAX_DEPTH: usize = 256;
