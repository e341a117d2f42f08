//! `log`: the history as text, or as a log in our own format.

use std::io::Write;
use std::ops::Range;

use anyhow::Result;
use regex::bytes::Regex;

use super::args::Input;
use super::load::Need;
use super::output::{Out, VALUE_COLUMNS, in_parallel, tell};
use crate::describe;
use crate::record::{Body, Op, Record};
use crate::run::audit::repeated_seq;
use crate::run::index::Names;
use crate::run::query::{Filter, Progress, SeqRange, smart_case};
use crate::run::{Declaration, Log, Pos, Run, Values};
use crate::source::jsonl::encode::{self, SourceLine};
use crate::text::{counted, inert, pad, width};

#[derive(clap::Args)]
pub struct Args {
    /// Only entries on these fields, as in a,b
    #[arg(long)]
    field: Vec<String>,
    /// Only entries by these writers, as in a,b
    #[arg(long)]
    writer: Vec<String>,
    /// Only entries with a finding of this kind
    #[arg(long, value_delimiter = ',')]
    kind: Vec<String>,
    /// Only these seqs, as in 10..20, 10.. or ..20
    #[arg(long, value_name = "RANGE")]
    seq: Option<SeqRange>,
    /// Only entries with an item tagged [TAG] or 【TAG】
    #[arg(long)]
    tag: Vec<String>,
    /// Only entries whose writer, field or value matches; letter case counts if it has a capital
    #[arg(long, value_name = "REGEX", value_parser = smart_case, visible_alias = "grep")]
    search: Option<Regex>,
    /// Keep printing entries as they arrive
    #[arg(long, short)]
    follow: bool,
    /// Print the lines that are not records instead
    #[arg(long, conflicts_with_all = ["follow", "json"])]
    other: bool,
    #[command(flatten)]
    input: Input,
}

pub fn run(args: &Args, out: &mut Out) -> Result<()> {
    let Args { field: fields, writer: writers, kind: kinds, seq: seqs, tag: tags, search: pattern, .. } = args;
    let (fields, writers, tags) = (fields.clone(), writers.clone(), tags.clone());
    let mut filter = Filter { writers, fields, kinds: Vec::new(), seqs: seqs.clone(), tags, pattern: pattern.clone() };
    kinds.iter().try_for_each(|kind| filter.allow_kinds(kind))?;
    let need = if args.input.json && filter.kinds.is_empty() { Need::Board } else { Need::Findings };
    let printer = Printer { filter, json: args.input.json };
    if args.follow {
        return super::follow::run(&args.input, &printer, need, out);
    }
    let loaded = args.input.load(need)?;
    if args.other {
        return print_other_lines(&loaded.log, out);
    }
    let Some(run) = loaded.run()? else { return Ok(()) };
    let fields =
        printer.filter.fields.iter().flat_map(|list| run.index.fields.listed(list)).map(|name| run.field_named(name));
    let writers = printer
        .filter
        .writers
        .iter()
        .flat_map(|list| run.index.writers.listed(list))
        .map(|name| run.writer_named(name));
    fields.chain(writers).filter_map(Result::err).for_each(|error| tell(error.to_string()));
    printer.opening(run, false, out)?;
    let shown = std::sync::atomic::AtomicUsize::new(0);
    let columns = name_columns(run);
    in_parallel(out, 0..run.index.len() as usize, |range, text| {
        let entries = printer.select(run, range.start as Pos..range.end as Pos)?;
        shown.fetch_add(entries.len(), std::sync::atomic::Ordering::Relaxed);
        printer.entries(run, &entries, columns, text)
    })?;
    if !printer.filter.is_empty() {
        tell(format!("{} hidden by the filter", counted(run.index.len() as usize - shown.into_inner(), "entry")));
    } else if printer.json {
        export_damage(&loaded.log, out)?;
    }
    Ok(())
}

fn print_other_lines(log: &Log, out: &mut Out) -> Result<()> {
    let Some(mut reader) = log.store().map(|store| store.reader()) else { return Ok(()) };
    log.other_lines.iter().try_for_each(|&(line, place)| Ok(writeln!(out, "{line}: {}", inert(&reader.text(place)?))?))
}

/// An export of a damaged log must not pass for a whole one.
fn export_damage(log: &Log, out: &mut Out) -> Result<()> {
    let Some(mut reader) = log.store().map(|store| store.reader()) else { return Ok(()) };
    let mut lines = Vec::new();
    for damage in &log.damaged {
        let text = reader.text(damage.place).unwrap_or_default();
        encode::source_line(
            &SourceLine { line: damage.line, text, damaged: Some(damage.reason.clone()), unfinished: false },
            &mut lines,
        );
    }
    Ok(out.write_all(&lines)?)
}

