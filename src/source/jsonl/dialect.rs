//! How one log spells its records, worked out from its first lines and the user's flags.

use std::sync::LazyLock;

use anyhow::{Result, bail};
use foldhash::{HashMap, HashSet};
use indexmap::IndexMap;

use super::keys::{Key, act_named, bare, is_among, is_removal, is_spelling, outcome_named};
use super::pattern::Pattern;
use crate::text::listed;
use crate::value::{Map, Value};

/// Each name for a key is compared with each other one, and no real log has more.
const MOST_SPELLINGS: usize = 16;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Dialect {
    /// By exact spelling. Only keys that were chosen for this log.
    chosen: HashMap<String, Key>,
    /// Keys that the user placed inside other objects.
    pub paths: Vec<(Key, Vec<String>)>,
    pub pattern: Option<Pattern>,
    /// Whether keys that the sample did not have are judged by their names.
    guesses: bool,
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
        let is_free = |key: &Key| {
            let key = if *key == Key::Verdict { Key::Accepted } else { *key };
            !self.chosen.values().any(|taken| *taken == key) && !self.is_nested(key)
        };
        Key::named(name)
            .or_else(|| self.guesses.then(|| late_key(name)).flatten())
            .filter(is_free)
            .unwrap_or(Key::Extra)
    }

    fn means(&self, object: &Map, keys: &[Key]) -> bool {
        object.keys().any(|name| self.chosen.get(name).is_some_and(|key| keys.contains(key)))
            || keys.iter().any(|&key| self.is_nested(key))
    }

    fn is_nested(&self, key: Key) -> bool {
        self.paths.iter().any(|path| path.0 == key)
    }

    /// Chooses a meaning for the keys of sample objects. The user's `map` comes first.
    pub fn choose(objects: &[&Map], map: &[(String, String)]) -> Result<Dialect> {
        let mut dialect = Dialect { guesses: true, ..Dialect::native() };
        let mut settled = Vec::new();
        for (name, path) in map {
            let Some(key) = Key::named(name) else {
                bail!("--map cannot set \"{name}\"; it takes our keys, such as seq, writer, field, value and base");
            };
            settled.push(key);
            if path.contains('.') && !objects.iter().any(|object| object.contains_key(path)) {
                dialect.paths.push((key, path.split('.').map(String::from).collect()));
            } else {
                dialect.chosen.insert(path.clone(), key);
            }
        }
        let mut seen: IndexMap<&str, Vec<&Map>> = IndexMap::new();
        for object in objects {
            object
                .keys()
                .filter(|name| could_be_ours(name))
                .for_each(|name| seen.entry(name).or_default().push(object));
        }
        seen.truncate(MOST_SPELLINGS * Key::ALL.len());
        // In a log of ours, other keys are the user's own, however much they look like ours.
        let has = |object: &Map, names: [&str; 2]| names.iter().all(|name| object.contains_key(*name));
        let ours = [["writer", "field"], ["writer", "updates"], ["writer", "state"], ["writer", "to"]];
        let is_ours = objects.iter().any(|object| ours.iter().any(|&names| has(object, names)));
        let has_op = |op: &str| objects.iter().flat_map(|object| object.values()).any(|value| value == op);
        for tier in 0..3 {
            for &(key, own_name) in Key::ALL {
                let names = [own_name, key.aliases().0, key.aliases().1][tier];
                let is_open = match tier {
                    0 => true,
                    1 => {
                        !is_ours
                            || matches!(key, Key::Seq | Key::Value | Key::Base | Key::Version | Key::Op | Key::Refused)
                    }
                    _ => !is_ours || matches!(key, Key::Ts | Key::Accepted),
                };
                // These two mean what they do to us only beside our op for them.
                let is_theirs =
                    !is_ours && (key == Key::Event && !has_op("event") || key == Key::Result && !has_op("reduce"));
                if settled.contains(&key) || !is_open || is_theirs {
                    continue;
                }
                let mut candidates: Vec<&str> = seen.keys().copied().filter(|name| is_among(name, names)).collect();
                candidates
                    .retain(|name| !dialect.chosen.contains_key(*name) && dialect.suits(key, tier, name, &seen[name]));
                candidates.truncate(MOST_SPELLINGS);
                if tier == 0 && candidates.contains(&own_name) {
                    candidates.retain(|name| *name == own_name || !differ(objects, own_name, name));
                }
                if tier == 2 && !dialect.is_guess_sound(key, &candidates, objects) {
                    continue;
                }
                if key == Key::Ts {
                    candidates.truncate(1);
                }
                refuse_if_ambiguous(key, &candidates, objects)?;
                settled.extend((!candidates.is_empty()).then_some(key));
                dialect.chosen.extend(candidates.into_iter().map(|name| (name.to_owned(), key)));
            }
        }
        let is_flagged = objects.iter().any(|object| object.get("conflict") == Some(&Value::Bool(true)));
        let is_told = settled.iter().any(|key| matches!(key, Key::Accepted | Key::Refused))
            || dialect.chosen.contains_key("conflict");
        if is_flagged && !is_ours && !is_told && settled.contains(&Key::Field) {
            bail!(
                "\"conflict\" does not say whether a write applied; if not, give --map refused=conflict, and if so, --map note=conflict"
            );
        }
        // Our own spellings need no entry, so that a log's dialect stays the same as more of its keys appear.
        let respelt: Vec<Key> =
            dialect.chosen.iter().filter(|(name, key)| key.name() != *name).map(|entry| *entry.1).collect();
        dialect.chosen.retain(|_, key| respelt.contains(key));
        // What the sample has shown to be the user's own stays so.
        let is_own = |name: &&str| Key::named(name).is_none() && !matches!(dialect.key(name), Key::Extra | Key::Reader);
        for name in seen.keys().copied().filter(is_own).collect::<Vec<_>>() {
            dialect.chosen.entry(name.into()).or_insert(Key::Extra);
        }
        Ok(dialect)
    }

    /// Whether a name's values suit a meaning. Other output may use the same name, so records alone count, once known.
    fn suits(&self, key: Key, tier: usize, name: &str, holders: &[&Map]) -> bool {
        let is_record = |object: &&Map| self.means(object, &[Key::Field, Key::Updates, Key::State]);
        let records: Vec<&Map> = holders.iter().copied().filter(is_record).collect();
        let judged = if records.is_empty() { holders } else { &records };
        fits(key, tier, &judged.iter().filter_map(|object| object.get(name)).collect::<Vec<_>>())
    }

    /// Everyday words such as `name` and `data` are taken only beside keys that make a record likely.
    fn is_guess_sound(&self, key: Key, candidates: &[&str], objects: &[&Map]) -> bool {
        let holders = || objects.iter().filter(|object| candidates.iter().any(|name| object.contains_key(*name)));
        let beside = |keys: &[Key]| holders().any(|object| self.means(object, keys));
        let is_logged = |object: &&Map| object.keys().any(|name| is_among(name, "level levelname severity"));
        match key {
            // An application's log has such words beside a `node` or an `agent` all the time.
            Key::Field => beside(&[Key::Writer]) && (beside(&[Key::Value]) || !holders().all(is_logged)),
            Key::Value | Key::Op => beside(&[Key::Field]),
            Key::Updates | Key::State => beside(&[Key::Writer]) && !beside(&[Key::Field]),
            Key::Writer => {
                beside(&[Key::Field, Key::Value, Key::Updates, Key::State])
                    && !candidates
                        .iter()
                        .all(|name| objects.iter().filter_map(|object| object.get(*name)?.as_str()).all(is_op))
            }
            _ => beside(&[Key::Writer, Key::Field, Key::Updates, Key::State]),
        }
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
    let renamed = [Base, Op, Key::Refused, Superstep, Version];
    (respelt.into_iter().find(|key| is_spelling(name, key.name())))
        .or_else(|| renamed.into_iter().find(|key| is_among(name, key.aliases().0)))
        .or_else(|| is_among(name, Accepted.aliases().1).then_some(Key::Verdict))
}

