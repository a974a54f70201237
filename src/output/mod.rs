//! Where events go.

pub mod clips;
pub mod columns;
pub mod export;
pub mod feed;
pub mod file;
pub mod journal;
pub mod logbook;
pub mod plot;
pub mod presence;
pub mod publisher;
pub mod records;
pub mod socket;
pub mod table;
pub mod web;
pub mod wire;
pub mod words;
