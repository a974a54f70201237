//! The daemon, through its command line and its socket.
#![cfg(target_os = "linux")]

mod budget;
mod card;
mod clips;
mod disk;
mod harness;
mod health;
mod inputs;
mod journal;
mod socket;
mod subscribers;
mod virtual_card;
