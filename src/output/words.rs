//! Events' values as text.

use serde::Serialize;

use crate::event::{Class, Interference};

/// A variant's name as events spell it, such as `sperm_whale`.
pub fn word(variant: impl Serialize) -> String {
    serde_json::json!(variant).as_str().unwrap_or_default().into()
}

/// What made some clicks: the interference if they are that, else the class.
pub fn label(class: Class, interference: Option<Interference>) -> String {
    interference.map_or_else(|| word(class), word)
}

/// Text from outside, made safe for a terminal and for one cell of a line.
pub fn printable(text: &str) -> String {
    text.replace(char::is_control, "\u{fffd}")
}
