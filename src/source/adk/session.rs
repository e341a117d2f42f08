//! Turns a session into records that end on the state ADK stored.

use std::collections::HashMap;
use std::io;

use super::event::Event;
use super::lanes::Lanes;
use crate::record::{Body, Op, Outcome, Record, SourceNote};
use crate::source::import::Sink;
use crate::value::{Map, Value, same};

/// What identifies a session.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Key {
    pub app: String,
    pub user: String,
    pub id: String,
}

/// A distinct name for each session: its id, with its app and user where ids repeat.
pub fn run_names<'a>(keys: impl Iterator<Item = &'a Key> + Clone) -> Vec<String> {
    let mut ids: HashMap<&str, usize> = HashMap::new();
    keys.clone().for_each(|key| *ids.entry(&key.id).or_default() += 1);
    let mut uses: HashMap<String, usize> = HashMap::new();
    let name = |Key { app, user, id }: &Key| {
        let name = if ids.get(id.as_str()) == Some(&1) { id.clone() } else { format!("{app}/{user}/{id}") };
        match *uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1) {
            1 => name,
            count => format!("{name}#{count}"),
        }
    };
    keys.map(name).collect()
}

#[derive(Default)]
pub struct Session {
    pub events: Vec<Event>,
    /// The state at the end, with the `app:` and `user:` keys, if the source has it.
    pub stored: Option<Map>,
}

impl Session {
    /// An export lists events by when they were built. Where the stored value shows that a write was applied after a
    /// parallel one that is listed later, this moves it there.
    pub fn restore_order(&mut self) {
        let Some(stored) = &self.stored else { return };
        // For each field, the last event to write it, and the last to write its stored value.
        let mut fields: HashMap<&str, (usize, Option<usize>)> = HashMap::new();
        for (at, event) in self.events.iter().enumerate() {
            for (field, value) in event.applied().filter(|(field, _)| !is_shared(field)) {
                let (last, winner) = fields.entry(field).or_default();
                *last = at;
                *winner = stored.get(field).filter(|kept| same(kept, value)).map(|_| at).or(*winner);
            }
        }
        let mut lanes = Lanes::default();
        let positions: Vec<_> = self.events.iter().map(|event| lanes.enter(&event.invocation, &event.branch)).collect();
        let mut places: Vec<_> = (0..self.events.len()).collect();
        for (last, winner) in fields.into_values() {
            if let Some(winner) = winner.filter(|&winner| positions[winner].is_alongside(&positions[last])) {
                places[winner] = places[winner].max(last);
            }
        }
        let mut placed: Vec<_> = places.into_iter().zip(self.events.drain(..)).collect();
        placed.iter_mut().enumerate().for_each(|(at, (place, event))| event.moved = *place != at);
        placed.sort_by_key(|(place, event)| (*place, event.moved));
        self.events = placed.into_iter().map(|(_, event)| event).collect();
    }

    pub fn import(self, run: &str, sink: &mut Sink) -> io::Result<()> {
        let mut out = Output { run, sink, seq: 0, lanes: Lanes::default() };
        let mut board: Map = self.events.iter().flat_map(Event::applied).map(|(k, v)| (k.clone(), v.clone())).collect();
        let wrote = !board.is_empty();
        let merged_tools = self.events.iter().any(Event::merges_tools);

        let unwritten = self.stored.iter().flatten().filter(|(key, _)| !is_shared(key) && !board.contains_key(*key));
        let initial: Map = unwritten.map(|(key, value)| (key.clone(), value.clone())).collect();
        if !initial.is_empty() {
            board.extend(initial.clone());
            out.push(noted(Body::State(initial), "No event writes these keys: the session was created with them."))?;
        }
        for event in self.events {
            out.event(event)?;
        }
        match self.stored {
            Some(stored) => out.settle(board, stored)?,
            None => out.note(NO_STORED_STATE, true)?,
        }

        out.note(if wrote { NO_READS } else { NO_WRITES }, false)?;
        for (text, applies) in [(MERGED_TOOLS, merged_tools), (ROUNDS, out.lanes.assumed_rounds)] {
            if applies {
                out.note(text, false)?;
            }
        }
        Ok(())
    }
}

