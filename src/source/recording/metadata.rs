//! What recorders write into their files: when, and by whom.

use std::sync::LazyLock;

use byteorder::{ByteOrder, LE};
use jiff::{SignedDuration, civil::DateTime, tz::Offset};
use regex_lite::Regex;

use super::clock::{Reading, pattern};

/// The chunks that [`Metadata::add_chunk`] reads.
pub(super) const CHUNKS: [&[u8; 4]; 5] = [b"harp", b"guan", b"wamd", b"LIST", b"bext"];

static AUDIOMOTH: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x) Recorded\sat\s (?<hour>\d\d) : (?<minute>\d\d) : (?<second>\d\d) (?: \.(?<fraction>\d+) )? \s
        (?<day>\d\d) / (?<month>\d\d) / (?<year>\d{4}) \s
        \( (?<utc>UTC) (?: (?<sign>[+-]) (?<hours>\d\d?) (?: :(?<minutes>\d\d) )? )? \)
        (?: \sby\s\w+\s (?<serial>\w+) )?",
    )
});

#[derive(Debug, Default)]
pub(super) struct Metadata {
    /// Each start time, with where it stood.
    pub times: Vec<(Reading, &'static str)>,
    pub serial: Option<String>,
    /// A HARP's blocks, each with its length in bytes.
    pub blocks: Vec<(Reading, u64)>,
    /// Whether an AudioMoth left out the stretches in which it was not triggered.
    pub triggered: bool,
}

impl Metadata {
    pub fn add_chunk(&mut self, id: &[u8; 4], body: &[u8]) {
        match id {
            b"harp" => self.add_harp(body),
            b"guan" => self.add_guano(&String::from_utf8_lossy(body)),
            b"wamd" => self.add_wamd(body),
            b"LIST" if body.starts_with(b"INFO") => self.add_comment(&String::from_utf8_lossy(body)),
            b"bext" => self.add_bext(body),
            _ => {}
        }
    }

    pub fn add_comment(&mut self, text: &str) {
        let Some(found) = text.find("Recorded at").and_then(|at| AUDIOMOTH.captures(&text[at..])) else { return };
        self.add_time(Reading::from_groups(&found), "the AudioMoth comment");
        self.serial = found.name("serial").map(|serial| serial.as_str().into());
        self.triggered = text.contains("threshold") || text.contains("trigger");
    }

    fn add_time(&mut self, reading: Option<Reading>, source: &'static str) {
        self.times.extend(reading.map(|reading| (reading, source)));
    }

    /// Lines of `key: value`.
    fn add_guano(&mut self, text: &str) {
        for (key, value) in text.split(['\n', '\0']).filter_map(|line| line.split_once(':')) {
            match key.trim() {
                "Timestamp" => self.add_time(Reading::from_iso(value), "the GUANO chunk"),
                "Serial" => self.serial = Some(value.trim().into()),
                _ => {}
            }
        }
    }

    /// Wildlife Acoustics' fields: a 16-bit key, a 32-bit length, and the value.
    fn add_wamd(&mut self, mut body: &[u8]) {
        const SERIAL: u16 = 2;
        const TIMESTAMP: u16 = 5;
        while let Some(head) = body.split_off(..6)
            && let Some(value) = body.split_off(..LE::read_u32(&head[2..]) as usize)
        {
            let value = String::from_utf8_lossy(value);
            match LE::read_u16(head) {
                SERIAL => self.serial = Some(value.into()),
                TIMESTAMP => self.add_time(Reading::from_iso(value.trim_end_matches('\0')), "the wamd chunk"),
                _ => {}
            }
        }
    }

    /// EBU Tech 3285: a date and a time of day, in no stated zone.
    fn add_bext(&mut self, body: &[u8]) {
        let Some(fields) = body.get(320..338).filter(|fields| fields[10].is_ascii_digit()) else { return };
        let [date, time] = [&fields[..10], &fields[10..]].map(String::from_utf8_lossy);
        self.add_time(Reading::from_iso(&format!("{date}T{time}")), "the bext chunk");
    }

    /// Triton's XWAV header: the deployment, then a table of blocks. Version 2 adds 4 bytes a channel to each.
    fn add_harp(&mut self, body: &[u8]) {
        const HEAD: usize = 56;
        const ENTRY: usize = 32;
        let Some(count) = body.get(36..38).map(|count| usize::from(LE::read_u16(count))) else { return };
        let is_version_2 = matches!(body[0], 2 | b'2');
        let extra = if is_version_2 { body.len().saturating_sub(HEAD + ENTRY * count) / (count + 1) } else { 0 };
        let entries = body.get(HEAD + extra..).unwrap_or_default().chunks_exact(ENTRY + extra).take(count);
        self.blocks = entries.map(harp_block).collect::<Option<_>>().unwrap_or_default();
        self.add_time(self.blocks.first().map(|&(reading, _)| reading), "the harp chunk");
    }
}

fn harp_block(entry: &[u8]) -> Option<(Reading, u64)> {
    let [month, day, hour, minute, second] = [1, 2, 3, 4, 5].map(|at| entry[at].cast_signed());
    let whole = DateTime::new(2000 + i16::from(entry[0] % 100), month, day, hour, minute, second, 0).ok()?;
    let civil = whole + SignedDuration::from_millis(LE::read_u16(&entry[6..]).into());
    let reading = Reading { civil, offset: Some(Offset::UTC), resolution: SignedDuration::from_millis(1) };
    Some((reading, LE::read_u32(&entry[12..]).into()))
}
