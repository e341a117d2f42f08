//! `runs`: the runs in a source, or the logs in a folder.

use std::io::Write;
use std::path::Path;

use anyhow::Result;
use serde_json::json;

use super::args::Input;
use super::load::Need;
use super::output::{Out, table};
use crate::describe;
use crate::source::folder::logs_in;
use crate::value::{Value, json};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    input: Input,
}

pub fn run(Args { input }: &Args, out: &mut Out) -> Result<()> {
    if input.source.is_dir() {
        return list_folder(&input.source, input.json, out);
    }
    let loaded = input.load(Need::List)?;
    let log = &loaded.log;
    let default = log.listing.last().map(|run| &run.id).or(log.latest().map(|run| &run.id));
    let rows = describe::runs(log).into_iter().map(|listed| {
        let (is_default, entries) = (Some(&listed.id) == default, log.find(&listed.id).map(|run| run.index.len()));
        let cells = vec![
            describe::name(&listed.id),
            describe::name(&listed.about),
            if is_default { "(default)" } else { "" }.into(),
        ];
        (json!({"run": listed.id, "about": listed.about, "entries": entries, "default": is_default}), cells)
    });
    print(rows, input.json, out)
}

pub fn list_folder(folder: &Path, as_json: bool, out: &mut Out) -> Result<()> {
    let rows = logs_in(folder)?.into_iter().map(|log| {
        let (path, modified) = (log.path.display().to_string(), describe::modified(log.modified));
        let cells = vec![describe::name(&path), describe::bytes(log.bytes), modified.clone()];
        (json!({"source": path, "bytes": log.bytes, "modified": modified}), cells)
    });
    print(rows, as_json, out)
}

fn print(mut rows: impl Iterator<Item = (Value, Vec<String>)>, as_json: bool, out: &mut Out) -> Result<()> {
    if as_json {
        return rows.try_for_each(|(object, _)| Ok(writeln!(out, "{}", json::to_string(&object))?));
    }
    Ok(table(out, &rows.map(|(_, cells)| cells).collect::<Vec<_>>())?)
}
