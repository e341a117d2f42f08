//! How one log spells its records.

mod choose;

use std::sync::LazyLock;

use foldhash::{HashMap, HashSet};

use super::keys::{Key, bare, is_among, is_spelling};
use super::pattern::Pattern;
use crate::value::Map;

/// In a log of ours, these are as likely to be about the agent's task as about its write.
const STATUSES: &str = "status ok success";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dialect {
    /// By exact spelling. Only keys that were chosen for this log.
    chosen: HashMap<String, Key>,
    /// Keys that are inside other objects.
    pub paths: Vec<(Key, Vec<String>)>,
    pub pattern: Option<Pattern>,
    /// Whether keys that the sample did not have are judged by their names.
    guesses: bool,
    /// Its writes are not under our keys, so its flags such as `rejected` are taken at their word.
    is_foreign: bool,
    /// Its writes have writers and no log level, so a line with a level and no writer is a logger's.
    pub shuns_loggers: bool,
}

impl Dialect {
    /// Our own keys, and no guessing.
    pub fn native() -> Dialect {
        Dialect::default()
    }

    pub fn is_native(&self) -> bool {
        self.paths.is_empty() && self.chosen.iter().all(|(name, key)| *key == Key::Extra || Key::named(name).is_some())
    }

    /// What a top-level key means.
    pub fn key(&self, name: &str) -> Key {
        if let Some(&key) = self.chosen.get(name) {
            return key;
        }
        let is_free = |key: &Key| !self.has(if *key == Key::Verdict { Key::Accepted } else { *key });
        if Key::Refused.is_plainly(name) || name == "conflict" {
            let flag = if name == "conflict" { Key::Conflict } else { Key::Refused };
            return if self.is_foreign && is_free(&flag) { flag } else { Key::Extra };
        }
        if self.guesses && !self.is_foreign && is_among(name, STATUSES) {
            return if is_free(&Key::Accepted) { Key::Status } else { Key::Extra };
        }
        Key::named(name)
            .or_else(|| self.guesses.then(|| late_key(name)).flatten())
            .filter(is_free)
            .unwrap_or(Key::Extra)
    }

    fn has(&self, key: Key) -> bool {
        self.chosen.values().any(|&chosen| chosen == key) || self.is_nested(key)
    }

    fn is_nested(&self, key: Key) -> bool {
        self.paths.iter().any(|path| path.0 == key)
    }
}

/// The meaning of a key that only some lines have. A base or a refusal may first appear long after the sample, and
/// missing it would hide lost writes or change the board.
fn late_key(name: &str) -> Option<Key> {
    if !could_be_ours(name) {
        return is_spelling(name, "reader").then_some(Key::Reader);
    }
    use Key::{Accepted, Base, Message, Op, Overlaps, Superstep, To, Updates, Version};
    let respelt = [Accepted, Base, Message, Op, Overlaps, Key::Result, Superstep, To, Updates, Version];
    let renamed = [Base, Op, Superstep, Version];
    (respelt.into_iter().find(|key| is_spelling(name, key.name())))
        .or_else(|| renamed.into_iter().find(|key| is_among(name, key.aliases().0)))
        .or_else(|| is_among(name, Accepted.aliases().1).then_some(Key::Verdict))
}

fn could_be_ours(name: &str) -> bool {
    static NAMES: LazyLock<HashSet<String>> = LazyLock::new(|| {
        let names = Key::ALL.iter().flat_map(|&(key, own_name)| [own_name, key.aliases().0, key.aliases().1]);
        names.flat_map(str::split_whitespace).map(|name| bare(name).collect()).collect()
    });
    NAMES.contains(&bare(name).collect::<String>())
}

/// The dotted paths in sample objects, for telling the user what was seen.
pub fn paths_seen(objects: &[&Map]) -> Vec<String> {
    let mut paths = indexmap::IndexSet::new();
    for (name, value) in objects.iter().flat_map(|object| object.iter()) {
        match value.as_object().filter(|inner| !inner.is_empty()) {
            Some(inner) => paths.extend(inner.keys().take(6).map(|inner| format!("{name}.{inner}"))),
            None => drop(paths.insert(name.clone())),
        }
    }
    paths.into_iter().collect()
}

/// The path among `paths` that looks most like one of our keys.
pub fn likely_path(key: Key, paths: &[String]) -> Option<&str> {
    let names = [key.name(), key.aliases().0, key.aliases().1];
    let ends_in = |path: &str, names: &str| is_among(path.rsplit('.').next().unwrap_or(path), names);
    names.iter().find_map(|names| paths.iter().find(|path| ends_in(path, names))).map(String::as_str)
}
