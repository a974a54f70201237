//! Other tools' formats.

pub mod silbido;
