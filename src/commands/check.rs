//! `check`: the findings, and a verdict for CI.

use std::io::Write;

use anyhow::{Result, bail};
use clap::ValueEnum;

use super::args::{Input, source_at};
use super::load::{Loaded, Need, logs_at};
use super::output::{Out, in_parallel, tell};
use super::report;
use crate::describe;
use crate::record::{Kind, Level};
use crate::run::audit::{Explanation, explain_damage};
use crate::run::{Log, NOBODY, Run};
use crate::text::{counted, inert, listed};
use crate::value::json::Object;
use crate::value::{Map, json};

#[derive(clap::Args)]
pub struct Args {
    /// Print only how many there are of each kind
    #[arg(long)]
    summary: bool,
    /// Fail on a warning too
    #[arg(long)]
    strict: bool,
    /// Never fail on this kind; it is still printed
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    allow: Vec<Kind>,
    /// Fail on this kind, at any level
    #[arg(long, value_name = "KIND", value_delimiter = ',')]
    deny: Vec<Kind>,
    /// How to print the findings
    #[arg(long, default_value = "text", conflicts_with = "json")]
    format: Format,
    #[command(flatten)]
    input: Input,
}

#[derive(Clone, Copy, PartialEq, ValueEnum)]
enum Format {
    Text,
    Json,
    Markdown,
}

/// Returns whether the source passes.
pub fn run(args: &Args, out: &mut Out) -> Result<bool> {
    if let Some(kind) = args.allow.iter().find(|kind| args.deny.contains(kind)) {
        bail!("{} is both allowed and denied; choose one", kind.name());
    }
    let format = if args.input.json { Format::Json } else { args.format };
    let is_folder = args.input.source.is_dir();
    let (mut passes, mut counts, mut unread) = (true, Map::new(), 0);
    for path in logs_at(&args.input.source)? {
        let loaded = match Loaded::read(source_at(&path), &args.input.reading, Need::AllFindings) {
            Err(error) if is_folder => {
                tell(error.to_string());
                unread += 1;
                continue;
            }
            loaded => loaded?,
        };
        let runs = loaded.runs()?;
        for (kind, worst, count) in describe::tally(&loaded.log, runs.iter()) {
            let bar = if args.strict { Level::Warning } else { Level::Error };
            passes &= args.allow.contains(&kind) || worst < bar && !args.deny.contains(&kind);
            let total = counts.entry(kind.name()).or_insert(0.into());
            *total = (total.as_u64().unwrap_or(0) + count as u64).into();
        }
        if is_folder && format == Format::Text {
            writeln!(out, "== {}", inert(&loaded.name))?;
        }
        let printed = match format {
            Format::Text => print_text(&loaded.log, runs, args.summary, out),
            Format::Markdown => report::write(&loaded, &args.input.reading, runs, args.summary, out),
            Format::Json => {
                caveats(runs).into_iter().for_each(tell);
                if args.summary { Ok(()) } else { print_json(&loaded, runs, is_folder, out) }
            }
        };
        // A reader that has seen enough does not turn a failing check into a passing one.
        printed.or_else(|error| if super::is_closed_pipe(&error) { Ok(()) } else { Err(error) })?;
    }
    if format == Format::Json && args.summary {
        writeln!(out, "{}", json::to_string(&counts))?;
    }
    if unread > 0 {
        bail!("{} in the folder could not be checked", counted(unread, "file"));
    }
    Ok(passes)
}

/// What could not be checked and what the source had to say, each once, with its runs unless it holds for all.
pub fn caveats(runs: &[Run]) -> Vec<String> {
    let of_run = |run: &Run| run.notes.iter().map(|note| note.text.clone()).chain(run.unchecked()).collect::<Vec<_>>();
    let mut holds_for: indexmap::IndexMap<String, Vec<&Run>> = Default::default();
    for run in runs {
        of_run(run).into_iter().for_each(|caveat| holds_for.entry(caveat).or_default().push(run));
    }
    let with_scope = |(caveat, some): (String, Vec<&Run>)| {
        let mut ids: Vec<String> = some.iter().take(3).map(|run| describe::name(&run.id)).collect();
        ids.extend((some.len() > 3).then(|| counted(some.len() - 3, "other")));
        let plural = if some.len() > 1 { "s" } else { "" };
        if some.len() == runs.len() { caveat } else { format!("Run{plural} {}: {caveat}", listed(&ids)) }
    };
    holds_for.into_iter().map(with_scope).collect()
}

