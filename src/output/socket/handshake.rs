//! Reads the one line that a subscriber may send.

use std::time::Duration;

use tokio::{
    io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, BufReader},
    time::timeout,
};

use crate::output::wire::{Encoding, Request};

/// A subscriber that sends nothing for this long gets the defaults.
const PATIENCE: Duration = Duration::from_millis(250);
/// One that has begun its line gets this much longer to end it.
const REST_OF_LINE: Duration = Duration::from_secs(1);
const MAX_REQUEST_BYTES: usize = 4096;

/// Why a subscriber is turned away, and the encoding in which it expects to hear so.
pub struct Refusal {
    pub encoding: Encoding,
    pub reason: String,
}

pub async fn read_request(stream: impl AsyncRead + Unpin) -> Result<Request, Refusal> {
    let mut reader = BufReader::with_capacity(512, stream.take(MAX_REQUEST_BYTES as u64 + 1));
    let mut line = Vec::new();
    if timeout(PATIENCE, reader.read_until(b'\n', &mut line)).await.is_err() && !line.is_empty() {
        timeout(REST_OF_LINE, reader.read_until(b'\n', &mut line)).await.ok();
    }
    parse(&line)
}

fn parse(line: &[u8]) -> Result<Request, Refusal> {
    // Whoever sends something other than JSON is most likely a person at a terminal.
    let in_json = |reason| Refusal { encoding: Encoding::Json, reason };
    if line.len() > MAX_REQUEST_BYTES {
        return Err(in_json(format!("the request is over the limit of {MAX_REQUEST_BYTES} bytes")));
    }
    if line.trim_ascii().is_empty() {
        return Ok(Request::default());
    }
    let fields: serde_json::Map<_, _> = serde_json::from_slice(line).map_err(|error| {
        in_json(format!(r#"the request must be one line of JSON, such as {{"format":"json"}}: {error}"#))
    })?;
    let encoding = match fields.get("format") {
        Some(format) => serde_json::from_value(format.clone()).unwrap_or(Encoding::Json),
        None => Encoding::default(),
    };
    serde_path_to_error::deserialize(serde_json::Value::from(fields))
        .map_err(|error| Refusal { encoding, reason: format!("the request is wrong: {error}") })
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    #[test]
    fn a_misspelt_field_is_named_in_the_encoding_asked_for() {
        let refusal = parse(br#"{"format":"json","after":3}"#).err().unwrap();
        assert!(refusal.encoding == Encoding::Json && refusal.reason.contains("`after`"), "{}", refusal.reason);
        assert_eq!(parse(br#"{"after_seq":-1}"#).err().unwrap().encoding, Encoding::Msgpack);
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: prop::test_runner::RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn any_request_survives_any_line_ending(
            types in prop::option::of(prop::collection::vec(".{0,8}", 0..4)),
            after_seq: Option<u64>,
            ending in "(\r?\n)?",
        ) {
            let request = Request { format: Encoding::Json, types, after_seq };
            prop_assert_eq!(parse((serde_json::to_string(&request).unwrap() + &ending).as_bytes()).ok(), Some(request));
        }
    }
}
