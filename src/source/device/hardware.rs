//! Outside Linux, cpal's ids are stable already, and it shows each card as it is.

use super::catalogue::Offers;
use crate::audio::Format;

pub fn silence_driver() {}

pub fn stable_id(_id: &str) -> Option<String> {
    None
}

pub fn listed_as(id: &str) -> Option<String> {
    Some(id.into())
}

pub fn offers(_id: &str) -> Option<Offers> {
    None
}

pub fn would_convert(_id: &str, _format: Format) -> bool {
    false
}