pub fn could_be_ours(name: &str) -> bool {
    static NAMES: LazyLock<HashSet<String>> = LazyLock::new(|| {
        let names = Key::ALL.iter().flat_map(|&(key, own_name)| [own_name, key.aliases().0, key.aliases().1]);
        names.flat_map(str::split_whitespace).map(|name| bare(name).collect()).collect()
    });
    NAMES.contains(&bare(name).collect::<String>())
}

fn is_op(word: &str) -> bool {
    act_named(word).is_some() || is_removal(word)
}

/// Whether a key's values suit a meaning. Our own names always do, so that a bad value is reported.
fn fits(key: Key, tier: usize, values: &[&Value]) -> bool {
    let mut given = values.iter().filter(|value| !value.is_null());
    let word = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
    let is_count = |value: &&Value| word(value).parse::<u64>().is_ok();
    match key {
        _ if tier == 0 => true,
        Key::Seq if tier == 2 => {
            let ids: Option<Vec<u64>> = given.map(|value| word(value).parse().ok()).collect();
            ids.is_some_and(|ids| ids.is_sorted_by(|a, b| a < b))
        }
        Key::Seq | Key::Base | Key::Version => given.any(is_count),
        Key::Writer | Key::Field | Key::Run | Key::To => given.all(|value| value.is_string() || value.is_number()),
        Key::Updates | Key::State => given.all(|value| value.is_object()),
        Key::Op => given.any(|value| is_op(&word(value))),
        Key::Refused => given.all(|value| value.is_boolean()),
        Key::Accepted => given.all(|value| outcome_named(&word(value)).is_some()),
        _ => true,
    }
}

fn differ(objects: &[&Map], a: &str, b: &str) -> bool {
    objects
        .iter()
        .any(|object| object.get(a).zip(object.get(b)).is_some_and(|(a, b)| a != b && !a.is_null() && !b.is_null()))
}

fn refuse_if_ambiguous(key: Key, candidates: &[&str], objects: &[&Map]) -> Result<()> {
    if !candidates.iter().any(|a| candidates.iter().any(|b| differ(objects, a, b))) {
        return Ok(());
    }
    let names: Vec<String> = candidates.iter().map(|name| format!("\"{name}\"")).collect();
    let flags: Vec<String> = candidates.iter().map(|name| format!("--map {}={name}", key.name())).collect();
    bail!("{} could each be the {}; choose with {}", listed(&names), key.name(), flags.join(" or "))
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
