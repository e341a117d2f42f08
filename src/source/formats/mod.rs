//! The formats that are read, and how a sample of a source is matched to one.

mod doubt;
mod home_made;
mod sample;
mod search;

use std::sync::Arc;

use anyhow::Result;

pub use self::doubt::is_binary;
use self::sample::Sample;
pub use self::search::{SAMPLE, plan_for};
use super::import::TextFormat;
use super::jsonl::dialect::Dialect;
use super::{Options, adk, langgraph, printed};

/// Other programs' text formats, in the order that they are tried.
const IMPORTED: &[(&TextFormat, Claim)] =
    &[(&adk::SESSION, Claim::Certain), (&langgraph::WRAPPED_DUMP, Claim::Certain), (&langgraph::DUMP, Claim::Likely)];

/// How much it means that a format recognises a sample.
#[derive(Clone, Copy, PartialEq)]
enum Claim {
    /// It goes by keys of its own, so it comes before any guess at a home-made log.
    Certain,
    /// It goes by shapes that a home-made log can have too, so it gets only what does not read as one.
    Likely,
}

pub const NATIVE: &str = "boardwatch";
const LINES: &str = "json-lines";
const TEXT: &str = "text";
static DOCUMENTS: TextFormat = TextFormat { name: "documents", recognises: |_| false, import: printed::import };
/// Databases are known by their tables.
const DATABASES: [&str; 2] = ["langgraph", "adk"];

/// The names that `--format-in` takes.
pub fn names() -> Vec<&'static str> {
    let mut names = vec![NATIVE, LINES, TEXT, DOCUMENTS.name];
    for name in DATABASES.into_iter().chain(IMPORTED.iter().map(|(format, _)| format.name)) {
        names.extend((!names.contains(&name)).then_some(name));
    }
    names
}

#[derive(Clone)]
pub struct Plan {
    pub name: &'static str,
    /// `None` where the source is read in place, line by line.
    pub import: Option<&'static TextFormat>,
    /// Of the source's lines, or of what its import gives.
    pub dialect: Arc<Dialect>,
    /// Why nothing in the sample was recognised, and what to try.
    pub doubt: Option<String>,
    /// The sample ends inside a value, so a longer one may do better.
    is_cut: bool,
}

impl Plan {
    fn native() -> Plan {
        Plan { name: NATIVE, import: None, dialect: Arc::new(Dialect::native()), doubt: None, is_cut: false }
    }

    fn importing(format: &'static TextFormat) -> Plan {
        Plan { name: format.name, import: Some(format), ..Plan::native() }
    }

    pub fn reads_like(&self, other: &Plan) -> bool {
        self.name == other.name && self.dialect == other.dialect
    }
}

fn detect(bytes: &[u8], options: &Options) -> Result<Plan> {
    if let Some(plan) = options.format.as_deref().and_then(plan_named) {
        return Ok(plan);
    }
    let text = String::from_utf8_lossy(bytes);
    let sample = Sample::new(bytes, &text);
    match claimant(&sample, options) {
        Some((format, Claim::Certain)) => Ok(Plan::importing(format)),
        Some((format, Claim::Likely)) => {
            let home_made = home_made::plan(&sample, options).ok().filter(|plan| plan.doubt.is_none());
            Ok(home_made.unwrap_or_else(|| Plan::importing(format)))
        }
        None => home_made::plan(&sample, options).map(|plan| home_made::or_empty_board(plan, &sample, options)),
    }
}

/// The plan for a `--format-in` that leaves nothing to work out. A framework's name stands for its text format too.
fn plan_named(name: &str) -> Option<Plan> {
    let imported = IMPORTED.iter().find(|(format, _)| format.name.starts_with(name));
    imported.map(|(format, _)| Plan::importing(format)).or_else(|| (name == NATIVE).then(Plan::native))
}

/// The first format to recognise a sample, unless the user has said how to read it or it is plainly ours.
fn claimant(sample: &Sample, options: &Options) -> Option<(&'static TextFormat, Claim)> {
    let is_told = options.format.is_some() || options.pattern.is_some() || !options.map.is_empty();
    if is_told || sample.has_our_keys() {
        return None;
    }
    IMPORTED.iter().copied().find(|(format, _)| (format.recognises)(&sample.documents))
}
