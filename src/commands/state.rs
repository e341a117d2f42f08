//! `state`: the board at a seq.

use std::io::Write;

use anyhow::Result;

use super::args::Input;
use super::load::{Need, cursor};
use super::output::{Out, VALUE_COLUMNS, table, tell};
use crate::describe;
use crate::run::query::{Progress, WhatIf, parse_seq};
use crate::run::{Pos, Run};
use crate::value::json::Object;
use crate::value::show;

#[derive(clap::Args)]
pub struct Args {
    /// The seq to stop at [default: the last]
    #[arg(long, value_name = "SEQ", value_parser = parse_seq)]
    at: Option<u64>,
    /// Replay under another rule: last-write-wins, version-check or append=FIELD
    #[arg(long, value_name = "RULE")]
    what_if: Option<WhatIf>,
    #[command(flatten)]
    input: Input,
}

pub fn run(args: &Args, out: &mut Out) -> Result<()> {
    let loaded = args.input.load(args.at.filter(|_| args.what_if.is_none()).map_or(Need::Board, Need::BoardAt))?;
    let Some(real) = loaded.run()? else { return Ok(writeln!(out, "{}", if args.input.json { "{}" } else { EMPTY })?) };
    let other = args.what_if.as_ref().map(|rule| real.what_if(rule, &Progress::default())).transpose()?;
    if let Some(rule) = &args.what_if {
        tell(format!("the board if {rule}. {}", rule.caveat(real)));
    }
    let run = other.as_ref().unwrap_or(real);
    let cursor = cursor(run, args.at);
    if !args.input.json {
        return print_board(run, cursor, out);
    }
    let mut line = Vec::new();
    let mut board = Object::new(&mut line);
    run.read(|values| {
        run.board_fields(cursor).try_for_each(|field| {
            values.at(field, cursor).map(|value| _ = board.optional(run.index.fields.get(field), &value))
        })
    })?;
    board.end();
    Ok(out.write_all(&line)?)
}

pub const EMPTY: &str = "The board is empty.";

pub fn print_board(run: &Run, cursor: Pos, out: &mut Out) -> Result<()> {
    let rows = run.read(|values| {
        let row = |field| {
            let value = values.at(field, cursor)?.map_or("(unset)".into(), |value| show::brief(&value, VALUE_COLUMNS));
            let mut cells = vec![describe::name(run.index.fields.get(field)), value];
            if let Some(last) = run.index.last_write(field, cursor).map(|pos| run.index.row(pos)) {
                cells.extend([describe::writer(run, &last), format!("#{}", last.seq)]);
            }
            cells.extend(run.excludes(field, cursor).then(|| "(not declared)".into()));
            Ok(cells)
        };
        run.board_fields(cursor).map(row).collect::<Result<Vec<_>>>()
    })?;
    board_table(&rows, out)
}

pub fn board_table(rows: &[Vec<String>], out: &mut Out) -> Result<()> {
    if rows.is_empty() { Ok(writeln!(out, "{EMPTY}")?) } else { Ok(table(out, rows)?) }
}
