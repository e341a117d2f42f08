//! Picks entries by writer, field, finding, seq, tag and text. A filter hides entries; it never changes a replay.

use std::ops::{Range, RangeInclusive};

use anyhow::{Result, anyhow, bail};
use regex::bytes::{Regex, RegexBuilder};

use super::Progress;
use crate::record::{Act, Kind, Op};
use crate::run::index::Names;
use crate::run::{NO_FIELD, Pos, Run, Values};
use crate::value::Value;

/// Each list is a choice of alternatives, and an empty one allows anything.
#[derive(Clone, Debug, Default)]
pub struct Filter {
    pub writers: Vec<String>,
    pub fields: Vec<String>,
    pub kinds: Vec<Kind>,
    pub seqs: Option<SeqRange>,
    /// Without their brackets.
    pub tags: Vec<String>,
    /// Looked for in the writer, the field, and each text, number and key of the value.
    pub pattern: Option<Regex>,
}

#[derive(Clone, Debug)]
pub struct SeqRange(pub RangeInclusive<u64>);

pub fn parse_seq(text: &str) -> Result<u64> {
    let digits = text.trim().trim_start_matches('#').replace([',', '_'], "");
    digits.parse().map_err(|_| anyhow!("\"{text}\" is not a seq; give a whole number such as 12"))
}

impl std::str::FromStr for SeqRange {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<SeqRange> {
        let (from, to) = text.split_once("..").or(text.split_once('-')).unwrap_or((text, text));
        let end = |text: &str, open| if text.is_empty() { Ok(open) } else { parse_seq(text) };
        let range = end(from, 0)?..=end(to.trim_start_matches('='), u64::MAX)?;
        if range.is_empty() {
            bail!("the range {text} ends before it starts");
        }
        Ok(SeqRange(range))
    }
}

/// A regular expression that minds letter case only if it has a capital.
pub fn smart_case(pattern: &str) -> Result<Regex> {
    let after_backslash = std::iter::once(false).chain(pattern.chars().map(|c| c == '\\'));
    let has_capital = pattern.chars().zip(after_backslash).any(|(c, is_escape)| c.is_uppercase() && !is_escape);
    RegexBuilder::new(pattern).case_insensitive(!has_capital).build().map_err(|error| {
        let text = error.to_string();
        anyhow!("bad pattern: {}", text.lines().last().unwrap_or_default().trim_start_matches("error: "))
    })
}

/// Splits at spaces that are outside double quotes.
fn words(text: &str) -> impl Iterator<Item = &str> {
    let mut quoted = false;
    let is_gap = move |c: char| {
        quoted ^= c == '"';
        c.is_whitespace() && !quoted
    };
    text.split(is_gap).filter(|word| !word.is_empty())
}

fn any_text(value: &Value, test: &impl Fn(&str) -> bool) -> bool {
    match value {
        Value::String(text) => test(text),
        Value::Number(number) => test(number.as_str()),
        Value::Array(items) => items.iter().any(|item| any_text(item, test)),
        Value::Object(members) => members.iter().any(|(key, value)| test(key) || any_text(value, test)),
        other => test(&other.to_string()),
    }
}

impl std::str::FromStr for Filter {
    type Err = anyhow::Error;

    /// Reads words such as `writer:a,b field:x kind:lost_write seq:5..9 [doubt]`. The rest is a pattern.
    fn from_str(text: &str) -> Result<Filter> {
        let (mut filter, mut rest) = (Filter::default(), Vec::new());
        for word in words(text) {
            let (key, value) = word.split_once(':').unwrap_or_default();
            let choices = || match value.strip_prefix('"') {
                Some(quoted) => vec![quoted.trim_end_matches('"').to_owned()],
                None => value.split(',').filter(|choice| !choice.is_empty()).map(String::from).collect(),
            };
            match key {
                "writer" | "w" => filter.writers.extend(choices()),
                "field" | "f" => filter.fields.extend(choices()),
                "tag" | "t" => filter.tags.extend(choices()),
                "seq" | "s" => filter.seqs = Some(value.parse()?),
                "kind" | "k" => choices().iter().try_for_each(|choice| filter.allow_kinds(choice))?,
                _ if word.starts_with(['[', '【']) && word.ends_with([']', '】']) => filter.tags.push(word.into()),
                _ => rest.push(word),
            }
        }
        filter.pattern = (!rest.is_empty()).then(|| smart_case(&rest.join(" "))).transpose()?;
        Ok(filter)
    }
}

impl Filter {
    /// Adds the kinds whose names start so, or `any`.
    pub fn allow_kinds(&mut self, start: &str) -> Result<()> {
        let known = self.kinds.len();
        self.kinds.extend(Kind::ALL.into_iter().filter(|kind| start == "any" || kind.name().starts_with(start)));
        if self.kinds.len() == known {
            self.kinds.push(start.parse().map_err(anyhow::Error::msg)?);
        }
        Ok(())
    }

