//! Says why a sample gave no record, and what to try.

use super::sample::Sample;
use crate::source::Options;
use crate::source::jsonl::dialect::{likely_path, paths_seen};
use crate::source::jsonl::keys::Key;
use crate::text::{clip, listed};

pub fn is_binary(bytes: &[u8]) -> bool {
    bytes[..bytes.len().min(8192)].contains(&0)
}

pub fn doubt(sample: &Sample, options: &Options) -> String {
    let entries = sample.entries();
    let paths = paths_seen(&if entries.is_empty() { sample.objects() } else { entries });
    if is_binary(sample.bytes) {
        "it is a binary file; give a text log (UTF-8, or UTF-16 with a byte order mark), gzip of one, or a LangGraph or ADK database".into()
    } else if paths.is_empty() && str::from_utf8(sample.bytes).is_err_and(|error| error.error_len().is_some()) {
        "no record was found, and it is not UTF-8; save the log as UTF-8".into()
    } else if options.pattern.is_some() {
        "no line matches --pattern; try it on one line of the file".into()
    } else if paths.is_empty() && sample.is_cut {
        "it ends inside a value, before any record; check that it was written to the end".into()
    } else if paths.is_empty() {
        r"no record was found; write JSON lines with writer, field and value, or read text lines with --pattern '(?<writer>\S+) set (?<field>\S+) to (?<value>.*)'".into()
    } else {
        unknown_keys(&paths)
    }
}

fn unknown_keys(paths: &[String]) -> String {
    let guess = |key: Key| format!("{}={}", key.name(), clip(likely_path(key, paths).unwrap_or("KEY"), 80));
    // Without these, a log that could prove a lost write would pass.
    let is_inner = |&key: &Key| {
        likely_path(key, paths)
            .is_some_and(|path| path.contains('.') && key.is_plainly(path.rsplit('.').next().unwrap_or(path)))
    };
    let evidence = [Key::Seq, Key::Op, Key::Base, Key::Version, Key::Accepted].into_iter().filter(is_inner);
    let shown: Vec<String> = paths.iter().take(16).map(|path| clip(path, 40).into()).collect();
    let may_be_states = likely_path(Key::Writer, paths).is_none() && likely_path(Key::Field, paths).is_none();
    format!(
        "no record was found among the keys {}; name them with --map {}{}",
        listed(&shown),
        [Key::Writer, Key::Field, Key::Value].into_iter().chain(evidence).map(guess).collect::<Vec<_>>().join(","),
        if may_be_states { ", or for a LangGraph dump give --format-in langgraph-stream" } else { "" }
    )
}
