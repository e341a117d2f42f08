//! What the user said about how to read a source.

use regex::Regex;

use crate::record::Op;

#[derive(Clone, Debug, Default)]
pub struct Options {
    /// A format's name, in place of detection.
    pub format: Option<String>,
    /// Our key, and the dotted path that holds it in the source.
    pub map: Vec<(String, String)>,
    /// Reads text lines through named groups.
    pub pattern: Option<Regex>,
    /// Reducers that override any that are declared or inferred.
    pub reducers: Vec<(String, Op)>,
}