/// Such as `1 lost write and 2 conflicts.`
pub fn verdict(log: &Log, runs: &[Run]) -> String {
    let found: Vec<String> =
        describe::tally(log, runs.iter()).into_iter().map(|(kind, _, count)| counted(count, kind.noun())).collect();
    let entries = counted(runs.iter().map(|run| run.index.len() as usize).sum(), "entry");
    let scope = if runs.len() > 1 { format!("{entries} of {}", counted(runs.len(), "run")) } else { entries };
    format!("{} in {scope}.", if found.is_empty() { "No findings".into() } else { listed(&found) })
}

fn write_finding(level: Level, heading: &str, told: &Explanation, text: &mut impl Write) -> Result<()> {
    writeln!(text, "{}: {heading}\n  {}", level.name(), inert(&told.message))?;
    if !told.cure.is_empty() {
        writeln!(text, "  Cure: {}", told.cure)?;
    }
    Ok(writeln!(text)?)
}

pub fn print_text(log: &Log, runs: &[Run], only_summary: bool, out: &mut Out) -> Result<()> {
    for damage in log.damaged.iter().filter(|_| !only_summary) {
        write_finding(Level::Error, &format!("Log fault at line {}", damage.line), &explain_damage(damage), out)?;
    }
    for run in runs.iter().filter(|_| !only_summary) {
        let folded = run.folded_findings();
        let place = if log.runs.len() > 1 { format!(" in run {}", describe::name(&run.id)) } else { String::new() };
        in_parallel(out, 0..folded.len(), |range, text| {
            let mut reader = run.reader();
            folded[range].iter().try_for_each(|folded| {
                let heading = describe::heading(run, &folded.first, Some(folded)) + &place;
                write_finding(folded.first.level, &heading, &run.explain(&folded.first, &mut *reader), text)
            })
        })?;
    }
    writeln!(out, "{}", verdict(log, runs))?;
    caveats(runs).iter().try_for_each(|caveat| Ok(writeln!(out, "{}", inert(caveat))?))
}

fn print_json(loaded: &Loaded, runs: &[Run], names_source: bool, out: &mut Out) -> Result<()> {
    let source = names_source.then_some(&loaded.name);
    let finish = |line: &mut Object, told: &Explanation| {
        line.member("message", &told.message).member("cure", &told.cure).optional("source", &source).end();
    };
    let mut text = Vec::new();
    for damage in &loaded.log.damaged {
        let mut line = Object::new(&mut text);
        line.member("kind", &Kind::LogFault).member("level", &Level::Error).member("line", &damage.line);
        line.member("run", &())
            .member("seq", &())
            .member("field", &())
            .member("writer", &())
            .member("related", &[0; 0]);
        finish(&mut line, &explain_damage(damage));
    }
    out.write_all(&text)?;
    for run in runs {
        in_parallel(out, 0..run.audit.findings().len(), |range, text| {
            let mut reader = run.reader();
            for finding in &run.audit.findings()[range] {
                let (row, told) = (run.index.row(finding.pos), run.explain(finding, &mut *reader));
                let related: Vec<u64> = run.audit.related(finding).iter().map(|&pos| run.index.row(pos).seq).collect();
                let writer = (row.writer != NOBODY).then(|| run.index.writers.get(row.writer));
                let mut line = Object::new(text);
                line.member("kind", &finding.kind)
                    .member("level", &finding.level)
                    .member("run", &run.id)
                    .member("seq", &row.seq);
                finish(line.member("field", &told.field).member("writer", &writer).member("related", &related), &told);
            }
            Ok(())
        })?;
    }
    Ok(())
}
