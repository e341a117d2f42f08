//! What kind of line an object's members make, and what became of its write.

use super::keys::{Key, act_named, is_idle, is_loggers, is_plain_refusal, is_removal, names_refusal, outcome_named};
use super::members::{Flaw, Members, each_member};
use super::scan::Token;
use crate::record::{Act, Declared, Op, Outcome, Shape};
use crate::value::Value;

const UNCLEAR_CONFLICT: &str =
    "its `conflict` does not say whether it applied (--map refused=conflict says no, and --map note=conflict yes)";

#[derive(Debug)]
pub enum Line {
    /// With whether the op was given.
    Entry(Act, bool),
    Updates(Op, bool),
    Declaration(Vec<Declared>),
    SourceNote,
    Passed,
    NoRecord,
}

impl Members {
    #[inline(always)]
    pub fn outcome(&self, bytes: &[u8]) -> Result<Outcome, Flaw> {
        let Some(word) = self.text(bytes, Key::Accepted) else {
            let is_true = |key| self.get(key).is_some_and(|flag| flag.of(bytes) == b"true");
            // Beside a base, `"ok": false` is the answer to a version check.
            let refuses = |word: &str| is_plain_refusal(word) || word == "false" && self.has(Key::Base);
            if is_true(Key::Refused)
                || self.text(bytes, Key::Status).is_some_and(|word| refuses(&word))
                || self.text(bytes, Key::Op).is_some_and(|op| names_refusal(&op))
            {
                return Ok(Outcome::Refused);
            }
            return match self.text(bytes, Key::Verdict).and_then(|word| outcome_named(&word)) {
                None if is_true(Key::Conflict) && !self.has(Key::Refused) => Err(UNCLEAR_CONFLICT.into()),
                outcome => Ok(outcome.unwrap_or_default()),
            };
        };
        outcome_named(&word).ok_or_else(|| self.flaw(bytes, Key::Accepted, "true, false or \"pending\""))
    }

    #[inline(always)]
    pub fn line(&self, bytes: &[u8]) -> Result<Line, Flaw> {
        if self.has(Key::Field)
            & self.has(Key::Value)
            & !self.has(Key::Op)
            & !self.has(Key::Updates)
            & !self.has(Key::Reader)
        {
            return Ok(Line::Entry(Act::Write(Op::Set), false));
        }
        self.less_usual_line(bytes)
    }

    fn less_usual_line(&self, bytes: &[u8]) -> Result<Line, Flaw> {
        let is_object = |key| self.get(key).is_some_and(|token| token.is(Shape::Object));
        let writes = is_object(Key::Updates) || self.has(Key::Field);
        let is_addressed = self.has(Key::Seq) || self.has(Key::Writer);
        let has_value = self.get(Key::Value).is_some_and(|token| !token.is(Shape::Null));
        let op = self.text(bytes, Key::Op);
        let (act, is_given) = match op.as_deref().map(act_named) {
            None if self.has(Key::Reader) && self.has(Key::Field) => (Act::Read, true),
            Some(None) if op.as_deref().is_some_and(is_idle) => return Ok(Line::NoRecord),
            Some(None) if self.has(Key::Field) && !has_value && op.as_deref().is_some_and(is_removal) => {
                (Act::Write(Op::Delete), true)
            }
            Some(None)
                if writes
                    && (self.has(Key::Value) || is_object(Key::Updates) || is_addressed && !self.is_logged(bytes)) =>
            {
                return Err(self.flaw(bytes, Key::Op, "set, append, add, merge, reduce, delete or read"));
            }
            Some(None) if writes => return Ok(Line::NoRecord),
            named => named.flatten().unwrap_or((Act::Write(Op::Set), false)),
        };
        let has_operand = |op| match op {
            Op::Delete => true,
            Op::Reduce => self.has(Key::Result),
            _ => self.has(Key::Value),
        };
        Ok(match act {
            Act::Read if is_addressed || self.has(Key::Field) => Line::Entry(act, true),
            Act::Event if self.has(Key::Event) => Line::Entry(act, true),
            Act::Write(_) if is_object(Key::Updates) && self.has(Key::Field) && self.has(Key::Value) => {
                return Err("it has both `updates` and a field with a value".into());
            }
            Act::Write(Op::Reduce)
                if is_object(Key::Updates) && self.get(Key::Result).is_some_and(|it| !it.is(Shape::Null)) =>
            {
                return Err("it has one `result` for its `updates`; log each `reduce` on a line of its own".into());
            }
            Act::Write(op) if is_object(Key::Updates) => Line::Updates(op, is_given),
            Act::Write(op) if writes && (has_operand(op) || self.outcome(bytes)? != Outcome::Accepted) => {
                Line::Entry(act, is_given)
            }
            _ if is_object(Key::State) => Line::Entry(Act::State, true),
            _ if self.has(Key::To) && self.has(Key::Message) => Line::Entry(Act::Message, true),
            _ if self.has(Key::SourceNote) => Line::SourceNote,
            _ if self.has(Key::SourceLine) => Line::Passed,
            _ if self.has(Key::Fields) && !self.has(Key::Writer) => self.declaration(bytes)?,
            Act::Write(Op::Reduce) if writes => return Err("it is a `reduce` with no `result`".into()),
            _ if writes && (is_addressed || op.is_some() && !self.is_logged(bytes)) => {
                return Err("it names a field but has no value (--map value=KEY names another key for it)".into());
            }
            _ if self.has(Key::Seq) && self.has(Key::Writer) && (self.has(Key::Value) || self.has(Key::Updates)) => {
                return Err("it has a value but names no field".into());
            }
            // An op that is not ours, with no field, names some other kind of event.
            Act::Write(_) if op.is_none_or(|word| act_named(&word).is_some() || is_removal(&word)) => {
                return self.near_miss(bytes).map_or(Ok(Line::NoRecord), Err);
            }
            _ => Line::NoRecord,
        })
    }