const NO_WRITES: &str =
    "This session wrote no state. Its agents share only the conversation, unless they use output_key or set state.";
const NO_READS: &str =
    "ADK records no reads or versions, so a lost write can only be suspected, and only between parallel branches.";
const NO_STORED_STATE: &str = "There are only events here, with no stored state to check them against. Keys that the \
    session started with, or that other sessions changed, are missing.";
const MERGED_TOOLS: &str =
    "ADK merged parallel tool calls into one event. If two wrote the same key, the losing write was never recorded.";
const ROUNDS: &str = "ADK does not mark a loop's rounds. Where an agent wrote a key again after a parallel one had, \
    that was taken for a new round, which had seen the last.";

/// Whether other sessions can change a key.
fn is_shared(key: &str) -> bool {
    key.starts_with("app:") || key.starts_with("user:")
}

fn noted(body: Body, note: &str) -> Record {
    Record { body, note: Some(note.into()), ..Record::default() }
}

/// A value that ADK worked out. Unlike an agent's plain write, it cannot have dropped anything by mistake.
fn worked_out(field: String, value: Value) -> Body {
    Body::Write { field, op: Some(Op::Reduce), value: Some(value.clone()), result: Some(value) }
}

struct Output<'a, 'b> {
    run: &'a str,
    sink: &'a mut Sink<'b>,
    seq: u64,
    lanes: Lanes,
}

impl Output<'_, '_> {
    fn push(&mut self, record: Record) -> io::Result<()> {
        let seq = (!matches!(record.body, Body::SourceNote(_))).then_some(self.seq);
        self.sink.push(&Record { run: Some(self.run.into()), seq, ..record })
    }

    fn note(&mut self, text: &str, uncertain: bool) -> io::Result<()> {
        self.push(Record { body: Body::SourceNote(SourceNote { text: text.into(), uncertain }), ..Record::default() })
    }

    fn event(&mut self, mut event: Event) -> io::Result<()> {
        self.seq += 1;
        let position = self.lanes.enter(&event.invocation, &event.branch);
        let mut shared = Record { writer: event.writer.take(), ts: event.ts.take(), ..Record::default() };
        if event.delta.is_empty() {
            return self.push(Record { body: event.take_body(), extra: event.take_extra(), ..shared });
        }
        if event.partial {
            shared.outcome = Outcome::Pending;
            shared.note = Some("Part of a streamed answer, which ADK does not apply.".into());
        } else if event.rewind {
            shared.note = Some("A rewind: ADK puts back the earlier value, or null if there was none.".into());
        } else if event.moved {
            shared.note = Some("The export lists this earlier, but the stored state shows it was applied here.".into());
        }
        for (field, value) in std::mem::take(&mut event.delta) {
            let mut record = Record { extra: event.take_extra(), ..shared.clone() };
            if !event.partial {
                record.overlaps = self.lanes.write(&field, self.seq, &record.writer, &position);
            }
            record.body = match event.rewind {
                true => worked_out(field, value),
                false => Body::Write { field, op: None, value: Some(value), result: None },
            };
            self.push(record)?;
        }
        Ok(())
    }

    /// Brings the replayed board to the stored one.
    fn settle(&mut self, mut board: Map, stored: Map) -> io::Result<()> {
        let differs = |board: &Map, key: &str, value| !board.get(key).is_some_and(|ours| same(ours, value));
        let elsewhere = stored.iter().filter(|(key, value)| is_shared(key) && differs(&board, key, value));
        let elsewhere: Map = elsewhere.map(|(key, value)| (key.clone(), value.clone())).collect();
        self.seq += u64::from(!elsewhere.is_empty());
        for (field, value) in elsewhere {
            board.insert(field.clone(), value.clone());
            let note = "Sessions share this key. Its stored value was set outside these events, at an unknown time.";
            self.push(Record { writer: Some("(shared state)".into()), ..noted(worked_out(field, value), note) })?;
        }
        if board.len() != stored.len() || stored.iter().any(|(key, value)| differs(&board, key, value)) {
            self.seq += 1;
            self.push(noted(Body::State(stored), "The state that ADK stored, which these events do not add up to."))?;
        }
        Ok(())
    }
}
