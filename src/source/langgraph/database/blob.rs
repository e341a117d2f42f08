//! The encodings of stored values, and a checkpoint split into channels that are not decoded yet.

use std::collections::BTreeMap;
use std::ops::Range;

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::value::RawValue;

use super::msgpack;
use crate::source::langgraph::objects;
use crate::value::{Map, Value, literal};

/// Decodes a value by its `type` column. `None` means that it is damaged.
pub fn decode(encoding: &str, bytes: &[u8]) -> Option<Value> {
    match encoding {
        "msgpack" => msgpack::decode(bytes),
        "json" => Some(objects::tidy(literal::parse(&String::from_utf8_lossy(bytes)).ok()?, |_| None)),
        "null" => Some(Value::Null),
        "bytes" | "bytearray" => Some(objects::bytes(bytes)),
        _ => Some(objects::opaque(&format!("{} value", sealed_as(encoding)), bytes)),
    }
}

/// What to call an encoding that is never decoded.
pub fn sealed_as(encoding: &str) -> String {
    match encoding {
        "pickle" => "pickled".into(),
        _ if encoding.contains('+') => "encrypted".into(),
        _ => format!("{encoding}-encoded"),
    }
}

pub fn is_readable(encoding: &str) -> bool {
    matches!(encoding, "msgpack" | "json")
}

#[derive(Default)]
pub struct Blob {
    pub encoding: String,
    pub bytes: Vec<u8>,
    pub channels: IndexMap<String, Range<usize>>,
    /// Every member but `channel_values`.
    pub header: Map,
}

#[derive(Deserialize)]
struct JsonCheckpoint<'a> {
    #[serde(borrow)]
    channel_values: BTreeMap<String, &'a RawValue>,
    #[serde(borrow)]
    v: Option<&'a RawValue>,
    ts: Option<&'a RawValue>,
    channel_versions: Option<&'a RawValue>,
    versions_seen: Option<&'a RawValue>,
    pending_sends: Option<&'a RawValue>,
}

impl Blob {
    pub fn channel(&self, name: &str) -> Option<&[u8]> {
        self.bytes.get(self.channels.get(name)?.clone())
    }

    pub fn value(&self, name: &str) -> Option<Value> {
        decode(&self.encoding, self.channel(name)?)
    }

    /// Takes a new checkpoint into this one's memory. `None` means that it is damaged.
    pub fn load(&mut self, encoding: &str, bytes: &[u8], parent: &Blob) -> Option<()> {
        encoding.clone_into(&mut self.encoding);
        bytes.clone_into(&mut self.bytes);
        let (channels, header) = (&mut self.channels, &mut self.header);
        channels.clear();
        header.clear();
        let place = |part: &[u8]| {
            let start = part.as_ptr().addr() - bytes.as_ptr().addr();
            start..start + part.len()
        };
        match encoding {
            "msgpack" => msgpack::members(&mut &*bytes, |key, rest| match key.as_str() {
                "channel_values" => msgpack::members(rest, |name, rest| {
                    let earlier = parent.channel(&name).filter(|_| parent.encoding == encoding);
                    channels.insert(name, place(msgpack::take(rest, earlier)?));
                    Some(())
                }),
                _ => msgpack::decode(msgpack::take(rest, None)?).map(|value| drop(header.insert(key, value))),
            }),
            "json" => {
                let JsonCheckpoint { channel_values, v, ts, channel_versions, versions_seen, pending_sends } =
                    serde_json::from_slice(bytes).ok()?;
                channels.extend(channel_values.into_iter().map(|(name, raw)| (name, place(raw.get().as_bytes()))));
                let names = ["v", "ts", "channel_versions", "versions_seen", "pending_sends"];
                for (name, raw) in names.into_iter().zip([v, ts, channel_versions, versions_seen, pending_sends]) {
                    header.insert(
                        name.into(),
                        raw.map_or(Some(Value::Null), |raw| decode(encoding, raw.get().as_bytes()))?,
                    );
                }
                Some(())
            }
            _ => Some(()),
        }
    }

    /// What a channel holds after all that it held in the `parent`, if it only grew.
    pub fn growth(&self, parent: &Blob, name: &str) -> Option<Value> {
        let (old, new) = (parent.channel(name).filter(|_| parent.encoding == self.encoding)?, self.channel(name)?);
        if self.encoding == "msgpack" {
            return msgpack::growth(old, new);
        }
        let [open @ (b'[' | b'{'), .., _] = old else { return None };
        let rest = new.strip_prefix(&old[..old.len() - 1])?.strip_prefix(b",")?;
        decode(&self.encoding, &[&[*open], rest].concat())
    }
}
