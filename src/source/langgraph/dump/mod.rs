//! Dumps of `graph.stream()`, as JSON or as printed: recognising one, and splitting it into runs.

mod chunk;
mod lane;

use anyhow::Result;
use foldhash::HashMap;
use indexmap::IndexMap;

use self::chunk::{Chunk, Mode, is_update, own_members};
use super::step::{beyond, items};
use super::{messages, objects};
use crate::source::Options;
use crate::source::documents::{Content, Document, pieces};
use crate::source::import::Sink;
use crate::value::{Map, Value, same};

/// The run of a dump that names no thread.
const UNNAMED: &str = "stream";

/// Keys that mark a logger's lines, which can otherwise pass for a `values` stream.
const LOGGER_KEYS: [&str; 11] =
    ["level", "levelname", "severity", "msg", "logger", "event", "ts", "time", "timestamp", "@timestamp", "asctime"];

fn read(document: Document) -> Option<Chunk> {
    chunk::read(document.prefix, objects::tidy(document.value, objects::from_printed))
}

/// A mode's name in front of a line does not count, since a logger's prefix may have such a word.
pub fn is_wrapped(documents: &[Document]) -> bool {
    let marked = documents.iter().filter_map(|found| chunk::read("", found.value.clone())).filter(|it| it.is_marked);
    marked.count() * 2 > documents.len()
}

pub fn recognises(documents: &[Document]) -> bool {
    let chunks: Vec<Chunk> = documents.iter().cloned().filter_map(read).collect();
    if chunks.iter().any(|chunk| chunk.is_marked) {
        return true;
    }
    let bare: Vec<&Map> = chunks.iter().map(|chunk| &chunk.data).collect();
    let has_messages = |data: &Map| data.values().any(is_conversation);
    if are_updates(&bare) {
        let updates = || bare.iter().flat_map(|data| own_members(data)).filter_map(|(_, update)| update.as_object());
        let fields: Vec<&String> = updates().flat_map(Map::keys).collect();
        let logs = fields.iter().filter(|field| is_logger_key(field)).count() * 2 > bare.len();
        return updates().any(has_messages) || !fields.is_empty() && !logs && names_vary(&bare);
    }
    bare.iter().any(|data| has_messages(data)) || accumulate(&bare)
}

fn is_logger_key(key: &str) -> bool {
    LOGGER_KEYS.iter().any(|known| known.eq_ignore_ascii_case(key))
}

/// Whether a value holds LangChain's own messages. A printed one still has its envelope here.
fn is_conversation(value: &Value) -> bool {
    let is_own = |item: &Value| item["role"] == "human" || item["role"] == "ai";
    items(value)
        .iter()
        .any(|item| item.get("additional_kwargs").is_some() || messages::is_message(item) && is_own(item))
}

fn names_vary(bare: &[&Map]) -> bool {
    bare.windows(2).any(|pair| pair[0].keys().next() != pair[1].keys().next())
}

fn are_updates(bare: &[&Map]) -> bool {
    // A state with one field can have the shape of one node's updates.
    let is_list = bare.iter().all(|data| data.values().all(Value::is_array));
    let is_state = !names_vary(bare) && (is_list || accumulate(bare));
    bare.iter().filter(|data| is_update(data)).count() * 2 > bare.len() && !is_state
}

/// Whether objects behave like one state over time: it mostly keeps its keys and some values, and somewhere it grows.
fn accumulate(bare: &[&Map]) -> bool {
    let grew = |old: &Value, new: &Value| match (old, new) {
        (Value::Array(old), Value::Array(new)) => beyond(old, new).is_some_and(|more| !more.is_empty()),
        (Value::Object(old), Value::Object(new)) => {
            new.len() > old.len() && old.iter().all(|(key, old)| new.get(key).is_some_and(|new| same(old, new)))
        }
        _ => false,
    };
    let (mut carried, mut grown) = (0, false);
    for pair in bare.windows(2) {
        let kept: Option<Vec<_>> = own_members(pair[0]).map(|(key, old)| Some((old, pair[1].get(key)?))).collect();
        let Some(kept) = kept else { continue };
        carried += usize::from(kept.iter().any(|(old, new)| same(old, new) || grew(old, new)));
        grown |= pair[1].len() > kept.len() || kept.iter().any(|(old, new)| grew(old, new));
    }
    grown
        && carried * 2 + 1 >= bare.len()
        && !bare.iter().take(1).flat_map(|data| data.keys()).any(|key| is_logger_key(key))
}

