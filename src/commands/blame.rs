//! `blame`: who put each field, list item and object key there.

use std::io::Write;

use anyhow::Result;

use super::args::Input;
use super::load::{Need, cursor};
use super::output::{Out, VALUE_COLUMNS};
use super::state::board_table;
use crate::describe;
use crate::run::query::{Label, Progress, parse_seq};
use crate::run::{FieldId, NOBODY, Pos, Run, Values};
use crate::value::json::Object;
use crate::value::{Value, show};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,
    /// One field [default: all]
    #[arg(help_heading = None)]
    field: Option<String>,
    /// The seq to stop at [default: the last]
    #[arg(long, value_name = "SEQ", value_parser = parse_seq, help_heading = None)]
    at: Option<u64>,
}

/// A field's value, or one part of it, and the write that put it there.
struct Line<'a> {
    field: FieldId,
    part: Option<Label>,
    value: &'a Value,
    author: Pos,
}

pub fn run(args: &Args, out: &mut Out) -> Result<()> {
    let loaded = args.input.load(Need::Board)?;
    let Some(run) = loaded.run()? else { return print_rows(&[], args.input.json, out) };
    let cursor = cursor(run, args.at);
    let fields = match &args.field {
        Some(name) => vec![run.field_named(name)?],
        None => run.board_fields(cursor).collect(),
    };
    let (mut reader, mut rows, mut text) = (run.reader(), Vec::new(), Vec::new());
    let mut values = Values::new(&run.index, &mut *reader);
    for field in fields {
        let blame = values.blame(field, cursor, usize::MAX, &Progress::default())?;
        let (Some(value), Some(author)) = (&blame.value, run.index.last_write(field, cursor)) else {
            rows.push(vec![describe::name(run.index.fields.get(field)), "(unset)".into()]);
            continue;
        };
        let parts = blame.parts().map(|(label, value, by)| Line {
            field,
            part: Some(label),
            value,
            author: by.unwrap_or(author),
        });
        for line in std::iter::once(Line { field, part: None, value, author }).chain(parts) {
            let ts = values.reader.ts(run.index.row(line.author).place)?;
            if args.input.json {
                line.write_json(run, cursor, &ts, &mut text);
                out.write_all(&text)?;
                text.clear();
            } else {
                rows.push(line.cells(run, cursor, &ts));
            }
        }
    }
    print_rows(&rows, args.input.json, out)
}

fn print_rows(rows: &[Vec<String>], is_json: bool, out: &mut Out) -> Result<()> {
    if is_json { Ok(()) } else { board_table(rows, out) }
}

impl Line<'_> {
    fn write_json(&self, run: &Run, cursor: Pos, ts: &Option<Value>, text: &mut Vec<u8>) {
        let (index, row) = (&run.index, run.index.row(self.author));
        let mut line = Object::new(text);
        line.member("field", index.fields.get(self.field));
        match &self.part {
            Some(Label::Item(nth)) => line.member("item", nth),
            Some(Label::Key(key)) => line.member("key", key),
            None => &mut line,
        };
        line.member("value", self.value)
            .member("writer", &(row.writer != NOBODY).then(|| index.writers.get(row.writer)));
        let age = index.writes_until(cursor) - index.writes_until(self.author + 1);
        line.member("seq", &row.seq).member("writes_ago", &age).optional("ts", ts).end();
    }

    fn cells(&self, run: &Run, cursor: Pos, ts: &Option<Value>) -> Vec<String> {
        let (row, outline) = (run.index.row(self.author), crate::record::Outline::of(Some(self.value)));
        let (name, size) = match &self.part {
            Some(label) => (format!("  {}", describe::label(label)), None),
            None => (describe::name(run.index.fields.get(self.field)), describe::size(outline.shape, outline.count)),
        };
        let value = size.unwrap_or_else(|| show::brief(self.value, VALUE_COLUMNS));
        let mut cells = vec![
            name,
            value,
            describe::writer(run, &row),
            format!("#{}", row.seq),
            describe::age(run, self.author, cursor),
        ];
        cells.extend(ts.as_ref().map(describe::time));
        cells
    }
}