    fn find_key(&self, bytes: &[u8], wanted: impl Fn(&str) -> bool) -> Option<String> {
        let mut found = None;
        each_member(bytes, &Token { start: self.start, ..Token::default() }, |name, member| {
            if found.is_none() && !member.is(Shape::Null) && wanted(&name) {
                found = Some(name.into_owned());
            }
        });
        found
    }

    pub(super) fn is_logged(&self, bytes: &[u8]) -> bool {
        self.find_key(bytes, is_loggers).is_some()
    }

    /// What is wrong with a line that gave no record, if it has a writer with a field or a value in any spelling.
    fn near_miss(&self, bytes: &[u8]) -> Option<Flaw> {
        if self.is_logged(bytes) {
            return None;
        }
        let stray = |key: Key| if self.has(key) { None } else { self.find_key(bytes, |name| key.is_plainly(name)) };
        let has = |key| self.has(key) || stray(key).is_some();
        if !(has(Key::Writer) && (has(Key::Field) || has(Key::Value))) {
            return None;
        }
        let respelt = [Key::Field, Key::Writer, Key::Value].into_iter().find_map(|key| Some((stray(key)?, key.name())));
        Some(respelt.map_or(
            "it has a value but names no field (--map field=KEY names another key for it)".into(),
            |(name, key)| format!("it has `{name}`, which is not this log's key for the {key}"),
        ))
    }

    fn declaration(&self, bytes: &[u8]) -> Result<Line, Flaw> {
        let name = |value: &Value| value.as_str().map_or_else(|| value.to_string(), String::from);
        let declare = |(field, about): (&String, &Value)| {
            let reducer = about.get("reducer").unwrap_or(about).as_str().map(str::parse).transpose();
            let owners = about.get("owner").or(about.get("owners")).filter(|owners| !owners.is_null());
            let owners = owners.map_or(&[][..], |one| one.as_array().map_or(std::slice::from_ref(one), Vec::as_slice));
            let reducer = reducer.map_err(|error| format!("the reducer of {field}: {error}"))?;
            Ok(Declared { name: field.clone(), reducer, owners: owners.iter().map(name).collect() })
        };
        // Loggers such as Rust's tracing also write "fields", but with plain values, and beside keys of their own.
        let stands_alone = !self.has_own_keys();
        Ok(match self.value(bytes, Key::Fields) {
            Some(Value::Array(names)) if names.iter().all(|name| name.is_string() || name.is_number()) => {
                Line::Declaration(
                    names.iter().map(|field| Declared { name: name(field), ..Declared::default() }).collect(),
                )
            }
            Some(Value::Object(fields))
                if stands_alone || fields.values().all(|about| about.is_object() || about.is_null()) =>
            {
                Line::Declaration(fields.iter().map(declare).collect::<Result<_, Flaw>>()?)
            }
            _ if stands_alone => return Err(self.flaw(bytes, Key::Fields, "a list of names or an object")),
            _ => Line::NoRecord,
        })
    }
}