/// The widths of the seq, writer and field columns.
pub(super) fn name_columns(run: &Run) -> [usize; 3] {
    let widest =
        |names: &Names| (0..names.id_limit().min(10_000)).map(|id| width(names.get(id))).max().unwrap_or(0).min(24);
    [run.index.last_seq().to_string().len(), widest(&run.index.writers), widest(&run.index.fields)]
}

pub(super) struct Printer {
    filter: Filter,
    json: bool,
}

impl Printer {
    pub fn select(&self, run: &Run, range: Range<Pos>) -> Result<Vec<Pos>> {
        self.filter.select(run, range, &Progress::default())
    }

    fn is_export(&self) -> bool {
        self.json && self.filter.is_empty()
    }

    /// The `run` to give each exported line. Without one, a further declaration would start a new run.
    fn run_key(run: &Run) -> Option<String> {
        (run.is_named || run.schema.changes()).then(|| run.id.clone())
    }

    fn declare(run: &Run, declaration: &Declaration, text: &mut Vec<u8>) {
        if let Some(fields) = declaration.fields().map(Vec::from) {
            encode::record(
                &Record { run: Printer::run_key(run), body: Body::Declare(fields), ..Record::default() },
                text,
            );
        }
    }

    /// A source that is followed may take its notes back, so then only those that put the board in doubt are kept.
    pub fn opening(&self, run: &Run, follows: bool, out: &mut Out) -> Result<()> {
        let mut text = Vec::new();
        if self.is_export() {
            Printer::declare(run, run.declaration_at(0), &mut text);
            for note in run.notes.iter().filter(|note| note.uncertain || !follows) {
                encode::record(
                    &Record { run: Printer::run_key(run), body: Body::SourceNote(note.clone()), ..Record::default() },
                    &mut text,
                );
            }
        }
        Ok(out.write_all(&text)?)
    }

    pub fn entries(&self, run: &Run, entries: &[Pos], columns: [usize; 3], text: &mut Vec<u8>) -> Result<()> {
        run.read(|values| {
            entries.iter().try_for_each(|&pos| {
                if self.json { self.record(run, values, pos, text) } else { line(run, values, pos, columns, text) }
            })
        })
    }

    fn record(&self, run: &Run, values: &mut Values, pos: Pos, text: &mut Vec<u8>) -> Result<()> {
        let row = run.index.row(pos);
        let declaration = run.schema.at(row.place.offset);
        if self.is_export() {
            if run.schema.has_declaration() && declaration.offset != run.declaration_at(pos).offset {
                Printer::declare(run, declaration, text);
            }
            // A snapshot is one line however many differences it has.
            if row.is_snapshot() && pos > 0 && run.index.row(pos - 1).place == row.place {
                return Ok(());
            }
        }
        // A late line can put a declaration before entries that had none, and there is no line that takes it back.
        let may_be_redeclared =
            !run.rewinds.is_empty() && run.schema.has_declaration() && declaration.fields().is_none();
        let may_have_reducer = may_be_redeclared || declaration.rule(row.field, &run.index).reducer.is_some();
        let is_plain = row.applied() == Some(Op::Set) && !may_have_reducer && Printer::run_key(run).is_none();
        // Only a late line can repeat a seq.
        let repeats = || !run.rewinds.is_empty() && repeated_seq(&run.index, pos, &row).is_some();
        if is_plain && !repeats() && values.reader.copy_out(row.place, row.seq, row.version, text) {
            return Ok(());
        }
        let mut record = Record { run: Printer::run_key(run), ..values.record(pos)? };
        if self.is_export() {
            record.source_finding = record.source_finding.or_else(|| repeated_seq(&run.index, pos, &row));
            // With a seq of 0, an opening read or snapshot would leave a gap before a run that starts later.
            record.seq.take_if(|seq| *seq == 0 && run.index.first_seq() > Some(1));
        }
        if let Body::Write { op, value, result, .. } = &mut record.body {
            if *op == Some(Op::Reduce) && result.is_none() {
                result.clone_from(value);
            }
            op.take_if(|op| *op == Op::Set && !may_have_reducer);
        }
        encode::record(&record, text);
        Ok(())
    }
}

fn line(run: &Run, values: &mut Values, pos: Pos, [seq, writer, field]: [usize; 3], text: &mut Vec<u8>) -> Result<()> {
    let row = run.index.row(pos);
    let (writer, field) = (pad(&describe::writer(run, &row), writer), pad(&describe::field(run, &row), field));
    write!(text, "{:>seq$}  {writer}  {field}  {}", row.seq, describe::action(values, pos, VALUE_COLUMNS))?;
    describe::remark(run, pos).into_iter().try_for_each(|remark| write!(text, "  ({remark})"))?;
    Ok(writeln!(text)?)
}