pub fn import(text: &str, options: &Options, sink: &mut Sink) -> Result<()> {
    let (mut chunks, mut failed) = (Vec::new(), false);
    for mut piece in pieces(text, objects::build) {
        let chunk = match std::mem::replace(&mut piece.content, Content::Text) {
            Content::Document(document) => read(document),
            other => {
                piece.content = other;
                None
            }
        };
        match chunk {
            Some(chunk) => {
                failed &= chunk.mode == Mode::Bare && !is_update(&chunk.data);
                chunks.push((chunk, piece));
            }
            None => {
                failed |= piece.text.contains("InvalidUpdateError");
                sink.pass_over(&piece)?;
            }
        }
    }
    let bare: Vec<&Map> =
        chunks.iter().filter(|(chunk, _)| chunk.mode == Mode::Bare).map(|(chunk, _)| &chunk.data).collect();
    let (updates, all_bare) = (are_updates(&bare), bare.len() == chunks.len());
    let mut lanes = Lanes::default();
    for (mut chunk, piece) in chunks {
        if chunk.mode == Mode::Bare {
            if !all_bare || updates && !is_update(&chunk.data) {
                sink.pass_over(&piece)?;
                continue;
            }
            chunk.mode = if updates { Mode::Updates } else { Mode::Values };
        }
        lanes.add(chunk);
    }
    let classless = text.contains("\"content=");
    let elided = text.contains("[Object]") || text.contains("[Array]");
    let mut lanes: Vec<_> = lanes.by_run.into_iter().collect();
    // The last run is the one shown first.
    lanes
        .sort_by_key(|(_, (latest, chunks))| (chunks.first().is_some_and(|chunk| chunk.namespace.is_empty()), *latest));
    let last = lanes.len();
    for (place, (run, (_, chunks))) in lanes.into_iter().enumerate() {
        let mut history = lane::history(chunks, failed && place + 1 == last);
        if classless {
            history.note(
                "Messages were dumped as text with no class, so a role that they do not reveal shows as human.",
                false,
            );
        }
        if elided {
            history.note("console.log left out nested values. Dump with JSON.stringify to keep them.", true);
        }
        history.tell(&run, options, sink)?;
    }
    Ok(())
}

/// Sorts chunks by thread and namespace. Only checkpoints name the thread.
#[derive(Default)]
struct Lanes {
    /// Each run's chunks, with the place in the dump of its latest.
    by_run: IndexMap<String, (usize, Vec<Chunk>)>,
    thread: Option<String>,
    thread_of_task: HashMap<String, String>,
    count: usize,
}

impl Lanes {
    fn add(&mut self, chunk: Chunk) {
        let id = |task: Option<&Value>| task.map(objects::key).unwrap_or_default();
        if chunk.mode == Mode::Checkpoint
            && let Some(thread) = chunk.data["config"].pointer("/configurable/thread_id").map(objects::key)
        {
            self.thread_of_task
                .extend(items(&chunk.data["tasks"]).iter().map(|task| (id(task.get("id")), thread.clone())));
            self.thread = Some(thread);
        }
        let is_task = matches!(chunk.mode, Mode::TaskStart | Mode::TaskResult);
        let thread = self.thread_of_task.get(&id(chunk.data.get("id"))).filter(|_| is_task).or(self.thread.as_ref());
        let thread = thread.map_or(UNNAMED, String::as_str);
        let run = if chunk.namespace.is_empty() { thread.into() } else { format!("{thread}/{}", chunk.namespace) };
        self.count += 1;
        let (latest, chunks) = self.by_run.entry(run).or_default();
        *latest = self.count;
        chunks.push(chunk);
    }
}
