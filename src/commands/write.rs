//! `write`: checks a base and changes a shared board, in one step.

use std::io::Write as _;

use anyhow::{Result, anyhow, bail};
use clap::builder::{NonEmptyStringValueParser, PossibleValuesParser, TypedValueParser};
use serde::de::IgnoredAny;

use super::output::{Out, VALUE_COLUMNS};
use super::read::{Shared, value_and_version};
use crate::describe;
use crate::shared::{Op, Value, Verdict, Write};
use crate::value::json::Object;
use crate::value::{MAX_DEPTH, literal, show};

const OPS: [&str; 5] = ["set", "append", "add", "merge", "delete"];

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    shared: Shared,
    /// The field to change
    #[arg(value_parser = NonEmptyStringValueParser::new())]
    field: String,
    /// JSON if it parses, else text. Only --op delete needs none
    #[arg(allow_hyphen_values = true)]
    value: Option<String>,
    /// Who writes
    #[arg(long = "as", value_name = "WRITER", value_parser = NonEmptyStringValueParser::new())]
    writer: String,
    /// The version that `read` gave. The write is refused if the field has changed since
    #[arg(long, value_name = "N")]
    base: Option<u64>,
    /// How VALUE changes the field [default: its declared reducer, else set]
    #[arg(long, value_parser = PossibleValuesParser::new(OPS).try_map(|name| name.parse::<Op>()))]
    op: Option<Op>,
    /// Take VALUE as text, even if it is JSON
    #[arg(long)]
    text: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

impl Args {
    fn value(&self) -> Result<Value> {
        match &self.value {
            // The log's own parser keeps numbers exact, but alone it would also take Python's literals.
            Some(given) if !self.text && serde_json::from_str::<IgnoredAny>(given).is_ok() => {
                literal::parse(given.trim())
                    .map_err(|_| anyhow!("VALUE nests deeper than the limit of {MAX_DEPTH} levels"))
            }
            Some(text) => Ok(text.as_str().into()),
            None if self.op == Some(Op::Delete) => Ok(Value::Null),
            None => bail!("give a VALUE after the field, or --op delete"),
        }
    }
}

/// Returns whether the write was accepted.
pub fn run(args: &Args, out: &mut Out) -> Result<bool> {
    let write = Write { base: args.base, op: args.op, ..Write::new(&args.writer, &args.field, args.value()?) };
    let verdict = args.shared.board()?.write(write)?;
    // A reader that has gone away must not turn the verdict into another exit status.
    let _ = out.write_all(&if args.json { as_json(&verdict) } else { as_text(&verdict, &args.field).into() });
    Ok(matches!(verdict, Verdict::Accepted { .. }))
}

fn as_json(verdict: &Verdict) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut line = Object::new(&mut bytes);
    match verdict {
        Verdict::Accepted { version } => line.member("accepted", &true).member("version", version),
        Verdict::Refused(newer) => value_and_version(line.member("accepted", &false), &newer.value, newer.version)
            .member("writer", &newer.writer),
    }
    .end();
    bytes
}

fn as_text(verdict: &Verdict, field: &str) -> String {
    let field = describe::name(field);
    match verdict {
        Verdict::Accepted { version } => format!("accepted: {field} is at version {version}\n"),
        Verdict::Refused(newer) => {
            let writer = describe::name(newer.writer.as_deref().unwrap_or("?"));
            let deed = match &newer.value {
                Some(value) => format!("changed {field} to {}", show::brief(value, VALUE_COLUMNS)),
                None => format!("deleted {field}"),
            };
            format!("refused: {writer} {deed} at version {}; read again and decide\n", newer.version)
        }
    }
}
