//! `read`: a shared board's value, and the version to write against.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, ensure};
use clap::builder::NonEmptyStringValueParser;

use super::output::{Out, VALUE_COLUMNS, table};
use super::state::EMPTY;
use crate::describe;
use crate::shared::{Board, Value};
use crate::value::json::{self, Object};
use crate::value::show;

/// What every command on a shared board takes.
#[derive(clap::Args)]
pub struct Shared {
    /// The log that holds the board. It need not exist yet
    pub log: PathBuf,
}

impl Shared {
    pub fn board(&self) -> Result<Board> {
        ensure!(self.log.as_os_str() != "-", "a shared board needs a file, not standard input; name one");
        // By default a file size limit kills the process before it can take back half a line.
        #[cfg(unix)]
        signal_hook::flag::register(signal_hook::consts::SIGXFSZ, Default::default())?;
        Ok(Board::at(&self.log))
    }
}

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    shared: Shared,
    /// Leave it out for the whole board
    field: Option<String>,
    /// Log the read under this name
    #[arg(long = "as", value_name = "WRITER", value_parser = NonEmptyStringValueParser::new())]
    reader: Option<String>,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn run(args: &Args, out: &mut Out) -> Result<()> {
    let (board, reader) = (args.shared.board()?, args.reader.as_deref());
    let (value, version) = match &args.field {
        Some(field) => board.read(field, reader).map(|seen| (seen.value, seen.version))?,
        None => board.read_all(reader).map(|(fields, version)| (Some(Value::Object(fields)), version))?,
    };
    if args.json {
        let mut line = Vec::new();
        value_and_version(&mut Object::new(&mut line), &value, version).end();
        return Ok(out.write_all(&line)?);
    }
    match (value, &args.field) {
        (Some(Value::Object(fields)), None) if fields.is_empty() => writeln!(out, "{EMPTY}")?,
        (Some(Value::Object(fields)), None) => {
            let row = |(name, value): (&String, &Value)| vec![describe::name(name), show::brief(value, VALUE_COLUMNS)];
            table(out, &fields.iter().map(row).collect::<Vec<_>>())?;
        }
        (Some(value), _) => writeln!(out, "{}", json::to_string(&value))?,
        (None, _) => writeln!(out, "(unset)")?,
    }
    Ok(writeln!(out, "version {version}")?)
}

pub fn value_and_version<'a, 'o>(line: &'a mut Object<'o>, value: &Option<Value>, version: u64) -> &'a mut Object<'o> {
    line.member("value", value).member("version", &version).optional("unset", &value.is_none().then_some(true))
}