    pub fn is_empty(&self) -> bool {
        let has_names = !(self.writers.is_empty() && self.fields.is_empty() && self.tags.is_empty());
        !has_names && self.kinds.is_empty() && self.seqs.is_none() && self.pattern.is_none()
    }

    /// Whether some text in a value starts with one of the tags, as in `[doubt] …` or `【事实】…`.
    pub fn allows_tags_of(&self, value: &Value) -> bool {
        let has_tag = |text: &str| {
            let tag = text.trim_start().strip_prefix(['[', '【']).and_then(|rest| rest.split_once([']', '】']));
            let is_wanted = |tag: &str, wanted: &String| {
                wanted.trim_matches(['[', ']', '【', '】']).to_lowercase() == tag.to_lowercase()
            };
            tag.is_some_and(|(tag, _)| self.tags.iter().any(|wanted| is_wanted(tag.trim(), wanted)))
        };
        self.tags.is_empty() || any_text(value, &has_tag)
    }

    /// The entries within `range` that pass.
    pub fn select(&self, run: &Run, mut range: Range<Pos>, progress: &Progress) -> Result<Vec<Pos>> {
        if self.is_empty() {
            return Ok(range.collect());
        }
        let index = &run.index;
        if let Some(SeqRange(seqs)) = &self.seqs {
            range = range.start.max(index.entries_at(*seqs.start()).start)..range.end.min(index.cursor_at(*seqs.end()));
        }
        let ids = |names: &Names, wanted: &[String]| -> Vec<u32> {
            let wanted = wanted.iter().flat_map(|list| names.listed(list));
            wanted.filter_map(|name| names.find(name.as_bytes()).or((name == "?").then_some(0))).collect()
        };
        let (writers, fields) = (ids(&index.writers, &self.writers), ids(&index.fields, &self.fields));
        let mut reader = run.reader();
        let mut search = Search::new(self, Values::new(index, &mut *reader));
        let mut passed = Vec::new();
        for (done, pos) in range.clone().enumerate() {
            progress.at(done, range.len())?;
            if (self.writers.is_empty() || writers.contains(&index.writer(pos)))
                && (self.fields.is_empty() || fields.contains(&index.field(pos)))
                && (self.kinds.is_empty() || self.has_kind(run, pos))
                && search.passes(pos)
            {
                passed.push(pos);
            }
        }
        Ok(passed)
    }

    /// Both ends of a loss count as a lost write.
    fn has_kind(&self, run: &Run, pos: Pos) -> bool {
        run.audit.findings_in(pos..pos + 1).iter().any(|finding| self.kinds.contains(&finding.kind))
            || self.kinds.contains(&Kind::LostWrite) && run.audit.erased_by(pos).is_some()
    }
}

/// The part of a filter that needs values.
struct Search<'a> {
    filter: &'a Filter,
    /// A copy of its own, since threads that share a pattern contend for its scratch space.
    pattern: Option<Regex>,
    /// A pattern with no anchors that a whole line fails cannot match any part of it.
    is_unanchored: bool,
    values: Values<'a>,
}

impl<'a> Search<'a> {
    fn new(filter: &'a Filter, values: Values<'a>) -> Self {
        let has_anchor =
            |pattern: &Regex| ["^", "$", r"\A", r"\z"].iter().any(|anchor| pattern.as_str().contains(anchor));
        Search {
            filter,
            pattern: filter.pattern.clone(),
            is_unanchored: !filter.pattern.as_ref().is_some_and(has_anchor),
            values,
        }
    }

    #[inline]
    fn passes(&mut self, pos: Pos) -> bool {
        if self.pattern.is_none() && self.filter.tags.is_empty() {
            return true;
        }
        let Values { index, reader } = &mut self.values;
        // A whole-board line does not name the fields that it deletes.
        let is_unnamed_delete = || index.has_whole_boards() && index.row(pos).op() == Some(Op::Delete);
        if let Some(pattern) = self.pattern.as_ref().filter(|_| self.is_unanchored)
            && !reader.may_match(index.place(pos), pattern)
            && !is_unnamed_delete()
        {
            return false;
        }
        let row = index.row(pos);
        let field = (row.field != NO_FIELD).then(|| index.fields.get(row.field));
        let names = [Some(index.writers.get(row.writer)), field];
        let by_name = self
            .pattern
            .as_ref()
            .is_none_or(|pattern| names.into_iter().flatten().any(|name| pattern.is_match(name.as_bytes())));
        if by_name && self.filter.tags.is_empty() {
            return true;
        }
        let value = (row.act != Act::Read).then(|| self.values.written(&row, usize::MAX));
        value.and_then(Result::ok).flatten().is_some_and(|value| {
            self.filter.allows_tags_of(&value)
                && (by_name
                    || self
                        .pattern
                        .as_ref()
                        .is_some_and(|pattern| any_text(&value, &|text| pattern.is_match(text.as_bytes()))))
        })
    }
}
