//! Text lines, read through a regular expression whose groups are named after our keys.

use anyhow::{Result, bail};
use regex::Regex;

use super::keys::Key;
use crate::value::{Map, Value, literal};

/// What two classroom programs print.
const BUILT_IN: [(&str, &str); 2] = [
    (" escribió ", r"^\s*#(?<seq>[0-9]+)\s+(?<writer>\S+)\s+escribió\s+(?<field>[^=\s]+)\s*=\s*(?<value>.*)"),
    (
        " desde la versión ",
        r"^\s*(?<writer>\S+)\s+escribe\s+(?<field>\S+)\s+desde la versión (?<base>[0-9]+):\s*(?:aplicada(?:, registro en la versión (?<version>[0-9]+))?|(?<accepted>CONFLICTO))",
    ),
];

#[derive(Clone, Debug)]
pub struct Pattern(Regex);

impl PartialEq for Pattern {
    fn eq(&self, other: &Pattern) -> bool {
        self.0.as_str() == other.0.as_str()
    }
}

impl Pattern {
    pub fn new(regex: &Regex) -> Result<Pattern> {
        let names = || regex.capture_names().flatten();
        if !names().any(|name| matches!(Key::named(name), Some(Key::Field | Key::Updates | Key::State | Key::To))) {
            bail!(r"--pattern needs named groups, as in '(?<writer>\S+) set (?<field>\S+) to (?<value>.*)'");
        }
        Ok(Pattern(regex.clone()))
    }

    /// The built-in pattern that a line of `sample` matches. Each is compiled only if its words are there.
    pub fn built_in(sample: &str) -> Option<Pattern> {
        let likely = BUILT_IN.iter().filter(|(words, _)| sample.contains(words));
        let mut patterns = likely.filter_map(|(_, regex)| Regex::new(regex).ok().map(Pattern));
        patterns.find(|pattern| sample.split(['\r', '\n']).any(|line| pattern.0.is_match(line)))
    }

    pub fn read(&self, line: &str) -> Option<Map> {
        let line = line.trim_end();
        let groups = self.0.captures(line)?;
        let mut record = Map::new();
        for (name, found) in
            self.0.capture_names().flatten().filter_map(|name| Some((name, groups.name(name)?.as_str())))
        {
            let is_name = matches!(Key::named(name), Some(Key::Writer | Key::Field | Key::Run | Key::To | Key::Note));
            let value = literal::parse(found).ok().filter(|value| !is_name || value.is_string());
            record.insert(name.into(), value.unwrap_or_else(|| found.into()));
        }
        if record.contains_key("field") && !self.0.capture_names().any(|name| name == Some("value")) {
            // The line stands in for the value, so that different writes do not pass for equal ones.
            record.insert("value".into(), Value::String(format!("(value not printed) {}", line.trim_start())));
        }
        Some(record)
    }
}
