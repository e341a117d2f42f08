//! The one parser that builds values. It reads JSON, the `NaN` and lone surrogates that Python adds to it, and the
//! printed forms of Python and JavaScript objects. Nothing is evaluated.

mod call;
mod string;
#[cfg(test)]
mod tests;

pub use call::Call;

use super::{MAX_DEPTH, Map, Value};

/// Turns a printed object such as `Point(x=1)` into a value.
pub type Build = fn(Call) -> Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Error {
    /// The text ends inside the value, so more may follow.
    Unfinished,
    TooDeep,
    Unexpected,
}

type Result<T> = std::result::Result<T, Error>;

/// Reads a text that is exactly one literal.
pub fn parse(text: &str) -> Result<Value> {
    let (value, length) = parse_leading(text, Call::plain)?;
    if text[length..].trim().is_empty() { Ok(value) } else { Err(Error::Unexpected) }
}

/// Reads the literal at the start of a text, and says how many bytes it took.
pub fn parse_leading(text: &str, build: Build) -> Result<(Value, usize)> {
    let (value, length) = attempt(text, build, usize::MAX);
    Ok((value?, length))
}

/// Like `parse_leading`, but a failure too says how far it got. Past `room` values, inner ones are checked and not kept.
pub fn attempt(text: &str, build: Build, room: usize) -> (Result<Value>, usize) {
    let mut parser = Parser { room, ..Parser::new(text, build) };
    (parser.value(), parser.at)
}

/// Reads about the first `budget` bytes of a literal, closing whatever is open there.
pub fn parse_start(text: &str, budget: usize) -> Result<Value> {
    Parser { stop_at: budget, ..Parser::new(text, Call::plain) }.value()
}

/// Reads `a=1 b='x'`, which is how pydantic prints a model.
pub fn parse_keywords(text: &str, build: Build) -> Option<Map> {
    let (mut parser, mut members) = (Parser::new(text, build), Map::new());
    while parser.peek().is_ok() {
        members.insert(parser.label('=')?.into(), parser.value().ok()?);
    }
    Some(members)
}

/// A value as part of some text. Quoting such text again would double its backslashes at each level of nesting.
fn unescaped(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string().replace('\\', ""), |text| format!("\"{text}\""))
}

struct Parser<'a> {
    text: &'a str,
    at: usize,
    depth: usize,
    /// How many printed objects are open. Bare names such as `datetime.UTC` are values only inside one.
    calls: usize,
    stop_at: usize,
    /// How many more values to keep.
    room: usize,
    build: Build,
}

impl<'a> Parser<'a> {
    fn new(text: &'a str, build: Build) -> Self {
        Parser { text, at: 0, depth: 0, calls: 0, stop_at: usize::MAX, room: usize::MAX, build }
    }

    /// Whether to keep the next member of a container that has `kept`. A few always stay, to show its shape.
    fn keeps(&mut self, kept: usize) -> bool {
        self.room = self.room.saturating_sub(1);
        self.room > 0 || kept < if self.depth == 1 { 1000 } else { 1 }
    }

