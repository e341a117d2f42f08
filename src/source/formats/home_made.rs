//! Works out how a log of records is laid out: inside printed boards, spread over lines, or one to a line.

use std::sync::Arc;

use anyhow::{Result, bail};

use super::doubt::doubt;
use super::sample::Sample;
use super::{DOCUMENTS, LINES, NATIVE, Plan, TEXT};
use crate::source::Options;
use crate::source::jsonl::dialect::Dialect;
use crate::source::jsonl::has_records;
use crate::source::jsonl::pattern::Pattern;
use crate::value::{Map, json};

pub fn plan(sample: &Sample, options: &Options) -> Result<Plan> {
    let forced = options.format.as_deref();
    let may_import = forced.is_none_or(|name| name == DOCUMENTS.name);
    if may_import && let Some(dialect) = dialect_of_boards(sample, options)? {
        return Ok(as_documents(dialect));
    }
    let dialect = Dialect::choose(&sample.objects(), &options.map)?;
    let records = spread_of_records(sample, &dialect);
    let needs_import = records.contains(&true) || !records.is_empty() && !has_records(sample.text.as_bytes(), &dialect);
    if may_import && (forced.is_some() || needs_import) {
        return Ok(as_documents(dialect));
    }
    // Read line by line, the inner parts of such a file could pass for records.
    let is_other_data = records.is_empty() && !sample.has_text && sample.is_spread.first() == Some(&true);
    if may_import && is_other_data && options.pattern.is_none() {
        return Ok(Plan { doubt: Some(doubt(sample, options)), is_cut: sample.is_cut, ..as_documents(dialect) });
    }
    as_lines(dialect, !records.is_empty(), sample, options)
}

/// A board whose log is still empty is known only by the name `log`, so it is the last thing to try.
pub fn or_empty_board(plan: Plan, sample: &Sample, options: &Options) -> Plan {
    let is_open = options.format.is_none() && (plan.doubt.is_some() || plan.name == TEXT);
    let is_empty_board = sample.entries().is_empty() && sample.logs().any(|log| log.0 == "log");
    if is_open && is_empty_board { Plan::importing(&DOCUMENTS) } else { plan }
}

/// The dialect of the entries in printed boards, if they are records.
fn dialect_of_boards(sample: &Sample, options: &Options) -> Result<Option<Dialect>> {
    let entries = sample.entries();
    let dialect = Dialect::choose(&entries, &options.map)?;
    Ok(entries.iter().any(|entry| is_record(entry, &dialect)).then_some(dialect))
}

/// For each document that is a record, whether it is spread.
fn spread_of_records(sample: &Sample, dialect: &Dialect) -> Vec<bool> {
    let documents = sample.documents.iter().zip(&sample.is_spread);
    let records = documents.filter(|(found, _)| found.value.as_object().is_some_and(|it| is_record(it, dialect)));
    records.map(|(_, &is_spread)| is_spread).collect()
}

fn is_record(object: &Map, dialect: &Dialect) -> bool {
    has_records(json::to_string(object).as_bytes(), dialect)
}

fn as_documents(dialect: Dialect) -> Plan {
    Plan { dialect: Arc::new(dialect), ..Plan::importing(&DOCUMENTS) }
}

fn as_lines(mut dialect: Dialect, has_objects: bool, sample: &Sample, options: &Options) -> Result<Plan> {
    let must_be_text = options.format.as_deref() == Some(TEXT);
    dialect.pattern = match &options.pattern {
        Some(regex) => Some(Pattern::new(regex)?),
        None if must_be_text || !has_objects => Pattern::built_in(sample.text),
        None => None,
    };
    let name = match dialect.pattern {
        Some(_) => TEXT,
        None if must_be_text => bail!("text lines need --pattern"),
        None if dialect.is_native() => NATIVE,
        None => LINES,
    };
    // Lines inside a value that is cut short prove nothing until the rest of it has been seen.
    let is_recognised = has_objects || !sample.is_cut && has_records(sample.bytes, &dialect);
    let doubt = (!is_recognised).then(|| doubt(sample, options));
    Ok(Plan { name, import: None, dialect: Arc::new(dialect), doubt, is_cut: sample.is_cut })
}
