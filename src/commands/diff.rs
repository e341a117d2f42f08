//! `diff`: what changed between two seqs, or how two runs differ.

use std::io::Write;
use std::path::PathBuf;

use anyhow::{Result, anyhow, bail};
use serde_json::json;

use super::args::{Input, Reading};
use super::load::{Loaded, Need, cursor, newest_at};
use super::output::{Out, VALUE_COLUMNS};
use crate::describe;
use crate::run::query::{FieldDiff, Progress, compare_boards, first_parting, parse_seq};
use crate::run::{Pos, Run};
use crate::text::{counted, inert, listed};
use crate::value::json::Object;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  boardwatch diff run.jsonl 10 20
  boardwatch diff good.jsonl bad.jsonl
  boardwatch diff run.jsonl --run 1 --against 2")]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// A seq, or another source to compare with
    #[arg(value_name = "FROM|OTHER", help_heading = None)]
    from: Option<PathBuf>,
    /// A seq [default: the last]
    #[arg(value_parser = parse_seq, help_heading = None)]
    to: Option<u64>,
    /// The run to compare with, in the other source or in the same one
    #[arg(long, value_name = "ID", conflicts_with = "to", help_heading = None)]
    against: Option<String>,
}

fn run_of(loaded: &Loaded) -> Result<&Run> {
    loaded.run()?.ok_or_else(|| anyhow!("{}: it has no entries to compare", loaded.name))
}

pub fn run(args: &Args, out: &mut Out) -> Result<()> {
    let Args { input, from, to, against } = args;
    let as_seq = from.as_ref().map(|from| parse_seq(&from.to_string_lossy()));
    let is_seq = to.is_some()
        || against.is_none() && matches!(as_seq, Some(Ok(_))) && from.as_ref().is_some_and(|path| !path.exists());
    if from.is_none() && against.is_none() {
        bail!("diff needs two seqs, a second source, or --against RUN");
    }
    let loaded = input.load(Need::Board)?;
    let run = run_of(&loaded)?;
    if is_seq {
        let diffs = run.diff(cursor(run, as_seq.transpose()?), cursor(run, *to), &Progress::default())?;
        return print_diffs(&diffs, input.json, out);
    }
    let mut reading: Reading = input.reading.clone();
    reading.run = against.clone().or(reading.run);
    let read_other = || Loaded::read(newest_at(from.as_ref().unwrap_or(&input.source))?, &reading, Need::Board);
    let other_source;
    let other = match against.as_ref().and_then(|id| loaded.log.find(id)).filter(|_| from.is_none()) {
        Some(other) => other,
        None => {
            other_source = read_other()?;
            run_of(&other_source)?
        }
    };
    print_parting([run, other], input.json, out)?;
    print_diffs(&compare_boards(run, other)?, input.json, out)
}

fn print_parting(runs: [&Run; 2], as_json: bool, out: &mut Out) -> Result<()> {
    let parting = first_parting(runs[0], runs[1])?;
    if as_json {
        let side = |run: &Run, pos: Pos| {
            let (index, row) = (&run.index, run.index.row(pos));
            json!({"seq": row.seq, "writer": index.writers.get(row.writer), "field": index.fields.get(row.field)})
        };
        let sides = parting.map(|parting| [0, 1].map(|nth| parting.sides[nth].map(|pos| side(runs[nth], pos))));
        let mut line = Vec::new();
        Object::new(&mut line).member("parting", &sides).end();
        return Ok(out.write_all(&line)?);
    }
    let Some(parting) = parting else { return Ok(writeln!(out, "The runs make the same writes.")?) };
    match parting.shared {
        0 => writeln!(out, "The runs part at their first write:")?,
        shared => writeln!(out, "The runs part after {}:", counted(shared, "shared write"))?,
    }
    for ((run, pos), sign) in runs.into_iter().zip(parting.sides).zip(['-', '+']) {
        let write = pos.map(|pos| {
            let (row, action) = (run.index.row(pos), run.read(|values| describe::action(values, pos, VALUE_COLUMNS)));
            format!("#{} {}  {} {action}", row.seq, describe::writer(run, &row), describe::field(run, &row))
        });
        writeln!(out, "  {sign} {}", write.unwrap_or("(no more writes)".into()))?;
    }
    Ok(writeln!(out, "\nTheir final boards:")?)
}

fn print_diffs(diffs: &[FieldDiff], as_json: bool, out: &mut Out) -> Result<()> {
    if diffs.is_empty() && !as_json {
        writeln!(out, "No difference.")?;
    }
    for FieldDiff { field, before, after, changes, writers } in diffs {
        if as_json {
            let mut text = Vec::new();
            let mut line = Object::new(&mut text);
            line.member("field", field).optional("before", before).optional("after", after);
            line.member("writers", writers).member("changes", changes).end();
            out.write_all(&text)?;
            continue;
        }
        let by = if writers.is_empty() { String::new() } else { format!("  (by {})", inert(&listed(writers))) };
        writeln!(out, "{}{by}", describe::name(field))?;
        changes.iter().try_for_each(|change| writeln!(out, "  {}", describe::change(change, VALUE_COLUMNS)))?;
    }
    Ok(())
}
