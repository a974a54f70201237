//! What passes over the socket: a request, and then encoded events.

use std::sync::OnceLock;

use serde::{Deserialize, Serialize};

use crate::event::{Event, Record};

/// The line that a subscriber may send first.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Request {
    pub format: Encoding,
    /// Every type but `click` if absent. `missed` is always sent.
    pub types: Option<Vec<String>>,
    /// Replays the stored events after this one first.
    pub after_seq: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Encoding {
    #[default]
    #[serde(alias = "messagepack")]
    Msgpack,
    Json,
}

/// A value for each of [`Event::TYPES`].
pub type PerType<T> = [T; Event::TYPES.len()];

/// The place of a `type` in [`Event::TYPES`].
pub fn type_index(name: &str) -> Option<usize> {
    Event::TYPES.iter().position(|&known| known == name)
}

impl Request {
    /// Which types are wanted, or what is wrong with the list.
    pub fn wanted(&self) -> Result<PerType<bool>, String> {
        let Some(types) = &self.types else { return Ok(Event::TYPES.map(|name| name != "click")) };
        if let Some(unknown) = types.iter().find(|name| type_index(name).is_none()) {
            return Err(format!("there is no type `{unknown}`: choose from {}", Event::TYPES.join(", ")));
        }
        Ok(Event::TYPES.map(|name| name == "missed" || types.iter().any(|wanted| wanted == name)))
    }
}

/// One event, encoded once for the journal and all subscribers.
#[derive(Debug)]
pub struct Message {
    pub type_index: usize,
    pub seq: Option<u64>,
    /// One line, with its newline.
    pub json: Box<[u8]>,
    msgpack: OnceLock<Box<[u8]>>,
}

impl Message {
    pub fn new(record: &Record) -> Self {
        let mut json = serde_json::to_vec(record).expect("events have string keys");
        json.push(b'\n');
        let type_index = type_index(record.event.type_name()).expect("every type is listed");
        Self { type_index, seq: record.seq, json: json.into(), msgpack: OnceLock::new() }
    }

    /// A stored line as it was sent, whichever version wrote it. `None` if it is torn or damaged.
    pub fn from_line(line: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        struct Envelope<'a> {
            r#type: &'a str,
            seq: Option<u64>,
        }
        let Envelope { r#type, seq } = serde_json::from_str(str::from_utf8(line.strip_suffix(b"\n")?).ok()?).ok()?;
        Some(Self { type_index: type_index(r#type)?, seq, json: line.into(), msgpack: OnceLock::new() })
    }

    /// MessagePack is made from the JSON, so the two cannot differ.
    pub fn encoded(&self, encoding: Encoding) -> &[u8] {
        match encoding {
            Encoding::Json => &self.json,
            Encoding::Msgpack => self.msgpack.get_or_init(|| {
                let map: serde_json::Value = serde_json::from_slice(&self.json).unwrap_or_default();
                rmp_serde::to_vec_named(&map).expect("any JSON value has a MessagePack form").into()
            }),
        }
    }
}
