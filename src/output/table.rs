//! Events as lines for people to read.

use crate::event::Record;

/// The line over the rows.
pub fn header() -> String {
    String::new()
}

/// `None` for an event that is not worth a row.
pub fn row(record: &Record) -> Option<String> {
    Some(record.event.type_name().into())
}