    fn rest(&self) -> &'a str {
        &self.text[self.at..]
    }

    /// Skips white space and returns the next byte.
    fn peek(&mut self) -> Result<u8> {
        self.at = self.text.len() - self.rest().trim_ascii_start().len();
        self.text.as_bytes().get(self.at).copied().ok_or(Error::Unfinished)
    }

    fn take(&mut self, byte: u8) -> Result<bool> {
        let found = self.peek()? == byte;
        self.at += usize::from(found);
        Ok(found)
    }

    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        let taken = &rest[..rest.find(|c| !keep(c)).unwrap_or(rest.len())];
        self.at += taken.len();
        taken
    }

    fn name(&mut self) -> &'a str {
        self.take_while(|c| c.is_alphanumeric() || "_.$".contains(c))
    }

    /// Takes `name` and then `sign`, as in `x=` or `x:`, or takes nothing.
    fn label(&mut self, sign: char) -> Option<&'a str> {
        let start = self.at;
        let name = self.name();
        if name.starts_with(|c: char| !c.is_ascii_digit()) && self.rest().starts_with(sign) {
            self.at += 1;
            return Some(name);
        }
        self.at = start;
        None
    }

    /// What to call a failure here: at the end of the text it may only be a token cut short.
    fn failure(&self) -> Error {
        if self.rest().is_empty() { Error::Unfinished } else { Error::Unexpected }
    }

    fn value(&mut self) -> Result<Value> {
        match self.peek()? {
            b'"' | b'\'' => self.string().map(Value::String),
            b'{' => self.braces(),
            b'[' => self.list(),
            b'(' => self.parentheses(),
            b'<' => self.angle_brackets(),
            b'-' | b'0'..=b'9' => self.number(),
            _ => self.word(),
        }
    }

    /// Reads comma-separated members, from an opening bracket through `close`.
    fn members(&mut self, close: u8, mut member: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        self.at += 1;
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(Error::TooDeep);
        }
        while self.at < self.stop_at && !self.take(close)? {
            member(self)?;
            if self.at < self.stop_at && !self.take(b',')? && self.peek()? != close {
                return Err(Error::Unexpected);
            }
        }
        self.depth -= 1;
        Ok(())
    }

    fn items(&mut self, close: u8) -> Result<Vec<Value>> {
        let mut items = Vec::new();
        self.members(close, |parser| {
            parser.value().map(|item| items.extend(parser.keeps(items.len()).then_some(item)))
        })?;
        Ok(items)
    }

    fn list(&mut self) -> Result<Value> {
        // What `console.log` and `repr` leave in place of a value that they do not print.
        if let Some(gap) = ["[Object]", "[Array]", "[...]"].into_iter().find(|gap| self.rest().starts_with(gap)) {
            self.at += gap.len();
            return Ok(gap.into());
        }
        self.items(b']').map(Value::Array)
    }

    fn parentheses(&mut self) -> Result<Value> {
        let mut items = self.items(b')')?;
        let only_groups = items.len() == 1 && !self.text[..self.at].trim_end_matches(')').trim_end().ends_with(',');
        Ok(if only_groups && items[0].is_string() { items.remove(0) } else { Value::Array(items) })
    }

    /// An object, or a Python set.
    fn braces(&mut self) -> Result<Value> {
        let (mut members, mut items) = (Map::new(), Vec::new());
        self.members(b'}', |parser| {
            let key = match parser.label(':') {
                Some(name) => name.into(),
                None => {
                    let first = parser.value()?;
                    if parser.at >= parser.stop_at {
                        return Ok(());
                    }
                    if !(parser.take(b':')? || parser.take(b'=')? && parser.take(b'>')?) {
                        items.extend(parser.keeps(items.len()).then_some(first));
                        return Ok(());
                    }
                    first
                }
            };
            let key = if let Value::String(key) = key { key } else { unescaped(&key) };
            let value = parser.value()?;
            if parser.keeps(members.len()) {
                members.insert(key, value);
            }
            Ok(())
        })?;
        match (items.is_empty(), members.is_empty()) {
            (true, _) => Ok(Value::Object(members)),
            (false, true) => Ok(Value::Array(items)),
            (false, false) => Err(Error::Unexpected),
        }
    }

    /// An enum member such as `<Tier.GOLD: 'gold'>` is its value. Any other `<…>` is kept as text.
    fn angle_brackets(&mut self) -> Result<Value> {
        let start = self.at;
        let mut open = 0;
        let inside = self.rest().find(|c| {
            open += i32::from(c == '<') - i32::from(c == '>');
            open == 0 || c == '\n'
        });
        self.at = inside.map_or(self.text.len(), |length| start + length + 1);
        inside.ok_or(Error::Unfinished)?;
        let printed = &self.text[start..self.at];
        let inner = printed[1..].strip_suffix('>').ok_or(Error::Unexpected)?;
        let member = inner.split_once(": ").filter(|(_, value)| !value.contains('<'));
        Ok(member.and_then(|(_, value)| parse(value).ok()).unwrap_or_else(|| printed.into()))
    }

    fn number(&mut self) -> Result<Value> {
        // `console.log` prints a date without quotes.
        if let Some(time) =
            self.rest().get(..24).filter(|time| time.ends_with('Z') && time.parse::<jiff::Timestamp>().is_ok())
        {
            self.at += time.len();
            return Ok(time.into());
        }
        match self.take_while(|c| c.is_ascii_alphanumeric() || "+-.".contains(c)) {
            "-Infinity" | "-inf" => Ok("-Infinity".into()),
            // numpy leaves out the zero after a point.
            digits if self.calls > 0 && (digits.ends_with('.') || digits.contains(".e")) => {
                digits.replacen('.', ".0", 1).parse().map(Value::Number).map_err(|_| self.failure())
            }
            digits => digits.parse().map(Value::Number).map_err(|_| self.failure()),
        }
    }

    fn word(&mut self) -> Result<Value> {
        let name = self.name();
        let rest = self.rest();
        match name {
            "null" | "None" | "undefined" => Ok(Value::Null),
            "true" | "True" => Ok(true.into()),
            "false" | "False" => Ok(false.into()),
            "NaN" | "nan" => Ok("NaN".into()),
            "Infinity" | "inf" => Ok("Infinity".into()),
            "" => Err(Error::Unexpected),
            "b" if rest.starts_with(['\'', '"']) => {
                let start = self.at - 1;
                self.string().map(|_| self.text[start..self.at].into())
            }
            // JavaScript prints a size and then the contents, as in `Map(1) { 'a' => 1 }`.
            "Map" | "Set" if rest.trim_start_matches(|c: char| c == '(' || c.is_ascii_digit()).starts_with(") {") => {
                self.take_while(|c| c != '{');
                self.braces()
                    .map(|held| if name == "Set" && held.is_object() { Vec::<Value>::new().into() } else { held })
            }
            _ if rest.starts_with('(') => self.call(name),
            _ if self.depth > 0 && rest.starts_with(" {") => {
                self.at += 1;
                let Value::Object(keywords) = self.braces()? else { return Err(Error::Unexpected) };
                Ok((self.build)(Call { class: name.into(), arguments: Vec::new(), keywords }))
            }
            _ if self.calls > 0 => Ok(name.into()),
            _ => Err(self.failure()),
        }
    }

    fn call(&mut self, class: &str) -> Result<Value> {
        let mut call = Call { class: class.into(), arguments: Vec::new(), keywords: Map::new() };
        self.calls += 1;
        self.members(b')', |parser| {
            let (name, value) = (parser.label('='), parser.value()?);
            match name {
                _ if !parser.keeps(call.keywords.len() + call.arguments.len()) => {}
                Some(name) => drop(call.keywords.insert(name.into(), value)),
                None => call.arguments.push(value),
            }
            Ok(())
        })?;
        self.calls -= 1;
        Ok((self.build)(call))
    }
}
