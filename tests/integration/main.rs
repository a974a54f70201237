//! The product as its users meet it. One binary, so that it links once.

mod array;
mod clicks;
mod daemon;
mod evaluation;
mod pipeline;
mod recordings;
mod settings;
pub mod support;
mod whistles;
