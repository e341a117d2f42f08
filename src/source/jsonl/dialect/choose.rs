//! Works out a log's dialect from its first lines and the user's flags.

use anyhow::{Result, bail};
use indexmap::IndexMap;

use super::{Dialect, STATUSES, could_be_ours};
use crate::source::jsonl::keys::{
    Key, act_named, act_of_word, is_among, is_loggers, is_plain_refusal, is_removal, outcome_named,
};
use crate::text::listed;
use crate::value::{Map, Value};

/// Each name for a key is compared with each other one, and no real log has more.
const MOST_SPELLINGS: usize = 16;

/// The names in a sample that could be keys of ours, each with the objects that have it.
type Seen<'a> = IndexMap<&'a str, Vec<&'a Map>>;

impl Dialect {
    /// Chooses a meaning for the keys of sample objects. The user's `map` comes first.
    pub fn choose(objects: &[&Map], map: &[(String, String)]) -> Result<Dialect> {
        let mut dialect = Dialect { guesses: true, ..Dialect::native() };
        for (name, path) in map {
            let Some(key) = Key::named(name) else {
                bail!("--map cannot set \"{name}\"; it takes our keys, such as seq, writer, field, value and base");
            };
            if path.contains('.') && !objects.iter().any(|object| object.contains_key(path)) {
                dialect.paths.push((key, path.split('.').map(String::from).collect()));
            } else {
                dialect.chosen.insert(path.clone(), key);
            }
        }
        let mut seen = Seen::new();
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
        dialect.choose_names(objects, &seen, is_ours)?;
        if !is_ours && dialect.has(Key::Field) {
            dialect.read_as_foreign(objects);
        }
        // Our own spellings need no entry, so that a log's dialect stays the same as more of its keys appear.
        let is_respelt = |(name, key): &(&String, &Key)| key.name() != *name || **key == Key::Refused;
        let respelt: Vec<Key> = dialect.chosen.iter().filter(is_respelt).map(|entry| *entry.1).collect();
        dialect.chosen.retain(|_, key| respelt.contains(key));
        // What the sample has shown to be the user's own stays so.
        let is_own = |name: &&str| {
            Key::named(name).is_none()
                && !matches!(dialect.key(name), Key::Extra | Key::Reader | Key::Refused | Key::Status)
        };
        for name in seen.keys().copied().filter(is_own).collect::<Vec<_>>() {
            dialect.chosen.entry(name.into()).or_insert(Key::Extra);
        }
        Ok(dialect)
    }

    /// Tries our own names, then those that can mean little else, and then everyday words.
    fn choose_names(&mut self, objects: &[&Map], seen: &Seen, is_ours: bool) -> Result<()> {
        let has_our_events = objects.iter().any(|object| object.get("op").is_some_and(|op| op == "event"));
        for tier in 0..3 {
            for &(key, own_name) in Key::ALL {
                let names = [own_name, key.aliases().0, key.aliases().1][tier];
                let is_open = match (tier, key) {
                    (_, Key::Refused) => false,
                    // Elsewhere it may be the op.
                    (0, Key::Event) => is_ours || has_our_events,
                    (0, _)
                    | (1, Key::Seq | Key::Value | Key::Base | Key::Version | Key::Op)
                    | (2, Key::Ts | Key::Accepted) => true,
                    _ => !is_ours,
                };
                if self.has(key) || !is_open {
                    continue;
                }
                let mut candidates: Vec<&str> = seen.keys().copied().filter(|name| is_among(name, names)).collect();
                candidates.retain(|name| !(self.chosen.contains_key(*name) || is_ours && is_among(name, STATUSES)));
                candidates.retain(|name| self.suits(key, tier, name, &seen[name]));
                candidates.truncate(MOST_SPELLINGS);
                if tier == 0 && candidates.contains(&own_name) {
                    candidates.retain(|name| *name == own_name || !differ(objects, own_name, name));
                }
                if tier == 2 && !self.is_guess_sound(key, &candidates, objects) {
                    continue;
                }
                if key == Key::Ts {
                    candidates.truncate(1);
                }
                refuse_if_ambiguous(key, &candidates, objects)?;
                self.chosen.extend(candidates.into_iter().map(|name| (name.to_owned(), key)));
            }
        }
        Ok(())
    }

    /// What more can be made of a log of writes that is not under our keys.
    fn read_as_foreign(&mut self, objects: &[&Map]) {
        self.is_foreign = true;
        let writes: Vec<&Map> = objects.iter().copied().filter(|object| self.means(object, &[Key::Field])).collect();
        let is_refusal = |write: &&Map| write.get("result").and_then(Value::as_str).is_some_and(is_plain_refusal);
        if !self.has(Key::Accepted) && writes.iter().any(is_refusal) {
            self.chosen.insert("result".into(), Key::Status);
        }
        let inner = |key: Key| {
            let mut members = writes.iter().flat_map(|write| write.iter());
            members.find_map(|(outer, value)| {
                Some((key, vec![outer.clone(), value.as_object()?.keys().find(|name| key.is_plainly(name))?.clone()]))
            })
        };
        // Where the value is kept inside an object, the writer and the version may be there with it.
        if !self.has(Key::Value) && inner(Key::Value).is_some() {
            let missing = [Key::Value, Key::Writer, Key::Version, Key::Base].into_iter().filter(|&key| !self.has(key));
            self.paths.extend(missing.filter_map(inner).collect::<Vec<_>>());
        }
        let mut signed = writes.iter().filter(|write| self.means(write, &[Key::Writer])).peekable();
        self.shuns_loggers = signed.peek().is_some() && !signed.any(|write| write.keys().any(|name| is_loggers(name)));
    }

    fn means(&self, object: &Map, keys: &[Key]) -> bool {
        object.keys().any(|name| self.chosen.get(name).is_some_and(|key| keys.contains(key)))
            || keys.iter().any(|&key| self.is_nested(key))
    }

    /// Whether a name's values suit a meaning. Other output may use the same name, so records alone count, once known.
    fn suits(&self, key: Key, tier: usize, name: &str, holders: &[&Map]) -> bool {
        // Among whole boards, a key and a value that nobody wrote are something else, such as Burr's attributes.
        let is_signed = |object: &&Map| {
            self.means(object, &[Key::Writer]) || object.keys().any(|name| is_among(name, Key::Writer.aliases().1))
        };
        if key == Key::Field && tier > 0 && self.has(Key::State) && !holders.iter().any(is_signed) {
            return false;
        }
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
        // One word such as `conflict` or `state_update` among others is a category, and no op.
        Key::Op => {
            let words: Vec<String> = given.map(|value| word(value)).collect();
            words.iter().any(|word| act_of_word(word).is_some() || is_removal(word))
                || !words.is_empty() && words.iter().all(|word| is_op(word))
        }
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
