//! Where events go.

pub mod columns;
pub mod export;
pub mod file;
pub mod plot;
pub mod presence;
pub mod records;
pub mod table;
pub mod web;
pub mod words;
